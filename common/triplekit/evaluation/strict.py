"""The strict score: entity types must match, and offsets too where the labels have them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

from triplekit.evaluation.matching import Score, score_sets
from triplekit.records import Entity, Record, Triple

# A mention, or the id of a cluster, any of whose mentions will do.
type _Target = Entity | str
type _Key = tuple[_Target, str, _Target]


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
    return score_sets(
        _keys(record, triples, with_offsets)
        for record, triples in zip(gold, predicted, strict=True)
    )


def _keys(
    record: Record, triples: Sequence[Triple], with_offsets: bool
) -> tuple[set[_Key], set[_Key]]:
    """What one text's labels ask for, and what its predictions give."""
    ids: dict[Entity, list[_Target]] = defaultdict(list)
    for entity in record.mentions():
        if entity.id is not None:
            ids[replace(entity, id=None)].append(str(entity.id))

    def targets(entity: Entity) -> list[_Target]:
        """All that a predicted entity satisfies. The first stands for it when it is wrong."""
        forms = _vaguer(entity)
        clusters = [id for form in forms for id in ids.get(form, ())]
        # Against labels without offsets, a wrong fact counts once, as a right one does.
        own = forms[0] if with_offsets else Entity(entity.text, type=entity.type)
        return [*clusters, own, *forms]

    wanted = {
        (_target(label.subject), label.relation, _target(label.object)) for label in record.triples
    }
    found: set[_Key] = set()
    for triple in triples:
        keys = list(product(targets(triple.subject), [triple.relation], targets(triple.object)))
        found |= wanted.intersection(keys) or {keys[0]}
    return wanted, found


def _target(label: Entity) -> _Target:
    return label if label.id is None else str(label.id)


def _vaguer(entity: Entity) -> list[Entity]:
    """A label asks only for what it states, so it may lack offsets or a type."""
    return [
        Entity(entity.text, entity.start, entity.end, entity.type),
        Entity(entity.text, entity.start, entity.end),
        Entity(entity.text, type=entity.type),
        Entity(entity.text),
    ]
