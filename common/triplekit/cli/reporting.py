"""The flags and the output that `score` and `evaluate` share."""

import argparse
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from triplekit.data.sources import files_under, is_folder
from triplekit.evaluation.matching import MATCHES
from triplekit.evaluation.report import format_report, report_on_records, write_errors
from triplekit.evaluation.seen import SeenFacts
from triplekit.files import PathLike
from triplekit.outputs import JSON_LINES, writing
from triplekit.records import Record

_ERRORS = replace(JSON_LINES, compressions=())


def add_report_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--match",
        choices=MATCHES,
        default="exact",
        help="how much of an entity must be right (default: exact)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, with every breakdown"
    )
    parser.add_argument(
        "--by-relation", action="store_true", help="add a table with a row for each relation"
    )
    parser.add_argument(
        "--errors",
        metavar="FILE",
        help="write the missed and spurious triples as JSON Lines",
    )
    parser.add_argument("--overwrite", action="store_true", help="replace --errors if it exists")


@contextmanager
def errors_file(
    arguments: argparse.Namespace, sources: Iterable[PathLike | None]
) -> Iterator[Path | None]:
    """Yields the path to write the errors to, if they were asked for. Enter it before the work.

    Args:
        arguments: The command's flags.
        sources: The files and folders that the command reads.
    """
    if arguments.errors is None:
        yield None
        return
    inputs: list[Path] = []
    for source in map(Path, filter(None, sources)):
        inputs += files_under(source) if is_folder(source) else [source]
    with writing(arguments.errors, _ERRORS, overwrite=arguments.overwrite, inputs=inputs) as draft:
        yield draft


def print_report(
    arguments: argparse.Namespace,
    errors: Path | None,
    gold: Sequence[Record],
    predictions: Sequence[Record],
    seen: SeenFacts | None = None,
) -> None:
    """Prints the scores, and writes the mistakes to `errors` if that is given."""
    report = report_on_records(gold, predictions, arguments.match, seen)
    if arguments.json:
        print(json.dumps(report, indent=2, ensure_ascii=False), flush=True)
    else:
        print(format_report(report, by_relation=arguments.by_relation), flush=True)
    if errors:
        write_errors(errors, gold, [record.triples for record in predictions], arguments.match)
