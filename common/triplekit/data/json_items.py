"""The items of a JSON Lines file or a JSON array, each with its place."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from triplekit.data import sources
from triplekit.data.sources import BrokenRecord, Lines, Rejected, UnreadableFile, check_decoded

JSON_SUFFIXES = {".json", ".jsonl", ".ndjson"}
MAX_ARRAY_CHARACTERS = 1_000_000_000

_DECODER = json.JSONDecoder(strict=False)  # A raw tab inside a string has only one meaning.
_SPACE = re.compile(r"[\s\ufeff]*")
_JSON_OPENING = re.compile(
    r'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:|\s*\[\s*("([^"\\]|\\.)*"\s*[,\]]\s*("|$)|\]\s*$)'
)


class Item(NamedTuple):
    place: str
    value: Any
    raw: str


def looks_like_json(lines: Lines) -> bool:
    """Prose may open with a bracket too, as in "[1] Smith", so the first key or string has to follow."""
    first = "".join(lines.peek(1))[:10_000]
    if not first.lstrip().startswith(("{", "[")):
        return False
    if _JSON_OPENING.match(first):
        return True
    opening = [
        line[:10_000] for line in lines.peek(3)
    ]  # It may be indented, or its first line may be broken.
    return any(_JSON_OPENING.match(text) for text in ("".join(opening), *opening))


def read_items(lines: Lines) -> Iterator[Item | Rejected]:
    items = _read_lines(lines) if _is_one_a_line(lines) else _read_whole(lines)
    opening = list(islice(items, 1))
    if opening and isinstance(opening[0], Item) and (inner := _unwrap(opening[0].value)):
        opening.extend(islice(items, 1))
        if len(opening) == 1:  # Only the file's sole object can be a wrapper.
            for number, value in enumerate(inner, 1):
                yield Item(
                    f"{lines.name}, record {number}", value, json.dumps(value, ensure_ascii=False)
                )
            return
    yield from chain(opening, items)


def _unwrap(value: Any) -> list[Any] | None:
    """The records inside {"records": [...]}, which the server answers with, or {"data": [...]}."""
    if isinstance(value, dict) and "text" not in value:
        for key in ("records", "data"):
            if isinstance(value.get(key), list) and all(
                isinstance(inner, dict) for inner in value[key]
            ):
                return value[key]
    return None


def _is_one_a_line(lines: Lines) -> bool:
    first = lines.peek(1)[0].strip()
    if first.startswith("["):  # An array, unless it is only a stray first line.
        return first.endswith("]") and lines.peek(2)[-1].startswith("{")
    if not first.startswith("{") or first.endswith("}"):
        return True
    # Either an indented object opens here, or the first of many lines is broken.
    return not lines.peek(2)[-1].startswith((" ", "\t", '"', "}"))


def _read_lines(lines: Lines) -> Iterator[Item | Rejected]:
    for line in lines:
        raw = line.strip().removeprefix(
            "\ufeff"
        )  # Files joined with `cat` keep their byte order marks.
        if not raw:
            continue
        try:
            check_decoded(raw)
            yield Item(lines.place(), _DECODER.decode(raw), raw)
        except BrokenRecord as error:
            yield Rejected(lines.place(), str(error), raw)
        except (ValueError, RecursionError) as error:
            yield Rejected(lines.place(), _describe(error), raw)


def _read_whole(lines: Lines) -> Iterator[Item]:
    text = lines.whole(MAX_ARRAY_CHARACTERS)
    if "\n" not in text:
        text = text.replace("\r", "\n")
    line, counted = 1, 0
    try:
        for number, (value, start, end) in enumerate(_values(text), 1):
            line, counted = line + text.count("\n", counted, start), start
            if end - start > sources.MAX_CHARACTERS:
                raise UnreadableFile(
                    lines.place(line), sources.too_long("record", sources.MAX_CHARACTERS)
                )
            yield Item(f"{lines.place(line)}, record {number}", value, text[start:end])
    except UnreadableFile:
        raise
    except (ValueError, RecursionError) as error:
        raise UnreadableFile(
            lines.place(getattr(error, "lineno", line)), _describe(error)
        ) from error


def _values(text: str) -> Iterator[tuple[Any, int, int]]:
    """Each element of a top-level array, and each other top-level value, with its start and end."""

    def skip_space(position: int) -> int:
        return _SPACE.match(text, position).end()  # type: ignore[union-attr]

    position, in_array = skip_space(0), False
    while position < len(text) or in_array:
        if text.startswith("]" if in_array else "[", position):
            position, in_array = skip_space(position + 1), not in_array
            continue
        value, end = _DECODER.raw_decode(text, position)
        yield value, position, end
        position = skip_space(end)
        if in_array and not text.startswith("]", position):
            if not text.startswith(",", position):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
            position = skip_space(position + 1)


def _describe(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). Mend or remove it"
    return "the JSON is nested too deeply or holds a number with thousands of digits. Mend or remove it"
