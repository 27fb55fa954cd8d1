"""OneRel's layers. Equation numbers are the paper's. D is the width of a pair's vector."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.dropout import Dropout
from triplekit.modeling.layers import (
    ConfiguredLayer,
    CueCounter,
    PairMatcher,
    SpanLayer,
    WindowLayer,
)
from triplekit.modeling.tensors import (
    DISTANCE_BUCKETS,
    IMPOSSIBLE,
    Tensor,
    distance_one_hot,
    pick_tokens,
    prior_bias,
    small_normal,
    text_mask,
)


def pair_mask(padding_mask: Tensor, end_shift: int) -> Tensor:
    """[B, L] -> [B, L, L], true where a pair can hold a horn."""
    usable = text_mask(padding_mask)
    if end_shift:
        usable = ops.logical_or(usable, ops.roll(usable, 1, axis=1))
    return ops.logical_and(usable[:, :, None], usable[:, None, :])


@keras.saving.register_keras_serializable("onerel")
class HornsScorer(ConfiguredLayer):
    """Equation 4 on chosen pairs: a logit for each tag of each relation.

    W[e_i; e_j] = W_1 e_i + W_2 e_j, so the caller projects each token once, into `heads` and
    `tails`, and a pair only adds two rows.

    With three tags, the horns are independent sigmoids. Each then has a bias that starts at its
    prior, and its row of R is a sum of three: its own, its relation's and its horn's, so that a
    rare relation learns from all its labels.

    Args:
        relation_count: The number of relations.
        tag_count: 3 for independent horns, or 4 for the paper's exclusive tags, of which the last
            is "no horn".
        pair_features: Whether to add the two rows' product and an embedding of the tokens'
            distance. It is ignored with `linear`.
        dropout: The dropout rate on a pair's vector.
        linear: The ablation OneRel-minus. Without the ReLU, the two layers are one:
            W_k[e_i; e_j] + b_k.
        cue_count: The number of `CueCounter`'s cues, or 0 for none. A pair's vector also gets the
            chance that each is shown between the two tokens.
    """

    def __init__(
        self,
        relation_count: int,
        tag_count: int = 3,
        pair_features: bool = True,
        dropout: float = 0.0,
        linear: bool = False,
        cue_count: int = 0,
        **kwargs: Any,
    ) -> None:
        arguments = {
            "relation_count": relation_count,
            "tag_count": tag_count,
            "dropout": dropout,
            "linear": linear,
        }
        super().__init__(
            {**arguments, "pair_features": pair_features and not linear, "cue_count": cue_count},
            **kwargs,
        )
        self.autocast = False  # The running sums must stay float32.
        self.drop = Dropout(dropout, dtype=self.dtype_policy, name="dropout")

    def build(self, heads_shape: tuple) -> None:
        width, relations = heads_shape[-1], self.relation_count
        self.bias = self.add_weight((width,), "zeros", name="bias")
        self.kernel = self.add_weight(
            (relations, self.tag_count, width), small_normal(), name="per_relation_kernel"
        )
        if self.pair_features:
            self.distances = self.add_weight(
                (DISTANCE_BUCKETS, width), small_normal(), name="distances"
            )
        if self.cue_count:
            self.context_kernel = self.add_weight(
                (self.cue_count, width), "glorot_uniform", name="context_kernel"
            )
        if self.tag_count == 3:
            self.prior = self.add_weight(
                (relations, 3), prior_bias(0.05 / relations), name="per_relation_bias"
            )
            self.relation_kernel = self.add_weight(
                (relations, 1, width), "zeros", name="per_relation_shared"
            )
            self.horn_kernel = self.add_weight((1, 3, width), "zeros", name="horn_shared")

    def call(
        self,
        heads: Tensor,
        tails: Tensor,
        pairs: Tensor,
        cues: Tensor = None,
        training: bool = False,
    ) -> Tensor:
        """The logits of the chosen pairs, [B, S, tags, R].

        Args:
            heads: [B, L, D], the tokens projected as rows.
            tails: [B, L, D], the tokens projected as columns.
            pairs: [B, S, 2], each pair's row and column.
            cues: `CueCounter`'s [B, L, C], if there are cues.
            training: Whether to apply dropout.
        """
        rows, columns = pairs[..., 0], pairs[..., 1]
        between = pick_tokens(cues, columns) - pick_tokens(cues, rows) if self.cue_count else None
        return self.score(
            pick_tokens(heads, rows), pick_tokens(tails, columns), columns - rows, between, training
        )

    def score(
        self,
        head: Tensor,
        tail: Tensor,
        distance: Tensor,
        between: Tensor = None,
        training: bool = False,
    ) -> Tensor:
        """[..., D], [..., D], [...], [..., C] -> [..., tags, R]"""
        head = ops.cast(head, self.compute_dtype)
        tail = ops.cast(tail, self.compute_dtype)
        pair = head + tail + ops.cast(self.bias, head.dtype)
        if self.cue_count:
            shown = CueCounter.shown(between, head.dtype)
            pair = pair + ops.matmul(shown, ops.cast(self.context_kernel, head.dtype))
        if self.pair_features:
            distances = ops.matmul(
                distance_one_hot(distance, head.dtype), ops.cast(self.distances, head.dtype)
            )
            pair = pair + head * tail + distances
        pair = self.drop(pair, training=training)
        pair = pair if self.linear else ops.relu(pair)
        kernel = ops.reshape(
            ops.transpose(ops.cast(self.relation_matrix(), head.dtype)), (pair.shape[-1], -1)
        )
        logits = ops.reshape(
            ops.matmul(pair, kernel), (*ops.shape(pair)[:-1], self.tag_count, self.relation_count)
        )
        return (
            logits + ops.transpose(ops.cast(self.prior, head.dtype))
            if self.tag_count == 3
            else logits
        )

    def relation_matrix(self) -> Tensor:
        """The paper's R: [R, tags, D]."""
        return (
            self.kernel + self.relation_kernel + self.horn_kernel
            if self.tag_count == 3
            else self.kernel
        )

    def compute_output_spec(
        self,
        heads: Tensor,
        tails: Tensor,
        pairs: Tensor,
        cues: Tensor = None,
        training: bool = False,
    ) -> Tensor:
        return keras.KerasTensor(
            (*pairs.shape[:2], self.tag_count, self.relation_count), self.compute_dtype
        )


