"""The model that a job runs, as a value that can be compared and sent to a worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import triplekit
from triplekit.files import PathLike, digest_of
from triplekit.inference import AUTO
from triplekit.inference.extractor import Extractor
from triplekit.inference.opening import open_model
from triplekit.storage import MODEL_FILES, ONNX_FILE, ONNX_FILES, RunFolder
from triplekit.stores import Location, is_in_store, locate
from triplekit.transfers import cached


@dataclass(frozen=True)
class Predictor:
    """A run with the choices that decide its triples. Make one with `of`."""

    run: Location | str  # A string is an address on the hub.
    precision: str
    threshold: float | None

    @classmethod
    def of(cls, run: PathLike, precision: str = AUTO, threshold: float | None = None) -> Self:
        """Finds at once most of what would make `load` fail.

        Args:
            run: The folder that training wrote, on a disk or in an object store.
            precision: "auto" is settled here, so that all of a job's chunks have one precision.
            threshold: The lowest score kept, in place of the one fitted on dev.
        """
        if is_in_store(run):
            place = locate(run)
            return cls(place, open_model(_folder(place), precision, threshold).precision, threshold)
        opened = open_model(run, precision, threshold)
        folder = opened.folder
        return cls(folder.name if folder.is_on_hub else folder.path, opened.precision, threshold)

    def load(self) -> Extractor:
        return Extractor.load(_folder(self.run), self.precision)

    @property
    def files(self) -> list[Path]:
        return RunFolder(_folder(self.run)).contents

    def identity(self) -> dict[str, str]:
        """All that decides the triples, by content, so that a run may move. Users see the keys."""
        folder = RunFolder(_folder(self.run))
        return {
            "model's weights": digest_of(folder.weights_path),
            "model's tokenizer": digest_of(folder.tokenizer_path),
            "model's configuration": digest_of(folder.config_path),
            "--precision": self.precision,
            "--threshold": str(self.threshold or "not given"),
            "version of triplekit": triplekit.__version__,
        }


def _folder(run: Location | str) -> Path | str:
    """Each machine fetches a run that is in a store, or on the hub, for itself."""
    if isinstance(run, Path | str):
        return run
    is_export = (run / ONNX_FILE).exists()
    return cached(run, ONNX_FILES if is_export else MODEL_FILES)
