"""Times prediction beside PyTorch's bare BERT-base, and training beside an earlier checkout.

    python benchmarks/speed.py RUN [RUN ...] [--earlier CHECKOUT] [--only PART ...]

Each run is timed on its own test texts, and one with another backbone only as a server.
Contenders take short turns, so that a change in the machine's speed falls on all alike.
Needs Linux, and torch and transformers for the baseline.
"""

import argparse
import itertools
import json
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

import contenders
import http_load
from processes import run_measured

from triplekit.data.texts import stream_texts
from triplekit.models import MODEL_PACKAGES
from triplekit.storage import RunFolder
from triplekit.training.corpus import Sources

PARTS = ("warm", "accuracy", "process", "serve", "training", "whole-training")
SENTENCES = 1200
TURNS = 4
SINGLE_SENTENCES = 60
TRAINING_STEPS = 6  # In a turn.
TRAINING_DATA = {"webnlg": "≥ 1.3×", "conll04": "≥ 1.5×"}


class Contender:
    """One of contenders.py's processes."""

    def __init__(self, *words, python=sys.executable):
        command = [python, contenders.__file__, *map(str, words)]
        self._errors = tempfile.TemporaryFile("w+")  # noqa: SIM115
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._errors, text=True
        )

    def wait(self):
        if line := self._process.stdout.readline():
            return json.loads(line)
        self._errors.seek(0)
        sys.exit(f"{self._process.args} failed:\n{self._errors.read()}")

    def ask(self, request):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        return self.wait()

    def close(self):
        self._process.communicate()
        self._errors.close()


def started(stack, all_words, python=sys.executable):
    """Contenders that have loaded, side by side. They end when `stack` does."""
    running = [stack.enter_context(closing(Contender(*each, python=python))) for each in all_words]
    for contender in running:
        contender.wait()
    return running


def only_answer(*words):
    with closing(Contender(*words)) as contender:
        return contender.wait()


def is_bert_base(run):
    return RunFolder(run).read_config().training["backbone"] == contenders.BACKBONE


def test_path(run):
    path = Sources(**RunFolder(run).read_config().training["sources"]).path("test")
    if path is None:
        sys.exit(f"{run} was trained without test data.")
    return path


def test_sentences(run):
    """A small test set is repeated."""
    texts = [record.text for record in stream_texts([test_path(run)])]
    return list(itertools.islice(itertools.cycle(texts), SENTENCES))


def as_documents(sentences):
    """100 sentences in a document, five in a paragraph."""
    paragraphs = map(" ".join, itertools.batched(sentences, 5, strict=False))
    return list(map("\n\n".join, itertools.batched(paragraphs, 20, strict=False)))


def turns_of(sentences):
    """Deals the sentences into turns that each have texts of all lengths.

    PyTorch pads as little as if it had sorted them all.

    Args:
        sentences: The texts to time.
    """
    from triplekit.backbones.pretrained import load_tokenizer

    backend = load_tokenizer(contenders.BACKBONE).backend
    by_length = sorted(sentences, key=lambda text: len(backend.encode(text)))
    batches = list(itertools.batched(by_length, contenders.PYTORCH_BATCH, strict=False))
    return [list(itertools.chain(*batches[turn::TURNS])) for turn in range(TURNS)]


def warm_rows(runs, arguments):
    by_data = defaultdict(list)
    for run in runs:
        by_data[test_path(run)].append(run)
    for own_runs in by_data.values():
        with ExitStack() as stack:
            (bare,) = started(stack, [["pytorch"]], arguments.torch_python)
            python = started(stack, [["extractor", run] for run in own_runs])
            saved = started(stack, [["saved_model", run] for run in own_runs])
            ours = dict(zip(own_runs, zip(python, saved, strict=True), strict=True))
            yield from compare_warm(bare, ours, test_sentences(own_runs[0]))


def compare_warm(bare, ours, sentences):
    seconds = defaultdict(float)
    last_answers = {}
    singles = [[text] for text in sentences[:SINGLE_SENTENCES]]
    for contender in (bare, *itertools.chain(*ours.values())):
        contender.ask([sentences[:100], *singles])
    for turn, texts in enumerate(turns_of(sentences)):
        seconds["bare"] += bare.ask([texts])["seconds"]
        seconds["bare single"] += bare.ask(singles[turn::TURNS])["seconds"]
        for run, (python, saved) in ours.items():
            seconds[run, "sentences"] += python.ask([texts])["seconds"]
            seconds[run, "single"] += python.ask(singles[turn::TURNS])["seconds"]
            last_answers[run] = python.ask([as_documents(texts)])
            seconds[run, "documents"] += last_answers[run]["seconds"]
            seconds[run, "SavedModel"] += saved.ask([texts])["seconds"]

    for run, figures in last_answers.items():
        for kind in ("sentences", "documents", "SavedModel"):
            ratio = seconds["bare"] / seconds[run, kind]
            rates = (
                f"{SENTENCES / seconds[run, kind]:.0f} against {SENTENCES / seconds['bare']:.0f}"
            )
            figure = f"{ratio:.2f}× ({rates} a second; {figures['precision']})"
            yield f"Warm, {kind}", run, figure, "≥ 2.0×"
        own, theirs = (
            1000 * seconds[key] / len(singles) for key in ((run, "single"), "bare single")
        )
        yield "One sentence", run, f"{own:.0f} ms against {theirs:.0f}", "≤ PyTorch's"
        yield "Compiled shapes", run, figures["shapes"], "≤ 4"


