"""The files of a sharded output. A shard's name follows from the input alone, so writing it twice does no harm."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from triplekit.errors import InputError
from triplekit.files import atomic_path
from triplekit.jobs.chunks import json_lines
from triplekit.records import Record

_SHARD = re.compile(r"part-\d+-\d+\.(jsonl|parquet)")


def shard_name(group: int, chunk: int, shard_format: str) -> str:
    """Sorted by name, shards are in input order."""
    return f"part-{group:06}-{chunk:07}.{shard_format}"


def write_shard(path: Path, records: Sequence[Record]) -> None:
    with atomic_path(path) as partial:
        if path.suffix == ".parquet":
            _write_parquet(partial, records)
        else:
            partial.write_bytes(json_lines(records))


def _write_parquet(path: Path, records: Sequence[Record]) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    text, number = pa.string(), pa.int64()
    entity = pa.struct({"text": text, "start": number, "end": number, "type": text})
    triple = pa.struct(
        {"subject": entity, "relation": text, "object": entity, "score": pa.float64()}
    )
    schema = pa.schema({"id": text, "text": text, "triples": pa.list_(triple)})
    rows = [
        {**record.to_json(), "id": None if record.id is None else str(record.id)}
        for record in records
    ]
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows, schema), path)


def check_replaceable(out: Path) -> None:
    """The finished folder takes the place of `out` in one step."""
    if not out.exists():
        return
    if not out.is_dir():
        raise InputError(
            f"{out}: this is not a folder, and --ray writes a folder of shards. Name a new folder"
        )
    if os.path.ismount(out.resolve()) or out.samefile(Path.cwd()):
        raise InputError(
            f"{out}: this folder cannot be replaced. Name a new one inside it, such as {out / 'shards'}"
        )
    if other := next((path for path in out.iterdir() if not _SHARD.fullmatch(path.name)), None):
        raise InputError(
            f"{out}: the folder holds more than shards, such as {other.name}. Name a new folder"
        )
