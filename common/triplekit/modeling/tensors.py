"""Small tensor functions for layers, losses and decoders."""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

Tensor = Any  # A tensor of whichever backend Keras runs on.

IMPOSSIBLE = -1e4  # A logit whose probability is 0, and which 16-bit floats can hold.
_DISTANCE_STEPS = (1, 2, 3, 4, 6, 9, 14, 22, 36, 64)
DISTANCE_BUCKETS = 2 * len(_DISTANCE_STEPS) + 1


def small_normal(deviation: float = 0.02) -> keras.Initializer:
    return keras.initializers.RandomNormal(0.0, deviation)


def prior_bias(probability: float) -> keras.Initializer:
    """Starts a sigmoid near its labels' frequency.

    That spares the epochs that would only learn to say no.

    Args:
        probability: What the sigmoid gives for the bias alone, strictly between 0 and 1.
    """
    return keras.initializers.Constant(math.log(probability / (1 - probability)))


def positions(tensor: Tensor) -> Tensor:
    """[B, L, ...] -> [L]"""
    return ops.arange(ops.shape(tensor)[1], dtype="int32")


def text_mask(padding_mask: Tensor) -> Tensor:
    """[B, L] -> [B, L], true on the tokens between a window's two special ones."""
    index = positions(padding_mask)[None]
    return ops.logical_and(
        index > 0, index < ops.sum(ops.cast(padding_mask, "int32"), axis=1, keepdims=True) - 1
    )


def span_mask(padding_mask: Tensor) -> Tensor:
    """[B, L] -> [B, 1, L, L], true where (first, last) is a span of the text."""
    inside = text_mask(padding_mask)
    index = positions(padding_mask)
    both_inside = ops.logical_and(inside[:, :, None], inside[:, None, :])
    return ops.logical_and(both_inside, index[:, None] <= index)[:, None]


def one_hot(index: Tensor, size: Tensor, dtype: str = "float32") -> Tensor:
    """[...] -> [..., size]

    Args:
        index: Where each 1 goes. The index -1, which pads sparse targets, gives zeros.
        size: The length of the new axis. It may be a tensor.
        dtype: The type of the result.
    """
    return ops.cast(ops.equal(index[..., None], ops.arange(size, dtype="int32")), dtype)


def pick_tokens(vectors: Tensor, index: Tensor) -> Tensor:
    """The vectors of chosen tokens, [B, S, D].

    It is computed as a product, since the gradient of a gather is slow under XLA.

    Args:
        vectors: [B, L, D], one for each token.
        index: [B, S], the tokens to pick in each window.
    """
    return ops.matmul(one_hot(index, ops.shape(vectors)[1], vectors.dtype), vectors)


def look_up(table: Tensor, index: Tensor) -> Tensor:
    """[N, D], [...] -> [..., D]

    The reshapes cost nothing, and make the table's gradient dense. Keras' Adam squares a sparse one
    without adding up a repeated row first, and gives frequent tokens far too large a step.
    """
    rows = ops.reshape(ops.reshape(table, (-1,)), table.shape)
    return ops.take(rows, index, axis=0)


def take_rows(values: Tensor, index: Tensor) -> Tensor:
    """[B, N, ...], [B, K] -> [B, K, ...]"""
    shape = ops.shape(values)
    flat = ops.reshape(values, (shape[0] * shape[1], *shape[2:]))
    return ops.take(flat, index + shape[1] * ops.arange(shape[0], dtype="int32")[:, None], axis=0)


def best_index(scores: Tensor) -> Tensor:
    """[..., N] -> [...], the place of the highest score. Keras' `argmax` has no form in ONNX."""
    _, index = ops.top_k(scores, 1)
    return ops.cast(index[..., 0], "int32")


def distance_one_hot(distance: Tensor, dtype: str) -> Tensor:
    """[...] signed distances in tokens -> [..., DISTANCE_BUCKETS], coarser further away."""
    steps = ops.convert_to_tensor(np.array(_DISTANCE_STEPS, "int32"))
    size = ops.sum(ops.cast(ops.abs(distance)[..., None] >= steps, "int32"), axis=-1)
    return one_hot(len(_DISTANCE_STEPS) + ops.sign(distance) * size, DISTANCE_BUCKETS, dtype)


def binary_loss(labels: Tensor, logits: Tensor, mask: Tensor, per_positive: bool) -> Tensor:
    """Cross-entropy over the cells where `mask` holds.

    Args:
        labels: Each cell's target. Values above 1 count as 1.
        logits: Each cell's logit.
        mask: The cells that count. It is broadcast to the shape of `logits`.
        per_positive: Whether to divide by the number of positive cells, or else of all that count.
    """
    logits, labels = ops.cast(logits, "float32"), ops.minimum(labels, 1.0)
    mask = ops.cast(mask, "float32") * ops.ones_like(logits)
    total = ops.sum((ops.softplus(logits) - labels * logits) * mask)
    return total / ops.maximum(ops.sum(labels * mask if per_positive else mask), 1.0)


def probability(logits: Tensor) -> Tensor:
    return ops.sigmoid(ops.cast(logits, "float32"))
