"""Finding known names in a text, as whole words.

The matcher is a trie over words, kept in hash tables. Its time grows with the text and not with
the number of names, and it needs a few entries for each name where an automaton over characters
needs a node for each letter.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import regex

from triplekit.records import Span

# No space shows where a word of these scripts ends, so each character counts as one.
# Korean has spaces, but writes its particles onto the name.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_KATAKANA = r"[\p{Katakana}ーｰﾞﾟ]"
_LETTER = rf"[[\p{{L}}\p{{Nd}}]--{_UNSPACED}--{_KATAKANA}]"
_INVISIBLE = r"[\p{Cf}--\u200b]"  # Such as a soft hyphen. A zero-width space is a space.
_LINE_BREAK = r"[ \t]*\r?\n[ \t]*"
_WORD = regex.compile(
    rf"""
    {_LETTER}+ (?:
        \p{{M}}+ {_LETTER}*
      | (?: {_INVISIBLE}+
          | [\-\u2010\u00ad] {_LINE_BREAK} (?=\p{{Ll}})  # Hyphenated at the end of a line.
          | (?<=\d) [.,] (?=\d)                          # 3.5
          | (?<=\bO) ['’] | ['’] (?=t\b)                 # O'Brien, Don't
        ) {_LETTER}+
    )*
    | {_KATAKANA} (?: \p{{M}} | (?:\r?\n)? {_KATAKANA} )*
    | \n \s*? \n | [\f\u2029]                            # No name goes past a blank line.
    | (?= [^\s\p{{Cf}}] ) \X
    """,
    regex.VERBOSE | regex.V1,
)
_NOT_SPELLING = regex.compile(rf"[\-\u2010]?{_LINE_BREAK}|\p{{Cf}}|\p{{Variation_Selector}}")
_PLAIN_PUNCTUATION = str.maketrans("‘’“”‐‒–—−", "''\"\"-----")
_LONGEST_ACRONYM = 3  # "US" and "WHO" are not "Us" and "Who", but "NATO" is "Nato".


class Match(NamedTuple):
    """A place in a text, and the names that it may stand for."""

    start: int
    end: int
    names: tuple[str, ...]

    @property
    def span(self) -> Span:
        return self.start, self.end


class NameMatcher:
    """Finds any number of names, whatever their spacing, Unicode form and, mostly, case."""

    def __init__(self) -> None:
        self._entries: dict[str, tuple[tuple[str, str], ...]] = {}
        self._beginnings: set[str] = set()

    def add(self, spelling: str, name: str) -> None:
        """Makes `spelling` a way to write `name`."""
        words = _words_of(spelling)
        key = " ".join(words)
        entries = self._entries.get(key, ())
        if (spelling, name) not in entries:
            self._entries[key] = (*entries, (spelling, name))
        self._beginnings.update(" ".join(words[:count]) for count in range(1, len(words)))

    def find_all(self, text: str) -> Iterator[Match]:
        """Every match, overlapping or not, in the order of their ends and then of their starts."""
        has_capitals = not text.islower()
        begun: list[tuple[int, str]] = []
        for found in _WORD.finditer(text):
            word = _folded(found[0])
            candidates = [(start, f"{key} {word}") for start, key in begun]
            candidates.append((found.start(), word))
            begun = [each for each in candidates if each[1] in self._beginnings]
            for start, key in candidates:
                if key not in self._entries:
                    continue
                written = text[start : found.end()]
                names = [
                    name
                    for spelling, name in self._entries[key]
                    if not has_capitals or _case_fits(written, spelling)
                ]
                if names:
                    yield Match(start, found.end(), tuple(dict.fromkeys(names)))


def longest(matches: Iterable[Match]) -> list[Match]:
    """The matches that lie inside no other, in order. Of two that cross, the first is kept."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.start, -match.end)):
        if not kept or match.start >= kept[-1].end:
            kept.append(match)
    return kept


def closest(subjects: list[Span], objects: list[Span]) -> tuple[Span, Span] | None:
    """The subject and object with the least text between them, or None if they all overlap."""
    is_subject = set(subjects).__contains__
    is_object = set(objects).__contains__
    pairs = []
    for first, second in pairwise(sorted({*subjects, *objects})):
        gap = second[0] - first[1]
        if gap >= 0 and is_subject(first) and is_object(second):
            pairs.append((gap, (first, second)))
        elif gap >= 0 and is_object(first) and is_subject(second):
            pairs.append((gap, (second, first)))
    return min(pairs)[1] if pairs else None


def name_key(spelling: str) -> str:
    """The same for all the spellings that the matcher may take for one another."""
    return " ".join(_words_of(spelling))


def _words_of(spelling: str) -> list[str]:
    return [_folded(word) for word in _WORD.findall(spelling)]


def _folded(word: str) -> str:
    if word.isalnum():  # Most words, which need none of the steps below.
        return unicodedata.normalize("NFKC", word).casefold()
    plain = unicodedata.normalize("NFKC", _NOT_SPELLING.sub("", word))
    return plain.translate(_PLAIN_PUNCTUATION).casefold()


def _case_fits(written: str, spelling: str) -> bool:
    """Case counts only where it tells a name from a common word, as in "Apple" and "apple"."""
    if written.islower():
        return spelling.islower()
    if spelling.isupper() and len(spelling) <= _LONGEST_ACRONYM:
        return written.isupper()
    return True
