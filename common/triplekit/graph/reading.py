"""Loads files of records into the table `records`.

What a record is, and what is wrong with a file, is decided by the reader in `data`. DuckDB is
several times as fast, so it gets each large file first. It gives the file back unless every value
is in the plain form that `predict` writes, which leaves nothing to interpret.
"""

import json
import logging
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
from tqdm import tqdm

from triplekit.data import fields, parquet
from triplekit.data.formats import records
from triplekit.data.json_items import JSON_SUFFIXES, Item, read_items
from triplekit.data.labels import Label
from triplekit.data.sources import BrokenRecord, open_source, reading_at, unbroken
from triplekit.data.spans import Mention
from triplekit.errors import InputError
from triplekit.files import content_suffix
from triplekit.graph.copying import Row, as_pattern, insert_rows

logger = logging.getLogger(__name__)

SHARD_SUFFIXES = sorted({*JSON_SUFFIXES, parquet.SUFFIX})
SMALL_FILE_BYTES = 2**16  # Read in less time than DuckDB takes to plan a query.

_DUCKDB_SUFFIXES = {*JSON_SUFFIXES, ".gz"}
_MAX_OFFSET = 2**32 - 1
_MENTION = 'STRUCT(text VARCHAR, type VARCHAR, start UINTEGER, "end" UINTEGER, id VARCHAR)'
_COLUMNS = {
    "document": "VARCHAR",
    "text": "VARCHAR",
    "pages": "JSON",
    "entities": f"{_MENTION}[]",
    "triples": f"STRUCT(subject {_MENTION}, relation VARCHAR, object {_MENTION}, score DOUBLE)[]",
}

_FILE_COLUMNS = {name.replace("document", "id"): type_ for name, type_ in _COLUMNS.items()}

# A value that DuckDB would cast or round. In JSON, a quote and a colon only ever end a key.
_NOT_PLAIN = "|".join(
    [
        r'"(?:text|type|relation)"\s*:\s*[^\s"n]',
        r'"(?:start|end)"\s*:\s*(?:[^\s\dn]|\d+[.eE])',
        r'"id"\s*:\s*(?:[^\s\d"n]|\d+[.eE])',
        r'"score"\s*:\s*[^\s\dn]',
    ]
)


class _Source(NamedTuple):
    """Two tables of the file $path: its `_FILE_COLUMNS`, and each record as `json`."""

    columns: str
    objects: str


_OPTIONS = "hive_partitioning = false"
_JSON_LINES = _Source(
    f"read_ndjson($path, columns = {_FILE_COLUMNS}, {_OPTIONS})",
    f"read_ndjson_objects($path, {_OPTIONS})",
)
_PARQUET_OBJECTS = """(
    SELECT to_json(shard) AS json FROM read_parquet($path, hive_partitioning = false) AS shard)"""
_PARQUET = _Source(
    f"(SELECT unnest(from_json(json, '{json.dumps(_FILE_COLUMNS)}')) FROM {_PARQUET_OBJECTS})",
    _PARQUET_OBJECTS,
)

# In a record without "id", any other key may be another spelling of it.
_IS_PLAIN = f"""
SELECT NOT EXISTS (
    FROM %s
    WHERE regexp_matches(json, '{_NOT_PLAIN}') OR CASE WHEN NOT starts_with(json, '{{"id":') THEN
        NOT json_exists(json, 'id') AND NOT list_has_all(
            ['text', 'tokenized', 'partial', 'pages', 'entities', 'triples'], json_keys(json)) END
)
"""
_INSERT_PLAIN = """
INSERT INTO records
FROM %s
WHERE CASE WHEN triples IS NOT NULL
    AND NOT list_contains([(entity.text <> '') IS TRUE FOR entity IN coalesce(entities, [])], false)
    AND NOT list_contains([
        (t.subject.text <> '' AND t.relation <> '' AND t.object.text <> '') IS TRUE
        AND (t.score BETWEEN 0 AND 1) IS NOT FALSE
        FOR t IN triples], false)
    THEN true ELSE error('not plain') END
"""
# Numbering the records as they are read would leave the reading to one thread.
_NAME_RECORDS = """
UPDATE records SET document = $name || '#' || (rowid + $added - (SELECT max(rowid) FROM records))
WHERE document IS NULL
"""


