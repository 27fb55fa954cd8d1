"""The flags of every command that loads a run."""

import argparse

from triplekit.inference import AUTO, PRECISIONS, checked_threshold


def add_run_arguments(parser: argparse.ArgumentParser, precision: str = AUTO) -> None:
    """Adds RUN, --threshold, and --precision with the default `precision`."""
    parser.add_argument(
        "run", metavar="RUN", help="the folder that train --out wrote, or hf://user/name"
    )
    parser.add_argument(
        "--precision",
        choices=(AUTO, *PRECISIONS),
        default=precision,
        help="auto is the quickest here that kept the run's accuracy (default: %(default)s)",
    )
    parser.add_argument(
        "--threshold",
        type=_threshold,
        metavar="X",
        help="the lowest score kept (default: the one fitted on dev)",
    )


def _threshold(value: str) -> float:
    try:
        return checked_threshold(float(value))
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
