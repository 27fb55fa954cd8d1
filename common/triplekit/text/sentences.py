"""Splitting a text of any size into sentences, a block at a time."""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import sentencex

_BLOCK = 8000  # Characters given to the segmenter, and so to the tokenizer, at once.
_UP_TO_LAST_SPACE = re.compile(r".*\S(?=\s)", re.DOTALL)
_CONTINUATIONS = tuple(",;:.)")


class Opens(IntEnum):
    NOTHING = 0  # The rest of a sentence longer than a block.
    SENTENCE = 1
    PARAGRAPH = 2  # A sentence that starts a line.


class Piece(NamedTuple):
    start: int
    end: int
    opens: Opens


def split_sentences(text: str) -> Iterator[Piece]:
    """The pieces of `text` in order. Only white space lies outside them."""
    previous_end = None
    for start, end, is_new in _segments(text):
        segment = text[start:end]
        stripped = segment.strip()
        if not stripped:
            continue
        start += len(segment) - len(segment.lstrip())
        if previous_end is None or (is_new and "\n" in text[previous_end:start]):
            opens = Opens.PARAGRAPH
        else:
            opens = Opens.SENTENCE if is_new and not stripped.startswith(_CONTINUATIONS) else Opens.NOTHING
        previous_end = start + len(stripped)
        yield Piece(start, previous_end, opens)


def _segments(text: str) -> Iterator[tuple[int, int, bool]]:
    position, is_new = 0, True
    while position < len(text):
        block = text[position : position + _BLOCK]
        # The rules for English know the terminators of every script; only their abbreviations are English.
        found = sentencex.get_sentence_boundaries("en", block)
        ends = sorted({boundary["end_index"] for boundary in found} | {len(block)})
        next_is_new = True
        if position + len(block) < len(text):
            ends.pop()  # The last sentence may go on in the next block.
            if not ends:
                words = _UP_TO_LAST_SPACE.match(block)
                ends, next_is_new = [words.end() if words else len(block)], False
        for start, end in zip([0, *ends], ends, strict=False):
            yield position + start, position + end, is_new or start > 0
        position, is_new = position + ends[-1], next_is_new
