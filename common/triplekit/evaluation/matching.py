"""When a predicted triple counts as right, and the micro-averaged score that follows."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import product

from triplekit.errors import InputError
from triplekit.records import Entity, Record, Span, Triple

MATCHES = ("exact", "last-word", "first-word")


@dataclass(frozen=True, slots=True)
class Cluster:
    """The thing that the gold mentions with one `id` name."""

    id: str
    names: frozenset[str]


type Referent = str | Cluster
type Fact = tuple[Referent, str, Referent]  # Subject, relation, object.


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
        names = ("precision", "recall", "f1", "gold", "predicted", "correct")
        return {name: getattr(self, name) for name in names}


class GoldFacts:
    """The facts of one labelled text, and the facts that any triple about that text states.

    A fact is between names. Where gold entities have an `id`, it is between their clusters.

    Args:
        record: The labelled text.
        match: How much of a name is compared; one of `MATCHES`.
    """

    def __init__(self, record: Record, match: str = "exact") -> None:
        self._match = match
        identified = [entity for entity in record.mentions() if entity.id is not None]
        names = defaultdict(set)
        for entity in identified:
            names[str(entity.id)].add(shorten(entity.text, match))
        self._by_id = {id: Cluster(id, frozenset(own)) for id, own in names.items()}
        self._by_name: dict[str, list[Referent]] = defaultdict(list)
        for cluster in self._by_id.values():
            for name in cluster.names:
                self._by_name[name].append(cluster)
        self._by_span: dict[Span, list[Referent]] = defaultdict(list)
        for entity in identified:
            if entity.start is not None and entity.end is not None:
                self._by_span[entity.span].append(self._by_id[str(entity.id)])
        self.facts = {self.of_label(triple) for triple in record.triples}

    def of_label(self, triple: Triple) -> Fact:
        """The fact that one of the record's own triples states."""
        return self._labelled(triple.subject), triple.relation, self._labelled(triple.object)

    def of_prediction(self, triple: Triple) -> list[Fact]:
        """The fact that a triple states. Only a span that lies in two clusters gives several.

        If two things share a name, the offsets decide. Failing that, a right reading is taken.
        """
        subjects = self._readings(triple.subject)
        objects = self._readings(triple.object)
        readings = list(product(subjects, [triple.relation], objects))
        right = [fact for fact in readings if fact in self.facts]
        placed = [
            (subject, relation, object_)
            for subject, relation, object_ in right
            if subject in self._at(triple.subject) and object_ in self._at(triple.object)
        ]
        return placed or right[:1] or readings[:1]

    def of_predictions(self, triples: Iterable[Triple]) -> set[Fact]:
        return {fact for triple in triples for fact in self.of_prediction(triple)}

    def _labelled(self, entity: Entity) -> Referent:
        if entity.id is not None:
            return self._by_id[str(entity.id)]
        return self._readings(entity)[0]

    def _readings(self, entity: Entity) -> list[Referent]:
        """What a mention may name, the likeliest first."""
        name = shorten(entity.text, self._match)
        return list(dict.fromkeys([*self._at(entity), *self._by_name.get(name, ())])) or [name]

    def _at(self, entity: Entity) -> list[Referent]:
        if entity.start is None or entity.end is None:
            return []
        return self._by_span.get(entity.span, [])


def shorten(name: str, match: str) -> str:
    """A name, cut down to the word that `match` compares."""
    if match not in MATCHES:
        raise InputError(f"unknown match {match!r}; use one of {', '.join(MATCHES)}")
    if match == "exact":
        return name
    words = name.split() or [""]
    return words[0] if match == "first-word" else words[-1]


def spellings(fact: Fact) -> list[tuple[str, str, str]]:
    """The fact under each pair of its entities' names."""
    subject, relation, object_ = fact
    return list(product(_names(subject), [relation], _names(object_)))


def _names(referent: Referent) -> list[str]:
    return [referent] if isinstance(referent, str) else sorted(referent.names)


def fact_sets(
    gold: Sequence[Record], predicted: Sequence[Sequence[Triple]], match: str = "exact"
) -> list[tuple[set[Fact], set[Fact]]]:
    """The gold and the predicted facts of each text."""
    texts = []
    for record, triples in zip(gold, predicted, strict=True):
        wanted = GoldFacts(record, match)
        texts.append((wanted.facts, wanted.of_predictions(triples)))
    return texts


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
