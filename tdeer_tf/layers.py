"""TDEER's layers. Equation numbers are the paper's.

Q counts queries. A query is a subject's first and last token, and a relation.
"""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.layers import ConfiguredLayer, CueCounter, PairMatcher, WindowLayer
from triplekit.modeling.tensors import (
    DISTANCE_BUCKETS,
    IMPOSSIBLE,
    Tensor,
    distance_one_hot,
    one_hot,
    pick_tokens,
    positions,
    prior_bias,
    small_normal,
    span_mask,
)


@keras.saving.register_keras_serializable("tdeer")
class SpanTagger(WindowLayer):
    """Equations 3 and 4, for subjects and for objects, and the spans that the starts and ends form.

    Args:
        span_matching: With it, every (first, last) pair has a learned score, so entities may nest
            or share a start. Without it, a start takes the nearest end.
    """

    def __init__(self, span_matching: bool = True, **kwargs: Any) -> None:
        super().__init__({"span_matching": span_matching}, **kwargs)
        self.boundaries = keras.layers.Dense(
            4,
            kernel_initializer=small_normal(),
            bias_initializer=prior_bias(0.05),
            dtype=self.dtype_policy,
            name="ends",
        )
        self.matcher = (
            PairMatcher(2, dtype=self.dtype_policy, name="matcher") if span_matching else None
        )

    def build(self, tokens_shape: tuple) -> None:
        self.boundaries.build(tokens_shape)
        if self.matcher:
            self.matcher.build(tokens_shape)

    def project(self, tokens: Tensor) -> tuple[Tensor, ...]:
        if self.matcher is None:
            return (self.boundaries(tokens),)
        return self.boundaries(tokens), self.matcher.project(tokens)

    def combine(self, projected: tuple[Tensor, ...], padding_mask: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of boundaries [B, 2 roles, 2 ends, L] and of spans [B, 2 roles, L, L]."""
        logits = ops.transpose(projected[0], (0, 2, 1))
        boundaries = ops.stack([logits[:, :2], logits[:, 2:]], axis=1)
        if self.matcher is None:
            return boundaries, nearest_end_spans(boundaries, padding_mask)
        matches = self.matcher.combine(projected[1])
        spans = boundaries[:, :, 0, :, None] + boundaries[:, :, 1, None, :] + matches
        return boundaries, ops.where(span_mask(padding_mask), spans, IMPOSSIBLE)

    def compute_output_shape(self, tokens_shape: tuple) -> tuple:
        batch, length, _ = tokens_shape
        return (batch, 2, 2, length), (batch, 2, length, length)


def nearest_end_spans(boundaries: Tensor, padding_mask: Tensor) -> Tensor:
    """Span logits, [B, 2 roles, L, L], that join each start to its nearest end.

    A span has the lower of its start's logit and that of the first end that fires at or after it.
    All other spans are `IMPOSSIBLE`.

    Args:
        boundaries: [B, 2 roles, 2 ends, L], the logits of starts and ends. An end fires from 0 up.
        padding_mask: [B, L], which is 0 on padding.
    """
    starts, ends = boundaries[:, :, 0, :, None], boundaries[:, :, 1, None, :]
    fires = ops.logical_and(ends >= 0, span_mask(padding_mask))
    nearest = ops.logical_and(fires, ops.cumsum(ops.cast(fires, "int32"), axis=-1) == 1)
    return ops.where(nearest, ops.minimum(starts, ends), IMPOSSIBLE)


@keras.saving.register_keras_serializable("tdeer")
class RelationDetector(WindowLayer):
    """Equation 6: a logit for each relation, that the window states it.

    Args:
        relation_count: The number of relations.
        pooling: "first" reads the first token, as in the paper. "max" reads, for each relation, the
            token that scores highest.
    """

    def __init__(self, relation_count: int, pooling: str = "max", **kwargs: Any) -> None:
        super().__init__({"relation_count": relation_count, "pooling": pooling}, **kwargs)

    def build(self, tokens_shape: tuple) -> None:
        shape = (self.relation_count, tokens_shape[-1])
        self.kernel = self.add_weight(shape, small_normal(), name="per_relation_kernel")
        prior = prior_bias(1 / (self.relation_count + 1))
        self.bias = self.add_weight((self.relation_count,), prior, name="per_relation_bias")

    def project(self, tokens: Tensor) -> Tensor:
        """[B, L, R]: each token's logits."""
        return ops.einsum("blh,rh->blr", tokens, self.kernel) + self.bias

    def combine(self, projected: Tensor, padding_mask: Tensor) -> Tensor:
        """[B, R] logits."""
        if self.pooling == "first":
            return projected[:, 0]
        return ops.max(ops.where(padding_mask[..., None] > 0, projected, IMPOSSIBLE), axis=1)

    def compute_output_shape(self, tokens_shape: tuple) -> tuple:
        return (tokens_shape[0], self.relation_count)


@keras.saving.register_keras_serializable("tdeer")
class TranslatingAttention(ConfiguredLayer):
    """Equations 8 to 11: where the objects of each (subject, relation) query are.

    The projections of equation 10 are linear, so W(X + u) = WX + Wu. The caller computes WX once
    for a window, and a query only adds its shift Wu. A relation's part of that shift, W
    FullyConnect(e), is one learned vector. Equation 11 is applied to V before the attention, not
    after, which is the same function on fewer columns.

    Args:
        relation_count: The number of relations.
        key_dim: The width of the attention's Q and K. 0 is the ablation without attention: each
            token answers from its own V.
        value_dim: The width of V.
        ends: 1 to find where objects start, or 2 to find also where they end.
        rectified: Lets the query interact with each token. This form adds the product of token and
            subject and the token's distance from the subject, puts a ReLU on Q, K and V, gives each
            relation output weights of its own, and keeps a residual around the attention.
        cue_count: The number of `CueCounter`'s cues, or 0 for none. A token also gets the chance
            that each is shown between it and the subject.
    """

    def __init__(
        self,
        relation_count: int,
        key_dim: int,
        value_dim: int,
        ends: int = 2,
        rectified: bool = True,
        cue_count: int = 0,
        **kwargs: Any,
    ) -> None:
        arguments = {
            "relation_count": relation_count,
            "key_dim": key_dim,
            "value_dim": value_dim,
            "ends": ends,
            "rectified": rectified,
            "cue_count": cue_count,
        }
        super().__init__(arguments, **kwargs)
        self.autocast = False  # The cues' running sums must stay float32.

    def build(self, tokens_shape: tuple) -> None:
        width = 2 * self.key_dim + self.value_dim
        output_shape = (self.value_dim, self.ends)
        self.bias = self.add_weight((width,), "zeros", name="bias")
        self.relations = self.add_weight(
            (self.relation_count, width), small_normal(0.3), name="per_relation_embedding"
        )
        self.output_kernel = self.add_weight(output_shape, small_normal(), name="output_kernel")
        self.output_bias = self.add_weight((self.ends,), prior_bias(0.02), name="output_bias")
        if self.rectified:
            self.distances = self.add_weight(
                (DISTANCE_BUCKETS, width), small_normal(0.5), name="distances"
            )
            self.relation_outputs = self.add_weight(
                (self.relation_count, *output_shape), small_normal(), name="per_relation_output"
            )
        if self.cue_count:
            self.context_kernel = self.add_weight(
                (self.cue_count, width), small_normal(0.2), name="context_kernel"
            )

    def call(
        self,
        tokens: Tensor,
        subject_tokens: Tensor,
        padding_mask: Tensor,
        queries: Tensor,
        cues: Tensor = None,
        matches: Tensor = None,
    ) -> Tensor:
        """The logits of each query's objects, [B, Q, L, ends].

        Args:
            tokens: [B, L, 2 key_dim + value_dim], the projection WX.
            subject_tokens: A projection of X with the same shape, which may be `tokens` itself. Its
                mean over a subject's tokens stands for that subject.
            padding_mask: [B, L], which is 0 on padding.
            queries: [B, Q, 3], each a subject's first and last token, and a relation.
            cues: `CueCounter`'s [B, L, C], if there are cues.
            matches: `PairMatcher`'s [B, ends, L, L], if any. The rows of a subject's first and last
                token are added to the logits of starts and of ends.
        """
        logits, _ = self.attend(tokens, subject_tokens, padding_mask, queries, cues, matches)
        return logits

    def attend(
        self,
        tokens: Tensor,
        subject_tokens: Tensor,
        padding_mask: Tensor,
        queries: Tensor,
        cues: Tensor = None,
        matches: Tensor = None,
    ) -> tuple[Tensor, Tensor | None]:
        """As `call`, with the attention weights [B, Q, L, L] if there is attention."""
        dtype = self.compute_dtype
        relation = one_hot(queries[..., 2], self.relation_count, dtype)  # [B, Q, R]
        translated = self._translate(tokens, subject_tokens, queries, relation, cues)
        output_kernel = ops.cast(self.output_kernel, dtype)
        if self.rectified:
            own_kernels = ops.cast(self.relation_outputs, dtype)
            output_kernel += ops.einsum("bqr,rve->bqve", relation, own_kernels)

        weights = None
        if self.key_dim:  # Equation 10.
            query, key, value = ops.split(translated, [self.key_dim, 2 * self.key_dim], axis=-1)
            scores = ops.einsum("bqid,bqjd->bqij", query, key) * self.key_dim**-0.5
            weights = ops.softmax(ops.where(padding_mask[:, None, None] > 0, scores, IMPOSSIBLE))
            votes = ops.matmul(value, output_kernel)  # [B, Q, L, ends]
            logits = ops.matmul(weights, votes)
            if self.rectified:
                logits += votes
        else:
            logits = ops.matmul(translated, output_kernel)
        if matches is not None:
            rows = [pick_tokens(matches[:, end], queries[..., end]) for end in range(self.ends)]
            logits += ops.cast(ops.stack(rows, axis=-1), dtype)
        return logits + ops.cast(self.output_bias, dtype), weights

    def _translate(
        self,
        tokens: Tensor,
        subject_tokens: Tensor,
        queries: Tensor,
        relation: Tensor,
        cues: Tensor,
    ) -> Tensor:
        """[B, Q, L, width]: each token, shifted by each query."""
        dtype = self.compute_dtype
        index = positions(tokens)
        first = queries[..., 0:1]
        last = queries[..., 1:2]
        distance = ops.minimum(index - first, 0) + ops.maximum(index - last, 0)  # [B, Q, L]
        shares = ops.cast(distance == 0, dtype) / ops.cast(last - first + 1, dtype)
        subject = ops.matmul(shares, ops.cast(subject_tokens, dtype))  # [B, Q, width]

        # Equation 9, projected.
        shift = subject + ops.matmul(relation, ops.cast(self.relations, dtype))
        shift += ops.cast(self.bias, dtype)
        tokens = ops.cast(tokens, dtype)[:, None]
        translated = tokens + shift[:, :, None]
        if self.cue_count:
            between = cues[:, None] - pick_tokens(cues, queries[..., 1])[:, :, None]
            shown = CueCounter.shown(between, dtype)  # [B, Q, L, C]
            translated += ops.matmul(shown, ops.cast(self.context_kernel, dtype))
        if not self.rectified:
            return translated
        translated += tokens * subject[:, :, None]
        translated += ops.matmul(distance_one_hot(distance, dtype), ops.cast(self.distances, dtype))
        return ops.relu(translated)

    def compute_output_spec(
        self,
        tokens: Tensor,
        subject_tokens: Tensor,
        padding_mask: Tensor,
        queries: Tensor,
        cues: Tensor = None,
        matches: Tensor = None,
    ) -> Tensor:
        shape = (*queries.shape[:2], tokens.shape[1], self.ends)
        return keras.KerasTensor(shape, self.compute_dtype)
