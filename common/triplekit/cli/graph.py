"""`triplekit graph`: merge predictions into a knowledge graph."""

import argparse
import sys
from pathlib import Path

from triplekit.files import is_stream
from triplekit.graph.options import DEFAULT_MEMORY_GB, FORMATS, SUFFIXES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "predictions",
        metavar="PREDICTIONS",
        help="what predict wrote: a JSON Lines file, or a folder of JSON Lines or Parquet shards",
    )
    parser.add_argument("--out", required=True, metavar="PATH", help="a file; for neo4j, a folder")
    parser.add_argument("--overwrite", action="store_true", help="replace --out if it exists")
    parser.add_argument(
        "--format", choices=FORMATS, help=f"default: by the suffix of --out ({', '.join(SUFFIXES)})"
    )
    parser.add_argument(
        "--min-score",
        type=float,
        default=0,
        metavar="X",
        help="leave out triples that score below X",
    )
    parser.add_argument(
        "--entity",
        action="append",
        default=[],
        metavar="NAME",
        help="keep only the edges of the nodes with this name or alias; may be repeated",
    )
    parser.add_argument(
        "--relation",
        action="append",
        default=[],
        metavar="NAME",
        help="keep only the edges with this relation; may be repeated",
    )
    parser.add_argument(
        "--aliases",
        type=Path,
        metavar="TABLE",
        help="a CSV or TSV file with the columns alias and name: each alias joins its name's node",
    )
    parser.add_argument(
        "--no-merge",
        dest="merge",
        action="store_false",
        help="do not merge spellings, short names, acronyms or mentions that share an id",
    )
    parser.add_argument("--keep-case", action="store_true", help='keep "US" and "us" as two nodes')
    parser.add_argument(
        "--memory",
        type=float,
        default=DEFAULT_MEMORY_GB,
        metavar="GB",
        help="working memory, past which the merge spills to the temporary folder "
        "(default: %(default)g)",
    )


def run(arguments: argparse.Namespace) -> None:
    from triplekit.graph.building import build_graph

    size = build_graph(
        arguments.predictions,
        arguments.out,
        format=arguments.format,
        min_score=arguments.min_score,
        entity=arguments.entity,
        relation=arguments.relation,
        aliases=arguments.aliases,
        merge=arguments.merge,
        keep_case=arguments.keep_case,
        memory_gb=arguments.memory,
        overwrite=arguments.overwrite,
    )
    counts = f"{size.nodes:,} nodes and {size.edges:,} edges from {size.triples:,} triples"
    print(f"{arguments.out}: {counts}", file=sys.stderr if is_stream(arguments.out) else sys.stdout)
