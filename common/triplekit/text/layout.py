"""Finding a text's paragraphs: which line breaks are meant, and which only wrap a long line.

A heading, a list item and a table row each count as a paragraph. A *block* is a run of lines with
no blank line in it. No width is assumed: a line is compared with the others of its block.
"""

from typing import NamedTuple

from triplekit.text.english import JOINING_WORDS, TITLES
from triplekit.text.operations import NOT_SPACE, SPACE, Array, Operations, Parts, any_of

WORD_START = r"(?:^|[^\p{L}\p{M}\p{N}&'’])"
CLOSER = r"[\p{Pe}\p{Pf}\"']"

_LINE_END = f"\n(?:{SPACE}*\n)?"
_BULLET = " *(?:[-*+–•‣⁃·]|#{1,6})[ \t]+(?:\\[[ xX]\\] +)?"
_NUMBER = r" *\(?(?:[0-9]{1,3}(?:\.[0-9]{1,2})*|[a-z]|[ivx]{2,4})[.)][ \t]+"
_MAIL_FIELD = any_of("From To Cc Bcc Subject Date Sent Reply-To") + ": "
_ROW = "[ \t]*(?:\\||[^ \t|][^|\t]*(?: \\| |\t+[^ \t\n]))"
_SENTENCE_END = f"[.!?…。！？｡।॥؟۔։።](?: ?(?:{CLOSER}|;)){{0,3}}{SPACE}*"
_INNER_SENTENCE_END = r"\p{Ll}{3} ?[.!?] +\p{Lu}|[。！？।؟][^\n]"
_CONTINUATION = f"{SPACE}*(?:[\\p{{Ps}}\\p{{Pi}}\"']?\\p{{Ll}}|[,;:.!?\\p{{Pe}}，、。]|'s )"
_OPEN_END = f"(?:[,，、&(-]| {JOINING_WORDS})"
_ABBREVIATED_END = rf"{WORD_START}(?:{TITLES}|St|\p{{Lu}}) ?\.{SPACE}*"

_LONGEST_WORD = 25
# A line is full if the next word would take it to this share of the width. It is below 100, since
# lines that were set in a proportional font differ in their number of characters.
_FULL_PERCENT = 85
# A break in mid-sentence is hard to explain in a list, so it outweighs other signs.
_MID_SENTENCE_WEIGHT = 3


class _Breaks(NamedTuple):
    """What is known of the break after each line."""

    ends_block: Array
    ends_sentence: Array
    is_continued: Array  # The next line starts as no sentence does.
    is_full: Array  # The next line's first word would not have fitted.


def find_paragraphs(plain: Array, ops: Operations) -> Parts:
    """The paragraphs of each text, without their bullets and numbers.

    Args:
        plain: The texts, from `plain_texts`.
        ops: NumPy's operations, or TensorFlow's.
    """
    lines = ops.cut(plain, _LINE_END)
    is_whole_text = (lines.start == 0) & ops.following(lines.start == 0, True)
    with_neighbours = lines._replace(strings=ops.blank_unless(~is_whole_text, lines.strings))
    breaks = _describe_breaks(with_neighbours, ops)
    wraps = _wraps(with_neighbours.strings, breaks, ops)
    marker_length = _marker_lengths(lines, breaks, wraps, ops)

    is_heading = (marker_length > 0) & (ops.head(lines.strings, " *#") > 0)
    stands_alone = is_heading | (ops.head(with_neighbours.strings, f"{_MAIL_FIELD}|{_ROW}") > 0)
    is_first = ops.previous(~wraps | stands_alone, True) | stands_alone | (marker_length > 0)

    firsts = ops.indices(is_first)
    parent = ops.take(lines.parent, firsts)
    start = ops.take(lines.start + marker_length, firsts)
    end = ops.take(lines.start + ops.length(lines.strings), ops.run_ends(is_first))
    return Parts(ops.slices(plain, parent, start, end), parent, start)


