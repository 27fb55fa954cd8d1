"""Streams a query's rows to a file."""

from pathlib import Path

import duckdb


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
