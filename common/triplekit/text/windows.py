"""Cutting a tokenized text into the windows that the network reads.

Training and prediction cut alike.
"""

import itertools
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from triplekit.text.operations import NUMPY, Array, Operations
from triplekit.text.sentences import Opens
from triplekit.text.tokenizer import Tokens

SPECIAL_TOKENS = 2
# Shares of the training labels. Below them, a label that crosses sentences is taken for a mistake
# of its own, or of the sentence splitter.
_CROSSING_IN_SHORT_TEXTS = 0.01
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
        """Entities as (start, end) in the text, or None if another window reports them.

        Args:
            tokens: The whole text's tokens.
            positions: The first and last token of a mention, or of a triple's subject and then its
                object, as places in the network's input.
        """
        found = [position + self.start - 1 for position in positions]
        if not self.core_start <= (min(found) + max(found) + 1) / 2 < self.core_stop:
            return None
        return [tokens.characters(*span) for span in itertools.batched(found, 2, strict=True)]

    def divided(self, tokens: Tokens, room: int) -> Iterator[Window]:
        """Windows of at most `room` tokens that overlap by about half and share this core."""
        start = self.start
        core_start = self.core_start
        while self.stop - start > room:
            end = _best_cut(tokens, start + room // 2 + 1, start + room)
            following = _best_cut(tokens, start + (end - start) // 4, (start + end) // 2)
            core_stop = min(max((following + end) / 2, core_start), self.core_stop)
            yield Window(start, end, core_start, core_stop)
            start = following
            core_start = core_stop
        if self.stop > start:
            yield Window(start, self.stop, core_start, self.core_stop)

    def parts(self, tokens: Tokens) -> Iterator[Window]:
        """`divided`, into windows of about half this length."""
        return self.divided(tokens, (self.stop - self.start) // 2 + 1)


@dataclass(frozen=True)
class Windowing:
    """How texts are cut into windows.

    Text is read a sentence at a time, unless a field below joins sentences, and they fit a window.
    A sentence that does not fit is read in overlapping runs of words.

    Args:
        max_length: The most tokens in a window, with its two special ones.
        whole_sentences: A paragraph of at most this many sentences is read whole.
        pack: Whether to read each text in overlapping runs of as many sentences as fit.
        linked_sentences: A sentence that refers back is read with the ones before, up to this many.
        whole_texts: Whether `whole_sentences` also holds for a text of several paragraphs.
        keep_markup: Whether the model reads markup and symbols, since labelled names hold them.
    """

    max_length: int
    whole_sentences: int = 1
    pack: bool = False
    linked_sentences: int = 1
    whole_texts: bool = False
    keep_markup: bool = False

    @property
    def room(self) -> int:
        return self.max_length - SPECIAL_TOKENS

    @classmethod
    def for_labels(cls, max_length: int, labels: Sequence[tuple[Tokens, int, int]]) -> Windowing:
        """The least context that holds the labels.

        Args:
            max_length: The most tokens in a window, with its two special ones.
            labels: Each is given as its text's tokens, with its first and last token.
        """
        room = max_length - SPECIAL_TOKENS
        crossings = [_Crossing.of(*label) for label in labels if label[2] - label[1] < room]
        crossings = [each for each in crossings if each.sentences > 1]

        def are_many(found: list[_Crossing], share: float = _CROSSING_IN_SHORT_TEXTS) -> bool:
            return len(found) > share * len(labels)

        if not are_many(crossings):
            return cls(max_length)
        unlinked = [each for each in crossings if each.widest > Opens.SEQUEL]
        in_short_texts = [each for each in unlinked if len(each.tokens) <= room]
        in_long_texts = [each for each in unlinked if len(each.tokens) > room]
        whole_sentences = 1
        if are_many(in_short_texts):
            whole_sentences = max(len(each.tokens.sentences) for each in in_short_texts)
        linked = [each.sentences for each in crossings if each.widest == Opens.SEQUEL]
        return cls(
            max_length,
            whole_sentences,
            pack=are_many(in_long_texts, _CROSSING_IN_LONG_TEXTS),
            linked_sentences=max(linked, default=1),
            whole_texts=are_many([each for each in in_short_texts if each.widest > Opens.SENTENCE]),
        )

    def split(self, tokens: Tokens) -> Iterator[Window]:
        """The windows of a text, in order."""
        starts = tokens.sentences
        if len(starts) > 1:
            lengths = np.diff(starts, append=len(tokens))
            is_first = self.first_sentences(np.array(tokens.opens), lengths, NUMPY)
            starts = list(itertools.compress(starts, is_first))
        for start, stop in itertools.pairwise([*starts, len(tokens)]):
            yield from Window(start, stop).divided(tokens, self.room)

    def first_sentences(self, opens: Array, lengths: Array, ops: Operations) -> Array:
        """Whether each sentence is the first of those that are read together.

        Args:
            opens: What each sentence opens. They may be of several texts.
            lengths: The tokens in each sentence.
            ops: NumPy's operations, or TensorFlow's.
        """
        if self.pack:
            return opens >= int(Opens.TEXT)

        def fits(is_first: Array, most_sentences: int) -> Array:
            has_room = ops.run_sums(lengths, is_first) <= self.room
            return has_room & (ops.run_sums(lengths >= 0, is_first) <= most_sentences)

        place_in_chain = ops.run_places(opens > int(Opens.SEQUEL))
        is_first = place_in_chain % self.linked_sentences == 0
        is_first |= ~fits(is_first, self.linked_sentences)
        starts_whole = opens >= int(Opens.PARAGRAPH)
        is_first &= starts_whole | ~fits(starts_whole, self.whole_sentences)
        if self.whole_texts:
            starts_text = opens >= int(Opens.TEXT)
            is_first &= starts_text | ~fits(starts_text, self.whole_sentences)
        return is_first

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


class _Crossing(NamedTuple):
    """The sentences that a label lies in."""

    tokens: Tokens
    sentences: int
    widest: int  # The largest thing that opens inside the label.

    @classmethod
    def of(cls, tokens: Tokens, first: int, last: int) -> _Crossing:
        low = bisect_right(tokens.sentences, first)
        high = bisect_right(tokens.sentences, last)
        crossed = tokens.opens[low:high]
        return cls(tokens, len(crossed) + 1, max(crossed, default=Opens.SEQUEL))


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
