"""Starting or joining Ray, and sharing its cores and GPUs among the workers."""

import logging
import math
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, NamedTuple
from unittest import mock

from triplekit.errors import TriplekitError

LOCAL = "local"
_CORES_FOR_A_WORKER = 4
_LOCAL_OBJECT_STORE_BYTES = 256 * 2**20  # Bounds how far reading runs ahead of the model.


class Pool(NamedTuple):
    """How many workers there are at first, and what each one reserves."""

    workers: int
    cores: float
    gpus: float


@contextmanager
def keeping_quiet(*, is_local: bool) -> Iterator[None]:
    """A Ray that is started inside this block contacts nothing outside its cluster.

    Ray reads some of these settings when it is imported, so enter the block first.
    """
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    os.environ["RAY_ENABLE_AUTO_CONNECT"] = "0"  # Or a call after the block would start a Ray.
    # Or Ray Data logs an error about its own arguments.
    os.environ.setdefault("RAY_BACKEND_LOG_LEVEL", "fatal")
    if is_local:
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # On every system: loopback only.
        os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)  # For a checkout, not installed.
    # The API server probes cloud metadata addresses even with the dashboard and usage reports off,
    # and no public setting leaves it out. This private name is why setup.cfg pins Ray.
    with mock.patch("ray._private.node.Node.start_api_server"):
        yield


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Starts a Ray if `address` is "local", or else joins that cluster."""
    options: dict[str, Any] = {"logging_level": logging.WARNING, "log_to_driver": False}
    if address == LOCAL:
        options |= {"include_dashboard": False, "object_store_memory": _LOCAL_OBJECT_STORE_BYTES}
    with keeping_quiet(is_local=address == LOCAL):
        import ray

        try:
            ray.init(address, **options)
        except (ConnectionError, ValueError, RuntimeError) as error:
            raise TriplekitError(
                f"--ray {address}: Ray could not be started or joined ({error}). "
                "Give HOST:PORT or auto, or no address"
            ) from error
        try:
            with redirect_stdout(sys.stderr):  # Where Ray reports a worker's death.
                yield
        finally:
            ray.shutdown()


def plan_pool(nodes: Sequence[dict[str, float]], workers: int | None) -> Pool:
    """By default there is a worker for each GPU, or else for every few cores."""
    cores = [int(node.get("CPU", 0)) for node in nodes]
    gpus = [int(node.get("GPU", 0)) for node in nodes]
    if any(gpus):
        cores = [count for count, gpu_count in zip(cores, gpus, strict=True) if gpu_count]
        workers = workers or sum(gpus)
        return Pool(workers, min(_share(cores, workers), 1), min(_share(gpus, workers), 1))
    workers = workers or sum(math.ceil(count / _CORES_FOR_A_WORKER) for count in cores) or 1
    return Pool(workers, _share(cores, workers), 0)


def _share(counts: Sequence[int], workers: int) -> float:
    """The most of a resource that each worker can have, given that none spans two nodes."""
    if not any(counts):  # A cluster that has yet to scale up.
        return 1
    whole = (
        share
        for share in range(max(counts), 0, -1)
        if sum(count // share for count in counts) >= workers
    )
    return next(whole, math.floor(1000 / math.ceil(workers / sum(counts))) / 1000)
