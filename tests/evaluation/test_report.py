import json
import os
from dataclasses import replace
from pathlib import Path

import pytest

from triplekit.data.reading import read_labelled
from triplekit.evaluation.overlap import overlap_classes
from triplekit.evaluation.report import build_report, format_report, write_errors
from triplekit.evaluation.seen import SeenFacts
from triplekit.ledger import Ledger
from triplekit.records import Entity, Record, Triple


def triples(*specs):
    parts = [spec.split("|") for spec in specs]
    return tuple(
        Triple(Entity(subject), relation, Entity(object_)) for subject, relation, object_ in parts
    )


def counts(row):
    return row["gold"], row["predicted"], row["correct"]


GOLD = [
    Record("one", triples("Ann Lee|home|Rome"), id="a"),
    Record("two", triples("Bob|home|Oslo", "Bob|born|Oslo")),
    Record("three"),
    Record("four"),
]
PREDICTED = [
    triples("Ann Lee|home|Rome"),
    triples("Bob|home|Oslo", "Bob|1e3|Oslo"),
    triples("X|home|Y"),
    (),
]


@pytest.mark.parametrize(
    ("specs", "classes"),
    [
        ([], []),
        (["a|r|b", "c|r|d"], ["Normal"]),
        (["a|r|b", "a|r|c"], ["SEO"]),
        (["a|r|b", "b|r|a"], ["SEO"]),
        (["a|r|b", "a|s|b"], ["EPO"]),
        (["Bruce Lee|r|Lee"], ["Normal", "HTO"]),
        (["a|r|a", "a|s|a"], ["SEO", "EPO", "HTO"]),
    ],
)
def test_overlap_classes(specs, classes):
    assert overlap_classes(triples(*specs)) == classes


def test_breakdowns():
    report = build_report(GOLD, PREDICTED)
    assert counts(report) == (3, 4, 2)
    assert counts(report["entity_pair"]) == (2, 3, 2)
    assert counts(report["relation"]) == (3, 4, 2)
    assert (
        counts(report["by_overlap"]["EPO"]) == counts(report["by_triple_count"]["2"]) == (2, 2, 1)
    )
    by_relation = [(name, counts(row)) for name, row in report["by_relation"].items()]
    assert by_relation == [("home", (2, 3, 2)), ("born", (1, 0, 0)), ("1e3", (0, 1, 0))]
    assert report["false_alarms"] == {"texts": 2, "texts_with_alarms": 1, "triples": 1}
    assert not {"strict", "seen", "unseen"} & set(report)


@pytest.mark.parametrize(("match", "seen", "unseen"), [("exact", 0, 3), ("last-word", 1, 2)])
def test_training_facts_are_matched_as_predictions_are(match, seen, unseen):
    trained = [
        Triple(Entity("Tom Lee"), "home", Entity("Rome")),
        Triple(Entity("X"), "home", Entity("Y")),
    ]
    report = build_report(
        GOLD, PREDICTED, match=match, seen=SeenFacts.of([Record("", tuple(trained))])
    )
    assert counts(report["seen"]) == (seen, seen + 1, seen)
    assert counts(report["unseen"]) == (unseen, unseen, unseen - 1)


ANN, ROME = Entity("Ann", 0, 3, "PER"), Entity("Rome", 13, 17, "LOC")
OTHER_ANN, TYPED_ANN = Entity("Ann", 20, 23, "PER"), Entity("Ann", type="PER")


@pytest.mark.parametrize(
    ("labelled", "found", "expected"),
    [
        ([ANN], [ANN, ANN], (1, 1, 1)),
        ([ANN], [replace(ANN, type="ORG")], (1, 1, 0)),
        ([ANN], [replace(ANN, type=None)], (1, 1, 0)),
        ([ANN], [OTHER_ANN], (1, 1, 0)),
        ([ANN, OTHER_ANN], [ANN], (2, 1, 1)),
        ([TYPED_ANN], [ANN, OTHER_ANN], (1, 1, 1)),
        ([replace(ANN, type=None)], [ANN], (1, 1, 1)),
    ],
)
def test_strict_asks_for_all_that_a_label_states(labelled, found, expected):
    gold = [Record("", tuple(Triple(subject, "home", ROME) for subject in labelled))]
    report = build_report(gold, [[Triple(subject, "home", ROME, 0.9) for subject in found]])
    assert counts(report["strict"]) == expected
    assert report["f1"] == 1


def test_without_labelled_offsets_a_wrong_fact_counts_once():
    gold = [Record("", (Triple(TYPED_ANN, "home", Entity("Oslo", type="LOC")),))]
    report = build_report(gold, [[Triple(ANN, "home", ROME), Triple(OTHER_ANN, "home", ROME)]])
    assert counts(report["strict"]) == (1, 1, 0)


def test_tables():
    report = build_report(GOLD, PREDICTED)
    rows = [" ".join(line.split()) for line in format_report(report, by_relation=True).splitlines()]
    assert "all, exact match 50.0 66.7 57.1 3 4 2 4" in rows
    assert "N = 2 50.0 50.0 50.0 2 2 1 1" in rows
    assert "1e3 0.0 0.0 0.0 0 1 0" in rows
    assert rows[-1] == "False alarms: 1, in 1 of the 2 texts without triples."
    assert "born" not in format_report(report) and "SEO" not in format_report(report)


def test_the_errors_file_lists_what_the_score_counts(tmp_path):
    write_errors(tmp_path / "errors.jsonl", GOLD, PREDICTED)
    lines = [json.loads(line) for line in (tmp_path / "errors.jsonl").read_text().splitlines()]
    assert [(line["text"], line["missed"], line["spurious"]) for line in lines] == [
        ("two", [GOLD[1].triples[1].to_json()], [PREDICTED[1][1].to_json()]),
        ("three", [], [PREDICTED[2][0].to_json()]),
    ]


def perfect_report(file):
    home = os.environ.get("TRIPLEKIT_DATA")
    if not home or not Path(home, file).exists():
        pytest.skip(f"TRIPLEKIT_DATA does not hold {file}")
    gold = read_labelled(Path(home, file), Ledger())
    return build_report(gold, [record.triples for record in gold])


# Normal is TDEER's count; OneRel's is lower on three corpora. None is in neither paper.
@pytest.mark.parametrize(
    ("name", "overlap", "by_count", "distinct"),
    [
        ("nyt_star", [3266, 1297, 978, 45], [3244, 1045, 312, 291, 108], 8110),
        ("webnlg_star", [246, 457, 26, 84], [266, 171, 131, 90, 45], 1581),
        ("nyt", [None, 1273, 969, 117], [3240, 1047, 314, 290, 109], 8120),
        ("webnlg", [None, 448, 6, 85], [256, 175, 138, 93, 41], 1607),
        ("nyt11_hrl", [368, 1, 0, None], [368, 1, 0, 0, 0], 370),
    ],
)
def test_sentence_counts_are_those_of_the_papers_table_1(name, overlap, by_count, distinct):
    report = perfect_report(f"{name}/test_triples.json")
    for row, published in zip(report["by_overlap"].values(), overlap, strict=True):
        assert published in (None, row["texts"])
    assert [row["texts"] for row in report["by_triple_count"].values()] == by_count
    assert counts(report) == (distinct,) * 3


def test_strict_counts_every_conll04_relation():
    assert counts(perfect_report("conll04/test.json")["strict"]) == (422,) * 3