def _describe_breaks(lines: Parts, ops: Operations) -> _Breaks:
    strings = lines.strings
    ends_text = ops.following(lines.start == 0, True)
    ends_block = ends_text | (ops.tail(strings, f"\n{SPACE}*\n") > 0)
    starts_block = ops.previous(ends_block, True)
    continues = (ops.head(strings, _CONTINUATION) > 0) & (ops.head(strings, _NUMBER) == 0)
    is_continued = ops.following(continues, False) & ~ends_block

    # The width is that of the lines that surely wrap, unless a line nearby is longer.
    length = ops.length(strings) - ops.tail(strings, f"{SPACE}+")
    before = ops.where(starts_block, length, ops.previous(length, 0))
    longest_nearby = ops.maximum(length, ops.maximum(before, ops.following(length, 0)))
    wrapped_count = ops.run_sums(is_continued, starts_block)
    wrapped_length = ops.run_sums(length * ops.as_count(is_continued), starts_block)
    mean_wrapped = wrapped_length // ops.maximum(wrapped_count, 1)
    width = ops.maximum(mean_wrapped, longest_nearby)

    indent = ops.head(strings, f"{SPACE}+")
    first_word = ops.head(strings, f"{SPACE}*{NOT_SPACE}+") - indent
    next_word = ops.following(ops.minimum(first_word, _LONGEST_WORD), 0)
    is_full = 100 * (length + 1 + next_word) >= _FULL_PERCENT * width

    is_abbreviated = (ops.tail(strings, _ABBREVIATED_END) > 0) & ~ends_block
    ends_sentence = (ops.tail(strings, _SENTENCE_END) > 0) & ~is_abbreviated
    return _Breaks(ends_block, ends_sentence, is_continued, is_full)


def _wraps(lines: Array, breaks: _Breaks, ops: Operations) -> Array:
    """Whether each line goes on in the next. A full one does, if its block reads as prose."""
    starts_block = ops.previous(breaks.ends_block, True)
    is_inner = ~breaks.ends_block
    ends_open = (ops.tail(lines, f"{_OPEN_END}{SPACE}*") > 0) & breaks.is_full & is_inner
    in_mid_sentence = breaks.is_continued | ends_open

    signs_of_prose = (
        _MID_SENTENCE_WEIGHT * ops.as_count(in_mid_sentence)
        + ops.as_count(ops.contains(lines, _INNER_SENTENCE_END) & ~breaks.ends_sentence)
        + ops.as_count(breaks.ends_block & breaks.ends_sentence)
    )
    # Lines that stop at a period suggest a list, but say less about a full line that has none.
    is_unexplained = is_inner & ~in_mid_sentence
    stop_short = ops.run_sums(
        is_unexplained & ~breaks.is_full & ~breaks.ends_sentence, starts_block
    )
    stop_at_period = ops.run_sums(is_unexplained & breaks.ends_sentence, starts_block)
    signs_of_list = stop_short + ops.where(
        breaks.ends_sentence, stop_at_period, stop_at_period // 2
    )
    is_prose = ops.run_sums(signs_of_prose, starts_block) > signs_of_list
    return breaks.is_continued | (is_inner & breaks.is_full & is_prose)


def _marker_lengths(lines: Parts, breaks: _Breaks, wraps: Array, ops: Operations) -> Array:
    """The length of the bullet or number that opens each line, or 0.

    A wrapped line can begin like an item by chance, as in "at the age of / 35. Then". So in
    mid-sentence a marker counts only in a block that has many. One number alone is no list either.
    """
    number = ops.head(lines.strings, _NUMBER)
    has_numbers = ops.run_sums(number > 0, lines.start == 0) > 1
    marker = ops.head(lines.strings, _BULLET) + number * ops.as_count(has_numbers)

    starts_block = ops.previous(breaks.ends_block, True)
    marker_count = ops.run_sums(marker > 0, starts_block)
    line_count = ops.run_sums(marker >= 0, starts_block)
    is_list = (marker_count > 1) & (4 * marker_count >= line_count)
    introduces = ops.tail(lines.strings, f":{SPACE}*") > 0
    is_mid_sentence = ops.previous(wraps & ~breaks.ends_sentence & ~introduces, False)
    return marker * ops.as_count(is_list | ~is_mid_sentence)
