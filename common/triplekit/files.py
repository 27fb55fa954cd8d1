"""Writing files so that a crash leaves the old content or the new, never a part.

A file or folder is made as a draft, hidden beside its place, and takes that place in one step.
`outputs` adds the rule for what a command may replace.
"""

import bz2
import ctypes
import gzip
import hashlib
import json
import lzma
import os
import shutil
import sys
import tempfile
import uuid
from collections.abc import Callable, Iterator
from compression import zstd
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple

import filelock

from triplekit.errors import InputError
from triplekit.stores import Location, StorePath

PathLike = str | os.PathLike[str]

STANDARD_OUTPUT = Path("/dev/stdout")

_DRAFT_SUFFIX = ".partial"
_LOCK_SUFFIX = ".partial.lock"
_FOR_EVER = -1  # As a timeout of filelock.
_AT_FDCWD = -100  # From Linux's fcntl.h and fs.h.
_RENAME_EXCHANGE = 2


class _Compression(NamedTuple):
    open: Callable[..., Any]
    compress: Callable[[bytes], bytes]


COMPRESSIONS = {
    ".gz": _Compression(gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)),
    ".bz2": _Compression(bz2.open, bz2.compress),
    ".xz": _Compression(lzma.open, lzma.compress),
    ".zst": _Compression(zstd.open, zstd.compress),
}
_UNCOMPRESSED = _Compression(open, bytes)


class Draft:
    """A file or folder in the making. While it is open, no other process can draft the same one.

    Args:
        target: Where it is to be. A symbolic link is written through.
        wait: The seconds to wait for another process' draft, as in `locked`.
    """

    def __init__(self, target: Path, *, wait: float) -> None:
        self.target = target.resolve()
        self._folder = self.target.with_name(f".{self.target.name}{_DRAFT_SUFFIX}")
        self._lock_path = self.target.with_name(f".{self.target.name}{_LOCK_SUFFIX}")
        self._replaced = self._folder / "old"
        self._name = target
        self._wait = wait
        # It keeps its name, since some writers go by the suffix.
        self.path = self._folder / "new" / (target.name or self.target.name)

    @contextmanager
    def opened(self) -> Iterator[Path]:
        """Yields the path to write to. What has not been published by the end is removed."""
        with locked(self._lock_path, self._name, wait=self._wait):
            self._clear()
            try:
                self._folder.mkdir(mode=0o700)  # The file that it replaces may be private.
                self.path.parent.mkdir()
                yield self.path
            finally:
                self._clear()

    def add(self, file: Location) -> None:
        """Puts a file into a drafted folder, and leaves it where it is too."""
        assert isinstance(file, Path)
        try:
            (self.path / file.name).hardlink_to(file)
        except OSError:  # Mounted object stores have no hard links.
            file.copy_into(self.path)

    def publish(self) -> None:
        """Puts the draft in its target's place."""
        make_ready(self.path, self.target)
        if self.path.is_dir() and self.target.is_dir():
            self._replace_folder()
        else:
            self.path.replace(self.target)

    def _replace_folder(self) -> None:
        if not _exchange(self.path, self.target):
            self.target.rename(self._replaced)  # After a crash here, `_clear` puts it back.
            self.path.rename(self.target)

    def _clear(self) -> None:
        if self._replaced.exists() and not self.target.exists():
            self._replaced.rename(self.target)
        if self._folder.exists():
            shutil.rmtree(self._folder)


