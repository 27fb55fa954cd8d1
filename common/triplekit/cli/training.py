"""The flags and the output that `train` and `distill` share."""

import argparse
import dataclasses
from typing import Any

from triplekit.data.datasets import NAMES
from triplekit.evaluation.report import format_report
from triplekit.models import MODEL_PACKAGES, model_spec
from triplekit.recipe import Recipe
from triplekit.settings import flag, value_type


def add_data_arguments(parser: argparse._ActionsContainer) -> None:
    data = parser.add_mutually_exclusive_group()
    data.add_argument(
        "--dataset", metavar="NAME|FOLDER", help=f"a folder of splits, or one of {', '.join(NAMES)}"
    )
    data.add_argument("--train", metavar="FILE", help="labelled data to train on")
    parser.add_argument(
        "--dev", metavar="FILE", help="labelled data to choose on (default: held out from training)"
    )
    parser.add_argument("--test", metavar="FILE", help="labelled data to score at the end")


def add_output_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--resume", action="store_true", help="continue the run in --out, if there is one"
    )
    parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")


def add_settings(parser: argparse.ArgumentParser) -> None:
    _add_settings(parser.add_argument_group("training settings"), {"": Recipe})
    configs = {f"{name}: ": model_spec(name).config_type for name in MODEL_PACKAGES}
    _add_settings(parser.add_argument_group("model settings"), configs)


def _add_settings(group: Any, owners: dict[str, Any]) -> None:
    """Models may share a setting's name, and then share its flag."""
    fields: dict[str, list[tuple[str, dataclasses.Field]]] = {}
    for owner, settings in owners.items():
        for field in dataclasses.fields(settings):
            fields.setdefault(field.name, []).append((owner, field))
    for name, uses in fields.items():
        about = "; ".join(
            owner
            + field.metadata["about"]
            + ("" if field.default is None else f" (default: {field.default})")
            for owner, field in uses
        )
        kind, choices = value_type(uses[0][1]), uses[0][1].metadata["choices"]
        if kind is bool:
            group.add_argument(flag(name), action=argparse.BooleanOptionalAction, help=about)
        else:
            metavar = None if choices else {int: "N", float: "X"}.get(kind, "FILE")
            group.add_argument(flag(name), type=kind, choices=choices, metavar=metavar, help=about)


def keywords(arguments: argparse.Namespace) -> dict[str, Any]:
    return {
        name: value for name, value in vars(arguments).items() if name not in ("command", "handler")
    }


def print_metrics(metrics: dict[str, Any]) -> None:
    if "dev" not in metrics:  # A finished run from which metrics.json was removed.
        print(metrics["run"])
        return
    f1 = 100 * metrics["dev"]["f1"]
    print(f"{metrics['run']}: dev F1 {f1:.1f} at epoch {metrics['best_epoch']}")
    if "test" in metrics:
        print(f"\nOn test:\n{format_report(metrics['test'])}")
