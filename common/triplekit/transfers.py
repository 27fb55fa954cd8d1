"""Between the disk and an object store: drafts that go up when whole, and inputs that come down."""

import hashlib
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from triplekit.errors import InputError
from triplekit.files import Draft, PathLike, atomic_path, scratch_folder
from triplekit.stores import Location, StorePath, locate, side_by_side, version_digest

# It lies in a folder while the files there are being replaced, which takes a store many steps.
UNFINISHED = "_UNFINISHED"


class StoreDraft(Draft):
    """A draft in the temporary folder, whose place is in a store."""

    def __init__(self, place: StorePath) -> None:
        self._place = place
        self._added: list[Location] = []

    @contextmanager
    def opened(self) -> Iterator[Path]:
        with scratch_folder() as folder:
            self.path = folder / "new" / self._place.name
            self.path.parent.mkdir()
            yield self.path

    def add(self, file: Location) -> None:
        """The store copies it, so it does not pass through this machine."""
        self._added.append(file)

    def publish(self) -> None:
        if not self.path.is_dir():
            self._place.upload(self.path)
            return
        files = {file.name: file for file in [*self._added, *self.path.iterdir()]}
        with atomic_path(self._place / UNFINISHED) as mark:
            mark.write_text("triplekit has not finished writing this folder.\n")
        list(side_by_side(lambda name: (self._place / name).upload(files[name]), files))
        kept = {*files, UNFINISHED}
        stale = [old for old in self._place.iterdir() if old.name not in kept]
        list(side_by_side(StorePath.unlink, stale))
        (self._place / UNFINISHED).unlink()


def unfinished_folders(files: Iterable[StorePath]) -> list[StorePath]:
    return [file.parent for file in files if file.name == UNFINISHED]


def unfinished_error(folder: StorePath) -> InputError:
    return InputError(
        f"{folder}: it is still being written, or its job was stopped. Finish that with --resume"
    )


@contextmanager
def on_disk(source: PathLike | StorePath) -> Iterator[Path]:
    """Yields a file or folder as a local path. What is in a store is copied while the block lasts.

    Hidden files are not copied, and a message about the copy names the original.
    """
    place = locate(source)
    if isinstance(place, Path):
        yield place
        return
    with scratch_folder() as folder:
        copy = folder / "copy" / place.name.lstrip(".")
        if place.is_file():
            _download({place: copy})
        elif place.is_dir():
            names = {file: file.relative_to(place) for file in place.files()}
            for unfinished in unfinished_folders(names):
                raise unfinished_error(unfinished)
            copy.mkdir(parents=True)
            _download({file: copy / name for file, name in names.items() if not _is_hidden(name)})
        else:
            raise InputError(f"{place}: there is no such file or folder")
        try:
            yield copy
        except InputError as error:
            if str(copy) not in str(error):
                raise
            raise InputError(str(error).replace(str(copy), str(place))) from error


def cached(folder: StorePath, names: Sequence[str]) -> Path:
    """A folder in the user's cache with these files, which are fetched again when they change."""
    listed = {file.name: file for file in folder.iterdir()}
    for name in names:
        if name not in listed:
            raise InputError(f"{folder / name}: there is no such file")
    versions = [str(folder), *(version_digest(listed[name]) for name in names)]
    key = hashlib.sha256(repr(versions).encode()).hexdigest()[:32]
    copy = platformdirs.user_cache_path("triplekit") / "stores" / key
    draft = Draft(copy, wait=-1)  # The workers of one node wait for the first.
    with draft.opened() as path:
        if not copy.exists():
            path.mkdir(mode=0o700)
            _download({listed[name]: path / name for name in names})
            draft.publish()
    return copy


def _is_hidden(name: Path) -> bool:
    """This also keeps a key that holds ".." from leading out of the copy."""
    return any(part.startswith(".") for part in name.parts)


def _download(copies: dict[StorePath, Path]) -> None:
    def download(file: StorePath) -> None:
        copies[file].parent.mkdir(parents=True, exist_ok=True)
        with file.open() as original, copies[file].open("wb") as copy:
            shutil.copyfileobj(original, copy)

    list(side_by_side(download, copies))
