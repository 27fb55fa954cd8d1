"""The run folder. It holds data only, so opening one executes nothing from it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from triplekit.errors import InputError
from triplekit.evaluation.seen import SeenFacts
from triplekit.files import PathLike, atomic_path, make_ready, write_json
from triplekit.run_config import COUNT, OBJECT, SHARE, TRUTH, RunConfig, check_entries
from triplekit.sharing import hub
from triplekit.text.tokenizer import Tokenizer

# All that prediction needs. `share` copies these, and they are what is fetched from the hub.
MODEL_FILES = ("config.json", "tokenizer.json", "weights.safetensors")
CARD_FILE = "README.md"
ONNX_FILE = "model.onnx"  # An ONNX export has it in place of the weights.
ONNX_FILES = ("config.json", "tokenizer.json", ONNX_FILE)

_READING_ATTEMPTS = 5


class ArrayFile:
    """An open safetensors file. It keeps its content when another file takes its name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._explaining_damage():
            # A memory map would keep each array that was read in memory.
            self._file = safetensors.safe_open(path, "numpy", backend="pread")

    def __iter__(self) -> Iterator[tuple[str, np.ndarray]]:
        return ((name, self.read(name)) for name in self.shapes())

    def shapes(self) -> dict[str, tuple[int, ...]]:
        """The shape of each array, by its name."""
        names = self._file.keys()
        return {name: tuple(self._file.get_slice(name).get_shape()) for name in names}

    def read(self, name: str) -> np.ndarray:
        with self._explaining_damage():
            return self._file.get_tensor(name)

    def __str__(self) -> str:
        return str(self.path)

    @contextmanager
    def _explaining_damage(self) -> Iterator[None]:
        try:
            yield
        except safetensors.SafetensorError as error:
            raise InputError(f"{self.path} is damaged ({error}). Copy the run again.") from error


@dataclass(frozen=True)
class Snapshot:
    """A run's model as it was at one moment, whatever training has saved since."""

    config: RunConfig
    tokenizer: Tokenizer
    weights: ArrayFile


