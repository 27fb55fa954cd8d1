"""Text to tokens that remember their characters."""

import functools
import itertools
import json
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import tokenizers
from tokenizers import Regex, normalizers, pre_tokenizers, processors

from triplekit.errors import InputError
from triplekit.text.sentences import Opens, split_sentences

_PIECES_AT_ONCE = 512
_OWN_TOKEN = r"[\p{P}\p{Han}]"


@dataclass
class Tokens:
    """A whole text's tokens, without special ones.

    `sentences` and `paragraphs` hold the first token of each.
    """

    text: str
    ids: array = field(default_factory=lambda: array("i"))
    starts: array = field(default_factory=lambda: array("i"))
    ends: array = field(default_factory=lambda: array("i"))
    sentences: list[int] = field(default_factory=list)
    paragraphs: list[int] = field(default_factory=list)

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
        text = self.text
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

    def tokenize(self, texts: Sequence[str]) -> list[Tokens]:
        """Works sentence by sentence, so that a sentence has the same tokens wherever it stands."""
        results = [Tokens(text) for text in texts]
        pieces = ((tokens, piece) for tokens in results for piece in split_sentences(tokens.text))
        while group := list(itertools.islice(pieces, _PIECES_AT_ONCE)):
            strings = [tokens.text[piece.start : piece.end] for tokens, piece in group]
            encodings = self.backend.encode_batch(strings, add_special_tokens=False)
            for (tokens, piece), encoding in zip(group, encodings, strict=True):
                if not (offsets := encoding.offsets):
                    continue
                if piece.opens >= Opens.SENTENCE or not tokens.ids:
                    tokens.sentences.append(len(tokens))
                if piece.opens == Opens.PARAGRAPH or not tokens.ids:
                    tokens.paragraphs.append(len(tokens))
                tokens.ids.extend(encoding.ids)
                tokens.starts.extend([piece.start + start for start, _ in offsets])
                tokens.ends.extend([piece.start + end for _, end in offsets])
        return results

    def window_ids(self, tokens: Tokens, start: int, stop: int) -> list[int]:
        return [self.open_id, *tokens.ids[start:stop], self.close_id]
