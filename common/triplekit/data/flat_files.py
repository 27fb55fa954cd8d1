"""Flat rows as the bytes of a CSV file, and as a Parquet file."""

import csv
import glob
import io
import json
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from triplekit.data.flat import COLUMNS, flat_rows
from triplekit.records import MAX_CHARACTERS, Record

# Without the byte order mark, Excel does not read the file as UTF-8.
CSV_HEADER = ("\ufeff" + ",".join(COLUMNS) + "\r\n").encode()

# A spreadsheet runs a formula even when it is quoted. Text that already looks guarded is guarded
# again, so that a program can undo it.
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[-=+@])")
_SQL_TYPES = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}


def csv_rows(records: Iterable[Record]) -> bytes:
    """The rows that go under `CSV_HEADER`. No cell is a formula."""
    text = io.StringIO()
    writer = csv.writer(text, quoting=csv.QUOTE_STRINGS)
    writer.writerows(map(_guarded, row.values()) for row in flat_rows(records))
    return text.getvalue().encode()


def json_rows(records: Iterable[Record]) -> bytes:
    """The rows as JSON Lines, which can be joined and then given to `write_parquet`."""
    rows = flat_rows(records)
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


def write_parquet(rows: Path, out: Path) -> None:
    """Converts a file of `json_rows`, in order and without holding it in memory."""
    import duckdb

    types = {name: _SQL_TYPES[kind] for name, kind in COLUMNS.items()}
    longest_row = min(rows.stat().st_size, MAX_CHARACTERS) + 1
    try:
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute("SET enable_progress_bar = false")
            table = database.read_json(
                glob.escape(str(rows.absolute())),  # DuckDB reads every path as a pattern.
                columns=types,
                format="newline_delimited",
                maximum_object_size=longest_row,
                hive_partitioning=False,
            )
            table.write_parquet(str(out.absolute()), compression="zstd")
    except duckdb.IOException as error:  # Such as a full disk.
        raise OSError(str(error)) from error


def _guarded(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