@keras.saving.register_keras_serializable("onerel")
class PairScreen(WindowLayer):
    """A cheap logit for every pair, that it holds some horn.

    The decoder scores in full only the pairs that pass.

    Args:
        end_shift: 1 if an entity's end is tagged on the next token, so that a horn can also lie on
            the token after the text. Otherwise 0.
    """

    def __init__(self, end_shift: int = 0, **kwargs: Any) -> None:
        super().__init__({"end_shift": end_shift}, **kwargs)
        self.roles = keras.layers.Dense(
            2,
            kernel_initializer=small_normal(),
            bias_initializer=prior_bias(0.1),
            dtype=self.dtype_policy,
            name="roles",
        )
        self.matcher = PairMatcher(1, 128, dtype=self.dtype_policy, name="matcher")

    def build(self, tokens_shape: tuple) -> None:
        self.roles.build(tokens_shape)
        self.matcher.build(tokens_shape)

    def project(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        return self.roles(tokens), self.matcher.project(tokens)

    def combine(self, projected: tuple[Tensor, Tensor], padding_mask: Tensor) -> Tensor:
        """[B, L, L] logits."""
        roles, vectors = projected
        matches = self.matcher.combine(vectors)[:, 0]
        logits = roles[:, :, None, 0] + roles[:, None, :, 1] + matches
        return ops.where(pair_mask(padding_mask, self.end_shift), logits, IMPOSSIBLE)

    def compute_output_shape(self, tokens_shape: tuple) -> tuple:
        batch, length, _ = tokens_shape
        return (batch, length, length)


@keras.saving.register_keras_serializable("onerel")
class SpanChecker(SpanLayer):
    """Scores which tokens can be an entity's other end.

    The end that is given is the first token of a subject, or the last of an object.

    When a text names an entity twice, the horns may each choose another mention. Joined by nearness
    alone, they would give an entity that runs from one mention to the other.
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(channels=2, **kwargs)

    def combine(
        self, projected: tuple[Tensor, Tensor], padding_mask: Tensor | None = None
    ) -> Tensor:
        """[B, 2 roles, L, L] logits."""
        ends, vectors = projected
        return ops.transpose(ends, (0, 2, 1))[:, :, None] + self.matcher.combine(vectors)

    def compute_output_shape(self, tokens_shape: tuple) -> tuple:
        return self.matcher.compute_output_shape(tokens_shape)
