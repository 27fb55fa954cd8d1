"""All that a run needs to go on, in one file: weights, optimizer, random states and scores."""

import json
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import keras
import numpy as np

from triplekit.errors import InputError, TriplekitError
from triplekit.modeling.weights import named_weights, view
from triplekit.storage import ArrayFile, write_arrays
from triplekit.training.step import CompiledTraining


class Diverged(TriplekitError):
    def __init__(self, step: int) -> None:
        super().__init__(
            f"Training diverged: the loss or a weight is no longer a number at step {step}. "
            "The best model so far, if an epoch has finished, is kept. "
            "Start again with a lower --learning-rate and --head-learning-rate."
        )


@dataclass
class Progress:
    """`history` has an item for each epoch that has been scored on dev."""

    step: int = 0
    seconds: float = 0.0
    history: list[dict[str, Any]] = field(default_factory=list)

    @property
    def best(self) -> dict[str, Any]:
        """The later of equals, which has trained for longer."""
        return max(reversed(self.history), key=lambda epoch: epoch["dev"]["f1"])

    def has_stalled(self, patience: int) -> bool:
        """A model that has yet to find a triple has not stalled: some recipes start slowly."""
        if not self.history or self.best["dev"]["f1"] == 0:
            return False
        return len(self.history) - self.best["epoch"] >= patience


class Checkpoint(keras.callbacks.Callback):
    """Counts the steps, stops a run that diverges, and saves now and then and when stopped."""

    def __init__(self, training: CompiledTraining, path: Path, interval: float) -> None:
        super().__init__()
        self.progress = Progress()
        self._training = training
        self._variables = _named_variables(training)
        self._path = path
        self._interval = interval
        self._saved_at = self._counted_at = time.monotonic()
        self._save_seconds = 0.0
        self._is_stopping = False

    def restore(self, steps_per_epoch: int) -> None:
        """Loads the checkpoint. It suits any device and precision, whichever wrote it."""
        saved = ArrayFile(self._path)
        shapes = saved.shapes()
        self.progress = Progress(**json.loads(saved.read("progress").tobytes()))
        if "0" in shapes:
            names = _names_in_version_1(self._training, shapes)
            # Its epochs had other steps, so the epoch in hand starts again.
            self.progress.step = len(self.progress.history) * steps_per_epoch
        else:
            names = {name: name for name in self._variables}
        for name, saved_name in names.items():
            variable = self._variables[name]
            if shapes.get(saved_name) != tuple(variable.shape):
                raise InputError(f"{self._path} does not match its config.json: it lacks {name}.")
            variable.assign(saved.read(saved_name))
        self._training.optimizer.iterations.assign(self.progress.step)

    def save(self) -> None:
        started = time.monotonic()
        self.require_finite_weights()
        self.count_time()
        arrays = {name: view(variable) for name, variable in self._variables.items()}
        progress = np.frombuffer(json.dumps(asdict(self.progress)).encode(), "uint8")
        write_arrays(self._path, {**arrays, "progress": progress})
        self._saved_at = time.monotonic()
        self._save_seconds = self._saved_at - started

    def require_finite_weights(self) -> None:
        """The loss is computed before a step, so it misses what the last step did."""
        if not all(np.isfinite(view(variable)).all() for variable in self._training.weights):
            raise Diverged(self.progress.step)

    def count_time(self) -> None:
        self.progress.seconds += time.monotonic() - self._counted_at
        self._counted_at = time.monotonic()

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        self.progress.step += 1
        if not np.isfinite(logs["loss"]):
            raise Diverged(self.progress.step)
        if self._is_stopping or time.monotonic() - self._saved_at >= self._interval:
            self.save()
        if self._is_stopping:
            raise KeyboardInterrupt

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        """With little data and a large backbone, saving every epoch would outlast the training.

        The first epoch is always saved: --resume takes a model without a checkpoint as finished.
        """
        if time.monotonic() - self._saved_at >= 20 * self._save_seconds:
            self.save()

    @contextmanager
    def saving_on_signals(self) -> Iterator[None]:
        """Ctrl-C and SIGTERM save after the step in hand. A second signal stops at once."""

        def stop(number: int, frame: Any) -> None:
            if self._is_stopping:
                raise KeyboardInterrupt
            self._is_stopping = True

        can_handle = threading.current_thread() is threading.main_thread()
        previous = {
            number: signal.signal(number, stop)
            for number in (signal.SIGINT, signal.SIGTERM)
            if can_handle
        }
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)


def _named_variables(training: CompiledTraining) -> dict[str, keras.Variable]:
    network = training.network
    optimizer = training.optimizer
    variables = named_weights(network)
    for state in optimizer.states:
        variables[f"momentum/{state.weight.path}"] = state.momentum
        variables[f"velocity/{state.weight.path}"] = state.velocity
    variables["loss_scale"] = optimizer.loss_scale
    weights = set(map(id, network.weights))
    seeds = [variable for variable in network.variables if id(variable) not in weights]
    return variables | {f"seed/{number}": seed for number, seed in enumerate(seeds)}


def _names_in_version_1(training: CompiledTraining, shapes: dict[str, tuple]) -> dict[str, str]:
    """Version 1 numbered its arrays: the trainable weights, the heads' first, and Adam's last."""
    network = training.network
    in_heads = [weight for head in network.heads.values() for weight in head.trainable_weights]
    paths = list(dict.fromkeys(weight.path for weight in [*in_heads, *network.trainable_weights]))
    names = {path: str(number) for number, path in enumerate(paths)}
    # What lay between them depended on the precision, so count from the end.
    first_moment = len(shapes) - 1 - 2 * len(paths)
    for number, path in enumerate(paths):
        names[f"momentum/{path}"] = str(first_moment + 2 * number)
        names[f"velocity/{path}"] = str(first_moment + 2 * number + 1)
    return names
