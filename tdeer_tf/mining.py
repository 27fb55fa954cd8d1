"""Hard negatives: the queries that the decoder would ask now, found inside the training step."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.layers import ConfiguredLayer
from triplekit.modeling.tensors import IMPOSSIBLE, Tensor, take_rows

_MOST_SUBJECTS = 8  # The shortest window has nine (first, last) pairs.


@keras.saving.register_keras_serializable("tdeer")
class HardQueries(ConfiguredLayer):
    """Adds to the sampled queries the others that the tagger and the detector find likeliest.

    Args:
        count: The most queries to add for each window.
    """

    def __init__(self, count: int, **kwargs: Any) -> None:
        super().__init__({"count": count}, **kwargs)

    def call(self, queries: Tensor, span_logits: Tensor, relation_logits: Tensor) -> Tensor:
        """[B, S, 3], [B, 2, L, L], [B, R] -> [B, S + count, 3]"""
        batch, length = ops.shape(span_logits)[0], ops.shape(span_logits)[-1]
        subjects, relations = (
            min(self.count, _MOST_SUBJECTS),
            min(self.count, relation_logits.shape[1]),
        )
        subject_score, subject = _likeliest(ops.reshape(span_logits[:, 0], (batch, -1)), subjects)
        relation_score, relation = _likeliest(relation_logits, relations)
        score = ops.repeat(subject_score, relations, axis=1) + ops.tile(
            relation_score, (1, subjects)
        )
        subject, relation = (
            ops.repeat(subject, relations, axis=1),
            ops.tile(relation, (1, subjects)),
        )
        candidates = ops.stack([subject // length, subject % length, relation], axis=-1)
        is_sampled = ops.any(ops.all(candidates[:, :, None] == queries[:, None], axis=-1), axis=-1)
        score, best = ops.top_k(
            ops.where(is_sampled, IMPOSSIBLE, score), min(self.count, subjects * relations)
        )
        hard = ops.where(
            score[..., None] > IMPOSSIBLE / 2, take_rows(candidates, ops.cast(best, "int32")), -1
        )
        return ops.concatenate([queries, hard], axis=1)

    def compute_output_spec(
        self, queries: Tensor, span_logits: Tensor, relation_logits: Tensor
    ) -> Tensor:
        return keras.KerasTensor((queries.shape[0], None, 3), "int32")


def _likeliest(logits: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Their log probabilities and their indices."""
    best, index = ops.top_k(ops.stop_gradient(ops.cast(logits, "float32")), count)
    return ops.log_sigmoid(best), ops.cast(index, "int32")
