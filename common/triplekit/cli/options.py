"""The flags of every command that loads a run."""

import argparse

from triplekit.inference import PRECISIONS, checked_threshold


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder that train --out wrote")
    parser.add_argument(
        "--precision",
        choices=PRECISIONS,
        default="float32",
        help="int8 is the fastest on a CPU, and bfloat16 is meant for a GPU (default: float32)",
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
