import pytest

from triplekit.errors import InputError
from triplekit.evaluation.matching import GoldFacts, Score, score
from triplekit.records import Entity, Record, Triple


def triple(subject, object_, score=None, start=None):
    return Triple(Entity(subject, start), "r", Entity(object_), score)


def test_ratios():
    assert Score(4, 2, 1).to_json() == pytest.approx(
        {"precision": 0.5, "recall": 0.25, "f1": 1 / 3, "gold": 4, "predicted": 2, "correct": 1}
    )
    assert (Score(0, 0, 0).precision, Score(0, 0, 0).recall, Score(0, 0, 0).f1) == (0, 0, 0)


@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ("exact", ("Ann Lee", "r", "New York")),
        ("last-word", ("Lee", "r", "York")),
        ("first-word", ("Ann", "r", "New")),
    ],
)
def test_matches(match, expected):
    assert GoldFacts(Record("", (triple("Ann Lee", "New York"),)), match).facts == {expected}


def test_an_unknown_match_is_refused():
    with pytest.raises(InputError, match="exact, last-word, first-word"):
        GoldFacts(Record("", (triple("a", "b"),)), "partial")


def test_a_fact_counts_once_a_text_and_only_in_its_own_text():
    gold = [
        Record("", (triple("a", "b"), triple("a", "b"))),
        Record("", (triple("a", "b"), triple("c", "d"))),
    ]
    predicted = [
        [triple("a", "b", start=0), triple("a", "b", start=9), triple("c", "d")],
        [triple("b", "a")],
    ]
    assert score(gold, predicted) == Score(gold=3, predicted=3, correct=1)


def test_lists_of_different_lengths_are_refused():
    with pytest.raises(ValueError):
        score([Record("a"), Record("b")], [[]])
