"""Times prediction on long documents, whose memory should stay flat.

python benchmarks/documents.py RUN LABELLED_FILE [--megabytes 1 10]
"""

import argparse
import itertools
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

from processes import run_measured

from triplekit.data.texts import stream_texts


def time_document(run, texts, megabytes):
    with tempfile.TemporaryDirectory() as folder:
        document, once = Path(folder) / "document.txt", " ".join(texts) + " "
        size = int(megabytes * 1e6)
        document.write_text((once * (size // len(once) + 1))[:size], encoding="utf-8")
        seconds, usage = run_measured(sys.executable, ROOT / "run.py", "predict", run, document)
        peak = usage.ru_maxrss / 2**20
        print(f"{megabytes} MB: {seconds:.0f} s with start-up, peak {peak:.2f} GB")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("run")
    parser.add_argument("texts", nargs="+", help="files whose first 300 texts are joined")
    parser.add_argument("--megabytes", type=float, nargs="*", default=[1, 10])
    arguments = parser.parse_args()
    texts = [record.text for record in itertools.islice(stream_texts(arguments.texts), 300)]
    for megabytes in arguments.megabytes:
        time_document(arguments.run, texts, megabytes)


if __name__ == "__main__":
    main()
