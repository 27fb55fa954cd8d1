"""The run folder. It holds data only: opening one needs no network and executes nothing from it."""

import dataclasses
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from triplekit.errors import InputError
from triplekit.evaluation.seen import SeenFacts
from triplekit.files import PathLike, atomic_path, write_json
from triplekit.models import model_spec
from triplekit.settings import Settings
from triplekit.text.tokenizer import Tokenizer
from triplekit.text.windows import Windowing

FORMAT_VERSION = 2


@dataclass(frozen=True)
class RunConfig:
    """config.json. `training` records how the run was made; prediction needs only the rest."""

    model: str
    model_config: Settings
    backbone: dict[str, Any]
    relations: list[str]
    entity_types: list[str]
    windowing: Windowing
    threshold: float
    training: dict[str, Any]
    # The finished model's dev F1 at each precision. Empty if that was never measured.
    precision_scores: dict[str, float] = dataclasses.field(default_factory=dict)


class RunFolder:
    def __init__(self, path: PathLike) -> None:
        self.path = Path(path).expanduser()
        self.config_path = self.path / "config.json"
        self.tokenizer_path = self.path / "tokenizer.json"
        self.weights_path = self.path / "weights.safetensors"
        self.facts_path = self.path / "facts.safetensors"
        self.metrics_path = self.path / "metrics.json"
        self.checkpoint_path = self.path / "checkpoint.safetensors"
        self.logs_path = self.path / "logs"

    @property
    def contents(self) -> list[Path]:
        """Everything that training writes. The configuration is last, so that it outlives what it describes."""
        files = [
            self.checkpoint_path,
            self.weights_path,
            self.metrics_path,
            self.facts_path,
            self.tokenizer_path,
        ]
        return [*files, self.logs_path, self.config_path]

    def read_metrics(self) -> dict[str, Any]:
        return (
            json.loads(self.metrics_path.read_text(encoding="utf-8"))
            if self.metrics_path.is_file()
            else {}
        )

    def read_config(self) -> RunConfig:
        if not self.config_path.is_file():
            raise InputError(
                f"{self.path} is not a run: it has no config.json. Give the folder that train --out wrote."
            )
        try:
            fields = json.loads(self.config_path.read_text(encoding="utf-8-sig"))
            version = fields.pop("format_version")
            if version > FORMAT_VERSION:
                raise InputError(f"it has format version {version}, which needs a newer triplekit")
            fields["model_config"] = model_spec(fields["model"]).config_type.from_saved(
                fields["model_config"]
            )
            return RunConfig(**{**fields, "windowing": Windowing(**fields["windowing"])})
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise InputError(
                f"{self.config_path} cannot be read as a run's configuration: {cause}"
            ) from error

    def write_config(self, config: RunConfig) -> None:
        write_json(
            self.config_path, {"format_version": FORMAT_VERSION, **dataclasses.asdict(config)}
        )

    def read_tokenizer(self) -> Tokenizer:
        return Tokenizer.load(self.tokenizer_path)

    def write_tokenizer(self, tokenizer: Tokenizer) -> None:
        with atomic_path(self.tokenizer_path) as partial:
            tokenizer.backend.save(str(partial), pretty=False)

    def require_weights(self) -> None:
        if not self.weights_path.is_file():
            raise InputError(
                f"{self.path} has no {self.weights_path.name}: no epoch has finished. Continue it with train --resume."
            )

    def read_facts(self) -> SeenFacts:
        return SeenFacts(
            {match: set(hashes.tolist()) for match, hashes in read_arrays(self.facts_path)}
        )

    def write_facts(self, seen: SeenFacts) -> None:
        write_arrays(
            self.facts_path,
            {match: np.array(sorted(each), "uint64") for match, each in seen.hashes.items()},
        )


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    with atomic_path(path) as partial:
        partial.touch()
        mode = (
            partial.stat().st_mode
        )  # safetensors would leave the file readable by its owner alone.
        try:
            safetensors.numpy.save_file(
                {name: np.asarray(array, order="C") for name, array in arrays.items()}, partial
            )
        except safetensors.SafetensorError as error:
            raise OSError(f"{path} could not be written: {error}") from error
        partial.chmod(mode)


def read_arrays(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    """One array at a time, so that loading weights does not hold two copies of them."""
    try:
        with safetensors.safe_open(path, "numpy") as file:
            names = file.keys()
        for name in names:
            with safetensors.safe_open(
                path, "numpy"
            ) as file:  # Closing it releases the pages that were read.
                array = file.get_tensor(name)
            yield name, array
    except safetensors.SafetensorError as error:
        raise InputError(f"{path} is damaged ({error}). Copy the run again.") from error
