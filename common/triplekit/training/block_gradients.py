"""A transformer block for training, as two XLA programs: one forwards and one backwards.

All that the first hands to the second goes through memory, and TensorFlow's own split of a function
hands over everything. Here the first keeps only its matrix products. The second runs the block
again around those, which is cheap, and differentiates that.
"""

from collections.abc import Callable

import keras
import tensorflow as tf

from triplekit.modeling.blocks import BlockWeights, Multiply, joined
from triplekit.modeling.encoder import Encoder
from triplekit.modeling.narrow import ForTraining

Kept = list[tuple[tf.Tensor, tuple]]  # What `ForTraining.forward` gave, for each product in turn.


class DifferentiableBlock:
    """A `RunBlock` that a gradient tape can follow. Each program is compiled once for all blocks.

    Args:
        encoder: The encoder whose blocks it runs.
        products: How they multiply.
        xla: Whether to use XLA.
    """

    def __init__(self, encoder: Encoder, products: ForTraining, xla: bool) -> None:
        self._encoder = encoder
        self._products = products
        self._compiled_forward = tf.function(self._forward, jit_compile=xla, autograph=False)
        self._compiled_backward = tf.function(self._backward, jit_compile=xla, autograph=False)

    def __call__(
        self, weights: BlockWeights, tokens: tf.Tensor, windows: tf.Tensor, seed: tf.Tensor | None
    ) -> tf.Tensor:
        @tf.custom_gradient
        def block(tokens: tf.Tensor, *flat_weights: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            arguments = (keras.tree.pack_sequence_as(weights, flat_weights), tokens, windows, seed)
            # Or the tape would have TensorFlow split the function in its own way too.
            constants = keras.tree.map_structure(tf.stop_gradient, arguments)
            output, kept = self._compiled_forward(*constants)
            return output, lambda upstream: self._compiled_backward(*constants, kept, upstream)

        return block(tokens, *map(tf.convert_to_tensor, keras.tree.flatten(weights)))

    def _run(
        self,
        multiply: Multiply,
        weights: BlockWeights,
        tokens: tf.Tensor,
        windows: tf.Tensor,
        seed: tf.Tensor,
    ) -> tf.Tensor:
        def by_matrix(values: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
            return multiply(values, tf.reshape(kernel, (values.shape[-1], -1)))

        weights = weights._replace(attention_inputs=(joined(*weights.attention_inputs),))
        return self._encoder.block_function(by_matrix)(weights, tokens, windows, seed)

    def _forward(
        self, weights: BlockWeights, tokens: tf.Tensor, windows: tf.Tensor, seed: tf.Tensor
    ) -> tuple[tf.Tensor, Kept]:
        kept: Kept = []

        def multiply_and_keep(values: tf.Tensor, matrix: tf.Tensor) -> tf.Tensor:
            product, extras = self._products.forward(values, matrix)
            kept.append((product, extras))
            return product

        return self._run(multiply_and_keep, weights, tokens, windows, seed), kept

    def _backward(
        self,
        weights: BlockWeights,
        tokens: tf.Tensor,
        windows: tf.Tensor,
        seed: tf.Tensor,
        kept: Kept,
        upstream: tf.Tensor,
    ) -> list[tf.Tensor]:
        """The gradients of `tokens` and of each of `weights`."""
        remaining = iter(kept)

        @tf.custom_gradient
        def recall(values: tf.Tensor, matrix: tf.Tensor) -> tuple[tf.Tensor, Callable]:
            product, extras = next(remaining)
            return product, lambda above: self._products.backward(values, matrix, extras, above)

        sources = [tokens, *keras.tree.flatten(weights)]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            output = self._run(recall, weights, tokens, windows, seed)
        return tape.gradient(output, sources, output_gradients=upstream)
