"""How well predicted scores say which triples are right."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from triplekit.evaluation.matching import Fact, GoldFacts, Score
from triplekit.records import Record, Triple

_BINS = 10
_SHOWN_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class ScoredFacts:
    """The distinct facts that were predicted for some labelled texts.

    Attributes:
        scores: Each one's best score, since a fact is kept for as long as its best triple is.
        is_right: Whether it is among its text's labels.
        is_judged: Whether its text's labels are complete, so that they show what is wrong.
        gold_count: The number of labelled facts.
    """

    scores: np.ndarray
    is_right: np.ndarray
    is_judged: np.ndarray
    gold_count: int

    @classmethod
    def of(
        cls, gold: Sequence[Record], predicted: Sequence[Sequence[Triple]], match: str = "exact"
    ) -> Self:
        """From labelled texts and the triples of each. Every triple must have a score."""
        scores: list[float] = []
        is_right: list[bool] = []
        is_judged: list[bool] = []
        gold_count = 0
        for record, triples in zip(gold, predicted, strict=True):
            wanted = GoldFacts(record, match)
            found = _best_scores(wanted, triples)
            gold_count += len(wanted.facts)
            scores += found.values()
            is_right += [fact in wanted.facts for fact in found]
            is_judged += [not record.partial] * len(found)
        return cls(
            np.array(scores), np.array(is_right, bool), np.array(is_judged, bool), gold_count
        )

    def score_from(self, threshold: float) -> Score:
        """The score of the facts that reach the threshold."""
        kept = self.scores >= threshold
        return Score(self.gold_count, int(kept.sum()), int(self.is_right[kept].sum()))

    def calibration_error(self) -> float | None:
        """The expected calibration error, or None if no fact can be judged.

        The facts are put in ten equal ranges of score. It is the gap between a range's mean score
        and its share of right facts, averaged over the facts.
        """
        scores = self.scores[self.is_judged]
        if not len(scores):
            return None
        bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
        gaps = np.bincount(bins, scores - self.is_right[self.is_judged])
        return float(np.abs(gaps).sum() / len(scores))

    def by_score(self) -> dict[str, dict[str, Any]]:
        """The score at each of some thresholds, from the first that would leave a fact out."""
        lowest = self.scores.min(initial=1.0)
        shown = [threshold for threshold in _SHOWN_THRESHOLDS if threshold > lowest]
        return {str(threshold): self.score_from(threshold).to_json() for threshold in shown}


def _best_scores(gold: GoldFacts, triples: Sequence[Triple]) -> dict[Fact, float]:
    best: dict[Fact, float] = {}
    for triple in triples:
        if triple.score is None:
            raise ValueError(f"{triple} has no score.")
        for fact in gold.of_prediction(triple):
            best[fact] = max(triple.score, best.get(fact, triple.score))
    return best
