"""From predictions on disk to a graph on disk."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from triplekit.data.sources import has_surrogate
from triplekit.errors import InputError
from triplekit.graph import neo4j
from triplekit.graph.filtering import Filter
from triplekit.graph.graphml import write_graphml
from triplekit.graph.merging import GB_PER_THREAD, count_rows, merged_graph
from triplekit.graph.options import DEFAULT_MEMORY_GB, choose_format
from triplekit.graph.page import write_page
from triplekit.graph.rdf import write_rdf
from triplekit.graph.reading import find_shards
from triplekit.outputs import FileKind, FolderKind, Kind, output_location, writing
from triplekit.stores import Location, locate
from triplekit.transfers import on_disk

_WRITERS = {
    "neo4j": neo4j.write_neo4j,
    "rdf": write_rdf,
    "graphml": write_graphml,
    "html": write_page,
}
_KINDS: dict[str, Kind] = {
    "neo4j": FolderKind("the neo4j format", owns=lambda name: name in neo4j.FILE_NAMES),
    "rdf": FileKind("RDF", (".ttl", ".nt"), (".gz",)),
    "graphml": FileKind("GraphML", (".graphml", ".xml"), (".gz",)),
    "html": FileKind("a web page", (".html", ".htm"), compressions=()),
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
    entity: str | Iterable[str] = (),
    relation: str | Iterable[str] = (),
    aliases: str | Path | None = None,
    merge: bool = True,
    keep_case: bool = False,
    memory_gb: float = DEFAULT_MEMORY_GB,
    overwrite: bool = False,
) -> GraphSize:
    """Does what `triplekit graph` does. Each flag is a keyword.

    Args:
        predictions: A file or folder of records.
        out: A file, or a folder for the format "neo4j".
        format: "neo4j", "rdf", "graphml" or "html". By default, what the suffix of `out` says.
        min_score: Triples that score less are left out.
        entity: One name or several. Only their edges are kept.
        relation: One relation or several. Only their edges are kept.
        aliases: A CSV or TSV file with the columns `alias` and `name`.
        merge: False does what --no-merge does.
        keep_case: Whether "US" and "us" are two nodes.
        memory_gb: Working memory, past which the merge spills to the temporary folder.
        overwrite: Whether `out` may be replaced.
    """
    place = output_location(out)
    format = choose_format(place, format)
    if not 0 <= min_score <= 1:
        raise InputError(f"--min-score is {min_score}, but scores run from 0 to 1.")
    if not GB_PER_THREAD <= memory_gb <= 100_000:
        raise InputError(
            f"--memory is {memory_gb}. Give a number of gigabytes, from {GB_PER_THREAD} up."
        )
    source = locate(predictions)
    shards = find_shards(source) if isinstance(source, Path) else {}
    inputs: list[Location] = [source, *shards.values()]
    alias_path = None
    if aliases is not None:
        alias_path = Path(aliases)
        inputs.append(alias_path)
    with (
        writing(place, _KINDS[format], overwrite=overwrite, inputs=inputs) as draft,
        on_disk(source) as local,
        merged_graph(
            shards or find_shards(local),
            chosen=Filter(min_score, _as_names(entity, "entity"), _as_names(relation, "relation")),
            aliases=alias_path,
            merge=merge,
            keep_case=keep_case,
            memory_gb=memory_gb,
        ) as database,
    ):
        _WRITERS[format](database, draft)
        return GraphSize(*(count_rows(database, table) for table in ("pieces", "nodes", "edges")))


def _as_names(given: str | Iterable[str], flag: str) -> tuple[str, ...]:
    names = (given,) if isinstance(given, str) else tuple(given)
    if any(map(has_surrogate, names)):
        raise InputError(f"--{flag} is not UTF-8. Check the terminal's encoding.")
    return names