def find_shards(predictions: Path) -> dict[str, Path]:
    """The files to read, each under the name that stands in for the ids that its records lack."""
    advice = "Name what `triplekit predict --out` wrote."
    if predictions.is_file():
        return {predictions.name: predictions}
    if not predictions.is_dir():
        raise InputError(f"{predictions}: no such file or folder (a pipe will not do). {advice}")
    shards = {}
    others = []
    for path in sorted(predictions.rglob("*")):
        name = path.relative_to(predictions)
        hidden = any(part.startswith((".", "_")) for part in name.parts)
        if hidden or path.is_dir() or path.name.endswith(".rejects.jsonl"):
            continue
        if content_suffix(path) in SHARD_SUFFIXES:
            shards[name.as_posix()] = path
        else:
            others.append(path)
    if not shards:
        suffixes = ", ".join(SHARD_SUFFIXES)
        raise InputError(f"{predictions}: no file here ends in {suffixes}. {advice}")
    if others:
        logger.warning(
            "left out %d file(s) that are not JSON or Parquet, such as %s", len(others), others[0]
        )
    return shards


def load_records(database: duckdb.DuckDBPyConnection, shards: dict[str, Path]) -> None:
    """Creates the table from what `find_shards` gave. Its `rowid` is a record's number."""
    columns = ", ".join(f"{name} {type_}" for name, type_ in _COLUMNS.items())
    database.execute(f"CREATE TABLE records ({columns})")

    def other_rows() -> Iterator[Row]:
        for name, path in tqdm(shards.items(), unit="file", delay=2, leave=False, disable=None):
            if not _insert_if_plain(database, name, path):
                yield from _read_rows(name, path)

    insert_rows(database, "records", other_rows())


def _insert_if_plain(database: duckdb.DuckDBPyConnection, name: str, path: Path) -> bool:
    """Inserts all of a file's triples or none, and says which."""
    if content_suffix(path) == parquet.SUFFIX:
        source = _PARQUET
    elif path.suffix in _DUCKDB_SUFFIXES and path.stat().st_size >= SMALL_FILE_BYTES:
        source = _JSON_LINES
    else:
        return False
    file = {"path": as_pattern(path)}
    try:
        if not database.execute(_IS_PLAIN % source.objects, file).fetchall()[0][0]:
            return False
        [(added,)] = database.execute(_INSERT_PLAIN % source.columns, file).fetchall()
    except duckdb.ProgrammingError, duckdb.DataError, duckdb.IOException:
        return False
    database.execute(_NAME_RECORDS, {"name": name, "added": added})
    return True


def _read_items(path: Path) -> Iterator[Item]:
    if content_suffix(path) == parquet.SUFFIX:
        yield from parquet.read_items(path)
        return
    with open_source(path, may_be_empty=True) as source:
        yield from unbroken(read_items(source))


def _read_rows(name: str, path: Path) -> Iterator[Row]:
    """Names and offsets are taken as they stand, so a record needs no text."""
    for position, item in enumerate(_read_items(path), 1):
        with reading_at(item.place):
            record = item.value
            if not isinstance(record, dict) or not records.FORMAT.matches(record):
                raise BrokenRecord(
                    'a record must be an object with a list of "triples". `graph` reads the '
                    "records that `predict` writes; `convert` makes them from other formats"
                )
            if row := _as_row(record, f"{name}#{position}"):
                yield row


def _as_row(record: fields.Json, stand_in_id: str) -> Row | None:
    # Other tools use the key "entities" too, and no triple depends on it.
    if not isinstance(record.get("entities"), list):
        record = record | {"entities": None}
    labels = list(records.FORMAT.labels(record))
    triples = [_triple(label, record) for label in labels if isinstance(label, Label)]
    if not triples:
        return None
    entities = []
    for entity in labels:
        if isinstance(entity, Mention) and entity.problem is None:
            with suppress(BrokenRecord):
                entities.append(_mention(entity, "entities", record))
    id = fields.as_id(fields.raw_id(record))
    text = "" if record.get("text") is None else fields.string(record, "text")
    return {
        "document": stand_in_id if id is None else str(id),
        "text": text,
        "pages": fields.pages(record, text) or None,
        "entities": entities,
        "triples": triples,
    }


def _triple(label: Label, record: fields.Json) -> Row:
    if not label.relation:
        raise fields.wrong("relation", "a name", label.relation)
    if not 0 <= (label.score or 0) <= 1:
        raise fields.wrong("score", "a number from 0 to 1", label.score)
    return {
        "subject": _mention(label.subject, "subject", record),
        "relation": label.relation,
        "object": _mention(label.object, "object", record),
        "score": label.score,
    }


def _mention(mention: Mention, role: str, record: fields.Json) -> Row:
    for offset in (mention.start, mention.end):
        if not 0 <= (offset or 0) <= _MAX_OFFSET:
            raise fields.wrong(role, "at offsets that are whole numbers from 0 up", offset)
    name = mention.quote
    if name is None:
        name = fields.string(record, "text")[mention.start : mention.end]
    if not name:
        raise fields.wrong(role, "a name", name)
    return {
        "text": name,
        "type": mention.type,
        "start": mention.start,
        "end": mention.end,
        "id": None if mention.id is None else str(mention.id),
    }
