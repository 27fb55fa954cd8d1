"""Streams rows between the database and files."""

import glob
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import duckdb

from triplekit.files import scratch_folder

type Row = dict[str, Any]

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False)
_USUAL_LINE_BYTES = 2**24


def copy_csv(
    database: duckdb.DuckDBPyConnection, query: str, path: Path, options: str = "HEADER true"
) -> None:
    database.execute(
        f"COPY ({query}) TO ? (FORMAT csv, USE_TMP_FILE false, {options})", [str(path.absolute())]
    )


def copy_lines(database: duckdb.DuckDBPyConnection, queries: list[str], path: Path) -> None:
    """Each query selects one column of text, which is written as it is, in order."""
    query = " UNION ALL ".join(f"({query})" for query in queries)
    copy_csv(database, query, path, "HEADER false, QUOTE '', ESCAPE ''")


def as_pattern(path: Path) -> str:
    """DuckDB reads every path as a pattern."""
    return glob.escape(str(path.absolute()))


def write_rows(rows: Iterable[Row], path: Path) -> int:
    """Writes a file for `insert_files`, and returns the bytes in its longest line."""
    longest = 0
    with path.open("wb") as file:
        for row in rows:
            line = _ENCODER.encode(row).encode()
            file.write(line + b"\n")
            longest = max(longest, len(line))
    return longest


def insert_files(
    database: duckdb.DuckDBPyConnection, table: str, paths: list[Path], longest_line: int
) -> None:
    """Adds what `write_rows` wrote to a table. Rows name their columns."""
    described = database.execute(f"DESCRIBE {table}").fetchall()
    columns = {name: type_ for name, type_, *_ in described}
    line_bytes = max(longest_line + 1, _USUAL_LINE_BYTES)
    database.execute(
        f"""INSERT INTO {table} FROM read_ndjson(
            $paths, columns = $columns, maximum_object_size = {line_bytes},
            hive_partitioning = false)""",
        {"paths": list(map(as_pattern, paths)), "columns": columns},
    )


def insert_rows(database: duckdb.DuckDBPyConnection, table: str, rows: Iterable[Row]) -> None:
    """Adds rows to a table. Through a file, that is far quicker than through parameters."""
    with scratch_folder() as folder:
        path = folder / "rows.jsonl"
        if longest_line := write_rows(rows, path):
            insert_files(database, table, [path], longest_line)
