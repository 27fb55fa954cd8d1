"""Fitting a planned run: epochs, dev scores, the best model and the final report."""

import dataclasses
import logging
from collections.abc import Sequence
from contextlib import closing
from typing import Any

import keras

from triplekit.evaluation.report import build_report
from triplekit.evaluation.seen import SeenFacts
from triplekit.evaluation.thresholds import fit_threshold
from triplekit.files import write_json
from triplekit.inference.compiled import CompiledNetwork
from triplekit.inference.extractor import Extractor
from triplekit.modeling.weights import load_weights, save_weights, view
from triplekit.records import Record, Triple
from triplekit.storage import RunFolder
from triplekit.text.given_tokens import in_whole_tokens
from triplekit.training.checkpoint import Checkpoint
from triplekit.training.devices import choose_strategy
from triplekit.training.dropout import use_philox_dropout
from triplekit.training.monitoring import Monitor
from triplekit.training.optimizer import build_optimizer
from triplekit.training.pipeline import batch_dataset
from triplekit.training.plan import Plan
from triplekit.training.precision import build_in_mixed_precision
from triplekit.training.projector import write_projector
from triplekit.training.starting import starting_network
from triplekit.training.step import compile_step

logger = logging.getLogger(__name__)

THRESHOLDS = [step / 20 for step in range(2, 19)]


class Trainer:
    """The constructor does all that can fail on a bad backbone, and writes nothing."""

    def __init__(self, plan: Plan, run: RunFolder, is_resumed: bool) -> None:
        self.plan, self.run, recipe = plan, run, plan.recipe
        has_checkpoint = is_resumed and run.checkpoint_path.exists()
        keras.utils.set_random_seed(recipe.seed)
        with choose_strategy(recipe.all_gpus).scope():
            self.network = build_in_mixed_precision(
                lambda: starting_network(plan, has_checkpoint), recipe
            )
            use_philox_dropout(self.network)
            compile_step(
                self.network,
                build_optimizer(self.network, recipe, plan.batches.steps_per_epoch),
                recipe.xla,
            )
        self.checkpoint = Checkpoint(self.network, run.checkpoint_path, recipe.checkpoint_seconds)
        if has_checkpoint:
            self.checkpoint.restore()
            logger.info("Resuming at step %d.", self.checkpoint.progress.step)
        self.progress = self.checkpoint.progress
        compiled = CompiledNetwork(self.network, recipe.max_length, recipe.xla)
        self.extractor = Extractor(plan.config, plan.tokenizer, compiled)

    def fit(self) -> dict[str, Any]:
        plan, run, progress = self.plan, self.run, self.progress
        assert plan.recipe.epochs and plan.recipe.patience
        if not run.facts_path.exists():
            with run.changing() as new:
                new.write_config(plan.config)
                new.write_tokenizer(plan.tokenizer)
                new.write_facts(SeenFacts.of(plan.corpus.train))
        logger.info(
            "Training %s on %d windows with %d relations, for up to %d epochs of %d steps, in %s.",
            *(plan.config.model, plan.batches.example_count, len(plan.config.relations)),
            *(plan.recipe.epochs, plan.batches.steps_per_epoch, run.path),
        )
        with (
            closing(Monitor(plan, progress, run.logs_path)) as monitor,
            self.checkpoint.saving_on_signals(),
        ):
            while len(progress.history) < plan.recipe.epochs and not progress.has_stalled(
                plan.recipe.patience
            ):
                self._fit_epoch(len(progress.history), monitor)
                self._validate(monitor)
        return self._finish()

    def _fit_epoch(self, epoch: int, monitor: Monitor) -> None:
        """One `fit` for each epoch, since a resumed run's first is shorter than the others."""
        stop_step = (epoch + 1) * self.plan.batches.steps_per_epoch
        replicas = self.network.distribute_strategy.num_replicas_in_sync
        if self.progress.step < stop_step:
            dataset = batch_dataset(self.plan.batches, self.progress.step, stop_step, replicas)
            callbacks = [self.checkpoint, monitor]
            self.network.fit(
                dataset,
                initial_epoch=epoch,
                epochs=epoch + 1,
                callbacks=callbacks,
                shuffle=False,
                verbose=0,
            )

    def _validate(self, monitor: Monitor) -> None:
        plan, progress = self.plan, self.progress
        candidates = [plan.recipe.threshold] if plan.recipe.threshold else THRESHOLDS
        predicted = self._predict(plan.corpus.dev, min(candidates))
        threshold, score = fit_threshold(plan.corpus.dev, predicted, candidates)
        epoch = {"epoch": len(progress.history) + 1, "threshold": threshold, "dev": score.to_json()}
        progress.history.append(epoch)
        if is_best := progress.best is epoch:
            self.checkpoint.require_finite_weights()
            with self.run.changing() as new:  # The threshold must stay true to the weights.
                save_weights(self.network, new.weights_path)
                new.write_config(dataclasses.replace(plan.config, threshold=threshold))
        self._write_metrics(finished=False)
        kept = [
            [triple for triple in triples if (triple.score or 0) >= threshold]
            for triples in predicted
        ]
        monitor.write_epoch(epoch, plan.corpus.dev, kept)
        logger.info(
            "epoch %d: dev precision %.1f, recall %.1f, F1 %.1f at threshold %.2f%s",
            *(epoch["epoch"], 100 * score.precision, 100 * score.recall, 100 * score.f1),
            *(threshold, ", saved" if is_best else ""),
        )

    def _predict(self, records: Sequence[Record], threshold: float) -> list[list[Triple]]:
        found = self.extractor.extract_checked([record.text for record in records], threshold)
        return [
            in_whole_tokens(record, triples)
            for record, (triples, _) in zip(records, found, strict=True)
        ]

    def _finish(self) -> dict[str, Any]:
        results = {}
        load_weights(self.network, self.run.weights_path)
        write_projector(
            self.run.logs_path, self.plan.config.relations, view(self.network.relation_vectors())
        )
        if test := self.plan.corpus.test:
            predicted = self.extractor.extract(
                [record.text for record in test], self.progress.best["threshold"]
            )
            results["test"] = build_report(
                test,
                list(map(in_whole_tokens, test, predicted, strict=True)),
                seen=self.run.read_facts(),
            )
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
