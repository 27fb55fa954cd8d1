"""Times `triplekit label --facts` on generated facts and texts, with its peak memory. Needs Linux.

python benchmarks/distant_speed.py [--facts 1000000] [--sentences 100000]
"""

import argparse
import csv
import json
import random
import sys
import tempfile
from pathlib import Path

from processes import run_measured

RUN = Path(__file__).parents[1] / "run.py"
SYLLABLES = [consonant + vowel for consonant in "bcdfghjklmnprstvwzłç" for vowel in "aeioé"]
HUBS = 10
SENTENCE = (
    "A report that came out late last week said that {} had ties to {}, which surprised "
    "{} and {}, according to people in {} who had seen it."
)


def name(number: int) -> str:
    """Two words, which no other number has. A third of the names go on with "of the North"."""
    syllables = [SYLLABLES[number // 100**place % 100] for place in range(4)]
    words = "{}{}n {}{}son".format(*syllables).title()
    if number % 3 == 0:
        return f"{words} of the North"
    return words


def fact(number: int) -> tuple[str, str, str]:
    """A quarter of the facts start at a hub, and a quarter end at one. No other name repeats."""
    subject = name(HUBS + 2 * number)
    object_ = name(HUBS + 2 * number + 1)
    if number % 4 == 0:
        subject = name(number // 4 % HUBS)
    if number % 4 == 1:
        object_ = name(number // 4 % HUBS)
    return subject, f"relation {number % 100}", object_


def write_inputs(folder: Path, facts: int, sentences: int) -> None:
    """Each sentence states a fact, and names two hubs and one more known name."""
    with (folder / "facts.csv").open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(("subject", "relation", "object"))
        table.writerows(map(fact, range(facts)))
    rng = random.Random(0)
    with (folder / "texts.jsonl").open("w", encoding="utf-8") as file:
        for _ in range(sentences):
            subject, _, object_ = fact(rng.randrange(facts))
            other, _, _ = fact(rng.randrange(facts))
            hubs = map(name, rng.sample(range(HUBS), 2))
            print(json.dumps({"text": SENTENCE.format(subject, object_, other, *hubs)}), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=1_000_000)
    parser.add_argument("--sentences", type=int, default=100_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        write_inputs(folder, arguments.facts, arguments.sentences)
        out = folder / "labels.jsonl"
        flags = ["--facts", folder / "facts.csv", "--unmatched", folder / "unmatched.jsonl"]
        seconds, usage = run_measured(
            sys.executable, RUN, "label", folder / "texts.jsonl", "--out", out, *flags
        )
        with out.open(encoding="utf-8") as file:
            labelled = sum(bool(json.loads(line)["triples"]) for line in file)
    print(f"{arguments.facts:,} facts; {labelled:,} of {arguments.sentences:,} sentences labelled")
    print(f"{seconds:.0f} s, with {usage.ru_utime + usage.ru_stime:.0f} s of CPU")
    print(f"{usage.ru_maxrss * 1024 / 1e9:.2f} GB at most")


if __name__ == "__main__":
    main()
