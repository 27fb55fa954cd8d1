import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from triplekit.cli.main import main

ANN = {
    "text": "Ann Lee lives in Rome.",
    "triples": [{"subject": "Ann Lee", "relation": "home", "object": "Rome"}],
}
BOB = {
    "text": "Bob lives in Oslo.",
    "triples": [{"subject": "Bob", "relation": "home", "object": "Oslo"}],
}
NUMBERED = [ANN | {"id": 1}, BOB | {"id": 2}]


def write(name, records):
    Path(name).write_text(
        "".join(json.dumps(record) + "\n" for record in records), encoding="utf-8"
    )
    return name


@pytest.fixture
def score(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(gold, predictions, *flags):
        code = main(
            ["score", write("gold.jsonl", gold), write("predictions.jsonl", predictions), *flags]
        )
        return code, *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    ("gold", "predictions", "correct"),
    [
        (NUMBERED, NUMBERED[::-1], 2),
        (NUMBERED, [BOB | {"id": "2"}, ANN | {"id": "1"}], 2),
        (NUMBERED, [ANN, BOB], 2),
        (NUMBERED, [ANN | {"id": 1}, BOB | {"id": 1}], 2),
        ([ANN, BOB], [ANN | {"triples": []}, BOB | {"triples": []}], 0),
    ],
)
def test_records_pair_by_id_or_by_order(score, gold, predictions, correct):
    code, out, _ = score(gold, predictions, "--json")
    report = json.loads(out)
    assert (code, report["gold"], report["predicted"], report["correct"]) == (
        0,
        2,
        correct,
        correct,
    )
    assert report["precision"] == report["recall"] == report["f1"] == correct / 2


@pytest.mark.parametrize(
    ("gold", "predictions", "message"),
    [
        (
            [ANN, BOB],
            [BOB, ANN],
            "predictions.jsonl, line 1: the text differs from that of gold.jsonl, line 1",
        ),
        ([ANN, BOB], [ANN], "gold.jsonl, line 2: this record has no counterpart"),
        ([ANN], [ANN, BOB], "predictions.jsonl, line 2: this record has no counterpart"),
        (NUMBERED, NUMBERED[:1], "gold.jsonl, line 2: the predictions have no record with id '2'"),
        (
            NUMBERED[:1],
            NUMBERED,
            "predictions.jsonl, line 2: the labels have no record with id '2'",
        ),
        (NUMBERED, [ANN | {"id": 2}, BOB | {"id": 1}], "paired by id"),
        ([ANN], [], "predictions.jsonl"),
    ],
)
def test_a_mismatch_is_an_error_and_gives_no_score(score, gold, predictions, message):
    code, out, err = score(gold, predictions)
    assert (code, out) == (1, "")
    assert message in err


def test_match_and_training_data(score):
    partial = ANN | {"triples": [{"subject": "Lee", "relation": "home", "object": "Rome"}]}
    assert json.loads(score([ANN, BOB], [partial, BOB], "--json")[1])["correct"] == 1
    flags = ["--json", "--match", "last-word", "--train", write("train.jsonl", [ANN])]
    report = json.loads(score([ANN, BOB], [partial, BOB], *flags)[1])
    assert (report["correct"], report["seen"]["correct"], report["unseen"]["correct"]) == (2, 1, 1)


def test_the_errors_file_may_replace_an_earlier_one(score):
    for predictions, missed in [([ANN | {"triples": []}, BOB], ["Ann Lee"]), ([ANN, BOB], [])]:
        flags = ["--errors", "errors.jsonl", "--overwrite", "--by-relation"]
        code, out, _ = score([ANN, BOB], predictions, *flags)
        lines = Path("errors.jsonl").read_text().splitlines()
        assert code == 0 and "home" in out
        assert [json.loads(line)["missed"][0]["subject"]["text"] for line in lines] == missed


@pytest.mark.parametrize("target", ["gold.jsonl", "./predictions.jsonl", "."])
def test_the_errors_file_replaces_nothing_else(score, target):
    code, _, messages = score([ANN], [ANN], "--errors", target, "--overwrite")
    assert code == 1 and "would replace the input" in messages
    assert (
        json.loads(Path("gold.jsonl").read_text())
        == json.loads(Path("predictions.jsonl").read_text())
        == ANN
    )


def test_no_framework_is_imported(tmp_path):
    path = write(str(tmp_path / "gold.jsonl"), [ANN])
    script = (
        "import sys; from triplekit.cli.main import main;"
        "sys.exit(main(sys.argv[1:]) or 'tensorflow' in sys.modules or 'keras' in sys.modules)"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        [sys.executable, "-c", script, "score", path, path], env=environment, capture_output=True
    )
    assert result.returncode == 0 and b"100.0" in result.stdout
