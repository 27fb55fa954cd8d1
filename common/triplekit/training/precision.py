"""Training in 16 bits, in the way that is quick on the hardware at hand."""

from collections.abc import Callable

import keras
import tensorflow as tf

from triplekit.inference.products import cpu_has_bfloat16, narrow_for_training
from triplekit.modeling.network import TripleNetwork
from triplekit.recipe import Recipe


def build_in_mixed_precision(build: Callable[[], TripleNetwork], recipe: Recipe) -> TripleNetwork:
    """On a GPU every layer computes in 16 bits. On a CPU only the backbone's matrix products do, and only under XLA."""
    if recipe.mixed_precision is not False and (policy := gpu_policy()):
        previous = keras.config.dtype_policy()
        keras.config.set_dtype_policy(policy)
        try:
            return build()
        finally:
            keras.config.set_dtype_policy(previous)
    network = build()
    if recipe.xla and (
        cpu_has_bfloat16() if recipe.mixed_precision is None else recipe.mixed_precision
    ):
        narrow_for_training(network.backbone)
    return network


def gpu_policy() -> str | None:
    if not (gpus := tf.config.list_physical_devices("GPU")):
        return None
    capabilities = [
        tf.config.experimental.get_device_details(gpu).get("compute_capability", (0,))
        for gpu in gpus
    ]
    return (
        "mixed_bfloat16"
        if all(capability[0] >= 8 for capability in capabilities)
        else "mixed_float16"
    )
