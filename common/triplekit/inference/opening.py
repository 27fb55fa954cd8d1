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
from triplekit.inference.onnx_reader import load_onnx_reader
from triplekit.inference.shapes import Shapes
from triplekit.run_config import RunConfig
from triplekit.runtime import start_tensorflow
from triplekit.sharing.privacy import without_paths
from triplekit.storage import ArrayFile, RunFolder
from triplekit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from triplekit.inference.runner import BatchFunction
    from triplekit.modeling.network import TripleNetwork

logger = logging.getLogger(__name__)

EXPORTED_PRECISION = "onnx_precision"  # A key of an export's `config.training`.


@dataclass(frozen=True)
class OpenModel:
    """A run or an ONNX export, as it was when it was opened."""

    folder: RunFolder
    config: RunConfig
    tokenizer: Tokenizer

    @property
    def precision(self) -> str:
        """The precision that it computes in."""
        raise NotImplementedError

    def load_reader(self) -> WindowReader:
        """The model as a reader of windows."""
        raise NotImplementedError


@dataclass(frozen=True)
class OpenExport(OpenModel):
    """An ONNX export. Its precision was fixed when it was written."""

    @property
    def precision(self) -> str:
        return self.config.training.get(EXPORTED_PRECISION, "float32")

    def load_reader(self) -> WindowReader:
        logger.info("Predicting on the CPU with ONNX Runtime, in %s.", self.precision)
        return load_onnx_reader(self.folder.weights_path, self.config.windowing.max_length)


@dataclass(frozen=True)
class OpenRun(OpenModel):
    """A run, which TensorFlow computes."""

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
        from triplekit.modeling.description import Description
        from triplekit.modeling.weights import load_network

        network = load_network(self.config, self.weights)
        network.description = Description(without_paths(self.config), self.tokenizer)
        return network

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


def open_model(run: PathLike, precision: str = AUTO, threshold: float | None = None) -> OpenModel:
    """Opens a run or an ONNX export, to predict with. The arguments are those of `open_run`."""
    folder = RunFolder(run)
    if not folder.is_onnx_export:
        return _open_folder(folder, precision, threshold)
    config = _with_threshold(folder.read_config(), threshold)
    opened = OpenExport(folder, config, folder.read_tokenizer())
    if precision not in (AUTO, opened.precision):
        raise InputError(
            f"{folder.path} was exported in {opened.precision}, so it cannot compute in "
            f"{precision}. Leave --precision out, or export the run again with it."
        )
    return opened


def open_run(run: PathLike, precision: str = AUTO, threshold: float | None = None) -> OpenRun:
    """Opens the folder that training wrote.

    Args:
        run: The folder, or its address on the hub: hf://user/name[@revision].
        precision: "auto", "float32", "bfloat16" or "int8".
        threshold: The lowest score kept, in place of the one fitted on dev.
    """
    return _open_folder(RunFolder(run), precision, threshold)


def load_network(run: PathLike) -> TripleNetwork:
    """A run's Keras model, with its weights.

    Args:
        run: The folder that training wrote, or its address on the hub.

    Example:
        >>> triplekit.load_network("runs/demo").summary()
    """
    return open_run(run).load_network()


def _open_folder(folder: RunFolder, precision: str, threshold: float | None) -> OpenRun:
    if precision not in (AUTO, *PRECISIONS):
        choices = ", ".join((AUTO, *PRECISIONS))
        raise InputError(f"The precision is one of {choices}, not {precision!r}.")
    snapshot = folder.snapshot()
    config = _with_threshold(snapshot.config, threshold)
    return OpenRun(folder, config, snapshot.tokenizer, snapshot.weights, precision)


def _with_threshold(config: RunConfig, threshold: float | None) -> RunConfig:
    if threshold is None:
        return config
    return dataclasses.replace(config, threshold=checked_threshold(threshold))
