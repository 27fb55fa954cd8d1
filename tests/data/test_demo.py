import itertools
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from triplekit.data.datasets import SPLITS, find_split

ROOT = Path(__file__).parents[2]
GENERATOR = ROOT / "tools" / "demo_corpus" / "generate.py"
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
    environment = os.environ | {"PYTHONPATH": str(ROOT / "common")}
    subprocess.run([sys.executable, GENERATOR, tmp_path], env=environment, check=True)
    for split in SPLITS:
        assert lines(tmp_path / f"{split}.jsonl") == lines(find_split("demo", split))


def test_the_shipped_files_are_small():
    assert sum(find_split("demo", split).stat().st_size for split in SPLITS) < 2_600_000


@pytest.mark.parametrize("split", SPLITS)
def test_labels_are_consistent(split):
    for record in records(split):
        text = record["text"]
        entities = record.get("entities", [])
        assert not re.search(r"[{}<>\[\]*]|  |,,| [,.]|\S\||^\s|\s$", text)
        for entity in entities:
            assert text[entity["start"] : entity["end"]] == entity["text"]
        places = [entity["text"] for entity in entities if entity["type"] == "LOC"]
        assert len(set(places)) == len(places)
        for left, right in itertools.pairwise(entities):
            assert left["end"] < right["start"]
        for triple in record["triples"]:
            subject = triple["subject"]
            object_ = triple["object"]
            assert (subject["type"], object_["type"]) == TYPES[triple["relation"]]
            assert subject in entities and object_ in entities
            if triple["relation"] == "spouse":
                assert triple | {"subject": object_, "object": subject} in record["triples"]


@pytest.mark.parametrize("split", SPLITS)
def test_each_split_has_every_relation_and_texts_without_triples(split):
    assert {triple["relation"] for triple in triples(split)} == set(TYPES)
    without_triples = [record for record in records(split) if not record["triples"]]
    assert 0.15 < len(without_triples) / len(records(split)) < 0.35
    assert sum("entities" in record for record in without_triples) > len(without_triples) / 2


def test_splits_share_no_name_and_no_text():
    names = [
        {entity["text"] for record in records(split) for entity in record.get("entities", [])}
        for split in SPLITS
    ]
    for one, other in itertools.combinations(names, 2):
        assert not one & other
    everything = [record for split in SPLITS for record in records(split)]
    assert len({record["text"] for record in everything}) == len(everything)
    assert len({record["id"] for record in everything}) == len(everything)


def test_respectively_pairs_names_off_in_order():
    sizes = set()
    for record in records("train"):
        relations = {triple["relation"] for triple in record["triples"]}
        if "respectively" in record["text"] and relations == {"birthplace"}:
            people = [entity for entity in record["entities"] if entity["type"] == "PER"]
            places = [entity for entity in record["entities"] if entity["type"] == "LOC"]
            pairs = [(triple["subject"], triple["object"]) for triple in record["triples"]]
            assert pairs == list(zip(people, places, strict=True))
            sizes.add(len(pairs))
    assert sizes == {2, 3}


@pytest.mark.parametrize(
    "start",
    [
        "Neither ",
        "It is (not true|untrue|false)",
        "Maybe |Perhaps |It is (unclear|possible)",
        "Does ",
    ],
)
def test_nothing_is_stated_of_the_subject_of_a_denial_a_hedge_or_a_question(start):
    found = [record for record in records("train") if re.match(start, record["text"])]
    assert found
    for record in found:
        subject = record["entities"][0]
        assert all(triple["subject"] != subject for triple in record["triples"])


def test_train_has_long_lists():
    assert max(len(record["triples"]) for record in records("train")) >= 20
