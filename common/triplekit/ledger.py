"""The account of every label that was lost or repaired on its way from a file to a model."""

import logging
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

logger = logging.getLogger(__name__)

# Lost: it cannot be used. Repaired: it is used with a change. Skipped: it is not meant as a label.
Outcome = Literal["lost", "repaired", "skipped"]
OUTCOMES: tuple[Outcome, ...] = ("lost", "repaired", "skipped")

# A detail is an entity's offsets, type or id, or a triple's score.
Kind = Literal["triple", "entity", "detail", "text"]


@dataclass(frozen=True, slots=True)
class Entry:
    """`reason` is a fixed phrase by which entries are counted; `detail` quotes the label."""

    outcome: Outcome
    reason: str
    place: str
    detail: str
    kind: Kind = "triple"


class Ledger:
    """Counts what happens to labels.

    Args:
        sink: Takes each entry. Without one, the entries are kept in `entries`.
    """

    def __init__(self, sink: Callable[[Entry], object] | None = None) -> None:
        self.entries: list[Entry] = []
        self._sink = sink or self.entries.append
        self._counts = Counter[tuple[Outcome, Kind, str]]()
        self._first: dict[tuple[Outcome, Kind, str], Entry] = {}

    def add(
        self, outcome: Outcome, reason: str, place: str, detail: str = "", kind: Kind = "triple"
    ) -> None:
        self.enter(Entry(outcome, reason, place, detail, kind))

    def enter(self, entry: Entry) -> None:
        key = (entry.outcome, entry.kind, entry.reason)
        self._counts[key] += 1
        self._first.setdefault(key, entry)
        self._sink(entry)

    def count(self, outcome: Outcome, kind: Kind | None = None) -> int:
        """The number of entries with this outcome, of one kind or of all."""
        return sum(
            count
            for (its_outcome, its_kind, _), count in self._counts.items()
            if its_outcome == outcome and kind in (None, its_kind)
        )

    def summary(self) -> list[str]:
        """One line for each reason, with its count and its first case."""
        lines = []
        for key, first in self._first.items():
            case = f"{first.place}: {first.detail}".removesuffix(": ")
            lines.append(f"{self._counts[key]} {first.outcome}: {first.reason}. First at {case}")
        return lines

    def warn(self) -> None:
        for line in self.summary():
            logger.warning(line)
