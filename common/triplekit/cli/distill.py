"""`distill`: trains a small model from a trained one."""

import argparse

from triplekit.cli.training import (
    add_data_arguments,
    add_output_arguments,
    add_settings,
    keywords,
    print_metrics,
)
from triplekit.recipe import SMALL_BACKBONE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s RUN --out RUN [--backbone HUB_ID] [--unlabelled FILE|FOLDER ...] [options]"
    )
    parser.add_argument("run", metavar="RUN", help="the teacher: a folder that train --out wrote")
    parser.add_argument(
        "--backbone",
        default=SMALL_BACKBONE,
        metavar="HUB_ID|FOLDER|lstm",
        help="the student's (default: %(default)s)",
    )
    parser.add_argument("--out", required=True, metavar="RUN", help="the student's folder")
    add_output_arguments(parser)
    parser.add_argument(
        "--unlabelled",
        nargs="+",
        default=[],
        metavar="FILE|FOLDER",
        help="texts or documents for the teacher to label",
    )
    parser.add_argument(
        "--column", metavar="NAME", help="the column or JSON key that holds their text"
    )
    parser.add_argument(
        "--variants",
        type=int,
        metavar="N",
        help="copies of each training text with an entity swapped "
        "(default: 1, or 0 with --unlabelled)",
    )
    add_data_arguments(parser.add_argument_group("labelled data (default: the teacher's)"))
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    from triplekit.distillation.job import distill

    print_metrics(distill(**keywords(arguments)))
