"""Peak memory with 216 relations and windows of 512 tokens.

It is measured in training, and in prediction that fires everywhere.

python benchmarks/wide_windows.py MODEL [--backbone HUB_ID]
"""

import argparse
import json
import random
import re
import resource
import sys
import tempfile
import time
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

import triplekit
from triplekit.storage import RunFolder, read_arrays, write_arrays

RELATIONS, WINDOWS, WORDS = 216, 8, 510


def record(rng, relations):
    """One sentence of three-letter words, each of which is one token."""
    text = " ".join(rng.choices(["man", "dog", "sea", "car", "red", "old", "new", "one"], k=WORDS))

    def entity():
        start = 4 * rng.randrange(WORDS)
        return {"text": text[start : start + 3], "start": start, "end": start + 3}

    return {
        "text": text,
        "triples": [
            {"subject": entity(), "relation": f"r{n}", "object": entity()} for n in relations
        ],
    }


def make_fire_everywhere(run):
    path = RunFolder(run).weights_path
    is_head_bias = re.compile(r"(?!transformer).*bias").fullmatch
    write_arrays(
        path, {name: array + 20 * bool(is_head_bias(name)) for name, array in read_arrays(path)}
    )


def peak():
    return f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GB"


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("--backbone")
    arguments, rng = parser.parse_args(), random.Random(0)
    records = [record(rng, range(first, RELATIONS, WINDOWS)) for first in range(WINDOWS)]
    with tempfile.TemporaryDirectory() as folder:
        data, run = Path(folder) / "data.jsonl", Path(folder) / "run"
        data.write_text("\n".join(map(json.dumps, records)))
        triplekit.train(
            arguments.model,
            train=data,
            dev=data,
            backbone=arguments.backbone,
            max_length=512,
            epochs=1,
            out=run,
        )
        print(f"training and validation: {peak()}")
        make_fire_everywhere(run)
        extractor, texts = triplekit.Extractor.load(run), [each["text"] for each in records]
        extractor.extract(texts[:2])
        start = time.perf_counter()
        flags = [is_complete for _, is_complete in extractor.extract_checked(texts)]
        seconds = (time.perf_counter() - start) / WINDOWS
        print(
            f"firing everywhere: {seconds:.1f} s a window, "
            f"{flags.count(False)} of {WINDOWS} flagged, {peak()}"
        )


if __name__ == "__main__":
    main()
