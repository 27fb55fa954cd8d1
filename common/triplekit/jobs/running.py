"""Running a job: to a stream, or to an output that can be resumed."""

import hashlib
import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

from triplekit.data.writing import json_pieces
from triplekit.errors import TriplekitError
from triplekit.files import Draft
from triplekit.jobs.chunks import Chunk, Tally, predict_chunk
from triplekit.jobs.inputs import Inputs
from triplekit.jobs.job import Done, InputChanged, Job
from triplekit.jobs.layouts import Layout, choose_layout
from triplekit.jobs.parts import Parts, Receipt
from triplekit.jobs.predictor import Predictor
from triplekit.jobs.reporting import Reporter
from triplekit.jobs.workspace import State, Workspace, fingerprint, shards_fingerprint
from triplekit.outputs import JSON_LINES, claimed
from triplekit.stores import Location, StoreError

logger = logging.getLogger(__name__)

# Entering it does what may fail at the start. It then gives a receipt for each pending chunk.
type Runner = Callable[[Job, Inputs], AbstractContextManager[Iterator[Receipt]]]


def predict_to_stream(predictor: Predictor, inputs: Inputs, stream: IO[str]) -> Tally:
    """Writes each chunk's records as soon as they are there."""
    chunks = _begun(inputs.chunks())
    extractor = predictor.load()
    reporter = Reporter()
    for chunk in reporter.over(chunks):
        records, notes = predict_chunk(extractor, predictor.threshold, chunk)
        stream.writelines(piece for record in records for piece in json_pieces(record))
        stream.flush()
        reporter.add(notes)
    return reporter.finish()


@contextmanager
def in_this_process(job: Job, inputs: Inputs) -> Iterator[Iterator[Receipt]]:
    """The plain `Runner`."""
    chunks = _begun(job.pending(inputs.groups()))
    extractor = job.predictor.load()
    yield (job.process(extractor, chunk) for chunk in chunks)


def predict_to_output(
    predictor: Predictor,
    inputs: Inputs,
    out: Location,
    *,
    runner: Runner = in_this_process,
    shard_format: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Tally:
    """Runs a job that loses only the chunks in hand, whenever it is stopped.

    Args:
        predictor: What extracts the triples.
        inputs: The texts.
        out: The file of records, the flat table, or the folder of shards.
        runner: What works through the chunks.
        shard_format: "jsonl" or "parquet" for a folder of shards, and None for one file.
        resume: Whether to carry on with the job that writes `out`, if there is one.
        overwrite: Whether `out`, finished or not, may be replaced.
    """
    workspace = Workspace(out)
    layout = choose_layout(out, shard_format)
    sources = [*inputs.locations, *predictor.files]
    with (
        claimed(out, layout.kind, sources) as draft,
        claimed(workspace.rejects, JSON_LINES, sources) as rejects_draft,
        _advising_to_resume(out),
    ):
        identity = {"--shard-format": shard_format or "not in use"}
        identity |= predictor.identity() | inputs.identity()
        parts = Parts(workspace.parts_of(identity), layout.suffix)
        saved = workspace.saved_state(identity, resume=resume, overwrite=overwrite)
        state = saved or workspace.new_state(identity, overwrite=overwrite)
        if state.is_finished:
            digests = (chunk.digest() for chunk in inputs.chunks())
            if inputs.has_pipe and _joined(digests) != state.input_digest:
                raise InputChanged
            logger.info("The job had finished, with %s records.", f"{state.tally.records:,}")
            reporter = Reporter(workspace.rejects, state.tally)
        else:
            done, tally = _done_so_far(parts) if saved else ({}, Tally())
            if saved:
                logger.info("Resuming after %s records.", f"{tally.records:,}")
            with runner(Job(predictor, parts, layout, done), inputs) as receipts:
                if not saved:
                    workspace.start(state)
                if isinstance(parts.folder, Path):
                    parts.folder.mkdir(mode=0o700, exist_ok=True)  # The output may be private.
                reporter = Reporter(workspace.rejects, tally)
                for receipt in reporter.over(receipts):
                    parts.confirm(receipt)
                    reporter.add(receipt.notes)
            workspace.check_is_current(state)
            _assemble(parts, layout, reporter.tally, state, draft, rejects_draft)
            layout.kind.check(out)
            _publish(workspace, state, draft, rejects_draft)
        workspace.remove_parts()
    return reporter.finish()


def _done_so_far(parts: Parts) -> tuple[dict[str, Done], Tally]:
    """The chunks that are done, by name, and their tally."""
    done = {}
    tally = Tally()
    for receipt in parts.receipts():
        done[receipt.name] = Done(receipt.digest, receipt.is_last)
        tally += receipt.notes.tally
    return done, tally


def _assemble(
    parts: Parts, layout: Layout, tally: Tally, state: State, draft: Draft, rejects_draft: Draft
) -> None:
    """Writes the output and the rejects as drafts, and notes them in the state."""
    if layout.join:
        layout.join(parts, draft.path)
        written = fingerprint(draft.path)
    else:
        shards = parts.shards()
        for shard in shards:  # The parts stay, in case the job is killed before it ends.
            draft.add(shard)
        written = shards_fingerprint(shards)
    parts.write_rejects(rejects_draft.path)
    done, state.tally = _done_so_far(parts)
    if state.tally != tally:
        raise TriplekitError(f"{parts.folder}: a part has gone. Add --resume to make it again")
    state.input_digest = _joined(chunk.digest for chunk in done.values())
    state.written.append(written)
    if tally.rejected:
        state.written.append(fingerprint(rejects_draft.path))


def _publish(
    workspace: Workspace[Location], state: State, draft: Draft, rejects_draft: Draft
) -> None:
    """Puts the results in place, the output last. After a crash it can be done again."""
    workspace.check_replaceable(state)
    workspace.save(state)
    if state.tally.rejected:
        rejects_draft.publish()
    else:
        workspace.rejects.unlink(missing_ok=True)
    draft.publish()
    state.is_finished = True
    workspace.save(state)


@contextmanager
def _advising_to_resume(out: Location) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TriplekitError(
            f"{out}: the job stopped: {error}. Mend that, then add --resume"
        ) from error
    except StoreError as error:
        raise StoreError(f"{error}, then add --resume") from error
    except KeyboardInterrupt:
        logger.info("%s is unfinished. The same command with --resume carries on.", out)
        raise


def _begun(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Reads the first chunk now, so that an unusable pipe is refused before the model loads."""
    return itertools.chain(list(itertools.islice(chunks, 1)), chunks)


def _joined(digests: Iterable[str]) -> str:
    return hashlib.sha256("".join(digests).encode()).hexdigest()
