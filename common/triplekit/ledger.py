"""The account of every label that was lost or repaired on its way from a file to a model."""

import logging
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal

logger = logging.getLogger(__name__)

Outcome = Literal["lost", "repaired", "skipped"]


@dataclass(frozen=True, slots=True)
class Entry:
    """`reason` is a fixed phrase by which entries are counted; `detail` quotes the label."""

    outcome: Outcome
    reason: str
    place: str
    detail: str


@dataclass
class Ledger:
    """Lost: a label cannot be used. Repaired: it is used with a change. Skipped: its annotator withdrew it."""

    entries: list[Entry] = field(default_factory=list)

    def add(self, outcome: Outcome, reason: str, place: str, detail: str = "") -> None:
        self.entries.append(Entry(outcome, reason, place, detail))

    def count(self, outcome: Outcome) -> int:
        return sum(entry.outcome == outcome for entry in self.entries)

    def summary(self) -> list[str]:
        """One line for each reason, with its count and its first case."""
        groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in self.entries:
            groups[entry.outcome, entry.reason].append(entry)
        return [
            f"{len(group)} {outcome}: {reason}. First at {group[0].place}: {group[0].detail}".removesuffix(
                ": "
            )
            for (outcome, reason), group in groups.items()
        ]

    def warn(self) -> None:
        for line in self.summary():
            logger.warning(line)
