"""A job on Ray Data: files to chunks, and chunks to shards. Scheduling and retries are Ray's."""

import importlib.util
import json
import logging
import math
import os
import pickle
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from triplekit.data.texts import TextFile
from triplekit.errors import InputError, TriplekitError
from triplekit.files import atomic_path, write_json
from triplekit.inference.extractor import Extractor
from triplekit.jobs import cluster, shards
from triplekit.jobs.chunks import Notes, Tally, chunked, predict_chunk
from triplekit.jobs.inputs import Inputs
from triplekit.jobs.model import Model
from triplekit.jobs.progress import Progress
from triplekit.jobs.workspace import Workspace

logger = logging.getLogger(__name__)

# One task reads this much, so that small files share a chunk and large ones are read side by side.
_GROUP_FILES, _GROUP_BYTES = 10_000, 64 * 2**20
_SHARE_FILES = "Every node needs the run, the input and the output's folder at the same paths"

Batch = dict[str, Any]  # Ray's rows hold one pickled value each, which spares records a schema.


@dataclass(frozen=True)
class _Job:
    """What a task needs to know. A shard is done once it has a receipt: a file with its tally and rejects."""

    model: Model
    model_identity: dict[str, str]
    shard_format: str
    shards: Path
    receipts: Path
    working_folder: Path


def predict_to_shards(
    model: Model,
    inputs: Inputs,
    out: Path,
    *,
    address: str = cluster.LOCAL,
    workers: int | None = None,
    shard_format: str = "jsonl",
    resume: bool = False,
    overwrite: bool = False,
) -> Tally:
    if not all(map(importlib.util.find_spec, ("ray", "pyarrow"))):
        raise TriplekitError('--ray needs Ray Data. In the checkout, run: pip install ".[ray]"')
    if inputs.texts or inputs.has_pipe:
        raise InputError(
            "--ray reads files and folders, not --text or a pipe. Save the texts in a file"
        )
    shards.check_replaceable(out)
    workspace = Workspace(out)
    model = replace(model, run=model.run.absolute())
    job = _Job(
        model,
        model.identity(),
        shard_format,
        workspace.partial_output,
        workspace.scratch / "done",
        Path.cwd(),
    )
    with workspace.locked():
        identity = {"--shard-format": shard_format, **job.model_identity, **inputs.identity()}
        identity["input's paths"] = json.dumps(
            sorted({str(file.folder or file.path) for file in inputs.files})
        )
        state = workspace.saved_state(identity, resume=resume, overwrite=overwrite)
        if state and state.is_complete:
            progress = Progress(workspace.rejects, state.tally)
        else:
            with cluster.connected(address):
                state = state or workspace.start(identity, may_replace=overwrite)
                job.shards.mkdir(parents=True, exist_ok=True)
                progress = Progress(
                    workspace.rejects, sum((tally for tally, _ in _receipts(job)), Tally())
                )
                for name, notes in progress.over(_run(job, inputs, workers)):
                    if (job.receipts / name).exists():  # A retry may report a shard again.
                        continue
                    receipt = {
                        "tally": asdict(notes.tally),
                        "rejects": notes.rejects_lines().decode(),
                    }
                    write_json(job.receipts / name, receipt)
                    progress.add(notes)
            state.tally = _gather(job, workspace)
        workspace.publish(state)
    return progress.finish()


