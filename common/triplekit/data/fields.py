"""Taking values out of a parsed record, with a plain message when one is missing or of the wrong kind."""

import json
import math
import re
import reprlib
from typing import Any

from triplekit.data.sources import BrokenRecord, has_surrogate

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
    """The name of an entity, relation or type. A year or a count may have been saved as a number."""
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
    values = sequence(item, key)
    for value in values:
        if not isinstance(value, dict):
            raise wrong(key, "a list of objects", [value])
    return values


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
