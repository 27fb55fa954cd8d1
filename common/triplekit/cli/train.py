"""`train`: trains a model on labelled data."""

import argparse

from triplekit.cli.training import (
    add_data_arguments,
    add_output_arguments,
    add_settings,
    keywords,
    print_metrics,
)
from triplekit.models import MODEL_PACKAGES
from triplekit.recipe import DEFAULT_BACKBONE, RECIPES


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s --model MODEL (--dataset NAME|FOLDER | --train FILE) [options]"
    parser.add_argument("--model", choices=MODEL_PACKAGES, help="the model to train")
    add_data_arguments(parser)
    parser.add_argument(
        "--backbone",
        metavar="HUB_ID|FOLDER|lstm",
        help=f"the encoder (default: {DEFAULT_BACKBONE})",
    )
    parser.add_argument(
        "--recipe", choices=RECIPES, help="our settings, or the paper's; flags override either"
    )
    parser.add_argument(
        "--out", metavar="RUN", help="the folder to write (default: runs/MODEL-DATASET)"
    )
    add_output_arguments(parser)
    parser.add_argument("--init-from", metavar="RUN", help="start from an earlier run's weights")
    add_settings(parser)


def run(arguments: argparse.Namespace) -> None:
    from triplekit.training.job import train

    print_metrics(train(**keywords(arguments)))
