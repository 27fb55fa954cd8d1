"""`export`: writes a run as a SavedModel."""

import argparse
from pathlib import Path

from triplekit.cli.options import add_run_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        "--out", required=True, type=Path, metavar="FOLDER", help="the new folder to write"
    )
    parser.add_argument(
        "--versioned",
        action="store_true",
        help="write FOLDER/1, then FOLDER/2 and so on, for TensorFlow Serving",
    )
    parser.add_argument(
        "--no-xla",
        action="store_true",
        help="for a server that was built without XLA; it is slower",
    )


def run(arguments: argparse.Namespace) -> None:
    from triplekit.export.saving import export

    out = arguments.out
    if arguments.versioned:
        out /= str(
            1 + max((int(path.name) for path in out.glob("*") if path.name.isdecimal()), default=0)
        )
    print(
        export(arguments.run, out, arguments.precision, arguments.threshold, not arguments.no_xla)
    )
