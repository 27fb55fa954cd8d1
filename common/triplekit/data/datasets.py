"""Finding the train, dev and test files of a named dataset or of a user's folder."""

import logging
import os
import re
from pathlib import Path
from typing import Literal

import platformdirs

from triplekit.data import corpora
from triplekit.data.reading import LABELLED_SUFFIXES
from triplekit.errors import InputError
from triplekit.files import content_suffix

logger = logging.getLogger(__name__)

Split = Literal["train", "dev", "test"]

SPLITS: tuple[Split, ...] = ("train", "dev", "test")
NAMES = (*corpora.CORPORA, "demo")

_SPLIT_WORDS = {
    "train": {"train", "training"},
    "dev": {"dev", "devel", "development", "val", "valid", "validation"},
    "test": {"test", "testing"},
}
_FILLER_WORDS = {"triples", "data", "set", "revised", "annotated"}


def data_home() -> Path:
    """The folder in which named datasets are kept."""
    home = os.environ.get("TRIPLEKIT_DATA") or platformdirs.user_cache_dir("triplekit")
    return Path(home).expanduser()


def find_split(dataset: str | Path, split: Split) -> Path | None:
    """The file or sub-folder that holds one split, or None if a folder has no such split.

    Args:
        dataset: A folder, or a name, which stands for a folder whose missing splits are downloaded.
        split: Which split.
    """
    name = str(dataset)
    folder = Path(dataset).expanduser()
    if name in NAMES and not (isinstance(dataset, Path) and folder.is_dir()):
        home = Path(__file__).with_name("demo") if name == "demo" else data_home() / name
        if _candidates(folder, split) and folder.resolve() != home.resolve():
            advice = f"for the folder of that name, write ./{name}"
            logger.warning("%s is taken as the named dataset; %s", name, advice)
        return _find_in_folder(home, split) or _download(name, split)
    if folder.is_file():
        raise InputError(
            f"{dataset} is a file, but a dataset is a name or a folder. "
            "Give single files with --train, --dev or --test"
        )
    if not name or not folder.is_dir():
        raise InputError(
            f"{name!r} is neither a folder nor a known dataset. "
            f"The known ones are {', '.join(NAMES)}"
        )
    return _find_in_folder(folder, split)


def _find_in_folder(folder: Path, split: Split) -> Path | None:
    found = _candidates(folder, split)
    if len(found) > 1:
        raise InputError(
            f"{folder} has more than one {split} split: {', '.join(path.name for path in found)}. "
            "Keep one there, or name the files with --train, --dev and --test"
        )
    if found:
        return found[0]
    for path in _entries(folder):
        if _SPLIT_WORDS[split].intersection(re.findall("[a-z]+", path.name.lower())):
            advice = f"If it is, name it like {split}.jsonl, or give it with --{split}"
            logger.warning("%s is not taken as the %s split. %s", path, split, advice)
    return None


def _entries(folder: Path) -> list[Path]:
    if not folder.is_dir():
        return []
    return sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~")))


def _candidates(folder: Path, split: Split) -> list[Path]:
    return [path for path in _entries(folder) if _split_of(path) == split]


def _split_of(path: Path) -> Split | None:
    stem = path.name.lower()
    if not path.is_dir():
        suffix = content_suffix(path)
        if suffix not in LABELLED_SUFFIXES:
            return None
        stem = stem.rpartition(suffix)[0]
    return split_named(stem)


def split_named(name: str) -> Split | None:
    """A split's name ends with its word, as in conll04_dev, and holds no other split's."""
    words = [word for word in re.split(r"[-_. ]+", name.lower()) if word not in _FILLER_WORDS]
    named = [split for split in SPLITS if _SPLIT_WORDS[split].intersection(words)]
    if len(named) == 1 and words[-1] in _SPLIT_WORDS[named[0]]:
        return named[0]
    return None


def _download(name: str, split: Split) -> Path:
    # Slow to import, and seldom needed.
    from triplekit.data.download import DownloadError, Remote, download

    corpus = corpora.CORPORA[name]
    folder = data_home() / name
    urls = {each: f"{corpora.HOST}/{corpus.address.format(each)}" for each in SPLITS}
    paths = {each: folder / corpus.file_name.format(each) for each in SPLITS}
    logger.info("Downloading the %s split of %s to %s\n%s", split, name, folder, corpus.notice)
    try:
        download(Remote(urls[split], corpus.checksums[split]), paths[split])
    except DownloadError as error:
        missing = [each for each in SPLITS if not _candidates(folder, each)]
        listed = "".join(f"\n  {urls[each]}\n    as {paths[each]}" for each in missing)
        raise DownloadError(
            f"cannot download the {split} split of {name}: {error}. Try again, set TRIPLEKIT_DATA "
            f"to another folder for datasets, or save the files that you need yourself:{listed}"
        ) from error
    return paths[split]
