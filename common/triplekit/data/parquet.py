"""The rows of a Parquet file, as JSON objects."""

import glob
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from triplekit.data.json_items import Item
from triplekit.data.sources import UnreadableFile, reading_at
from triplekit.stores import Location
from triplekit.transfers import on_disk

SUFFIX = ".parquet"
_FROM = "FROM read_parquet(?, hive_partitioning = false)"


def read_items(path: Location, choose: Callable[[list[str]], list[str]] = list) -> Iterator[Item]:
    """Each row as an object.

    Args:
        path: The file.
        choose: Picks the columns to read from the names of all.
    """
    with on_disk(path) as local:
        yield from _read_items(local, str(path), choose)


def _read_items(path: Path, name: str, choose: Callable[[list[str]], list[str]]) -> Iterator[Item]:
    import duckdb

    pattern = glob.escape(str(path.absolute()))  # DuckDB reads every path as a pattern.
    try:
        with duckdb.connect(config={"threads": 1}) as database:
            # It would be drawn among the records.
            database.execute("SET enable_progress_bar = false")
            described = database.execute(f"DESCRIBE {_FROM}", [pattern]).fetchall()
            with reading_at(name):
                names = choose([column for column, *_ in described])
            columns = ", ".join('"' + each.replace('"', '""') + '"' for each in names)
            rows = database.execute(f"SELECT to_json(struct_pack({columns})) {_FROM}", [pattern])
            for number, (raw,) in enumerate(iter(rows.fetchone, None), 1):
                yield Item(f"{name}, row {number}", json.loads(raw), raw)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise UnreadableFile(name, f"it cannot be read as Parquet: {cause}") from error
