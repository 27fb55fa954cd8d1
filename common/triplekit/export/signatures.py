"""What the SavedModel computes. docs/export.md describes the inputs and outputs."""

import tensorflow as tf

from triplekit.export.packing import GraphPacker
from triplekit.export.wordpiece import GraphWordPiece, has_graph_form
from triplekit.inference.batching import BATCHES_IN_FLIGHT
from triplekit.inference.runner import TOKENS, BatchFunction
from triplekit.inference.shapes import Shapes
from triplekit.modeling.network import Tensors
from triplekit.run_config import RunConfig
from triplekit.text.tokenizer import Tokenizer

# What is kept of each triple, with its type and its shape.
_COLUMNS = {
    "window": (tf.int32, ()),
    "spans": (tf.int32, (4,)),
    "relation": (tf.int32, ()),
    "score": (tf.float32, ()),
    "types": (tf.int32, (2,)),
}


class ServingModule(tf.Module):
    def __init__(self, function: BatchFunction, config: RunConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.network_weights = function.variables
        self.wordpiece = GraphWordPiece(tokenizer) if has_graph_form(tokenizer) else None
        self._function = function
        self._config = config
        self._special_ids = (tokenizer.open_id, tokenizer.close_id)

    def signatures(self) -> dict[str, tf.types.experimental.ConcreteFunction]:
        def trace(
            function: object, **inputs: tf.TensorSpec
        ) -> tf.types.experimental.ConcreteFunction:
            return tf.function(function, autograph=False).get_concrete_function(**inputs)

        signatures = {
            "serve_tokens": trace(self._from_tokens, token_ids=TOKENS, padding_mask=TOKENS)
        }
        if self.wordpiece is not None:
            signatures["serving_default"] = trace(
                self._from_text, text=tf.TensorSpec((None,), tf.string)
            )
        return signatures

    def _from_text(self, text: tf.Tensor) -> Tensors:
        assert self.wordpiece is not None
        tokens = self.wordpiece(
            tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="strict")
        )
        opening, closing = (tf.fill((tf.size(text), 1), special) for special in self._special_ids)
        results = self._from_windows(tf.concat([opening, tokens.ids, closing], axis=1))
        spans = results["spans"]  # [B, K, 4]
        token = tf.cast(tokens.ids.row_starts(), tf.int32)[:, None, None] + tf.maximum(spans - 1, 0)
        starts, ends = (
            tf.gather(tf.pad(edges.values, [[0, 1]]), token)
            for edges in (tokens.starts, tokens.ends)
        )
        characters = tf.where([True, False, True, False], starts, ends)
        return {**results, "spans": tf.where(results["score"][..., None] > 0, characters, 0)}

    def _from_tokens(self, token_ids: tf.Tensor, padding_mask: tf.Tensor) -> Tensors:
        lengths = tf.math.count_nonzero(padding_mask, axis=1)
        is_prefix = tf.sequence_mask(lengths, tf.shape(padding_mask)[1]) == (padding_mask != 0)
        windows = tf.RaggedTensor.from_tensor(token_ids, lengths)
        is_known = (windows.values >= 0) & (
            windows.values < self._config.backbone["vocabulary_size"]
        )
        checks = [  # XLA would answer either mistake with wrong numbers and no error.
            tf.debugging.Assert(
                tf.reduce_all(is_prefix), ["padding_mask must be ones followed by zeros"]
            ),
            tf.debugging.Assert(tf.reduce_all(is_known), ["a token id is outside the vocabulary"]),
        ]
        with tf.control_dependencies(checks):
            return self._from_windows(windows.with_values(tf.identity(windows.values)))

    def _from_windows(self, windows: tf.RaggedTensor) -> Tensors:
        """[B, tokens] -> the outputs, with spans in tokens. Too long a window is only flagged."""
        lengths = tf.cast(windows.row_lengths(), tf.int32)
        fits = lengths <= self._config.windowing.max_length
        found, overflow = self._read(windows, tf.where(fits, lengths, 0))
        order = tf.argsort(found["window"], stable=True)
        count = tf.math.bincount(found["window"], minlength=tf.size(lengths))
        found["relation"] = tf.gather(self._config.relations, found["relation"])
        names = ["spans", "relation", "score"]
        if self._config.entity_types:
            found["types"] = tf.gather(self._config.entity_types, found["types"])
            names.append("types")
        padded = {
            name: tf.RaggedTensor.from_row_lengths(
                tf.gather(found[name], order), count, validate=False
            ).to_tensor()
            for name in names
        }
        return {**padded, "count": count, "complete": fits & ~overflow}

    def _read(self, windows: tf.RaggedTensor, lengths: tf.Tensor) -> tuple[Tensors, tf.Tensor]:
        """The `_COLUMNS` of each triple in the windows of a length above 0, and [B] overflows."""
        config = self._config
        max_length = config.windowing.max_length
        shapes = [Shapes.of(config.backbone, max_length, on_gpu) for on_gpu in (False, True)]
        packer = GraphPacker(windows, lengths, max_length, *shapes)

        def is_unfinished(waiting: tf.Tensor, *_: object) -> tf.Tensor:
            return packer.longest(waiting) > 0

        def read_batch(
            waiting: tf.Tensor, found: dict[str, tf.TensorArray], overflow: tf.Tensor
        ) -> tuple:
            (members, *batch), waiting = packer.next_batch(waiting)
            results = self._function.graph(*batch, tf.constant(config.threshold, tf.float32))
            results["window"] = tf.gather(members, results["window"])
            found = {name: each.write(each.size(), results[name]) for name, each in found.items()}
            overflow = tf.tensor_scatter_nd_update(overflow, members[:, None], results["overflow"])
            return waiting, found, overflow

        empty = {
            name: tf.TensorArray(
                dtype, 0, dynamic_size=True, infer_shape=False, element_shape=(None, *shape)
            )
            for name, (dtype, shape) in _COLUMNS.items()
        }
        start = (packer.all_waiting, empty, tf.zeros_like(lengths, tf.bool))
        _, found, overflow = tf.while_loop(
            is_unfinished, read_batch, start, parallel_iterations=BATCHES_IN_FLIGHT
        )
        return {name: each.concat() for name, each in found.items()}, overflow
