"""Scores how `triplekit graph` merges names, against the clusters of mentions in DocRED's format.

python benchmarks/graph_aliases.py FILE [--untyped] [--relations] [--errors]

The merge gets each text with its mentions and their types, but not their clusters.
A pair is two mentions in one document that differ in more than case and white space.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import combinations
from pathlib import Path

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit.data.reading import read_labelled
from triplekit.data.writing import json_line
from triplekit.graph.merging import merged_graph
from triplekit.ledger import Ledger
from triplekit.records import Entity, Record, Triple

NODES = """
SELECT document::INTEGER, relation::INTEGER, source FROM evidence JOIN edges ON edges.id = edge
WHERE relation <> 'labelled'
"""


def find_nodes(
    records: list[Record], *, typed: bool, related: bool = False
) -> dict[tuple[int, int], int]:
    """The node of each mention, by the positions of its record and of itself."""

    def bare(mention: Entity) -> Entity:
        return replace(mention, id=None, type=mention.type if typed else None)

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "mentions.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for number, record in enumerate(records):
                # Only triples reach the graph, so each mention is related to itself.
                triples = []
                for position, mention in enumerate(record.entities):
                    triples.append(Triple(bare(mention), str(position), bare(mention)))
                for triple in record.triples if related else ():
                    triples.append(Triple(bare(triple.subject), "labelled", bare(triple.object)))
                file.write(json_line(Record(record.text, tuple(triples), number)))
        with merged_graph({path.name: path}) as database:
            rows = database.execute(NODES).fetchall()
    return {(number, position): node for number, position, node in rows}


def count_pairs(records: list[Record], nodes: dict[tuple[int, int], int]) -> dict[str, Counter]:
    """The pairs of mentions that are "gold", "merged" and "correct", counted by their names."""
    pairs = defaultdict(Counter)
    for number, record in enumerate(records):
        names = [" ".join(mention.text.lower().split()) for mention in record.entities]
        for first, second in combinations(range(len(names)), 2):
            if names[first] == names[second]:
                continue
            pair = (number, *sorted([names[first], names[second]]))
            is_gold = record.entities[first].id == record.entities[second].id
            is_merged = nodes[number, first] == nodes[number, second]
            if is_gold:
                pairs["gold"][pair] += 1
            if is_merged:
                pairs["merged"][pair] += 1
            if is_gold and is_merged:
                pairs["correct"][pair] += 1
    return pairs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="such as Re-DocRED's test_revised.json")
    parser.add_argument("--untyped", action="store_true", help="withhold the mentions' types")
    parser.add_argument("--relations", action="store_true", help="give the labelled triples too")
    parser.add_argument("--errors", action="store_true", help="list the names merged wrongly")
    arguments = parser.parse_args()
    records = read_labelled(arguments.file, Ledger(lambda entry: None))
    nodes = find_nodes(records, typed=not arguments.untyped, related=arguments.relations)
    pairs = count_pairs(records, nodes)
    if arguments.errors:
        for _, first, second in sorted(pairs["merged"].keys() - pairs["correct"].keys()):
            print(f"{first} = {second}")
    for unit, size in (("mentions", Counter.total), ("distinct names", len)):
        gold, merged, correct = (size(pairs[kind]) for kind in ("gold", "merged", "correct"))
        print(
            f"pairs of {unit}: precision {correct / max(merged, 1):.3f}, "
            f"recall {correct / max(gold, 1):.3f} ({gold} gold, {merged} merged, {correct} correct)"
        )


if __name__ == "__main__":
    main()
