"""Finding a pretrained backbone's files, in a folder or on the Hugging Face hub."""

import functools
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from triplekit.errors import InputError

_FIRST_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


@dataclass(frozen=True)
class Checkpoint:
    """A backbone's files. Those on the hub are fetched when needed, all from one commit.

    Args:
        name: What the user called it.
        folder: Where its files are, or will be.
        revision: The commit on the hub, or None for a local folder.
    """

    name: str
    folder: Path
    revision: str | None = None

    @property
    def is_google(self) -> bool:
        """Whether it is laid out as Google published BERT."""
        return self.has("bert_config.json") and not self.has("config.json")

    def has(self, file: str) -> bool:
        return (self.folder / file).is_file()

    def fetch(self, *files: str) -> None:
        """Downloads those of the files that the hub has and the cache lacks."""
        if self.revision and not all(map(self.has, files)):
            _download(pinned(self.name, self.revision), files)

    def read_json(self, file: str) -> dict[str, Any]:
        """The object in a file, which is empty if there is no such file."""
        if not self.has(file):
            return {}
        path = self.folder / file
        try:
            value = json.loads(path.read_text(encoding="utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{path} is not valid JSON: {error}") from error
        if not isinstance(value, dict):
            raise InputError(f"{path} must hold a JSON object.")
        return value

    def read_config(self) -> dict[str, Any]:
        return self.read_json("bert_config.json" if self.is_google else "config.json")


def find_checkpoint(name: str) -> Checkpoint:
    """Fetches no more than the configuration and the tokenizer.

    Args:
        name: A folder, or a hub id with an optional "@" and a branch, tag or commit.
    """
    if Path(name).is_dir():
        return Checkpoint(name, Path(name))
    folder = _snapshot(name)
    checkpoint = Checkpoint(name, folder, revision=folder.name)
    checkpoint.fetch(*_FIRST_FILES)
    return checkpoint


def pinned(name: str, revision: str | None) -> str:
    """The name that means one commit of a backbone on the hub. A folder has no revision."""
    if revision is None:
        return name
    return f"{name.partition('@')[0]}@{revision}"


@functools.cache
def _snapshot(name: str) -> Path:
    """The cache's folder for a name. It stays the same while a process lives."""
    import huggingface_hub

    repository, _, revision = name.partition("@")
    if Path(repository).is_dir():
        raise InputError(f"{repository} is a folder, which has no revisions. Leave out the @.")
    try:
        config = huggingface_hub.try_to_load_from_cache(
            repository, "config.json", revision=revision or None
        )
    except ValueError:  # Not a hub id, which the download will say.
        config = None
    # Without a revision the cached commit serves. A branch or a tag is looked up again.
    if isinstance(config, str) and revision in ("", Path(config).parent.name):
        return Path(config).parent
    return _download(name, _FIRST_FILES)


@functools.cache
def _download(name: str, files: tuple[str, ...]) -> Path:
    import huggingface_hub

    repository, _, revision = name.partition("@")
    patterns = ["config.json", *files]  # The client warns if nothing matches.
    try:
        folder = huggingface_hub.snapshot_download(
            repository, revision=revision or None, allow_patterns=patterns
        )
    except Exception as error:  # The hub's errors and those of its HTTP client share no base.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The backbone {name} is not a folder, and could not be fetched from the Hugging Face "
            f"hub: {cause}\nCheck the name, or give --backbone a folder that save_pretrained() "
            "wrote."
        ) from error
    return Path(folder)
