"""Writes a small graph as one HTML file.

The file holds the graph's picture, and a table of its edges with their evidence.
"""

from pathlib import Path

import duckdb

from triplekit.errors import InputError
from triplekit.graph.drawing import MAX_EDGES, draw_graph, escape_text
from triplekit.graph.merging import count_rows
from triplekit.records import Entity, Triple

MAX_EVIDENCE_SHOWN = 100

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Knowledge graph</title>
<style>
body { margin: 1.5rem; font: 14px system-ui, sans-serif; color: #111827; background: #fff }
h1 { font-size: 1.25rem }
figure {
  margin: 1rem 0; max-height: 85vh; overflow: auto; border: 1px solid #d1d5db; border-radius: 8px
}
svg { display: block; margin: auto }
#fit:checked ~ figure svg { max-width: 100%; height: auto; max-height: 85vh }
table { width: 100%; border-collapse: collapse }
th, td {
  padding: .3rem .6rem; border-bottom: 1px solid #e5e7eb; text-align: left; vertical-align: top
}
td { white-space: pre-wrap; overflow-wrap: anywhere }
summary { cursor: pointer }
</style>
"""
_COLUMNS = ("Subject", "Relation", "Object", "Count", "Best score", "Evidence")

_EDGES = f"""
SELECT s.name, s.type, relation, o.name, o.type, count, score, best
FROM edges JOIN nodes AS s ON s.id = source JOIN nodes AS o ON o.id = target JOIN (
    SELECT edge, min_by((document, subject_start, subject_end, object_start, object_end, score),
                        (-coalesce(score, 0), id), {MAX_EVIDENCE_SHOWN}) AS best
    FROM evidence GROUP BY edge
) ON edge = edges.id
ORDER BY count DESC, score DESC, edges.id"""


def write_page(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    _refuse_if_large(database)
    triples, rows = [], []
    edges = database.execute(_EDGES).fetchall()
    for source, source_type, relation, target, target_type, count, score, evidence in edges:
        triples.append(
            Triple(Entity(source, type=source_type), relation, Entity(target, type=target_type))
        )
        cells = [
            *map(escape_text, (source, relation, target)),
            f"{count:,}",
            _score(score),
            _details(evidence, count),
        ]
        rows.append(f"<tr>{''.join(f'<td>{cell}</td>' for cell in cells)}</tr>\n")
    path.write_text(
        f"{_HEAD}<h1>Knowledge graph: {count_rows(database, 'nodes')} nodes, "
        f"{len(edges)} edges</h1>\n"
        '<input type="checkbox" id="fit" checked> <label for="fit">Fit to the window</label>\n'
        f"<figure>{draw_graph(triples)}</figure>\n"
        f"<table>\n<tr>{''.join(f'<th>{name}</th>' for name in _COLUMNS)}</tr>\n"
        f"{''.join(rows)}</table>\n</html>\n",
        encoding="utf-8",
    )


def _refuse_if_large(database: duckdb.DuckDBPyConnection) -> None:
    first_too_many = database.execute(
        f"SELECT score FROM edges ORDER BY ALL DESC LIMIT 1 OFFSET {MAX_EDGES}"
    ).fetchone()
    if first_too_many is None:
        return
    (score,) = first_too_many
    filtering = (
        f"Give a --min-score above {score}, pass" if score is not None and score < 1 else "Pass"
    )
    raise InputError(
        f"the graph has {count_rows(database, 'edges'):,} edges, "
        f"and the HTML view draws at most {MAX_EDGES}. "
        f"{filtering} fewer records, or choose another --format."
    )


def _score(score: float | None) -> str:
    return "" if score is None else f"{score:.3f}"


def _details(evidence: list[tuple], count: int) -> str:
    summary = "show" if count == len(evidence) else f"show the best {len(evidence)} of {count:,}"
    lines = []
    for document, subject_start, subject_end, object_start, object_end, score in evidence:
        spans = {"subject": (subject_start, subject_end), "object": (object_start, object_end)}
        parts = [
            f"{role} {start}:{end}"
            for role, (start, end) in spans.items()
            if None not in (start, end)
        ]
        lines.append(
            f"<div>{', '.join(filter(None, [escape_text(document), *parts, _score(score)]))}</div>"
        )
    return f"<details><summary>{summary}</summary>{''.join(lines)}</details>"
