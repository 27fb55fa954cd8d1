"""Writes a graph as one HTML file, which holds the explorer and the graph's strongest edges."""

import logging
from collections import defaultdict
from pathlib import Path

import duckdb

from triplekit.drawing.graph_data import Edge, Evidence, Node, graph_data
from triplekit.drawing.pages import graph_page
from triplekit.graph.filtering import filter_note
from triplekit.graph.merging import count_rows

logger = logging.getLogger(__name__)

MAX_EDGES = 100_000
MAX_EVIDENCE = 200_000  # In all, so every edge has room for some.
MAX_EVIDENCE_OF_EDGE = 100

_CHOOSE = """
CREATE TEMP TABLE page_edges AS
FROM edges ORDER BY count DESC, score DESC, id LIMIT {max_edges};

CREATE TEMP TABLE page_nodes AS
SELECT row_number() OVER (ORDER BY id) - 1 AS number, id, name, type, mentions, aliases
FROM nodes WHERE id IN (SELECT source FROM page_edges UNION SELECT target FROM page_edges);
"""

_NODES = "SELECT name, type, mentions, aliases FROM page_nodes ORDER BY number"

_EDGES = """
SELECT e.id, s.number, relation, o.number, count, score
FROM page_edges AS e JOIN page_nodes AS s ON s.id = source JOIN page_nodes AS o ON o.id = target
ORDER BY count DESC, score DESC, e.id"""

# The most pieces of evidence that each edge may have, for their sum to fit.
_SHARE = """
SELECT max(share) FROM (
    SELECT share FROM page_edges, generate_series(1, {most}) AS _(share)
    GROUP BY share HAVING sum(least(count, share)) <= {total}
)"""

_EVIDENCE = """
WITH best AS (
    SELECT unnest(min_by(id, (-coalesce(score, 0), id), {share})) AS id
    FROM evidence WHERE edge IN (SELECT id FROM page_edges) GROUP BY edge
)
SELECT edge, document, page, score, sentence,
       if(sentence IS NULL, NULL, [sentence_subject_start, sentence_subject_end,
                                   sentence_object_start, sentence_object_end])
FROM evidence WHERE id IN (FROM best) ORDER BY score DESC, id"""


def write_page(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    """Writes the page. Past `MAX_EDGES`, it holds the edges with the most evidence, and says so.

    Args:
        database: The tables of `merged_graph`.
        path: The file to write.
    """
    database.execute(_CHOOSE.format(max_edges=MAX_EDGES))
    nodes = [Node(*row) for row in database.execute(_NODES).fetchall()]
    evidence = _best_evidence(database)
    edges = [Edge._make([*row, evidence[id]]) for id, *row in database.execute(_EDGES).fetchall()]
    page = graph_page(graph_data(nodes, edges, _notes(database)))
    path.write_text(page, encoding="utf-8", newline="\n")


def _best_evidence(database: duckdb.DuckDBPyConnection) -> dict[int, list[Evidence]]:
    share_query = _SHARE.format(most=MAX_EVIDENCE_OF_EDGE, total=MAX_EVIDENCE)
    [(share,)] = database.execute(share_query).fetchall()
    evidence = defaultdict(list)
    for edge, *row in database.execute(_EVIDENCE.format(share=share or 1)).fetchall():
        evidence[edge].append(Evidence(*row))
    return evidence


def _notes(database: duckdb.DuckDBPyConnection) -> list[str]:
    notes = []
    if filtering := filter_note(database):
        notes.append(filtering)
    edge_count = count_rows(database, "edges")
    if edge_count > MAX_EDGES:
        limit = (
            f"The graph has {edge_count:,} edges, and a page holds the {MAX_EDGES:,} with the most "
            "evidence. For the others, give --entity or --relation, or choose another --format."
        )
        logger.warning(limit)
        notes.append(limit)
    return notes
