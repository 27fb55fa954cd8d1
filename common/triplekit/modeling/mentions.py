"""The head that finds every mention of a window, whether or not it is in a triple."""

from typing import Any, NamedTuple

import keras
from keras import ops

from triplekit.modeling.layers import SpanLayer
from triplekit.modeling.selection import best_above
from triplekit.modeling.tensors import (
    IMPOSSIBLE,
    Tensor,
    binary_loss,
    one_hot,
    probability,
    span_mask,
)

MAX_MENTIONS = 512  # In one window.
_THRESHOLD = 0.5


class Mentions(NamedTuple):
    """Token spans. Slots with a score of 0 are empty."""

    spans: Tensor  # [B, M, 2] first and last token
    score: Tensor  # [B, M] falling
    overflow: Tensor  # [B]


@keras.saving.register_keras_serializable("triplekit")
class MentionTagger(SpanLayer):
    """A logit for each (first, last) pair of tokens, that they are the ends of a mention."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(channels=1, **kwargs)

    def combine(self, projected: tuple[Tensor, Tensor], padding_mask: Tensor) -> Tensor:
        """[B, L, L] logits."""
        ends, vectors = projected
        logits = ends[:, :, None, 0] + ends[:, None, :, 1] + self.matcher.combine(vectors)[:, 0]
        return ops.where(span_mask(padding_mask)[:, 0], logits, IMPOSSIBLE)

    def compute_output_shape(self, tokens_shape: tuple) -> tuple:
        batch, length, _ = tokens_shape
        return (batch, length, length)


def mention_loss(logits: Tensor, padding_mask: Tensor, entities: Tensor) -> Tensor:
    """The cross-entropy over all spans, for each labelled mention.

    Args:
        logits: [B, L, L] from `MentionTagger`.
        padding_mask: [B, L], which is 0 on padding.
        entities: [B, E, 3]: first token, last token and type, padded with -1.
    """
    length = ops.shape(padding_mask)[1]
    firsts = one_hot(entities[..., 0], length)  # [B, E, L]
    lasts = one_hot(entities[..., 1], length)
    labels = ops.einsum("bei,bej->bij", firsts, lasts)
    return binary_loss(labels, logits, span_mask(padding_mask)[:, 0], per_positive=True)


def decode_mentions(logits: Tensor) -> Mentions:
    """The spans that are likelier mentions than not, from [B, L, L] logits."""
    length = ops.shape(logits)[1]
    best = best_above(probability(logits), _THRESHOLD, MAX_MENTIONS)
    spans = ops.stack([best.index // length, best.index % length], axis=-1)
    return Mentions(spans, best.score, best.overflow)
