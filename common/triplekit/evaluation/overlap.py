"""The classes of sentence in both papers' Table 1. They go by the triples as listed."""

from collections.abc import Sequence

from triplekit.records import Triple

OVERLAP_CLASSES = ("Normal", "SEO", "EPO", "HTO")
COUNT_CLASSES = ("1", "2", "3", "4", ">=5")


def overlap_classes(triples: Sequence[Triple]) -> list[str]:
    """The classes of a text. It can be in several; without triples it is in none."""
    if not triples:
        return []
    pairs = {(triple.subject.text, triple.object.text) for triple in triples}
    entities = {entity for pair in pairs for entity in pair}
    holds = {
        "Normal": len(entities) == 2 * len(triples),
        "SEO": len(entities) < 2 * len(pairs),  # Single entity overlap.
        "EPO": len(pairs) < len(triples),  # Entity pair overlap.
        "HTO": any(head in tail or tail in head for head, tail in pairs),  # Head tail overlap.
    }
    return [name for name in OVERLAP_CLASSES if holds[name]]


def count_classes(triples: Sequence[Triple]) -> list[str]:
    """The one class for a text's number of triples, or none without triples."""
    return [COUNT_CLASSES[min(len(triples), len(COUNT_CLASSES)) - 1]] if triples else []
