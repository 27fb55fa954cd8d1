"""A run's WordPiece tokenizer as TensorFlow operations, with offsets in code points.

tensorflow-text's own BERT tokenizer treats some characters differently from the one that
training used. So the table of what each character becomes is read off the run's tokenizer, and only
the WordPiece search is tensorflow-text's.
"""

import importlib.util
import logging
import sys
import unicodedata
from typing import NamedTuple

import tensorflow as tf
from tokenizers import models, normalizers, pre_tokenizers

from triplekit.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

_BLOCK = 256
_SURROGATES = range(0xD800, 0xE000)
_UNCHANGED = "unchanged"  # No character becomes this.


class GraphTokens(NamedTuple):
    """Each is ragged, [B, tokens], without the special tokens."""

    ids: tf.RaggedTensor
    starts: tf.RaggedTensor
    ends: tf.RaggedTensor


def has_graph_form(tokenizer: Tokenizer) -> bool:
    """Whether `GraphWordPiece` can stand in for the tokenizer, on this system."""
    if importlib.util.find_spec("tensorflow_text") is None:
        logger.warning(
            "A SavedModel that takes text needs tensorflow-text, which is not installed and has "
            "no build for Windows. To get one, export on Linux, on macOS or in WSL."
        )
        return False
    backend = tokenizer.backend
    return (
        isinstance(backend.model, models.WordPiece)
        and isinstance(backend.normalizer, normalizers.BertNormalizer)
        and isinstance(backend.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and all(token.special for token in backend.get_added_tokens_decoder().values())
    )


class GraphWordPiece(tf.Module):
    """Texts to token ids and their offsets.

    Args:
        tokenizer: One for which `has_graph_form` holds.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        import tensorflow_text  # Nothing else needs it.

        super().__init__()
        backend = tokenizer.backend
        model = backend.model
        vocabulary = backend.get_vocab(with_added_tokens=False)
        self._longest_word = model.max_input_chars_per_word
        self._ids = tf.constant(list(vocabulary.values()), tf.int32)
        self._wordpiece = tensorflow_text.FastWordpieceTokenizer(
            list(vocabulary),
            suffix_indicator=model.continuing_subword_prefix,
            max_bytes_per_word=4 * self._longest_word,
            token_out_type=tf.int32,
            unknown_token=model.unk_token,
            no_pretokenization=True,
        )
        self._splitter = tensorflow_text.WhitespaceTokenizer()
        self._forms = _table(_changed_characters(tokenizer), tf.string, _UNCHANGED)
        accents = (
            point for point in range(sys.maxunicode + 1) if unicodedata.category(chr(point)) == "Mn"
        )
        self._is_accent = _table(dict.fromkeys(accents, 1), tf.int32, 0)

    def __call__(self, text: tf.Tensor) -> GraphTokens:
        """[B] valid UTF-8 strings."""
        points = tf.strings.unicode_decode(text, "UTF-8")  # [B, characters]
        flat_points = tf.cast(points.values, tf.int64)
        forms = self._forms.lookup(flat_points)
        forms = tf.where(forms == _UNCHANGED, tf.strings.unicode_split(text, "UTF-8").values, forms)
        normalized = tf.strings.reduce_join(points.with_values(forms), axis=1)  # [B]

        words, word_starts, word_ends = self._splitter.tokenize_with_offsets(normalized)
        is_too_long = tf.strings.length(words.values, "UTF8_CHAR") > self._longest_word
        unknown_word = "x" * (4 * self._longest_word + 1)  # Past `max_bytes_per_word`.
        searched = tf.where(is_too_long, unknown_word, words.values)
        ids, starts, ends = self._wordpiece.tokenize_with_offsets(searched)
        word = ids.value_rowids()
        row = tf.gather(words.value_rowids(), word)
        word_start = tf.cast(tf.gather(word_starts.values, word), tf.int64)
        start_byte = word_start + starts.values
        end_byte = tf.minimum(
            word_start + ends.values, tf.cast(tf.gather(word_ends.values, word), tf.int64)
        )

        # From bytes of the normalized texts back to their characters, counted through the batch.
        form_ends = tf.cumsum(tf.cast(tf.strings.length(forms), tf.int64))
        text_byte = tf.gather(
            tf.cumsum(tf.cast(tf.strings.length(normalized), tf.int64), exclusive=True), row
        )
        first = tf.searchsorted(form_ends, text_byte + start_byte, side="right", out_type=tf.int64)
        last = tf.searchsorted(form_ends, text_byte + end_byte - 1, side="right", out_type=tf.int64)
        # As in `Tokens.characters`, accents that follow a token belong to it.
        others = tf.concat(
            [tf.where(self._is_accent.lookup(flat_points) == 0)[:, 0], points.row_splits[-1:]],
            axis=0,
        )
        end = tf.gather(others, tf.searchsorted(others, last, side="right"))
        end = tf.minimum(end, tf.gather(points.row_limits(), row))
        text_start = tf.gather(points.row_starts(), row)

        def by_text(values: tf.Tensor) -> tf.RaggedTensor:
            return tf.RaggedTensor.from_value_rowids(
                tf.cast(values, tf.int32), row, points.nrows(), validate=False
            )

        return GraphTokens(
            by_text(tf.gather(self._ids, ids.values)),
            by_text(first - text_start),
            by_text(end - text_start),
        )


def _changed_characters(tokenizer: Tokenizer) -> dict[int, str]:
    forms: dict[int, str] = {}
    for first in range(0, sys.maxunicode + 1, _BLOCK):
        block = "" if first in _SURROGATES else "".join(map(chr, range(first, first + _BLOCK)))
        if _spaced_form(tokenizer, block) != block:  # Most blocks pass unchanged.
            forms |= {
                ord(each): form for each in block if (form := _spaced_form(tokenizer, each)) != each
            }
    return forms


def _spaced_form(tokenizer: Tokenizer, characters: str) -> str:
    """What the tokenizer makes of characters inside a word, with a space where it ends the word."""
    normalized = tokenizer.backend.normalizer.normalize_str(characters)
    if not normalized:
        return ""
    return " ".join(
        word for word, _ in tokenizer.backend.pre_tokenizer.pre_tokenize_str(f"a{normalized}a")
    )[1:-1]


def _table(entries: dict, dtype: tf.DType, default: object) -> tf.lookup.StaticHashTable:
    keys = tf.constant(list(entries), tf.int64)
    values = tf.constant(list(entries.values()), dtype)
    return tf.lookup.StaticHashTable(tf.lookup.KeyValueTensorInitializer(keys, values), default)
