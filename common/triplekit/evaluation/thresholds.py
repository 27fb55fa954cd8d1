"""Calibrating a network's scores on dev, and choosing the score from which triples are kept."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from triplekit.calibration import Calibration
from triplekit.evaluation.confidence import ScoredFacts
from triplekit.evaluation.matching import Score
from triplekit.records import Record, Triple

LOWEST_SCORE = 0.01  # The network's score from which dev's triples are needed.
_THRESHOLDS = [step / 100 for step in range(5, 96)]


class Decision(NamedTuple):
    """Which triples a run keeps, and the dev score that this gives."""

    calibration: Calibration
    threshold: float
    score: Score


def fit_decision(
    gold: Sequence[Record],
    predicted: Sequence[Sequence[Triple]],
    threshold: float | None = None,
    network_threshold: float | None = None,
) -> Decision:
    """Calibrates the scores, and takes the threshold with the best expected F1.

    That is the F1 if each triple is right by its calibrated chance. It follows from all of dev's
    triples, where the best measured F1 hangs on the few that lie near a threshold.

    Args:
        gold: The labelled texts.
        predicted: The triples of each, with the network's own scores from `LOWEST_SCORE` up.
        threshold: Fixes the threshold, as a calibrated score.
        network_threshold: Fixes it as a score of the network.
    """
    facts = ScoredFacts.of(gold, predicted)
    calibration = Calibration.fit(facts.scores[facts.is_judged], facts.is_right[facts.is_judged])
    if network_threshold:
        threshold = float(calibration.chance(network_threshold))
    chances = calibration.chance(facts.scores)
    if not threshold:
        lowest = min(float(calibration.chance(LOWEST_SCORE)), _THRESHOLDS[-1])
        candidates = [each for each in _THRESHOLDS if each >= lowest]
        threshold = max(candidates, key=lambda each: _merit(chances, facts.gold_count, each))
    return Decision(calibration, threshold, facts.score_from(calibration.network_score(threshold)))


def _merit(chances: np.ndarray, gold_count: int, threshold: float) -> tuple[float, float]:
    """The expected F1. Ties go towards 0.5."""
    kept = chances[chances >= threshold]
    return 2 * kept.sum() / max(gold_count + len(kept), 1), -abs(threshold - 0.5)
