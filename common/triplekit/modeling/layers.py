"""Layers that both models use."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.tensors import (
    Tensor,
    best_index,
    one_hot,
    pick_tokens,
    positions,
    prior_bias,
    small_normal,
    take_rows,
)


class ConfiguredLayer(keras.layers.Layer):
    """Keeps a layer's own arguments as attributes, and returns them from `get_config`."""

    def __init__(self, arguments: dict[str, Any], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._argument_names = tuple(arguments)
        for name, value in arguments.items():
            setattr(self, name, value)

    def get_config(self) -> dict[str, Any]:
        arguments = {name: getattr(self, name) for name in self._argument_names}
        return {**super().get_config(), **arguments}


class WindowLayer(ConfiguredLayer):
    """A layer that first reads each token alone, and then combines the tokens of a window.

    The first step holds the large products. Prediction runs it on packed rows, without padding.
    """

    def project(self, tokens: Tensor) -> Any:
        """[B, L, H] -> a [B, L, ...] tensor, or a tuple of them. No token sees another."""
        raise NotImplementedError

    def combine(self, projected: Any, padding_mask: Tensor) -> Any:
        """The layer's output, from what `project` gave for the tokens of [B, L] windows."""
        raise NotImplementedError

    def call(self, tokens: Tensor, padding_mask: Tensor | None = None) -> Any:
        return self.combine(self.project(tokens), padding_mask)


@keras.saving.register_keras_serializable("triplekit")
class PairMatcher(WindowLayer):
    """Scores every pair of tokens by a dot product: [B, L, H] -> [B, channels, L, L].

    Rotary positions let it see the two tokens' order and distance.

    Args:
        channels: The number of scores for each pair.
        width: The width of the vectors that are multiplied.
    """

    def __init__(self, channels: int, width: int = 64, **kwargs: Any) -> None:
        super().__init__({"channels": channels, "width": width}, **kwargs)

    def build(self, tokens_shape: tuple) -> None:
        shape = (2, self.channels, self.width)
        self.kernel = self.add_weight((tokens_shape[-1], *shape), small_normal(), name="kernel")
        self.bias = self.add_weight(shape, "zeros", name="bias")

    def project(self, tokens: Tensor) -> Tensor:
        """[B, L, 2 sides, channels, width]"""
        projected = ops.einsum("blh,hscd->blscd", tokens, self.kernel) + self.bias
        return ops.cast(projected, self.compute_dtype)

    def combine(self, projected: Tensor, padding_mask: Tensor | None = None) -> Tensor:
        half = self.width // 2
        frequency = ops.power(1000.0, -ops.arange(half, dtype="float32") / half)
        place = ops.cast(positions(projected), "float32")
        angle = place[:, None, None, None] * frequency  # [L, 1, 1, half]
        cos = ops.cast(ops.cos(angle), projected.dtype)
        sin = ops.cast(ops.sin(angle), projected.dtype)
        real, imaginary = ops.split(projected, 2, axis=-1)
        halves = [real * cos - imaginary * sin, real * sin + imaginary * cos]
        left, right = ops.unstack(ops.concatenate(halves, axis=-1), 2, axis=2)
        return ops.einsum("bicd,bjcd->bcij", left, right) * self.width**-0.5

    def compute_output_shape(self, tokens_shape: tuple) -> tuple:
        return (tokens_shape[0], self.channels, tokens_shape[1], tokens_shape[1])


class SpanLayer(WindowLayer):
    """Scores spans from two logits for each token and a match of each pair. Subclasses add them up.

    Args:
        channels: The number of matches for each pair.
    """

    def __init__(self, channels: int, **kwargs: Any) -> None:
        super().__init__({}, **kwargs)
        self.ends = keras.layers.Dense(
            2,
            kernel_initializer=small_normal(),
            bias_initializer=prior_bias(0.05),
            dtype=self.dtype_policy,
            name="ends",
        )
        self.matcher = PairMatcher(channels, dtype=self.dtype_policy, name="matcher")

    def build(self, tokens_shape: tuple) -> None:
        self.ends.build(tokens_shape)
        self.matcher.build(tokens_shape)

    def project(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        return self.ends(tokens), self.matcher.project(tokens)


@keras.saving.register_keras_serializable("triplekit")
class CueCounter(WindowLayer):
    """Running sums of how strongly the tokens show each learned cue.

    The sums at two tokens differ by what stands between them.

    Args:
        cue_count: The number of cues to learn, C.
    """

    def __init__(self, cue_count: int, **kwargs: Any) -> None:
        super().__init__({"cue_count": cue_count}, **kwargs)
        self.cues = keras.layers.Dense(
            cue_count, bias_initializer=prior_bias(0.02), dtype=self.dtype_policy, name="cues"
        )

    def build(self, tokens_shape: tuple) -> None:
        self.cues.build(tokens_shape)

    def project(self, tokens: Tensor) -> Tensor:
        """In float32, since 16 bits would lose the differences between the sums."""
        return ops.softplus(ops.cast(self.cues(tokens), "float32"))

    def combine(self, projected: Tensor, padding_mask: Tensor | None = None) -> Tensor:
        """[B, L, C]"""
        return ops.cumsum(projected, axis=1)

    @staticmethod
    def shown(between: Tensor, dtype: str) -> Tensor:
        """From the difference of two tokens' sums, the chance that each cue stands between them."""
        return ops.cast(1 - ops.exp(-ops.abs(between)), dtype)

    def compute_output_spec(self, tokens: Tensor, padding_mask: Tensor | None = None) -> Tensor:
        return keras.KerasTensor((*tokens.shape[:2], self.cue_count), "float32")


@keras.saving.register_keras_serializable("triplekit")
class EntityTyper(ConfiguredLayer):
    """Classifies an entity from its first and its last token, whose logits add up."""

    def __init__(self, type_count: int, **kwargs: Any) -> None:
        super().__init__({"type_count": type_count}, **kwargs)

    def build(self, input_shape: tuple) -> None:
        shape = (self.type_count, 2, input_shape[-1])
        self.kernel = self.add_weight(shape, small_normal(), name="per_type_kernel")
        self.bias = self.add_weight((self.type_count,), "zeros", name="per_type_bias")

    def call(self, tokens: Tensor) -> Tensor:
        """[B, L, H] -> [B, L, 2, types]: each token's logits as a first and as a last token."""
        return ops.einsum("blh,teh->blet", tokens, self.kernel) + self.bias

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape[:2], 2, self.type_count)

    def loss(self, logits: Tensor, entities: Tensor) -> Tensor:
        """`entities` is [B, E, 3]: first token, last token and type, padded with -1."""
        logits = ops.cast(logits, "float32")
        from_first = pick_tokens(logits[:, :, 0], entities[..., 0])
        from_last = pick_tokens(logits[:, :, 1], entities[..., 1])
        labels = one_hot(entities[..., 2], self.type_count)
        total = -ops.sum(labels * ops.log_softmax(from_first + from_last))
        return total / ops.maximum(ops.sum(labels), 1.0)

    def classify(self, logits: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """[B, K] first and last tokens -> [B, K] types."""
        summed = take_rows(logits[:, :, 0], first) + take_rows(logits[:, :, 1], last)
        return best_index(summed)
