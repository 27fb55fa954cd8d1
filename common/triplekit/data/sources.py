"""Files, folders and standard input as text. A suffix says how a file is compressed."""

import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Iterator
from compression import zstd
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import count, islice
from pathlib import Path
from typing import IO, Any

from triplekit.errors import InputError
from triplekit.files import COMPRESSIONS
from triplekit.records import MAX_CHARACTERS
from triplekit.stores import Location, StorePath
from triplekit.transfers import unfinished_error, unfinished_folders

STANDARD_INPUT = "-"
SAVE_AS_UTF8 = (
    'Save it as UTF-8 text (in Excel: "CSV UTF-8"; in a shell: iconv -f ENCODING -t UTF-8)'
)

_HEAD_BYTES = 2**16
_OPENING_LINES = 21  # A table's header, under as many as 20 title lines.
_SURROGATE = re.compile("[\ud800-\udfff]")
# Vocabularies, settings and markers that research code, brat and Spark keep beside their data.
_NOT_DATA = re.compile(
    r"(\w+2id|id2\w+|rel_info)\.json|(annotation|visual|tools|kb_shortcuts)\.conf|_SUCCESS"
)


class BrokenRecord(Exception):
    """One record cannot be read. The message is the cause; whoever catches it knows the place."""


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record or a file that cannot be read. `raw` is the record as it stands in the file."""

    place: str
    reason: str
    raw: str = ""

    def __post_init__(self) -> None:
        # Whatever was wrong with the input, its report can be written.
        for name in ("place", "reason", "raw"):
            writable = getattr(self, name).encode("utf-8", "backslashreplace").decode()
            object.__setattr__(self, name, writable)

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class UnreadableFile(InputError):
    """Reading cannot go on in this file."""

    def __init__(self, place: str, reason: str) -> None:
        super().__init__(place, reason)
        self.rejected = Rejected(place, reason)

    def __str__(self) -> str:
        return str(self.rejected)


@dataclass
class Source:
    """An open file. `head` is a copy of its beginning, to look at before reading.

    Bytes that are not UTF-8 become surrogates, so that a bad line can be named and the rest read.
    """

    file: IO[str]
    name: str
    head: str

    @cached_property
    def opening(self) -> dict[int, str]:
        """The first lines that are not blank, by number."""
        numbered = enumerate(io.StringIO(self.head, newline=""), 1)
        filled = ((number, line) for number, line in numbered if line.strip())
        return dict(islice(filled, _OPENING_LINES))

    def place(self, line: int) -> str:
        return f"{self.name}, line {line}"

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number and its ending."""
        for number in count(1):
            line = self.file.readline(MAX_CHARACTERS + 1)
            if not line:
                return
            check_length(len(line), "line", self.place(number))
            yield number, line

    def document(self) -> str:
        """The entire text."""
        text = self.file.read(MAX_CHARACTERS + 1)
        check_length(len(text), "file", self.name)
        if bad := _SURROGATE.search(text):
            line = text.count("\n", 0, bad.start()) + 1
            raise UnreadableFile(self.place(line), f"the file is not UTF-8. {SAVE_AS_UTF8}")
        return text

    def describe(self) -> str:
        """For a message about a file that was not recognised."""
        first = self.head.strip().partition("\n")[0][:120].strip()
        if has_surrogate(first):
            raise UnreadableFile(self.name, f"the file is not UTF-8. {SAVE_AS_UTF8}")
        return f"the file begins with {first!r}"


