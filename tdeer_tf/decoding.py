"""TDEER's decoder (section 3.4).

It asks every detected subject with every detected relation for its objects.
"""

from collections.abc import Callable

from keras import ops

from tdeer_tf.config import TDEERConfig
from triplekit.modeling.selection import MAX_TRIPLES, Decoded, best_above, filled_slots, in_chunks
from triplekit.modeling.tensors import Tensor, probability, take_rows

MAX_SPANS = 128  # Subjects in one window, and objects.
MAX_QUERIES = 256
_CHUNK_TOKENS = 8192  # Queries are answered on this many tokens at a time.


def decode(
    config: TDEERConfig,
    span_logits: Tensor,
    relation_logits: Tensor,
    translate: Callable[[Tensor, Tensor], Tensor],
    threshold: Tensor,
) -> Decoded:
    """Finds the triples of a batch of windows.

    Args:
        config: The model's settings. Subjects, objects and relations are candidates from its
            `candidate_threshold` up.
        span_logits: [B, 2 roles, L, L] from `SpanTagger`.
        relation_logits: [B, R] from `RelationDetector`, or certain ones if there is no detector.
        translate: Maps [N] windows and their [N, 3] queries to [N, L, 1 or 2] logits of objects'
            starts and ends.
        threshold: The lowest score of a triple that is kept.
    """
    length, relation_count = ops.shape(span_logits)[-1], ops.shape(relation_logits)[-1]
    spans, floor = probability(span_logits), config.candidate_threshold
    subjects, objects = (best_above(spans[:, role], floor, MAX_SPANS) for role in (0, 1))
    most_queries = (
        MAX_QUERIES if config.relation_detector else max(MAX_QUERIES, 8 * relation_logits.shape[-1])
    )
    asked = best_above(
        ops.minimum(subjects.score[:, :, None], probability(relation_logits)[:, None]),
        floor,
        most_queries,
    )
    subject = take_rows(subjects.index, asked.index // relation_count)
    # [B, Q, 3]
    queries = ops.stack(
        [subject // length, subject % length, asked.index % relation_count], axis=-1
    )
    # [B, O, 2]
    object_spans = ops.stack([objects.index // length, objects.index % length], axis=-1)

    def answer(slots: Tensor) -> Tensor:
        """[N] -> [N, O]: how well each of its window's objects answers a query."""
        windows = slots // ops.shape(queries)[1]
        found = probability(
            translate(windows, ops.take(ops.reshape(queries, (-1, 3)), slots, axis=0))
        )
        candidates = ops.take(object_spans, windows, axis=0)
        ends = [take_rows(found[..., end], candidates[..., end]) for end in range(found.shape[-1])]
        return ops.min(ops.stack(ends), axis=0)

    slots, place = filled_slots(asked)
    # [B, Q, O]
    answers = ops.take(in_chunks(answer, slots, _CHUNK_TOKENS // length), place, axis=0)
    detected = asked.score[:, :, None] * objects.score[:, None, :]
    scores = answers * (ops.power(detected, 1 / 3) if config.joint_score else ops.sign(detected))
    best = best_above(scores, threshold, MAX_TRIPLES)
    object_count = ops.shape(object_spans)[1]
    query = take_rows(queries, best.index // object_count)
    return Decoded(
        spans=ops.concatenate(
            [query[..., :2], take_rows(object_spans, best.index % object_count)], axis=-1
        ),
        relation=query[..., 2],
        score=best.score,
        overflow=ops.any(
            ops.stack([stage.overflow for stage in (subjects, objects, asked, best)]), axis=0
        ),
    )
