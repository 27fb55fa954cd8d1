"""The strict score: entity types must match, and offsets too where the labels have them."""

from collections.abc import Sequence
from dataclasses import replace

from triplekit.evaluation.matching import Score, score_sets
from triplekit.records import Entity, Record, Triple


def strict_score(gold: Sequence[Record], predicted: Sequence[Sequence[Triple]]) -> Score | None:
    """None if the labels have no entity types."""
    entities = [
        entity
        for record in gold
        for triple in record.triples
        for entity in (triple.subject, triple.object)
    ]
    if all(entity.type is None for entity in entities):
        return None
    with_offsets = any(entity.start is not None for entity in entities)
    texts = []
    for record, triples in zip(gold, predicted, strict=True):
        wanted = {replace(triple, score=None) for triple in record.triples}
        found: set[Triple] = set()
        for triple in triples:
            found |= wanted & _labels_met_by(triple) or {_spurious(triple, with_offsets)}
        texts.append((wanted, found))
    return score_sets(texts)


def _labels_met_by(triple: Triple) -> set[Triple]:
    """A label asks only for what it states, so it may lack either entity's offsets or type."""
    return {
        Triple(subject, triple.relation, object_)
        for subject in _vaguer(triple.subject)
        for object_ in _vaguer(triple.object)
    }


def _vaguer(entity: Entity) -> set[Entity]:
    return {entity, replace(entity, type=None), _without_offsets(entity), Entity(entity.text)}


def _spurious(triple: Triple, with_offsets: bool) -> Triple:
    """Against labels without offsets, a wrong fact counts once however often it is found, as a right one does."""
    if with_offsets:
        return replace(triple, score=None)
    return Triple(
        _without_offsets(triple.subject), triple.relation, _without_offsets(triple.object)
    )


def _without_offsets(entity: Entity) -> Entity:
    return Entity(entity.text, type=entity.type)