@contextmanager
def open_binary(path: str | Location) -> Iterator[IO[bytes]]:
    """Opens a file, or standard input for "-". A failure to read becomes `UnreadableFile`."""
    try:
        with ExitStack() as stack:
            binary: Any = sys.stdin.buffer
            if str(path) != STANDARD_INPUT:
                place = Path(path) if isinstance(path, str) else path
                binary = stack.enter_context(place.open("rb"))
                if compression := COMPRESSIONS.get(place.suffix.lower()):
                    binary = stack.enter_context(compression.open(binary, "rb"))
            yield binary
    except (OSError, EOFError, lzma.LZMAError, zlib.error, zstd.ZstdError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UnreadableFile(name_of(path), f"it cannot be read: {cause}") from error


@contextmanager
def open_source(path: str | Location, *, may_be_empty: bool = False) -> Iterator[Source]:
    """`open_binary`, as text."""
    name = name_of(path)
    with open_binary(path) as binary, ExitStack() as stack:
        buffered = io.BufferedReader(binary, _HEAD_BYTES)  # type: ignore[type-var]
        file = io.TextIOWrapper(buffered, "utf-8-sig", "surrogateescape", newline="")
        stack.callback(lambda: file.detach().detach())  # Standard input stays open.
        source = Source(file, name, buffered.peek().decode("utf-8-sig", "surrogateescape"))
        first = next(iter(source.opening.values()), "")
        if not first and not may_be_empty:
            raise UnreadableFile(name, "it is empty")
        if first.startswith("%PDF-"):
            reason = "this is a PDF. To read its text, name a file that ends in .pdf"
            raise UnreadableFile(name, reason)
        if "\0" in first or first.startswith(("\udcff\udcfe", "\udcfe\udcff")):
            reason = f"the file is UTF-16 or binary, not UTF-8. {SAVE_AS_UTF8}"
            raise UnreadableFile(source.place(1), reason)
        yield source


@contextmanager
def reading_at(place: str) -> Iterator[None]:
    """Gives a `BrokenRecord` its place, and makes it the end of reading."""
    try:
        yield
    except BrokenRecord as error:
        raise UnreadableFile(place, str(error)) from error


def unbroken[T](results: Iterator[T | Rejected]) -> Iterator[T]:
    """Makes the first `Rejected` the end of reading."""
    for result in results:
        if isinstance(result, Rejected):
            raise UnreadableFile(result.place, result.reason)
        yield result


def check_length(length: int, what: str, place: str) -> None:
    if length > MAX_CHARACTERS:
        reason = f"the {what} is longer than the limit of {MAX_CHARACTERS:,} characters. Split it"
        raise UnreadableFile(place, reason)


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def check_decoded(raw: str) -> None:
    if has_surrogate(raw):
        raise BrokenRecord(f"the text is not UTF-8. {SAVE_AS_UTF8}")


def name_of(source: str | Location) -> str:
    return "standard input" if str(source) == STANDARD_INPUT else str(source)


def check_exists(source: str | Path | StorePath) -> None:
    place = source if isinstance(source, StorePath) else Path(source)
    if str(source) != STANDARD_INPUT and not (str(source) and place.exists()):
        raise InputError(f"{source}: there is no such file or folder")


def is_folder(source: str | Path) -> bool:
    return str(source) != STANDARD_INPUT and Path(source).is_dir()


def files_under(folder: Path, _parents: tuple[str, ...] = ()) -> Iterator[Path]:
    """Sorted, at any depth, without hidden files and the vocabularies that lie beside datasets."""
    real = os.path.realpath(folder)
    if real in _parents:  # A link back up the tree.
        return
    for path in sorted(folder.iterdir()):
        if _is_ignored(path.name):
            continue
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from files_under(path, (*_parents, real))
        else:
            yield path


def objects_under(folder: StorePath) -> Iterator[StorePath]:
    """`files_under`, in an object store. A half-written output in the folder is no input."""
    files = folder.files()
    unfinished = unfinished_folders(files)
    if folder in unfinished:
        raise unfinished_error(folder)
    for path in files:
        is_ignored = any(map(_is_ignored, path.relative_to(folder).parts))
        if not is_ignored and path.parent not in unfinished:
            yield path


def _is_ignored(name: str) -> bool:
    return name.startswith((".", "~$", "__MACOSX")) or _NOT_DATA.fullmatch(name) is not None


def relative_name(path: Location, root: Location | None) -> str:
    """The path from `root`, or as it was given."""
    if root is None:
        return str(path)
    return path.relative_to(root).as_posix()  # type: ignore[arg-type]  # Both are of one kind.


def document_id(path: Location, root: Location | None) -> str:
    """A document is known by its path: relative to `root`, or as it was given."""
    id = relative_name(path, root)
    if has_surrogate(id):
        raise UnreadableFile(str(path), "the file's name is not UTF-8. Rename it")
    return id
