"""What a person watches during a run: the progress bar and TensorBoard."""

import dataclasses
import html
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf
from tensorboard.plugins.hparams import api as hparams
from tqdm import tqdm

from triplekit.records import Record, Triple
from triplekit.training.checkpoint import Progress
from triplekit.training.plan import Plan
from triplekit.training.time_left import TimeLeft

_STEPS_IN_A_POINT = 20
_SAMPLE_TEXTS = 5
_SAMPLE_CHARACTERS = 500


class Monitor(keras.callbacks.Callback):
    """Shows the progress bar, and writes TensorBoard's events.

    Args:
        plan: The run's plan.
        progress: Where the run stands. An earlier callback counts its steps.
        logs_path: The folder for the events.
    """

    def __init__(self, plan: Plan, progress: Progress, logs_path: Path) -> None:
        super().__init__()
        epochs = plan.recipe.epochs or 0
        self._plan = plan
        self._progress = progress
        training_size = _characters(plan.corpus.train)
        self._time_left = TimeLeft(
            plan.batches.steps_per_epoch,
            epochs,
            dev_size=_characters(plan.corpus.dev) / training_size,
            test_size=_characters(plan.corpus.test) / training_size,
        )
        self._step_time: float | None = None
        self._writer = tf.summary.create_file_writer(str(logs_path))
        self._bar = tqdm(
            total=plan.batches.steps_per_epoch * epochs,
            initial=progress.step,
            # Its own estimate would count the compiling.
            bar_format="{l_bar}{bar}| {n_fmt}/{total_fmt} [{elapsed}{postfix}]",
            mininterval=0.2 if sys.stderr.isatty() else 30,
            miniters=1,
            dynamic_ncols=True,
            leave=False,
        )
        config = plan.config
        chosen = {
            "model": config.model,
            "backbone": config.training["backbone"],
            "recipe": config.training["recipe"],
        }
        settings = {
            **chosen,
            **dataclasses.asdict(plan.recipe),
            **dataclasses.asdict(config.model_config),
        }
        with self._writer.as_default():
            hparams.hparams({name: value for name, value in settings.items() if value is not None})

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self._bar.set_description(f"epoch {epoch + 1}/{self._plan.recipe.epochs}", refresh=False)
        now = time.monotonic()
        if self._step_time is not None:
            self._time_left.add_pause(now - self._step_time)
        self._step_time = now
        self._point_step = self._progress.step
        self._point_time = now

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        step = self._progress.step
        batches = self._plan.batches
        now = time.monotonic()
        self._time_left.add_step(id(batches.bucket_at(step - 1)), now - (self._step_time or now))
        self._step_time = now
        notes = [f"loss {logs['loss']:.3f}"]
        if (seconds := self._time_left.seconds_after(step)) is not None:
            notes.insert(0, f"{tqdm.format_interval(seconds)} left")
        self._bar.set_postfix_str(", ".join(notes), refresh=False)
        self._bar.update()
        if step - self._point_step == _STEPS_IN_A_POINT or step % batches.steps_per_epoch == 0:
            self._write_point(step, logs)

    def _write_point(self, step: int, losses: dict[str, float]) -> None:
        batches = self._plan.batches
        epochs_done = (step - self._point_step) / batches.steps_per_epoch
        epochs_per_second = epochs_done / (time.monotonic() - self._point_time)
        scalars = {
            **{f"train/{name}": value for name, value in losses.items()},
            "train/learning_rate": self.model.optimizer.learning_rate,
            "throughput/windows_per_second": batches.windows_per_epoch * epochs_per_second,
            "throughput/tokens_per_second": batches.tokens_per_epoch * epochs_per_second,
        }
        self._write_scalars(scalars, step)
        self.model.reset_metrics()  # So that each point is the mean since the last.
        self._point_step = step
        self._point_time = time.monotonic()

    def write_epoch(
        self, epoch: dict[str, Any], gold: Sequence[Record], predicted: Sequence[Sequence[Triple]]
    ) -> None:
        scores = {name: epoch["dev"][name] for name in ("precision", "recall", "f1")}
        step = self._progress.step
        self._write_scalars({f"dev/{name}": value for name, value in scores.items()}, step)
        self._write_scalars({"dev/threshold": epoch["threshold"]}, step)
        samples = "\n\n".join(map(_sample, gold[:_SAMPLE_TEXTS], predicted, strict=False))
        with self._writer.as_default():
            tf.summary.text("dev/extractions", samples, step)
        self._writer.flush()
        self._bar.clear()

    def _write_scalars(self, scalars: dict[str, Any], step: int) -> None:
        with self._writer.as_default():
            for name, value in scalars.items():
                tf.summary.scalar(name, value, step)

    def close(self) -> None:
        self._bar.close()
        self._writer.close()


def _characters(records: Sequence[Record]) -> int:
    return sum(len(record.text) for record in records)


def _sample(record: Record, predicted: Sequence[Triple]) -> str:
    """TensorBoard reads Markdown, so the text goes into an escaped block."""
    text = (
        record.text
        if len(record.text) <= _SAMPLE_CHARACTERS
        else record.text[:_SAMPLE_CHARACTERS] + " […]"
    )
    lines = [text, *(f"  labelled   {triple}" for triple in record.triples)]
    lines += [f"  predicted  {triple}  {triple.score:.2f}" for triple in predicted]
    return "<pre>" + html.escape("\n".join(lines)) + "</pre>"
