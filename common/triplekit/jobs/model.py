"""The model that a job runs, as a value that can be compared and sent to a worker."""

from dataclasses import dataclass
from pathlib import Path

import triplekit
from triplekit.files import digest_of
from triplekit.inference.extractor import Extractor
from triplekit.inference.opening import open_run
from triplekit.storage import RunFolder


@dataclass(frozen=True)
class Model:
    run: Path
    precision: str = "float32"
    threshold: float | None = None

    def check(self) -> None:
        """Finds in an instant most of what would make `load` fail."""
        open_run(self.run, self.precision, self.threshold)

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
