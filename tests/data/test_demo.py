import itertools
import json
import runpy
from pathlib import Path

import pytest

from triplekit.data.datasets import SPLITS, find_split

GENERATOR = Path(__file__).parents[2] / "tools" / "demo_corpus" / "generate.py"
TYPES = {
    "residence": ("PER", "LOC"),
    "birthplace": ("PER", "LOC"),
    "employer": ("PER", "ORG"),
    "founded": ("PER", "ORG"),
    "spouse": ("PER", "PER"),
    "studied_at": ("PER", "ORG"),
    "headquarters": ("ORG", "LOC"),
    "located_in": ("LOC", "LOC"),
}


def lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def records(split):
    return [json.loads(line) for line in lines(find_split("demo", split))]


def triples(split):
    return [triple for record in records(split) for triple in record["triples"]]


def test_the_shipped_files_are_the_generators_output(tmp_path):
    runpy.run_path(str(GENERATOR))["generate"](tmp_path)
    for split in SPLITS:
        assert lines(tmp_path / f"{split}.jsonl") == lines(find_split("demo", split))


@pytest.mark.parametrize("split", SPLITS)
def test_labels_are_consistent(split):
    for record in records(split):
        assert not set(record["text"]) & set("{}<>()|") and "  " not in record["text"]
        for triple in record["triples"]:
            subject, object_ = triple["subject"], triple["object"]
            assert (subject["type"], object_["type"]) == TYPES[triple["relation"]]
            assert all(
                record["text"][each["start"] : each["end"]] == each["text"]
                for each in (subject, object_)
            )
            if triple["relation"] == "spouse":
                assert triple | {"subject": object_, "object": subject} in record["triples"]


@pytest.mark.parametrize("split", SPLITS)
def test_each_split_has_every_relation_and_texts_without_triples(split):
    assert {triple["relation"] for triple in triples(split)} == set(TYPES)
    assert (
        0.15 < sum(not record["triples"] for record in records(split)) / len(records(split)) < 0.3
    )


def test_splits_share_no_name_and_no_text():
    names = [
        {triple[role]["text"] for triple in triples(split) for role in ("subject", "object")}
        for split in SPLITS
    ]
    assert all(one.isdisjoint(other) for one, other in itertools.combinations(names, 2))
    everything = [record for split in SPLITS for record in records(split)]
    assert (
        len({record["text"] for record in everything})
        == len({record["id"] for record in everything})
        == 1350
    )
