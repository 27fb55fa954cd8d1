import numpy as np
import pytest

from triplekit import Entity, Record, Triple
from triplekit.calibration import Calibration
from triplekit.evaluation.confidence import ScoredFacts
from triplekit.evaluation.matching import Score, score
from triplekit.evaluation.report import build_report, format_report
from triplekit.evaluation.thresholds import fit_decision


def triple(score=None, object_="b"):
    return Triple(Entity("a"), "r", Entity(object_), score)


def texts(scores, is_right, partial=False):
    """Each text has one label and one prediction."""
    gold = [Record("", (triple(),), partial=partial) for _ in scores]
    pairs = zip(scores, is_right, strict=True)
    return gold, [[triple(float(score), "b" if right else "c")] for score, right in pairs]


def too_sure(count, seed):
    """Scores whose log-odds are three times the true ones, and 1 more."""
    rng = np.random.default_rng(seed)
    log_odds = rng.normal(1, 1.3, count)
    is_right = rng.random(count) < 1 / (1 + np.exp(-log_odds))
    return 1 / (1 + np.exp(-3 * log_odds - 1)), is_right


def test_a_fit_finds_the_true_chances_and_holds_on_new_data():
    calibration = Calibration.fit(*too_sure(5000, 0))
    assert (calibration.slope, calibration.intercept) == pytest.approx((1 / 3, -1 / 3), abs=0.08)
    scores, is_right = too_sure(5000, 1)
    assert ScoredFacts.of(*texts(scores, is_right)).calibration_error() > 0.15
    assert ScoredFacts.of(*texts(calibration.chance(scores), is_right)).calibration_error() < 0.03


@pytest.mark.parametrize("is_right", [[], [True] * 3, [False] * 3, [False, True, False]])
def test_a_tiny_dev_set_gives_no_wild_fit(is_right):
    scores = np.array([0.9, 0.2, 0.95][: len(is_right)])
    calibration = Calibration.fit(scores, np.array(is_right, bool))
    assert 0.4 < calibration.slope < 1.5
    assert 0.15 < calibration.chance(0.5) < 0.85


@pytest.mark.parametrize("chance", [0.2, 0.5, 0.9])
def test_a_threshold_goes_back_to_the_networks_scale(chance):
    calibration = Calibration(0.4, -0.3)
    assert calibration.chance(calibration.network_score(chance)) == pytest.approx(chance)


def test_the_threshold_is_about_half_the_f1_and_its_score_is_the_plain_one():
    gold, predicted = texts(*too_sure(3000, 0))
    calibration, threshold, result = fit_decision(gold, predicted)
    assert threshold == pytest.approx(result.f1 / 2, abs=0.03)
    kept = [[t for t in own if calibration.chance(t.score) >= threshold] for own in predicted]
    assert result == score(gold, kept)


def test_a_given_threshold_is_kept_on_its_own_scale():
    scores, is_right = too_sure(500, 0)
    assert fit_decision(*texts(scores, is_right), threshold=0.9).threshold == 0.9
    decision = fit_decision(*texts(scores, is_right), network_threshold=0.5)
    assert decision.score.predicted == (scores >= 0.5).sum()


def test_partial_texts_do_not_show_what_is_wrong():
    gold, predicted = texts([0.9] * 50, [False] * 50, partial=True)
    assert fit_decision(gold, predicted).calibration == Calibration()
    assert ScoredFacts.of(gold, predicted).calibration_error() is None


def test_the_report_has_the_error_and_the_table():
    report = build_report(*texts([0.65, 0.65, 0.92, 0.98], [True, False, True, True]))
    assert report["calibration_error"] == pytest.approx((0.3 + 0.1) / 4)
    assert list(report["by_score"]) == ["0.7", "0.8", "0.9", "0.95", "0.99"]
    assert report["by_score"]["0.9"] == Score(4, 2, 2).to_json()
    assert "calibration error: 0.100" in format_report(report)


def test_mentions_are_scored_with_their_offsets_and_types():
    ann, rome = Entity("Ann", 0, 3, "PER"), Entity("Rome", 8, 12, "LOC")
    gold = [Record("Ann saw Rome", entities=(ann, rome))]
    report = build_report(gold, [[]], entities=[[ann, Entity("Rome", 8, 12, "PER")]])
    assert report["entities"] == Score(2, 2, 1).to_json()
    assert "entities" not in build_report([Record("Ann")], [[]], entities=[[ann]])
