"""Runs one corpus as a plain job, as one that is killed and resumed, and on Ray, and compares them.

It needs Linux.

python benchmarks/corpus_job.py RUN LABELLED_FILE [--sentences 100000] [--workers 2]
"""

import argparse
import itertools
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit.data.texts import stream_texts  # noqa: E402
from triplekit.jobs.chunks import CHUNK_ITEMS  # noqa: E402
from triplekit.jobs.parts import Parts  # noqa: E402
from triplekit.jobs.workspace import Workspace  # noqa: E402
from triplekit.records import Record  # noqa: E402

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "run.py"), "predict"]


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int


def generate(labelled: str, path: Path, count: int) -> None:
    """The file's texts, over and over. Nothing is cached, so a repeat costs as much."""
    texts = [item.text for item in stream_texts([labelled]) if isinstance(item, Record)]
    with path.open("w") as file:
        for id, text in zip(range(count), itertools.cycle(texts)):
            file.write(json.dumps({"id": id, "text": text}) + "\n")
    machine = f"{os.cpu_count()} cores; load {os.getloadavg()[0]:.2f}"
    print(f"{count:,} sentences from {len(texts):,} texts; {machine}")


def session_memory(session: int) -> int:
    """The proportional set sizes of a session's processes, in which shared pages count once."""
    total = 0
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.getsid(int(process.name)) == session:
                lines = (process / "smaps_rollup").read_text().splitlines()
                total += sum(
                    1024 * int(line.split()[1]) for line in lines if line.startswith("Pss:")
                )
    return total


def measure(words: list[str], kill_when: Callable[[], bool] | None = None) -> Cost:
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen([*COMMAND, *words], start_new_session=True)
    try:
        while process.poll() is None and not (kill_when and kill_when()):
            peak = max(peak, session_memory(process.pid))
            time.sleep(0.5)
    finally:
        process.kill()
    if process.wait() != (-signal.SIGKILL if kill_when else 0):
        sys.exit(f"predict {' '.join(words)} ended with the unexpected status {process.returncode}")
    return Cost(time.perf_counter() - start, peak)


def records_done(out: Path) -> int:
    receipts = Parts(Workspace(out).parts_folder, ".jsonl").receipts()
    return sum(receipt.notes.tally.records for receipt in receipts)


def lines_of(out: Path) -> Iterator[bytes]:
    for path in sorted(out.iterdir()) if out.is_dir() else [out]:
        with path.open("rb") as file:
            yield from file


def without_scores(line: bytes | None) -> object:
    return line and json.loads(line, object_hook=lambda fields: {**fields, "score": None})


def report(name: str, cost: Cost, count: int, out: Path, plain: Path) -> bool:
    """Prints a row, and says whether the triples are the plain job's."""
    unequal = [
        pair for pair in itertools.zip_longest(lines_of(out), lines_of(plain)) if pair[0] != pair[1]
    ]
    differing = sum(without_scores(ours) != without_scores(theirs) for ours, theirs in unequal)
    triples = sum(len(json.loads(line)["triples"]) for line in lines_of(out))
    print(
        f"{name}: {cost.seconds:.0f} s, {count / cost.seconds:.1f} sentences a second, "
        f"peak memory {cost.peak_bytes / 1e9:.2f} GB, {triples:,} triples; "
        f"{differing} records differ in their triples, "
        f"and {len(unequal) - differing} in scores alone",
        flush=True,
    )
    return not differing


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("labelled", help="a file whose texts are repeated to make the corpus")
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--workers", default="2")
    parser.add_argument("--precision", default="auto")
    arguments = parser.parse_args()
    count = arguments.sentences
    if count < 2 * CHUNK_ITEMS:
        parser.error(f"a job needs {2 * CHUNK_ITEMS} sentences to be killed in the middle")
    with tempfile.TemporaryDirectory() as folder:
        corpus, plain, resumed, shards = (
            Path(folder, name) for name in ("in.jsonl", "a.jsonl", "b.jsonl", "shards")
        )
        generate(arguments.labelled, corpus, count)
        words = [arguments.run, str(corpus), "--precision", arguments.precision, "--out"]
        agree = report("plain", measure([*words, str(plain)]), count, plain, plain)

        first = measure(
            [*words, str(resumed)], kill_when=lambda: records_done(resumed) >= count // 3
        )
        name = f"killed after {records_done(resumed):,} and resumed"
        second = measure([*words, str(resumed), "--resume"])
        both = Cost(first.seconds + second.seconds, max(first.peak_bytes, second.peak_bytes))
        agree &= report(name, both, count, resumed, plain)

        cost = measure([*words, str(shards), "--ray", "--workers", arguments.workers])
        agree &= report(f"Ray with {arguments.workers} workers", cost, count, shards, plain)
    sys.exit(0 if agree else "the outputs differ")


if __name__ == "__main__":
    main()
