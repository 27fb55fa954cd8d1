"""A job's chunks on Ray Data, which schedules them and tries them again."""

import importlib.util
import logging
import math
import os
import pickle
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from triplekit.errors import InputError, TriplekitError
from triplekit.inference.extractor import Extractor
from triplekit.jobs import cluster
from triplekit.jobs.inputs import Inputs
from triplekit.jobs.job import Job
from triplekit.jobs.parts import Receipt

logger = logging.getLogger(__name__)

_FEWEST_READERS = 4  # Enough to feed a pool that grows far past its first size.
_SHARE_FILES = (
    "Every node needs the run, the input and the output's folder at the same paths, "
    "or the credentials of the store that holds them"
)

Batch = dict[str, Any]  # Ray's rows hold one pickled value each, which spares records a schema.


@dataclass(frozen=True)
class OnRay:
    """The `Runner` that shares the chunks among Ray's workers.

    Args:
        address: A cluster's address, or "local" to start a Ray here.
        workers: The number of loaded models. By default it follows the cluster's size.
    """

    address: str = cluster.LOCAL
    workers: int | None = None

    @contextmanager
    def __call__(self, job: Job, inputs: Inputs) -> Iterator[Iterator[Receipt]]:
        if not all(map(importlib.util.find_spec, ("ray", "pyarrow"))):
            raise TriplekitError('--ray needs Ray Data. In the checkout, run: pip install ".[ray]"')
        if inputs.texts or inputs.has_pipe:
            raise InputError(
                "--ray reads files and folders, not --text or a pipe. Save the texts in a file"
            )
        if isinstance(run := job.predictor.run, Path):
            job = replace(job, predictor=replace(job.predictor, run=run.absolute()))
        with cluster.connected(self.address), closing(self._receipts(job, inputs)) as receipts:
            yield receipts

    def _receipts(self, job: Job, inputs: Inputs) -> Generator[Receipt]:
        import ray

        reported = set()  # A chunk that was tried again may be reported again.
        try:
            batches = self._dataset(job, inputs).iter_batches(batch_size=None, prefetch_batches=0)
            for result in (value for batch in batches for value in _values(batch)):
                if isinstance(result, Exception):
                    raise result
                if result.name not in reported:
                    reported.add(result.name)
                    yield result
        except ray.exceptions.RayError as error:
            cause = getattr(error, "cause", error)
            raise TriplekitError(
                f"Ray gave up: {cause}\nMend that, then add --resume. {_SHARE_FILES}"
            ) from error

    def _dataset(self, job: Job, inputs: Inputs) -> Any:
        import ray
        import ray.data

        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        pool = cluster.plan_pool(nodes, self.workers)
        logger.info("Ray workers: %d, each with %g cores and %g GPUs.", *pool)
        context = ray.data.DataContext.get_current()
        context.target_max_block_size = 1  # Each chunk is a block, so workers share even one file.
        context.enable_progress_bars = False
        logging.getLogger("ray.data").setLevel(logging.CRITICAL)

        rows = [{"value": pickle.dumps(group)} for group in inputs.groups()]
        groups = ray.data.from_items(rows, override_num_blocks=len(rows))
        readers = min(max(pool.workers, _FEWEST_READERS), len(rows))
        chunks = groups.map_batches(
            partial(_read, job=job, working_folder=Path.cwd()),
            batch_size=1,
            num_cpus=0,  # Reading must not wait for cores that the workers hold.
            compute=ray.data.TaskPoolStrategy(size=readers),
        )
        return chunks.map_batches(
            _Worker,
            fn_constructor_args=[job, job.predictor.identity(), math.ceil(pool.cores)],
            batch_size=1,
            num_cpus=pool.cores,
            num_gpus=pool.gpus,
            # With no upper size, Ray adds workers on the nodes that join later.
            compute=ray.data.ActorPoolStrategy(min_size=pool.workers, max_size=self.workers),
        )


def _read(batch: Batch, job: Job, working_folder: Path) -> Iterator[Batch]:
    for group in _values(batch):
        # Ids and places keep the paths as they were given.
        if not all(path.is_absolute() for path in group.inputs.paths):
            os.chdir(working_folder)
        for chunk in job.pending([group]):
            yield _batch(chunk)


class _Worker:
    """One for each of Ray's actors, with one loaded model."""

    def __init__(self, job: Job, identity: dict[str, str], threads: int) -> None:
        self._job = job
        self._identity = identity
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(threads))
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Workers may share a GPU.

    @cached_property
    def _extractor(self) -> Extractor:
        predictor = self._job.predictor
        folder = self._job.parts.folder
        if isinstance(folder, Path) and not folder.is_dir():
            raise TriplekitError(f"A worker cannot see {folder}. {_SHARE_FILES}")
        extractor = predictor.load()
        if predictor.identity() != self._identity:
            raise TriplekitError(
                f"{predictor.run}: a worker found another model there, or another triplekit"
            )
        return extractor

    def __call__(self, batch: Batch) -> Iterator[Batch]:
        for chunk in _values(batch):
            try:
                yield _batch(self._job.process(self._extractor, chunk))
            except (TriplekitError, OSError) as error:
                yield _batch(error)  # Sent as a value, it reaches the user without a traceback.


def _batch(value: Any) -> Batch:
    return {"value": [pickle.dumps(value)]}


def _values(batch: Batch) -> Iterator[Any]:
    return map(pickle.loads, batch["value"])
