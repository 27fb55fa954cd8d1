"""A BERT-style transformer block, as a function of its weights.

A backbone's blocks differ only in their weights, so XLA can compile one and run it for them all.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from keras import ops

from triplekit.modeling.dropout import branch_seed, drop
from triplekit.modeling.tensors import IMPOSSIBLE, Tensor


class Projection(NamedTuple):
    """A dense layer. Its `kernel` is in whatever form the `Multiply` in use takes."""

    kernel: Any
    bias: Tensor


class Norm(NamedTuple):
    gamma: Tensor
    beta: Tensor


class BlockWeights(NamedTuple):
    attention_inputs: tuple[Projection, ...]  # Query, key and value, or the three joined in one.
    attention_output: Projection
    attention_norm: Norm
    expansion: Projection
    contraction: Projection
    output_norm: Norm

    @classmethod
    def named(cls, weights: Mapping[str, Tensor]) -> BlockWeights:
        """Takes the weights of a keras-hub `TransformerEncoder`, by their paths inside it."""

        def projection(layer: str) -> Projection:
            return Projection(weights[f"{layer}/kernel"], weights[f"{layer}/bias"])

        def norm(layer: str) -> Norm:
            return Norm(weights[f"{layer}/gamma"], weights[f"{layer}/beta"])

        roles = ("query", "key", "value")
        return cls(
            attention_inputs=tuple(projection(f"self_attention_layer/{role}") for role in roles),
            attention_output=projection("self_attention_layer/attention_output"),
            attention_norm=norm("self_attention_layer_norm"),
            expansion=projection("feedforward_intermediate_dense"),
            contraction=projection("feedforward_output_dense"),
            output_norm=norm("feedforward_layer_norm"),
        )


class BlockSettings(NamedTuple):
    head_count: int
    activation: Callable[[Tensor], Tensor]
    epsilon: float
    dropout: float


# ([tokens, inputs] values, a `Projection`'s kernel) -> [tokens, outputs]
Multiply = Callable[[Tensor, Any], Tensor]


def plain_product(values: Tensor, kernel: Tensor) -> Tensor:
    """A `Multiply` in the precision of `values`."""
    matrix = ops.reshape(kernel, (values.shape[-1], -1))
    return ops.matmul(values, ops.cast(matrix, values.dtype))


def joined(*projections: Projection) -> Projection:
    """One projection, with an [inputs, outputs] kernel, for several that read the same input."""
    biases = [ops.reshape(each.bias, (-1,)) for each in projections]
    kernels = [ops.reshape(each.kernel, (-1, biases[0].shape[0])) for each in projections]
    return Projection(ops.concatenate(kernels, axis=1), ops.concatenate(biases))


def run_block(
    weights: BlockWeights,
    tokens: Tensor,
    windows: Tensor,
    seed: Tensor | None,
    settings: BlockSettings,
    multiply: Multiply,
) -> Tensor:
    """What a keras-hub `TransformerEncoder` computes, for each window of a row on its own.

    Args:
        weights: The block's weights.
        tokens: [rows, length, H] vectors.
        windows: [rows, length], the window that each token belongs to.
        seed: The seed for dropout, or None outside training.
        settings: What the backbone's blocks have in common.
        multiply: How to multiply by the kernels.
    """
    rows, length, width = ops.shape(tokens)
    head_width = width // settings.head_count
    dtype = tokens.dtype

    def project(values: Tensor, projection: Projection) -> Tensor:
        bias = ops.cast(ops.reshape(projection.bias, (-1,)), dtype)
        return multiply(values, projection.kernel) + bias

    def dropped(values: Tensor, branch: int) -> Tensor:
        if seed is None:
            return values
        return drop(values, settings.dropout, branch_seed(seed, branch))

    flat = ops.reshape(tokens, (-1, width))
    parts = [project(flat, projection) for projection in weights.attention_inputs]
    all_parts = ops.concatenate(parts, axis=-1)
    by_head = ops.reshape(all_parts, (rows, length, 3, settings.head_count, head_width))
    query, key, value = ops.unstack(ops.transpose(by_head, (2, 0, 3, 1, 4)), 3)

    scores = ops.matmul(query, ops.swapaxes(key, -1, -2))  # [rows, heads, length, length]
    is_foreign = ops.not_equal(windows[:, None, :, None], windows[:, None, None, :])
    scores = ops.cast(scores, "float32") * head_width**-0.5
    scores += ops.cast(is_foreign, "float32") * IMPOSSIBLE
    attention = dropped(ops.cast(ops.softmax(scores), dtype), 0)
    gathered = ops.transpose(ops.matmul(attention, value), (0, 2, 1, 3))
    attended = project(ops.reshape(gathered, (-1, width)), weights.attention_output)
    flat = _normalized(flat + dropped(attended, 1), weights.attention_norm, settings.epsilon)

    expanded = settings.activation(project(flat, weights.expansion))
    contracted = project(expanded, weights.contraction)
    flat = _normalized(flat + dropped(contracted, 2), weights.output_norm, settings.epsilon)
    return ops.reshape(flat, (rows, length, width))


def _normalized(values: Tensor, norm: Norm, epsilon: float) -> Tensor:
    exact = ops.cast(values, "float32")
    centred = exact - ops.mean(exact, axis=-1, keepdims=True)
    variance = ops.mean(centred * centred, axis=-1, keepdims=True)
    scaled = centred * ops.rsqrt(variance + epsilon)
    shifted = scaled * ops.cast(norm.gamma, "float32") + ops.cast(norm.beta, "float32")
    return ops.cast(shifted, values.dtype)
