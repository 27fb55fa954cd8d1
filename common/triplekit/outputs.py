"""The rule for every file or folder that a command is asked to write.

What exists is replaced only with --overwrite, and only once its successor is whole. An input is
never replaced, and a suffix is true to its content.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from triplekit.errors import InputError
from triplekit.files import (
    COMPRESSIONS,
    STANDARD_OUTPUT,
    Draft,
    PathLike,
    clear_abandoned_drafts,
    content_suffix,
    is_stream,
)
from triplekit.stores import Location, StorePath, is_in_store, locate
from triplekit.transfers import UNFINISHED, StoreDraft

# A folder's name may hold a dot, as in "v1.2", but must not pass for a file of these kinds.
_FILE_SUFFIXES = {
    *(".csv", ".tsv", ".xlsx", ".parquet", ".json", ".jsonl", ".txt", ".xml", ".html"),
    *(".onnx", ".keras", ".h5", ".pb", ".tflite", ".zip", ".tar", ".tgz", *COMPRESSIONS),
}


@dataclass(frozen=True)
class FileKind:
    """An output that is one file. A name without a suffix suits every kind.

    Args:
        name: The format, for messages.
        suffixes: Those that are true to it, with the usual one first.
        compressions: The suffixes of compression that its writer honours.
    """

    name: str
    suffixes: tuple[str, ...]
    compressions: tuple[str, ...] = tuple(COMPRESSIONS)

    def check(self, out: Location) -> None:
        """Refuses a place that does not suit this kind."""
        if out.is_dir():
            raise InputError(
                f"{out}: this is a folder, and {self.name} is one file. "
                f"Give a file name, such as {out / f'out{self.suffixes[0]}'}"
            )
        suffix = out.suffix.lower()
        if suffix in self.compressions:
            suffix = content_suffix(out)
        if suffix and suffix not in self.suffixes:
            raise InputError(
                f"{out}: the output is {self.name}, not {suffix}. "
                f"End its name in {' or '.join(self.suffixes)}"
            )


@dataclass(frozen=True)
class FolderKind:
    """An output that is a folder, which is replaced as a whole.

    Args:
        name: The format, for messages.
        owns: Whether an entry of this name may be part of such an output.
        suffixes: The suffixes of files that are true to the folder too.
    """

    name: str
    owns: Callable[[str], object]
    suffixes: tuple[str, ...] = ()

    def check(self, out: Location) -> None:
        """Refuses a place that does not suit this kind, or that holds anything else."""
        check_folder_name(out, self.name, self.suffixes)
        if not out.exists():
            return
        advice = f"Give the output a folder of its own, such as {out / 'out'}"
        if isinstance(out, Path) and (os.path.ismount(out.resolve()) or out.samefile(Path.cwd())):
            raise InputError(
                f"{out}: the current folder or a mount point cannot be replaced. {advice}"
            )
        for name in sorted(path.name for path in out.iterdir()):
            if not self.owns(name) and name != UNFINISHED:
                raise InputError(f"{out}: the folder holds other files, such as {name}. {advice}")


type Kind = FileKind | FolderKind

JSON_LINES = FileKind("JSON Lines", (".jsonl", ".ndjson"))
JSON = FileKind("JSON", (".json",))


@contextmanager
def writing(
    out: PathLike | StorePath,
    kind: Kind,
    *,
    overwrite: bool,
    inputs: Iterable[PathLike | StorePath] = (),
) -> Iterator[Path]:
    """Yields the path to write in place of `out`, which gets it if the block ends without an error.

    Enter it before the work, so that a refusal comes at once and a second process is kept out.

    Args:
        out: What the user named. Standard output ("-"), a device or a pipe is written directly.
            For an object store to be allowed, pass it through `output_location`.
        kind: What will be written. A folder is yielded empty.
        overwrite: Whether what exists may be replaced.
        inputs: The files that the command reads.
    """
    if not isinstance(out, StorePath):
        out = output_path(out)
    if isinstance(out, Path) and isinstance(kind, FileKind) and is_stream(out):
        yield out
        return
    with claimed(out, kind, inputs) as draft:
        if not overwrite:
            require_free(out)
        yield draft.path
        kind.check(out)  # Someone may have put a file there since.
        if not overwrite:
            require_free(out)
        draft.publish()


@contextmanager
def claimed(
    out: Location, kind: Kind, inputs: Iterable[PathLike | StorePath] = ()
) -> Iterator[Draft]:
    """`writing`, for a caller that decides by itself what may be replaced, and when."""
    _check_is_no_input(out, inputs)
    kind.check(out)
    with ExitStack() as stack:
        draft: Draft
        if isinstance(out, StorePath):
            draft = StoreDraft(out)
        else:
            clear_abandoned_drafts(out.resolve().parent)
            draft = Draft(out, wait=0.1)  # Another command may hold the lock just to clear drafts.
            stack.enter_context(leaving_no_empty_folder(out.parent))
        path = stack.enter_context(draft.opened())
        if isinstance(kind, FolderKind):
            path.mkdir()
        yield draft


@contextmanager
def leaving_no_empty_folder(folder: Path) -> Iterator[None]:
    """If the block has to make `folder` or its parents, and they stay empty, they are removed."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        yield
    finally:
        with suppress(OSError):  # A folder that is not empty stays.
            for path in missing:
                path.rmdir()


