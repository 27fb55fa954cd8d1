"""Cheaper matrix products in a backbone's transformer blocks, where nearly all the work is.

Only the factors are narrowed. Sums and all that lies between the products stay float32, because XLA on a CPU has quick
narrow products and slow narrow arithmetic. Keras' own `quantize` and `mixed_bfloat16` are well behind for that reason.
"""

import math
from collections.abc import Callable, Iterator

import keras
import numpy as np
import tensorflow as tf
from tensorflow.compiler.tf2xla.python import xla

from triplekit.backbones.building import transformer_blocks
from triplekit.modeling.weights import view

Product = Callable[[tf.Tensor], tf.Tensor]  # [tokens, inputs] -> [tokens, outputs]


def cpu_has_bfloat16() -> bool:
    return np._core._multiarray_umath.__cpu_features__.get("AVX512BF16", False)  # type: ignore[attr-defined]


def narrow_for_inference(backbone: keras.Model, precision: str) -> None:
    """Replaces each kernel by a "bfloat16" or an "int8" one. The network can no longer be trained or saved as a run."""
    for layer, inputs in _projections(backbone):
        rows = (
            view(layer.kernel).reshape(inputs, -1).T
        )  # A row for each output is the layout that XLA reads fastest.
        layer._untrack_variable(layer._kernel)
        layer._kernel = (
            None  # `del` would run the garbage collector, which takes longer than all the rest.
        )
        layer._tracker.unlock()
        layer.call = _call_with(
            layer, inputs, {"int8": _int8, "bfloat16": _bfloat16}[precision](layer, rows)
        )


def narrow_for_training(backbone: keras.Model) -> None:
    """Training steps multiply in bfloat16, forwards and backwards. The weights, and prediction, stay float32."""
    for layer, inputs in _projections(backbone):

        def call(
            x: tf.Tensor, training: bool = False, layer: keras.Layer = layer, inputs: int = inputs
        ) -> tf.Tensor:
            multiply = _trainable_product if training else tf.matmul
            return _call_with(
                layer, inputs, lambda flat: multiply(flat, tf.reshape(layer.kernel, (inputs, -1)))
            )(x)

        layer.call = call


def _projections(backbone: keras.Model) -> Iterator[tuple[keras.Layer, int]]:
    """Each dense layer of the blocks, with the number of values that it reads from a token."""
    for block in transformer_blocks(backbone):
        for layer in block._flatten_layers():
            if isinstance(layer, keras.layers.Dense | keras.layers.EinsumDense):
                yield layer, math.prod(layer.kernel.shape) // math.prod(layer.bias.shape)


def _call_with(layer: keras.Layer, inputs: int, product: Product) -> Callable[..., tf.Tensor]:
    def call(x: tf.Tensor, training: bool = False) -> tf.Tensor:
        flat = layer.activation(
            product(tf.reshape(x, (-1, inputs))) + tf.reshape(layer.bias, (-1,))
        )
        return tf.reshape(flat, (tf.shape(x)[0], tf.shape(x)[1], *layer.bias.shape))

    return call


def _constant_weight(layer: keras.Layer, values: tf.Tensor) -> keras.Variable:
    return layer.add_weight(
        values.shape, lambda *_, **__: values, values.dtype.name, trainable=False, autocast=False
    )


def _int8(layer: keras.Layer, rows: np.ndarray) -> Product:
    """Each output's weights have a scale of their own, and so have each token's values."""

    def rounded(matrix: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        largest = tf.maximum(tf.reduce_max(tf.abs(matrix), axis=1, keepdims=True), 1e-12)
        return tf.cast(tf.math.rint(matrix * (127 / largest)), tf.int8), largest / 127

    kernel, kernel_scale = (_constant_weight(layer, part) for part in rounded(tf.constant(rows)))

    def product(flat: tf.Tensor) -> tf.Tensor:
        whole, scale = rounded(flat)
        sums = tf.matmul(
            whole, tf.convert_to_tensor(kernel), transpose_b=True, output_type=tf.int32
        )
        return tf.cast(sums, tf.float32) * scale * tf.reshape(kernel_scale, (-1,))

    return product


def _bfloat16(layer: keras.Layer, rows: np.ndarray) -> Product:
    kernel = _constant_weight(layer, tf.cast(rows, tf.bfloat16))
    return lambda flat: _multiply(
        tf.cast(flat, tf.bfloat16), tf.convert_to_tensor(kernel), transposed=True
    )


def _multiply(left: tf.Tensor, right: tf.Tensor, transposed: bool = False) -> tf.Tensor:
    return tf.raw_ops.BatchMatMulV3(x=left, y=right, adj_y=transposed, Tout=tf.float32)


@tf.custom_gradient
def _trainable_product(flat: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    flat, kernel = tf.cast(flat, tf.bfloat16), tf.cast(kernel, tf.bfloat16)

    def gradients(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        upstream = tf.cast(upstream, tf.bfloat16)
        # Without the barrier XLA folds the transposition into the product, and then computes that in float32.
        [moved] = xla.optimization_barrier(tf.reshape(tf.transpose(flat), (-1,)))
        by_input = tf.reshape(moved, (kernel.shape[0], -1))
        return _multiply(upstream, kernel, transposed=True), _multiply(by_input, upstream)

    return _multiply(flat, kernel), gradients
