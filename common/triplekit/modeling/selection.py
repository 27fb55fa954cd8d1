"""Choosing candidates in a decoder: bounded in number, and never dropped without a flag."""

from collections.abc import Callable
from typing import NamedTuple

from keras import ops

from triplekit.modeling.tensors import Tensor, positions

MAX_TRIPLES = 512  # In one window.


class Best(NamedTuple):
    score: Tensor  # [B, K] falling; 0 where a window has fewer than K candidates
    index: Tensor  # [B, K]
    overflow: Tensor  # [B] true where more candidates passed than the limit allows


class Decoded(NamedTuple):
    """Token triples. Slots with a score of 0 are empty."""

    spans: Tensor  # [B, K, 4] subject's first and last token, object's first and last token
    relation: Tensor  # [B, K]
    score: Tensor  # [B, K]
    overflow: Tensor  # [B]


def best_above(scores: Tensor, threshold: Tensor, limit: int) -> Best:
    """Each window's best scores that reach `threshold`.

    Args:
        scores: [B, ...], which is indexed as if flat after the batch axis.
        threshold: The lowest score to keep.
        limit: The most to keep for a window. One that has more is flagged in `overflow`.
    """
    scores = ops.reshape(scores, (ops.shape(scores)[0], -1))
    passed = ops.sum(ops.cast(scores >= threshold, "int32"), axis=1)
    score, index = ops.top_k(scores, ops.clip(ops.max(passed), 1, limit))
    return Best(ops.where(score >= threshold, score, 0.0), ops.cast(index, "int32"), passed > limit)


def has_stronger_twin(spans: Tensor, kind: Tensor, score: Tensor) -> Tensor:
    """[B, K]: whether a candidate says again what a likelier one says, with other edges.

    Two candidates are twins if they are of one kind, and each span of one overlaps the other's.

    Args:
        spans: [B, K, 2 N], the first and last token of each candidate's N spans.
        kind: [B, K], such as the relations.
        score: [B, K]. Of two equal scores, the earlier counts as the higher.
    """
    firsts = spans[..., 0::2]
    lasts = spans[..., 1::2]
    reaches = ops.all(firsts[:, :, None] <= lasts[:, None], axis=-1)  # [B, K, K]
    overlaps = ops.logical_and(reaches, ops.transpose(reaches, (0, 2, 1)))
    is_twin = ops.logical_and(overlaps, kind[:, :, None] == kind[:, None])

    slot = positions(score)
    wins_tie = ops.logical_and(score[:, None] == score[:, :, None], slot < slot[:, None])
    is_stronger = ops.logical_or(score[:, None] > score[:, :, None], wins_tie)
    return ops.any(ops.logical_and(is_twin, is_stronger), axis=-1)


def filled_slots(best: Best) -> tuple[Tensor, Tensor]:
    """Lists the slots to compute on, so that a crowded window does not make its batch-mates pay.

    Args:
        best: The candidates from `best_above`. A slot is filled if its score is above 0.

    Returns:
        The [N] flat indices of the filled slots, and each slot's place in that list, [B, K].
        The first slot is always listed, so N > 0, and an empty slot points to some listed one.
    """
    filled = ops.reshape(best.score > 0, (-1,))
    filled = ops.logical_or(filled, ops.arange(ops.shape(filled)[0], dtype="int32") == 0)
    place = ops.cumsum(ops.cast(filled, "int32")) - 1
    return ops.cast(ops.nonzero(filled)[0], "int32"), ops.reshape(place, ops.shape(best.score))


def in_chunks(function: Callable[[Tensor], Tensor], items: Tensor, most: Tensor) -> Tensor:
    """`function(items)`, computed a chunk at a time to bound the memory.

    Args:
        function: Maps a chunk of items to a tensor with one row for each.
        items: [N] int32.
        most: The most items in a chunk.
    """
    count = ops.shape(items)[0]
    chunks = (count + most - 1) // ops.maximum(most, 1)
    size = (count + chunks - 1) // chunks
    padded = ops.take(items, ops.minimum(ops.arange(chunks * size, dtype="int32"), count - 1))
    results = ops.map(function, ops.reshape(padded, (chunks, size)))
    return ops.reshape(results, (chunks * size, *ops.shape(results)[2:]))[:count]
