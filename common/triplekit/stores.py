"""Files in an object store such as S3, through fsspec.

A store has no folders, locks or renaming, but an object appears whole or not at all. `StorePath`
has the few methods of `Path` that still make sense, and `transfers` builds on them.
"""

import functools
import hashlib
import io
import os
import re
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from triplekit.errors import InputError, TriplekitError

# What to install for each scheme. Others that fsspec knows, such as http, are not stores.
SCHEMES = {
    **dict.fromkeys(("s3", "s3a"), '".[s3]"'),
    **dict.fromkeys(("gs", "gcs"), "gcsfs"),
    **dict.fromkeys(("az", "abfs", "abfss"), "adlfs"),
}

_URL = re.compile(r"(?P<root>(?P<scheme>\w[\w+]+)://(?P<bucket>[^/]*))/*(?P<key>.*)", re.DOTALL)
_VERSION_KEYS = ("ETag", "etag", "created")  # The first that a store has changes with the content.
_REQUESTS_AT_ONCE = 16
_BLOCK_BYTES = 8 * 2**20

type Location = Path | StorePath


class StoreError(TriplekitError):
    """The store failed. That is no fault of a file, so it stops a job and rejects nothing."""


class Status(NamedTuple):
    st_size: int
    version: str


@dataclass(frozen=True, slots=True)
class StorePath:
    """An object, or the folder that the keys under a prefix make. Get one from `locate`.

    Args:
        root: The scheme and the bucket, as in "s3://bucket".
        key: The rest, with no slash at either end.
        status: As it was when the object was listed, which spares a request.
        content: The object's bytes, if they have been fetched ahead.
    """

    root: str
    key: str
    status: Status | None = field(default=None, compare=False)
    content: bytes | None = field(default=None, compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.root}/{self.key}" if self.key else self.root

    def __truediv__(self, name: str) -> StorePath:
        return StorePath(self.root, f"{self.key}/{name}" if self.key else name)

    @property
    def name(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> StorePath:
        return StorePath(self.root, self.key.rpartition("/")[0])

    def with_name(self, name: str) -> StorePath:
        return self.parent / name

    def resolve(self) -> StorePath:
        return self

    def relative_to(self, folder: Location) -> Path:
        assert isinstance(folder, StorePath)
        return Path(self.key.removeprefix(folder.key).lstrip("/"))

    def is_relative_to(self, folder: StorePath) -> bool:
        return f"{self}/".startswith(f"{folder}/")

    def stat(self) -> Status:
        if self.status:
            return self.status
        with self._asking() as (store, path):
            details = store.info(path)
        if details["type"] != "file":
            raise FileNotFoundError(str(self))
        return _status(details)

    def is_file(self) -> bool:
        try:
            return bool(self.key and self.stat())
        except FileNotFoundError:
            return False

    def is_dir(self) -> bool:
        try:
            with self._asking() as (store, path):
                return not self.status and store.info(path)["type"] == "directory"
        except FileNotFoundError:
            return False

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> Iterator[StorePath]:
        """What lies directly under it. Only the objects have a `status`."""
        try:
            with self._asking() as (store, path):
                listed = store.ls(path, detail=True)
        except FileNotFoundError:
            return
        yield from self._children(path, listed)

    def files(self) -> list[StorePath]:
        """The objects under it at any depth, in the order of a sorted walk."""
        with self._asking() as (store, path):
            listed = store.find(path, detail=True).values()
        found = [each for each in self._children(path, listed) if each.status]
        return sorted(found, key=lambda each: each.key.split("/"))

    def open(self, mode: str = "rb") -> io.BufferedIOBase:
        assert mode == "rb"
        if self.content is not None:
            return io.BytesIO(self.content)
        with self._asking() as (store, path):
            file = store.open(path, "rb", block_size=_BLOCK_BYTES)
        return io.BufferedReader(_Download(self, file))

    def read_bytes(self) -> bytes:
        with self._asking() as (store, path):
            return store.cat_file(path)

    def fetched(self) -> StorePath:
        """With its `content`, if it is small. Any failure is left for when it is opened."""
        try:
            status = self.stat()
            if status.st_size > _BLOCK_BYTES:
                return self
            return replace(self, status=status, content=self.read_bytes())
        except FileNotFoundError, StoreError:
            return self

    def upload(self, source: Location) -> None:
        """Puts a copy of a local file here, or of an object in the same bucket."""
        with self._asking() as (store, path):
            if isinstance(source, Path):
                store.put_file(str(source), path)
            else:
                store.cp_file(source._store()[1], path)

    def unlink(self, missing_ok: bool = False) -> None:
        try:
            with self._asking() as (store, path):
                store.rm_file(path)
        except FileNotFoundError:
            if not missing_ok:
                raise

    def _children(self, path: str, listed: Iterable[dict[str, Any]]) -> Iterator[StorePath]:
        for details in listed:
            name = details["name"].removeprefix(f"{path}/")
            is_file = details["type"] == "file"
            # Consoles make an empty object whose key ends in a slash, to show a folder.
            if name and name != details["name"] and not (is_file and name.endswith("/")):
                child = self / name.rstrip("/")
                yield replace(child, status=_status(details)) if is_file else child

    def _store(self) -> tuple[Any, str]:
        """The file system, and this path as it spells it."""
        store, bucket = _connect(self.root, os.getpid())
        return store, f"{bucket}/{self.key}" if self.key else bucket

    @contextmanager
    def _asking(self) -> Iterator[tuple[Any, str]]:
        try:
            yield self._store()
        except FileNotFoundError, TriplekitError:
            raise
        except Exception as error:  # Each store's library has errors of its own.
            raise StoreError(
                f"{self}: the store failed ({type(error).__name__}: {error}). "
                "Check its endpoint and your credentials"
            ) from error


class _Download(io.RawIOBase):
    """An open object, whose failures are `StoreError`s."""

    def __init__(self, path: StorePath, file: Any) -> None:
        self._path = path
        self._file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        with self._path._asking():
            return self._file.readinto(buffer)

    def close(self) -> None:
        self._file.close()
        super().close()


def locate(name: str | os.PathLike[str] | StorePath) -> Location:
    """What the user named, as a path on a disk or in a store. Nothing is contacted."""
    if isinstance(name, StorePath):
        return name
    url = _URL.fullmatch(os.fspath(name))
    if not url:
        return Path(name)
    if url["scheme"] not in SCHEMES or not url["bucket"] or "::" in url["bucket"]:
        raise InputError(
            f"{url[0]}: this is no path on a disk or in an object store. "
            "Give a path, or an address such as s3://bucket/key, gs://... or az://..."
        )
    return StorePath(url["root"], url["key"].rstrip("/"))


def is_in_store(name: str | os.PathLike[str] | StorePath) -> bool:
    return str(name).partition("://")[0] in SCHEMES and "://" in str(name)


def version_digest(path: StorePath) -> str:
    """Changes when the object does, and takes no download."""
    return hashlib.sha256(repr(tuple(path.stat())).encode()).hexdigest()


def side_by_side[T, R](function: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """`map`, with several calls in flight, since each request waits for the network."""
    with ThreadPoolExecutor(_REQUESTS_AT_ONCE) as pool:
        yield from pool.map(function, items, buffersize=2 * _REQUESTS_AT_ONCE)


def _status(details: dict[str, Any]) -> Status:
    version = next((details[key] for key in _VERSION_KEYS if key in details), "")
    return Status(details["size"], str(version).strip('"'))


@functools.cache
def _connect(root: str, process_id: int) -> tuple[Any, str]:
    """One for each process, since a connection does not survive a fork."""
    import fsspec

    try:
        # Other processes write here too, so a listing must not be remembered.
        store, bucket = fsspec.url_to_fs(root, use_listings_cache=False)
    except ImportError as error:
        package = SCHEMES[root.partition(":")[0]]
        raise TriplekitError(
            f"{root} needs its store's library. In the checkout, run: pip install {package}"
        ) from error
    return store, bucket.rstrip("/")
