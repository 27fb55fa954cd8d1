"""Finding the place of a label that gives its entities as strings."""

import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Literal

import ahocorasick
import regex

from triplekit.records import Entity, Record, Span, Triple

MentionRule = Literal["closest", "first"]

# The scripts that put no spaces between words, and a letter, mark or digit of any other.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--{_UNSPACED}]"
_INSIDE_WORD = regex.compile(f"(?<={_WORD})(?={_WORD})", regex.V1)

# A line wrap inside such a script, any other space, or a character with its accents.
_UNIT = regex.compile(rf"(?P<wrap>(?<={_UNSPACED})\r?\n(?={_UNSPACED}))|(?P<space>\s+)|\S\p{{M}}*")


class MentionFinder:
    """Finds many names in one text, in time that grows with the text plus the names.

    Args:
        text: The text to search.
        names: Every name that will be asked for.
    """

    def __init__(self, text: str, names: Iterable[str]) -> None:
        self._text = text
        self._names = set(names)
        self._pairs: dict[tuple[Entity, Entity], tuple[Span, Span]] = {}

    @classmethod
    def of(cls, record: Record) -> MentionFinder:
        """A finder for those of the record's entities that have no offsets."""
        return cls(record.text, (each.text for each in record.mentions() if each.start is None))

    def places(self, name: str) -> list[Span]:
        """Every (start, end) of `name`, in order.

        Matches inside a word count only if there is no whole-word match. A spelling that differs in
        its white space, or in how its accents are encoded, counts only if there is no exact one.
        """
        return self._exact.get(name) or self._similar.get(name, [])

    def locate(self, triple: Triple, rule: MentionRule = "closest") -> Triple | None:
        """The triple with offsets on both entities, or None if one is not in the text."""
        subjects = self._places_of(triple.subject)
        objects = self._places_of(triple.object)
        if not subjects or not objects:
            return None
        spans = (subjects[0], objects[0])
        if rule == "closest" and len(subjects) + len(objects) > 2:
            pair = (triple.subject, triple.object)
            if pair not in self._pairs:
                self._pairs[pair] = closest_pair(_neighbours(subjects, objects)) or spans
            spans = self._pairs[pair]
        return replace(
            triple,
            subject=self.placed(triple.subject, spans[0]),
            object=self.placed(triple.object, spans[1]),
        )

    def placed(self, entity: Entity, span: Span) -> Entity:
        """The entity at `span`, spelled as it is there. Given offsets are kept."""
        if entity.start is not None and entity.end is not None:
            return entity
        start, end = span
        return Entity(self._text[start:end], start, end, entity.type, entity.id)

    def _places_of(self, entity: Entity) -> list[Span]:
        if entity.start is not None and entity.end is not None:
            return [entity.span]
        return self.places(entity.text)

    @cached_property
    def _exact(self) -> dict[str, list[Span]]:
        found = _search(self._text, self._names)
        return {name: self._whole_words_if_any(spans) for name, spans in found.items()}

    @cached_property
    def _similar(self) -> dict[str, list[Span]]:
        folded_text = _FoldedText(self._text)
        folded_names = {name: "".join(unit for _, unit in _fold(name)) for name in self._names}
        found = _search(folded_text.text, set(folded_names.values()))
        return {
            name: self._whole_words_if_any(filter(None, map(folded_text.original, found[folded])))
            for name, folded in folded_names.items()
        }

    def _whole_words_if_any(self, spans: Iterable[Span]) -> list[Span]:
        words: list[Span] = []
        parts: list[Span] = []
        for start, end in spans:
            if _INSIDE_WORD.match(self._text, start) or _INSIDE_WORD.match(self._text, end):
                parts.append((start, end))
            else:
                words.append((start, end))
        return words or parts


def find_mentions(text: str, name: str) -> list[Span]:
    """`MentionFinder.places`, for one name."""
    return MentionFinder(text, [name]).places(name)


def locate(text: str, triple: Triple, rule: MentionRule = "closest") -> Triple | None:
    """`MentionFinder.locate`, for one triple."""
    return MentionFinder.of(Record(text, (triple,))).locate(triple, rule)


def closest_pair(pairs: Iterable[tuple[Span, Span]]) -> tuple[Span, Span] | None:
    """The pair with the least text between its spans, or None if all pairs overlap.

    A mention of its own is likelier to be meant than one inside the other entity.
    """
    gaps = ((max(pair)[0] - min(pair)[1], pair) for pair in pairs)
    _, pair = min(((gap, pair) for gap, pair in gaps if gap >= 0), default=(0, None))
    return pair


def _neighbours(subjects: list[Span], objects: list[Span]) -> Iterator[tuple[Span, Span]]:
    """Each mention of the rarer name, with the other's nearest before it and after it."""
    if len(objects) < len(subjects):
        for object_, subject in _neighbours(objects, subjects):
            yield subject, object_
        return
    for subject in subjects:
        before = bisect_right(objects, subject[0], key=lambda span: span[1]) - 1
        after = bisect_left(objects, subject[1], key=lambda span: span[0])
        for index in (before, after):
            if 0 <= index < len(objects):
                yield subject, objects[index]


def _search(text: str, names: set[str]) -> dict[str, list[Span]]:
    found: dict[str, list[Span]] = defaultdict(list)
    automaton = ahocorasick.Automaton()
    for name in names:
        automaton.add_word(name, name)
    if len(automaton):
        automaton.make_automaton()
        for last, name in automaton.iter(text):
            found[name].append((last + 1 - len(name), last + 1))
    return found


def _fold(text: str) -> Iterator[tuple[Span, str]]:
    """The text's units, each with the spelling in which its variants are equal."""
    for unit in _UNIT.finditer(text):
        if unit.lastgroup == "space":
            yield unit.span(), " "
        elif unit.lastgroup != "wrap":
            yield unit.span(), unicodedata.normalize("NFD", unit[0])


class _FoldedText:
    """A text after `_fold`, and the way back to its offsets."""

    def __init__(self, text: str) -> None:
        self._starts = array("q")
        self._ends = array("q")
        self._edges = array("q", [0])  # Of the units, in the folded text.
        units = []
        for (start, end), unit in _fold(text):
            self._starts.append(start)
            self._ends.append(end)
            self._edges.append(self._edges[-1] + len(unit))
            units.append(unit)
        self.text = "".join(units)

    def original(self, span: Span) -> Span | None:
        """None if the span ends inside a unit, as "Rome" does in "Romé"."""
        first = bisect_left(self._edges, span[0])
        stop = bisect_left(self._edges, span[1])
        if (self._edges[first], self._edges[stop]) != span:
            return None
        return self._starts[first], self._ends[stop - 1]