def _run(job: _Job, inputs: Inputs, workers: int | None) -> Iterator[tuple[str, Notes]]:
    import ray
    import ray.data

    pool = cluster.plan_pool([node["Resources"] for node in ray.nodes() if node["Alive"]], workers)
    logger.info("Ray workers: %d, each with %g cores and %g GPUs.", *pool)
    context = ray.data.DataContext.get_current()
    context.target_max_block_size = (
        1  # Each chunk is a block, so that the workers share even a single file.
    )
    context.enable_progress_bars = False
    logging.getLogger("ray.data").setLevel(logging.CRITICAL)
    done = {path.name for path in job.receipts.glob("part-*")}
    groups = [{"value": pickle.dumps(group)} for group in enumerate(_groups(inputs))]
    results = (
        ray.data.from_items(groups, override_num_blocks=len(groups))
        # Reading is light, and must not wait for cores that the workers hold.
        .map_batches(
            partial(_read, job=job, done=done),
            batch_size=1,
            num_cpus=0,
            compute=ray.data.TaskPoolStrategy(size=min(pool.workers, len(groups))),
        )
        .map_batches(
            _Worker,
            fn_constructor_args=[job, math.ceil(pool.cores)],
            batch_size=1,
            num_cpus=pool.cores,
            num_gpus=pool.gpus,
            compute=ray.data.ActorPoolStrategy(size=pool.workers),
        )
    )
    try:
        for batch in results.iter_batches(batch_size=None, prefetch_batches=0):
            for result in map(pickle.loads, batch["value"]):
                if isinstance(result, Exception):
                    raise result
                yield result
    except ray.exceptions.RayError as error:
        cause = getattr(error, "cause", error)
        raise TriplekitError(
            f"Ray gave up: {cause}\nMend that, then add --resume. {_SHARE_FILES}"
        ) from error


def _groups(inputs: Inputs) -> Iterator[Inputs]:
    files: list[TextFile] = []
    size = 0
    for file in inputs.files:
        if len(files) == _GROUP_FILES or size >= _GROUP_BYTES:
            yield replace(inputs, files=files)
            files, size = [], 0
        files.append(file)
        size += file.path.stat().st_size if file.path.is_file() else 0
    yield replace(inputs, files=files)


def _read(batch: Batch, job: _Job, done: set[str]) -> Iterator[Batch]:
    """`done` is fixed at the start, because Ray needs a task that is tried again to yield the same rows."""
    for group, inputs in map(pickle.loads, batch["value"]):
        if not all(
            file.path.is_absolute() for file in inputs.files
        ):  # Ids and places keep the paths as given.
            os.chdir(job.working_folder)
        for number, chunk in enumerate(chunked(inputs)):
            name = shards.shard_name(group, number, job.shard_format)
            if name not in done:
                yield _row((name, chunk))


class _Worker:
    """One for each of Ray's actors, with one loaded model."""

    def __init__(self, job: _Job, threads: int) -> None:
        self._job = job
        os.environ.setdefault("TF_NUM_INTRAOP_THREADS", str(threads))
        os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Workers may share a GPU.

    @cached_property
    def _extractor(self) -> Extractor:
        if not self._job.shards.is_dir():
            raise TriplekitError(f"A worker cannot see {self._job.shards}. {_SHARE_FILES}")
        extractor = self._job.model.load()
        if self._job.model.identity() != self._job.model_identity:
            raise TriplekitError(
                f"{self._job.model.run}: a worker found another model there, or another triplekit"
            )
        return extractor

    def __call__(self, batch: Batch) -> Iterator[Batch]:
        for name, chunk in map(pickle.loads, batch["value"]):
            try:
                records, notes = predict_chunk(self._extractor, self._job.model.threshold, chunk)
                if records:
                    shards.write_shard(self._job.shards / name, records)
                yield _row((name, notes))
            except (
                TriplekitError,
                OSError,
            ) as error:  # Sent as a value, it reaches the user without a traceback.
                yield _row(error)


def _row(value: Any) -> Batch:
    return {"value": [pickle.dumps(value)]}


def _receipts(job: _Job) -> Iterator[tuple[Tally, str]]:
    for path in sorted(job.receipts.glob("part-*")):
        receipt = json.loads(path.read_text(encoding="utf-8"))
        tally = Tally(**receipt["tally"])
        if tally.records and not (job.shards / path.name).is_file():
            raise TriplekitError(
                f"{job.shards / path.name} is missing. Start again with --overwrite"
            )
        yield tally, receipt["rejects"]


def _gather(job: _Job, workspace: Workspace) -> Tally:
    """Joins the rejects in input order, and counts every shard once, however often it was tried."""
    total = Tally()
    with atomic_path(workspace.partial_rejects) as path, path.open("wb") as file:
        for tally, rejects in _receipts(job):
            total += tally
            file.write(rejects.encode())
    return total
