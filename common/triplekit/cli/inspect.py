"""`inspect`: describes labelled data, and what training would make of it."""

import argparse
import json

from triplekit.recipe import DEFAULT_BACKBONE, Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="FILE|FOLDER|NAME", help="a labelled file or folder, or a dataset"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--all", action="store_true", help="list every relation and every lost or repaired label"
    )
    parser.add_argument(
        "--backbone",
        metavar="HUB_ID|FOLDER|lstm",
        help=f"whose tokenizer to count with (default: {DEFAULT_BACKBONE})",
    )
    parser.add_argument(
        "--max-length",
        type=int,
        default=Recipe.max_length,
        metavar="N",
        help="tokens in a window, as in train (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> None:
    from triplekit.inspection.printing import format_profile
    from triplekit.inspection.profile import profile

    found = profile(arguments.data, arguments.backbone, Recipe(max_length=arguments.max_length))
    print(
        json.dumps(found, indent=2, ensure_ascii=False)
        if arguments.json
        else format_profile(found, arguments.all)
    )
