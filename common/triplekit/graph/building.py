"""From predictions on disk to a graph on disk."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from triplekit.errors import InputError
from triplekit.files import atomic_path
from triplekit.graph import neo4j
from triplekit.graph.graphml import write_graphml
from triplekit.graph.merging import GB_PER_THREAD, count_rows, merged_graph
from triplekit.graph.options import DEFAULT_MEMORY_GB, choose_format
from triplekit.graph.page import write_page
from triplekit.graph.rdf import write_rdf
from triplekit.graph.reading import find_shards

_WRITERS = {
    "neo4j": neo4j.write_neo4j,
    "rdf": write_rdf,
    "graphml": write_graphml,
    "html": write_page,
}


@dataclass(frozen=True, slots=True)
class GraphSize:
    triples: int
    nodes: int
    edges: int


def build_graph(
    predictions: str | Path,
    out: str | Path,
    *,
    format: str | None = None,
    min_score: float = 0,
    keep_case: bool = False,
    memory_gb: float = DEFAULT_MEMORY_GB,
) -> GraphSize:
    """Does what `triplekit graph` does."""
    out = Path(out)
    format = choose_format(out, format)
    if not 0 <= min_score <= 1:
        raise InputError(f"--min-score is {min_score}, but scores run from 0 to 1.")
    if not GB_PER_THREAD <= memory_gb <= 100_000:
        raise InputError(
            f"--memory is {memory_gb}. Give a number of gigabytes, from {GB_PER_THREAD} up."
        )
    shards = find_shards(Path(predictions))
    if out.exists():
        _check_replaceable(out, format, shards.values())
    with (
        _atomic_folder(out) if format == "neo4j" else atomic_path(out) as partial,
        merged_graph(
            shards, min_score=min_score, keep_case=keep_case, memory_gb=memory_gb
        ) as database,
    ):
        _WRITERS[format](database, partial)
        return GraphSize(*(count_rows(database, table) for table in ("evidence", "nodes", "edges")))


def _check_replaceable(out: Path, format: str, inputs: Iterable[Path]) -> None:
    replaced = list(out.iterdir()) if out.is_dir() else [out]
    if format != "neo4j":
        if out.is_dir():
            raise InputError(
                f"{out} is a folder, and the {format} format is one file. Give --out a file name."
            )
    elif not out.is_dir():
        raise InputError(
            f"{out} is a file, and the neo4j format is a folder. Give --out a folder name."
        )
    elif out.samefile(Path.cwd()) or any(path.name not in neo4j.FILE_NAMES for path in replaced):
        raise InputError(
            f"{out} is the current folder or holds other files, and the neo4j format replaces the whole folder. "
            f"Give it one of its own, as in --out {out / 'neo4j'}."
        )
    for source in inputs:
        if any(source.samefile(path) for path in replaced):
            raise InputError(
                f"--out {out} would replace the input {source}. Give --out another name."
            )


@contextmanager
def _atomic_folder(folder: Path) -> Iterator[Path]:
    """Yields a folder to fill, which then takes the place of `folder`. Old and new files are never mixed."""
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=f".partial.{folder.name}.", dir=folder.parent
    ) as holder:
        new, old = Path(holder, "new"), Path(holder, "old")
        new.mkdir()
        yield new
        for path in new.iterdir():
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        try:
            if folder.exists():
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)
