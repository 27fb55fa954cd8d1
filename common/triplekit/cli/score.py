"""`score`: compares a file of predictions with a file of labels. It needs no model."""

import argparse
from pathlib import Path

from triplekit.cli.reporting import add_report_arguments, errors_file, print_report


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "gold", type=Path, metavar="GOLD", help="the labels, in any labelled format"
    )
    parser.add_argument(
        "predictions", type=Path, metavar="PREDICTIONS", help="predictions for the same texts"
    )
    parser.add_argument(
        "--train",
        type=Path,
        metavar="FILE",
        help="the training data, to score seen and unseen triples apart",
    )
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from triplekit.data.reading import read_labelled
    from triplekit.evaluation.pairing import pair_predictions
    from triplekit.evaluation.seen import SeenFacts
    from triplekit.ledger import Ledger

    with errors_file(arguments, [arguments.gold, arguments.predictions, arguments.train]) as errors:
        ledger = Ledger()
        gold = read_labelled(arguments.gold, ledger)
        predictions = read_labelled(arguments.predictions, ledger, require_triples=False)
        seen = SeenFacts.of(read_labelled(arguments.train, ledger)) if arguments.train else None
        ledger.warn()
        print_report(arguments, errors, gold, pair_predictions(gold, predictions), seen)
