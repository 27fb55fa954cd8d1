import io
import json

import pytest

from triplekit.data.reading import read_labelled
from triplekit.ledger import Ledger


@pytest.fixture
def ledger():
    return Ledger()


@pytest.fixture
def save(tmp_path):
    """Writes bytes, a string, or a list of objects as JSON Lines, and returns the path."""

    def save(content, name="data.jsonl"):
        if isinstance(content, list):
            content = "".join(json.dumps(item) + "\n" for item in content)
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read(save, ledger):
    return lambda content, name="data.jsonl": read_labelled(
        save(content, name), ledger, require_triples=False
    )


@pytest.fixture
def pipe(monkeypatch):
    return lambda text: monkeypatch.setattr(
        "sys.stdin", io.TextIOWrapper(io.BytesIO(text.encode()))
    )
