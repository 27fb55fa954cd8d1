"""Typed settings. Each field is also a flag of `train`, a keyword of `triplekit.train` and an entry of config.json."""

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

    `unsaved` is the value for a run from before the setting existed, where the default would not suit its weights.
    """
    metadata = {"about": about, "low": low, "high": high, "choices": choices, "unsaved": unsaved}
    return dataclasses.field(default=default, metadata=metadata)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def value_type(field: dataclasses.Field[Any]) -> Any:
    """`int` for a field declared as `int` or as `int | None`."""
    return getattr(field.type, "__args__", [field.type])[0]


@dataclass(frozen=True)
class Settings:
    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value, kind, limits = getattr(self, field.name), value_type(field), field.metadata
            if value is None and field.default is None:
                continue
            if not isinstance(value, (int, float) if kind is float else kind):
                raise InputError(
                    f"{flag(field.name)} takes a value of type {kind.__name__}, not {value!r}."
                )
            if limits["choices"] and value not in limits["choices"]:
                raise InputError(
                    f"{flag(field.name)} is one of {', '.join(limits['choices'])}, not {value!r}."
                )
            if kind in (int, float) and not limits["low"] <= value <= limits["high"]:
                upper = "" if limits["high"] == math.inf else f" and at most {limits['high']}"
                raise InputError(
                    f"{flag(field.name)} must be at least {limits['low']}{upper}, not {value}."
                )

    @classmethod
    def names(cls) -> set[str]:
        return {field.name for field in dataclasses.fields(cls)}

    @classmethod
    def from_saved(cls, values: dict[str, Any]) -> Self:
        unsaved = {field.name: field.metadata["unsaved"] for field in dataclasses.fields(cls)}
        return cls(**{name: value for name, value in unsaved.items() if value is not None} | values)
