"""What a job reads, kept apart from what it writes."""

import functools
import hashlib
import itertools
import json
import logging
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from triplekit.data.documents import kinds
from triplekit.data.sources import STANDARD_INPUT, Rejected, UnreadableFile, has_surrogate
from triplekit.data.texts import TextFile, find_files, is_readable_kind, read_each, read_texts
from triplekit.errors import InputError
from triplekit.files import content_suffix, digest_of
from triplekit.jobs.chunks import Chunk, Item, chunked
from triplekit.jobs.parts import SHARD_NAME
from triplekit.jobs.workspace import REJECTS_SUFFIX, Workspace
from triplekit.records import Record
from triplekit.stores import Location, StorePath, version_digest

logger = logging.getLogger(__name__)

# Small files share a chunk, and large ones can be read side by side.
_GROUP_FILES = 10_000
_GROUP_BYTES = 64 * 2**20
_STANDARD_OUTPUT = 1  # Its descriptor.


@dataclass(frozen=True)
class Inputs:
    """The texts given as such, then those of the files."""

    files: Sequence[TextFile]
    texts: Sequence[str] = ()
    column: str | None = None

    def __iter__(self) -> Iterator[Item]:
        return (item for chunk in self.chunks() for item in chunk.items)

    def groups(self) -> Iterator[Group]:
        """The input, cut between files."""
        runs: list[list[TextFile]] = [[]]
        size = 0
        for file in self.files:
            if len(runs[-1]) == _GROUP_FILES or size >= _GROUP_BYTES:
                runs.append([])
                size = 0
            runs[-1].append(file)
            if file.path.is_file():
                size += file.path.stat().st_size
        for number, files in enumerate(runs):
            texts = self.texts if number == 0 else ()
            yield Group(f"part-{number:06}-", replace(self, files=files, texts=texts))

    def chunks(self) -> Iterator[Chunk]:
        return chunks_of(list(self.groups()))

    @property
    def paths(self) -> list[Path]:
        """The files that are on a disk."""
        return [path for path in self.locations if isinstance(path, Path)]

    @property
    def locations(self) -> list[Location]:
        return [_path_of(file) for file in self.files]

    @property
    def has_pipe(self) -> bool:
        return any(map(_is_pipe, self.files))

    def identity(self) -> dict[str, str]:
        """The content of the files. A pipe can be read only once, so its chunks are compared."""
        digest = hashlib.sha256(json.dumps(self.texts).encode())
        for file in self.files:
            digest.update(b"" if _is_pipe(file) else os.fsencode(file.naming))
            if is_readable_kind(file.path) if file.folder else not _is_pipe(file):
                with suppress(PermissionError):  # Reading reports it.
                    digest.update(_version(file.path).encode())
            digest.update(b"\0")
        return {"input": digest.hexdigest(), "--column": self.column or "not given"}


@dataclass(frozen=True)
class Group:
    """A share of the input that one process reads. Its chunks' names start with `prefix`."""

    prefix: str
    inputs: Inputs

    def chunk_name(self, number: int) -> str:
        return f"{self.prefix}{number:07}"


def chunks_of(groups: Sequence[Group]) -> Iterator[Chunk]:
    """One reader serves all the groups, so that parsing runs ahead from each into the next."""
    if not groups:
        return
    files = [file for group in groups for file in group.inputs.files]
    results = read_each(files, groups[0].inputs.column)
    for group in groups:
        numbered = enumerate(group.inputs.texts, 1)
        texts = [Record(text, place=f"--text {number}") for number, text in numbered]
        own = map(_past_damage, itertools.islice(results, len(group.inputs.files)))
        items = itertools.chain(texts, itertools.chain.from_iterable(own))
        for number, (members, is_last) in enumerate(chunked(items)):
            yield Chunk(group.chunk_name(number), members, is_last)


def _past_damage(items: Iterator[Item]) -> Iterator[Item]:
    """Once a file has begun, the end of reading is a reject, as where it has been cut short."""
    yield from itertools.islice(items, 1)
    try:
        yield from items
    except UnreadableFile as error:
        reason = f"{error.rejected.reason}. The rest of the file was not read"
        yield Rejected(error.rejected.place, reason)


def find_inputs(
    sources: Sequence[str], texts: Sequence[str], column: str | None, *, to_standard_output: bool
) -> Inputs:
    """Finds a job's files, without earlier outputs, and refuses what would stop the job later.

    Args:
        sources: Files, folders or "-".
        texts: Texts given as such.
        column: The column or key that holds the text.
        to_standard_output: Whether the job writes there, where a shell may have put any file.
    """
    for number, text in enumerate(texts, 1):
        if has_surrogate(text):
            raise InputError(f"--text {number} is not UTF-8. Set the terminal's encoding to UTF-8")
    if list(sources).count(STANDARD_INPUT) > 1:
        raise InputError("standard input can be read only once. Give - once")
    redirected = _inode(_STANDARD_OUTPUT) if to_standard_output else None

    @functools.cache
    def hidden_in(folder: StorePath) -> set[str]:
        return {path.name for path in folder.iterdir() if path.name.startswith(".")}

    def holds_own_output(path: Location) -> bool:
        workspace = Workspace(path)
        if isinstance(path, StorePath):  # Spares it a request for each file.
            is_text = content_suffix(path) in (*kinds.SUFFIXES, ".txt")
            if is_text or workspace.state_path.parent.name not in hidden_in(path.parent):
                return False
        return workspace.holds_own_output()

    @functools.cache
    def is_earlier_output(path: Location) -> bool:
        if path.name.endswith(REJECTS_SUFFIX) or holds_own_output(path):
            logger.info("%s is not read, because triplekit wrote it.", path)
            return True
        return False

    def is_output(file: TextFile) -> bool:
        path = file.path
        if SHARD_NAME.fullmatch(path.name) and path.parent != file.folder:
            path = path.parent
        if is_earlier_output(path):
            return True
        # The shell has made the empty file of `predict RUN folder > folder/out.jsonl` by now.
        return is_redirected(file) and not file.path.stat().st_size

    def is_redirected(file: TextFile) -> bool:
        return redirected is not None and _inode(_path_of(file)) == redirected

    files = find_files(sources, skip=is_output)
    for file in filter(is_redirected, files):
        raise InputError(f"Standard output would replace the input {file.path}. Write elsewhere")
    for file in files:
        if not (file.folder or file.is_document or _is_pipe(file)):
            list(itertools.islice(read_texts(file, column), 1))
    return Inputs(files, texts, column)


def _version(path: Location) -> str:
    return version_digest(path) if isinstance(path, StorePath) else digest_of(path)


def _path_of(file: TextFile) -> Location:
    return Path("/dev/stdin") if str(file.path) == STANDARD_INPUT else file.path


def _is_pipe(file: TextFile) -> bool:
    if file.folder:
        return False
    return str(file.path) in (STANDARD_INPUT, "/dev/stdin") or not file.path.is_file()


def _inode(file: Location | int) -> tuple[int, int] | None:
    """The same for every name and descriptor of one regular file."""
    if isinstance(file, StorePath):
        return None
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
