"""The choices and defaults of the `graph` command. Apart from DuckDB, so --help is instant."""

from triplekit.errors import InputError
from triplekit.files import content_suffix
from triplekit.stores import Location

DEFAULT_MEMORY_GB = 3.0
FORMATS = ("neo4j", "rdf", "graphml", "html")
SUFFIXES = {".ttl": "rdf", ".nt": "rdf", ".graphml": "graphml", ".html": "html", ".htm": "html"}


def choose_format(out: Location, requested: str | None) -> str:
    implied = SUFFIXES.get(content_suffix(out))
    chosen = requested or implied
    if chosen is None or chosen not in FORMATS:
        raise InputError(
            f"{out}: cannot tell which format to write. "
            f"End the name in one of {', '.join(SUFFIXES)}, or give --format {'|'.join(FORMATS)}."
        )
    if implied not in (None, chosen):
        raise InputError(
            f"{out}: the suffix means {implied}, but --format is {chosen}. Change one of them."
        )
    return chosen
