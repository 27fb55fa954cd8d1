"""`predict`: extracts triples from texts."""

import argparse
import sys
from pathlib import Path

from triplekit.cli.options import add_run_arguments
from triplekit.errors import InputError
from triplekit.files import STANDARD_OUTPUT, content_suffix, is_stream, open_for_writing
from triplekit.outputs import output_location
from triplekit.stores import Location

SOME_REJECTED = 3  # 1 is a job that stopped, and 2 a mistake in the flags.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    # With nargs="*", argparse would not take a file that comes after a flag.
    parser.add_argument(
        "sources",
        nargs="+",
        default=[],
        metavar="FILE|FOLDER|-",
        help="texts, records or documents such as PDF (default: standard input, if piped)",
    ).required = False
    parser.add_argument(
        "--text", action="append", default=[], help="a text to extract from; may be repeated"
    )
    parser.add_argument(
        "--column", metavar="NAME", help="the column or JSON key that holds the text"
    )
    parser.add_argument(
        "--out",
        default="-",
        metavar="FILE",
        help="records as .jsonl, or a flat table as .csv or .parquet (default: standard output)",
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume", action="store_true", help="carry on with the job that writes --out"
    )
    existing.add_argument("--overwrite", action="store_true", help="replace --out, finished or not")
    ray = parser.add_argument_group("on Ray, where --out is a folder of shards, or a .csv")
    ray.add_argument(
        "--ray",
        nargs="?",
        const="local",
        metavar="ADDRESS",
        help="start a local Ray, or join the cluster at ADDRESS",
    )
    ray.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="loaded models (default: one for each GPU, or 4 cores)",
    )
    ray.add_argument(
        "--shard-format",
        choices=("jsonl", "parquet"),
        help="default: jsonl, or parquet if --out ends in .parquet",
    )
    parser.epilog = (
        f"The exit status is {SOME_REJECTED} if the job finished but rejected some of its input."
    )


def run(arguments: argparse.Namespace) -> int:
    from triplekit.jobs.inputs import find_inputs
    from triplekit.jobs.on_ray import OnRay
    from triplekit.jobs.predictor import Predictor
    from triplekit.jobs.running import in_this_process, predict_to_output, predict_to_stream

    out = output_location(arguments.out)
    _check_flags(arguments, out)
    predictor = Predictor.of(arguments.run, arguments.precision, arguments.threshold)
    inputs = find_inputs(
        _sources(arguments),
        arguments.text,
        arguments.column,
        to_standard_output=out == STANDARD_OUTPUT,
    )
    if isinstance(out, Path) and is_stream(out):
        with open_for_writing(out) as stream:
            tally = predict_to_stream(predictor, inputs, stream)
    else:
        tally = predict_to_output(
            predictor,
            inputs,
            out,
            runner=OnRay(arguments.ray, arguments.workers) if arguments.ray else in_this_process,
            shard_format=_shard_format(arguments, out),
            resume=arguments.resume,
            overwrite=arguments.overwrite,
        )
    return SOME_REJECTED if tally.rejected else 0


def _shard_format(arguments: argparse.Namespace, out: Location) -> str | None:
    is_table = content_suffix(out) == ".csv" and not arguments.shard_format
    if is_table or not arguments.ray:
        return None
    implied = "parquet" if out.suffix.lower() == ".parquet" else "jsonl"
    return arguments.shard_format or implied


def _check_flags(arguments: argparse.Namespace, out: Location) -> None:
    if is_stream(out) and arguments.ray:
        raise InputError("--ray writes a folder of shards. Name it with --out FOLDER")
    if is_stream(out) and arguments.resume:
        raise InputError("--resume needs the job's file. Name it with --out FILE")
    if not arguments.ray and (arguments.workers is not None or arguments.shard_format):
        raise InputError("--workers and --shard-format apply to Ray. Add --ray")
    if arguments.workers is not None and arguments.workers < 1:
        raise InputError(f"--workers must be at least 1, not {arguments.workers}")
    if arguments.ray not in (None, "local", "auto") and (
        Path(arguments.ray).exists() or ":" not in arguments.ray
    ):
        raise InputError(
            f"--ray {arguments.ray}: an address is HOST:PORT or auto. Put the input before --ray"
        )
    if (arguments.ray or "").startswith("ray://"):
        raise InputError(
            f"--ray {arguments.ray}: Ray Data cannot use Ray Client. Run on a node, with --ray auto"
        )


def _sources(arguments: argparse.Namespace) -> list[str]:
    if arguments.sources or arguments.text:
        return arguments.sources
    if sys.stdin is None or sys.stdin.isatty():
        raise InputError(
            "there is no text to read. "
            'Name a file or folder, pipe one in, or add --text "Ann met Tom."'
        )
    return ["-"]
