"""The forms that a job's output takes: what each part holds, and how the parts become the whole."""

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from triplekit.data import flat_files
from triplekit.data.writing import json_pieces
from triplekit.errors import InputError
from triplekit.files import COMPRESSIONS, content_suffix
from triplekit.jobs.parts import SHARD_NAME, Parts
from triplekit.outputs import JSON_LINES, FileKind, FolderKind, Kind
from triplekit.records import Record
from triplekit.stores import Location

_CSV = FileKind("CSV", (".csv",))
_PARQUET = FileKind("Parquet", (".parquet",), compressions=())


@dataclass(frozen=True)
class Layout:
    """One form of output.

    Args:
        kind: What `--out` must be.
        suffix: That of the parts, which says how they are compressed.
        encode: Gives a part's bytes, before compression.
        join: Writes the parts as one file. It is None where they stay apart, as shards.
    """

    kind: Kind
    suffix: str
    encode: Callable[[Sequence[Record]], bytes]
    join: Callable[[Parts, Path], None] | None


def choose_layout(out: Location, shard_format: str | None) -> Layout:
    """By the suffix of `out`, unless there are to be shards of "jsonl" or "parquet"."""
    if shard_format:
        suffix = f".{shard_format}"
        kind = FolderKind("the output of --ray", SHARD_NAME.fullmatch, (suffix,))
        encode = _parquet_records if shard_format == "parquet" else _json_records
        return Layout(kind, suffix, encode, None)
    compression = out.suffix if out.suffix.lower() in COMPRESSIONS else ""
    suffix = content_suffix(out)
    if suffix in _CSV.suffixes:
        return Layout(_CSV, f".csv{compression}", flat_files.csv_rows, _join_csv)
    if suffix in _PARQUET.suffixes:
        return Layout(_PARQUET, ".rows", flat_files.json_rows, _join_parquet)
    if suffix and suffix not in JSON_LINES.suffixes and not out.is_dir():
        raise InputError(
            f"{out}: the output is JSON Lines or a flat table, not {suffix}. "
            "End its name in .jsonl, .csv or .parquet"
        )
    return Layout(JSON_LINES, f".jsonl{compression}", _json_records, Parts.join_into)


def _json_records(records: Sequence[Record]) -> bytes:
    return b"".join(piece.encode() for record in records for piece in json_pieces(record))


def _parquet_records(records: Sequence[Record]) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet

    text = pa.string()
    entity = pa.struct({"text": text, "start": pa.int64(), "end": pa.int64(), "type": text})
    triple = pa.struct(
        {"subject": entity, "relation": text, "object": entity, "score": pa.float64()}
    )
    schema = pa.schema(
        {
            "id": text,
            "text": text,
            "pages": pa.list_(pa.int64()),
            "entities": pa.list_(entity),
            "triples": pa.list_(triple),
        }
    )
    rows = [record.to_json() for record in records]
    for row in rows:
        if "id" in row:
            row["id"] = str(row["id"])
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.Table.from_pylist(rows, schema), file)
    return file.getvalue()


def _join_csv(parts: Parts, path: Path) -> None:
    parts.join_into(path, flat_files.CSV_HEADER)


def _join_parquet(parts: Parts, path: Path) -> None:
    """`path` is a draft, so what lies beside it is removed with it."""
    rows = path.with_name("rows.jsonl")
    parts.join_into(rows)
    flat_files.write_parquet(rows, path)
