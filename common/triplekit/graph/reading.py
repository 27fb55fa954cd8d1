"""Loads files of records into the table `statements`, which has one row for each triple.

What a record is, and what is wrong with a file, is decided by the reader in `data`. DuckDB is
several times as fast, so it gets each large file first. It gives the file back unless every value
is in the plain form that `predict` writes, which leaves nothing to interpret.
"""

import glob
import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import duckdb
from tqdm import tqdm

from triplekit.data import fields, parquet
from triplekit.data.formats import records
from triplekit.data.json_items import JSON_SUFFIXES, Item, read_items
from triplekit.data.sources import BrokenRecord, open_source, reading_at, unbroken
from triplekit.data.spans import Mention
from triplekit.errors import InputError
from triplekit.files import content_suffix, scratch_folder

logger = logging.getLogger(__name__)

SHARD_SUFFIXES = sorted({*JSON_SUFFIXES, parquet.SUFFIX})
SMALL_FILE_BYTES = 2**16  # Read in less time than DuckDB takes to plan a query.
MAX_LINE_BYTES = 128 * 2**20

_DUCKDB_SUFFIXES = {*JSON_SUFFIXES, ".gz"}
_MAX_OFFSET = 2**32 - 1
_COLUMNS = {
    "document": "VARCHAR",
    "relation": "VARCHAR",
    "score": "DOUBLE",
    "subject": "VARCHAR",
    "subject_type": "VARCHAR",
    "subject_start": "UINTEGER",
    "subject_end": "UINTEGER",
    "object": "VARCHAR",
    "object_type": "VARCHAR",
    "object_start": "UINTEGER",
    "object_end": "UINTEGER",
}

# Each macro gives a plain value or ends the query. DuckDB's own casts would round or give NULL.
_MACROS = """
CREATE MACRO plain(is_plain, value) AS CASE WHEN is_plain THEN value ELSE error('not plain') END;
CREATE MACRO is_string(value) AS starts_with(value, '"');
CREATE MACRO as_name(value) AS plain(is_string(value) AND value::VARCHAR <> '""', value ->> '$');
CREATE MACRO as_type(value) AS
    plain(value IS NULL OR is_string(value), coalesce(value ->> '$', ''));
CREATE MACRO as_offset(value) AS
    plain(value IS NULL OR value::UINTEGER::VARCHAR = value, value::UINTEGER);
CREATE MACRO as_score(value) AS
    plain(value IS NULL OR value::DOUBLE BETWEEN 0 AND 1, value::DOUBLE);
CREATE MACRO as_id(value, record) AS plain(
    CASE WHEN value IS NULL
        THEN list_has_all(
            ['id', 'text', 'tokenized', 'partial', 'entities', 'triples'], json_keys(record))
        ELSE is_string(value) OR regexp_full_match(value, '[1-9][0-9]*|0')
    END, value ->> '$');
CREATE MACRO as_entity(value) AS from_json(
    if(is_string(value), '{"text":' || value || '}', value),
    '{"text": "JSON", "type": "JSON", "start": "VARCHAR", "end": "VARCHAR"}');
"""

_JSON_LINES = f"""read_ndjson_objects(
    $path, maximum_object_size = {MAX_LINE_BYTES}, hive_partitioning = false
) WITH ORDINALITY AS source(json, position)"""
_PARQUET = """(
    SELECT to_json(shard) AS json, row_number() OVER () AS position
    FROM (
        SELECT COLUMNS(name -> name <> 'text') FROM read_parquet($path, hive_partitioning = false)
    ) AS shard)"""

_INSERT_PLAIN = """
INSERT INTO statements
WITH records AS (
    SELECT position, json, from_json(json, '{"id": "JSON", "triples":
        [{"subject": "JSON", "relation": "JSON", "object": "JSON", "score": "VARCHAR"}]}') AS record
    FROM %s
), triples AS (
    SELECT coalesce(as_id(record.id, json), $name || '#' || position) AS document,
        unnest(plain(record.triples IS NOT NULL, record.triples)) AS triple
    FROM records
), parts AS (
    SELECT *, as_entity(triple.subject) AS s, as_entity(triple.object) AS o FROM triples
)
SELECT document, as_name(triple.relation), as_score(triple.score),
    as_name(s.text), as_type(s.type), as_offset(s.start), as_offset(s."end"),
    as_name(o.text), as_type(o.type), as_offset(o.start), as_offset(o."end")
FROM parts
"""

