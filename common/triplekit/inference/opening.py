"""Opening a run for prediction. All that can be checked without TensorFlow is checked here, and at once."""

import dataclasses
from dataclasses import dataclass
from typing import TYPE_CHECKING

from triplekit.errors import InputError
from triplekit.files import PathLike
from triplekit.inference import PRECISIONS, checked_threshold
from triplekit.runtime import start_tensorflow
from triplekit.storage import RunConfig, RunFolder
from triplekit.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from triplekit.inference.compiled import CompiledNetwork


@dataclass(frozen=True)
class OpenRun:
    folder: RunFolder
    config: RunConfig
    tokenizer: Tokenizer
    precision: str

    def load_network(self, xla: bool = True) -> CompiledNetwork:
        start_tensorflow()
        from triplekit.inference.compiled import CompiledNetwork

        return CompiledNetwork.load(self.folder, self.config, self.precision, xla)


def open_run(run: PathLike, precision: str = "float32", threshold: float | None = None) -> OpenRun:
    """`threshold` replaces the one fitted on dev."""
    if precision not in PRECISIONS:
        raise InputError(f"The precision is one of {', '.join(PRECISIONS)}, not {precision!r}.")
    folder = RunFolder(run)
    config = folder.read_config()
    if threshold is not None:
        config = dataclasses.replace(config, threshold=checked_threshold(threshold))
    folder.require_weights()
    return OpenRun(folder, config, folder.read_tokenizer(), precision)
