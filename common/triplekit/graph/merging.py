"""Merges records into the tables `nodes`, `edges` and `evidence` of a temporary database."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from triplekit.errors import TriplekitError
from triplekit.files import scratch_folder
from triplekit.graph.aliasing import apply_aliases, load_aliases
from triplekit.graph.evidence import find_sentences
from triplekit.graph.filtering import Filter, apply_filter
from triplekit.graph.linking import link_mentions
from triplekit.graph.options import DEFAULT_MEMORY_GB
from triplekit.graph.reading import load_records
from triplekit.graph.spellings import define_spellings, number_spellings

GB_PER_THREAD = 0.5

# Ids are ranks in a total order, so neither threads nor the input's order changes them.
_NODES = """
CREATE TABLE numbered AS
SELECT row_number() OVER (ORDER BY thing) AS id, thing, count(*) AS mentions
FROM (SELECT source FROM kept UNION ALL SELECT target FROM kept) AS _(thing)
GROUP BY thing;

CREATE TABLE nodes AS
WITH written AS (
    -- The lowest rank names the node.
    SELECT thing, text, if(spellings.key = things.key, 1, 2) AS rank, count, standard
    FROM usage JOIN spellings USING (spelling) JOIN things USING (thing)
    UNION ALL
    SELECT thing, text, if(text = label, 0, 3), 0, text FROM things JOIN user_aliases USING (key)
), chosen AS (
    SELECT thing, text AS name FROM written
    QUALIFY row_number() OVER (
        PARTITION BY thing
        ORDER BY rank, count DESC, text <> standard AND text <> tidy(text), text = upper(text),
                 length(text) - length(standard), text) = 1
), others AS (
    SELECT thing, list_sort(list(text)) AS aliases
    FROM (SELECT DISTINCT thing, text FROM written JOIN chosen USING (thing) WHERE text <> name)
    GROUP BY thing
)
SELECT id, key || scope AS key, name, nullif(type, '') AS type, mentions,
       coalesce(aliases, []) AS aliases
FROM numbered JOIN things USING (thing) JOIN chosen USING (thing) LEFT JOIN others USING (thing)
ORDER BY id;
"""

_EDGES = """
CREATE TABLE counted_edges AS
SELECT row_number() OVER ranked AS id, *, (sum(count) OVER ranked)::BIGINT AS last_evidence
FROM (
    SELECT source, relation, target, count(*) AS count, max(score) AS score FROM kept GROUP BY ALL
)
WINDOW ranked AS (ORDER BY source, relation, target ROWS UNBOUNDED PRECEDING);

CREATE TABLE edges AS
SELECT counted_edges.* REPLACE (s.id AS source, o.id AS target)
FROM counted_edges JOIN numbered AS s ON s.thing = source JOIN numbered AS o ON o.thing = target
ORDER BY counted_edges.id;

CREATE TABLE pieces AS
SELECT counted_edges.id AS edge, kept.* EXCLUDE (source, relation, target)
FROM kept JOIN counted_edges USING (source, relation, target)
ORDER BY ALL;
"""

# Sentences are most of the bytes, so they are joined in only as an output is written.
_EVIDENCE = """
CREATE VIEW unworded_evidence AS SELECT rowid + 1 AS id, * FROM pieces;

CREATE VIEW evidence AS
SELECT pieces.* EXCLUDE (record, number), page,
       coalesce(text, sentence) AS sentence,
       if(text IS NULL, passages.subject_start, pieces.subject_start) AS sentence_subject_start,
       if(text IS NULL, passages.subject_end, pieces.subject_end) AS sentence_subject_end,
       if(text IS NULL, passages.object_start, pieces.object_start) AS sentence_object_start,
       if(text IS NULL, passages.object_end, pieces.object_end) AS sentence_object_end
FROM unworded_evidence AS pieces
LEFT JOIN whole_sentences USING (record)
LEFT JOIN passages USING (record, number);

CREATE MACRO mark(text, role, start, stop) AS
    CASE WHEN text IS NOT NULL THEN concat(
        left(text, start), '[' || role || ': ', substring(text, start + 1, stop - start), ']',
        substring(text, stop + 1)) END;

-- The subject is marked first, which moves the object by the 10 and 1 characters of its marks.
CREATE VIEW marked_evidence AS
WITH ordered AS (
    SELECT *, sentence_subject_start AS s0, sentence_subject_end AS s1,
           sentence_object_start AS o0, sentence_object_end AS o1
    FROM evidence ORDER BY id
), half_marked AS (
    SELECT *, mark(sentence, 'subject', s0, s1) AS half FROM ordered
)
SELECT * EXCLUDE (s0, s1, o0, o1, half), mark(
    half,
    'object',
    o0 + if(o0 > s0 OR (o0 = s0 AND o1 <= s1), 10, 0) + if(o0 >= s1, 1, 0),
    o1 + if(o1 > s0, 10, 0) + if(o1 > s1 OR (o1 = s1 AND o0 < s0), 1, 0)
) AS marked
FROM half_marked;
"""


@contextmanager
def merged_graph(
    shards: dict[str, Path],
    *,
    chosen: Filter | None = None,
    aliases: Path | None = None,
    merge: bool = True,
    keep_case: bool = False,
    memory_gb: float = DEFAULT_MEMORY_GB,
) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields a database with these tables. Each `id` counts from 1.

    nodes: id, key (the normalised name), name, type, mentions, aliases (its other names)
    edges: id, source, relation, target, count, score, last_evidence (the `count` evidence ids up
        to this are its own)
    evidence: id, edge, document, subject_start, subject_end, object_start, object_end, score, page,
        sentence, and the offsets in that: sentence_subject_start and so on
    marked_evidence: the same, and marked (the sentence with its subject and object in brackets)

    `nodes` and `edges` are stored in the order of `id`.

    Args:
        shards: What `find_shards` gave.
        chosen: The triples to keep. Names are merged first, so it does not change how they merge.
        aliases: The user's table of aliases.
        merge: Whether to merge more than names that differ in case, white space or composition.
        keep_case: Whether names that differ in case stay apart.
        memory_gb: DuckDB's working memory.
    """
    threads = max(1, min(os.process_cpu_count() or 1, int(memory_gb / GB_PER_THREAD)))
    settings: dict[str, str | bool | int | float | list[str]] = {
        "memory_limit": f"{memory_gb}GB",
        "threads": threads,
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
    }
    with (
        scratch_folder() as folder,
        duckdb.connect(config=settings | {"temp_directory": str(folder)}) as database,
    ):
        try:
            database.execute("SET enable_progress_bar = false")  # It prints to standard output.
            define_spellings(database, merge=merge, keep_case=keep_case)
            load_aliases(database, aliases)  # First, so that a mistake in it shows at once.
            load_records(database, shards)
            number_spellings(database)
            apply_aliases(database)
            link_mentions(database, merge=merge)
            apply_filter(database, chosen or Filter())
            find_sentences(database, threads)
            # What is not dropped would be written to disk to make room.
            database.execute("DROP TABLE records; DROP TABLE stated; DROP TABLE listed")
            database.execute(_NODES + _EDGES + _EVIDENCE)
            database.execute("DROP TABLE facts; DROP TABLE counted_edges; DROP TABLE spellings")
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
