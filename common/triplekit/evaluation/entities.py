"""The score of predicted mentions, whether or not they are in a triple."""

from collections.abc import Sequence

from triplekit.evaluation.matching import Score, score_sets
from triplekit.records import Entity, Record


def entity_score(gold: Sequence[Record], predicted: Sequence[Sequence[Entity]]) -> Score | None:
    """None unless the labels list their `entities`, and some mention was predicted.

    A mention must match in its text, and in its offsets and type where the labels all have them.
    """
    if not any(record.entities for record in gold) or not any(predicted):
        return None
    labelled = [record.mentions() for record in gold]
    with_offsets = all(each.start is not None for own in labelled for each in own)
    with_types = all(each.type is not None for own in labelled for each in own)

    def keys(entities: Sequence[Entity]) -> set[tuple]:
        return {
            (each.text, with_offsets and each.start, with_types and each.type) for each in entities
        }

    return score_sets(zip(map(keys, labelled), map(keys, predicted), strict=True))
