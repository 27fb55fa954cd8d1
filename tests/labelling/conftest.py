import json
from pathlib import Path

import pytest
from labelling.chat_server import ChatServer

from triplekit.cli.main import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working folder, and no key from the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("TRIPLEKIT_LLM_KEY", raising=False)
    return tmp_path


@pytest.fixture
def server(folder, monkeypatch):
    monkeypatch.setattr("triplekit.labelling.chat._FIRST_DELAY", 0.001)
    with ChatServer() as server:
        yield server


@pytest.fixture
def command(server):
    """The words that have the mock label texts.jsonl."""
    schema = {"residence": "The subject lives in the object.", "part of": "It lies in the object."}
    Path("schema.json").write_text(json.dumps(schema))
    flags = ["--llm", "tiny", "--llm-url", server.url, "--schema", "schema.json"]
    return ["label", "texts.jsonl", "--out", "labels.jsonl", *flags]


@pytest.fixture
def run(command):
    """Runs that command with further flags, and gives its exit status."""
    return lambda *flags: main([*command, *flags])
