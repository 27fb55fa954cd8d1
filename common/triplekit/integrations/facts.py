"""The form that every pipeline's adapter maps from: a text's triples, with their evidence."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from triplekit.files import PathLike
from triplekit.inference import checked_threshold
from triplekit.inference.extractor import Extractor
from triplekit.inference.results import Triples
from triplekit.records import Entity, Span, Triple
from triplekit.text.evidence import evidence_span
from triplekit.text.sentences import split_texts

_UNTYPED = "Entity"


class Statement(NamedTuple):
    """A triple, and the part of the text that states it."""

    triple: Triple
    evidence: Span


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
        triples: The extractor's result, which has the text and its entities too.
        statements: One for each triple.
    """

    triples: Triples
    statements: list[Statement]

    def graph(self) -> tuple[list[Node], list[Edge]]:
        """Stores keep one edge of a relation between two nodes, so repeats are joined here."""
        repeats = defaultdict(list)
        for statement in self.statements:
            triple = statement.triple
            repeats[_node(triple.subject), triple.relation, _node(triple.object)].append(statement)
        edges = [Edge(*fact, self._properties(each)) for fact, each in repeats.items()]
        nodes = dict.fromkeys(node for edge in edges for node in (edge.source, edge.target))
        return list(nodes), edges

    def _properties(self, statements: list[Statement]) -> dict[str, Any]:
        """The lists have one item for each time that the fact is stated, the best first."""
        statements = sorted(statements, key=lambda each: each.triple.score or 0, reverse=True)
        triples = [statement.triple for statement in statements]
        return {
            "score": triples[0].score,
            "scores": [triple.score for triple in triples],
            "evidence": [self.triples.text[start:end] for _, (start, end) in statements],
            "subject_start": [triple.subject.start for triple in triples],
            "subject_end": [triple.subject.end for triple in triples],
            "object_start": [triple.object.start for triple in triples],
            "object_end": [triple.object.end for triple in triples],
        }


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
        split = split_texts([triples.text if triples else "" for triples in results])
        found = []
        for triples, sentences in zip(results, split, strict=True):
            statements = [Statement(triple, evidence_span(triple, sentences)) for triple in triples]
            found.append(Facts(triples, statements))
        return found


def _node(entity: Entity) -> Node:
    name = " ".join(entity.text.split())  # A name may be broken over two lines.
    return Node(name, entity.type or _UNTYPED)
