"""Typed settings. Each field is also a flag of `train`, a keyword of `triplekit.train` and an entry of config.json."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from triplekit.errors import InputError


def setting(
    default: Any, about: str, *, low: float = 0, high: float = math.inf, choices: Sequence[str] | None = None
) -> Any:
    """A field of a `Settings` class. A number must lie from `low` to `high`."""
    return dataclasses.field(default=default, metadata={"about": about, "low": low, "high": high, "choices": choices})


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
                raise InputError(f"{flag(field.name)} takes a value of type {kind.__name__}, not {value!r}.")
            if limits["choices"] and value not in limits["choices"]:
                raise InputError(f"{flag(field.name)} is one of {', '.join(limits['choices'])}, not {value!r}.")
            if kind in (int, float) and not limits["low"] <= value <= limits["high"]:
                upper = "" if limits["high"] == math.inf else f" and at most {limits['high']}"
                raise InputError(f"{flag(field.name)} must be at least {limits['low']}{upper}, not {value}.")

    @classmethod
    def names(cls) -> set[str]:
        return {field.name for field in dataclasses.fields(cls)}
