"""Turning the offsets that a file gives into offsets that select the entity."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from triplekit.ledger import Ledger
from triplekit.records import Entity, Span

UNTYPED = "UNTYPED"  # Written for tools that need a label on every span.
_PLACEHOLDER_TYPES = {"", "DEFAULT", UNTYPED}

Counting = Callable[[int], int]  # From an offset as some tool counts it to one in code points.

_ASTRAL = "[\U00010000-\U0010ffff]"
_INSIDE_WORD = re.compile(
    r"[^\W_\u0e00-\U0010ffff]{2}"
)  # From Thai on, few scripts put spaces between words.
_GAP = (
    r"(?:\s|\\n)+"  # brat quotes a line break as a space, and Label Studio as a backslash and an n.
)


@dataclass(frozen=True, slots=True)
class Mention:
    """An entity as a file gives it: a quote, offsets or both. `problem` says why it cannot be used."""

    quote: str | None = None
    start: int | None = None
    end: int | None = None
    type: str | None = None
    problem: str | None = None
    counts_utf16: bool = (
        False  # What the tool is known to do. Files made for it by scripts may differ.
    )

    def describe(self, text: str) -> str:
        if self.quote is not None or self.start is None or self.end is None:
            return self.quote or "?"
        return text[self.start : self.end] or f"{self.start}-{self.end}"


class SpanFinder:
    """Finds the entities of one text, and counts each repair once however many triples share the entity."""

    def __init__(self, text: str, mentions: Sequence[Mention], ledger: Ledger) -> None:
        self.text = text
        self._mentions = mentions
        self._ledger = ledger
        self._found: dict[Mention, Entity | str] = {}

    def find(self, mention: Mention, place: str) -> Entity | str:
        """The entity, or the reason why there is none."""
        if mention not in self._found:
            self._found[mention] = mention.problem or self._find(mention, place)
        return self._found[mention]

    def _find(self, mention: Mention, place: str) -> Entity | str:
        quote, start, end = mention.quote, mention.start, mention.end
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
            return self._trim(quote, None, mention, place)
        else:
            return "an entity has neither text nor offsets"
        selected = self.text[span[0] : span[1]]
        if span != given:
            detail = f"{selected!r} from {given[0]}-{given[1]} to {span[0]}-{span[1]}"
            self._ledger.add(
                "repaired", "an entity's offsets were shifted, and were moved to fit", place, detail
            )
        return self._trim(selected, span[0], mention, place)

    def _trim(self, selected: str, start: int | None, mention: Mention, place: str) -> Entity | str:
        name = selected.strip()
        if not name:
            return "an entity is empty"
        if name != selected:
            self._ledger.add(
                "repaired", "space around an entity was trimmed", place, repr(selected)
            )
        type_ = (mention.type or "").strip()
        kept_type = None if type_ in _PLACEHOLDER_TYPES else type_
        if start is None:
            return Entity(name, type=kept_type)
        start += selected.index(name)
        return Entity(name, start, start + len(name), kept_type)

    def _find_quote(self, quote: str, given: Span) -> Span | None:
        # A shift that a way of counting explains is undone exactly, even past a nearer occurrence.
        for counting in self._countings:
            start = counting(given[0])
            for span in ((start, counting(given[1])), (start, start + len(quote))):
                if self._selects(span, quote):
                    return span
        name, near = quote.strip(), min(max(given[0], 0), len(self.text))
        starts = (self.text.rfind(name, 0, near + len(name)), self.text.find(name, near))
        spans = [(start, start + len(name)) for start in starts if start >= 0]
        if not spans:
            spans = [
                match.span()
                for match in re.finditer(_GAP.join(map(re.escape, _words(quote))), self.text)
            ]
        return min(spans, key=lambda span: abs(span[0] - near), default=None)

    def _is_inside(self, span: Span) -> bool:
        return 0 <= span[0] < span[1] <= len(self.text)

    def _selects(self, span: Span, quote: str) -> bool:
        selected = self.text[span[0] : span[1]]
        return self._is_inside(span) and (selected == quote or _words(selected) == _words(quote))

    @cached_property
    def _countings(self) -> list[Counting]:
        """The ways in which tools count this text: code points, UTF-16 units, CRLF as one, or both. Likeliest first."""
        patterns = [pattern for pattern in (_ASTRAL, "\r\n") if re.search(pattern, self.text)]
        if len(patterns) == 2:
            patterns.append("|".join(patterns))
        countings = [_counting(self.text, pattern) for pattern in patterns]
        is_utf16 = _ASTRAL in patterns and any(mention.counts_utf16 for mention in self._mentions)
        countings.insert(1 if is_utf16 else 0, lambda offset: offset)
        return countings

    @cached_property
    def _likeliest_counting(self) -> Counting:
        """With no quote to go by, the way of counting under which most entities are whole words. Ties go first."""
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


def _words(quote: str) -> list[str]:
    return quote.replace("\\n", " ").split() or [quote]


def _counting(text: str, pattern: str) -> Counting:
    """Undoes a count in which each CRLF that `pattern` matches is one unit and each emoji two."""
    positions, shifts = [], [0]
    for match in re.finditer(pattern, text):
        positions.append(match.start() - shifts[-1])
        shifts.append(shifts[-1] + (1 if match[0] == "\r\n" else -1))
    return lambda offset: offset + shifts[bisect_left(positions, offset)]
