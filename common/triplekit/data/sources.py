"""Files, folders and standard input as lines of text."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from triplekit.errors import InputError
from triplekit.files import atomic_path
from triplekit.records import MAX_CHARACTERS

STANDARD_INPUT = "-"
SAVE_AS_UTF8 = (
    'Save it as UTF-8 text (in Excel: "CSV UTF-8"; in a shell: iconv -f ENCODING -t UTF-8)'
)

_COMPRESSIONS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_SURROGATE = re.compile("[\ud800-\udfff]")
# Vocabularies, settings and markers that research code, brat and Spark keep beside their data.
_NOT_DATA = re.compile(
    r"\w+2id\.json|id2\w+\.json|(annotation|visual|tools|kb_shortcuts)\.conf|_SUCCESS"
)


class BrokenRecord(Exception):
    """One record cannot be read. The message is the cause; whoever catches it knows the place."""


@dataclass(frozen=True, slots=True)
class Rejected:
    """A record or a file that cannot be read. `raw` is the record as it stands in the file, where there is one."""

    place: str
    reason: str
    raw: str = ""

    def __post_init__(self) -> None:
        for name in (
            "place",
            "reason",
            "raw",
        ):  # Whatever was wrong with the input, its report can be written.
            object.__setattr__(
                self, name, getattr(self, name).encode("utf-8", "backslashreplace").decode()
            )

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


class UnreadableFile(InputError):
    """Reading cannot go on in this file."""

    def __init__(self, place: str, reason: str) -> None:
        super().__init__(place, reason)
        self.rejected = Rejected(place, reason)

    def __str__(self) -> str:
        return str(self.rejected)


class Lines:
    """The lines of a file with their endings. Readers may look ahead and put lines back."""

    def __init__(self, file: IO[str], name: str) -> None:
        self.name = name
        self.number = 0  # Of the line handed out last.
        self._file = file
        self._ahead: deque[str] = deque()

    def __iter__(self) -> Lines:
        return self

    def __next__(self) -> str:
        line = self._ahead.popleft() if self._ahead else self._file.readline(MAX_CHARACTERS + 1)
        if not line:
            raise StopIteration
        self.number += 1
        if len(line) > MAX_CHARACTERS:
            raise UnreadableFile(self.place(), too_long("line", MAX_CHARACTERS))
        return line

    def place(self, number: int | None = None) -> str:
        return f"{self.name}, line {number or self.number}"

    def put_back(self, lines: list[str]) -> None:
        self._ahead.extendleft(reversed(lines))
        self.number -= len(lines)

    def peek(self, count: int) -> list[str]:
        """The next `count` lines that are not blank."""
        taken: list[str] = []
        filled: list[str] = []
        while len(filled) < count and (line := next(self, "")):
            taken.append(line)
            if line.strip():
                filled.append(line)
        self.put_back(taken)
        return filled

    def whole(self, limit: int) -> str:
        """The entire text, in place of its lines."""
        text = "".join(self._ahead)
        text += self._file.read(max(limit + 1 - len(text), 0))
        if len(text) > limit:
            raise UnreadableFile(self.name, too_long("file", limit))
        if bad := _SURROGATE.search(text):
            line = text.count("\n", 0, bad.start()) + 1
            raise UnreadableFile(self.place(line), f"the file is not UTF-8. {SAVE_AS_UTF8}")
        return text

    def document(self) -> str:
        return self.whole(MAX_CHARACTERS)


def too_long(what: str, limit: int) -> str:
    return f"the {what} is longer than the limit of {limit:,} characters. Split it, and keep to one record a line"


@contextmanager
def open_lines(source: str | Path, *, may_be_empty: bool = False) -> Iterator[Lines]:
    """Bytes that are not UTF-8 become surrogates, so that one bad line can be named and the rest still read."""
    is_piped = str(source) == STANDARD_INPUT
    name = name_of(source)
    try:
        binary = sys.stdin.buffer if is_piped else _opener(source)(source, "rb")
        file = io.TextIOWrapper(binary, encoding="utf-8-sig", errors="surrogateescape", newline="")
        try:
            lines = Lines(file, name)
            first = "".join(lines.peek(1))
            if not first and not may_be_empty:
                raise UnreadableFile(name, "it is empty")
            if "\0" in first or first.startswith(("\udcff\udcfe", "\udcfe\udcff", "%PDF-")):
                raise UnreadableFile(
                    lines.place(1), f"the file is UTF-16 or binary, not UTF-8. {SAVE_AS_UTF8}"
                )
            yield lines
        finally:
            file.detach() if is_piped else file.close()
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise UnreadableFile(
            name, f"it cannot be read: {getattr(error, 'strerror', None) or error}"
        ) from error


@contextmanager
def open_for_writing(path: str | Path) -> Iterator[IO[str]]:
    """The file appears when it is complete, compressed if its name says so. "-" is standard output."""
    if str(path) == "-":
        yield sys.stdout
        return
    if Path(path).is_dir():
        raise InputError(f"{path}: this is a folder. Name a file to write")
    with (
        atomic_path(Path(path)) as partial,
        _opener(path)(partial, "wt", encoding="utf-8", newline="") as file,
    ):
        yield file


def compressed(content: bytes, path: Path) -> bytes:
    """Compressed if the name says so. The same content gives the same bytes, and such pieces can be joined."""
    pack: dict[str, Any] = {
        ".gz": lambda data: gzip.compress(data, 6, mtime=0),
        ".bz2": bz2.compress,
        ".xz": lzma.compress,
    }
    return pack.get(path.suffix.lower(), bytes)(content)


def _opener(path: str | Path) -> Any:
    return _COMPRESSIONS.get(Path(path).suffix.lower(), open)


def has_surrogate(text: str) -> bool:
    return not text.isascii() and _SURROGATE.search(text) is not None


def check_decoded(raw: str) -> None:
    if has_surrogate(raw):
        raise BrokenRecord(f"the line is not UTF-8. {SAVE_AS_UTF8}")


def name_of(source: str | Path) -> str:
    return "standard input" if str(source) == STANDARD_INPUT else str(source)


def check_exists(source: str | Path) -> None:
    if str(source) != STANDARD_INPUT and not (str(source) and Path(source).exists()):
        raise InputError(f"{source}: there is no such file or folder")


def is_folder(source: str | Path) -> bool:
    return str(source) != STANDARD_INPUT and Path(source).is_dir()


def suffix_of(source: str | Path) -> str:
    """The suffix in lower case, looking through that of a compression."""
    path = Path(str(source).lower())
    return Path(path.stem).suffix if path.suffix in _COMPRESSIONS else path.suffix


def files_under(folder: Path, _parents: tuple[str, ...] = ()) -> Iterator[Path]:
    """Sorted, at any depth, without hidden files and the vocabularies that lie beside datasets."""
    real = os.path.realpath(folder)
    if real in _parents:  # A link back up the tree.
        return
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$", "__MACOSX")) or _NOT_DATA.fullmatch(path.name):
            continue
        if path.is_dir() and os.access(path, os.R_OK | os.X_OK):
            yield from files_under(path, (*_parents, real))
        else:
            yield path


def document_id(path: Path, folder: Path | None) -> str:
    """A document is known by its path: as it was given, or relative to the folder that was given."""
    id = path.relative_to(folder).as_posix() if folder else str(path)
    if has_surrogate(id):
        raise UnreadableFile(str(path), "the file's name is not UTF-8. Rename it")
    return id


def opening_of(lines: Lines) -> str:
    """For a message about a file that was not recognised. A wrong encoding is the likelier cause, so it comes first."""
    first = lines.peek(1)[0]
    if has_surrogate(first):
        raise UnreadableFile(lines.name, f"the file is not UTF-8. {SAVE_AS_UTF8}")
    return f"the file begins with {first.strip()[:120]!r}"
