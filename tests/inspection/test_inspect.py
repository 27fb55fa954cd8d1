import json

import pytest

from triplekit.cli.main import main


def record(text, *triples):
    return json.dumps(
        {
            "text": text,
            "triples": [
                dict(zip(("subject", "relation", "object"), t, strict=True)) for t in triples
            ],
        }
    )


@pytest.fixture
def inspect(tmp_path, tiny_backbone, capsys):
    shared = record("Tom married Ann.", ("Tom", "spouse", "Ann"), ("Tom", "knows", "Ann"))
    lost = record("Ann lives in Rome.", ("Ann", "home", "Rome"), ("Ann", "home", "Oslo"))
    (tmp_path / "train.jsonl").write_text(
        "\n".join([shared, lost, record("Tom read."), record("Tom read.")])
    )
    (tmp_path / "test.jsonl").write_text(shared)

    def run(*flags):
        assert main(["inspect", str(tmp_path), "--backbone", str(tiny_backbone), *flags]) == 0
        return capsys.readouterr().out

    return run


def test_counts(inspect):
    profile = json.loads(inspect("--json"))
    train = profile["splits"]["train"]
    assert [
        train[name] for name in ("texts", "triples", "texts_without_triples", "repeated_texts")
    ] == [4, 4, 2, 1]
    assert train["relations"] == {"home": 2, "spouse": 1, "knows": 1}
    assert train["overlap"] == {"Normal": 0, "SEO": 1, "EPO": 1, "HTO": 0}
    assert train["tokens"]["longest"] == 5
    assert train["best_f1"] == pytest.approx({"tdeer": 6 / 7, "onerel": 6 / 7})
    assert profile["shared_texts"] == {"train and test": 1}


def test_a_lost_label_is_listed_with_its_reason_and_place(inspect):
    assert "train.jsonl, line 2: an entity is not in the text: (Ann, home, Oslo)" in inspect()


def test_a_label_that_is_lost_on_reading_lowers_the_best_f1(inspect, tmp_path):
    (tmp_path / "test.jsonl").write_text(
        record("Tom married Ann.", ("Tom", "spouse", "Ann"), ("Tom", "knows", ""))
    )
    test = json.loads(inspect("--json"))["splits"]["test"]
    assert test["best_f1"] == pytest.approx({"tdeer": 2 / 3, "onerel": 2 / 3})
    assert test["partial_texts"] == 1
