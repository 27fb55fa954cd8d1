"""The items of a JSON Lines file or a JSON array, each with its place, in flat memory."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from triplekit.data import sources
from triplekit.data.sources import BrokenRecord, Rejected, Source, UnreadableFile

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}

_BLOCK = 2**20  # Characters of an array to read at once.
_DECODER = json.JSONDecoder(strict=False)  # A raw tab inside a string has only one meaning.
_SPACE = re.compile(r"[\s\ufeff]*")  # Files joined with `cat` keep their byte order marks.
# Prose may open with a bracket too, as in "[1] Smith", so the first key or string has to follow.
_OPENING = re.compile(
    r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*("([^"\\]|\\.)*"\s*[,\]]\s*("|$)|\]\s*$)'
)


class Item(NamedTuple):
    place: str
    value: Any
    raw: str


def looks_like_json(source: Source) -> bool:
    """For a source whose suffix does not say. Its first line may be broken."""
    starts = [source.head, *islice(source.opening.values(), 3)]
    return source.head.lstrip().startswith(("{", "[")) and any(map(_OPENING.match, starts))


def read_items(source: Source) -> Iterator[Item | Rejected]:
    """JSON Lines goes on after a broken line. An array cannot, and raises."""
    items = _read_lines(source) if _is_one_a_line(source) else _read_values(source)
    for item in items:
        match item:
            # What the server answers with.
            case Item(value={"records": list(records), **others}) if not others:
                for number, value in enumerate(records, 1):
                    yield Item(f"{item.place}, item {number}", value, json.dumps(value))
            case _:
                yield item


def _is_one_a_line(source: Source) -> bool:
    """Many tools name JSON Lines ".json", so this goes by the first two lines."""
    first, second, *_ = (*source.opening.values(), "", "")
    first = first.strip()
    if first.startswith("["):  # An array, unless it is only a stray first line.
        return first.endswith("]") and second.startswith("{")
    is_open = first.startswith("{") and not first.endswith("}")
    return not (is_open and second.startswith((" ", "\t", '"', "}")))


def _read_lines(source: Source) -> Iterator[Item | Rejected]:
    for number, line in source.lines():
        if raw := line.strip().removeprefix("\ufeff"):
            try:
                sources.check_decoded(raw)
                yield Item(source.place(number), _DECODER.decode(raw), raw)
            except (BrokenRecord, ValueError, RecursionError) as error:
                yield Rejected(source.place(number), _describe(error), raw)


def _read_values(source: Source) -> Iterator[Item]:
    """Each element of a top-level array, and each other top-level value."""
    stream = _Stream(source)
    while stream.peek():
        if not stream.take("["):
            yield stream.next_item()
            continue
        while not stream.take("]"):
            yield stream.next_item()
            if not stream.take(",") and stream.peek() != "]":
                reason = "this is not valid JSON (Expecting ',' or ']'). Mend it"
                raise UnreadableFile(source.place(stream.line), reason)


class _Stream:
    """Feeds the decoder of JSON Lines a block at a time, so that both layouts read alike."""

    def __init__(self, source: Source) -> None:
        self.line = 1
        self._source = source
        self._text = ""
        self._position = 0
        self._count = 0

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while True:
            self._advance(_SPACE.match(self._text, self._position).end())  # type: ignore[union-attr]
            if self._position < len(self._text) or not self._read_more():
                return self._text[self._position : self._position + 1]

    def take(self, character: str) -> bool:
        """Passes over `character`, if it comes next."""
        is_next = self.peek() == character
        self._position += is_next
        return is_next

    def next_item(self) -> Item:
        self.peek()
        self._count += 1
        place = f"{self._source.place(self.line)}, record {self._count}"
        try:
            value, end = self._decode()
        except UnreadableFile:
            raise
        except (ValueError, RecursionError) as error:
            self._advance(getattr(error, "pos", self._position))
            raise UnreadableFile(self._source.place(self.line), _describe(error)) from error
        raw = self._text[self._position : end]
        sources.check_length(len(raw), "record", place)
        with sources.reading_at(place):
            sources.check_decoded(raw)
        self._advance(end)
        return Item(place, value, raw)

    def _decode(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                # The block may end in a string, or in a token such as "-Infinity".
                is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._text) - 16
                if not (is_cut and self._read_more()):
                    raise

    def _advance(self, position: int) -> None:
        self.line += self._text.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        unread = len(self._text) - self._position
        sources.check_length(unread, "record", self._source.place(self.line))
        if more := self._source.file.read(max(_BLOCK, unread)):  # Doubling keeps it linear.
            self._text = self._text[self._position :] + more
            self._position = 0
        return bool(more)


def _describe(error: Exception) -> str:
    if isinstance(error, BrokenRecord):
        return str(error)
    if isinstance(error, json.JSONDecodeError):
        near = error.doc[max(error.pos - 20, 0) : error.pos + 20]
        cause = error.msg.removesuffix(" at")
        return f"this is not valid JSON ({cause} near {near!r}). Mend or remove it"
    return "the JSON is nested too deeply or has a number with thousands of digits. Mend it"
