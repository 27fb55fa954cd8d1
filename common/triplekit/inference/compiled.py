"""A network as one TensorFlow function: the encoder and heads under XLA, and the decoder around them."""

import numpy as np
import tensorflow as tf

from triplekit.modeling.network import Tensors, TripleNetwork

TOKENS = tf.TensorSpec((None, None), tf.int32)


def extract_function(network: TripleNetwork, xla: bool = True) -> tf.types.experimental.PolymorphicFunction:
    """(token_ids, padding_mask, threshold) -> what `TripleNetwork.extract` returns."""
    encode = tf.function(network.encode, input_signature=[TOKENS, TOKENS], jit_compile=xla, autograph=False)

    @tf.function(input_signature=[TOKENS, TOKENS, tf.TensorSpec((), tf.float32)], autograph=False)
    def extract(token_ids: tf.Tensor, padding_mask: tf.Tensor, threshold: tf.Tensor) -> Tensors:
        return network.extract(token_ids, padding_mask, threshold, encode)

    return extract


class CompiledNetwork:
    def __init__(self, network: TripleNetwork, xla: bool = True) -> None:
        self._extract = extract_function(network, xla)
        self.batch_tokens = 16384 if tf.config.list_logical_devices("GPU") else 1024

    def __call__(self, token_ids: np.ndarray, padding_mask: np.ndarray, threshold: float) -> dict[str, np.ndarray]:
        results = self._extract(token_ids, padding_mask, np.float32(threshold))
        return {name: tensor.numpy() for name, tensor in results.items()}
