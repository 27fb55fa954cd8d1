"""Where gold entities have an id, a fact counts once, under any of their names."""

import json
from dataclasses import replace

from triplekit.evaluation.confidence import ScoredFacts
from triplekit.evaluation.matching import Score, score
from triplekit.evaluation.report import build_report, write_errors
from triplekit.evaluation.seen import SeenFacts
from triplekit.records import Entity, Record, Triple

TEXT = "Ida Holm left Bergen. Holm met Holm."
IDA = Entity("Ida Holm", 0, 8, "PER", 1)
BERGEN = Entity("Bergen", 14, 20, "LOC", 2)
HOLM = Entity("Holm", 22, 26, "PER", 1)
OTHER_HOLM = Entity("Holm", 31, 35, "PER", 3)
GOLD = Record(TEXT, (Triple(IDA, "left", BERGEN),), entities=(IDA, BERGEN, HOLM, OTHER_HOLM))


def guess(subject, relation="left", score=0.9):
    return Triple(replace(subject, id=None), relation, replace(BERGEN, id=None), score)


def test_any_name_is_right_and_all_of_them_count_once():
    for predicted in ([guess(HOLM)], [guess(Entity("Holm"))], [guess(IDA), guess(HOLM)]):
        assert score([GOLD], [predicted]) == Score(1, 1, 1)


def test_a_label_that_is_repeated_under_another_name_counts_once():
    gold = replace(GOLD, triples=(*GOLD.triples, Triple(HOLM, "left", BERGEN)))
    assert score([gold], [[guess(IDA)]]) == Score(1, 1, 1)


def test_a_wrong_fact_counts_once_too():
    assert score([GOLD], [[guess(IDA, "likes"), guess(HOLM, "likes")]]) == Score(1, 1, 0)


def test_two_things_of_one_name_are_two_facts():
    gold = replace(GOLD, triples=(*GOLD.triples, Triple(OTHER_HOLM, "left", BERGEN)))
    assert score([gold], [[guess(OTHER_HOLM)]]) == Score(2, 1, 1)
    assert score([gold], [[guess(Entity("Holm"))]]) == Score(2, 1, 1)
    assert score([gold], [[guess(HOLM), guess(OTHER_HOLM)]]) == Score(2, 2, 2)


def test_the_threshold_is_fitted_by_the_same_rule():
    predicted = [guess(IDA, score=0.2), guess(HOLM, score=0.8), guess(IDA, "likes", 0.6)]
    facts = ScoredFacts.of([GOLD], [predicted])
    assert (facts.score_from(0.1), facts.score_from(0.7)) == (Score(1, 2, 1), Score(1, 1, 1))


def test_every_part_of_the_report_follows_the_rule(tmp_path):
    seen = SeenFacts.of([Record("", (guess(Entity("Holm")),))])
    predicted = [[guess(HOLM), guess(IDA), guess(IDA, "likes")]]
    report = build_report([GOLD], predicted, seen=seen)
    parts = [report, report["strict"], report["seen"], report["entity_pair"]]
    assert [(part["gold"], part["predicted"], part["correct"]) for part in parts] == [
        (1, 2, 1),
        (1, 2, 1),
        (1, 1, 1),
        (1, 1, 1),
    ]
    write_errors(tmp_path / "errors.jsonl", [GOLD], predicted)
    errors = json.loads((tmp_path / "errors.jsonl").read_text())
    assert (errors["missed"], len(errors["spurious"])) == ([], 1)


def test_a_triple_in_a_partial_text_is_no_false_alarm():
    report = build_report([Record(TEXT, partial=True), Record(TEXT)], [[guess(IDA)], []])
    assert report["false_alarms"] == {"texts": 1, "texts_with_alarms": 0, "triples": 0}
