"""`evaluate`: scores a run on labelled data."""

import argparse

from triplekit.cli.options import add_run_arguments
from triplekit.cli.reporting import add_report_arguments, errors_file, print_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument("--dataset", metavar="NAME|FOLDER", help="score on this dataset's test split")
    data.add_argument("--test", metavar="FILE", help="score on this labelled file")
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from triplekit.data.datasets import NAMES, find_split
    from triplekit.inference.evaluating import predict_labelled

    source = arguments.test or arguments.dataset
    if arguments.errors and arguments.dataset in NAMES:
        source = find_split(arguments.dataset, "test")
    with errors_file(arguments, [source]) as errors:
        found = predict_labelled(
            arguments.run,
            arguments.dataset,
            arguments.test,
            arguments.precision,
            arguments.threshold,
        )
        print_report(arguments, errors, *found)
