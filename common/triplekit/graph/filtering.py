"""Cuts a graph down by score, entity and relation, and keeps a note that says so."""

import json
import logging
from dataclasses import dataclass

import duckdb

from triplekit.errors import InputError

logger = logging.getLogger(__name__)

_CHOOSE_ENTITY = """
INSERT INTO chosen_things
WITH wanted AS (SELECT key_of(standard($name)) AS key)
SELECT thing FROM usage JOIN spellings USING (spelling) SEMI JOIN wanted USING (key)
UNION
SELECT thing FROM things JOIN user_aliases USING (key) JOIN wanted ON wanted.key = own_key
"""
_NEAREST_NAMES = """
SELECT min(text) FROM spellings GROUP BY key
ORDER BY jaro_winkler_similarity(lower(key), lower($name)) DESC, key LIMIT 3
"""
_NEAREST_RELATIONS = """
SELECT relation FROM facts GROUP BY relation
ORDER BY jaro_winkler_similarity(lower(relation), lower($name)) DESC, relation LIMIT 10
"""


@dataclass(frozen=True, slots=True)
class Filter:
    """Which triples to keep. They must pass all three tests.

    Args:
        min_score: The lowest score. Triples without a score pass.
        entities: If any, one of them must be the subject or the object, under any of its names.
        relations: If any, one of them must be the relation.
    """

    min_score: float = 0
    entities: tuple[str, ...] = ()
    relations: tuple[str, ...] = ()

    def __str__(self) -> str:
        flags = [f"--entity {_quoted(name)}" for name in self.entities]
        flags += [f"--relation {_quoted(name)}" for name in self.relations]
        if self.min_score:
            flags.append(f"--min-score {self.min_score}")
        return " ".join(flags)


def apply_filter(database: duckdb.DuckDBPyConnection, chosen: Filter) -> None:
    """Creates the view `kept` of `facts`, and the table `graph`, which holds the note."""
    too_low = f"score < '{float(chosen.min_score)}'::DOUBLE"
    tests = [f"({too_low}) IS NOT TRUE"]
    if chosen.entities:
        _choose_entities(database, chosen.entities)
        tests.append("(source IN (FROM chosen_things) OR target IN (FROM chosen_things))")
    if chosen.relations:
        _choose_relations(database, chosen.relations)
        tests.append("relation IN (FROM chosen_relations)")
    database.execute(f"CREATE VIEW kept AS FROM facts WHERE {' AND '.join(tests)}")

    note = None
    if chosen != Filter():
        [(total, low)] = database.execute(
            f"SELECT count(*), count(*) FILTER ({too_low}) FROM facts"
        ).fetchall()
        [(kept, scored)] = database.execute("SELECT count(*), count(score) FROM kept").fetchall()
        note = f"Filtered by {chosen}: {kept:,} of {total:,} triples."
        logger.info(note)
        if chosen.min_score:
            logger.info(f"left out {low:,} triple(s) below {chosen.min_score}")
        if chosen.min_score and scored < kept:
            logger.warning(
                f"kept {kept - scored:,} triple(s) that have no score to compare with --min-score"
            )
    database.execute("CREATE TABLE graph AS SELECT ?::VARCHAR AS filter", [note])


def filter_note(database: duckdb.DuckDBPyConnection) -> str | None:
    """A sentence that says how the graph was filtered, or None if it is whole."""
    return database.execute("SELECT filter FROM graph").fetchall()[0][0]


def _choose_entities(database: duckdb.DuckDBPyConnection, names: tuple[str, ...]) -> None:
    database.execute("CREATE TABLE chosen_things (thing BIGINT)")
    for name in names:
        [(found,)] = database.execute(_CHOOSE_ENTITY, {"name": name}).fetchall()
        if not found:
            raise _unknown(database, "entity", name, _NEAREST_NAMES)


def _choose_relations(database: duckdb.DuckDBPyConnection, names: tuple[str, ...]) -> None:
    database.execute("CREATE TABLE chosen_relations (relation VARCHAR)")
    for name in names:
        [(found,)] = database.execute(
            "INSERT INTO chosen_relations SELECT DISTINCT relation FROM facts WHERE relation = ?",
            [name],
        ).fetchall()
        if not found:
            raise _unknown(database, "relation", name, _NEAREST_RELATIONS)


def _unknown(database: duckdb.DuckDBPyConnection, kind: str, name: str, query: str) -> InputError:
    nearest = [_quoted(text) for (text,) in database.execute(query, {"name": name}).fetchall()]
    advice = f"The nearest are {', '.join(nearest)}." if nearest else "They hold no triple."
    return InputError(f"--{kind} {_quoted(name)}: the predictions have no such {kind}. {advice}")


def _quoted(name: str) -> str:
    return json.dumps(name, ensure_ascii=False)
