"""Dropout that is quick under XLA."""

import keras
import tensorflow as tf


class _PhiloxDropout(keras.layers.Dropout):
    def call(self, inputs: tf.Tensor, training: bool = False) -> tf.Tensor:
        if not training or self.rate == 0:
            return inputs
        seed = tf.cast(self.seed_generator.next(), tf.int32)
        return tf.nn.experimental.stateless_dropout(
            inputs, self.rate, seed, "philox", self.noise_shape
        )


def use_philox_dropout(network: keras.Model) -> None:
    """On a CPU, XLA draws its default generator's numbers again in each fusion that uses a mask, which can double
    the time of a step. Keras has no setting for the generator, so the layers are changed in place."""
    for layer in network._flatten_layers():
        if type(layer) is keras.layers.Dropout:
            layer.__class__ = _PhiloxDropout
