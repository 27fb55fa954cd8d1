"""What the SavedModel computes. docs/export.md describes the inputs and outputs."""

from collections.abc import Callable

import tensorflow as tf

from triplekit.export.operations import GraphOperations
from triplekit.export.reading import read_windows
from triplekit.export.wordpiece import GraphTokens, GraphWordPiece, has_graph_form
from triplekit.inference.runner import TOKENS, BatchFunction
from triplekit.modeling.network import Tensors
from triplekit.run_config import RunConfig
from triplekit.text.markup import plain_texts
from triplekit.text.sentences import find_sentences
from triplekit.text.tokenizer import Tokenizer

type Signature = tf.types.experimental.ConcreteFunction

_OPS = GraphOperations()


class ServingModule(tf.Module):
    """A run as a module that `tf.saved_model.save` can write.

    Args:
        function: The network, on one batch.
        config: The run's configuration.
        tokenizer: The run's tokenizer.
    """

    def __init__(self, function: BatchFunction, config: RunConfig, tokenizer: Tokenizer) -> None:
        super().__init__()
        self.network_weights = function.variables
        self.wordpiece = GraphWordPiece(tokenizer) if has_graph_form(tokenizer) else None
        self._function = function
        self._config = config
        self._special_ids = (tokenizer.open_id, tokenizer.close_id)

    def signatures(self) -> dict[str, Signature]:
        """`serve_tokens`, and `serving_default` if the tokenizer has a TensorFlow form."""
        from_tokens = _traced(self._from_tokens, token_ids=TOKENS, padding_mask=TOKENS)
        if self.wordpiece is None:
            return {"serve_tokens": from_tokens}
        from_text = _traced(self._from_text, text=tf.TensorSpec((None,), tf.string))
        return {"serve_tokens": from_tokens, "serving_default": from_text}

    def _from_text(self, text: tf.Tensor) -> Tensors:
        valid = tf.strings.unicode_transcode(text, "UTF-8", "UTF-8", errors="strict")
        plain = plain_texts(valid, _OPS, self._config.windowing.keep_markup)
        tokens, owner = self._windows_of(plain)
        opening, closing = (tf.fill((tf.size(owner), 1), each) for each in self._special_ids)
        windows = tf.concat([opening, tokens.ids, closing], axis=1)
        found, is_complete = read_windows(windows, self._function, self._config)

        # From places in the network's input to offsets in the text: [N, 4].
        window_start = tf.gather(tokens.ids.row_starts(), found["window"])
        token = window_start[:, None] + tf.cast(found["spans"], tf.int64) - 1
        starts = tf.gather(tokens.starts.values, token)
        ends = tf.gather(tokens.ends.values, token)
        found["spans"] = tf.where([True, False, True, False], starts, ends)
        found["text"] = tf.gather(owner, found["window"])

        text_count = tf.size(text)
        failures = tf.math.unsorted_segment_sum(_OPS.as_count(~is_complete), owner, text_count)
        return self._outputs(self._tidied(found, plain), failures == 0)

    def _windows_of(self, plain: tf.Tensor) -> tuple[GraphTokens, tf.Tensor]:
        """The tokens of each window, with offsets into its text, and the index of that text."""
        assert self.wordpiece is not None
        sentences = find_sentences(plain, _OPS)
        tokens = self.wordpiece(sentences.strings)
        lengths = tokens.ids.row_lengths()
        is_first = self._config.windowing.first_sentences(sentences.opens, lengths, _OPS)
        firsts = _OPS.indices(is_first)
        window_starts = tf.gather(tokens.ids.row_starts(), firsts)
        offset = tf.repeat(sentences.start, lengths)
        columns = (
            tokens.ids.values,
            offset + _OPS.as_count(tokens.starts.values),
            offset + _OPS.as_count(tokens.ends.values),
        )
        by_window = (tf.RaggedTensor.from_row_starts(each, window_starts) for each in columns)
        return GraphTokens(*by_window), tf.gather(sentences.text, firsts)

    def _tidied(self, found: Tensors, plain: tf.Tensor) -> Tensors:
        """As `Candidates.results`: tidy names, and the likeliest of triples that are then equal."""
        spans = found["spans"]
        if names := self._config.names:
            starts, ends = tf.unstack(tf.reshape(spans, (-1, 2)), 2, axis=1)
            starts, ends = names.tidy(plain, tf.repeat(found["text"], 2), starts, ends, _OPS)
            spans = tf.reshape(tf.stack([starts, ends], axis=1), (-1, 4))
        found = _chosen(found | {"spans": spans}, tf.argsort(-found["score"], stable=True))
        spans = found["spans"]
        labels = tf.stack([found["text"], _OPS.as_count(found["relation"])], axis=1)
        distinct, which = tf.raw_ops.UniqueV2(x=tf.concat([labels, spans], axis=1), axis=[0])
        firsts = tf.math.unsorted_segment_min(
            tf.range(tf.size(which)), which, tf.shape(distinct)[0]
        )
        has_names = tf.reduce_all(spans[:, 0::2] < spans[:, 1::2], axis=1)
        return _chosen(found, tf.boolean_mask(firsts, tf.gather(has_names, firsts)))

    def _from_tokens(self, token_ids: tf.Tensor, padding_mask: tf.Tensor) -> Tensors:
        lengths = tf.math.count_nonzero(padding_mask, axis=1)
        is_prefix = tf.sequence_mask(lengths, tf.shape(padding_mask)[1]) == (padding_mask != 0)
        windows = tf.RaggedTensor.from_tensor(token_ids, lengths)
        vocabulary_size = self._config.backbone["vocabulary_size"]
        is_known = (windows.values >= 0) & (windows.values < vocabulary_size)
        checks = [  # XLA would answer either mistake with wrong numbers and no error.
            tf.debugging.Assert(
                tf.reduce_all(is_prefix), ["padding_mask must be ones followed by zeros"]
            ),
            tf.debugging.Assert(tf.reduce_all(is_known), ["a token id is outside the vocabulary"]),
        ]
        with tf.control_dependencies(checks):
            checked = windows.with_values(tf.identity(windows.values))
        found, is_complete = read_windows(checked, self._function, self._config)
        return self._outputs(found | {"text": found["window"]}, is_complete)

    def _outputs(self, found: Tensors, is_complete: tf.Tensor) -> Tensors:
        """[N] triples, each with the index of its `text` -> the batch-major outputs."""
        config = self._config
        text = tf.cast(found["text"], tf.int32)
        count = tf.math.bincount(text, minlength=tf.size(is_complete))
        chance = config.calibration.chance(found["score"], tf.experimental.numpy)
        columns = {
            "spans": tf.cast(found["spans"], tf.int32),
            "relation": tf.gather(config.relations, found["relation"]),
            "score": tf.cast(chance, tf.float32),
        }
        if config.entity_types:
            columns["types"] = tf.gather(config.entity_types, found["types"])
        padded = {
            name: tf.RaggedTensor.from_row_lengths(column, count, validate=False).to_tensor()
            for name, column in _chosen(columns, tf.argsort(text, stable=True)).items()
        }
        return {**padded, "count": count, "complete": is_complete}


def _traced(function: Callable, **inputs: tf.TensorSpec) -> Signature:
    return tf.function(function, autograph=False).get_concrete_function(**inputs)


def _chosen(columns: Tensors, rows: tf.Tensor) -> Tensors:
    return {name: tf.gather(column, rows) for name, column in columns.items()}
