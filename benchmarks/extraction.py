"""Times a run's extraction beside its bare backbone, on the same sentences.

python benchmarks/extraction.py RUN LABELLED_FILE [--sentences 1000] [--only NAME ...]

Each contender has a process of its own. `pytorch` needs torch and transformers, which triplekit does not install.
The bare encoders get token ids in length-sorted batches. The others go from text to triples.
"""

import argparse
import itertools
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

from triplekit import Extractor  # noqa: E402
from triplekit.data.texts import stream_texts  # noqa: E402
from triplekit.runtime import start_tensorflow  # noqa: E402
from triplekit.storage import RunFolder  # noqa: E402

BARE_ROWS = 32


def bare(run, texts, encode, multiple):
    """A function of texts that runs `encode` on batches made beforehand, padded to a multiple of tokens."""
    tokenizer = RunFolder(run).read_tokenizer()
    ids = {text: tokenizer.backend.encode(text).ids for text in texts}

    def padded(group):
        length = -(-max(map(len, group)) // multiple) * multiple
        array = np.array([row + [-1] * (length - len(row)) for row in group], "int32")
        return np.maximum(array, 0), (array >= 0).astype("int32")

    def read(texts):
        rows = sorted((ids[text] for text in texts), key=len)
        for start in range(0, len(rows), BARE_ROWS):
            encode(*padded(rows[start : start + BARE_ROWS]))

    return read


def pytorch(run, texts):
    import torch
    import transformers

    name = RunFolder(run).read_config().training["backbone"]
    encoder = transformers.AutoModel.from_pretrained(name, dtype=torch.bfloat16)
    encode = torch.inference_mode()(lambda *arrays: encoder(*(torch.from_numpy(array).long() for array in arrays)))
    return bare(run, texts, encode, 1)


def bare_xla(run, texts):
    start_tensorflow()
    import tensorflow as tf

    from triplekit.inference.compiled import TOKENS
    from triplekit.modeling.backbones import load_backbone, run_backbone

    backbone = load_backbone(RunFolder(run).read_config().training["backbone"], 0.0)
    encode = tf.function(lambda *inputs: run_backbone(backbone, *inputs), [TOKENS, TOKENS], False, jit_compile=True)
    return bare(run, texts, encode, 8)


def saved_model(run, texts):
    start_tensorflow()
    import tensorflow as tf
    import tensorflow_text  # noqa: F401

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, ROOT / "run.py", "export", run, "--out", folder, "--precision", "int8"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        model = tf.saved_model.load(folder)
    return lambda texts: model.signatures["serving_default"](text=tf.constant(texts))


CONTENDERS = {
    "pytorch": ("Bare encoder, PyTorch bfloat16", pytorch),
    "xla": ("Bare encoder, XLA float32", bare_xla),
    "float32": ("Extractor, float32", lambda run, texts: Extractor.load(run).extract),
    "int8": ("Extractor, int8", lambda run, texts: Extractor.load(run, "int8").extract),
    "saved-model": ("SavedModel, int8", saved_model),
}


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def measure(name, run, texts):
    title, make = CONTENDERS[name]
    read = make(run, texts)
    first, warm = seconds(read, texts), seconds(read, texts)
    typical = sorted(texts, key=len)[len(texts) // 2]
    latency = statistics.median(seconds(read, [typical]) for _ in range(31))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return [title, round(len(texts) / first), round(len(texts) / warm), round(1000 * latency), round(peak, 1)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("run")
    parser.add_argument("texts")
    parser.add_argument("--sentences", type=int, default=1000)
    parser.add_argument("--only", nargs="+", choices=CONTENDERS, default=list(CONTENDERS))
    parser.add_argument("--worker", choices=CONTENDERS, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    texts = [record.text for record in itertools.islice(stream_texts([arguments.texts]), arguments.sentences)]
    if arguments.worker:
        print(json.dumps(measure(arguments.worker, arguments.run, texts)))
        return

    def output(*words):
        return subprocess.run([sys.executable, *words], check=True, stdout=subprocess.PIPE).stdout

    rows = [json.loads(output(*sys.argv, "--worker", name)) for name in arguments.only]
    headers = ["", "Sentences/s, first pass", "Sentences/s, warm", "One sentence, ms", "Peak GB"]
    print(tabulate(rows, headers, "github"))
    imports = seconds(output, "-c", "import keras_hub")
    cold = seconds(output, ROOT / "run.py", "predict", arguments.run, "--text", texts[0])
    usage = seconds(output, ROOT / "run.py", "--help")
    print(f"--help {usage:.2f} s; predict --text {cold:.1f} s; importing the libraries {imports:.1f} s")


if __name__ == "__main__":
    main()