_INSERT_ROWS = f"""
INSERT INTO statements
FROM read_ndjson(
    $path, columns = {_COLUMNS}, maximum_object_size = {MAX_LINE_BYTES}, hive_partitioning = false)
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


def load_statements(database: duckdb.DuckDBPyConnection, shards: dict[str, Path]) -> None:
    """Creates the table from what `find_shards` gave."""
    columns = ", ".join(f"{name} {type_}" for name, type_ in _COLUMNS.items())
    database.execute(f"CREATE TABLE statements ({columns}); {_MACROS}")
    with scratch_folder() as folder:
        rows_path = folder / "rows.jsonl"
        with rows_path.open("w", encoding="ascii") as rows:
            for name, path in tqdm(shards.items(), unit="file", delay=2, leave=False, disable=None):
                if not _insert_if_plain(database, name, path):
                    rows.writelines(json.dumps(row) + "\n" for row in _read_rows(name, path))
        if rows_path.stat().st_size:
            database.execute(_INSERT_ROWS, {"path": _pattern(rows_path)})


def _pattern(path: Path) -> str:
    """DuckDB reads every path as a pattern."""
    return glob.escape(str(path.absolute()))


def _insert_if_plain(database: duckdb.DuckDBPyConnection, name: str, path: Path) -> bool:
    """Inserts all of a file's triples or none, and says which."""
    if content_suffix(path) == parquet.SUFFIX:
        source = _PARQUET
    elif path.suffix in _DUCKDB_SUFFIXES and path.stat().st_size >= SMALL_FILE_BYTES:
        source = _JSON_LINES
    else:
        return False
    try:
        database.execute(_INSERT_PLAIN % source, {"path": _pattern(path), "name": name})
    except duckdb.ProgrammingError, duckdb.DataError, duckdb.IOException:
        return False
    return True


def _read_items(path: Path) -> Iterator[Item]:
    if content_suffix(path) == parquet.SUFFIX:
        yield from parquet.read_items(path)
        return
    with open_source(path, may_be_empty=True) as source:
        yield from unbroken(read_items(source))


def _read_rows(name: str, path: Path) -> Iterator[dict[str, Any]]:
    """Names and offsets are taken as they stand, so a record needs no text."""
    for position, item in enumerate(_read_items(path), 1):
        with reading_at(item.place):
            record = item.value
            if not isinstance(record, dict) or not records.FORMAT.matches(record):
                raise BrokenRecord(
                    'a record must be an object with a list of "triples". `graph` reads the '
                    "records that `predict` writes; `convert` makes them from other formats"
                )
            id = fields.as_id(fields.raw_id(record))
            for label in records.triples(record):
                if not label.relation:
                    raise fields.wrong("relation", "a name", label.relation)
                if not 0 <= (label.score or 0) <= 1:
                    raise fields.wrong("score", "a number from 0 to 1", label.score)
                row = (
                    f"{name}#{position}" if id is None else str(id),
                    label.relation,
                    label.score,
                    *_entity_cells(label.subject, "subject", record),
                    *_entity_cells(label.object, "object", record),
                )
                yield dict(zip(_COLUMNS, row, strict=True))


def _entity_cells(mention: Mention, role: str, record: fields.Json) -> tuple[Any, ...]:
    for offset in (mention.start, mention.end):
        if not 0 <= (offset or 0) <= _MAX_OFFSET:
            raise fields.wrong(role, "at offsets that are whole numbers from 0 up", offset)
    name = mention.quote
    if name is None:
        name = fields.string(record, "text")[mention.start : mention.end]
    if not name:
        raise fields.wrong(role, "a name", name)
    return name, mention.type or "", mention.start, mention.end
