"""Turning a network's scores into the chance that a triple is right."""

from dataclasses import dataclass
from types import ModuleType
from typing import Any, Self

import numpy as np

_EDGE = 1e-6  # Float32 cannot tell scores apart that are nearer than this to 1.
_LOWEST_NETWORK_SCORE = 1e-4  # Below it, a decoder would weigh nearly every candidate.

# How far the slope and the intercept are expected to lie from no calibration at all. A few triples
# then move the fit only a little, and triples that are all right do not send it to infinity.
_PRIOR_MEAN = np.array([1.0, 0.0])
_PRIOR_DEVIATION = np.array([0.3, 1.0])
_LEAST_SLOPE = 0.05  # The order of the triples must stay.
_NEWTON_STEPS = 50


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: a straight line between the log-odds of the two scores.

    The default changes nothing.

    Args:
        slope: Below 1 for a network that is too sure of itself.
        intercept: The log-odds of being right, at a network score of 0.5.
    """

    slope: float = 1.0
    intercept: float = 0.0

    @classmethod
    def fit(cls, scores: np.ndarray, is_right: np.ndarray) -> Self:
        """The likeliest line, by logistic regression with a prior.

        Args:
            scores: The network's score of each predicted triple.
            is_right: Whether each is right.
        """
        features = np.stack([_log_odds(scores, np), np.ones(len(scores))], axis=1)  # [N, 2]
        prior_weight = _PRIOR_DEVIATION**-2.0
        # From a flat line Newton's method cannot overshoot, since the curvature is highest there.
        line = np.zeros(2)
        for _ in range(_NEWTON_STEPS):
            chance = _probability(features @ line, np)
            gradient = features.T @ (chance - is_right) + prior_weight * (line - _PRIOR_MEAN)
            curvature = (features.T * chance * (1 - chance)) @ features + np.diag(prior_weight)
            line -= np.linalg.solve(curvature, gradient)
        slope, intercept = line.round(4).tolist()
        return cls(max(slope, _LEAST_SLOPE), intercept)

    def chance(self, network_scores: Any, arrays: ModuleType = np) -> Any:
        """The calibrated scores.

        Args:
            network_scores: A number or an array.
            arrays: NumPy, or its likeness in TensorFlow for the SavedModel.
        """
        if self == Calibration():
            return network_scores
        return _probability(self.slope * _log_odds(network_scores, arrays) + self.intercept, arrays)

    def network_score(self, chance: float) -> float:
        """The network's score from which triples have at least this chance."""
        if self == Calibration():
            return chance
        log_odds = (_log_odds(chance, np) - self.intercept) / self.slope
        return max(float(_probability(log_odds, np)), _LOWEST_NETWORK_SCORE)


def _log_odds(probability: Any, arrays: ModuleType) -> Any:
    clipped = arrays.clip(probability, np.float32(_EDGE), np.float32(1 - _EDGE))
    return arrays.log(clipped / (1 - clipped))


def _probability(log_odds: Any, arrays: ModuleType) -> Any:
    return (1 + arrays.tanh(log_odds / 2)) / 2  # The sigmoid, in a form that cannot overflow.
