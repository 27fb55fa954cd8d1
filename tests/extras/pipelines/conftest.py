"""The adapters against the real libraries, which may report nothing and reach no network."""

import os
import re
import shutil
import socket
from pathlib import Path

import pytest

from tests.test_docs import ROOT

os.environ |= {
    "LANGSMITH_TRACING": "false",
    "LANGCHAIN_TRACING_V2": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "DO_NOT_TRACK": "1",
}


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    def refuse(*arguments, **keywords):
        pytest.fail(f"A library looked up {arguments}.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)


@pytest.fixture
def example(tmp_path, monkeypatch):
    """A heading of docs/pipelines.md -> its code, which finds a tiny run in the current folder."""
    shutil.copytree(Path(__file__).parents[2] / "runs/version-1/tdeer", tmp_path / "runs/mine")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "pipelines.md").read_text(encoding="utf-8")
    return dict(re.findall(r"^## ([^\n]+)\n\n```python\n(.*?)^```", page, re.S | re.M))
