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

from triplekit.errors import TriplekitError
from triplekit.modeling.weights import view
from triplekit.storage import read_arrays, write_arrays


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

    def __init__(self, network: keras.Model, path: Path, interval: float) -> None:
        super().__init__()
        self.progress = Progress()
        self._variables = [
            *network.trainable_variables,
            *network.non_trainable_variables,
            *network.optimizer.variables,
        ]
        self._weights = network.weights
        self._path, self._interval = path, interval
        self._saved_at = self._counted_at = time.monotonic()
        self._save_seconds = 0.0
        self._is_stopping = False

    def restore(self) -> None:
        for name, array in read_arrays(self._path):
            if name == "progress":
                self.progress = Progress(**json.loads(array.tobytes()))
            else:
                self._variables[int(name)].assign(array)

    def save(self) -> None:
        started = time.monotonic()
        self.require_finite_weights()
        self.count_time()
        arrays = {str(index): view(variable) for index, variable in enumerate(self._variables)}
        progress = np.frombuffer(json.dumps(asdict(self.progress)).encode(), "uint8")
        write_arrays(self._path, {**arrays, "progress": progress})
        self._saved_at = time.monotonic()
        self._save_seconds = self._saved_at - started

    def require_finite_weights(self) -> None:
        """The loss is computed before a step, so it misses what the last step did."""
        if not all(np.isfinite(view(variable)).all() for variable in self._weights):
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
