"""`predict`: extracts triples from texts."""

import argparse
import sys
from pathlib import Path

from triplekit.cli.options import add_run_arguments
from triplekit.errors import InputError

SOME_REJECTED = 3  # 1 is a job that stopped, and 2 a mistake in the flags.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    # With nargs="*", argparse would not take a file that comes after a flag.
    parser.add_argument(
        "sources",
        nargs="+",
        default=[],
        metavar="FILE|FOLDER|-",
        help="the texts (default: standard input, if piped)",
    ).required = False
    parser.add_argument(
        "--text", action="append", default=[], help="a text to extract from; may be repeated"
    )
    parser.add_argument(
        "--column", metavar="NAME", help="the column or JSON key that holds the text"
    )
    parser.add_argument(
        "--out", metavar="FILE", help="the .jsonl or .jsonl.gz to write (default: standard output)"
    )
    existing = parser.add_mutually_exclusive_group()
    existing.add_argument(
        "--resume", action="store_true", help="carry on with the job that writes --out"
    )
    existing.add_argument("--overwrite", action="store_true", help="replace --out, finished or not")
    ray = parser.add_argument_group("on Ray, where --out is a folder of shards")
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
    ray.add_argument("--shard-format", choices=("jsonl", "parquet"), help="default: jsonl")
    parser.epilog = (
        f"The exit status is {SOME_REJECTED} if the job finished but rejected some of its input."
    )


def run(arguments: argparse.Namespace) -> int:
    from triplekit.data.sources import open_for_writing
    from triplekit.jobs.inputs import find_inputs
    from triplekit.jobs.model import Model
    from triplekit.jobs.plain import predict_to_file, predict_to_stream
    from triplekit.jobs.sharded import predict_to_shards
    from triplekit.storage import RunFolder

    out = None if arguments.out in (None, "-", "/dev/stdout") else Path(arguments.out).expanduser()
    is_stream = out is None or (
        out.exists() and not out.is_file() and not out.is_dir()
    )  # Or a device, or a pipe.
    _check_flags(arguments, is_stream)
    folder = RunFolder(arguments.run)
    model = Model(folder.path, arguments.precision, arguments.threshold)
    model.check()
    if out and out.resolve() in [path.resolve() for path in folder.contents]:
        raise InputError(
            f"{out}: this is part of the run, and would be overwritten. Write to another place"
        )
    inputs = find_inputs(_sources(arguments), arguments.text, arguments.column, out)
    if out is None or is_stream:
        with open_for_writing(out or "-") as stream:
            tally = predict_to_stream(model, inputs, stream)
    elif arguments.ray:
        tally = predict_to_shards(
            model,
            inputs,
            out,
            address=arguments.ray,
            workers=arguments.workers,
            shard_format=arguments.shard_format or "jsonl",
            resume=arguments.resume,
            overwrite=arguments.overwrite,
        )
    else:
        tally = predict_to_file(
            model, inputs, out, resume=arguments.resume, overwrite=arguments.overwrite
        )
    return SOME_REJECTED if tally.rejected else 0


def _check_flags(arguments: argparse.Namespace, is_stream: bool) -> None:
    if arguments.out == "" or "://" in (arguments.out or ""):
        raise InputError(f"--out needs a path on a disk, not {arguments.out!r}")
    if is_stream and arguments.ray:
        raise InputError("--ray writes a folder of shards. Name it with --out FOLDER")
    if is_stream and arguments.resume:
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
            'there is no text to read. Name a file or folder, pipe one in, or add --text "Ann met Tom."'
        )
    return ["-"]
