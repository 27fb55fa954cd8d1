"""What a job reads, kept apart from what it writes."""

import hashlib
import itertools
import json
import logging
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from triplekit.data.sources import STANDARD_INPUT, Rejected, UnreadableFile, has_surrogate
from triplekit.data.texts import TextFile, find_files, is_readable_kind, read_texts
from triplekit.errors import InputError
from triplekit.jobs.model import digest_of
from triplekit.jobs.workspace import output_holding, rejects_path
from triplekit.records import Record

logger = logging.getLogger(__name__)

Item = Record | Rejected


@dataclass(frozen=True)
class Inputs:
    files: Sequence[TextFile]
    texts: Sequence[str] = ()
    column: str | None = None

    def __iter__(self) -> Iterator[Item]:
        for number, text in enumerate(self.texts, 1):
            yield Record(text, place=f"--text {number}")
        for file in self.files:
            has_begun = False
            try:
                for item in read_texts(file, self.column):
                    has_begun = True
                    yield item
            except UnreadableFile as error:  # Such as a compressed file that is cut short.
                if not has_begun:
                    raise
                yield Rejected(
                    error.rejected.place,
                    f"{error.rejected.reason}. The rest of the file was not read",
                )

    @property
    def has_pipe(self) -> bool:
        return any(map(_is_pipe, self.files))

    def identity(self) -> dict[str, str]:
        """The content of the files. A pipe can be read only once, so it is compared as it is read."""
        digest = hashlib.sha256(json.dumps(self.texts).encode())
        for file in self.files:
            digest.update(os.fsencode(file.path.relative_to(file.folder)) if file.folder else b"")
            if is_readable_kind(file.path) if file.folder else not _is_pipe(file):
                with suppress(PermissionError):  # Reading reports it.
                    digest.update(digest_of(file.path).encode())
            digest.update(b"\0")
        return {"input": digest.hexdigest(), "--column": self.column or "not given"}


def find_inputs(
    sources: Sequence[str], texts: Sequence[str], column: str | None, out: Path | None
) -> Inputs:
    """Refuses what would stop the job later, or make it write over an input. No `out` means standard output."""
    for number, text in enumerate(texts, 1):
        if has_surrogate(text):
            raise InputError(f"--text {number} is not UTF-8. Set the terminal's encoding to UTF-8")
    if list(sources).count(STANDARD_INPUT) > 1:
        raise InputError("standard input can be read only once. Give - once")
    written = {_inode(path) for path in ([out, rejects_path(out)] if out else [1])} - {None}
    earlier_outputs: dict[Path, None] = {}

    def is_output(file: TextFile) -> bool:
        if output := output_holding(file):
            earlier_outputs[output] = None
        # The shell has made the empty file of `predict RUN folder > folder/out.jsonl` by now.
        return bool(output) or (
            not out and _inode(file.path) in written and not file.path.stat().st_size
        )

    files = find_files(sources, skip=is_output)
    for output in earlier_outputs:
        logger.info("%s is not read, because predict wrote it.", output)
    out_folder = out.resolve() if out and out.is_dir() else None
    for file in files:
        is_written = _inode(0 if str(file.path) == STANDARD_INPUT else file.path) in written
        if is_written or (out_folder and file.path.resolve().is_relative_to(out_folder)):
            raise InputError(
                f"{file.path}: this is part of the input, and would be overwritten. Write to another place"
            )
    for file in files:
        if not file.folder and not _is_pipe(file):
            list(itertools.islice(read_texts(file, column), 1))
    return Inputs(files, texts, column)


def _is_pipe(file: TextFile) -> bool:
    if file.folder:
        return False
    return str(file.path) in (STANDARD_INPUT, "/dev/stdin") or not file.path.is_file()


def _inode(file: Path | int) -> tuple[int, int] | None:
    """The same for every name and descriptor of one regular file."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
