"""TDEER's layers. Equation numbers are the paper's. Q counts queries: subject's first and last token, and relation."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.layers import ConfiguredLayer, PairMatcher
from triplekit.modeling.tensors import (
    DISTANCE_BUCKETS,
    Tensor,
    distance_one_hot,
    one_hot,
    positions,
    prior_bias,
    take_rows,
    text_mask,
)

IMPOSSIBLE = -1e4  # A logit whose probability is 0, and which 16-bit floats can hold.


def span_mask(padding_mask: Tensor) -> Tensor:
    """[B, L] -> [B, 1, L, L], true where (first, last) is a span of the text."""
    inside, index = text_mask(padding_mask), positions(padding_mask)
    return ops.logical_and(ops.logical_and(inside[:, :, None], inside[:, None, :]), index[:, None] <= index)[:, None]


@keras.saving.register_keras_serializable("tdeer")
class SpanTagger(ConfiguredLayer):
    """Equations 3 and 4, for subjects and for objects, and the spans that the starts and ends form.

    With `span_matching` every (first, last) pair has a learned score, so entities may nest or share a start.
    Without it, a start takes the nearest end.
    """

    def __init__(self, span_matching: bool = True, **kwargs: Any) -> None:
        super().__init__({"span_matching": span_matching}, **kwargs)
        self.boundaries = keras.layers.Dense(
            4, kernel_initializer=keras.initializers.RandomNormal(0, 0.02), bias_initializer=prior_bias(0.05), name="ends"
        )
        self.matcher = PairMatcher(2, name="matcher") if span_matching else None

    def call(self, tokens: Tensor, padding_mask: Tensor) -> tuple[Tensor, Tensor]:
        """[B, L, H] -> logits of boundaries [B, 2 roles, 2 ends, L] and of spans [B, 2 roles, L, L]."""
        logits = ops.transpose(self.boundaries(tokens), (0, 2, 1))
        boundaries = ops.stack([logits[:, :2], logits[:, 2:]], axis=1)
        if self.matcher is None:
            return boundaries, nearest_end_spans(boundaries, padding_mask)
        spans = boundaries[:, :, 0, :, None] + boundaries[:, :, 1, None, :] + self.matcher(tokens)
        return boundaries, ops.where(span_mask(padding_mask), spans, IMPOSSIBLE)


def nearest_end_spans(boundaries: Tensor, padding_mask: Tensor) -> Tensor:
    """[B, 2, 2, L] -> [B, 2, L, L]: the lower of a start's logit and that of the first end that fires after it."""
    starts, ends = boundaries[:, :, 0, :, None], boundaries[:, :, 1, None, :]
    fires = ops.logical_and(ends >= 0, span_mask(padding_mask))
    nearest = ops.logical_and(fires, ops.cumsum(ops.cast(fires, "int32"), axis=-1) == 1)
    return ops.where(nearest, ops.minimum(starts, ends), IMPOSSIBLE)


@keras.saving.register_keras_serializable("tdeer")
class RelationDetector(ConfiguredLayer):
    """Equation 6, on the first token as in the paper or, with "max" pooling, on the token that scores highest."""

    def __init__(self, relation_count: int, pooling: str = "max", **kwargs: Any) -> None:
        super().__init__({"relation_count": relation_count, "pooling": pooling}, **kwargs)

    def build(self, tokens_shape: tuple) -> None:
        shape = (self.relation_count, tokens_shape[-1])
        self.kernel = self.add_weight(shape, keras.initializers.RandomNormal(0, 0.02), name="per_relation_kernel")
        prior = prior_bias(1 / (self.relation_count + 1))
        self.bias = self.add_weight((self.relation_count,), prior, name="per_relation_bias")

    def call(self, tokens: Tensor, padding_mask: Tensor) -> Tensor:
        """[B, L, H] -> [B, R] logits."""
        if self.pooling == "first":
            return ops.einsum("bh,rh->br", tokens[:, 0], self.kernel) + self.bias
        logits = ops.einsum("blh,rh->blr", tokens, self.kernel) + self.bias
        return ops.max(ops.where(padding_mask[..., None] > 0, logits, IMPOSSIBLE), axis=1)


