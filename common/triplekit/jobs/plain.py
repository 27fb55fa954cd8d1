"""A job in one process: to a stream, or to a file that can be resumed."""

import hashlib
import itertools
import json
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from triplekit.data.sources import compressed, suffix_of
from triplekit.data.writing import json_pieces
from triplekit.errors import InputError
from triplekit.jobs.chunks import Tally, chunked, json_lines, predict_chunk
from triplekit.jobs.inputs import Inputs, Item
from triplekit.jobs.model import Model
from triplekit.jobs.progress import Progress
from triplekit.jobs.workspace import State, Workspace
from triplekit.records import Record

logger = logging.getLogger(__name__)


def predict_to_stream(model: Model, inputs: Inputs, stream: IO[str]) -> Tally:
    chunks = _begun(chunked(inputs))
    extractor = model.load()
    progress = Progress()
    for chunk in progress.over(chunks):
        records, notes = predict_chunk(extractor, model.threshold, chunk)
        stream.writelines(piece for record in records for piece in json_pieces(record))
        stream.flush()
        progress.add(notes)
    return progress.finish()


def predict_to_file(
    model: Model, inputs: Inputs, out: Path, *, resume: bool = False, overwrite: bool = False
) -> Tally:
    """Each chunk is appended and synced before the state counts it, so a crash at any point loses one chunk at most."""
    if out.is_dir():
        raise InputError(
            f"{out}: this is a folder. Name a file, such as {out / 'predictions.jsonl'}"
        )
    if suffix_of(out) in (".parquet", ".csv", ".tsv", ".zst", ".zip"):
        raise InputError(
            f"{out}: the output is JSON Lines. End its name in .jsonl or .jsonl.gz (--ray writes Parquet)"
        )
    workspace = Workspace(out)
    with workspace.locked():
        identity = {"--shard-format": "not in use", **model.identity(), **inputs.identity()}
        state = workspace.saved_state(identity, resume=resume, overwrite=overwrite)
        chunks = _begun(chunked(inputs))
        if state:
            _catch_up(workspace, state, chunks)
        if state and state.is_complete:
            progress = Progress(workspace.rejects, state.tally)
        else:
            extractor = model.load()
            state = state or workspace.start(identity, may_replace=overwrite)
            progress = Progress(workspace.rejects, state.tally)
            for chunk in progress.over(chunks):
                records, notes = predict_chunk(extractor, model.threshold, chunk)
                content = compressed(json_lines(records), out)
                state.output_size = _write_at(workspace.partial_output, state.output_size, content)
                state.rejects_size = _write_at(
                    workspace.partial_rejects, state.rejects_size, notes.rejects_lines()
                )
                state.tally += notes.tally
                state.items_digest = _digest(state.items_digest, chunk)
                workspace.save(state)
                progress.add(notes)
        workspace.publish(state)
    return progress.finish()


def _begun(chunks: Iterator[list[Item]]) -> Iterator[list[Item]]:
    """Reads the first chunk now, so that a pipe with nothing usable in it is refused before the model loads."""
    return itertools.chain(list(itertools.islice(chunks, 1)), chunks)


def _catch_up(workspace: Workspace, state: State, chunks: Iterator[list[Item]]) -> None:
    """Passes over the chunks that are done, after checking that they, and what was made of them, are as they were."""
    if state.is_complete and not workspace.partial_output.exists():
        if _size(workspace.out) != state.output_size:
            raise workspace.damaged(workspace.name)
    elif _size(workspace.partial_output) < state.output_size:
        raise workspace.damaged(workspace.partial_output)
    if not state.is_complete and _size(workspace.partial_rejects) < state.rejects_size:
        raise workspace.damaged(workspace.partial_rejects)
    digest, left = "", state.tally.records + state.tally.rejected
    while left > 0 and (chunk := next(chunks, None)):
        digest, left = _digest(digest, chunk), left - len(chunk)
    if digest != state.items_digest or (state.is_complete and next(chunks, None)):
        raise workspace.cannot_resume("the input changed in its texts or ids")
    done = f"{state.tally.records:,} records"
    logger.info(
        f"The job had finished, with {done}." if state.is_complete else f"Resuming after {done}."
    )


def _digest(before: str, chunk: Iterable[Item]) -> str:
    contents = [(item.id, item.text) if isinstance(item, Record) else item.raw for item in chunk]
    return hashlib.sha256(json.dumps([before, contents]).encode()).hexdigest()


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _write_at(path: Path, offset: int, content: bytes) -> int:
    """Drops what a crash left past `offset`, and returns the new size."""
    with path.open("ab") as file:
        file.truncate(offset)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return offset + len(content)
