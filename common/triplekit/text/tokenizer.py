"""Text to tokens that remember their characters."""

import functools
import itertools
import json
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import tokenizers
from tokenizers import Regex, normalizers, pre_tokenizers, processors

from triplekit.errors import InputError
from triplekit.text.markup import plain_texts
from triplekit.text.operations import NUMPY, as_strings
from triplekit.text.sentences import Sentences, find_sentences

_PIECES_AT_ONCE = 512
_LONGEST_PIECE = 8000  # Characters given to the backend at once, which bounds its memory.
_OWN_TOKEN = r"[\p{P}\p{Han}]"


@dataclass
class Tokens:
    """A whole text's tokens, without special ones.

    Attributes:
        text: The text as it was given.
        plain: The text as the model reads it, with the same offsets.
        ids: Each token's id.
        starts: The offset of each token's first character.
        ends: The offset after its last.
        sentences: The first token of each sentence.
        opens: What each sentence opens, as a value of `Opens`.
    """

    text: str
    plain: str
    ids: array = field(default_factory=lambda: array("i"))
    starts: array = field(default_factory=lambda: array("i"))
    ends: array = field(default_factory=lambda: array("i"))
    sentences: list[int] = field(default_factory=list)
    opens: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.ids)

    def covering(self, start: int, end: int) -> tuple[int, int] | None:
        """The first and last token that touch these characters, or None if all were dropped."""
        first = bisect_right(self.ends, start)
        last = bisect_left(self.starts, end) - 1
        if first > last:
            return None
        return first, last

    def characters(self, first: int, last: int) -> tuple[int, int]:
        """The (start, end) of these tokens in the text."""
        text = self.plain
        start = self.starts[first]
        end = self.ends[last]
        # Some tokenizers count the space before a word.
        while start < end - 1 and text[start].isspace():
            start += 1
        # Uncased ones leave accents out.
        while end < len(text) and unicodedata.category(text[end]) == "Mn":
            end += 1
        return start, end


class Tokenizer:
    """A backbone's tokenizer. It neither pads nor truncates, and "[SEP]" in a text is plain text.

    Args:
        backend: It must put one special token before a text and one after it.
    """

    def __init__(self, backend: tokenizers.Tokenizer) -> None:
        backend.no_padding()
        backend.no_truncation()
        backend.encode_special_tokens = True
        self.backend = backend
        special_ids = backend.encode("").ids
        if len(special_ids) != 2:
            raise InputError(
                "The tokenizer must put one special token before a text and one after it, "
                "as BERT's does."
            )
        self.open_id, self.close_id = special_ids

    @classmethod
    def load(cls, path: Path) -> Tokenizer:
        try:
            backend = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises nothing narrower.
            raise InputError(f"{path} is not a readable tokenizer: {error}") from error
        return cls(backend)

    @functools.cached_property
    def unknown_id(self) -> int | None:
        """The token for what the vocabulary lacks. A byte-level tokenizer needs none."""
        model = self.backend.model
        if isinstance(model, tokenizers.models.Unigram):
            return json.loads(self.backend.to_str())["model"]["unk_id"]  # It has no attribute.
        if not model.unk_token:
            return None
        return self.backend.token_to_id(model.unk_token)

    def split_like_bert(self) -> None:
        """Gives punctuation and Chinese characters their own tokens, where an entity can end."""
        backend = self.backend
        spaces = normalizers.Replace(Regex(r"\s+"), " ")
        if isinstance(backend.pre_tokenizer, pre_tokenizers.ByteLevel):
            backend.normalizer = normalizers.Sequence([spaces, normalizers.Prepend(" ")])
            split = pre_tokenizers.Split(Regex(f" ?{_OWN_TOKEN}"), "isolated")
            backend.pre_tokenizer = pre_tokenizers.Sequence(
                [split, pre_tokenizers.ByteLevel(add_prefix_space=False)]
            )
            close = (str(backend.id_to_token(self.close_id)), self.close_id)
            open_ = (str(backend.id_to_token(self.open_id)), self.open_id)
            backend.post_processor = processors.RobertaProcessing(close, open_, trim_offsets=False)
        elif isinstance(backend.model, tokenizers.models.Unigram):
            split = pre_tokenizers.Split(Regex(f"▁?{_OWN_TOKEN}"), "isolated")
            backend.pre_tokenizer = pre_tokenizers.Sequence([backend.pre_tokenizer, split])

    def tokenize(self, texts: Sequence[str], keep_markup: bool = False) -> list[Tokens]:
        """Works sentence by sentence, so that a sentence has the same tokens wherever it stands.

        Args:
            texts: The texts as they were given.
            keep_markup: Whether the model reads markup and symbols too.
        """
        plain = plain_texts(as_strings(texts), NUMPY, keep_markup)
        results = [Tokens(text, own) for text, own in zip(texts, plain, strict=True)]
        pieces = _pieces(find_sentences(plain, NUMPY))
        for group in itertools.batched(pieces, _PIECES_AT_ONCE, strict=False):
            strings = [piece.string for piece in group]
            encodings = self.backend.encode_batch(strings, add_special_tokens=False)
            for piece, encoding in zip(group, encodings, strict=True):
                tokens = results[piece.text]
                if piece.opens is not None:
                    tokens.sentences.append(len(tokens))
                    tokens.opens.append(piece.opens)
                offsets = encoding.offsets
                tokens.ids.extend(encoding.ids)
                tokens.starts.extend([piece.start + start for start, _ in offsets])
                tokens.ends.extend([piece.start + end for _, end in offsets])
        return results

    def window_ids(self, tokens: Tokens, start: int, stop: int) -> list[int]:
        return [self.open_id, *tokens.ids[start:stop], self.close_id]


class _Piece(NamedTuple):
    string: str
    text: int
    start: int
    opens: int | None  # None for the rest of a sentence.


def _pieces(sentences: Sentences) -> Iterator[_Piece]:
    """Each sentence, in several pieces if it is very long. They are cut at a space if possible."""
    columns = (sentences.strings, sentences.text, sentences.start, sentences.opens)
    for string, text, start, opens in zip(*(each.tolist() for each in columns), strict=True):
        done = 0
        while len(string) - done > _LONGEST_PIECE:
            limit = done + _LONGEST_PIECE
            space = string.rfind(" ", done + 1, limit)
            cut = limit if space < 0 else space
            yield _Piece(string[done:cut], text, start + done, opens)
            opens = None
            done = cut
        yield _Piece(string[done:], text, start + done, opens)
