import json
import subprocess
import sys
from pathlib import Path

import pytest

import triplekit
from triplekit.cli.main import COMMANDS, main

RUN_PY = Path(__file__).parents[2] / "run.py"
# Runs the command, and fails if that imported a framework.
LIGHT = f"""
import atexit, os, runpy, sys
sys.path.insert(0, {str(RUN_PY.parent)!r})  # As `python run.py` does.
atexit.register(lambda: {{"tensorflow", "keras"}} & set(sys.modules) and os._exit(99))
runpy.run_path({str(RUN_PY)!r}, run_name="__main__")
"""


def run_light(*words):
    return subprocess.run(
        [sys.executable, "-c", LIGHT, *map(str, words)], capture_output=True, text=True
    )


@pytest.mark.parametrize("command", [[], *([command] for command in COMMANDS)])
def test_help_imports_no_framework(command):
    result = run_light(*command, "--help")
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("usage: triplekit")


def test_the_version_imports_no_framework():
    result = run_light("--version")
    assert (result.returncode, result.stdout) == (0, f"triplekit {triplekit.__version__}\n")


@pytest.mark.parametrize(
    ("words", "meant"), [("predcit", "predict"), ("score a b --match exatc", "exact")]
)
def test_a_slip_of_the_keys_gets_a_suggestion(words, meant, capsys):
    with pytest.raises(SystemExit):
        main(words.split())
    assert f"maybe you meant '{meant}'?" in capsys.readouterr().err


def test_data_commands_import_no_framework(hard_spans_path, tiny_backbone, tmp_path):
    for words in (
        ["score", hard_spans_path, hard_spans_path],
        ["inspect", hard_spans_path, "--backbone", tiny_backbone],
        ["convert", hard_spans_path, "--out", tmp_path / "out.jsonl"],
        ["graph", hard_spans_path, "--out", tmp_path / "out.graphml"],
    ):
        assert run_light(*words).returncode == 0, words


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train --dataset demo", "Give --model"),
        ("train --model tdeer --dataset nowhere", "The known ones are"),
        ("train --model tdeer --train missing.jsonl", "missing.jsonl"),
        ("train --model onerel --dataset demo --key-dim 8", "onerel has no setting --key-dim"),
        ("train --model tdeer --dataset demo --init-from nowhere", "nowhere is not a run"),
        ("evaluate nowhere --dataset demo", "nowhere is not a run"),
        ("export nowhere --out model", "nowhere is not a run"),
        ("inspect nowhere", "not a file, a folder or a known dataset"),
    ],
)
def test_a_mistake_gets_a_message_at_once_and_leaves_nothing(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run_light(*words.split())
    assert (result.returncode, result.stdout) == (1, "")
    assert message in result.stderr and "Traceback" not in result.stderr
    assert not list(tmp_path.iterdir())


def test_evaluate_agrees_with_predict_and_score(trained_run, hard_spans_path, tmp_path, capsys):
    def printed(*words):
        assert main(list(map(str, words))) == 0
        return capsys.readouterr().out

    evaluated = json.loads(printed("evaluate", trained_run, "--test", hard_spans_path, "--json"))
    printed("predict", trained_run, hard_spans_path, "--out", tmp_path / "out.jsonl")
    scored = json.loads(printed("score", hard_spans_path, tmp_path / "out.jsonl", "--json"))
    assert (scored["f1"], scored["gold"]) == (1, 21)
    assert {name: evaluated[name] for name in scored} == scored


def test_versioned_exports_count_up(trained_run, tmp_path):
    (tmp_path / "9").mkdir()
    assert (
        main(
            [
                "export",
                str(trained_run),
                "--out",
                str(tmp_path),
                "--versioned",
                "--precision",
                "int8",
            ]
        )
        == 0
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["10", "9"]
    assert (tmp_path / "10" / "saved_model.pb").is_file()
