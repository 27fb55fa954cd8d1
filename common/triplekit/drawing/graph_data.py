"""A graph in the form that the explorer reads. `web/graph.js` is the other side of this form."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from triplekit.drawing.markup import type_hue, visible


class Node(NamedTuple):
    name: str
    type: str | None
    mentions: int
    aliases: list[str]


class Evidence(NamedTuple):
    """One statement of an edge.

    `spans` are the subject's start and end, then the object's, in code points of `sentence`.
    """

    document: str | None
    page: int | None
    score: float | None
    sentence: str | None
    spans: list[int] | None


class Edge(NamedTuple):
    """`source` and `target` index the nodes. `evidence` holds the best of all `statements`."""

    source: int
    relation: str
    target: int
    statements: int
    score: float | None
    evidence: list[Evidence]


def graph_data(
    nodes: Iterable[Node], edges: Iterable[Edge], notes: Iterable[str] = ()
) -> dict[str, Any]:
    """The graph as JSON values. Rows are arrays, and a text that recurs is stored once.

    Args:
        nodes: The nodes.
        edges: The edges, strongest first.
        notes: What the reader must know of the graph, such as what it leaves out.
    """
    texts: dict[str | None, int] = {}

    def stored(text: str | None) -> int:
        return texts.setdefault(text, len(texts))

    node_rows = []
    hues = {}
    for node in nodes:
        aliases = [visible(alias) for alias in node.aliases]
        node_rows.append((visible(node.name), stored(node.type), node.mentions, aliases))
        hues[stored(node.type)] = type_hue(node.type)

    edge_rows = []
    for edge in edges:
        evidence = [
            (stored(each.document), each.page, each.score, stored(each.sentence), each.spans)
            for each in edge.evidence
        ]
        ends = (edge.source, stored(edge.relation), edge.target)
        edge_rows.append((*ends, edge.statements, edge.score, evidence))

    return {
        "notes": [visible(note) for note in notes],
        "texts": [text and visible(text) for text in texts],
        "hues": hues,
        "nodes": node_rows,
        "edges": edge_rows,
    }
