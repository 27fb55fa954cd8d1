"""The model that a job runs, as a value that can be compared and sent to a worker."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import triplekit
from triplekit.files import PathLike, digest_of
from triplekit.inference import AUTO
from triplekit.inference.extractor import Extractor
from triplekit.inference.opening import open_run
from triplekit.storage import RunFolder


@dataclass(frozen=True)
class Predictor:
    """A run with the choices that decide its triples. Make one with `of`."""

    run: Path
    precision: str
    threshold: float | None

    @classmethod
    def of(cls, run: PathLike, precision: str = AUTO, threshold: float | None = None) -> Self:
        """Finds at once most of what would make `load` fail.

        Args:
            run: The folder that training wrote.
            precision: "auto" is settled here, so that all of a job's chunks have one precision.
            threshold: The lowest score kept, in place of the one fitted on dev.
        """
        opened = open_run(run, precision, threshold)
        return cls(opened.folder.path, opened.precision, threshold)

    def load(self) -> Extractor:
        return Extractor.load(self.run, self.precision)

    @property
    def files(self) -> list[Path]:
        return RunFolder(self.run).contents

    def identity(self) -> dict[str, str]:
        """All that decides the triples, by content, so that a run may move. Users see the keys."""
        folder = RunFolder(self.run)
        return {
            "model's weights": digest_of(folder.weights_path),
            "model's tokenizer": digest_of(folder.tokenizer_path),
            "model's configuration": digest_of(folder.config_path),
            "--precision": self.precision,
            "--threshold": str(self.threshold or "not given"),
            "version of triplekit": triplekit.__version__,
        }
