"""Checks a run that was trained on the demo corpus against text as people write it.

python benchmarks/hard_sentences.py RUN

A text is right if it gives exactly its labelled triples, each once. The texts are invented and
model-labelled. Those of new_sentences.jsonl were written after the corpus, and chose nothing.
"""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

from triplekit import Extractor, Record, Triple
from triplekit.data.reading import read_labelled
from triplekit.ledger import Ledger
from triplekit.records import Entity

CASES = ROOT / "tests" / "cases" / "text"


def long_list():
    """One sentence that names 50 employees."""
    text = (CASES / "long_list.txt").read_text(encoding="utf-8")
    names = text.removeprefix("Acme hired ").rstrip(".\n").replace(" and ", ", ").split(", ")
    return Record(text, tuple(Triple(Entity(name), "employer", Entity("Acme")) for name in names))


def main(run):
    extractor = Extractor.load(run)
    groups = {
        "sentences.jsonl": read_labelled(CASES / "sentences.jsonl", Ledger()),
        "long_list.txt": [long_list()],
        "new_sentences.jsonl": read_labelled(CASES / "new_sentences.jsonl", Ledger()),
    }
    for name, records in groups.items():
        right = 0
        for record, triples in zip(
            records, extractor.extract(r.text for r in records), strict=True
        ):
            wanted = sorted(map(str, record.triples))
            found = sorted(map(str, triples))
            right += found == wanted
            if found != wanted:
                differences = sorted(set(found) ^ set(wanted))
                print(f"  {record.text[:80]!r}: {' '.join(differences)}", file=sys.stderr)
        print(f"{name}: {right} of {len(records)} right")


if __name__ == "__main__":
    main(sys.argv[1]) if len(sys.argv) == 2 else sys.exit(__doc__)
