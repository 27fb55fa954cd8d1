"""OneRel's decoder.

Each HB-TE horn joins the nearest HE-TE below it and the nearest HB-TB to its left.
"""

from collections.abc import Callable

from keras import ops

from onerel_tf.config import OneRelConfig
from onerel_tf.tagging import HB_TB, HB_TE, HE_TE
from triplekit.modeling.selection import MAX_TRIPLES, Decoded, best_above, filled_slots, in_chunks
from triplekit.modeling.tensors import Tensor, best_index, positions, probability, take_rows

MAX_PAIRS = 1024  # In one window.
_CHUNK_PAIRS = 4096

# [N] pairs, as indices into a flat [B, L, L] -> [N, 3 horns, R] probabilities.
ScorePairs = Callable[[Tensor], Tensor]


def horn_probabilities(logits: Tensor) -> Tensor:
    """Each horn's probability, [N, 3, R].

    An exclusive tag reaches 0.5 exactly when it beats the three others.

    Args:
        logits: [N, 3 or 4 tags, R]. Three tags are independent, and four are exclusive.
    """
    if logits.shape[1] == 3:
        return probability(logits)
    rivals = [
        ops.max(ops.concatenate([logits[:, :horn], logits[:, horn + 1 :]], axis=1), axis=1)
        for horn in range(3)
    ]
    return probability(logits[:, :3] - ops.stack(rivals, axis=1))


def best_horn_of_every_pair(score_pairs: ScorePairs, usable: Tensor) -> Tensor:
    """[B, L, L] promises without a screen: the whole table is scored, a chunk at a time."""
    pairs = ops.arange(ops.size(usable), dtype="int32")
    best = in_chunks(lambda chunk: ops.max(score_pairs(chunk), axis=(1, 2)), pairs, _CHUNK_PAIRS)
    return ops.where(usable, ops.reshape(best, ops.shape(usable)), 0.0)


def decode(
    config: OneRelConfig,
    promise: Tensor,
    score_pairs: ScorePairs,
    threshold: Tensor,
    span_logits: Tensor | None = None,
) -> Decoded:
    """Joins horns into triples. A triple's score is the lowest probability among its three horns.

    Args:
        config: The model's settings.
        promise: [B, L, L] probabilities that pick the pairs to score: the best `MAX_PAIRS` of a
            window that reach `config.pair_threshold`.
        score_pairs: Maps [N] indices into a flat [B, L, L] to [N, 3 horns, R] probabilities.
        threshold: The lowest score of a triple that is kept.
        span_logits: [B, 2 roles, L, L] from `SpanChecker`. With them, the two outer horns are
            weighed by the spans that they would make.
    """
    (batch, length), end_shift = ops.shape(promise)[:2], config.end_shift
    window_start = (ops.arange(batch, dtype="int32") * length * length)[:, None]
    kept = best_above(promise, config.pair_threshold, MAX_PAIRS)
    slots, place = filled_slots(kept)
    pairs = ops.take(ops.reshape(kept.index + window_start, (-1,)), slots)  # [N]
    is_real = ops.take(ops.reshape(kept.score, (-1,)), slots) > 0
    # [N, 3, R]
    horns = ops.where(is_real[:, None, None], in_chunks(score_pairs, pairs, _CHUNK_PAIRS), 0.0)
    relation_count = ops.shape(horns)[2]

    anchor_scores = ops.where(
        kept.score[..., None] > 0, ops.take(horns[:, HB_TE], place, axis=0), 0.0
    )
    anchors = best_above(anchor_scores, threshold, MAX_TRIPLES)
    # [B, K]
    pair, relation = (
        take_rows(kept.index, anchors.index // relation_count),
        anchors.index % relation_count,
    )
    row, column = pair // length, pair % length

    # Each pair's place among the scored ones, counted from 1.
    table = ops.scatter(
        pairs[:, None],
        ops.arange(ops.shape(pairs)[0], dtype="int32") + 1,
        (batch * length * length,),
    )

    def span_weights(role: int, anchor: Tensor, direction: int) -> Tensor:
        """[B, K, L]: for each step from an entity's known end, that its other end lies there."""
        if span_logits is None:
            return 1.0
        anchor = ops.maximum(anchor, 0)[..., None]
        cells = anchor * length + ops.clip(anchor + direction * positions(promise), 0, length - 1)
        flat = ops.take(ops.reshape(span_logits[:, role], (-1,)), window_start[..., None] + cells)
        return probability(flat)

    def nearest(horn: int, rows: Tensor, columns: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """Searches along [B, K, L] cells for `horn`.

        Returns the step likeliest to be the first that holds it, and its probability.
        """
        on_table = ops.logical_and(
            ops.logical_and(rows < length, columns >= 0), anchors.score[..., None] > 0
        )
        scored = ops.take(
            table, ops.where(on_table, window_start[..., None] + rows * length + columns, 0)
        )
        cell = (ops.maximum(scored - 1, 0) * 3 + horn) * relation_count + relation[..., None]
        found = ops.where(
            ops.logical_and(on_table, scored > 0), ops.take(ops.reshape(horns, (-1,)), cell), 0.0
        )
        found *= weights
        missed = ops.log(1.000001 - found)
        none_before = ops.exp(ops.cumsum(missed, axis=-1) - missed)
        step = best_index(found * none_before)
        return step, ops.sum(ops.where(positions(promise) == step[..., None], found, 0.0), axis=-1)

    steps = positions(promise) + end_shift
    down, end_score = nearest(
        HE_TE, row[..., None] + steps, column[..., None], span_weights(0, row, 1)
    )
    left, start_score = nearest(
        HB_TB, row[..., None], column[..., None] - steps, span_weights(1, column - end_shift, -1)
    )
    score = ops.minimum(anchors.score, ops.minimum(end_score, start_score))
    spans = ops.stack([row, row + down, column - end_shift - left, column - end_shift], axis=-1)
    is_triple = score >= threshold
    return Decoded(
        spans=ops.where(is_triple[..., None], spans, 0),
        relation=relation,
        score=ops.where(is_triple, score, 0.0),
        overflow=ops.logical_or(kept.overflow, anchors.overflow),
    )
