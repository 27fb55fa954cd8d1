"""A network's `encode` in pieces that XLA compiles quickly.

XLA compiles again for each input shape, in a time that grows with the program. A backbone's transformer blocks differ
only in their weights, so one block is compiled, with the weights as arguments, and called for each of them.
"""

from collections.abc import Callable

import keras
import tensorflow as tf

from triplekit.backbones.building import backbone_inputs, transformer_blocks
from triplekit.modeling.network import Tensors, TripleNetwork

TOKENS = tf.TensorSpec((None, None), tf.int32)


def compiled_encode(network: TripleNetwork, xla: bool) -> Callable[[tf.Tensor, tf.Tensor], Tensors]:
    def compiled(function: Callable, *signature: object) -> Callable:
        return tf.function(function, input_signature=signature, jit_compile=xla, autograph=False)

    backbone = network.backbone
    if not (blocks := transformer_blocks(backbone)):
        return compiled(network.encode, TOKENS, TOKENS)

    def any_block(
        tokens: tf.Tensor, padding_mask: tf.Tensor, weights: list[tf.Tensor]
    ) -> tf.Tensor:
        with keras.StatelessScope(list(zip(blocks[0].weights, weights, strict=True))):
            return blocks[0](tokens, padding_mask=padding_mask)

    vectors = tf.TensorSpec((None, None, backbone.hidden_dim), backbone.compute_dtype)
    weights = [tf.TensorSpec(weight.shape, weight.dtype) for weight in blocks[0].weights]
    embed = keras.Function(backbone.input, blocks[0].input)
    run_block = compiled(any_block, vectors, TOKENS, weights)
    run_heads = compiled(network.run_heads, vectors, TOKENS)

    def encode(token_ids: tf.Tensor, padding_mask: tf.Tensor) -> Tensors:
        tokens, _ = embed(backbone_inputs(backbone, token_ids, padding_mask))
        for block in blocks:
            tokens = run_block(
                tokens,
                padding_mask,
                [tf.convert_to_tensor(weight.value) for weight in block.weights],
            )
        return run_heads(tokens, padding_mask)

    return encode
