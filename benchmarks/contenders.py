"""What speed.py times. Each contender is a process that loads, and then answers requests.

    python benchmarks/contenders.py NAME ARGUMENT ...

A request and its answer are each one line of JSON. A contender imports only what it needs, so
`pytorch` runs where triplekit is not installed, and `training` runs any checkout.
"""

import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

STARTED = time.perf_counter()
BACKBONE = "google-bert/bert-base-cased"
PYTORCH_BATCH = 32


def use_checkout(root=Path(__file__).resolve().parents[1]):  # noqa: B008
    sys.path[:0] = [str(root), str(Path(root, "common"))]


def peak_gigabytes(usage=None):
    return (usage or resource.getrusage(resource.RUSAGE_SELF)).ru_maxrss * 1024 / 1e9


def answer(**figures):
    print(json.dumps({**figures, "peak": peak_gigabytes()}), flush=True)


def answer_requests(read, prepare=lambda texts: texts, describe=dict):
    """A request is a list of calls, and a call is a list of texts. `prepare` is not timed."""
    answer()
    for line in sys.stdin:
        calls = [prepare(texts) for texts in json.loads(line)]
        start = time.perf_counter()
        for call in calls:
            read(call)
        answer(seconds=time.perf_counter() - start, **describe())


def load_pytorch():
    """The bare encoder in bfloat16, and a function that makes length-sorted batches for it."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(BACKBONE)
    model = transformers.AutoModel.from_pretrained(
        BACKBONE, dtype=torch.bfloat16, add_pooling_layer=False
    )

    def make_batches(texts):
        rows = sorted(tokenizer(texts)["input_ids"], key=len)
        starts = range(0, len(rows), PYTORCH_BATCH)
        groups = [rows[start : start + PYTORCH_BATCH] for start in starts]
        return [tokenizer.pad({"input_ids": group}, return_tensors="pt") for group in groups]

    @torch.inference_mode()
    def read(batches):
        for batch in batches:
            model(**batch)

    return read, make_batches


def pytorch():
    answer_requests(*load_pytorch())


def pytorch_process(path):
    read, make_batches = load_pytorch()
    texts = [json.loads(line)["text"] for line in Path(path).read_text().splitlines()]
    read(make_batches(texts))


def extractor(run):
    use_checkout()
    from triplekit import Extractor
    from triplekit.hardware import find_device
    from triplekit.inference.batching import WindowReader
    from triplekit.inference.opening import open_run
    from triplekit.inference.shapes import Shapes

    opened = open_run(run)
    config = opened.config
    function = opened.load_function()
    compiled = set()

    def run_and_note_shape(batch, threshold):
        compiled.add(batch.layout.shape)
        return function(batch, threshold)

    shapes = Shapes.of(config.backbone, config.windowing.max_length, find_device().is_gpu)
    loaded = Extractor(config, opened.tokenizer, WindowReader(run_and_note_shape, shapes))
    loaded.warm_up()
    answer_requests(
        loaded.extract, describe=lambda: {"shapes": len(compiled), "precision": opened.precision}
    )


def saved_model(run):
    use_checkout()
    from triplekit.export.saving import export

    with tempfile.TemporaryDirectory() as folder:
        exported = export(run, Path(folder, "model"), precision="auto")
        import tensorflow as tf

        model = tf.saved_model.load(str(exported))
    answer_requests(lambda texts: model.signatures["serving_default"](text=texts), tf.constant)


def accuracy(run, test):
    use_checkout()
    import triplekit

    precisions = ("auto", "float32")
    answer(
        **{each: triplekit.evaluate(run, test=test, precision=each)["f1"] for each in precisions}
    )


def train_watched(model, dataset, after_step, **settings):
    """Trains as the command does, and calls `after_step` with the run's monitor."""
    from triplekit.runtime import start_tensorflow

    start_tensorflow()
    import triplekit
    from triplekit.training.monitoring import Monitor

    on_step = Monitor.on_train_batch_end

    def watched(monitor, *arguments, **keywords):
        on_step(monitor, *arguments, **keywords)
        after_step(monitor)

    Monitor.on_train_batch_end = watched
    with tempfile.TemporaryDirectory() as folder:
        triplekit.train(model, dataset, out=Path(folder, "run"), **settings)


def training(checkout, model, dataset):
    """Once every shape is compiled, a request is a number of steps."""
    use_checkout(checkout)
    shapes = set()
    turn = {"steps": 0, "tokens": 0, "start": None}

    def after_step(monitor):
        now = time.perf_counter()
        batches = monitor._plan.batches
        inputs, _ = batches[monitor._progress.step - 1]
        shapes.add(inputs["token_ids"].shape)
        if len(shapes) < len(batches.buckets):
            return
        turn["steps"] -= 1
        turn["tokens"] += int(inputs["padding_mask"].sum())
        if turn["steps"] > 0 and monitor._progress.step % batches.steps_per_epoch:
            return
        answer(tokens=turn["tokens"], seconds=now - (turn["start"] or now))
        if not (request := sys.stdin.readline()):
            sys.exit()
        turn.update(steps=json.loads(request), tokens=0, start=None)
        if monitor._progress.step % batches.steps_per_epoch:  # Or dev is scored before the next.
            turn["start"] = time.perf_counter()

    train_watched(model, dataset, after_step, checkpoint_seconds=1e9)


def whole_training(model, dataset, epochs):
    """The start, the first estimate of the time left, and the peak memory of a whole run."""
    use_checkout()
    step_ends = []
    estimates = []

    def after_step(monitor):
        step_ends.append(time.perf_counter())
        seconds = monitor._time_left.seconds_after(monitor._progress.step)
        if seconds is not None:
            estimates.append((step_ends[-1], seconds))

    train_watched(model, dataset, after_step, epochs=int(epochs))
    ended = time.perf_counter()
    # Steps of each shape compile when they first come, so take the usual steps out of the first 30.
    usual_step = (step_ends[44] - step_ends[29]) / 15
    shown_at, shown = estimates[0]
    answer(start=step_ends[29] - STARTED - 30 * usual_step, estimate=shown / (ended - shown_at))


if __name__ == "__main__":
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    globals()[sys.argv[1]](*sys.argv[2:])
