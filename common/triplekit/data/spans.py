"""Turning the offsets that a file gives into offsets that select the entity."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from triplekit.ledger import Ledger
from triplekit.records import Entity, Span
from triplekit.text.mentions import MentionFinder

UNTYPED = "UNTYPED"  # Written for tools that need a label on every span.
_PLACEHOLDER_TYPES = {"", "DEFAULT", UNTYPED}

Counting = Callable[[int], int]  # From an offset as some tool counts it to one in code points.

_SHORT_TEXT = 5000  # Searching one for each name is quicker than indexing it.
_ASTRAL = "[\U00010000-\U0010ffff]"
# From Thai on, few scripts put spaces between words.
_INSIDE_WORD = re.compile(r"[^\W_\u0e00-\U0010ffff]{2}")


@dataclass(frozen=True, slots=True)
class Mention:
    """An entity as a file gives it: a quote, offsets or both.

    Args:
        quote: Its text, if the file repeats it.
        start: The offset of its first character.
        end: The offset after its last.
        type: Its type.
        id: What it shares with the other mentions of the same thing.
        problem: Why it cannot be used.
        counts_utf16: What the tool is known to do. Files made for it by scripts may differ.
    """

    quote: str | None = None
    start: int | None = None
    end: int | None = None
    type: str | None = None
    id: str | int | None = None
    problem: str | None = None
    counts_utf16: bool = False

    def describe(self, text: str) -> str:
        if self.quote is not None or self.start is None or self.end is None:
            return self.quote or "?"
        return text[self.start : self.end] or f"{self.start}-{self.end}"


class SpanFinder:
    """Finds the entities of one text, and counts a repair once however many triples share it."""

    def __init__(self, text: str, mentions: Sequence[Mention], ledger: Ledger) -> None:
        self.text = text
        self._mentions = mentions
        self._ledger = ledger
        self._found: dict[Mention, Entity | str] = {}

    def find(self, mention: Mention, place: str) -> Entity | str:
        """The entity, or the reason why there is none."""
        found = self._found.get(mention)
        if found is None:
            found = self._found[mention] = mention.problem or self._find(mention, place)
        return found

    def _find(self, mention: Mention, place: str) -> Entity | str:
        quote = mention.quote
        start = mention.start
        end = mention.end
        if quote is not None and not quote.strip():
            return "an entity is empty"
        if quote is not None and start is not None:
            given = (start, start + len(quote) if end is None else end)
            span = self._find_quote(quote, given)
            if span is None:
                return "an entity's quoted text is not in the text"
        elif start is not None and end is not None:
            given = (start, end)
            span = (self._likeliest_counting(start), self._likeliest_counting(end))
            if not self._is_inside(span):
                return "an entity's offsets select nothing or lie outside the text"
        elif quote is not None:
            return self._trim(self._as_in_text(quote, place), None, mention, place)
        else:
            return "an entity has neither text nor offsets"
        selected = self.text[span[0] : span[1]]
        if span != given:
            detail = f"{selected!r} from {given[0]}-{given[1]} to {span[0]}-{span[1]}"
            self._repair("an entity's offsets were shifted, and were moved to fit", place, detail)
        return self._trim(selected, span[0], mention, place)

    def _repair(self, reason: str, place: str, detail: str) -> None:
        self._ledger.add("repaired", reason, place, detail, "entity")

    def _as_in_text(self, quote: str, place: str) -> str:
        """A prediction has the text's spelling, so a label must have it too."""
        if len(self.text) < _SHORT_TEXT and quote in self.text:
            return quote
        places = self._names.places(quote.strip())
        if not places:
            return quote
        start, end = places[0]
        spelling = self.text[start:end]
        if spelling == quote.strip():
            return quote
        self._repair("an entity took the text's own spacing or accents", place, ascii(spelling))
        return spelling

    def _trim(self, selected: str, start: int | None, mention: Mention, place: str) -> Entity | str:
        name = selected.strip()
        if not name:
            return "an entity is empty"
        if name != selected:
            self._repair("space around an entity was trimmed", place, repr(selected))
        type_ = (mention.type or "").strip()
        kept_type = None if type_ in _PLACEHOLDER_TYPES else type_
        if start is None:
            return Entity(name, type=kept_type, id=mention.id)
        start += selected.index(name)
        return Entity(name, start, start + len(name), kept_type, mention.id)

    def _find_quote(self, quote: str, given: Span) -> Span | None:
        # A shift that a way of counting explains is undone exactly, even past a nearer occurrence.
        for counting in self._countings:
            start = counting(given[0])
            for span in ((start, counting(given[1])), (start, start + len(quote))):
                if self._selects(span, quote):
                    return span
        places = self._names.places(quote.strip()) or self._names.places(_unescaped(quote))
        after = bisect_left(places, given)
        nearby = places[max(after - 1, 0) : after + 1]
        return min(nearby, key=lambda span: abs(span[0] - given[0]), default=None)

    @cached_property
    def _names(self) -> MentionFinder:
        quotes = [mention.quote for mention in self._mentions if mention.quote]
        return MentionFinder(self.text, [*map(str.strip, quotes), *map(_unescaped, quotes)])

    def _is_inside(self, span: Span) -> bool:
        return 0 <= span[0] < span[1] <= len(self.text)

    def _selects(self, span: Span, quote: str) -> bool:
        selected = self.text[span[0] : span[1]]
        return self._is_inside(span) and (selected == quote or _words(selected) == _words(quote))

    @cached_property
    def _countings(self) -> list[Counting]:
        """How tools count: code points, UTF-16 units, CRLF as one, or both. Likeliest first."""
        patterns = [pattern for pattern in (_ASTRAL, "\r\n") if re.search(pattern, self.text)]
        if len(patterns) == 2:
            patterns.append("|".join(patterns))
        countings = [_counting(self.text, pattern) for pattern in patterns]
        is_utf16 = _ASTRAL in patterns and any(mention.counts_utf16 for mention in self._mentions)
        countings.insert(1 if is_utf16 else 0, lambda offset: offset)
        return countings

    @cached_property
    def _likeliest_counting(self) -> Counting:
        """With no quote to go by, the counting that makes most entities whole words."""
        spans = {
            (m.start, m.end) for m in self._mentions if m.start is not None and m.end is not None
        }
        return max(
            self._countings,
            key=lambda count: sum(self._fit((count(a), count(b))) for a, b in spans),
        )

    def _fit(self, span: Span) -> int:
        if not self._is_inside(span):
            return -2
        start, end = span
        edges = (
            (self.text[start], self.text[start - 1 : start]),
            (self.text[end - 1], self.text[end : end + 1]),
        )
        return sum(
            not inner.isspace() and not _INSIDE_WORD.fullmatch(inner + outer)
            for inner, outer in edges
        )


def utf16_counting(text: str) -> Counting:
    """From an offset in code points to the one that JavaScript has for it."""
    positions = [match.start() for match in re.finditer(_ASTRAL, text)]
    return lambda offset: offset + bisect_left(positions, offset)


def _unescaped(quote: str) -> str:
    """brat quotes a line break as a space, and Label Studio as a backslash and an n."""
    return quote.replace("\\n", " ").strip()


def _words(quote: str) -> list[str]:
    return _unescaped(quote).split() or [quote]


def _counting(text: str, pattern: str) -> Counting:
    """Undoes a count in which each CRLF that `pattern` matches is one unit and each emoji two."""
    positions, shifts = [], [0]
    for match in re.finditer(pattern, text):
        positions.append(match.start() - shifts[-1])
        shifts.append(shifts[-1] + (1 if match[0] == "\r\n" else -1))
    return lambda offset: offset + shifts[bisect_left(positions, offset)]
