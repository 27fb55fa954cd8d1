"""Parses the command line, runs one command, and turns a user's mistake into a message."""

import argparse
import gc
import importlib
import io
import logging
import os
import shlex
import sys
from collections.abc import Sequence

from triplekit import __version__
from triplekit.cli import original
from triplekit.errors import TriplekitError

# Each has a module here with `add_arguments(parser)` and `run(arguments)`.
# Only the one in use is imported.
COMMANDS = {
    "train": "train a model on labelled texts",
    "evaluate": "score a trained model on labelled texts",
    "predict": "extract triples from texts",
    "score": "score a file of predictions against a file of labels",
    "inspect": "describe labelled data before training on it",
    "convert": "rewrite labelled data in another format",
    "export": "write a trained model as a TensorFlow SavedModel, or in ONNX",
    "distill": "train a small, quick model from a trained one",
    "graph": "merge predictions into a knowledge graph",
    "label": "label texts with known facts or with a language model",
    "serve": "extract over HTTP, with a page to try the model in",
    "share": "write a copy of a run that is fit to publish",
    "figure": "draw a model's view of a sentence, or of its relations",
}


def build_parser(command: str | None) -> argparse.ArgumentParser:
    """The parser for all commands, with the flags of `command` alone."""
    parser = argparse.ArgumentParser(
        prog="triplekit",
        description="Joint entity and relation extraction.",
        epilog="COMMAND --help lists a command's flags. "
        "TDEER's original --do_train and --do_test work too.",
        suggest_on_error=True,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            suggest_on_error=True,
        )
        if name == command:
            module = importlib.import_module(f"triplekit.cli.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(handler=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    _set_up_output()
    # TensorFlow makes a million objects, and searching them for garbage takes seconds.
    gc.set_threshold(100_000)
    try:
        if not original.is_original(words):
            return _run(words)
        for command in original.translate(words):
            logging.getLogger(__name__).info("Running: triplekit %s", shlex.join(command))
            _run(command)
        return 0
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (TriplekitError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130


def _run(words: list[str]) -> int:
    arguments = build_parser(words[0] if words else None).parse_args(words)
    return arguments.handler(arguments) or 0


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage()


def _set_up_output() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("triplekit")
    logger.handlers = [handler]
    logger.setLevel(logging.INFO)
