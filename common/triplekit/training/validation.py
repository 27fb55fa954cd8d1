"""Predicting with the network in training, and finding the precisions that keep its accuracy."""

import math
from collections.abc import Sequence
from dataclasses import replace

from triplekit.calibration import Calibration
from triplekit.evaluation.matching import score
from triplekit.evaluation.thresholds import LOWEST_SCORE, Decision, fit_decision
from triplekit.hardware import Device
from triplekit.inference import PRECISIONS
from triplekit.inference.batching import WindowReader
from triplekit.inference.extractor import Extractor
from triplekit.inference.results import Triples
from triplekit.inference.runner import Runner, prepare_blocks
from triplekit.inference.shapes import Shapes
from triplekit.modeling.network import TripleNetwork
from triplekit.records import Record, Triple
from triplekit.run_config import RunConfig
from triplekit.training.plan import Plan

Predicted = Sequence[list[Triple]]

_ALL_DIGITS = 9  # Of a score in float32.
_HARMLESS_LOSS = 0.003  # Of F1.
_MOST_LOSS_BY_CHANCE = 0.01


class Validator:
    """Predicts as `Extractor` will, with the weights that a network has at the moment.

    Args:
        network: The network in training.
        plan: Its run's plan.
        device: Where it runs.
    """

    def __init__(self, network: TripleNetwork, plan: Plan, device: Device) -> None:
        self._plan = plan
        self._blocks = network.encoder.block_weights()
        self._runner = Runner(network, plan.config, plan.recipe.xla)
        self._shapes = Shapes.of(plan.config.backbone, plan.recipe.max_length, device.is_gpu)
        self._readers: dict[str, WindowReader] = {}

    def decide(self) -> tuple[Decision, Predicted]:
        """Fits the calibration and the threshold on dev. Also returns dev's triples under them."""
        plan = self._plan
        recipe = plan.recipe
        lowest = min(LOWEST_SCORE, recipe.network_threshold or 1)
        uncalibrated = replace(plan.config, calibration=Calibration(), threshold=lowest)
        extractor = Extractor(uncalibrated, plan.tokenizer, self._reader("float32"), _ALL_DIGITS)
        found = [triples for triples, _ in extractor.extract_records(plan.corpus.dev)]
        decision = fit_decision(plan.corpus.dev, found, recipe.threshold, recipe.network_threshold)
        cut = decision.calibration.network_score(decision.threshold)
        kept = [[each for each in triples if (each.score or 0) >= cut] for triples in found]
        return decision, kept

    def predict(
        self, records: Sequence[Record], config: RunConfig, precision: str
    ) -> list[Triples]:
        """Each record's triples, with the calibration and the threshold of `config`."""
        extractor = Extractor(config, self._plan.tokenizer, self._reader(precision))
        return [triples for triples, _ in extractor.extract_records(records)]

    def accurate_precisions(self, config: RunConfig) -> dict[str, float]:
        """The dev F1 of float32, and of each narrow precision that keeps it."""
        if not (self._blocks and self._plan.recipe.xla):  # Only blocks under XLA can be narrowed.
            return {}
        dev = self._plan.corpus.dev
        predicted = {each: self.predict(dev, config, each) for each in PRECISIONS}
        return {
            precision: score(dev, own).f1
            for precision, own in predicted.items()
            if keeps_accuracy(dev, predicted["float32"], own)
        }

    def _reader(self, precision: str) -> WindowReader:
        """A narrow precision keeps the weights of its first call."""
        if precision not in self._readers:
            blocks = self._blocks
            if precision != "float32":
                blocks = prepare_blocks(blocks, precision)
            function = self._runner.function(blocks, precision)
            self._readers[precision] = WindowReader(function, self._shapes)
        return self._readers[precision]


def keeps_accuracy(gold: Sequence[Record], exact: Predicted, narrow: Predicted) -> bool:
    """Whether `narrow` loses at most 0.3 points of F1, or up to 1 point that may well be chance.

    Rounding moves a few triples across the threshold, both ways. On a small dev set that alone can
    cost 0.3 points. A loss counts as chance while it is within two standard deviations of 0.

    Args:
        gold: The labelled records.
        exact: Their triples in float32.
        narrow: Their triples in a narrow precision.
    """
    reference = score(gold, exact)
    if not reference.correct:  # There is no accuracy to compare with.
        return False
    loss = reference.f1 - score(gold, narrow).f1
    texts = zip(gold, exact, narrow, strict=True)
    added = [_mistakes(record, own) - _mistakes(record, other) for record, other, own in texts]
    deviation = math.sqrt(sum(count**2 for count in added))
    may_be_chance = sum(added) <= 2 * deviation and loss <= _MOST_LOSS_BY_CHANCE
    return loss <= _HARMLESS_LOSS or may_be_chance


def _mistakes(record: Record, triples: list[Triple]) -> int:
    counts = score([record], [triples])
    return counts.gold + counts.predicted - 2 * counts.correct
