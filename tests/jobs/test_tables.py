import csv
import gzip
import io
import json
from pathlib import Path

import duckdb
import pytest

from tests.test_docs import ROOT, commands
from triplekit.data.flat import COLUMNS
from triplekit.data.flat_files import csv_rows
from triplekit.jobs.running import in_this_process
from triplekit.records import Entity, Record, Triple

NAMES = ["out.csv", "out.csv.gz", "OUT[1].PARQUET"]


def rows(name):
    if name.lower().endswith(".parquet"):
        Path("copy.parquet").write_bytes(Path(name).read_bytes())
        table = duckdb.read_parquet("copy.parquet")
        return [table.columns, *map(list, table.fetchall())]
    content = Path(name).read_bytes()
    if name.endswith(".gz"):
        content = gzip.decompress(content)
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline="")))


def test_the_examples_in_the_docs(predict):
    Path("articles").mkdir()
    text = 'Staff.\n\nZoë married 007, "quietly".'
    Path("articles/a.jsonl").write_text(json.dumps({"id": "=1+1", "text": text, "pages": [0, 8]}))
    for words in commands(ROOT / "docs/predicting.md"):
        if words[-1].startswith("triples."):
            assert predict(*words[2:])[0] == 0
    sentence = text[8:]
    exact = ["=1+1", "Zoë", "spouse", "007", 1.0, sentence, 2, None, None, 8, 11, 20, 23, 8]
    assert rows("triples.parquet") == [list(COLUMNS), exact]
    cells = ["" if cell is None else str(cell) for cell in exact]
    assert rows("triples.csv") == [list(COLUMNS), ["'=1+1", *cells[1:]]]


@pytest.mark.parametrize("name", ["=A1", "+1", "-1", "@A", "\tA", "\rA", " =A1", "'=A1"])
def test_no_cell_is_a_formula(name):
    entity = Entity(name, 0, len(name), name)
    content = csv_rows([Record(name, (Triple(entity, name, entity, 0.5),), name)]).decode()
    (cells,) = csv.DictReader(io.StringIO(content, newline=""), list(COLUMNS))
    for column in ("id", "subject", "relation", "object", "subject_type", "sentence"):
        assert cells[column] == f"'{name}"
    assert cells["score"] == "0.5"


@pytest.mark.parametrize("name", NAMES)
def test_a_resumed_table_is_an_unbroken_one(name, predict, corpus, small_chunks, run):
    predict(corpus(15), "--out", f"whole-{name}")
    (run / "fail-at-Tom9").touch()
    assert predict(corpus(15), "--out", name)[0] == 1 and not Path(name).exists()
    (run / "fail-at-Tom9").rename(run / "fail-at-Tom1")
    assert predict(corpus(15), "--out", name, "--resume")[0] == 3
    assert Path(name).read_bytes() == Path(f"whole-{name}").read_bytes()
    assert [row[3] for row in rows(name)[1:]] == [f"Tom{n}" for n in range(15) if n % 7 != 6]


@pytest.mark.parametrize("name", NAMES)
def test_a_table_without_triples_has_its_columns(name, predict):
    assert predict("--text", "Nothing.", "--out", name)[0] == 0
    assert rows(name) == [list(COLUMNS)]


def test_a_csv_on_ray_is_one_file(predict, corpus, small_chunks, monkeypatch):
    monkeypatch.setattr("triplekit.jobs.on_ray.OnRay", lambda *_: in_this_process)
    predict(corpus(15), "--out", "plain.csv")
    assert predict("in.jsonl", "--out", "out.csv", "--ray")[0] == 3
    assert rows("out.csv") == rows("plain.csv")
