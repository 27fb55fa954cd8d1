"""Layers that both models use."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.tensors import (
    Tensor,
    one_hot,
    pick_tokens,
    positions,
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
        return {
            **super().get_config(),
            **{name: getattr(self, name) for name in self._argument_names},
        }


class PairMatcher(ConfiguredLayer):
    """Scores every pair of tokens by a dot product. Rotary positions let it see their order and distance."""

    def __init__(self, channels: int, width: int = 64, **kwargs: Any) -> None:
        super().__init__({"channels": channels, "width": width}, **kwargs)

    def build(self, input_shape: tuple) -> None:
        shape = (2, self.channels, self.width)
        self.kernel = self.add_weight((input_shape[-1], *shape), small_normal(), name="kernel")
        self.bias = self.add_weight(shape, "zeros", name="bias")

    def call(self, tokens: Tensor) -> Tensor:
        """[B, L, H] -> [B, channels, L, L]"""
        projected = ops.einsum("blh,hscd->blscd", tokens, self.kernel) + self.bias
        half = self.width // 2
        frequency = ops.power(1000.0, -ops.arange(half, dtype="float32") / half)
        angle = (
            ops.cast(positions(tokens), "float32")[:, None, None, None] * frequency
        )  # [L, 1, 1, half]
        cos, sin = (
            ops.cast(ops.cos(angle), projected.dtype),
            ops.cast(ops.sin(angle), projected.dtype),
        )
        real, imaginary = projected[..., :half], projected[..., half:]
        rotated = ops.concatenate(
            [real * cos - imaginary * sin, real * sin + imaginary * cos], axis=-1
        )
        return ops.einsum("bicd,bjcd->bcij", rotated[:, :, 0], rotated[:, :, 1]) * self.width**-0.5

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (input_shape[0], self.channels, input_shape[1], input_shape[1])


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
        summed = pick_tokens(logits[:, :, 0], entities[..., 0]) + pick_tokens(
            logits[:, :, 1], entities[..., 1]
        )
        labels = one_hot(entities[..., 2], self.type_count)
        return -ops.sum(labels * ops.log_softmax(summed)) / ops.maximum(ops.sum(labels), 1.0)

    def classify(self, logits: Tensor, first: Tensor, last: Tensor) -> Tensor:
        """[B, K] first and last tokens -> [B, K] types."""
        return ops.argmax(
            take_rows(logits[:, :, 0], first) + take_rows(logits[:, :, 1], last), axis=-1
        )
