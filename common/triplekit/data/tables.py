"""The rows of a CSV or TSV file, wherever its header is and whatever its delimiter."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from triplekit.data.sources import BrokenRecord, Lines, Rejected, UnreadableFile, check_decoded
from triplekit.records import MAX_CHARACTERS

TABLE_SUFFIXES = {".csv", ".tsv"}
TEXT_COLUMNS = (
    "text",
    "sentence",
    "senttext",
    "sent",
    "content",
    "body",
    "document",
    "abstract",
    "passage",
)

_DELIMITERS = ",;\t|"
_ONE_COLUMN = (
    "\x1f"  # A delimiter that no text holds: in a table of one column, a comma is only a comma.
)
_MAX_TITLE_LINES = 20
_MAX_HEADER_CHARACTERS = 100_000


class Row(NamedTuple):
    place: str
    cells: dict[str, str]
    raw: str

    @property
    def id(self) -> str | None:
        return self.cells.get("id", "").strip() or None


@dataclass(frozen=True)
class Header:
    """`line` is the header as it stands in the file, and `columns` are its names after `column_key`."""

    line: str
    columns: list[str]
    delimiter: str

    def first_of(self, names: tuple[str, ...]) -> str | None:
        return next((name for name in names if name in self.columns), None)


def column_key(name: str) -> str:
    """The same for "Head Type", "head_type" and " HeadType"."""
    return re.sub(r"[\s_.\-\ufeff]", "", name).casefold()


def find_header(lines: Lines, fits: Callable[[Header], bool]) -> Header | None:
    """The first line that `fits`. Titles, comments and Excel's "sep=;" may stand above it."""
    above = ""
    for line in lines.peek(_MAX_TITLE_LINES + 1):
        if len(line) > _MAX_HEADER_CHARACTERS:
            break
        headers = [_as_header(line, delimiter) for delimiter in _DELIMITERS if delimiter in line]
        if header := next(filter(fits, [*headers, _as_header(line, _ONE_COLUMN)]), None):
            # Under a line that is as full, this is a row of data in which a cell happens to be a column's name.
            return (
                None
                if 1 < _width(header) <= _width(_as_header(above, header.delimiter))
                else header
            )
        above = line
    return None


def _width(header: Header) -> int:
    return sum(map(bool, header.columns))


def _as_header(line: str, delimiter: str) -> Header:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    return Header(line, [column_key(cell) for cell in cells], delimiter)


def read_rows(lines: Lines, header: Header, needed: list[str]) -> Iterator[Row | Rejected]:
    """The rows under the header. Empty rows and repeats of the header are passed over."""
    csv.field_size_limit(MAX_CHARACTERS)
    while next(lines) != header.line:
        pass
    for column in needed:
        if header.columns.count(column) > 1:
            raise UnreadableFile(lines.place(), f'two columns are called "{column}". Rename one')
    fewest = max(map(header.columns.index, needed)) + 1
    while True:
        place, taken = lines.place(lines.number + 1), list[str]()
        try:
            cells = _next_cells(lines, header, taken)
            if cells is None:
                return
            check_decoded("".join(taken))
            if not "".join(cells).strip() or _repeats(header, cells):
                continue
            if len(cells) < fewest or "".join(cells[len(header.columns) :]).strip():
                raise BrokenRecord(
                    f"the row has {len(cells)} cells and the header {len(header.columns)}. "
                    f"Fill in what is missing, and put a cell that holds {header.delimiter!r} in double quotes"
                )
            yield Row(
                place, dict(zip(header.columns, cells, strict=False)), "".join(taken).rstrip("\r\n")
            )
        except BrokenRecord as error:
            yield Rejected(place, str(error), "".join(taken).rstrip("\r\n"))


def _repeats(header: Header, cells: list[str]) -> bool:
    return len(cells) > 1 and all(
        column_key(cell) == name for cell, name in zip(cells, header.columns, strict=False)
    )


def _next_cells(lines: Lines, header: Header, taken: list[str]) -> list[str] | None:
    """The next row, or None at the end. Its lines are added to `taken`."""

    def feed() -> Iterator[str]:
        for line in lines:
            taken.append(line)
            yield line

    is_padded = f"{header.delimiter} " in header.line
    try:
        return next(
            csv.reader(feed(), delimiter=header.delimiter, skipinitialspace=is_padded, strict=True),
            None,
        )
    except csv.Error as error:
        lines.put_back(taken[1:])  # A stray quote must not swallow the rows after it.
        del taken[1:]
        if header.delimiter == "\t":  # Many programs write TSV with no quoting at all.
            return taken[0].rstrip("\r\n").split("\t")
        raise BrokenRecord(
            f'the row cannot be read ({error}). Close each quoted cell, and write a quote inside it as ""'
        ) from error
