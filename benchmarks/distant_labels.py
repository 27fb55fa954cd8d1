"""Makes distant labels from a third of a dataset's facts, and says how to train on them.

python benchmarks/distant_labels.py DATASET FOLDER [--seed 0] [--model onerel] [--backbone HUB_ID]

The facts are drawn from the distinct facts of the training and dev splits. The test split gives
none, and keeps its full labels.
"""

import argparse
import csv
import random
import shlex
import sys
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit.data.datasets import Split, find_split
from triplekit.data.reading import read_labelled
from triplekit.labelling.fact_table import Fact
from triplekit.labelling.job import label
from triplekit.ledger import Ledger
from triplekit.records import Record

LABELLED_SPLITS: tuple[Split, ...] = ("train", "dev")


def facts_of(record: Record) -> set[Fact]:
    return {Fact(each.subject.text, each.relation, each.object.text) for each in record.triples}


def write_table(path: Path, facts: list[Fact]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([Fact._fields, *facts])


def compare(gold: list[Record], distant: list[Record], known: set[Fact]) -> str:
    """How right the labels are, and how many of the gold triples they find."""
    labels = 0
    right = 0
    for gold_record, record in zip(gold, distant, strict=True):
        labels += len(facts_of(record))
        right += len(facts_of(record) & facts_of(gold_record))
    all_gold = sum(len(facts_of(record)) for record in gold)
    in_table = sum(len(facts_of(record) & known) for record in gold)
    return (
        f"{labels:,} labels, of which {right / labels:.0%} are gold. They hold "
        f"{right / all_gold:.0%} of the gold triples, and {right / in_table:.0%} of those "
        "whose fact is in the table."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("folder", type=Path, help="its files of the same names are replaced")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="onerel")
    parser.add_argument("--backbone", default="sentence-transformers/all-MiniLM-L6-v2")
    arguments = parser.parse_args()
    folder = arguments.folder
    folder.mkdir(parents=True, exist_ok=True)

    paths = {split: find_split(arguments.dataset, split) for split in LABELLED_SPLITS}
    gold = {split: read_labelled(path, Ledger()) for split, path in paths.items()}
    distinct = {fact for records in gold.values() for each in records for fact in facts_of(each)}
    known = random.Random(arguments.seed).sample(sorted(distinct), len(distinct) // 3)
    table = folder / "facts.csv"
    write_table(table, known)
    print(f"{table}: {len(known):,} of {len(distinct):,} distinct facts")

    command = ["triplekit", "train", "--model", arguments.model, "--backbone", arguments.backbone]
    for split, path in paths.items():
        out = folder / f"{split}.jsonl"
        report = label(path, out, facts=table, overwrite=True)  # It ignores the gold labels.
        print(f"{out}: {report.labelled_texts:,} of {report.texts:,} texts have a label")
        print(f"  {compare(gold[split], read_labelled(out, Ledger()), set(known))}")
        command += [f"--{split}", str(out)]
    command += ["--test", str(find_split(arguments.dataset, "test"))]
    command += ["--seed", str(arguments.seed), "--out", str(folder / "run")]
    print(shlex.join(command))


if __name__ == "__main__":
    main()
