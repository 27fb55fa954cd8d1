"""What a labelling job has done."""

from collections import Counter
from dataclasses import dataclass, field

from tabulate import tabulate

from triplekit.labelling.fact_table import Fact
from triplekit.records import Record

UNMATCHED_SHOWN = 10


@dataclass
class Report:
    """The counts of a job. `str` gives what the command prints.

    Args:
        texts: The records written.
        labelled_texts: Those with a triple.
        relations: The triples of each relation in the table or the schema, with zeros.
        rejected: The records, files and pieces of text that got no labels because of a fault.
        facts: The distinct facts in the table.
        unmatched: Those that matched no sentence.
        first_unmatched: The first few of them, each with the reason.
        dropped: The language model's triples that were left out, by reason.
    """

    texts: int = 0
    labelled_texts: int = 0
    relations: Counter[str] = field(default_factory=Counter)
    rejected: int = 0
    facts: int = 0
    unmatched: int = 0
    first_unmatched: list[tuple[Fact, str]] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)

    @property
    def triples(self) -> int:
        return self.relations.total()

    def add(self, record: Record) -> None:
        self.texts += 1
        self.labelled_texts += bool(record.triples)
        self.relations.update(triple.relation for triple in record.triples)

    def __str__(self) -> str:
        rows = [(name, f"{count:,}") for name, count in self.relations.most_common()]
        headers = ("relation", "triples")
        table = tabulate(rows, headers, colalign=("left", "right"), disable_numparse=True)
        lines = [
            table,
            "",
            f"Texts with a triple: {self.labelled_texts:,} of {self.texts:,}",
        ]
        if self.facts:
            lines.append(f"Facts that matched nothing: {self.unmatched:,} of {self.facts:,}")
        lines += [f"  ({', '.join(fact)}): {reason}" for fact, reason in self.first_unmatched]
        if self.unmatched > len(self.first_unmatched):
            lines.append("  --unmatched FILE lists them all.")
        if self.dropped:
            lines.append(f"Triples dropped: {self.dropped.total():,}")
        lines += [f"  {count:,}: {reason}" for reason, count in self.dropped.most_common()]
        return "\n".join(lines)
