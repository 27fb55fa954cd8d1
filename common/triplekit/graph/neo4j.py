"""Writes a folder of CSV files for `neo4j-admin database import`."""

import logging
from pathlib import Path

import duckdb

from triplekit.graph.copying import copy_csv
from triplekit.graph.merging import count_rows

logger = logging.getLogger(__name__)

# A spreadsheet runs such a cell even when it is quoted. Counting leading apostrophes in makes the guard reversible.
_MACROS = r"""
CREATE MACRO needs_guard(cell) AS regexp_matches(cell, '^''*[-=+@\t\r]');
CREATE MACRO guard(cell) AS if(needs_guard(cell), '''' || cell, cell);
"""

_TABLES = {
    "nodes.csv": """
        SELECT 'n' || id AS "id:ID", guard(name) AS name, guard(type) AS type, mentions AS "mentions:long",
               'Entity' AS ":LABEL"
        FROM nodes""",
    "edges.csv": """
        SELECT 'n' || source AS ":START_ID", 'n' || target AS ":END_ID", guard(relation) AS ":TYPE", 'e' || id AS id,
               guard(relation) AS relation, count AS "count:long", score AS "score:double"
        FROM edges""",
    "evidence.csv": """
        SELECT 'v' || id AS "id:ID", 'e' || edge AS edge, guard(document) AS document,
               subject_start AS "subject_start:long", subject_end AS "subject_end:long",
               object_start AS "object_start:long", object_end AS "object_end:long",
               score AS "score:double", 'Evidence' AS ":LABEL"
        FROM evidence""",
}

# Table, column, and the Cypher pattern that binds its rows to x.
_TEXT_COLUMNS = [
    ("nodes", "name", "(x:Entity)"),
    ("nodes", "type", "(x:Entity)"),
    ("edges", "relation", "()-[x]->()"),
    ("evidence", "document", "(x:Evidence)"),
]
_INDEXES = [
    "CREATE INDEX entity_name IF NOT EXISTS FOR (x:Entity) ON (x.name);",
    "CREATE INDEX evidence_edge IF NOT EXISTS FOR (x:Evidence) ON (x.edge);",
]
_SCRIPT = "finish.cypher"

FILE_NAMES = (*_TABLES, _SCRIPT)


def write_neo4j(database: duckdb.DuckDBPyConnection, folder: Path) -> None:
    database.execute(_MACROS)
    for name, query in _TABLES.items():
        copy_csv(database, query, folder / name)
    restores = [
        rf"""MATCH {pattern} WHERE x.{column} =~ "(?s)'+[-=+@\\t\\r].*" """
        f"SET x.{column} = right(x.{column}, size(x.{column}) - 1);"
        for table, column, pattern in _TEXT_COLUMNS
        if count_rows(database, f"{table} WHERE needs_guard({column})")
    ]
    (folder / _SCRIPT).write_text("\n".join([*restores, *_INDEXES, ""]), encoding="utf-8")
    if restores:
        logger.warning(
            "cells that a spreadsheet would run as formulas now start with an apostrophe. "
            f"Run {_SCRIPT} once after the import to take it off."
        )
