"""The time that a run has left, judged from steps that did not wait for the compiler."""

from collections.abc import Hashable

_FEWEST_STEPS = 10
# The time to predict on a text in float32, as a share of the time to train on it.
_PREDICTION_SHARE = 0.35
# At the end dev is read in each precision, and test in the quickest. As shares of a float32 pass:
_LAST_DEV_PASSES = 2.0
_TEST_PASS = 0.4


class TimeLeft:
    """Averages the steps, and allows for scoring dev and test.

    Args:
        steps_per_epoch: The steps in an epoch.
        epochs: The epochs in the run.
        dev_size: The amount of dev text, as a share of the training text.
        test_size: The amount of test text, likewise.
    """

    def __init__(
        self, steps_per_epoch: int, epochs: int, dev_size: float, test_size: float
    ) -> None:
        self._steps_per_epoch = steps_per_epoch
        self._epochs = epochs
        self._dev_size = dev_size
        self._test_size = test_size
        self._compiled: set[Hashable] = set()
        self._steps = 0
        self._step_seconds = 0.0
        self._pause_seconds: float | None = None

    def add_step(self, shape: Hashable, seconds: float) -> None:
        """The first step of each `shape` includes compiling, and is left out."""
        if shape in self._compiled:
            self._steps += 1
            self._step_seconds += seconds
        self._compiled.add(shape)

    def add_pause(self, seconds: float) -> None:
        """The time from one epoch's last step to the next one's first: scoring dev, and saving."""
        self._pause_seconds = seconds

    def seconds_after(self, step: int) -> float | None:
        """The time left once `step` steps are done, or None while too few have been timed."""
        if self._steps < _FEWEST_STEPS:
            return None
        step_seconds = self._step_seconds / self._steps
        training = (self._epochs * self._steps_per_epoch - step) * step_seconds
        whole_pass = _PREDICTION_SHARE * self._steps_per_epoch * step_seconds
        pause = self._pause_seconds or self._dev_size * whole_pass
        pauses = (self._epochs - step // self._steps_per_epoch) * pause
        ending = (_LAST_DEV_PASSES * self._dev_size + _TEST_PASS * self._test_size) * whole_pass
        return training + pauses + ending
