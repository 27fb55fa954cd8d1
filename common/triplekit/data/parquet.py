"""The texts in a Parquet file."""

import glob
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from triplekit.data.json_items import Item
from triplekit.data.sources import UnreadableFile
from triplekit.data.tables import column_key

SUFFIX = ".parquet"
_FROM = "FROM read_parquet(?, hive_partitioning = false)"


def read_items(path: Path, text_columns: Sequence[str]) -> Iterator[Item]:
    """Each row as an object with its "id" and the first of `text_columns` that the file has."""
    import duckdb

    pattern = glob.escape(str(path.absolute()))  # DuckDB reads every path as a pattern.
    try:
        with duckdb.connect(config={"threads": 1}) as database:
            database.execute(
                "SET enable_progress_bar = false"
            )  # It would be drawn among the records.
            names = [
                name for name, *_ in database.execute(f"DESCRIBE {_FROM}", [pattern]).fetchall()
            ]
            columns = {column_key(name): '"' + name.replace('"', '""') + '"' for name in names}
            text = next((name for name in text_columns if name in columns), None)
            if text is None:
                reason = f'there is no column "{text_columns[0]}" among {names[:12]}'
                raise UnreadableFile(
                    str(path), f"{reason}. Name the one that holds the text with --column"
                )
            rows = database.execute(
                f"SELECT json_array({columns.get('id', 'NULL')}, {columns[text]}) {_FROM}",
                [pattern],
            )
            for number, (raw,) in enumerate(iter(rows.fetchone, None), 1):
                value = dict(zip(("id", text), json.loads(raw), strict=True))
                yield Item(f"{path}, row {number}", value, json.dumps(value, ensure_ascii=False))
    except duckdb.Error as error:
        raise UnreadableFile(
            str(path), f"it cannot be read as Parquet: {str(error).splitlines()[0]}"
        ) from error
