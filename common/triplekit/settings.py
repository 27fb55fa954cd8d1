"""Typed settings.

Each field is also a flag of `train`, a keyword of `triplekit.train` and an entry of config.json.
"""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from triplekit.errors import InputError


def setting(
    default: Any,
    about: str,
    *,
    low: float = 0,
    high: float = math.inf,
    choices: Sequence[str] | None = None,
    unsaved: Any = None,
) -> Any:
    """A field of a `Settings` class. A number must lie from `low` to `high`.

    `unsaved` is the value for a run from before the setting existed, where the default would not
    suit its weights.
    """
    metadata = {"about": about, "low": low, "high": high, "choices": choices, "unsaved": unsaved}
    return dataclasses.field(default=default, metadata=metadata)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def value_type(field: dataclasses.Field[Any]) -> Any:
    """`int` for a field declared as `int` or as `int | None`."""
    return getattr(field.type, "__args__", [field.type])[0]


def _problem(field: dataclasses.Field[Any], value: Any) -> str | None:
    """What is wrong with a value, in words that follow the setting's name."""
    if value is None and field.default is None:
        return None
    kind = value_type(field)
    accepted = (int, float) if kind is float else kind
    # To Python, True is an int.
    if not isinstance(value, accepted) or (isinstance(value, bool) and kind is not bool):
        return f"takes a value of type {kind.__name__}, not {value!r}"
    choices = field.metadata["choices"]
    if choices and value not in choices:
        return f"is one of {', '.join(choices)}, not {value!r}"
    low = field.metadata["low"]
    high = field.metadata["high"]
    if kind in (int, float) and not low <= value <= high:
        upper = "" if high == math.inf else f" and at most {high}"
        return f"must be at least {low}{upper}, not {value}"
    return None


@dataclass(frozen=True)
class Settings:
    """The base of a dataclass whose fields are made with `setting`. It checks their values."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if problem := _problem(field, getattr(self, field.name)):
                raise InputError(f"{flag(field.name)} {problem}.")

    @classmethod
    def names(cls) -> set[str]:
        return {field.name for field in dataclasses.fields(cls)}

    @classmethod
    def from_saved(cls, values: dict[str, Any], place: str = "") -> Self:
        """The settings that a run recorded.

        Args:
            values: The entries of config.json.
            place: What goes before a key in a message, such as "model_config.".
        """
        if unknown := values.keys() - cls.names():
            raise InputError(f"{place}{min(unknown)} is not a known key")
        complete = dict(values)
        for field in dataclasses.fields(cls):
            if field.name in values:
                if problem := _problem(field, values[field.name]):
                    raise InputError(f"{place}{field.name} {problem}")
            elif field.metadata["unsaved"] is not None:
                complete[field.name] = field.metadata["unsaved"]
        return cls(**complete)