class RunFolder:
    """The files of a run.

    Files that belong together, such as weights and their threshold, change together. They arrive
    in the hidden folder `.incoming` in one step, and are moved up from there one by one. While a
    file is still in that folder, its path here leads to it.

    Args:
        path: The folder, or a run's hf:// address, whose model is then fetched to the hub's cache.

    Attributes:
        name: What opens this model again: the path as given, or the address with its commit.
    """

    def __init__(self, path: PathLike) -> None:
        self.name = os.fspath(path)
        self.is_on_hub = self.name.startswith(hub.PREFIX)
        if self.is_on_hub:
            path, self.name = hub.fetch(self.name, (*MODEL_FILES, ONNX_FILE))
        self.path = Path(path).expanduser()
        self.checkpoint_path = self.path / "checkpoint.safetensors"
        self.logs_path = self.path / "logs"
        self._incoming = self.path / ".incoming"
        if self.is_on_hub and not (self.is_run() and self.weights_path.exists()):
            raise InputError(
                f"{self.name} is not a triplekit run, which has {', '.join(MODEL_FILES)}. "
                "To train on a pretrained encoder, give it as --backbone user/name."
            )

    @property
    def config_path(self) -> Path:
        return self._newest("config.json")

    @property
    def tokenizer_path(self) -> Path:
        return self._newest("tokenizer.json")

    @property
    def weights_path(self) -> Path:
        if self.is_onnx_export:
            return self.path / ONNX_FILE
        return self._newest("weights.safetensors")

    @property
    def is_onnx_export(self) -> bool:
        return (self.path / ONNX_FILE).exists() and not self._newest("weights.safetensors").exists()

    @property
    def facts_path(self) -> Path:
        return self._newest("facts.safetensors")

    @property
    def metrics_path(self) -> Path:
        return self._newest("metrics.json")

    @property
    def card_path(self) -> Path:
        return self._newest(CARD_FILE)

    @property
    def contents(self) -> list[Path]:
        """The files that training writes, apart from the logs and the card."""
        return [
            self.config_path,
            self.tokenizer_path,
            self.weights_path,
            self.facts_path,
            self.metrics_path,
            self.checkpoint_path,
        ]

    def _newest(self, name: str) -> Path:
        if (self._incoming / name).exists():
            return self._incoming / name
        return self.path / name

    @contextmanager
    def changing(self) -> Iterator[RunFolder]:
        """Yields an empty run. When the block ends, its files replace this run's all at once."""
        with atomic_path(self._incoming) as draft:
            draft.mkdir()
            yield RunFolder(draft)
            make_ready(draft, self.path)
        self.complete_change()

    def take_files_of(self, other: RunFolder) -> None:
        """Moves all that `other` holds into this run at once. Both must be on one file system."""
        make_ready(other.path, self.path)
        other.path.rename(self._incoming)
        self.complete_change()

    def complete_change(self) -> None:
        """Moves up what is in `.incoming`. Only the process that holds the run's lock may."""
        if not self._incoming.exists():
            return
        for path in sorted(self._incoming.iterdir()):
            if path.is_dir():  # It joins the folder that is there, with the user's files in it.
                shutil.copytree(path, self.path / path.name, dirs_exist_ok=True)
            else:
                path.replace(self.path / path.name)
        shutil.rmtree(self._incoming)

    def snapshot(self) -> Snapshot:
        """Opens the model. If training saves another one meanwhile, it starts again."""
        for _ in range(_READING_ATTEMPTS):
            version = self._version()
            try:
                config = self.read_config()
                self.require_weights()
                snapshot = Snapshot(config, self.read_tokenizer(), ArrayFile(self.weights_path))
            except InputError, FileNotFoundError:
                if self._version() == version:
                    raise
            else:
                if self._version() == version:
                    return snapshot
        raise InputError(f"{self.path} keeps changing while it is read. Try again.")

    def _version(self) -> list[tuple[Path, int, int]]:
        """Differs once a file of the model has been replaced or moved."""
        version = []
        for path in (self.config_path, self.tokenizer_path, self.weights_path):
            with suppress(OSError):
                status = path.stat()
                version.append((path, status.st_ino, status.st_mtime_ns))
        return version

    def read_config(self, *, for_training: bool = False) -> RunConfig:
        """Reads config.json.

        Args:
            for_training: Whether to check the record of how the run was trained, too.
        """
        if not self.config_path.is_file():
            raise InputError(
                f"{self.path} is not a run: it has no config.json. "
                "Give the folder that train --out wrote."
            )
        try:
            config = RunConfig.from_json(_read_object(self.config_path))
            if for_training:
                config.check_training()
        except ValueError as error:
            raise InputError(
                f"{self.config_path} cannot be read as a run's configuration: {error}. "
                "Mend it, or copy the run again."
            ) from error
        return config

    def write_config(self, config: RunConfig) -> None:
        write_json(self.config_path, config.to_json())

    def is_run(self) -> bool:
        """Whether config.json is a run's, even if a value in it is wrong."""
        try:
            return "format_version" in _read_object(self.config_path)
        except OSError, ValueError:
            return False

    def read_metrics(self) -> dict[str, Any]:
        """Reads metrics.json. The result is empty if there is none."""
        if not self.metrics_path.is_file():
            return {}
        try:
            metrics = _read_object(self.metrics_path)
            check_entries(metrics, {"finished": TRUTH, "best_epoch": COUNT, "dev": OBJECT})
            check_entries(metrics["dev"], {"f1": SHARE}, "dev.")
        except ValueError as error:
            raise self.damaged_metrics(error) from error
        return metrics

    def damaged_metrics(self, cause: object) -> InputError:
        return InputError(
            f"{self.metrics_path} is damaged: {cause}. "
            "Mend it, or remove it: the model does not need it."
        )

    def read_tokenizer(self) -> Tokenizer:
        return Tokenizer.load(self.tokenizer_path)

    def write_tokenizer(self, tokenizer: Tokenizer) -> None:
        with atomic_path(self.tokenizer_path) as draft:
            tokenizer.backend.save(str(draft), pretty=False)

    def require_weights(self) -> None:
        if self.is_onnx_export:
            raise InputError(f"{self.path} is an ONNX export, which only predicts. Give its run.")
        if not self.weights_path.is_file():
            raise InputError(
                f"{self.path} has no {self.weights_path.name}: no epoch has finished. "
                "Continue it with train --resume."
            )

    def write_card(self, card: str) -> None:
        with atomic_path(self.card_path) as draft:
            draft.write_text(card, encoding="utf-8")

    def read_facts(self) -> SeenFacts | None:
        """None for a shared run, since the hashes would confirm a guess at a training fact."""
        if not self.facts_path.exists():
            return None
        arrays = read_arrays(self.facts_path)
        return SeenFacts({match: set(hashes.tolist()) for match, hashes in arrays})

    def write_facts(self, seen: SeenFacts) -> None:
        arrays = {match: np.array(sorted(each), "uint64") for match, each in seen.hashes.items()}
        write_arrays(self.facts_path, arrays)


def write_arrays(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Writes all of a safetensors file or none of it."""
    contiguous = {name: np.asarray(array, order="C") for name, array in arrays.items()}
    with atomic_path(path) as draft:
        draft.touch()
        usual_mode = draft.stat().st_mode
        try:
            safetensors.numpy.save_file(contiguous, draft)
        except safetensors.SafetensorError as error:
            raise OSError(f"{path} could not be written: {error}") from error
        draft.chmod(usual_mode)  # safetensors leaves the file readable by its owner alone.


def read_arrays(source: Path | ArrayFile) -> Iterator[tuple[str, np.ndarray]]:
    """Yields one array at a time, so that loading weights does not hold two copies of them.

    All come from one version of the file, even if it is replaced meanwhile.
    """
    if isinstance(source, ArrayFile):
        return iter(source)
    return iter(ArrayFile(source))


def _read_object(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error})") from error
    if not isinstance(value, dict):
        raise InputError("it is not a JSON object")
    return value
