"""The words of an LSTM backbone, which has no pretrained tokenizer, and their starting vectors."""

import itertools
import logging
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors

from triplekit.data.word_vectors import read_word_vectors
from triplekit.recipe import LSTM
from triplekit.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)

SPECIAL_WORDS = ("[PAD]", "[UNK]", "[CLS]", "[SEP]")
_WORDS_FROM_FILE = 50_000  # Besides the training data's, so that new text finds vectors too.


def describe_lstm(
    texts: Iterable[str], word_vectors: str | None
) -> tuple[dict[str, Any], Tokenizer]:
    """What `pretrained.describe` and `pretrained.load_tokenizer` give for a transformer.

    Args:
        texts: The training texts, whose words all join the vocabulary.
        word_vectors: The path of a GloVe, word2vec or fastText text file, if any.
    """
    listed = {}
    if word_vectors:
        listed = dict(itertools.islice(read_word_vectors(word_vectors), _WORDS_FROM_FILE))
    is_uncased = bool(listed) and all(word == word.lower() for word in listed)
    normalizer = normalizers.BertNormalizer(lowercase=is_uncased, strip_accents=False)
    splitter = pre_tokenizers.BertPreTokenizer()
    counts = Counter(
        word
        for text in texts
        for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text))
    )
    whole_words = [word for word in listed if len(splitter.pre_tokenize_str(word)) == 1]
    words = dict.fromkeys([*SPECIAL_WORDS, *counts, *whole_words])
    # With no "##" pieces, WordPiece is a table of whole words that the SavedModel can hold.
    backend = tokenizers.Tokenizer(
        models.WordPiece({word: id for id, word in enumerate(words)}, unk_token="[UNK]")
    )
    backend.normalizer = normalizer
    backend.pre_tokenizer = splitter
    backend.post_processor = processors.BertProcessing(
        *((word, SPECIAL_WORDS.index(word)) for word in ("[SEP]", "[CLS]"))
    )
    description = {
        "family": LSTM,
        "vocabulary_size": len(words),
        "embedding_dim": len(next(iter(listed.values()))) if listed else 300,
        "hidden_dim": 384,
        "max_sequence_length": 512,
    }
    return description, Tokenizer(backend)


def with_word_vectors(
    embeddings: np.ndarray, tokenizer: Tokenizer, word_vectors: str
) -> np.ndarray:
    """A copy of [words, width] embeddings, with the file's vector for each word that it has."""
    embeddings = embeddings.copy()
    missing = tokenizer.backend.get_vocab()
    for word, vector in read_word_vectors(word_vectors):
        if word in missing:
            embeddings[missing.pop(word)] = vector
    logger.info(
        "%s has vectors for %d of %d words.",
        word_vectors,
        len(embeddings) - len(missing),
        len(embeddings),
    )
    return embeddings
