"""Fitting a planned run: epochs, dev scores, the best model and the final report."""

import dataclasses
import logging
from contextlib import closing
from typing import Any

import keras

from triplekit.evaluation.report import report_on_records
from triplekit.evaluation.seen import SeenFacts
from triplekit.files import write_json
from triplekit.hardware import find_device
from triplekit.modeling.weights import load_weights, save_weights, view
from triplekit.storage import ArrayFile, RunFolder
from triplekit.training.checkpoint import Checkpoint
from triplekit.training.devices import choose_strategy
from triplekit.training.monitoring import Monitor
from triplekit.training.optimizer import build_optimizer
from triplekit.training.pipeline import batch_dataset
from triplekit.training.plan import Plan
from triplekit.training.precision import choose_precision
from triplekit.training.projector import write_projector
from triplekit.training.starting import starting_network
from triplekit.training.step import CompiledTraining
from triplekit.training.validation import Validator

logger = logging.getLogger(__name__)


class Trainer:
    """The constructor does all that can fail on a bad backbone, and writes nothing."""

    def __init__(self, plan: Plan, run: RunFolder, is_resumed: bool) -> None:
        self.plan = plan
        self.run = run
        self.device = find_device()
        recipe = plan.recipe
        steps_per_epoch = plan.batches.steps_per_epoch
        self.precision = choose_precision(recipe, self.device)
        has_checkpoint = is_resumed and run.checkpoint_path.exists()
        keras.utils.set_random_seed(recipe.seed)
        with choose_strategy(recipe.all_gpus).scope():
            with self.precision.building():
                self.network = starting_network(plan, has_checkpoint)
            optimizer = build_optimizer(self.network, recipe, steps_per_epoch)
            self.training = CompiledTraining(
                self.network, optimizer, self.precision.products, recipe.xla
            )
        self.checkpoint = Checkpoint(self.training, run.checkpoint_path, recipe.checkpoint_seconds)
        if has_checkpoint:
            self.checkpoint.restore(steps_per_epoch)
            logger.info("Resuming at step %d.", self.checkpoint.progress.step)
        self.progress = self.checkpoint.progress
        self.validator = Validator(self.network, plan, self.device)

    def fit(self) -> dict[str, Any]:
        """Trains until the last epoch, or until dev stalls. Returns the run's metrics."""
        plan = self.plan
        progress = self.progress
        assert plan.recipe.epochs and plan.recipe.patience
        if not self.run.facts_path.exists():
            with self.run.changing() as new:
                new.write_config(plan.config)
                new.write_tokenizer(plan.tokenizer)
                new.write_facts(SeenFacts.of(plan.corpus.train))
        logger.info(
            f"Training {plan.config.model} on {plan.batches.example_count} windows with "
            f"{len(plan.config.relations)} relations, for up to {plan.recipe.epochs} epochs of "
            f"{plan.batches.steps_per_epoch} steps, in {self.run.path}."
        )
        logger.info("Computing on %s, in %s.", self.device.name, self.precision.name)
        monitor = Monitor(plan, progress, self.run.logs_path)
        with closing(monitor), self.checkpoint.saving_on_signals():
            for epoch in range(len(progress.history), plan.recipe.epochs):
                if progress.has_stalled(plan.recipe.patience):
                    break
                self._fit_epoch(epoch, monitor)
                self._validate(monitor)
        return self._finish()

    def _fit_epoch(self, epoch: int, monitor: Monitor) -> None:
        """One `fit` for each epoch, since a resumed run's first is shorter than the others."""
        stop_step = (epoch + 1) * self.plan.batches.steps_per_epoch
        if self.progress.step >= stop_step:
            return
        replicas = self.training.distribute_strategy.num_replicas_in_sync
        self.training.fit(
            batch_dataset(self.plan.batches, self.progress.step, stop_step, replicas),
            initial_epoch=epoch,
            epochs=epoch + 1,
            callbacks=[self.checkpoint, monitor],
            shuffle=False,
            verbose=0,
        )

    def _validate(self, monitor: Monitor) -> None:
        plan = self.plan
        progress = self.progress
        (calibration, threshold, score), kept = self.validator.decide()
        epoch = {"epoch": len(progress.history) + 1, "threshold": threshold, "dev": score.to_json()}
        progress.history.append(epoch)
        if is_best := progress.best is epoch:
            self.checkpoint.require_finite_weights()
            config = dataclasses.replace(plan.config, calibration=calibration, threshold=threshold)
            with self.run.changing() as new:  # The calibration must stay true to the weights.
                save_weights(self.network, new.weights_path)
                new.write_config(config)
        self._write_metrics(finished=False)
        monitor.write_epoch(epoch, plan.corpus.dev, kept)
        logger.info(
            f"epoch {epoch['epoch']}: dev precision {100 * score.precision:.1f}, "
            f"recall {100 * score.recall:.1f}, F1 {100 * score.f1:.1f} "
            f"at threshold {threshold:.2f}{', saved' if is_best else ''}"
        )

    def _finish(self) -> dict[str, Any]:
        """With the best weights: checks the narrow precisions on dev, and scores test."""
        config = self.run.read_config()
        load_weights(self.network, ArrayFile(self.run.weights_path))
        write_projector(self.run.logs_path, config.relations, view(self.network.relation_vectors()))
        scores = self.validator.accurate_precisions(config)
        config = dataclasses.replace(config, precision_scores=scores)
        self.run.write_config(config)
        results: dict[str, Any] = {}
        if test := self.plan.corpus.test:
            precision = self.device.quickest_of(scores)  # As `evaluate` will choose it here.
            predicted = self.validator.predict(test, config, precision)
            records = [triples.to_record() for triples in predicted]
            results["test"] = report_on_records(test, records, seen=self.run.read_facts())
            results["test_precision"] = precision
        return self._write_metrics(finished=True, **results)

    def _write_metrics(self, **more: Any) -> dict[str, Any]:
        self.checkpoint.count_time()
        best = self.progress.best
        metrics = {
            "best_epoch": best["epoch"],
            "threshold": best["threshold"],
            "dev": best["dev"],
            "seconds": round(self.progress.seconds),
            "labels": self.plan.ledger.summary(),
            "history": self.progress.history,
            **more,
        }
        write_json(self.run.metrics_path, metrics)
        return metrics
