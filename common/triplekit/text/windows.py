"""Cutting a tokenized text into the windows that the network reads.

Training and prediction cut alike.
"""

import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from triplekit.text.tokenizer import Tokens

SPECIAL_TOKENS = 2
# Shares of the training labels.
# Below them, a label that crosses sentences is taken for the segmenter's mistake.
_CROSSING_IN_SHORT_TEXTS = 0.001
_CROSSING_IN_LONG_TEXTS = 0.02


class Window(NamedTuple):
    """A run of a text's tokens.

    Of overlapping windows, the one whose core holds a triple's middle reports it.

    Args:
        start: The first token.
        stop: The token after the last.
        core_start: Where the core begins, in the text's tokens.
        core_stop: Where the core ends, exclusive.
    """

    start: int
    stop: int
    core_start: float = -math.inf
    core_stop: float = math.inf

    def position_of(self, token: int) -> int:
        """A token's place in the network's input, which opens with a special token."""
        return token - self.start + 1

    def characters(self, tokens: Tokens, positions: Sequence[int]) -> list[tuple[int, int]] | None:
        """A triple's entities as (start, end) in the text, or None if another window reports it.

        Args:
            tokens: The whole text's tokens.
            positions: The first and last token of the subject, then of the object, as places in the
                network's input.
        """
        found = [position + self.start - 1 for position in positions]
        if not self.core_start <= (min(found) + max(found) + 1) / 2 < self.core_stop:
            return None
        return [tokens.characters(*found[:2]), tokens.characters(*found[2:])]


@dataclass(frozen=True)
class Windowing:
    """How texts are cut into windows.

    A paragraph of at most `whole_sentences` sentences is one window if it fits. Other text is read
    a sentence at a time or, with `pack`, in overlapping runs of sentences. A sentence that does not
    fit is read in overlapping runs of words.

    Args:
        max_length: The most tokens in a window, with its two special ones.
        whole_sentences: The most sentences in a paragraph that is read whole.
        pack: Whether to fill each window with as many sentences as fit.
    """

    max_length: int
    whole_sentences: int = 1
    pack: bool = False

    @property
    def room(self) -> int:
        return self.max_length - SPECIAL_TOKENS

    @property
    def reads_several_sentences(self) -> bool:
        return self.pack or self.whole_sentences > 1

    @classmethod
    def for_labels(cls, max_length: int, labels: Sequence[tuple[Tokens, int, int]]) -> Windowing:
        """The least context that holds the labels.

        Args:
            max_length: The most tokens in a window, with its two special ones.
            labels: Each is given as its text's tokens, with its first and last token.
        """
        room = max_length - SPECIAL_TOKENS
        crossing = [
            tokens
            for tokens, first, last in labels
            if last - first < room
            and bisect_right(tokens.sentences, first) != bisect_right(tokens.sentences, last)
        ]
        in_short_texts = [len(tokens.sentences) for tokens in crossing if len(tokens) <= room]
        whole_sentences = (
            max(in_short_texts)
            if len(in_short_texts) > _CROSSING_IN_SHORT_TEXTS * len(labels)
            else 1
        )
        pack = len(crossing) - len(in_short_texts) > _CROSSING_IN_LONG_TEXTS * len(labels)
        return cls(max_length, whole_sentences, pack)

    def split(self, tokens: Tokens) -> Iterator[Window]:
        if self.pack or self._is_whole(tokens, 0, len(tokens)):
            yield from self._overlapping(tokens, 0, len(tokens))
            return
        for start, stop in itertools.pairwise([*tokens.paragraphs, len(tokens)]):
            inner = (
                [start]
                if self._is_whole(tokens, start, stop)
                else _within(tokens.sentences, start, stop)
            )
            for sentence in itertools.pairwise([*inner, stop]):
                yield from self._overlapping(tokens, *sentence)

    def around(self, tokens: Tokens, first: int, last: int) -> Window | None:
        """A window that holds these tokens, or None if none can.

        It holds their whole sentences if there is room.

        Args:
            tokens: The whole text's tokens.
            first: The first token to hold.
            last: The last token to hold, inclusive.
        """
        if last - first >= self.room:
            return None
        start = tokens.sentences[bisect_right(tokens.sentences, first) - 1]
        following = bisect_right(tokens.sentences, last)
        stop = tokens.sentences[following] if following < len(tokens.sentences) else len(tokens)
        if stop - start > self.room:
            start = max(start, first - (self.room - (last + 1 - first)) // 2)
        return Window(start, min(stop, start + self.room))

    def _is_whole(self, tokens: Tokens, start: int, stop: int) -> bool:
        return (
            stop - start <= self.room
            and len(_within(tokens.sentences, start, stop)) <= self.whole_sentences
        )

    def _overlapping(self, tokens: Tokens, start: int, stop: int) -> Iterator[Window]:
        core_start = -math.inf
        while stop - start > self.room:
            end = _best_cut(tokens, start + self.room // 2 + 1, start + self.room)
            following = _best_cut(tokens, start + (end - start) // 4, (start + end) // 2)
            yield Window(start, end, core_start, (following + end) / 2)
            start, core_start = following, (following + end) / 2
        if stop > start:
            yield Window(start, stop, core_start)


def _within(positions: list[int], start: int, stop: int) -> list[int]:
    return positions[bisect_left(positions, start) : bisect_left(positions, stop)]


def _best_cut(tokens: Tokens, low: int, high: int) -> int:
    """Where to cut, from `low` to `high`.

    That is the last place where a sentence starts, or else a word, or else `high`.
    """
    if sentences := _within(tokens.sentences, low, high + 1):
        return sentences[-1]
    return next(
        (cut for cut in range(high, low - 1, -1) if tokens.starts[cut] > tokens.ends[cut - 1]), high
    )