def accuracy_rows(runs, arguments):
    for run in runs:
        f1 = only_answer("accuracy", run, test_path(run))
        figure = f"{100 * f1['auto']:.2f} against {100 * f1['float32']:.2f}"
        yield "Test F1, against float32", run, figure, "within 0.3"


def first_of_each_model(runs):
    """With each backbone width, for the rows that vary little with the data."""
    firsts = {}
    for run in runs:
        config = RunFolder(run).read_config()
        firsts.setdefault((config.model, config.backbone["hidden_dim"]), run)
    return list(firsts.values())


def process_rows(runs, arguments):
    for run in first_of_each_model(runs):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "texts.jsonl")
            lines = [json.dumps({"text": text}) + "\n" for text in test_sentences(run)]
            path.write_text("".join(lines))
            predict = [sys.executable, ROOT / "run.py", "predict", run, path]
            own, usage = run_measured(*predict, "--out", Path(folder, "out.jsonl"))
            bare = [arguments.torch_python, contenders.__file__, "pytorch_process", path]
            theirs, _ = run_measured(*bare)
        figure = f"{theirs / own:.2f}× ({own:.1f} s against {theirs:.1f})"
        yield "The whole process", run, figure, "≥ 1.0×"
        peak = contenders.peak_gigabytes(usage)
        yield "Peak memory in extraction", run, f"{peak:.2f} GB", "≤ 2 GB"


def serve_rows(runs, arguments):
    for run in first_of_each_model(runs):
        with ExitStack() as stack:
            (python,) = started(stack, [["extractor", run]])
            server = stack.enter_context(http_load.started_server(run))
            seconds = defaultdict(float)
            for texts in itertools.batched(test_sentences(run), SENTENCES // 2, strict=False):
                seconds["python"] += python.ask([texts])["seconds"]
                for size in (1, 16):
                    seconds[size] += http_load.load(server, list(texts), 32, size).seconds
        yield "serve, from loaded to ready", run, f"{server.compile_seconds:.1f} s", "≤ 5 s"
        shares = [f"{seconds['python'] / seconds[size]:.0%}" for size in (1, 16)]
        yield "serve, 32 clients: 1 text in a request; 16", run, "; ".join(shares), "≥ 80%"


def training_rows(runs, arguments):
    if not arguments.earlier:
        return
    for model, (dataset, target) in itertools.product(MODEL_PACKAGES, TRAINING_DATA.items()):
        with ExitStack() as stack:
            words = [["training", root, model, dataset] for root in (ROOT, arguments.earlier)]
            both = started(stack, words)
            turns = [[each.ask(TRAINING_STEPS) for each in both] for _ in range(TURNS + 1)]
        now, earlier = map(tokens_per_second, zip(*turns, strict=True), strict=True)
        figure = f"{now / earlier:.2f}× ({now:.0f} against {earlier:.0f})"
        yield "Training, real tokens a second", f"{model}-{dataset}", figure, target


def tokens_per_second(turns):
    """A turn that began with scoring dev has no time, and is left out."""
    timed = [turn for turn in turns if turn["seconds"]]
    return sum(turn["tokens"] for turn in timed) / sum(turn["seconds"] for turn in timed)


def whole_training_rows(runs, arguments):
    for model in MODEL_PACKAGES:
        figures = only_answer("whole_training", model, "conll04", 2)
        name = f"{model}-conll04"
        yield "From starting to steady steps", name, f"{figures['start']:.0f} s", "≤ 45 s"
        yield "Peak memory in training", name, f"{figures['peak']:.2f} GB", "≤ 5 GB"
        yield "First time left, of the true one", name, f"{figures['estimate']:.0%}", "75 to 125%"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("runs", nargs="+", metavar="RUN")
    parser.add_argument("--earlier", metavar="CHECKOUT", help="the code to compare training with")
    parser.add_argument("--torch-python", default=sys.executable, help="a Python that has torch")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    rows = defaultdict(list)
    for part in arguments.only:
        make_rows = globals()[f"{part.replace('-', '_')}_rows"]
        runs = arguments.runs if part == "serve" else filter(is_bert_base, arguments.runs)
        for what, run, figure, target in make_rows(list(runs), arguments):
            rows[what].append([what, Path(run).name, figure, target])
            print(*rows[what][-1], sep=" | ", file=sys.stderr, flush=True)
    table = itertools.chain(*rows.values())
    print(tabulate(table, ["What", "Run", "Measured", "Target"], "github", disable_numparse=True))


if __name__ == "__main__":
    main()
