"""What speed.py times. Each function runs in a process of its own, and returns a row's figures."""

import itertools
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from triplekit import Extractor
from triplekit.backbones import pretrained
from triplekit.recipe import DEFAULT_BACKBONE, Recipe
from triplekit.runtime import start_tensorflow
from triplekit.storage import RunFolder

COMMAND = [sys.executable, str(Path(__file__).resolve().parents[1] / "run.py")]
BARE_ROWS, TRAINING_STEPS = 32, 24


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def peak_gigabytes(usage=None):
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * 1024 / 1e9


def timed_process(*words):
    """Its seconds and its peak memory."""
    start = time.perf_counter()
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        messages = process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(messages.decode())
    return time.perf_counter() - start, peak_gigabytes(usage)


def as_documents(sentences):
    """100 sentences in a document, five in a paragraph."""
    paragraphs = [" ".join(sentences[start : start + 5]) for start in range(0, len(sentences), 5)]
    return ["\n\n".join(paragraphs[start : start + 20]) for start in range(0, len(paragraphs), 20)]


def measure_reading(read, small, large, compile_shapes=None):
    """Only the first pass includes compiling."""
    first, warm = seconds(read, small), seconds(read, small)
    typical = sorted(small, key=len)[len(small) // 2]
    latency = statistics.median(seconds(read, [typical]) for _ in range(31))
    peak = peak_gigabytes()
    (compile_shapes or read)(large)
    rates = {
        "first": len(small) / first,
        "small": len(small) / warm,
        "large": len(large) / seconds(read, large),
    }
    return {**rates, "latency": 1000 * latency, "peak": peak, "large_peak": peak_gigabytes()}


def measure_bare(encode, multiple, small, large):
    """`encode` gets length-sorted batches of token ids, padded to a multiple of tokens. Tokenizing is not timed."""
    backend = pretrained.load_tokenizer(DEFAULT_BACKBONE).backend
    ids = {text: backend.encode(text).ids for text in {*small, *large}}

    def batches(texts):
        rows = sorted((ids[text] for text in texts), key=len)
        for start in range(0, len(rows), BARE_ROWS):
            group = rows[start : start + BARE_ROWS]
            length = -(-len(group[-1]) // multiple) * multiple
            array = np.array([row + [-1] * (length - len(row)) for row in group], "int32")
            yield np.maximum(array, 0), (array >= 0).astype("int32")

    def read(some):
        for batch in some:
            encode(*batch)

    def compile_shapes(texts):
        read({batch[0].shape: batch for batch in batches(texts)}.values() if multiple > 1 else ())

    return measure_reading(lambda texts: read(batches(texts)), small, large, compile_shapes)


def bare_pytorch(small, large):
    import torch
    import transformers

    def encoder(dtype):
        model = transformers.AutoModel.from_pretrained(
            DEFAULT_BACKBONE, dtype=dtype, add_pooling_layer=False
        )
        return torch.inference_mode()(
            lambda *arrays: model(*(torch.from_numpy(array).long() for array in arrays))
        )

    def trial(dtype):
        encode, ones = encoder(dtype), np.ones((16, 32), "int32")
        return min(seconds(encode, ones, ones) for _ in range(2))

    return measure_bare(encoder(min((torch.bfloat16, torch.float32), key=trial)), 1, small, large)


def bare_xla(small, large):
    start_tensorflow()
    import tensorflow as tf

    from triplekit.backbones.building import load_backbone, run_backbone
    from triplekit.inference.encoding import TOKENS

    backbone = load_backbone(DEFAULT_BACKBONE, 0.0)
    encode = tf.function(
        lambda *inputs: run_backbone(backbone, *inputs), [TOKENS, TOKENS], False, jit_compile=True
    )
    return measure_bare(encode, 8, small, large)


def python(run, precision, small, large):
    return measure_reading(Extractor.load(run, precision).extract, small, large)


def python_on_documents(run, precision, small, large):
    extractor = Extractor.load(run, precision)
    return measure_reading(
        lambda sentences: extractor.extract(as_documents(sentences)), small, large
    )


def saved_model(run, precision, small, large):
    with tempfile.TemporaryDirectory() as folder:
        timed_process(*COMMAND, "export", run, "--out", folder, "--precision", precision)
        start_tensorflow()
        import tensorflow as tf
        import tensorflow_text  # noqa: F401

        model = tf.saved_model.load(folder)
    return measure_reading(
        lambda texts: model.signatures["serving_default"](text=tf.constant(texts)), small, large
    )


def command(run, precision, small, large):
    """Whole processes, so each figure includes starting up."""
    predict = [*COMMAND, "predict", run, "--precision", precision]

    def job(texts):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "in.jsonl").write_text(
                "".join(json.dumps({"text": text}) + "\n" for text in texts)
            )
            elapsed, peak = timed_process(
                *predict, f"{folder}/in.jsonl", "--out", f"{folder}/out.jsonl"
            )
        return len(texts) / elapsed, peak

    figures = dict(
        zip(("first", "peak", "large", "large_peak"), (*job(small), *job(large)), strict=True)
    )
    return {**figures, "latency": 1000 * timed_process(*predict, "--text", small[0])[0]}


def training(run):
    """The first steps of the run's own recipe through `fit`, once to compile and once to time."""
    start_tensorflow()
    from triplekit.training.corpus import Sources
    from triplekit.training.pipeline import batch_dataset
    from triplekit.training.plan import Request, plan_new_run
    from triplekit.training.trainer import Trainer

    config = RunFolder(run).read_config()
    sources, backbone = Sources(**config.training["sources"]), config.training["backbone"]
    plan = plan_new_run(Request(config.model, sources, backbone, None, None, {}))
    network = Trainer(plan, RunFolder(run), is_resumed=False).network

    def fit():
        network.fit(batch_dataset(plan.batches, 0, TRAINING_STEPS), shuffle=False, verbose=0)

    _, elapsed = seconds(fit), seconds(fit)
    examples = list(
        itertools.chain.from_iterable(map(plan.batches.examples_at, range(TRAINING_STEPS)))
    )
    tokens = sum(len(example.token_ids) for example in examples)
    return {
        "sentences": len(examples) / elapsed,
        "tokens": tokens / elapsed,
        "peak": peak_gigabytes(),
    }


def bare_training():
    """Keras' own XLA step with AdamW, on 16 rows of 32 tokens with no padding and no pipeline."""
    start_tensorflow()
    import keras

    from triplekit.backbones.building import load_backbone, run_backbone
    from triplekit.training.dropout import use_philox_dropout

    inputs = [keras.Input((None,), dtype="int32") for _ in range(2)]
    model = keras.Model(inputs, run_backbone(load_backbone(DEFAULT_BACKBONE, 0.1), *inputs)[..., 0])
    use_philox_dropout(model)
    model.compile(
        keras.optimizers.AdamW(1e-5, global_clipnorm=Recipe.clip_norm), "mse", jit_compile=True
    )
    ids = np.random.default_rng(0).integers(1000, 20000, (16, 32), "int32")
    batch = [ids, np.ones_like(ids)], np.zeros(ids.shape, "float32")
    elapsed = statistics.median(seconds(model.train_on_batch, *batch) for _ in range(11))
    return {"sentences": len(ids) / elapsed, "tokens": ids.size / elapsed, "peak": peak_gigabytes()}
