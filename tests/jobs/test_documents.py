"""Documents on their way through the reader of texts and through `predict`."""

import gzip
import json
import mailbox
import os
import shutil
import socket
import sys
from pathlib import Path

import pytest

from tests.documents.making import SCAN, docx, mail, paragraph, pdf
from tests.test_docs import ROOT, commands
from triplekit.data.documents import ahead, content, workers
from triplekit.data.texts import stream_texts
from triplekit.jobs import inputs
from triplekit.text.sentences import split_sentences

CASES = ROOT / "tests/cases/documents"
FACTS = [
    "Nora Vance founded Tidewell Foods in 2011.",
    "Tidewell Foods is based in Porto.",
    "Owen Pike was born in Leeds.",
]


def lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


def test_five_formats_give_the_same_sentences():
    records = list(stream_texts([CASES]))
    assert len(records) == 5
    for record in records:
        sentences = [record.text[piece.start : piece.end] for piece in split_sentences(record.text)]
        assert sentences in (FACTS, ["Staff", *FACTS]), record.id


def test_the_example_in_the_docs(predict):
    shutil.copytree(CASES, "documents")
    Path("documents/two.pdf").write_bytes(pdf(["Staff."], ["Tom married Ann."]))
    Path("documents/scan.pdf").write_bytes(pdf([SCAN]))
    (words,) = (each for each in commands(ROOT / "docs/documents.md") if each[0] == "predict")
    assert predict(*words[2:])[0] == 3
    *others, last = lines("predictions.jsonl")
    assert (len(others), last["id"], last["pages"]) == (5, "two.pdf", [0, 8])
    assert last["triples"][0]["subject"] == {"text": "Tom", "start": 8, "end": 11}
    (rejected,) = lines("predictions.rejects.jsonl")
    assert rejected["place"] == "documents/scan.pdf" and "scanned" in rejected["reason"]


def test_a_bad_document_that_is_named_does_not_stop_the_job(predict):
    Path("bad.pdf").write_text("%PDF-1.7")
    Path("good.html.gz").write_bytes(gzip.compress(b"<p>Tom married Ann."))
    status, out, messages = predict("bad.pdf", "good.html.gz")
    assert (status, json.loads(out)["text"]) == (3, "Tom married Ann.")
    assert "bad.pdf: it is damaged" in messages


def test_without_the_extra_the_message_names_it(predict, monkeypatch, run):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    status, _, messages = predict(CASES)
    assert status == 1 and 'pip install ".[documents]"' in messages
    assert not list(run.glob("loaded-*"))
    assert predict(CASES / "plain.txt")[0] == 0


def test_a_mailbox_gives_a_record_for_each_message(tmp_path):
    box = mailbox.mbox(tmp_path / "box.mbox")
    for body in ("From Rome.", "Second."):
        box.add(mail(body))
    box.close()
    with (tmp_path / "box.mbox").open("a") as file:
        file.write("From here on, nothing is escaped.\n")
    assert [(each.id, each.text.split("\n\n")[1:]) for each in stream_texts([tmp_path])] == [
        ("box.mbox/1", ["From Rome."]),
        ("box.mbox/2", ["Second.", "From here on, nothing is escaped."]),
    ]


def test_a_file_past_the_limit_is_not_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 2**20)
    monkeypatch.delattr(workers, "submit")
    large = b"a" * (2**20 + 1)
    (tmp_path / "a.pdf").write_bytes(large)
    (tmp_path / "b.html.gz").write_bytes(gzip.compress(large))
    (tmp_path / "c.mbox").write_bytes(b"From \n" + large)
    reasons = [each.reason for each in stream_texts([tmp_path])]
    assert len(reasons) == 3 and all("limit of 1 MiB" in reason for reason in reasons)


@pytest.mark.skipif(os.name != "posix", reason="needs a timer of CPU time")
def test_a_parser_that_dies_costs_only_its_document(tmp_path, monkeypatch):
    (tmp_path / "a.md").write_text("*a* " * 500_000)
    (tmp_path / "b.html").write_text("<font>" * 2000 + "Ann sings.")
    monkeypatch.setattr(workers, "MAX_CPU_SECONDS", 0.5)
    rejected, record = stream_texts([tmp_path])
    assert "takes over 0.5 seconds" in rejected.reason and record.text == "Ann sings."


def test_nothing_is_fetched(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a"
        html = f'<link rel=stylesheet href="{url}"><img src="{url}"><iframe src="{url}"></iframe>A'
        (tmp_path / "a.html").write_text(html)
        (tmp_path / "b.md").write_text(f"![]({url})A")
        (tmp_path / "c.eml").write_bytes(bytes(mail(html, subtype="html")))
        (tmp_path / "d.docx").write_bytes(docx(paragraph("A"), [("aFChunk", url, None)]))
        (tmp_path / "e.pdf").write_bytes(pdf(["A", lambda page: page.linkURL(url, (0, 0, 9, 9))]))
        assert [each.text[-1] for each in stream_texts([tmp_path])] == ["A"] * 5
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture
def submitted(monkeypatch):
    """The ids of the documents that go to the parsers."""
    ids = []
    submit = workers.submit
    monkeypatch.setattr(workers, "submit", lambda each: ids.append(each.id) or submit(each))
    return ids


@pytest.fixture
def pages(run):
    Path("docs").mkdir()
    for number in range(9):
        Path(f"docs/{number}.html").write_text(f"<p>Zoë married Tom{number}.")


def test_parsing_runs_a_bounded_way_ahead(pages, submitted, monkeypatch):
    monkeypatch.setattr(ahead, "_STEPS_AHEAD", 3)
    records = stream_texts(["docs"])
    assert (next(records).id, len(submitted)) == ("0.html", 4)
    assert [record.id for record in records] == submitted[1:]


def test_a_resumed_job_parses_no_finished_group_again(predict, pages, run, submitted, monkeypatch):
    monkeypatch.setattr(inputs, "_GROUP_FILES", 3)
    whole = predict("docs")[1]
    (run / "fail-at-Tom7").touch()
    assert predict("docs", "--out", "out.jsonl")[0] == 1
    (run / "fail-at-Tom7").unlink()
    submitted.clear()
    for _ in range(2):
        assert predict("docs", "--out", "out.jsonl", "--resume")[0] == 0
    assert submitted == ["6.html", "7.html", "8.html"]
    assert Path("out.jsonl").read_text("utf-8") == whole


def test_a_job_is_not_resumed_under_other_ids(predict, pages):
    predict("docs/0.html", "--out", "out.jsonl")
    shutil.copy("docs/0.html", "copy.html")
    assert "the input changed" in predict("copy.html", "--out", "out.jsonl", "--resume")[2]
