"""Hard negatives: the pairs that the decoder would score now, found inside the training step."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.layers import ConfiguredLayer
from triplekit.modeling.tensors import IMPOSSIBLE, Tensor, one_hot


@keras.saving.register_keras_serializable("onerel")
class HardPairs(ConfiguredLayer):
    """Adds to the sampled pairs the `count` others that the screen now finds likeliest."""

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__({"count": count}, **kwargs)

    def call(self, pairs: Tensor, screen_logits: Tensor) -> Tensor:
        """[B, S, 2], [B, L, L] -> [B, S + count, 2]"""
        batch, length = ops.shape(screen_logits)[:2]
        sampled = ops.einsum(
            "bsi,bsj->bij", one_hot(pairs[..., 0], length), one_hot(pairs[..., 1], length)
        )
        logits = ops.where(
            sampled > 0, IMPOSSIBLE, ops.stop_gradient(ops.cast(screen_logits, "float32"))
        )
        # Padding keeps top_k defined on a window with fewer pairs than `count`.
        flat = ops.pad(
            ops.reshape(logits, (batch, -1)), ((0, 0), (0, self.count)), constant_values=IMPOSSIBLE
        )
        score, index = ops.top_k(flat, self.count)
        hard = ops.cast(ops.stack([index // length, index % length], axis=-1), "int32")
        return ops.concatenate(
            [pairs, ops.where(score[..., None] > IMPOSSIBLE / 2, hard, -1)], axis=1
        )

    def compute_output_spec(self, pairs: Tensor, screen_logits: Tensor) -> Tensor:
        return keras.KerasTensor((pairs.shape[0], None, 2), "int32")
