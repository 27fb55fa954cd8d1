"""Splitting a text of any size into sentences, a block at a time."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import regex
import sentencex

_BLOCK = 8000  # Characters given to the segmenter, and so to the tokenizer, at once.
# The breaks around a blank line, a bullet's line, or a line too long to have been wrapped,
# are meant.
_LINE_APART = regex.compile(r"^(?:[^\S\n]*\n|.{130,}\n?|(?= *[•*-] ))", regex.MULTILINE)
_UP_TO_LAST_SPACE = regex.compile(r".*\S(?=\s)", regex.DOTALL)
_CONTINUATIONS = tuple(",;:.)")
_MARK = r"[\p{Ps}\p{Pe}\p{Pi}\p{Pf}\"'`]"
_HIDDEN = regex.compile(rf"{_MARK}|[\r\n•]")
# An apostrophe, the stop of "Ms.", which the segmenter does not know,
# and the end of a quote in mid-sentence.
_PART_OF_WORD = regex.compile(rf"(?<=\w)['’](?=\w)|(?<=\bMs)\.|[.!?](?= ?{_MARK}+ \p{{Ll}})")
# Matched backwards.
_OPENING_MARKS = regex.compile(rf"(?r)(?:(?<=\s){_MARK}+|[\p{{Ps}}\p{{Pi}}]+)?")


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
            opens = (
                Opens.SENTENCE
                if is_new and not stripped.startswith(_CONTINUATIONS)
                else Opens.NOTHING
            )
        previous_end = start + len(stripped)
        yield Piece(start, previous_end, opens)


def _segments(text: str) -> Iterator[tuple[int, int, bool]]:
    position, is_new = 0, True
    while position < len(text):
        block = text[position : position + _BLOCK]
        line_ends = (edge for line in _LINE_APART.finditer(block) for edge in line.span())
        ends = sorted({*_sentence_ends(block), *line_ends, len(block)} - {0})
        next_is_new = True
        if position + len(block) < len(text):
            ends.pop()  # The last sentence may go on in the next block.
            if not ends:
                words = _UP_TO_LAST_SPACE.match(block)
                ends, next_is_new = [words.end() if words else len(block)], False
        for start, end in zip([0, *ends], ends, strict=False):
            yield position + start, position + end, is_new or start > 0
        position, is_new = position + ends[-1], next_is_new


def _sentence_ends(block: str) -> set[int]:
    """The offsets inside a block at which a sentence ends.

    The segmenter never splits inside quotes, brackets or list items, so one stray mark would join
    many sentences. It gets the text without marks and line breaks, and a mark that opens a sentence
    is then handed back to it.
    """
    plain = _HIDDEN.sub(" ", _PART_OF_WORD.sub("x", block))
    # The rules for English know the terminators of every script;
    # only their abbreviations are English.
    ends = (boundary["end_index"] for boundary in sentencex.get_sentence_boundaries("en", plain))
    return {
        marks.start()
        for end in ends
        if end < len(block) and (marks := _OPENING_MARKS.match(block, 0, end))
    }
