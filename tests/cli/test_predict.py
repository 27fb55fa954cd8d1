import json

import pytest

import triplekit
from triplekit.cli.main import main


def test_a_real_run_gives_the_extractor_s_triples(trained_run, tmp_path, capsys):
    (tmp_path / "in.jsonl").write_text(
        '{"id": "a", "text": "Tom married Ann."}\n{"text": 7}\n{"id": 2, "text": ""}\n'
    )
    status = main(
        [
            "predict",
            str(trained_run),
            "--out",
            str(tmp_path / "out.jsonl"),
            str(tmp_path / "in.jsonl"),
        ]
    )
    first, empty = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    triples, _ = triplekit.Extractor.load(trained_run).extract(["Tom married Ann.", ""])
    assert (status, capsys.readouterr().out) == (3, "")
    assert "(Tom, spouse, Ann)" in map(str, triples)
    assert first == triples.to_record("a").to_json()
    assert empty == {"id": 2, "text": "", "triples": []}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--text", "A"], "is not a run"),
        (["--resume"], "--out FILE"),
        (["--out", ""], "a path on a disk"),
        (["--ray"], "--out FOLDER"),
        (["--workers", "2"], "Add --ray"),
        (["--out", "shards", "--ray", "--workers", "0"], "at least 1"),
        (["--out", "shards", "--ray", "in.jsonl"], "Put the input before --ray"),
    ],
)
def test_flags_that_cannot_work_are_explained(words, message, tmp_path, capsys):
    assert main(["predict", str(tmp_path), *words]) == 1
    assert message in capsys.readouterr().err
