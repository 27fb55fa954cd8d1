"""Times `triplekit convert` on each layout at one size and at ten times that. Needs Linux.

python benchmarks/reading.py [--texts 10000] [--layouts lines array table document]
"""

import argparse
import csv
import json
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from processes import run_measured

RUN = Path(__file__).parents[1] / "run.py"
FILE_NAMES = {
    "lines": "a.jsonl",
    "array": "a.json",  # On one line.
    "table": "a.csv",
    "document": "a.jsonl",  # All the sentences as one text.
}


def sentences(count: int) -> Iterator[tuple[str, list[str]]]:
    """Each with its triple, whose object has a no-break space in the text alone."""
    for number in range(count):
        text = f"Ida Holm{number} joined Tern\xa0Boats{number % 100} late last week, a report said."
        yield text, [f"Ida Holm{number}", "employer", f"Tern Boats{number % 100}"]


def generate(path: Path, layout: str, count: int) -> None:
    """Holds little, since a child's peak memory starts from its parent's."""
    items = (json.dumps({"text": text, "triples": [triple]}) for text, triple in sentences(count))
    with path.open("w", encoding="utf-8", newline="") as file:
        if layout == "lines":
            file.writelines(f"{item}\n" for item in items)
        elif layout == "array":
            file.write("[" + next(items))
            file.writelines(f",{item}" for item in items)
            file.write("]")
        elif layout == "table":
            writer = csv.writer(file)
            writer.writerow(["text", "subject", "relation", "object"])
            writer.writerows([text, *triple] for text, triple in sentences(count))
        else:
            text = " ".join(text for text, _ in sentences(count))
            json.dump({"text": text, "triples": [triple for _, triple in sentences(count)]}, file)


def measure(layout: str, count: int) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, FILE_NAMES[layout])
        generate(path, layout, count)
        command = [sys.executable, str(RUN), "convert", str(path), f"--out={folder}/out.jsonl"]
        _, usage = run_measured(*command)
        return (
            f"{layout}, {count:,} sentences, {path.stat().st_size / 1e6:.1f} MB: "
            f"CPU {usage.ru_utime + usage.ru_stime:.1f} s, peak {usage.ru_maxrss / 1e3:.0f} MB"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--texts", type=int, default=10_000)
    parser.add_argument("--layouts", nargs="+", choices=FILE_NAMES, default=list(FILE_NAMES))
    arguments = parser.parse_args()
    for layout in arguments.layouts:
        for count in (arguments.texts, 10 * arguments.texts):
            print(measure(layout, count), flush=True)


if __name__ == "__main__":
    main()
