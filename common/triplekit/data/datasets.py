"""Finding the train, dev and test files of a named dataset or of a user's folder."""

import logging
import os
import re
from pathlib import Path
from typing import Literal

import platformdirs

from triplekit.data import corpora
from triplekit.errors import InputError

logger = logging.getLogger(__name__)

Split = Literal["train", "dev", "test"]

SPLITS: tuple[Split, ...] = ("train", "dev", "test")
NAMES = (*corpora.CORPORA, "demo")

_SPLIT_WORDS = {
    "train": {"train", "training"},
    "dev": {"dev", "devel", "development", "val", "valid", "validation"},
    "test": {"test", "testing"},
}
_FILLER_WORDS = {"triples", "data", "set"}
_SUFFIXES = {".json", ".jsonl", ".ndjson", ".csv", ".tsv"}


def data_home() -> Path:
    """The folder in which named datasets are kept."""
    return Path(
        os.environ.get("TRIPLEKIT_DATA") or platformdirs.user_cache_dir("triplekit")
    ).expanduser()


def find_split(dataset: str | Path, split: Split) -> Path | None:
    """One split of a named dataset, downloaded if it is missing, or of a folder (None if it has no such split)."""
    name, folder = str(dataset), Path(dataset).expanduser()
    if name in NAMES and not (isinstance(dataset, Path) and folder.is_dir()):
        home = Path(__file__).with_name("demo") if name == "demo" else data_home() / name
        if _candidates(folder, split) and folder.resolve() != home.resolve():
            logger.warning(
                "%s is taken as the named dataset; for the folder of that name, write ./%s",
                name,
                name,
            )
        return _find_in_folder(home, split) if name == "demo" else _find_or_download(name, split)
    if folder.is_file():
        raise InputError(
            f"{dataset} is a file, but a dataset is a name or a folder. Give single files with --train, --dev or --test"
        )
    if not name or not folder.is_dir():
        raise InputError(
            f"{name!r} is neither a folder nor a known dataset. The known ones are {', '.join(NAMES)}"
        )
    return _find_in_folder(folder, split)


def _find_in_folder(folder: Path, split: Split) -> Path | None:
    found = _candidates(folder, split)
    if len(found) > 1:
        raise InputError(
            f"{folder} has more than one {split} split: {', '.join(path.name for path in found)}. "
            "Keep one there, or name the files with --train, --dev and --test"
        )
    return found[0] if found else None


def _candidates(folder: Path, split: Split) -> list[Path]:
    return (
        sorted(path for path in folder.iterdir() if _split_of(path) == split)
        if folder.is_dir()
        else []
    )


def _split_of(path: Path) -> Split | None:
    """A split's name ends with its word, as in conll04_dev.json or dev_triples.json, and holds no other split's."""
    if path.name.startswith((".", "~")) or not (path.is_dir() or path.suffix.lower() in _SUFFIXES):
        return None
    stem = path.name if path.is_dir() else path.stem
    words = [word for word in re.split(r"[-_. ]+", stem.lower()) if word not in _FILLER_WORDS]
    named = [split for split in SPLITS if _SPLIT_WORDS[split].intersection(words)]
    return named[0] if len(named) == 1 and words[-1] in _SPLIT_WORDS[named[0]] else None


def _find_or_download(name: str, split: Split) -> Path:
    corpus, folder = corpora.CORPORA[name], data_home() / name
    path = folder / corpus.file_name.format(split)
    if present := path if path.is_file() else _find_in_folder(folder, split):
        return present

    from triplekit.data.download import (
        DownloadError,
        Remote,
        download,
    )  # Slow to import, and seldom needed.

    urls = {each: f"{corpora.HOST}/{corpus.address.format(each)}" for each in SPLITS}
    logger.info("Downloading the %s split of %s to %s\n%s", split, name, folder, corpus.notice)
    try:
        download(Remote(urls[split], corpus.checksums[split]), path)
    except DownloadError as error:
        missing = "".join(
            f"\n  {urls[each]}\n    as {folder / corpus.file_name.format(each)}"
            for each in SPLITS
            if not _candidates(folder, each)
        )
        raise DownloadError(
            f"cannot download the {split} split of {name}: {error}. Try again, set TRIPLEKIT_DATA to another "
            f"folder for datasets, or save the files that you need yourself:{missing}"
        ) from error
    return path
