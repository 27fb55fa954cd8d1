"""What the page of `serve` shows of one text."""

from collections import Counter, defaultdict
from typing import Any

from triplekit.drawing.graph_data import Edge, Evidence, Node, graph_data
from triplekit.drawing.nodes import Name, name_nodes
from triplekit.drawing.view import facts_block, text_block
from triplekit.graph.passages import Passages
from triplekit.records import Entity, Record, Triple


def show_extraction(record: Record) -> dict[str, Any]:
    """The highlighted `text` and the `facts` as HTML, and the `graph` for the explorer.

    Args:
        record: A text with its predictions, which all have offsets.
    """
    names = name_nodes(record.mentions())
    return {
        "text": text_block(record.text, names),
        "facts": facts_block(record.triples, names),
        "graph": _graph(record, names),
    }


def _graph(record: Record, names: dict[Entity, Name]) -> dict[str, Any]:
    mentions = Counter(names.values())
    nodes = [Node(name.text, name.type, count, []) for name, count in mentions.items()]
    numbers = {name: number for number, name in enumerate(mentions)}

    passages = Passages(record.text)
    evidence = defaultdict(list)
    for triple in sorted(record.triples, key=lambda triple: -(triple.score or 0)):
        fact = (numbers[names[triple.subject]], triple.relation, numbers[names[triple.object]])
        evidence[fact].append(_evidence(passages, triple))

    edges = [Edge(*fact, len(each), each[0].score, each) for fact, each in evidence.items()]
    edges.sort(key=lambda edge: -edge.statements)
    return graph_data(nodes, edges)


def _evidence(passages: Passages, triple: Triple) -> Evidence:
    passage = passages.between(triple.subject.span, triple.object.span)
    spans = [passage.subject_start, passage.subject_end, passage.object_start, passage.object_end]
    return Evidence(None, None, triple.score, passage.sentence, spans)
