"""The flags and the output that `score` and `evaluate` share."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from triplekit.evaluation.matching import MATCHES
from triplekit.evaluation.report import build_report, format_report, may_hold_errors, write_errors
from triplekit.evaluation.seen import SeenFacts
from triplekit.records import Record, Triple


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
        type=_errors_path,
        metavar="FILE",
        help="write the missed and spurious triples as JSON Lines",
    )


def print_report(
    arguments: argparse.Namespace,
    gold: Sequence[Record],
    predicted: Sequence[Sequence[Triple]],
    seen: SeenFacts | None = None,
) -> None:
    report = build_report(gold, predicted, match=arguments.match, seen=seen)
    if arguments.json:
        print(json.dumps(report, indent=2, ensure_ascii=False), flush=True)
    else:
        print(format_report(report, by_relation=arguments.by_relation), flush=True)
    if arguments.errors:
        write_errors(arguments.errors, gold, predicted, arguments.match)


def _errors_path(value: str) -> Path:
    """Checked with the flags, so that a refusal comes before the work and covers every input, named or not."""
    try:
        if may_hold_errors(Path(value)):
            return Path(value)
    except OSError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    raise argparse.ArgumentTypeError(
        f"{value} exists and is not an earlier list of errors; name a new file"
    )
