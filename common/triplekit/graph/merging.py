"""Merges statements into the tables `nodes`, `edges` and `evidence` of a temporary database."""

import logging
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from triplekit.errors import TriplekitError
from triplekit.files import scratch_folder
from triplekit.graph.options import DEFAULT_MEMORY_GB
from triplekit.graph.reading import load_statements

logger = logging.getLogger(__name__)

GB_PER_THREAD = 0.5  # Half of it is the buffer for the longest line.

# Ids are ranks in a total order, so neither threads nor the input's order changes them.
_MERGE = r"""
CREATE MACRO tidy(name) AS
    trim(regexp_replace(nfc_normalize(name), '[\s\v\x{85}\p{Z}]+', ' ', 'g'), ' ');

CREATE TABLE spellings AS
WITH counted AS (
    SELECT name, type, count(*) AS mentions, tidy(name) AS tidied
    FROM (
        SELECT subject, subject_type FROM kept UNION ALL SELECT object, object_type FROM kept
    ) AS _(name, type)
    GROUP BY name, type
), keyed AS (
    SELECT name, type, mentions, name <> tidied AS untidy,
           if(getvariable('keep_case'), tidied, lower(tidied)) AS key
    FROM counted
)
SELECT dense_rank() OVER (ORDER BY key, type) AS node, * FROM keyed;

CREATE TABLE nodes AS
SELECT node AS id, key, name, nullif(type, '') AS type,
       (sum(mentions) OVER (PARTITION BY node))::BIGINT AS mentions
FROM spellings
QUALIFY row_number() OVER (
    PARTITION BY node ORDER BY spellings.mentions DESC, untidy, name = upper(name), name) = 1
ORDER BY id;

CREATE TABLE linked AS
SELECT s.node AS source, relation, o.node AS target,
       document, subject_start, subject_end, object_start, object_end, score
FROM kept
JOIN spellings AS s ON s.name = subject AND s.type = subject_type
JOIN spellings AS o ON o.name = object AND o.type = object_type;

CREATE TABLE edges AS
SELECT row_number() OVER ranked AS id, *, (sum(count) OVER ranked)::BIGINT AS last_evidence
FROM (
    SELECT source, relation, target, count(*) AS count, max(score) AS score FROM linked GROUP BY ALL
)
WINDOW ranked AS (ORDER BY source, relation, target ROWS UNBOUNDED PRECEDING)
ORDER BY id;

CREATE TABLE pieces AS
SELECT edges.id AS edge, linked.* EXCLUDE (source, relation, target)
FROM linked JOIN edges USING (source, relation, target)
ORDER BY ALL;

CREATE VIEW evidence AS SELECT rowid + 1 AS id, * FROM pieces;
"""


@contextmanager
def merged_graph(
    shards: dict[str, Path],
    *,
    min_score: float = 0,
    keep_case: bool = False,
    memory_gb: float = DEFAULT_MEMORY_GB,
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields a database whose tables are each stored in the order of `id`, which counts from 1.

    nodes: id, key (the normalised name), name, type, mentions
    edges: id, source, relation, target, count, score, last_evidence (the `count` evidence ids up
        to this are its own)
    evidence: id, edge, document, subject_start, subject_end, object_start, object_end, score
    """
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{memory_gb}GB",
        "threads": max(1, min(os.cpu_count() or 1, int(memory_gb / GB_PER_THREAD))),
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with (
        scratch_folder() as folder,
        # It spills beside its file.
        duckdb.connect(folder / "graph.duckdb", config=settings) as database,
    ):
        try:
            database.execute("SET enable_progress_bar = false")  # It prints to standard output.
            load_statements(database, shards)
            _keep_scores_from(database, min_score)
            database.execute(f"SET VARIABLE keep_case = {keep_case}; {_MERGE}")
            yield database
        except duckdb.OutOfMemoryException as error:
            raise TriplekitError(
                f"the merge needs more than {memory_gb:g} GB of memory, or more room in "
                f"{tempfile.gettempdir()}. Raise --memory, or set TMPDIR to a larger disk."
            ) from error
        except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
            raise TriplekitError(str(error).splitlines()[0]) from error


def count_rows(database: duckdb.DuckDBPyConnection, rows: str) -> int:
    """`rows` is what follows FROM."""
    return database.execute(f"SELECT count(*) FROM {rows}").fetchall()[0][0]


def _keep_scores_from(database: duckdb.DuckDBPyConnection, min_score: float) -> None:
    too_low = f"score < '{float(min_score)}'::DOUBLE"
    database.execute(f"CREATE VIEW kept AS FROM statements WHERE ({too_low}) IS NOT TRUE")
    if min_score > 0:
        left_out = count_rows(database, f"statements WHERE {too_low}")
        logger.info(f"left out {left_out:,} triple(s) below {min_score}")
        if unscored := count_rows(database, "statements WHERE score IS NULL"):
            logger.warning(
                f"kept {unscored:,} triple(s) that have no score to compare with --min-score"
            )
