"""The rows of a Parquet file, as JSON objects."""

import glob
import json
from collections.abc import Callable, Iterator
from pathlib import Path

from triplekit.data.json_items import Item
from triplekit.data.sources import UnreadableFile, reading_at

SUFFIX = ".parquet"
_FROM = "FROM read_parquet(?, hive_partitioning = false)"


def read_items(path: Path, choose: Callable[[list[str]], list[str]] = list) -> Iterator[Item]:
    """Each row as an object.

    Args:
        path: The file.
        choose: Picks the columns to read from the names of all.
    """
    import duckdb

    pattern = glob.escape(str(path.absolute()))  # DuckDB reads every path as a pattern.
    try:
        with duckdb.connect(config={"threads": 1}) as database:
            # It would be drawn among the records.
            database.execute("SET enable_progress_bar = false")
            described = database.execute(f"DESCRIBE {_FROM}", [pattern]).fetchall()
            with reading_at(str(path)):
                names = choose([name for name, *_ in described])
            columns = ", ".join('"' + name.replace('"', '""') + '"' for name in names)
            rows = database.execute(f"SELECT to_json(struct_pack({columns})) {_FROM}", [pattern])
            for number, (raw,) in enumerate(iter(rows.fetchone, None), 1):
                yield Item(f"{path}, row {number}", json.loads(raw), raw)
    except duckdb.Error as error:
        cause = str(error).splitlines()[0]
        raise UnreadableFile(str(path), f"it cannot be read as Parquet: {cause}") from error
