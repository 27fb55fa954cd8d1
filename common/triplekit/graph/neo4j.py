"""Writes CSV files for Neo4j, and the Cypher that takes them into a new or an existing database."""

import logging
import textwrap
from collections.abc import Iterator
from pathlib import Path

import duckdb

from triplekit.graph.copying import copy_csv
from triplekit.graph.filtering import filter_note
from triplekit.graph.merging import count_rows

logger = logging.getLogger(__name__)

# `guard` keeps a cell plain text, and `_restored` undoes it. A spreadsheet runs a formula even when
# it is quoted, so that gets an apostrophe. LOAD CSV takes a backslash for an escape, so that
# becomes %5C. Text that already looks guarded is guarded again. In a list, which semicolons
# separate, a semicolon becomes %3B too.
_MACROS = r"""
CREATE MACRO apostrophe(cell) AS if(regexp_matches(cell, '^''*[-=+@\t\r]'), '''', '');
CREATE MACRO guard(cell) AS
    apostrophe(cell) || replace(regexp_replace(cell, '%(25|5C)', '%25\1', 'g'), '\', '%5C');
CREATE MACRO guard_item(item) AS
    apostrophe(item) || item.replace('%', '%25').replace('\', '%5C').replace(';', '%3B');
CREATE MACRO guard_list(items) AS [guard_item(item) FOR item IN items];
CREATE MACRO digest(text) AS left(md5(text), 20);
"""

# An id is a digest of what it names, so that it means the same in every output.
_IDS = """
CREATE TABLE node_ids AS
SELECT id AS node, digest(concat(length(key), ':', key, type)) AS node_id FROM nodes;

CREATE TABLE edge_ids AS
SELECT edges.id AS edge, s.node_id AS source_id, o.node_id AS target_id,
       digest(source_id || target_id || relation) AS edge_id
FROM edges JOIN node_ids AS s ON s.node = source JOIN node_ids AS o ON o.node = target;
"""

_TABLES = {
    "nodes.csv": """
        SELECT node_id AS "id:ID", guard(name) AS name, guard(type) AS type,
               mentions AS "mentions:long", 'Entity' AS ":LABEL",
               nullif(array_to_string(guard_list(aliases), ';'), '') AS "aliases:string[]"
        FROM nodes JOIN node_ids ON node = id
        ORDER BY node""",
    "edges.csv": """
        SELECT source_id AS ":START_ID", target_id AS ":END_ID", guard(relation) AS ":TYPE",
               edge_id AS id, guard(relation) AS relation, count AS "count:long",
               score AS "score:double"
        FROM edges JOIN edge_ids ON edge = edges.id
        ORDER BY edge""",
    "evidence.csv": """
        WITH numbered AS (
            SELECT id, row_number() OVER same_place AS occurrence
            FROM unworded_evidence
            WINDOW same_place AS (
                PARTITION BY edge, document, subject_start, subject_end, object_start, object_end
                ORDER BY id
            )
        )
        SELECT digest(concat(
                   edge_id, subject_start, ':', subject_end, ':', object_start, ':', object_end,
                   ':', occurrence, ':', document
               )) AS "id:ID",
               edge_id AS edge, guard(document) AS document,
               subject_start AS "subject_start:long", subject_end AS "subject_end:long",
               object_start AS "object_start:long", object_end AS "object_end:long",
               score AS "score:double", 'Evidence' AS ":LABEL",
               page AS "page:long", guard(sentence) AS sentence, guard(marked) AS marked
        FROM marked_evidence JOIN numbered USING (id) JOIN edge_ids USING (edge)
        ORDER BY id""",
}

# Table, column, the Cypher pattern that binds its rows to x, and the properties with that text.
_TEXT_COLUMNS = [
    ("nodes", "name", "(x:Entity)", ["name"]),
    ("nodes", "type", "(x:Entity)", ["type"]),
    ("edges", "relation", "()-[x]->()", ["relation"]),
    ("unworded_evidence", "document", "(x:Evidence)", ["document"]),
    ("evidence", "sentence", "(x:Evidence)", ["sentence", "marked"]),
]
_INDEXES = [
    "CREATE INDEX entity_name IF NOT EXISTS FOR (x:Entity) ON (x.name);",
    "CREATE INDEX evidence_edge IF NOT EXISTS FOR (x:Evidence) ON (x.edge);",
]
_INDEXES_FOR_MERGING = [
    "CREATE INDEX entity_id IF NOT EXISTS FOR (x:Entity) ON (x.id);",
    "CREATE INDEX evidence_id IF NOT EXISTS FOR (x:Evidence) ON (x.id);",
    "CALL db.awaitIndexes(3600);",
]
_FINISH = "finish.cypher"
_MERGE = "merge.cypher"
_FILTERED = "FILTERED.txt"

FILE_NAMES = (*_TABLES, _FINISH, _MERGE, _FILTERED)


