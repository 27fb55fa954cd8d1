"""Training in 16 bits, in the way that is quick on the hardware at hand."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import keras

from triplekit.hardware import Device
from triplekit.modeling.narrow import Bfloat16ForTraining, ForTraining
from triplekit.recipe import Recipe


@dataclass(frozen=True)
class TrainingPrecision:
    """How a run computes. Its weights are always float32.

    Attributes:
        name: For messages.
        policy: The Keras dtype policy of its layers.
        products: How its transformer blocks multiply.
    """

    name: str
    policy: str
    products: ForTraining

    @contextmanager
    def building(self) -> Iterator[None]:
        """Layers that are made in this block get the policy."""
        previous = keras.config.dtype_policy()
        keras.config.set_dtype_policy(self.policy)
        try:
            yield
        finally:
            keras.config.set_dtype_policy(previous)


def choose_precision(recipe: Recipe, device: Device) -> TrainingPrecision:
    """On a GPU all layers compute in 16 bits. On a CPU only the blocks' products do, under XLA."""
    if device.is_gpu and recipe.mixed_precision is not False:
        dtype = "bfloat16" if device.has_bfloat16 else "float16"
        return TrainingPrecision(f"mixed {dtype}", f"mixed_{dtype}", ForTraining())
    is_wanted = device.has_bfloat16 if recipe.mixed_precision is None else recipe.mixed_precision
    if is_wanted and recipe.xla:
        return TrainingPrecision("float32 with bfloat16 products", "float32", Bfloat16ForTraining())
    return TrainingPrecision("float32", "float32", ForTraining())
