"""Applies the user's table of aliases."""

from collections.abc import Iterator
from pathlib import Path

import duckdb

from triplekit.errors import InputError
from triplekit.graph.alias_table import read_aliases
from triplekit.graph.copying import Row, insert_rows

_EMPTY_TABLES = """
CREATE TABLE alias_rows (alias VARCHAR, name VARCHAR);
CREATE TABLE user_aliases (text VARCHAR, own_key VARCHAR, key VARCHAR, label VARCHAR);
"""

_KEYED_ROWS = """
SELECT alias, key_of(standard(alias)), name, key_of(standard(name)) FROM alias_rows ORDER BY rowid
"""

# The table knows no types. An alias keeps its own if the name has that too, and otherwise takes
# the name's usual one, so that a wrong type does not undo the user's row.
_USER_NAMED = """
CREATE TABLE user_named AS
WITH matched AS (
    SELECT DISTINCT name, user_aliases.key, type, own_key = user_aliases.key AS is_own
    FROM names JOIN user_aliases ON names.key = own_key
), counted AS (
    SELECT matched.*, count(*) AS count FROM matched JOIN mentions USING (name) GROUP BY ALL
)
SELECT name, key, if(
    bool_or(is_own) OVER (PARTITION BY key, type),
    type,
    first(type) OVER (PARTITION BY key ORDER BY is_own DESC, count DESC, type)
) AS type
FROM counted
"""


def load_aliases(database: duckdb.DuckDBPyConnection, path: Path | None) -> None:
    """Creates the table `user_aliases`, with a row for each alias and each name in the file.

    Its columns are text, own_key (the text's key), and the key and label of the name it ends at.

    Args:
        database: Holds the macros of `define_spellings`.
        path: The user's table, if there is one.
    """
    database.execute(_EMPTY_TABLES)
    if path is None:
        return
    rows = ({"alias": alias, "name": name} for alias, name in read_aliases(path).items())
    insert_rows(database, "alias_rows", rows)
    keyed_rows = database.execute(_KEYED_ROWS).fetchall()
    insert_rows(database, "user_aliases", _follow_chains(keyed_rows, path))


def apply_aliases(database: duckdb.DuckDBPyConnection) -> None:
    """Creates the table `user_named`: each name that the user's table has, and its key and type."""
    database.execute(_USER_NAMED)


def _follow_chains(rows: list[tuple[str, str, str, str]], path: Path) -> Iterator[Row]:
    """A name may be an alias in its turn."""
    keys: dict[str, str] = {}
    labels: dict[str, str] = {}
    targets: dict[str, str] = {}
    for alias, alias_key, name, name_key in rows:
        keys[alias] = alias_key
        keys[name] = name_key
        labels.setdefault(name_key, name)
        if alias_key != name_key and targets.setdefault(alias_key, name_key) != name_key:
            raise InputError(
                f"{path}: spellings of {alias!r} are aliases of both "
                f"{labels[targets[alias_key]]!r} and {name!r}. Keep one row, or give --keep-case "
                "if their case tells them apart."
            )
    for text, own_key in keys.items():
        key = own_key
        passed = {key}
        while key in targets:
            key = targets[key]
            if key in passed:
                raise InputError(
                    f"{path}: {labels[key]!r} is an alias of one of its own aliases. "
                    "Remove the row that has the right name as its alias."
                )
            passed.add(key)
        yield {"text": text, "own_key": own_key, "key": key, "label": labels[key]}
