"""The backbone of TDEER-LSTM (equation 1 of its paper), which either model can use."""

from typing import Any

import keras
from keras import ops

from triplekit.backbones.vocabulary import SPECIAL_WORDS
from triplekit.modeling.dropout import Dropout
from triplekit.modeling.layers import ConfiguredLayer
from triplekit.modeling.tensors import Tensor, small_normal


@keras.saving.register_keras_serializable("triplekit")
class WordDropout(ConfiguredLayer):
    """In training, replaces some words by the unknown word.

    The training data otherwise never holds that word.

    Args:
        rate: The chance that a word is replaced. Special tokens never are.
    """

    def __init__(self, rate: float, **kwargs: Any) -> None:
        super().__init__({"rate": rate}, **kwargs)
        self.drop = Dropout(rate, name="dropout")
        self.built = True

    def call(self, token_ids: Tensor, training: bool = False) -> Tensor:
        is_kept = self.drop(ops.ones_like(token_ids, "float32"), training=training) > 0
        return ops.where(
            ops.logical_or(is_kept, token_ids < len(SPECIAL_WORDS)),
            token_ids,
            SPECIAL_WORDS.index("[UNK]"),
        )


@keras.saving.register_keras_serializable("triplekit")
class LSTMBackbone(keras.Model):
    """Word vectors and a bidirectional LSTM.

    It has the inputs and the output of a keras-hub backbone.

    Args:
        vocabulary_size: The number of words, with the special ones.
        embedding_dim: The width of a word's vector.
        hidden_dim: The width of the output. Each direction gives half.
        max_sequence_length: The most tokens in a window.
        dropout: The dropout rate on word vectors. Whole words are dropped at a fifth of it.
        name: The model's name in Keras.
    """

    def __init__(
        self,
        vocabulary_size: int,
        embedding_dim: int,
        hidden_dim: int,
        max_sequence_length: int,
        dropout: float = 0.0,
        name: str = "lstm_backbone",
    ) -> None:
        # === Layers ===
        self.token_embedding = keras.layers.Embedding(
            vocabulary_size, embedding_dim, small_normal(0.1), name="token_embedding"
        )
        self.word_dropout = WordDropout(dropout / 5, name="word_dropout")
        self.embedding_dropout = Dropout(dropout, name="embedding_dropout")
        # On a GPU, Keras would pick cuDNN's kernel by default, and XLA cannot compile that.
        lstm = keras.layers.LSTM(
            hidden_dim // 2, return_sequences=True, use_cudnn=False, name="lstm"
        )
        self.both_ways = keras.layers.Bidirectional(lstm, name="both_ways")
        self.norm = keras.layers.LayerNormalization(name="lstm_norm")

        # === Functional graph ===
        inputs = {
            name: keras.Input((None,), dtype="int32", name=name)
            for name in ("token_ids", "padding_mask")
        }
        tokens = self.read(self.embed(inputs["token_ids"]), inputs["padding_mask"] > 0)
        super().__init__(inputs=inputs, outputs=tokens, name=name)

        # === Config ===
        self.hidden_dim = hidden_dim
        self._arguments = (
            vocabulary_size,
            embedding_dim,
            hidden_dim,
            max_sequence_length,
            dropout,
            name,
        )

    def embed(self, token_ids: Tensor, training: bool = False) -> Tensor:
        """[B, L] -> [B, L, embedding_dim] word vectors."""
        words = self.token_embedding(self.word_dropout(token_ids, training=training))
        return self.embedding_dropout(words, training=training)

    def read(self, words: Tensor, is_real: Tensor) -> Tensor:
        """Word vectors and a [B, L] mask -> [B, L, H]"""
        tokens = self.norm(self.both_ways(words, mask=is_real))
        # This also sheds Keras' implicit mask, which the layers on top do not use.
        return ops.where(is_real[..., None], tokens, 0.0)

    def get_config(self) -> dict[str, Any]:
        return {"arguments": list(self._arguments)}

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> LSTMBackbone:
        return cls(*config["arguments"])