def clear_abandoned_drafts(folder: Path) -> None:
    """Removes the drafts that killed processes have left in `folder`."""
    for lock_path in folder.glob(f".?*{_LOCK_SUFFIX}"):
        target = folder / lock_path.name[1:].removesuffix(_LOCK_SUFFIX)
        # A draft that is in use, or another user's, stays.
        with suppress(InputError, OSError), Draft(target, wait=0).opened():
            pass


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yields a temporary folder. If the process is killed, a later call removes it."""
    parent = Path(tempfile.gettempdir())
    clear_abandoned_drafts(parent)
    with Draft(parent / f"triplekit-{uuid.uuid4().hex}", wait=_FOR_EVER).opened() as path:
        path.mkdir()
        yield path


@contextmanager
def locked(lock_path: Path, name: Path, *, wait: float = 0) -> Iterator[None]:
    """Holds a lock that ends with the process, and removes its file afterwards.

    Args:
        lock_path: The lock's file. Missing folders are made.
        name: What the lock guards, for the message.
        wait: The seconds to wait for another holder before raising `InputError`.
    """
    lock_path.parent.mkdir(parents=True, exist_ok=True)
    lock = filelock.FileLock(lock_path, timeout=wait)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise InputError(
            f"{name}: another process is writing it. Wait, or write to another place"
        ) from None
    except OSError as error:
        raise InputError(f"{name}: it cannot be written: {error.strerror}") from error
    try:
        yield
    finally:
        # Before the release, so that whoever has opened this file sees that it is gone.
        with suppress(OSError):
            lock_path.unlink()
        lock.release()


def make_ready(new: Path, old: Path) -> None:
    """Writes a file or folder through to the disk, with the permissions of what it will replace."""
    if new.is_dir():
        for child in new.iterdir():
            make_ready(child, old / child.name)
    else:
        with new.open("rb+") as file:
            os.fsync(file.fileno())
    if old.exists() and old.is_dir() == new.is_dir():
        # Only a member may give a file to a group, and some file systems have no permissions.
        with suppress(OSError, AttributeError):
            os.chown(new, -1, old.stat().st_gid)
        with suppress(OSError):
            shutil.copymode(old, new)


def _exchange(first: Path, second: Path) -> bool:
    """Swaps two folders in one step. Returns False where that cannot be done, as on NFS."""
    if sys.platform != "linux":
        return False
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    if rename is None:
        return False
    return rename(_AT_FDCWD, bytes(first), _AT_FDCWD, bytes(second), _RENAME_EXCHANGE) == 0


def is_stream(path: PathLike | StorePath) -> bool:
    """Whether `path` is standard output, a device or a pipe, which is written and not replaced."""
    if isinstance(path, StorePath):
        return False
    path = Path(path)
    if path in (Path("-"), STANDARD_OUTPUT, Path("/dev/stderr")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def atomic_path(path: Location) -> Iterator[Path]:
    """Yields a path to write to. Its file replaces `path` if the block ends without an error."""
    if isinstance(path, StorePath):
        with scratch_folder() as folder:
            yield folder / path.name
            path.upload(folder / path.name)
        return
    if is_stream(path):
        yield path
        return
    draft = Draft(path, wait=_FOR_EVER)
    with draft.opened() as draft_path:
        yield draft_path
        draft.publish()


def write_json(path: Location, value: Any) -> None:
    """Writes all of the file or none of it."""
    with atomic_path(path) as draft:
        draft.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")


@contextmanager
def open_for_writing(path: PathLike) -> Iterator[IO[str]]:
    """Yields a text file that appears when it is complete, compressed if its name says so.

    Args:
        path: The file, or "-" for standard output.
    """
    path = Path(path)
    if path in (Path("-"), STANDARD_OUTPUT):
        yield sys.stdout
        return
    if path.is_dir():
        raise InputError(f"{path}: this is a folder. Name a file to write")
    with (
        atomic_path(path) as draft,
        _compression_of(path).open(draft, "wt", encoding="utf-8", newline="") as file,
    ):
        yield file


def compressed(content: bytes, path: Location) -> bytes:
    """Compressed if the name says so. Equal content gives equal bytes, and pieces can be joined."""
    return _compression_of(path).compress(content)


def content_suffix(path: PathLike | StorePath) -> str:
    """The suffix in lower case, looking through that of a compression."""
    name = path.name if isinstance(path, StorePath) else os.fspath(path)
    path = Path(name.lower())
    if path.suffix in COMPRESSIONS:
        return Path(path.stem).suffix
    return path.suffix


def digest_of(path: Location) -> str:
    """A file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _compression_of(path: Location) -> _Compression:
    return COMPRESSIONS.get(path.suffix.lower(), _UNCOMPRESSED)
