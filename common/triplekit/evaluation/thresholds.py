"""Choosing the score from which predictions are kept."""

from bisect import bisect_left
from collections.abc import Sequence

from triplekit.evaluation.matching import Fact, GoldFacts, Score
from triplekit.records import Record, Triple


def fit_threshold(
    gold: Sequence[Record], predicted: Sequence[Sequence[Triple]], candidates: Sequence[float]
) -> tuple[float, Score]:
    """The candidate with the best exact F1, and its score. Ties go towards 0.5.

    Args:
        gold: The labelled texts.
        predicted: The scored triples of each.
        candidates: The thresholds to try. A triple that scores at least as much is kept.
    """
    gold_count = 0
    all_scores: list[float] = []
    right_scores: list[float] = []
    for record, triples in zip(gold, predicted, strict=True):
        wanted = GoldFacts(record)
        found = _best_scores(wanted, triples)
        gold_count += len(wanted.facts)
        all_scores.extend(found.values())
        right_scores.extend(found[key] for key in wanted.facts if key in found)
    all_scores.sort()
    right_scores.sort()
    results = [
        (threshold, Score(gold_count, _kept(all_scores, threshold), _kept(right_scores, threshold)))
        for threshold in candidates
    ]
    return max(results, key=lambda result: (result[1].f1, -abs(result[0] - 0.5)))


def _best_scores(gold: GoldFacts, triples: Sequence[Triple]) -> dict[Fact, float]:
    """A fact found at several places survives for as long as its best one does."""
    best: dict[Fact, float] = {}
    for triple in triples:
        if triple.score is None:
            raise ValueError(
                f"a threshold is fitted on scored predictions, but {triple} has no score"
            )
        for fact in gold.of_prediction(triple):
            best[fact] = max(triple.score, best.get(fact, triple.score))
    return best


def _kept(ascending: list[float], threshold: float) -> int:
    return len(ascending) - bisect_left(ascending, threshold)
