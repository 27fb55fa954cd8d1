import io
import json
import os
import subprocess
import sys

import pytest

from tests.jobs import stand_in
from triplekit.cli.main import main
from triplekit.jobs import chunks, predictor


@pytest.fixture
def run(tmp_path, monkeypatch):
    """A run folder for the stand-in, inside the folder that the test works in."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").mkdir()
    for name in ("config.json", "tokenizer.json", "weights.safetensors"):
        (tmp_path / "run" / name).write_text(name)
    return tmp_path / "run"


@pytest.fixture
def predict(run, monkeypatch, capsys):
    """Runs the command in this process, and returns its status, output and messages."""
    monkeypatch.setattr(predictor, "Predictor", stand_in.StandIn)

    def call(*words, piped=None):
        if piped is not None:
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
        return main(["predict", str(run), *map(str, words)]), *capsys.readouterr()

    return call


@pytest.fixture
def predict_apart(run):
    """Runs the command in a process of its own."""

    def call(*words, **options):
        command = [sys.executable, stand_in.__file__, "predict", str(run), *words]
        environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
        return subprocess.run(
            command, env=environment, stderr=subprocess.PIPE, text=True, timeout=300, **options
        )

    return call


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_ITEMS", 4)


@pytest.fixture
def corpus(tmp_path):
    """Writes in.jsonl. Every seventh line is broken, and the stand-in can die at the id `fatal`."""

    def write(size, fatal=None):
        texts = (f"{'Fatal' if id == fatal else 'Zoë'} married Tom{id}." for id in range(size))
        lines = (
            json.dumps({"id": id, "text": text})[: 9 if id % 7 == 6 else None]
            for id, text in enumerate(texts)
        )
        (tmp_path / "in.jsonl").write_text("\n".join(lines) + "\n")
        return tmp_path / "in.jsonl"

    return write
