"""Opening a run for prediction. All that can be checked without TensorFlow is checked at once."""

import dataclasses
import functools
import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING

from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.hardware import find_device
from triplekit.inference import AUTO, PRECISIONS, checked_threshold
from triplekit.inference.batching import WindowReader
from triplekit.inference.shapes import Shapes
from triplekit.run_config import RunConfig
from triplekit.runtime import start_tensorflow
from triplekit.storage import ArrayFile, RunFolder
from triplekit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from triplekit.inference.runner import BatchFunction
    from triplekit.modeling.network import TripleNetwork

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class OpenRun:
    """A run's model as it was when `open_run` was called."""

    folder: RunFolder
    config: RunConfig
    tokenizer: Tokenizer
    weights: ArrayFile
    asked_precision: str

    @functools.cached_property
    def precision(self) -> str:
        """As asked or, for "auto", the quickest on this machine that kept the run's accuracy."""
        if self.asked_precision != AUTO:
            return self.asked_precision
        return find_device().quickest_of(self.config.precision_scores)

    def load_network(self) -> TripleNetwork:
        """The whole Keras model, in float32."""
        start_tensorflow()
        from triplekit.modeling.weights import load_network

        return load_network(self.config, self.weights)

    def load_function(self, xla: bool = True) -> BatchFunction:
        """The model as a function of one batch, in this run's precision."""
        start_tensorflow()
        from triplekit.inference.runner import Runner, prepare_blocks
        from triplekit.modeling.weights import load_without_blocks

        network, blocks = load_without_blocks(self.config, self.weights)
        prepared = prepare_blocks(blocks, self.precision)
        return Runner(network, self.config, xla).function(prepared, self.precision)

    def load_reader(self) -> WindowReader:
        """The model as a reader of windows, with the shapes that suit this machine."""
        device = find_device()
        logger.info("Predicting on %s, in %s.", device.name, self.precision)
        config = self.config
        shapes = Shapes.of(config.backbone, config.windowing.max_length, device.is_gpu)
        return WindowReader(self.load_function(), shapes)


def open_run(run: PathLike, precision: str = AUTO, threshold: float | None = None) -> OpenRun:
    """Opens the folder that training wrote.

    Args:
        run: The folder, or its address on the hub: hf://user/name[@revision].
        precision: "auto", "float32", "bfloat16" or "int8".
        threshold: The lowest score kept, in place of the one fitted on dev.
    """
    if precision not in (AUTO, *PRECISIONS):
        choices = ", ".join((AUTO, *PRECISIONS))
        raise InputError(f"The precision is one of {choices}, not {precision!r}.")
    folder = RunFolder(run)
    snapshot = folder.snapshot()
    config = snapshot.config
    if threshold is not None:
        config = dataclasses.replace(config, threshold=checked_threshold(threshold))
    return OpenRun(folder, config, snapshot.tokenizer, snapshot.weights, precision)
