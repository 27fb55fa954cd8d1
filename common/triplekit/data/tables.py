"""The rows of a CSV or TSV file. The header is found by its names, and shows the delimiter."""

import csv
from collections import deque
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from triplekit.data.columns import column_key
from triplekit.data.sources import BrokenRecord, Rejected, Source, check_decoded
from triplekit.files import content_suffix
from triplekit.records import MAX_CHARACTERS

TABLE_SUFFIXES = {".csv", ".tsv"}

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # In a table of one column, a comma is only a comma.


class Row(NamedTuple):
    """`cells` are filed under the `column_key` of their columns."""

    place: str
    cells: dict[str, str]

    @property
    def id(self) -> str | None:
        return self.cells.get("id", "").strip() or None


class Header(NamedTuple):
    number: int
    line: str
    delimiter: str

    @property
    def names(self) -> list[str]:
        cells = next(csv.reader([self.line], delimiter=self.delimiter, skipinitialspace=True), [])
        return [cell.strip() for cell in cells]

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))


def find_header(source: Source, fits: Callable[[list[str]], object]) -> Header | None:
    """The first line whose names fit, provided that it is wider than the line above it.

    So titles may stand above it, but a row that happens to hold a column's name is no header.
    """
    alone = "\t" if content_suffix(source.name) == ".tsv" else _NO_DELIMITER
    above = ""
    for number, line in source.opening.items():
        for delimiter in [*(each for each in _DELIMITERS if each in line), alone]:
            header = Header(number, line, delimiter)
            if fits(header.names):
                return header if header.width > Header(0, above, delimiter).width else None
        if not line.startswith(("sep=", "# ")):  # Excel's hint, and comments.
            above = line
    return None


def read_rows(source: Source, header: Header, needed: list[str]) -> Iterator[Row | Rejected]:
    """The rows under the header. Empty rows and repeats of the header are passed over.

    Args:
        source: The file.
        header: What `find_header` gave.
        needed: The names of the columns without which a row is rejected.
    """
    csv.field_size_limit(MAX_CHARACTERS)
    keys = [column_key(name) for name in header.names]
    fewest = max(map(header.names.index, needed)) + 1
    for number, raw, cells in _split_rows(source, header):
        try:
            check_decoded(raw)
            if isinstance(cells, str):
                raise BrokenRecord(cells)
            named = zip(cells, keys, strict=False)
            is_header = len(cells) > 1 and all(column_key(cell) == key for cell, key in named)
            if is_header or not "".join(cells).strip():
                continue
            if len(cells) < fewest or "".join(cells[len(keys) :]).strip():
                raise BrokenRecord(
                    f"the row has {len(cells)} cells and the header {len(keys)}. Fill in what is "
                    f"missing, and put a cell that holds {header.delimiter!r} in double quotes"
                )
            yield Row(source.place(number), dict(zip(keys, cells, strict=False)))
        except BrokenRecord as error:
            yield Rejected(source.place(number), str(error), raw.rstrip("\r\n"))


def _split_rows(source: Source, header: Header) -> Iterator[tuple[int, str, list[str] | str]]:
    """Each row's first line number, its lines, and its cells or why it has none."""
    lines = islice(source.lines(), header.number, None)
    again: deque[tuple[int, str]] = deque()
    taken: list[tuple[int, str]] = []
    tabs = header.line.count("\t")
    is_padded = f"{header.delimiter} " in header.line

    def feed() -> Iterator[str]:
        while line := (again.popleft() if again else next(lines, None)):
            taken.append(line)
            yield line[1]

    cells: list[str] | str
    while True:
        taken.clear()
        reader = csv.reader(
            feed(), delimiter=header.delimiter, skipinitialspace=is_padded, strict=True
        )
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = f'the row cannot be read ({error}). Close each quoted cell, and write " as ""'
        number, first = taken[0]
        is_stray = isinstance(cells, str)
        if header.delimiter == "\t":
            # Many programs write TSV with no quoting. A quote that joins whole rows is only text.
            joins_rows = len(taken) > 1 and first.count("\t") == taken[-1][1].count("\t") == tabs
            if joins_rows and not tabs and not is_stray:
                cells = "cannot tell whether these lines are one text or several. Save as CSV"
            elif joins_rows or is_stray:
                cells = first.rstrip("\r\n").split("\t")
                is_stray = True
        if is_stray:  # It must not swallow the rows after it.
            again.extendleft(reversed(taken[1:]))
            del taken[1:]
        yield number, "".join(line for _, line in taken), cells
