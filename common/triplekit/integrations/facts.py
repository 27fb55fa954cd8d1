"""The form that every pipeline's adapter maps from: a text's triples, with their evidence."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from triplekit.data.flat import Row, flat_rows
from triplekit.files import PathLike
from triplekit.inference import checked_threshold
from triplekit.inference.extractor import Extractor
from triplekit.records import Entity

_UNTYPED = "Entity"
_OFFSETS = ("subject_start", "subject_end", "object_start", "object_end")


class Node(NamedTuple):
    name: str
    type: str


class Edge(NamedTuple):
    """Its properties are numbers, strings and lists of those, which is all that Neo4j stores."""

    source: Node
    relation: str
    target: Node
    properties: dict[str, Any]


@dataclass(frozen=True)
class Facts:
    """What was found in one text.

    Args:
        rows: One for each triple, with its sentence.
        entities: Every mention, in a triple or not.
    """

    rows: list[Row]
    entities: list[Entity]

    def graph(self) -> tuple[list[Node], list[Edge]]:
        """Stores keep one edge of a relation between two nodes, so repeats are joined here."""
        repeats = defaultdict(list)
        for row in self.rows:
            repeats[_node(row, "subject"), row["relation"], _node(row, "object")].append(row)
        edges = [Edge(*fact, _properties(rows)) for fact, rows in repeats.items()]
        nodes = dict.fromkeys(node for edge in edges for node in (edge.source, edge.target))
        return list(nodes), edges


class FactFinder:
    """A model and its threshold.

    Args:
        model: An `Extractor`, or a run's folder or hf:// address.
        threshold: The lowest score kept, in place of the one fitted on dev.
    """

    def __init__(self, model: Extractor | PathLike, threshold: float | None = None) -> None:
        self.threshold = None if threshold is None else checked_threshold(threshold)
        self.extractor = model if isinstance(model, Extractor) else Extractor.load(model)

    def find(self, texts: Iterable[str]) -> list[Facts]:
        """The texts share batches, so many in one call are quicker than one at a time."""
        results = self.extractor.extract(texts, self.threshold)
        records = [triples.to_record() for triples in results]
        return [Facts(list(flat_rows(record)), record.mentions()) for record in records]


def _node(row: Row, role: str) -> Node:
    name = " ".join(row[role].split())  # A name may be broken over two lines.
    return Node(name, row[f"{role}_type"] or _UNTYPED)


def _properties(rows: list[Row]) -> dict[str, Any]:
    """The lists have one item for each time that the fact is stated, the best first."""
    rows = sorted(rows, key=lambda row: row["score"], reverse=True)
    return {
        "score": rows[0]["score"],
        "scores": [row["score"] for row in rows],
        "evidence": [row["sentence"] for row in rows],
        **{name: [row[name] for row in rows] for name in _OFFSETS},
    }
