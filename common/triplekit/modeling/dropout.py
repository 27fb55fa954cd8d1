"""Dropout whose mask is a hash of each element's place.

XLA computes a mask again in every fusion that uses it. With Keras' random generator, that can
double the time of a step on a CPU. This hash costs a few integer operations an element.
"""

from typing import Any

import keras
import numpy as np
from keras import ops

from triplekit.modeling.tensors import Tensor

# MurmurHash3's finaliser: the shift before each multiplication, and its factor.
_ROUNDS = ((16, 0x85EBCA6B), (13, 0xC2B2AE35))
_GOLDEN_RATIO = 0x9E3779B9


def _word(value: int) -> Tensor:
    return ops.convert_to_tensor(np.uint32(value))


def _mixed(words: Tensor) -> Tensor:
    for shift, factor in _ROUNDS:
        words = ops.bitwise_xor(words, ops.right_shift(words, _word(shift))) * _word(factor)
    return words


def draw_seed(generator: keras.random.SeedGenerator) -> Tensor:
    """Advances `generator`, and returns a uint32 scalar for `drop`."""
    state = ops.cast(generator.next(), "uint32")  # Its own seed, and a count of the draws.
    return branch_seed(_mixed(state[0]) + state[1], 0)


def branch_seed(seed: Tensor, branch: int) -> Tensor:
    """A seed of its own for each `branch`, so that one draw serves many masks."""
    return _mixed(seed + _word((branch + 1) * _GOLDEN_RATIO % 2**32))


def drop(values: Tensor, rate: float, seed: Tensor | None) -> Tensor:
    """Zeroes a share of `values`, and scales the rest so that the mean stays.

    Args:
        values: A tensor of any shape.
        rate: The share to zero.
        seed: From `draw_seed` or `branch_seed`. None, outside training, drops nothing.
    """
    if seed is None or rate == 0:
        return values
    places = ops.cast(ops.arange(ops.size(values), dtype="int32"), "uint32")
    noise = _mixed(places * _word(_GOLDEN_RATIO) + seed)
    is_kept = ops.reshape(noise >= _word(int(rate * 2**32)), ops.shape(values))
    return values * ops.cast(is_kept, values.dtype) / (1 - rate)


@keras.saving.register_keras_serializable("triplekit")
class Dropout(keras.layers.Layer):
    """`drop` as a layer, in place of `keras.layers.Dropout`.

    Args:
        rate: The share of its input that it zeroes in training.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.seed_generator = keras.random.SeedGenerator()
        self.built = True

    def call(self, values: Tensor, training: bool = False) -> Tensor:
        if not training or self.rate == 0:
            return values
        return drop(values, self.rate, draw_seed(self.seed_generator))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return input_shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "rate": self.rate}
