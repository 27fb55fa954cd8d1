"""Compares a run's ONNX exports with the run: their triples, their rates and their cold start.

python benchmarks/onnx_export.py RUN
"""

import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

from processes import run_measured

import triplekit
from triplekit.data.reading import read_labelled
from triplekit.evaluation.matching import score
from triplekit.inference.opening import open_run
from triplekit.ledger import Ledger
from triplekit.training.corpus import Sources

ROUNDS = 3
MOST_TEXTS = 1200


def placed(results):
    return {
        (index, each.subject.span, each.relation, each.object.span)
        for index, triples in enumerate(results)
        for each in triples
    }


def main(run, folder):
    sources = Sources(**open_run(run).config.training["sources"])
    gold = read_labelled(sources.path("test"), Ledger())[:MOST_TEXTS]
    texts = [record.text for record in gold]
    extractors = {}
    for precision in ("float32", "int8"):
        extractors[f"XLA {precision}"] = triplekit.Extractor.load(run, precision)
        exported = triplekit.export(run, folder / precision, precision, format="onnx")
        extractors[f"ONNX {precision}"] = triplekit.Extractor.load(exported)
    results = {name: extractor.extract(texts) for name, extractor in extractors.items()}

    seconds = dict.fromkeys(extractors, 0.0)
    for _ in range(ROUNDS):  # In turns, since a machine's speed drifts.
        for name, extractor in extractors.items():
            start = time.perf_counter()
            extractor.extract(texts)
            seconds[name] += time.perf_counter() - start

    reference = placed(results["XLA float32"])
    for name, found in results.items():
        shared = len(placed(found) & reference) / len(placed(found) | reference)
        rate = ROUNDS * len(texts) / seconds[name]
        f1 = score(gold, found).f1
        print(f"{name}: {shared:.1%} of triples shared, F1 {100 * f1:.1f}, {rate:.0f} texts/s")
    command = [sys.executable, ROOT / "run.py", "predict", folder / "float32", "--text", texts[0]]
    times = sorted(run_measured(*command)[0] for _ in range(ROUNDS))
    print(f"predict --text from cold, ONNX float32: median {times[ROUNDS // 2]:.2f} s")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as temporary:
        main(sys.argv[1], Path(temporary))
