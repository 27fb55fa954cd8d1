"""Writes the synthetic demo corpus. README.md, beside this file, explains the patterns.

PYTHONPATH=common python tools/demo_corpus/generate.py [FOLDER]
"""

import argparse
import json
from pathlib import Path

from writer import Writer

from triplekit.records import Record

SHIPPED = Path(__file__).parents[2] / "common" / "triplekit" / "data" / "demo"
SIZES = {"train": 3700, "dev": 400, "test": 300}


def records(split: str, earlier: list[Record]) -> list[Record]:
    """One split's records.

    Args:
        split: "train", "dev" or "test".
        earlier: The other splits' records, whose texts and names must not come again.
    """
    taken_names = {entity.text for record in earlier for entity in record.entities}
    taken_wordings = {record.text.rstrip(".") for record in earlier}
    writer = Writer(split)
    found: list[Record] = []
    while len(found) < SIZES[split]:
        record = writer.record(f"{split}-{len(found) + 1}")
        wording = record.text.rstrip(".")
        has_own_names = taken_names.isdisjoint(entity.text for entity in record.entities)
        if has_own_names and wording not in taken_wordings:
            taken_wordings.add(wording)
            found.append(record)
    return found


def generate(folder: Path) -> None:
    earlier: list[Record] = []
    for split in SIZES:
        own = records(split, earlier)
        earlier += own
        with (folder / f"{split}.jsonl").open("w", encoding="utf-8", newline="\n") as file:
            for record in own:
                line = json.dumps(record.to_json(), ensure_ascii=False, separators=(",", ":"))
                print(line, file=file)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Writes the synthetic demo corpus.")
    parser.add_argument("folder", nargs="?", type=Path, default=SHIPPED)
    generate(parser.parse_args().folder)
