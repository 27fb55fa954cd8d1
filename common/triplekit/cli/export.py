"""`export`: writes a run as a SavedModel, or for ONNX Runtime."""

import argparse

from triplekit.cli.options import add_run_arguments
from triplekit.export.saving import FORMATS, export
from triplekit.outputs import output_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser, precision="float32")
    parser.add_argument("--out", required=True, metavar="FOLDER", help="the folder to write")
    parser.add_argument(
        "--format", choices=FORMATS, default=FORMATS[0], help="what to write (default: %(default)s)"
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument("--overwrite", action="store_true", help="replace an earlier export")
    existing.add_argument(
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
    out = output_path(arguments.out)
    if arguments.versioned:
        versions = [int(path.name) for path in out.glob("*") if path.name.isdecimal()]
        out /= str(max(versions, default=0) + 1)
    folder = export(
        arguments.run,
        out,
        precision=arguments.precision,
        threshold=arguments.threshold,
        xla=not arguments.no_xla,
        format=arguments.format,
        overwrite=arguments.overwrite,
    )
    print(folder)
