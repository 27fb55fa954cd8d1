import gzip
import json
from pathlib import Path

import duckdb
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.data.sources import Rejected
from triplekit.jobs import chunks
from triplekit.records import Record


def column(lines, key):
    return [json.loads(line).get(key) for line in lines.splitlines()]


@pytest.fixture
def docs(run):
    Path("docs").mkdir()
    Path("docs/a.txt").write_text("Tom married Ann.")
    Path("docs/b.jsonl").write_text('{"id": 7, "text": "B"}\n')
    return Path("docs")


def test_every_kind_of_input_comes_out_in_order(predict, docs):
    status, out, _ = predict(
        "--text", "One", "--text", "", docs, "-", piped=b'{"id": "p", "text": "Piped"}'
    )
    assert status == 0
    assert column(out, "text") == ["One", "", "Tom married Ann.", "B", "Piped"]
    assert column(out, "id") == [None, None, "a.txt", 7, "p"]
    assert [len(triples) for triples in column(out, "triples")] == [0, 0, 1, 0, 0]


def test_no_label_reaches_the_predictions(predict):
    entity = {"text": "Bo", "start": 0, "end": 2}
    labelled = {"text": "Bo", "partial": True, "entities": [entity], "triples": []}
    assert json.loads(predict(piped=json.dumps(labelled).encode())[1]) == {
        "text": "Bo",
        "triples": [],
    }


def test_predicted_entities_are_written_and_pages_kept(predict):
    label = {"text": "Bo", "start": 0, "end": 2}
    given = {"text": "Bo met Ann", "pages": [0, 3], "entities": [label], "triples": []}
    written = json.loads(predict(piped=json.dumps(given).encode())[1])
    assert written == given | {"entities": [{"text": "Ann", "start": 7, "end": 10}]}


def test_a_pipe_is_read_without_being_named(predict):
    assert column(predict(piped=b"Tom married Ann.")[1], "text") == ["Tom married Ann."]


def test_a_terminal_is_not_waited_for(predict, monkeypatch):
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    status, _, messages = predict()
    assert status == 1 and "--text" in messages


def test_parquet_is_read_by_column(predict):
    rows = "(VALUES (1, 'A', 0), (2, NULL, 0), (3, 'C', 0)) AS rows(ID, \"My Story\", other)"
    duckdb.execute(f"COPY (FROM {rows}) TO 'in[1].parquet'")
    status, out, messages = predict("in[1].parquet", "--column", "my_story")
    assert (status, column(out, "id"), column(out, "text")) == (3, [1, 3], ["A", "C"])
    assert "in[1].parquet, row 2" in messages
    assert "--column" in predict("in[1].parquet")[2]


def test_without_a_file_every_reject_is_shown(predict, corpus):
    status, out, messages = predict(corpus(70))
    assert (status, len(out.splitlines()), messages.count("not valid JSON")) == (3, 60, 10)


def test_left_out_candidates_are_placed_and_counted(predict):
    status, _, messages = predict("--text", "calm", "--text", "crowded")
    assert (
        status == 0
        and "--text 2: more candidates" in messages
        and "left out in 1 record," in messages
    )


def test_a_file_that_is_cut_short_does_not_end_the_job(predict, corpus, docs):
    Path("cut.jsonl.gz").write_bytes(gzip.compress(corpus(5000).read_bytes())[:-100])
    assert predict("cut.jsonl.gz", docs, "--out", "out.jsonl")[0] == 3
    assert column(Path("out.jsonl").read_text("utf-8"), "id")[-2:] == ["a.txt", 7]
    assert (
        "rest of the file was not read"
        in column(Path("out.rejects.jsonl").read_text(), "reason")[-1]
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["docs", "absent.txt"], "absent.txt: there is no such file"),
        (["docs", "docs/b.jsonl", "--column", "story"], "--column"),
        (["-"], "standard input: it is empty"),
        (["-", "-"], "only once"),
        (["--text", "\udce9"], "not UTF-8"),
        (["docs", "--out", "empty"], "this is a folder"),
        (["docs", "--out", "out.xlsx"], ".jsonl, .csv or .parquet"),
        (["docs", "--out", "out.parquet.gz"], "Parquet, not .gz"),
        (["docs", "--out", "model.jsonl", "--overwrite"], "would replace the input"),
        (["docs", "--out", "docs/b.jsonl", "--overwrite"], "would replace the input"),
        (["docs/b.jsonl", "--out", "link.jsonl", "--overwrite"], "would replace the input"),
        (["x.rejects.jsonl", "--out", "x.jsonl", "--overwrite"], "would replace the input"),
    ],
)
def test_a_mistake_is_found_before_the_model_loads(words, message, predict, run, docs):
    Path("empty").mkdir()
    Path("link.jsonl").hardlink_to("docs/b.jsonl")
    Path("model.jsonl").hardlink_to("run/config.json")
    Path("x.rejects.jsonl").hardlink_to("docs/b.jsonl")
    status, out, messages = predict(*words, piped=b"")
    assert (status, out) == (1, "") and message in messages
    assert not list(run.glob("loaded-*"))
    assert Path("docs/b.jsonl").read_text() == '{"id": 7, "text": "B"}\n'


def test_outputs_inside_the_input_folder_are_never_read(predict, docs):
    Path("docs/empty.txt").touch()
    for words in (
        ["docs/first.jsonl"],
        ["docs/first.jsonl", "--overwrite"],
        ["docs/deep/second.jsonl"],
    ):
        assert predict(docs, "--out", *words)[0] == 3
        assert column(Path(words[0]).read_text(), "id") == ["a.txt", 7]
    assert len(Path("docs/deep/second.rejects.jsonl").read_text().splitlines()) == 1


def test_a_shell_s_redirections_count_as_input_and_output(predict_apart, docs):
    with Path("docs/c.jsonl").open("w") as out:
        assert predict_apart("docs", stdout=out).returncode == 0
    assert column(Path("docs/c.jsonl").read_text(), "id") == ["a.txt", 7]
    with Path("docs/b.jsonl").open("r+") as both:
        assert "would replace the input" in predict_apart("docs", stdout=both).stderr
        assert (
            "would replace the input"
            in predict_apart("--out", both.name, "--overwrite", stdin=both).stderr
        )


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.booleans(), st.integers(0, 600_000)), max_size=20))
def test_chunks_keep_every_item_and_stay_small(shapes):
    items = [
        Record("x" * size) if is_good else Rejected("", "", "x" * size) for is_good, size in shapes
    ]
    cut = [members for members, _ in chunks.chunked(items)]
    assert sum(cut, []) == items and all(cut)
    for chunk in cut:
        assert (
            sum(len(getattr(item, "raw", None) or getattr(item, "text", "")) for item in chunk[:-1])
            < 500_000
        )
