"""Loads files of predictions into the table `statements`, one row for each triple, and says what is wrong with them."""

import glob
import gzip
import itertools
import json
import logging
from codecs import BOM_UTF8
from collections.abc import Sequence
from pathlib import Path

import duckdb
from tqdm import tqdm

from triplekit.errors import InputError

logger = logging.getLogger(__name__)

SHARD_SUFFIXES = (
    ".jsonl",
    ".jsonl.gz",
    ".json",
    ".json.gz",
    ".parquet",
)  # Ray and Spark call JSON Lines ".json".
MAX_LINE_BYTES = 128 * 2**20

# Values are parsed as JSON and checked, because DuckDB's casts would turn a wrong one into NULL or round it.
_SETUP = """
CREATE MACRO parse_entity(value) AS from_json(
    if(starts_with(value, '"'), '{"text":' || value || '}', value),
    '{"text": "JSON", "type": "JSON", "start": "VARCHAR", "end": "VARCHAR"}');
CREATE MACRO is_name(value) AS coalesce(starts_with(value, '"') AND value::VARCHAR <> '""', false);
CREATE MACRO is_offset(value) AS value IS NULL OR coalesce(
    try_cast(value AS DOUBLE) = try_cast(value AS UINTEGER), false);
CREATE MACRO entity_problem(role, entity) AS CASE
    WHEN NOT is_name(entity.text) THEN 'the ' || role || ' must be a name, or an object with a name as its "text"'
    WHEN NOT starts_with(entity.type, '"') THEN 'the "type" of the ' || role || ' must be a string'
    WHEN NOT (is_offset(entity.start) AND is_offset(entity."end"))
        THEN 'the "start" and "end" of the ' || role || ' must be whole numbers from 0 up'
    END;
CREATE TABLE statements (
    shard INTEGER, position BIGINT, problem VARCHAR, document VARCHAR, relation VARCHAR, score DOUBLE,
    subject VARCHAR, subject_type VARCHAR, subject_start UINTEGER, subject_end UINTEGER,
    object VARCHAR, object_type VARCHAR, object_start UINTEGER, object_end UINTEGER);
"""

_JSON_LINES = f"""read_ndjson_objects($path, ignore_errors = true, maximum_object_size = {MAX_LINE_BYTES},
    hive_partitioning = false) WITH ORDINALITY AS source(json, position)"""
_PARQUET = """(
    SELECT to_json(shard) AS json, row_number() OVER () AS position
    FROM (SELECT COLUMNS('^(id|triples)$') FROM read_parquet($path, hive_partitioning = false)) AS shard)"""

_INSERT = """
INSERT INTO statements
WITH records AS (
    SELECT position, from_json(json, '{"id": "VARCHAR", "triples":
        [{"subject": "JSON", "relation": "JSON", "object": "JSON", "score": "VARCHAR"}]}') AS record
    FROM %s
), triples AS (
    SELECT position, record.id, record.triples IS NULL AS broken, unnest(coalesce(record.triples, [NULL])) AS triple
    FROM records
), parts AS (
    SELECT *, parse_entity(triple.subject) AS s, parse_entity(triple.object) AS o FROM triples
)
SELECT $shard, position,
    CASE
        WHEN broken THEN 'a record must be an object with a list of "triples"'
        WHEN NOT is_name(triple.relation) THEN 'a triple must be an object with a name as its "relation"'
        WHEN triple.score IS NOT NULL AND NOT coalesce(try_cast(triple.score AS DOUBLE) BETWEEN 0 AND 1, false)
            THEN 'a "score" must be a number from 0 to 1'
        ELSE coalesce(entity_problem('subject', s), entity_problem('object', o))
    END,
    coalesce(id, $name || '#' || position), triple.relation ->> '$', try_cast(triple.score AS DOUBLE),
    s.text ->> '$', coalesce(s.type ->> '$', ''), try_cast(s.start AS UINTEGER), try_cast(s."end" AS UINTEGER),
    o.text ->> '$', coalesce(o.type ->> '$', ''), try_cast(o.start AS UINTEGER), try_cast(o."end" AS UINTEGER)
FROM parts
"""


def find_shards(predictions: Path) -> dict[str, Path]:
    """The files to read, each under the name that stands in for the ids that its records lack."""
    if predictions.is_file():
        return {predictions.name: predictions}
    if not predictions.is_dir():
        raise InputError(
            f"{predictions}: no such file or folder (a pipe will not do). Name what `triplekit predict --out` wrote."
        )
    shards, others = {}, []
    for path in sorted(predictions.rglob("*")):
        name = path.relative_to(predictions)
        hidden = any(part.startswith((".", "_")) for part in name.parts)
        if hidden or path.is_dir() or path.name.endswith(".rejects.jsonl"):
            continue
        if path.name.lower().endswith(SHARD_SUFFIXES):
            shards[name.as_posix()] = path
        else:
            others.append(path)
    if not shards:
        raise InputError(
            f"{predictions}: no file here ends in {', '.join(SHARD_SUFFIXES)}. "
            "Name what `triplekit predict --out` wrote."
        )
    if others:
        logger.warning(
            "left out %d file(s) that are not JSON Lines or Parquet, such as %s",
            len(others),
            others[0],
        )
    return shards


def load_statements(database: duckdb.DuckDBPyConnection, shards: dict[str, Path]) -> None:
    database.execute(_SETUP)
    for number, (name, path) in enumerate(
        tqdm(shards.items(), unit="file", delay=2, leave=False, disable=None)
    ):
        pattern = glob.escape(str(path.absolute()))  # DuckDB reads every path as a pattern.
        insert = _INSERT % (_PARQUET if _is_parquet(path) else _JSON_LINES)
        try:
            database.execute(insert, {"path": pattern, "shard": number, "name": name})
        except (duckdb.InvalidInputException, duckdb.IOException, duckdb.BinderException) as error:
            raise InputError(f"{path}: loading stopped. {str(error).splitlines()[0]}") from error
    _raise_first_problem(database, list(shards.values()))


def _is_parquet(path: Path) -> bool:
    return path.suffix.lower() == ".parquet"


def _raise_first_problem(database: duckdb.DuckDBPyConnection, paths: Sequence[Path]) -> None:
    first = database.execute(
        "SELECT shard, position, problem FROM statements WHERE problem IS NOT NULL ORDER BY ALL LIMIT 1"
    ).fetchone()
    if first is None:
        return
    shard, position, problem = first
    path, place = paths[shard], f"row {position}"
    if not _is_parquet(path):
        line_number, line = _find_line(path, position)
        place, problem = f"line {line_number}", _syntax_problem(line) or problem
    raise InputError(
        f"{path}, {place}: {problem}. Mend or remove it. "
        "`graph` reads the records that `predict` writes; `convert` makes them from other formats."
    )


def _find_line(path: Path, position: int) -> tuple[int, bytes]:
    """DuckDB counts records, and people count lines, blank ones too."""
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        records = (
            (number, line)
            for number, line in enumerate(file, 1)
            if line.removeprefix(BOM_UTF8).strip()
        )
        return next(itertools.islice(records, position - 1, None))


def _syntax_problem(line: bytes) -> str | None:
    try:
        json.dumps(json.loads(line.decode("utf-8-sig").rstrip()), ensure_ascii=False).encode()
    except UnicodeDecodeError:
        return "the text is not UTF-8"
    except UnicodeEncodeError:
        return "a \\u escape holds half of a surrogate pair"
    except json.JSONDecodeError as error:
        return f"not one whole JSON record ({error.msg}: column {error.colno})"
    except RecursionError:
        return "the JSON is nested too deeply"
    return None
