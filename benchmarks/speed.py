"""Times training and extraction for each run, beside bare BERT-base, on the run's own training and test data.

    python benchmarks/speed.py RUN [RUN ...] [--sentences 120] [--only PART ...]

Each row has a process of its own. `pytorch` needs torch and transformers, which triplekit does not install.
"""

import argparse
import functools
import itertools
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tabulate import tabulate

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

import contenders  # noqa: E402

from triplekit.data.texts import stream_texts  # noqa: E402
from triplekit.recipe import DEFAULT_BACKBONE  # noqa: E402
from triplekit.storage import RunFolder  # noqa: E402
from triplekit.training.corpus import Sources  # noqa: E402

BARE = {
    "pytorch": ("Bare, PyTorch", contenders.bare_pytorch),
    "xla": ("Bare, XLA float32", contenders.bare_xla),
}
OURS = {
    "float32": ("Python, float32", contenders.python, "float32"),
    "int8": ("Python, int8", contenders.python, "int8"),
    "documents": ("Python, int8, as documents", contenders.python_on_documents, "int8"),
    "saved-model": ("SavedModel, int8", contenders.saved_model, "int8"),
    "command": ("Command, int8", contenders.command, "int8"),
}
PARTS = (*BARE, *OURS, "training", "start")
# Each figure's heading and format.
READING = {
    "first": ("First pass", ".0f"),
    "small": ("Warm", ".0f"),
    "large": ("10× the size", ".0f"),
    "latency": ("One sentence, ms", ".0f"),
    "peak": ("Peak GB", ".1f"),
    "large_peak": ("At 10×", ".1f"),
}
TRAINING = {
    "sentences": ("Windows/s", ".1f"),
    "tokens": ("Real tokens/s", ".0f"),
    "peak": ("Peak GB", ".1f"),
}


@functools.cache
def measure(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        figures = pool.submit(function, *arguments).result()
    print(
        function.__name__,
        {name: round(value, 1) for name, value in figures.items()},
        file=sys.stderr,
    )
    return figures


def print_table(title, rows, columns):
    cells = [
        [
            *names,
            *(
                format(figures[key], style) if key in figures else ""
                for key, (_, style) in columns.items()
            ),
        ]
        for *names, figures in rows
    ]
    headers = ["Run", "", *(heading for heading, _ in columns.values())]
    if cells:
        print(
            f"\n{title}\n\n{tabulate(cells, headers, 'github', disable_numparse=True)}", flush=True
        )


def test_sentences(run, count):
    """The usual size, spread evenly over the test set, and ten times it, which repeats a small set."""
    path = Sources(**RunFolder(run).read_config().training["sources"]).path("test")
    if path is None:
        sys.exit(f"{run} was trained without test data.")
    texts = [record.text for record in stream_texts([path])]
    large = tuple(itertools.islice(itertools.cycle(texts), 10 * count))
    return large[::10], large


def reading_rows(runs, count, parts):
    timed = set()
    for run in runs:
        texts = test_sentences(run, count)
        if texts not in timed:
            yield from (
                ("", title, measure(bare, *texts))
                for part, (title, bare) in BARE.items()
                if part in parts
            )
        timed.add(texts)
        for part, (title, function, precision) in OURS.items():
            if part in parts:
                yield Path(run).name, title, measure(function, run, precision, *texts)


def print_start(run):
    def best(*words):
        return min(contenders.timed_process(*words)[0] for _ in range(3))

    usage, imports = (
        best(*contenders.COMMAND, "--help"),
        best(sys.executable, "-c", "import keras_hub"),
    )
    cold = best(*contenders.COMMAND, "predict", run, "--text", test_sentences(run, 1)[0][0])
    print(
        f"\n--help {usage:.2f} s; predict --text {cold:.1f} s; importing the libraries {imports:.1f} s"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--sentences", type=int, default=120, help="the usual size")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    runs, parts = arguments.runs, arguments.only
    print_table(
        "Extraction, in sentences a second", reading_rows(runs, arguments.sentences, parts), READING
    )
    if "training" in parts:
        rows = [("", "Bare, XLA float32", measure(contenders.bare_training))]
        comparable = [
            run
            for run in runs
            if RunFolder(run).read_config().training["backbone"] == DEFAULT_BACKBONE
        ]
        rows += [
            (Path(run).name, "Default recipe", measure(contenders.training, run))
            for run in comparable
        ]
        print_table("Training", rows, TRAINING)
    if "start" in parts:
        print_start(runs[0])


if __name__ == "__main__":
    main()
