"""`serve`: answers HTTP requests with a trained model."""

import argparse
import importlib.util
import logging
import signal
import sys

from triplekit.cli.options import add_run_arguments
from triplekit.errors import InputError, TriplekitError
from triplekit.server.limits import Limits

logger = logging.getLogger(__name__)

_LIMITS = {
    "--max-bytes": (Limits.max_bytes, "the largest request body"),
    "--max-texts": (Limits.max_texts, "the most texts in one request"),
    "--max-queue": (Limits.max_queue, "the most requests that wait for the model"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_run_arguments(parser)
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address (default: 127.0.0.1, this machine only)"
    )
    parser.add_argument(
        "--port", type=int, default=8000, metavar="N", help="0 takes a free one (default: 8000)"
    )
    for flag, (default, meaning) in _LIMITS.items():
        parser.add_argument(
            flag, type=int, default=default, metavar="N", help=f"{meaning} (default: {default})"
        )
    parser.epilog = (
        "It prints its address once the model is ready. "
        "Open that in a browser, or POST to /extract."
    )


def run(arguments: argparse.Namespace) -> None:
    if not all(map(importlib.util.find_spec, ("fastapi", "uvicorn"))):
        raise TriplekitError(
            "serve needs FastAPI and uvicorn. "
            'Install the extra, in a checkout with: pip install ".[serve]"'
        )
    from triplekit.inference.extractor import Extractor
    from triplekit.inference.opening import open_model
    from triplekit.server.batching import Batcher
    from triplekit.server.listening import serving

    _check_flags(arguments)
    opened = open_model(arguments.run, arguments.precision)
    batcher = Batcher(
        Limits(arguments.max_bytes, arguments.max_texts, arguments.max_queue), arguments.threshold
    )
    with serving(batcher, arguments.host, arguments.port) as server:
        # Exiting unwinds, so that requests in progress are answered.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        logger.info("Loading the model. Until it is ready, %s/health answers 503.", server.url)
        extractor = Extractor.of(opened)
        logger.info("Compiling its shapes.")
        extractor.warm_up()
        batcher.start(extractor)
        print(f"Ready at {server.url}", flush=True)
        # On Windows, Ctrl-C cannot end a wait that has no timeout.
        while not server.stopped.wait(1):
            pass
    raise TriplekitError("the HTTP server stopped by itself")


def _check_flags(arguments: argparse.Namespace) -> None:
    if not 0 <= arguments.port <= 65535:
        raise InputError(f"--port must be from 0 to 65535, not {arguments.port}")
    for flag in _LIMITS:
        if (value := getattr(arguments, flag[2:].replace("-", "_"))) < 1:
            raise InputError(f"{flag} must be at least 1, not {value}")
