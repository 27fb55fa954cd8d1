import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from triplekit import InputError, files
from triplekit.cli.main import main
from triplekit.outputs import JSON_LINES, FolderKind, writing

FOLDER = FolderKind("a folder", owns=lambda name: True)


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entities = {"subject": "Ann", "relation": "spouse", "object": "Tom"}
    Path("in.jsonl").write_text(json.dumps({"text": "Ann married Tom.", "triples": [entities]}))


def listing():
    return sorted(path.name for path in Path().iterdir())


def leave_a_draft(name):
    Path(f".{name}.partial/new").mkdir(parents=True)
    Path(f".{name}.partial.lock").touch()


def test_a_write_clears_abandoned_drafts_beside_it_and_no_others():
    leave_a_draft("killed.jsonl")
    Path(".mine.partial").mkdir()
    with writing("busy.jsonl", JSON_LINES, overwrite=False) as busy:
        busy.write_text("busy")
        with writing("other.jsonl", JSON_LINES, overwrite=False) as other:
            other.touch()
    assert listing() == [".mine.partial", "busy.jsonl", "in.jsonl", "other.jsonl"]


def test_a_scratch_folder_clears_those_of_killed_processes(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    leave_a_draft("triplekit-0")
    with files.scratch_folder() as first, files.scratch_folder() as second:
        assert first.is_dir() and first != second
    assert listing() == ["in.jsonl"]


def test_a_file_that_appears_meanwhile_is_not_replaced():
    with (
        pytest.raises(InputError, match="exists already"),
        writing("out.jsonl", JSON_LINES, overwrite=False) as draft,
    ):
        draft.write_text("new")
        Path("out.jsonl").write_text("mine")
    assert Path("out.jsonl").read_text() == "mine"


def test_a_failure_leaves_no_folder():
    assert main(["convert", "absent.jsonl", "--out", "new/folder/out.jsonl"]) == 1
    assert listing() == ["in.jsonl"]


def test_a_link_is_written_through():
    Path("link.jsonl").symlink_to("in.jsonl")
    with writing("link.jsonl", JSON_LINES, overwrite=True) as draft:
        draft.write_text("new")
    assert Path("link.jsonl").is_symlink() and Path("in.jsonl").read_text() == "new"


def test_where_folders_cannot_be_exchanged_the_old_one_comes_back_after_a_crash(monkeypatch):
    monkeypatch.setattr(files, "_exchange", lambda *_: False)
    for name in ("first", "second"):
        with writing("out", FOLDER, overwrite=True) as draft:
            (draft / name).touch()
    leave_a_draft("out")
    Path("out").rename(".out.partial/old")
    with pytest.raises(InputError, match="exists already"), writing("out", FOLDER, overwrite=False):
        pass
    assert list(Path("out").iterdir()) == [Path("out/second")]


@pytest.mark.parametrize("suffix", files.COMPRESSIONS)
def test_text_is_compressed_as_its_name_says(suffix):
    with files.open_for_writing(f"out.jsonl{suffix}") as file:
        file.write("Zoë\n")
    with files.COMPRESSIONS[suffix].open(f"out.jsonl{suffix}") as file:
        assert file.read() == "Zoë\n".encode()


@pytest.mark.parametrize(
    ("out", "opening"),
    [("g.ttl.gz", b"@prefix"), ("g.NT.GZ", b"<"), ("g.graphml.gz", b"<?xml")],
)
def test_a_graph_is_compressed_as_its_name_says(out, opening):
    assert main(["graph", "in.jsonl", "--out", out]) == 0
    assert gzip.decompress(Path(out).read_bytes()).startswith(opening)


@pytest.mark.parametrize(
    "line",
    [
        "graph in.jsonl --out g.csv --format rdf",
        "graph in.jsonl --out g.csv --format neo4j",
        "graph in.jsonl --out g.ttl.xz",
        "graph in.jsonl --out g.html.gz",
        "score in.jsonl in.jsonl --errors errors.csv",
        "score in.jsonl in.jsonl --errors errors.jsonl.gz",
        "score . . --errors in.jsonl --overwrite",
        "evaluate run --test in.jsonl --errors in.jsonl --overwrite",
        "evaluate run --dataset . --errors in.jsonl --overwrite",
    ],
)
def test_an_untrue_suffix_or_an_input_is_refused(line, capsys):
    assert main(line.split()) == 1
    out, message = capsys.readouterr()
    assert not out and (", not ." in message or ", not a ." in message or "the input" in message)
    assert listing() == ["in.jsonl"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/stdout")
def test_a_dash_is_standard_output():
    run_py = Path(__file__).parents[2] / "run.py"
    command = [sys.executable, run_py, "graph", "in.jsonl", "--format", "graphml", "--out", "-"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout.rstrip().endswith("</graphml>")
    assert listing() == ["in.jsonl"]
