"""The encoder: a backbone's computation on packed rows, for training and for prediction.

It has no weights of its own. Its three stages are `embed`, the blocks, and `finish`, so that a
caller can compile one block for all, and give the blocks weights of another precision.
"""

from collections.abc import Callable, Sequence
from typing import Any

import keras
from keras import ops

from triplekit.modeling import blocks
from triplekit.modeling.blocks import BlockSettings, BlockWeights, Multiply, plain_product
from triplekit.modeling.dropout import branch_seed, draw_seed, drop
from triplekit.modeling.rows import Rows, find_cells, pack, unpack, unpacked_layout
from triplekit.modeling.tensors import Tensor, look_up

# (weights, tokens, windows, seed) -> tokens, as `blocks.run_block` has them.
RunBlock = Callable[[BlockWeights, Tensor, Tensor, Tensor | None], Tensor]


class Encoder(keras.layers.Layer):
    """Token ids to token vectors. `make_encoder` gives the subclass for a backbone.

    Args:
        backbone: The model whose weights it computes with.
    """

    def __init__(self, backbone: keras.Model, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.backbone = backbone
        self.built = True

    def embed(self, rows: Rows, training: bool) -> Tensor:
        """The [rows, length, width] vectors that the blocks start from."""
        raise NotImplementedError

    def block_weights(self) -> list[BlockWeights]:
        """The variables of each transformer block, in order."""
        return []

    def run_blocks(
        self,
        tokens: Tensor,
        rows: Rows,
        training: bool,
        weights: Sequence[BlockWeights],
        run_block: RunBlock,
    ) -> Tensor:
        """Calls `run_block` with each of `weights` in turn."""
        return tokens

    def block_function(self, multiply: Multiply) -> RunBlock:
        """Any of this backbone's blocks, computed with `multiply`."""
        return lambda weights, tokens, windows, seed: tokens

    def finish(self, tokens: Tensor, rows: Rows) -> Tensor:
        """What follows the blocks. Returns [rows, length, H]."""
        return tokens

    def call(
        self,
        token_ids: Tensor,
        padding_mask: Tensor,
        layout: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        """[B, L] windows -> [B, L, H]. Without a `layout`, each window has a row of its own."""
        if layout is None:
            layout = unpacked_layout(padding_mask)
        rows = pack(token_ids, layout)
        run_block = self.block_function(plain_product)
        tokens = self.embed(rows, training)
        tokens = self.run_blocks(tokens, rows, training, self.block_weights(), run_block)
        tokens = self.finish(tokens, rows)
        return unpack(tokens, find_cells(layout, padding_mask))

    def compute_output_spec(self, token_ids: Tensor, *others: Any, **more: Any) -> Tensor:
        return keras.KerasTensor((*token_ids.shape, self.backbone.hidden_dim), self.compute_dtype)


class TransformerEncoder(Encoder):
    """For keras-hub's BERT, DistilBERT, RoBERTa and XLM-R."""

    def __init__(self, backbone: keras.Model, **kwargs: Any) -> None:
        super().__init__(backbone, **kwargs)
        self.seed_generator = keras.random.SeedGenerator()
        if hasattr(backbone, "pooled_dense"):
            backbone.pooled_dense.trainable = False  # It is not used, so it gets no gradient.

    def embed(self, rows: Rows, training: bool) -> Tensor:
        backbone = self.backbone
        embeddings = getattr(backbone, "embeddings", backbone)  # Only BERT holds them itself.
        tokens = look_up(embeddings.token_embedding.embeddings, rows.token_ids)
        tokens = ops.cast(tokens, embeddings.token_embedding.compute_dtype)
        position_table = embeddings.position_embedding.position_embeddings
        tokens += ops.cast(look_up(position_table, rows.positions), tokens.dtype)
        if hasattr(backbone, "segment_embedding"):
            tokens += ops.cast(backbone.segment_embedding.embeddings[0], tokens.dtype)
        tokens = backbone.embeddings_layer_norm(tokens)
        return drop(tokens, backbone.dropout, self._seed(training))

    def block_weights(self) -> list[BlockWeights]:
        return [
            BlockWeights.named({path_in(block, each.path): each for each in block.weights})
            for block in self.backbone.transformer_layers
        ]

    def run_blocks(
        self,
        tokens: Tensor,
        rows: Rows,
        training: bool,
        weights: Sequence[BlockWeights],
        run_block: RunBlock,
    ) -> Tensor:
        seed = self._seed(training)
        for number, own_weights in enumerate(weights):
            own_seed = None if seed is None else branch_seed(seed, number)
            tokens = run_block(own_weights, tokens, rows.windows, own_seed)
        return tokens

    def block_function(self, multiply: Multiply) -> RunBlock:
        block = self.backbone.transformer_layers[0]
        settings = BlockSettings(
            head_count=block.num_heads,
            activation=block.activation,
            epsilon=block.layer_norm_epsilon,
            dropout=block.dropout,
        )

        def run_block(
            weights: BlockWeights, tokens: Tensor, windows: Tensor, seed: Tensor | None
        ) -> Tensor:
            return blocks.run_block(weights, tokens, windows, seed, settings, multiply)

        return run_block

    def _seed(self, training: bool) -> Tensor | None:
        return draw_seed(self.seed_generator) if training else None


class RecurrentEncoder(Encoder):
    """For the LSTM. Its state would pass from one window to the next, so a row holds only one."""

    def embed(self, rows: Rows, training: bool) -> Tensor:
        return self.backbone.embed(rows.token_ids, training)

    def finish(self, tokens: Tensor, rows: Rows) -> Tensor:
        return self.backbone.read(tokens, rows.windows >= 0)


def make_encoder(backbone: keras.Model) -> Encoder:
    """The encoder for a keras-hub backbone, or for the LSTM."""
    if hasattr(backbone, "transformer_layers"):
        return TransformerEncoder(backbone, name="encoder")
    return RecurrentEncoder(backbone, name="encoder")


def path_in(layer: keras.Layer, path: str) -> str:
    """The part of a weight's path that follows the name of `layer`."""
    return path.partition(f"{layer.name}/")[2]
