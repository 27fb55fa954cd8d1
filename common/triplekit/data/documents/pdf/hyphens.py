"""Telling the hyphen that a typesetter put at a line's end from one that belongs to the word.

There is no dictionary. The document's other words are the evidence, so it works in any language.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

import regex

from triplekit.data.documents.pdf.lines import UNSPACED

_WORD = regex.compile(r"\w+(?:[-‐]\w+)*")
_FIRST_HALF = regex.compile(r"(?r)(\w+(?:[-‐]\w+)*)[-‐]")
_OPEN_END = regex.compile(r"(?r)\S[-‐–—/]")
_PREFIXES = {"all", "cross", "half", "non", "self", "vice", "well"}
_COMPOUNDS = {"co-founder", "co-founded", "co-owner", "co-author", "ex-wife", "ex-husband"}
_SECOND_HALVES = {"based", "born", "owned", "led", "known", "run"}
_CONJUNCTIONS = {"and", "or", "und", "oder"}  # As in "pre- and post-war".
_ENOUGH_LINES = 30  # To show that a document's typesetter splits no words.


class Joiner:
    """Joins the lines of one document.

    Args:
        paragraphs: The lines of each paragraph.
    """

    def __init__(self, paragraphs: Sequence[Sequence[str]]) -> None:
        text = "\n".join(line for lines in paragraphs for line in lines)
        self._words = Counter(_WORD.findall(text.replace("‐", "-").lower()))
        breaks = [pair for lines in paragraphs for pair in pairwise(lines)]
        splits = [halves for pair in breaks if (halves := _halves(*pair))]
        self._words.subtract(half.lower() for halves in splits for half in halves)
        self._words = +self._words
        self._parts = {part for word in self._words for part in word.split("-")}
        mended = sum((first + second).lower() in self._parts for first, second in splits)
        is_rare = len(splits) < 0.05 * len(breaks)
        self._splits_words = mended > 0 or len(breaks) < _ENOUGH_LINES or not is_rare

    def ending(self, line: str, next_line: str) -> str:
        """The line as it stands before the next: with a space, or without its hyphen, or as is."""
        if halves := _halves(line, next_line):
            first, second = halves
            if second in _CONJUNCTIONS and (first + second).lower() not in self._parts:
                return f"{line} "
            return line if self._has_hyphen(first, second) else line[:-1]
        is_unspaced = UNSPACED.match(line[-1]) and UNSPACED.match(next_line[0])
        return line if is_unspaced or _OPEN_END.match(line) else f"{line} "

    def _has_hyphen(self, first: str, second: str) -> bool:
        hyphenated = f"{first}-{second}".lower()
        joined = f"{first}{second}".lower()
        if self._words[hyphenated] != self._words[joined]:
            return self._words[hyphenated] > self._words[joined]
        # Only the parts beside the break matter in "Stratford-up-" and "on-Avon".
        left = first.rpartition("-")[2]
        right = second.partition("-")[0]
        if (left + right).lower() in self._parts or left in ("Mc", "Mac"):
            return False
        if not (left[-1].isalpha() and right[0].islower()) or left.isupper():
            return True
        if left.lower() in _PREFIXES or hyphenated in _COMPOUNDS:
            return True
        if right in _SECOND_HALVES and (left.istitle() or left in self._parts) and len(left) > 3:
            return True
        if left != first or right != second:
            return True  # Typesetters seldom split a word that has a hyphen elsewhere.
        are_words = all(len(half) > 3 and half.lower() in self._parts for half in (left, right))
        return are_words or not self._splits_words


def _halves(line: str, next_line: str) -> tuple[str, str] | None:
    first = _FIRST_HALF.match(line)
    second = first and _WORD.match(next_line)
    if not (first and second):
        return None
    return first[1].replace("‐", "-"), second[0].replace("‐", "-")
