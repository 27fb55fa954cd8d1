import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.errors import InputError
from triplekit.evaluation.matching import GoldFacts, Score, score
from triplekit.evaluation.thresholds import fit_threshold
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


def test_a_score_at_the_threshold_is_kept_and_ties_go_towards_a_half():
    gold, predicted = (
        [Record("", (triple("a", "b"),))],
        [[triple("a", "b", 0.4), triple("a", "c", 0.15)]],
    )
    assert fit_threshold(gold, predicted, [0.1, 0.2, 0.4, 0.3, 0.5]) == (0.4, Score(1, 1, 1))
    assert fit_threshold(gold, [[]], [0.1, 0.6, 0.9]) == (0.6, Score(1, 0, 0))


LEVELS = [0.1, 0.3, 0.5, 0.8]
TRIPLES = st.lists(
    st.builds(triple, st.sampled_from("ab"), st.sampled_from("ab"), st.sampled_from(LEVELS)),
    max_size=5,
)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(TRIPLES, TRIPLES), max_size=4))
def test_the_fitted_threshold_is_the_best_by_plain_scoring(texts):
    gold, predicted = (
        [Record("", tuple(labels)) for labels, _ in texts],
        [found for _, found in texts],
    )
    plain = {
        level: score(gold, [[each for each in found if each.score >= level] for found in predicted])
        for level in LEVELS
    }
    threshold, best = fit_threshold(gold, predicted, LEVELS)
    assert best == plain[threshold] and best.f1 == max(each.f1 for each in plain.values())
