"""Reading a table of known facts."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from triplekit.data.columns import column_key
from triplekit.data.sources import UnreadableFile, check_exists, open_source, unbroken
from triplekit.data.tables import find_header, read_rows

MAX_NAME_CHARACTERS = 1000


class Fact(NamedTuple):
    subject: str
    relation: str
    object: str


def read_facts(path: Path) -> Iterator[Fact]:
    """The rows of a CSV or TSV file. One that cannot be used is an `InputError`."""
    check_exists(path)
    with open_source(path) as source:
        header = find_header(source, lambda names: set(Fact._fields) <= set(map(column_key, names)))
        if header is None:
            raise UnreadableFile(
                source.name,
                "a table of facts is CSV or TSV with the columns subject, relation and object, "
                f"but {source.describe()}. Put those names in its first row",
            )
        names = [name for name in header.names if column_key(name) in Fact._fields]
        if len(names) > len(Fact._fields):
            reason = f"one of the columns {', '.join(names)} is there twice. Rename it"
            raise UnreadableFile(source.place(header.number), reason)
        is_empty = True
        for row in unbroken(read_rows(source, header, names)):
            is_empty = False
            yield Fact(*(_cell(row.cells[role], role, row.place) for role in Fact._fields))
        if is_empty:
            raise UnreadableFile(source.name, "the table holds no fact. Add a row for each")


def _cell(value: str, role: str, place: str) -> str:
    name = value.strip()
    if not name:
        raise UnreadableFile(place, f"the {role} is empty. Fill it in, or remove the row")
    if len(name) > MAX_NAME_CHARACTERS:
        limit = f"the limit of {MAX_NAME_CHARACTERS:,} characters"
        raise UnreadableFile(place, f"the {role} is longer than {limit}. Remove the row")
    return sys.intern(name)  # Most names stand in many rows.
