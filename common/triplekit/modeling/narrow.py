"""Cheaper matrix products for the transformer blocks, where nearly all the work is.

Only the factors are narrowed. Sums and all that lies between the products stay float32, because XLA
on a CPU has quick narrow products and slow narrow arithmetic. `keras.ops` cannot ask for a wide
product of narrow factors, so this one module of `modeling` is written in TensorFlow.
"""

from typing import Any, NamedTuple

import tensorflow as tf

from triplekit.modeling.blocks import BlockWeights, Projection, joined, plain_product

_TINY = 1e-12  # A range is at least this wide, so that it can be divided by.


class ForPrediction:
    """float32, on the weights as they are. Subclasses prepare narrow ones."""

    def prepare(self, weights: BlockWeights) -> BlockWeights:
        """A block's float32 weights in the form that `multiply` takes."""
        return weights

    def multiply(self, values: tf.Tensor, kernel: Any) -> tf.Tensor:
        """[tokens, inputs] -> [tokens, outputs]"""
        return plain_product(values, kernel)


class _Narrow(ForPrediction):
    def narrow(self, matrix: tf.Tensor) -> Any:
        """Narrows an [outputs, inputs] kernel, which is the layout that XLA reads fastest."""
        raise NotImplementedError

    def prepare(self, weights: BlockWeights) -> BlockWeights:
        return weights._replace(
            attention_inputs=(self._narrowed(*weights.attention_inputs),),
            attention_output=self._narrowed(weights.attention_output),
            expansion=self._narrowed(weights.expansion),
            contraction=self._narrowed(weights.contraction),
        )

    def _narrowed(self, *projections: Projection) -> Projection:
        kernel, bias = joined(*projections)
        return Projection(self.narrow(tf.transpose(kernel)), bias)


class Int8Kernel(NamedTuple):
    whole: tf.Tensor  # [outputs, inputs]
    scales: tf.Tensor  # [outputs]
    sums: tf.Tensor  # [outputs] The sum of each row of `whole`.


class Int8(_Narrow):
    """Each output's weights have a scale of their own. Each token's values have a centre too.

    A token's values reach much further on one side of 0 than on the other, so a range that is
    centred on 0 would waste nearly half of its steps.
    """

    def narrow(self, matrix: tf.Tensor) -> Int8Kernel:
        scales = tf.maximum(tf.reduce_max(tf.abs(matrix), axis=1), _TINY) / 127
        whole = tf.math.rint(matrix / scales[:, None])
        return Int8Kernel(tf.cast(whole, tf.int8), scales, tf.reduce_sum(whole, axis=1))

    def multiply(self, values: tf.Tensor, kernel: Int8Kernel) -> tf.Tensor:
        highest = tf.maximum(tf.reduce_max(values, axis=1, keepdims=True), _TINY)
        lowest = tf.minimum(tf.reduce_min(values, axis=1, keepdims=True), 0)
        steps_in_one = 253 / (highest - lowest)  # Which leaves room for rounding the centre.
        centre = tf.math.rint((highest + lowest) / 2 * steps_in_one)
        whole = tf.cast(tf.math.rint(values * steps_in_one) - centre, tf.int8)
        product = tf.matmul(whole, kernel.whole, transpose_b=True, output_type=tf.int32)
        uncentred = tf.cast(product, tf.float32) + centre * kernel.sums
        return uncentred * (1 / steps_in_one) * kernel.scales


class Bfloat16(_Narrow):
    def narrow(self, matrix: tf.Tensor) -> tf.Tensor:
        return tf.cast(matrix, tf.bfloat16)

    def multiply(self, values: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        return _wide_product(self.narrow(values), kernel, transposed=True)


FOR_PREDICTION = {"float32": ForPrediction(), "bfloat16": Bfloat16(), "int8": Int8()}


class ForTraining:
    """A product in the precision of its values, with its gradients as a separate step."""

    def forward(self, values: tf.Tensor, matrix: tf.Tensor) -> tuple[tf.Tensor, tuple]:
        """[tokens, inputs] times [inputs, outputs], and what `backward` needs besides those two."""
        return plain_product(values, matrix), ()

    def backward(
        self, values: tf.Tensor, matrix: tf.Tensor, kept: tuple, upstream: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        """The gradients of `values` and of `matrix`, given that of their product."""
        by_value = tf.matmul(upstream, tf.cast(matrix, upstream.dtype), transpose_b=True)
        by_weight = tf.matmul(values, upstream, transpose_a=True)
        return by_value, tf.cast(by_weight, matrix.dtype)


class Bfloat16ForTraining(ForTraining):
    """Multiplies float32 tensors in bfloat16, forwards and backwards."""

    def forward(self, values: tf.Tensor, matrix: tf.Tensor) -> tuple[tf.Tensor, tuple]:
        values = tf.cast(values, tf.bfloat16)
        matrix = tf.cast(matrix, tf.bfloat16)
        # Transposed here: in `backward`, XLA would fold the transposition into the product, and
        # then compute that in float32.
        return _wide_product(values, matrix), (tf.transpose(values), matrix)

    def backward(
        self, values: tf.Tensor, matrix: tf.Tensor, kept: tuple, upstream: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        transposed_values, narrow_matrix = kept
        upstream = tf.cast(upstream, tf.bfloat16)
        by_value = _wide_product(upstream, narrow_matrix, transposed=True)
        return by_value, _wide_product(transposed_values, upstream)


def _wide_product(left: tf.Tensor, right: tf.Tensor, transposed: bool = False) -> tf.Tensor:
    return tf.raw_ops.BatchMatMulV3(x=left, y=right, adj_y=transposed, Tout=tf.float32)
