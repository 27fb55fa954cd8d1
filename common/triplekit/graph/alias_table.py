"""Reads the user's table of aliases, which `graph` and `label` take as --aliases."""

from pathlib import Path

from triplekit.data.columns import candidates, column_key, only
from triplekit.data.sources import (
    BrokenRecord,
    UnreadableFile,
    check_exists,
    open_source,
    reading_at,
    unbroken,
)
from triplekit.data.tables import find_header, read_rows

_COLUMNS = ("alias", "name")


def read_aliases(path: str | Path) -> dict[str, str]:
    """Each alias with the name that it stands for, as written but for the space around them.

    Args:
        path: A CSV or TSV file with the columns `alias` and `name`. Other columns are ignored.
    """
    check_exists(path)
    names: dict[str, str] = {}
    with open_source(path) as source:
        header = find_header(source, lambda found: set(_COLUMNS) <= set(map(column_key, found)))
        if header is None:
            reason = f'{source.describe()}. It needs a header with the columns "alias" and "name"'
            raise UnreadableFile(source.name, reason)
        with reading_at(source.place(header.number)):
            needed = [
                only(candidates(header.names, ((column,),)), column, "Rename one")
                for column in _COLUMNS
            ]
        for row in unbroken(read_rows(source, header, needed)):
            with reading_at(row.place):
                _add(names, row.cells["alias"].strip(), row.cells["name"].strip())
    return names


def _add(names: dict[str, str], alias: str, name: str) -> None:
    if not alias or not name:
        raise BrokenRecord('a row needs both an "alias" and a "name". Fill it in, or remove it')
    earlier = names.setdefault(alias, name)
    if earlier != name:
        raise BrokenRecord(f"{alias!r} is an alias of both {earlier!r} and {name!r}. Keep one row")