def write_neo4j(database: duckdb.DuckDBPyConnection, folder: Path) -> None:
    """Writes the files in `FILE_NAMES`, the last only for a filtered graph.

    Args:
        database: What `merged_graph` yields.
        folder: An empty folder.
    """
    database.execute(_MACROS + _IDS)
    for name, query in _TABLES.items():
        copy_csv(database, query, folder / name)
    if note := filter_note(database):
        (folder / _FILTERED).write_text(f"{note}\n", encoding="utf-8")
    restores = list(_restoring_statements(database))
    scripts = {
        _FINISH: [*restores, *_INDEXES],
        _MERGE: [*_INDEXES, *_INDEXES_FOR_MERGING, *_merge_statements()],
    }
    for name, statements in scripts.items():
        (folder / name).write_text("\n".join([*statements, ""]), encoding="utf-8")
    if restores:
        logger.warning(
            "cells that a spreadsheet would run as formulas now start with an apostrophe, and "
            f"backslashes are written %5C. {_MERGE} undoes both; after neo4j-admin's import, "
            f"run {_FINISH} once."
        )


def _restoring_statements(database: duckdb.DuckDBPyConnection) -> Iterator[str]:
    """A statement for each property in which a cell was guarded."""
    for table, column, pattern, properties in _TEXT_COLUMNS:
        if count_rows(database, f"{table} WHERE guard({column}) <> {column}"):
            for name in properties:
                yield (
                    f"MATCH {pattern} WITH x, {_restored(f'x.{name}')} AS restored "
                    f"WHERE restored <> x.{name} SET x.{name} = restored;"
                )
    if count_rows(database, "nodes WHERE guard_list(aliases) <> aliases"):
        yield (
            f"MATCH (x:Entity) UNWIND x.aliases AS item WITH x, collect({_restored_item('item')}) "
            "AS restored WHERE restored <> x.aliases SET x.aliases = restored;"
        )


def _restored_item(item: str) -> str:
    return _restored(f"replace({item}, '%3B', ';')")


def _restored(cell: str) -> str:
    """A Cypher expression for the text of a guarded cell."""
    is_guarded = rf"""{cell} =~ "(?s)'+[-=+@\\t\\r].*" """
    bare = f"CASE WHEN {is_guarded}THEN right({cell}, size({cell}) - 1) ELSE {cell} END"
    return rf"replace(replace({bare}, '%5C', '\\'), '%25', '%')"


def _merge_statements() -> list[str]:
    """No name enters these. Totals are counted from the evidence, so a repeat changes nothing."""
    entities = f"""
        MERGE (x:Entity {{id: row.`id:ID`}})
        ON CREATE SET
          x.name = {_restored("row.name")},
          x.type = {_restored("row.type")}"""
    aliases = f"""
        MATCH (x:Entity {{id: row.`id:ID`}})
        UNWIND split(coalesce(row.`aliases:string[]`, ''), ';') AS item
        WITH x, {_restored("row.name")} AS name, collect({_restored_item("item")}) AS added
        UNWIND coalesce(x.aliases, []) + [name] + added AS known
        WITH x, known WHERE known <> x.name AND known <> ''
        WITH x, collect(DISTINCT known) AS aliases
        SET x.aliases = aliases"""
    evidence = f"""
        MERGE (x:Evidence {{id: row.`id:ID`}})
        SET
          x.edge = row.edge,
          x.document = {_restored("row.document")},
          x.subject_start = toInteger(row.`subject_start:long`),
          x.subject_end = toInteger(row.`subject_end:long`),
          x.object_start = toInteger(row.`object_start:long`),
          x.object_end = toInteger(row.`object_end:long`),
          x.score = toFloat(row.`score:double`),
          x.page = toInteger(row.`page:long`),
          x.sentence = {_restored("row.sentence")},
          x.marked = {_restored("row.marked")}"""
    edges = f"""
        MATCH (piece:Evidence {{edge: row.id}})
        WITH row, count(piece) AS pieces, max(piece.score) AS best
        MATCH (s:Entity {{id: row.`:START_ID`}})
        MATCH (o:Entity {{id: row.`:END_ID`}})
        MERGE (s)-[x:$(row.`:TYPE`) {{id: row.id}}]->(o)
        SET
          x.relation = {_restored("row.relation")},
          x.count = pieces,
          x.score = best"""
    mentions = """
        MATCH (x:Entity {id: row.`id:ID`})
        OPTIONAL MATCH (x)-[stated]->(:Entity) WHERE stated.relation IS NOT NULL
        WITH x, sum(coalesce(stated.count, 0)) AS as_subject
        OPTIONAL MATCH (x)<-[named]-(:Entity) WHERE named.relation IS NOT NULL
        WITH x, as_subject, sum(coalesce(named.count, 0)) AS as_object
        SET x.mentions = as_subject + as_object"""
    return [
        _for_each_row("nodes.csv", entities),
        _for_each_row("nodes.csv", aliases),
        _for_each_row("evidence.csv", evidence),
        _for_each_row("edges.csv", edges),
        _for_each_row("nodes.csv", mentions),
    ]


def _for_each_row(file: str, clauses: str) -> str:
    body = textwrap.indent(textwrap.dedent(clauses), "  ")
    return (
        f"\nLOAD CSV WITH HEADERS FROM $folder + '/{file}' AS row\n"
        f"CALL (row) {{{body}\n}} IN TRANSACTIONS OF 10000 ROWS;"
    )
