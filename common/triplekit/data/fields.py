"""Taking values out of a parsed record, with a plain message when one is missing or wrong."""

import json
import math
import re
import reprlib
from typing import Any

from triplekit.data.columns import column_key
from triplekit.data.sources import BrokenRecord, has_surrogate

MODEL_LABELLED = "model-labelled by "

Json = dict[str, Any]

_THOUSANDS = re.compile(r"\d[.,]000\s*$")  # A thousand, or one with three decimals.


def wrong(name: str, expected: str, value: Any) -> BrokenRecord:
    if value is None:
        return BrokenRecord(f'"{name}" is missing; it should be {expected}')
    return BrokenRecord(f'"{name}" should be {expected}, not {reprlib.repr(value)}')


def as_string(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise wrong(name, "a string", value)
    if has_surrogate(value):
        raise BrokenRecord(f'"{name}" holds a lone surrogate, such as half an emoji. Remove it')
    return value


def as_name(value: Any, name: str) -> str:
    """The name of an entity, relation or type. A year may have been saved as a number."""
    if type(value) is str and value.isascii():
        return value
    value = _without_point(value)
    is_number = type(value) is int or (type(value) is float and math.isfinite(value))
    return str(value) if is_number else as_string(value, name)


def as_offset(value: Any, name: str) -> int | None:
    if type(value) is int:
        return value
    if _is_blank(value):
        return None
    number = _number(value)
    if not number.is_integer() or _THOUSANDS.search(str(value)):
        raise wrong(name, "a whole number without separators", value)
    return int(number)


def as_id(value: Any) -> str | int | None:
    value = _without_point(value)
    if value is None or type(value) is int:
        return value
    return as_string(value if isinstance(value, str) else json.dumps(value), "id")


def raw_id(item: Json, own_key: str = "id") -> Any:
    """The value of "id", spelled in any way that a table's header may be, or else of `own_key`."""
    if "id" in item:
        return item["id"]
    return item.get(next((key for key in item if column_key(key) == "id"), own_key))


def is_tokenized(item: Json) -> bool:
    return item.get("tokenized") is True


def provenance(item: Json) -> str | None:
    """Our own mark on model-labelled data. Other programs use the key for other things."""
    value = item.get("provenance")
    if isinstance(value, str) and value.startswith(MODEL_LABELLED):
        return value
    return None


def is_partial(item: Json) -> bool:
    """Tables and annotation tools may hand the mark back as a string or a number."""
    value = item.get("partial")
    word = "" if value is None else str(value).strip().lower()
    if word not in ("true", "1", "1.0", "false", "0", "0.0", "", "nan"):
        raise wrong("partial", "true or false", value)
    return word in ("true", "1", "1.0")


def pages(item: Json, text: str) -> tuple[int, ...]:
    """Where each page starts. Other data uses this key too, for a count or a citation's range."""
    starts = item.get("pages")
    if not isinstance(starts, list) or any(type(start) is not int for start in starts):
        return ()
    if starts[:1] != [0] or starts != sorted(starts) or starts[-1] > len(text):
        return ()
    return tuple(starts)


def string(item: Json, key: str) -> str:
    return as_string(item.get(key), key)


def name(item: Json, key: str) -> str:
    return as_name(item.get(key), key)


def optional_name(item: Json, key: str) -> str | None:
    return None if item.get(key) is None else name(item, key)


def offset(item: Json, key: str) -> int | None:
    return as_offset(item.get(key), key)


def score(item: Json) -> float | None:
    value = item.get("score")
    if _is_blank(value):
        return None
    number = _number(value)
    if not math.isfinite(number):
        raise wrong("score", "a number", value)
    return number


def sequence(item: Json, key: str) -> list[Any]:
    """A list; an empty one where the key is absent or null."""
    value = item.get(key)
    if value is not None and not isinstance(value, list):
        raise wrong(key, "a list", value)
    return value or []


def objects(item: Json, key: str) -> list[Json]:
    return as_objects(sequence(item, key), key)


def as_objects(values: list[Any], name: str) -> list[Json]:
    for value in values:
        if not isinstance(value, dict):
            raise wrong(name, "a list of objects", [value])
    return values


def lists(item: Json, key: str) -> list[list[Any]]:
    values = sequence(item, key)
    for value in values:
        if not isinstance(value, list):
            raise wrong(key, "a list of lists", [value])
    return values


def span(item: Json, key: str) -> tuple[int | None, int | None]:
    edges = sequence(item, key) or [None, None]
    if len(edges) != 2:
        raise wrong(key, "[start, end]", edges)
    return as_offset(edges[0], key), as_offset(edges[1], key)


def mapping(item: Json, key: str) -> Json:
    value = item.get(key)
    if value is not None and not isinstance(value, dict):
        raise wrong(key, "an object", value)
    return value or {}


def _is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _number(value: Any) -> float:
    try:
        return float(str(value).replace(",", "."))
    except ValueError:
        return math.nan


def _without_point(value: Any) -> Any:
    """pandas writes 12 as 12.0 in a column that has gaps."""
    return int(value) if type(value) is float and value.is_integer() else value