@keras.saving.register_keras_serializable("tdeer")
class HardQueries(ConfiguredLayer):
    """Adds to the sampled queries the `count` others that the tagger and the detector now find likeliest."""

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__({"count": count}, **kwargs)

    def call(self, queries: Tensor, span_logits: Tensor, relation_logits: Tensor) -> Tensor:
        """[B, S, 3], [B, 2, L, L], [B, R] -> [B, S + count, 3]"""
        batch, length = ops.shape(span_logits)[0], ops.shape(span_logits)[-1]
        subjects = ops.reshape(span_logits[:, 0], (batch, -1))
        subject_score, subject = ops.top_k(_log_probability(subjects), min(self.count, 8))
        relation_score, relation = ops.top_k(_log_probability(relation_logits), min(self.count, relation_logits.shape[1]))
        grid = ops.zeros_like(subject[:, :, None] + relation[:, None, :])
        parts = [subject[:, :, None] // length + grid, subject[:, :, None] % length + grid, relation[:, None, :] + grid]
        candidates = ops.reshape(ops.cast(ops.stack(parts, axis=-1), "int32"), (batch, grid.shape[1] * grid.shape[2], 3))
        score = ops.reshape(subject_score[:, :, None] + relation_score[:, None, :], (batch, candidates.shape[1]))
        sampled = ops.any(ops.all(candidates[:, :, None] == queries[:, None], axis=-1), axis=-1)
        score, best = ops.top_k(ops.where(sampled, IMPOSSIBLE, score), min(self.count, candidates.shape[1]))
        hard = ops.where(score[..., None] > IMPOSSIBLE / 2, take_rows(candidates, ops.cast(best, "int32")), -1)
        return ops.concatenate([queries, hard], axis=1)

    def compute_output_shape(self, queries_shape: tuple, *_: tuple, **__: tuple) -> tuple:
        return (queries_shape[0], None, 3)

    def compute_output_spec(self, queries: Tensor, *_: Tensor) -> keras.KerasTensor:
        return keras.KerasTensor((queries.shape[0], None, 3), "int32")


def _log_probability(logits: Tensor) -> Tensor:
    return ops.log_sigmoid(ops.stop_gradient(ops.cast(logits, "float32")))


@keras.saving.register_keras_serializable("tdeer")
class TranslatingAttention(ConfiguredLayer):
    """Equations 8 to 11: where the objects of each (subject, relation) query start and, with two `outputs`, end.

    The projections of equation 10 are linear, so W(X + u) = WX + Wu. The caller computes WX once for a window, as
    `projected`, and a query only adds its shift Wu. Equation 11 is applied to V before the attention, not after,
    which is the same function on `outputs` columns in place of `value_dim`.

    The `rectified` form puts a ReLU on Q, K and V, adds each token's distance from the subject, and keeps a residual.
    """

    def __init__(
        self, relation_count: int, key_dim: int, value_dim: int, outputs: int = 2, rectified: bool = True,
        x_distance: bool = True, x_product: bool = False, **kwargs: Any
    ) -> None:
        arguments = {"relation_count": relation_count, "key_dim": key_dim, "value_dim": value_dim}
        super().__init__({**arguments, "output_count": outputs, "rectified": rectified, "x_distance": x_distance, "x_product": x_product}, **kwargs)

    def build(self, projected_shape: tuple) -> None:
        width = 2 * self.key_dim + self.value_dim
        self.bias = self.add_weight((width,), "zeros", name="bias")
        if self.rectified and self.x_distance:
            self.distances = self.add_weight((DISTANCE_BUCKETS, width), keras.initializers.RandomNormal(0, 0.1), name="distances")
        self.output_kernel = self.add_weight(
            (self.value_dim, self.output_count), keras.initializers.RandomNormal(0, 0.02), name="output_kernel"
        )
        self.output_bias = self.add_weight((self.output_count,), prior_bias(0.02), name="output_bias")
        self.relations = self.add_weight((self.relation_count, width), keras.initializers.RandomNormal(0, 0.3), name="per_relation_embedding")
        if self.x_product:
            self.gates = self.add_weight((self.relation_count, width), "ones", name="per_relation_gate")

    def call(self, projected: Tensor, subject_projected: Tensor, padding_mask: Tensor, queries: Tensor) -> Tensor:
        """[B, L, D], [B, L], [B, Q, 3] -> [B, Q, L, outputs] logits."""
        index, first, last = positions(projected), queries[..., 0:1], queries[..., 1:2]
        distance = ops.minimum(index - first, 0) + ops.maximum(index - last, 0)  # [B, Q, L]
        in_subject = ops.cast(distance == 0, projected.dtype)
        subject = ops.matmul(in_subject / ops.cast(last - first + 1, projected.dtype), subject_projected)
        chosen = one_hot(queries[..., 2], self.relation_count, projected.dtype)
        shift = subject + ops.matmul(chosen, self.relations) + self.bias  # [B, Q, D]
        if self.x_product:
            shifted = projected[:, None] * (ops.matmul(chosen, self.gates) + subject)[:, :, None] + shift[:, :, None]
        else:
            shifted = projected[:, None] + shift[:, :, None]  # [B, Q, L, D]
        if self.rectified:
            if self.x_distance:
                shifted = shifted + ops.matmul(distance_one_hot(distance, projected.dtype), self.distances)
            shifted = ops.relu(shifted)
        query, key, value = ops.split(shifted, [self.key_dim, 2 * self.key_dim], axis=-1)
        scores = ops.einsum("bqid,bqjd->bqij", query, key) * self.key_dim**-0.5
        weights = ops.softmax(ops.where(padding_mask[:, None, None, :] > 0, scores, IMPOSSIBLE))
        votes = ops.matmul(value, self.output_kernel)  # [B, Q, L, outputs]
        logits = ops.matmul(weights, votes) + self.output_bias
        return logits + votes if self.rectified else logits

    def compute_output_spec(self, projected, subject_projected, padding_mask, queries):
        return keras.KerasTensor((None, None, None, self.output_count), self.compute_dtype)
