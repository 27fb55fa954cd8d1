"""Splitting texts into sentences, with the terminators of all scripts and English abbreviations.

Quotes and brackets do not hold sentences together, since one stray mark would join many.
"""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from triplekit.text.english import ABBREVIATIONS, BACK_WORDS, OPENERS, PRONOUNS, TITLES
from triplekit.text.layout import CLOSER, WORD_START, find_paragraphs
from triplekit.text.markup import plain_texts
from triplekit.text.operations import NUMPY, SPACE, Array, Operations, as_strings

_WORD_END = r"(?:$|[^\p{L}\p{M}.])"
_OPENING_MARKS = rf"(?:[\p{{Ps}}\p{{Pi}}\"'`]|{SPACE})*"
# Text that comes as tokens has spaces before its closing marks.
_SPACED_CLOSER = f"{SPACE}+(?:[.;\\p{{Pe}}\\p{{Pf}}]|\"|'{SPACE}?'|-RRB-)"
_STOP = f"[.!?…]{CLOSER}{{0,3}}(?:{_SPACED_CLOSER}){{0,2}}{SPACE}+"
_STOP_WITHOUT_SPACE = f"[。！？｡।॥؟۔։።]+[\\p{{Pe}}\\p{{Pf}}]*{SPACE}*"
_CELL_END = " \\| +"
_WORDED_CELL_END = rf"\p{{L}}[^\p{{L}}]*{_CELL_END}"  # A row's number is nothing to lean on.
_POSSIBLE_END = f"{_STOP}|{_STOP_WITHOUT_SPACE}|{_CELL_END}"

_AFTER_TITLE = rf"{WORD_START}{TITLES}{SPACE}?\.{SPACE}+"
_AFTER_INITIAL = rf"{WORD_START}(?:\p{{Lu}}|St){SPACE}?\.(?:{SPACE}+;)?{SPACE}+"
_AFTER_ABBREVIATION = rf"{WORD_START}{ABBREVIATIONS}\.(?:{SPACE}+;)?{SPACE}+"
_REFERS_BACK = (
    f"{_OPENING_MARKS}(?:{BACK_WORDS}{_WORD_END}"
    f"|The{SPACE}+\\p{{Ll}}+{SPACE}+\\p{{Ll}}+{SPACE}+\\p{{Ll}}"
    f"|(?:{OPENERS}|\\p{{Lu}}\\p{{Ll}}+{SPACE}?,)[^\\p{{Lu}}]*{SPACE}{PRONOUNS}{_WORD_END}"
    f"|\\p{{L}}[^,]*,{SPACE}+(?:he|she|they){_WORD_END})"
)
_EDGE = f"(?:{SPACE}|\\|)+"


class Opens(IntEnum):
    """The largest thing that begins with a sentence."""

    SEQUEL = 0  # It leans on the one before: it refers back to it, or is a row's next cell.
    SENTENCE = 1
    PARAGRAPH = 2
    TEXT = 3


class Sentences(NamedTuple):
    """The sentences of several texts, in order. Each field is an array."""

    strings: Array  # As the model reads them.
    text: Array  # The index of the text.
    start: Array
    end: Array
    opens: Array


class Piece(NamedTuple):
    """One sentence of a text."""

    start: int
    end: int
    opens: Opens


def split_sentences(text: str) -> Iterator[Piece]:
    """The sentences of a text. Only white space, markup and list markers lie outside them.

    A call takes about 0.2 ms however short the text is, so give many texts to `split_texts`.
    """
    (pieces,) = split_texts([text])
    return iter(pieces)


def split_texts(texts: Sequence[str]) -> list[list[Piece]]:
    """`split_sentences` for many texts, which is much quicker than a call for each."""
    found = find_sentences(plain_texts(as_strings(texts), NUMPY), NUMPY)
    pieces: list[list[Piece]] = [[] for _ in texts]
    columns = [column.tolist() for column in (found.text, found.start, found.end, found.opens)]
    for index, start, end, opens in zip(*columns, strict=True):
        pieces[index].append(Piece(start, end, Opens(opens)))
    return pieces


def find_sentences(plain: Array, ops: Operations) -> Sentences:
    """The sentences of each text.

    Args:
        plain: The texts, from `plain_texts`.
        ops: NumPy's operations, or TensorFlow's.
    """
    paragraphs = find_paragraphs(plain, ops)
    parts = ops.cut(paragraphs.strings, _POSSIBLE_END)
    follows_cell = ops.previous(ops.tail(parts.strings, _WORDED_CELL_END) > 0, False)
    is_first = (parts.start == 0) | _starts_sentence(parts.strings, ops)

    firsts = ops.indices(is_first)
    paragraph = ops.take(parts.parent, firsts)
    start = ops.take(parts.start, firsts)
    end = ops.take(parts.start + ops.length(parts.strings), ops.run_ends(is_first))
    untrimmed = ops.slices(paragraphs.strings, paragraph, start, end)
    start += ops.head(untrimmed, _EDGE)
    end -= ops.tail(untrimmed, _EDGE)

    kept = ops.indices(start < end)
    paragraph, start, end = (ops.take(each, kept) for each in (paragraph, start, end))
    strings = ops.slices(paragraphs.strings, paragraph, start, end)
    text = ops.take(paragraphs.parent, paragraph)
    is_sequel = ops.take(follows_cell, ops.take(firsts, kept))
    is_sequel |= ops.head(strings, _REFERS_BACK) > 0

    opens = ops.as_count(~is_sequel)
    opens = ops.where(paragraph != ops.previous(paragraph, -1), int(Opens.PARAGRAPH), opens)
    opens = ops.where(text != ops.previous(text, -1), int(Opens.TEXT), opens)
    offset = ops.take(paragraphs.start, paragraph)
    return Sentences(strings, text, offset + start, offset + end, opens)


def _starts_sentence(parts: Array, ops: Operations) -> Array:
    """Whether each part starts a sentence, given that the one before may have ended one."""

    def follows(pattern: str) -> Array:
        return ops.previous(ops.tail(parts, pattern) > 0, False)

    def begins_with(pattern: str) -> Array:
        return ops.head(parts, pattern) > 0

    is_in_doubt = follows(_AFTER_INITIAL) | follows(_AFTER_ABBREVIATION)
    has_opener = begins_with(f"{_OPENING_MARKS}{OPENERS}{_WORD_END}")
    # Text that is written without capitals starts its sentences without them too.
    follows_capitals = ops.previous(ops.contains(parts, r"\p{Lu}"), True)
    goes_on = begins_with(f"{_OPENING_MARKS}\\p{{Ll}}") & follows_capitals
    goes_on |= begins_with("[,;:]") | ~ops.contains(parts, r"[\p{L}\p{N}]")
    return ~goes_on & ~follows(_AFTER_TITLE) & (has_opener | ~is_in_doubt)
