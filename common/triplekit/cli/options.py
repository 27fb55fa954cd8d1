"""The flags of every command that loads a run."""

import argparse

from triplekit.inference import PRECISIONS


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", metavar="RUN", help="the folder that train --out wrote")
    parser.add_argument(
        "--precision", choices=PRECISIONS, default="float32", help="int8 is faster on a CPU (default: float32)"
    )
    parser.add_argument(
        "--threshold", type=_threshold, metavar="X", help="the lowest score kept (default: the one fitted on dev)"
    )


def _threshold(value: str) -> float:
    if not 0 < float(value) <= 1:
        raise argparse.ArgumentTypeError(f"must be above 0 and at most 1, not {value}")
    return float(value)
