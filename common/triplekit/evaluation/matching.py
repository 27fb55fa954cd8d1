"""When a predicted triple counts as right, and the micro-averaged score that follows."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

from triplekit.errors import InputError
from triplekit.records import Record, Triple

MATCHES = ("exact", "last-word", "first-word")

Fact = tuple[str, str, str]  # Subject, relation, object.


@dataclass(frozen=True, slots=True)
class Score:
    """Counts of triples. A ratio with nothing to divide by is 0."""

    gold: int
    predicted: int
    correct: int

    @property
    def precision(self) -> float:
        return self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.correct / max(self.gold + self.predicted, 1)

    def to_json(self) -> dict[str, float]:
        return {
            name: getattr(self, name)
            for name in ("precision", "recall", "f1", "gold", "predicted", "correct")
        }


def fact(triple: Triple, match: str = "exact") -> Fact:
    """What is compared of a triple."""
    return shorten((triple.subject.text, triple.relation, triple.object.text), match)


def facts(triples: Iterable[Triple], match: str = "exact") -> set[Fact]:
    return {fact(triple, match) for triple in triples}


def shorten(exact: Fact, match: str) -> Fact:
    """An exact fact with its entities cut down to the word that `match` compares."""
    if match not in MATCHES:
        raise InputError(f"unknown match {match!r}; use one of {', '.join(MATCHES)}")
    if match == "exact":
        return exact
    subject, relation, object_ = exact
    index = 0 if match == "first-word" else -1
    return (subject.split() or [""])[index], relation, (object_.split() or [""])[index]


def fact_sets(
    gold: Sequence[Record], predicted: Sequence[Sequence[Triple]], match: str = "exact"
) -> list[tuple[set[Fact], set[Fact]]]:
    """The gold and the predicted facts of each text."""
    return [
        (facts(record.triples, match), facts(triples, match))
        for record, triples in zip(gold, predicted, strict=True)
    ]


def score_sets(texts: Iterable[tuple[Set[object], Set[object]]]) -> Score:
    """Sums over one (gold, predicted) pair of sets for each text."""
    gold = predicted = correct = 0
    for wanted, found in texts:
        gold += len(wanted)
        predicted += len(found)
        correct += len(wanted & found)
    return Score(gold, predicted, correct)


def score(
    gold: Sequence[Record], predicted: Sequence[Sequence[Triple]], match: str = "exact"
) -> Score:
    """Micro-averaged over each text's set of facts, so a fact that a text repeats counts once."""
    return score_sets(fact_sets(gold, predicted, match))