def check_folder_name(out: Location, name: str, suffixes: tuple[str, ...] = ()) -> None:
    """Refuses a file, or a file's name, as the place for a folder. The rest is `FolderKind`'s."""
    if out.exists() and not out.is_dir():
        raise InputError(f"{out}: this is a file, and {name} is a folder. Give a folder name")
    suffix = out.suffix.lower()
    if suffix in _FILE_SUFFIXES and suffix not in suffixes:
        raise InputError(f"{out}: {name} is a folder, not a {suffix} file. Leave the suffix out")


def output_path(out: PathLike) -> Path:
    """What the user named, as a path. An empty name and a URL are refused."""
    name = os.fspath(out)
    if not name or "://" in name:
        raise InputError(f"An output needs a path on a disk, not {name!r}")
    if name == "-":
        return STANDARD_OUTPUT
    return Path(name).expanduser()


def output_location(out: PathLike) -> Location:
    """`output_path`, for a command that can also write to an object store."""
    if not is_in_store(out):
        return output_path(out)
    place = locate(out)
    assert isinstance(place, StorePath)
    if place.name in ("", ".", ".."):
        raise InputError(f"{out}: give the output a name in the bucket, as in {place.root}/out")
    if not StorePath(place.root, "").exists():
        raise InputError(f"{place.root}: there is no such bucket, or you may not list it")
    return place


def is_taken(out: Location) -> bool:
    """Whether writing `out` would replace anything. An empty folder is free."""
    if out.is_dir():
        return any(out.iterdir())
    return out.exists()


def require_free(out: Location) -> None:
    """Refuses a place where writing would replace anything."""
    if is_taken(out):
        raise InputError(
            f"{out}: it exists already. Choose another name, or replace it with --overwrite"
        )


def _check_is_no_input(out: Location, inputs: Iterable[PathLike | StorePath]) -> None:
    if not out.exists():
        return
    resolved = out.resolve()
    for source in inputs:
        if _is_within(source if isinstance(source, StorePath) else Path(source), resolved):
            raise InputError(
                f"{out}: this would replace the input {source}. Write to another place"
            )


def _is_within(source: Location, out: Location) -> bool:
    if isinstance(source, Path) and isinstance(out, Path):
        return source.exists() and (source.samefile(out) or source.resolve().is_relative_to(out))
    if isinstance(source, StorePath) and isinstance(out, StorePath):
        return source.is_relative_to(out)
    return False
