"""What is asked of a language model, and what becomes of its replies."""

import io
import json
import sys
from pathlib import Path

import pytest
from labelling.chat_server import completion, residences, stating
from labelling.files import read_lines, triples_of, write_texts

from triplekit.cli.main import main
from triplekit.data.reading import read_labelled
from triplekit.labelling.prompts import PIECE_CHARACTERS
from triplekit.ledger import Ledger

ANN = "Ann lives in Rome."
LONG = " ".join(f"Person{number} lives in Tówn{number} 😀 now." for number in range(200))


def test_the_request_carries_the_schema_and_the_options(run, server):
    write_texts(ANN)
    assert run("--llm-options", '{"temperature": 0}') == 0
    ((path, _, body),) = server.requests
    assert (path, body["model"], body["temperature"]) == ("/v1/chat/completions", "tiny", 0)
    assert "- residence: The subject lives in the object." in body["messages"][0]["content"]
    form = body["response_format"]["json_schema"]
    triple = form["schema"]["properties"]["triples"]["items"]
    assert form["strict"]
    assert triple["properties"]["relation"]["enum"] == ["residence", "part of"]


def test_records_come_in_order_and_say_that_a_model_labelled_them(run, server):
    write_texts(ANN, "It rains.", " ", ANN)
    assert run() == 0
    records = read_lines()
    ann = [("Ann", "residence", "Rome")]
    assert [triples_of(record) for record in records] == [ann, [], [], ann]
    assert [record["id"] for record in records] == [0, 1, 2, 3]
    assert {record["provenance"] for record in records} == {"model-labelled by tiny"}
    assert not any("partial" in record for record in records)
    assert sorted(server.texts) == [ANN, "It rains."]  # No blank text, and no text twice.


def test_the_output_is_read_like_any_labels_and_converts_to_label_studio(run):
    write_texts(ANN, "It rains.")
    assert run() == 0
    assert main(["convert", "labels.jsonl", "--to", "label-studio", "--out", "tasks.json"]) == 0
    ledger = Ledger()
    for path in ("labels.jsonl", "tasks.json"):
        first, second = read_labelled(path, ledger)
        assert [str(triple) for triple in first.triples] == ["(Ann, residence, Rome)"]
        assert second.triples == ()
    assert not ledger.summary()
    task, _ = json.loads(Path("tasks.json").read_text())
    assert set(task) == {"data", "predictions"}  # No person has checked them yet.
    assert task["data"]["provenance"] == "model-labelled by tiny"


def test_what_is_not_in_the_text_or_the_schema_is_dropped_and_counted(run, server, capsys):
    write_texts("Annika joined the Bank of Norway, and lives in Oslo.")
    server.answer = lambda text: stating(
        ("annika", "residence", " Oslo"),
        ("Annika", "residence", "Oslo"),
        ("Bank of Norway", "part of", "Norway"),
        ("Ann", "residence", "Oslo"),
        ("Annika", "residence", ""),
        ("Annika", "employer", "Bank of Norway"),
        ("Oslo", "part of", "Oslo"),
        ("Annika", "residence"),
    )
    assert run() == 0
    (record,) = read_lines()
    kept = [("Annika", "residence", "Oslo"), ("Bank of Norway", "part of", "Norway")]
    assert triples_of(record) == kept
    assert record["partial"]
    report = capsys.readouterr().out
    assert "Triples dropped: 5\n  2: a name is not in the text" in report
    assert "1: the relation is not in the schema" in report


def test_a_name_goes_to_its_own_mention_before_one_inside_another_name(run, server):
    write_texts("Norway is home to the Bank of Norway.")
    server.answer = lambda text: stating(("Bank of Norway", "part of", "Norway"))
    assert run() == 0
    assert read_lines()[0]["triples"][0]["object"]["start"] == 0


def test_json_in_a_code_fence(run, server):
    write_texts(ANN)
    content = residences(ANN)[1]["choices"][0]["message"]["content"]
    server.answer = lambda text: completion(f"```json\n{content}\n```")
    assert run() == 0
    assert triples_of(read_lines()[0]) == [("Ann", "residence", "Rome")]


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(None, refusal="I cannot"), "the model refused: 'I cannot'"),
        (completion("I cannot help with that."), "not the JSON"),
        (completion(None), "not the JSON"),
        (completion("{}"), "not the JSON"),
        (completion('{"triples": []}', "length"), "cut off"),
        (completion('{"triples": []}', "content_filter"), "content filter"),
        ((200, {"choices": []}, {}), "not a chat reply"),
        ((200, "<p>Sign in</p>", {"Content-Type": "text/html"}), "not a chat reply"),
        ((200, '{"choices": [', {}), "not valid JSON"),
    ],
)
def test_a_reply_without_labels_is_a_reject(reply, reason, run, server):
    write_texts("Bad text.", ANN)
    server.answer = lambda text: residences(text) if text == ANN else reply
    assert run() == 3
    assert [record["id"] for record in read_lines()] == [1]
    (reject,) = read_lines("labels.rejects.jsonl")
    assert (reject["place"], reject["raw"]) == ("texts.jsonl, line 1", "Bad text.")
    assert reason in reject["reason"]


def test_a_long_text_goes_in_pieces_and_comes_back_whole(run, server):
    write_texts(LONG)
    assert run("--concurrency", "1") == 0
    assert " ".join(server.texts) == LONG
    assert max(map(len, server.texts)) <= PIECE_CHARACTERS
    (record,) = read_lines()
    expected = [(f"Person{number}", "residence", f"Tówn{number}") for number in range(200)]
    assert triples_of(record) == expected


def test_a_text_with_a_rejected_piece_keeps_the_rest_and_is_partial(run, server):
    write_texts(LONG)
    server.answer = lambda text: completion("", "length") if "Person0" in text else residences(text)
    assert run() == 3
    (record,) = read_lines()
    (reject,) = read_lines("labels.rejects.jsonl")
    assert record["partial"]
    assert len(record["triples"]) == 200 - reject["raw"].count("lives in")
    assert reject["place"] == f"texts.jsonl, line 1, characters 0 to {len(reject['raw'])}"


def test_the_estimate_comes_first_and_a_dry_run_stops_there(run, server, folder, capsys):
    write_texts(ANN, LONG)
    assert run("--dry-run") == 0
    estimate = capsys.readouterr().err
    assert not server.requests
    assert sorted(path.name for path in folder.iterdir()) == ["schema.json", "texts.jsonl"]

    assert run() == 0
    assert capsys.readouterr().err.startswith(estimate)
    sent = ["".join(each["content"] for each in body["messages"]) for *_, body in server.requests]
    tokens = sum(len(each.encode()) // 4 for each in sent)
    assert f"2 text(s) in {len(sent)} request(s), about {tokens:,} tokens" in estimate


def test_piped_texts(command, monkeypatch):
    piped = io.BytesIO(json.dumps({"text": ANN}).encode())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(piped))
    assert main(["label", "-", *command[2:]]) == 0
    assert triples_of(read_lines()[0]) == [("Ann", "residence", "Rome")]


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ('{"a": "b",\n}x', "not valid JSON"),
        ('["residence"]', "a schema is an object"),
        ("{}", "a schema is an object"),
        ('{"residence": 1}', "'residence' needs a name and a description"),
        ('{"a": "One.", "a": "Two."}', "'a' is there twice"),
    ],
)
def test_a_bad_schema_is_refused(schema, message, run, server, capsys):
    write_texts(ANN)
    Path("schema.json").write_text(schema)
    assert run() == 1
    assert message in capsys.readouterr().err
    assert not server.requests


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--concurrency", "0"], "from 1 to"),
        (["--llm-options", "[]"], "a JSON object"),
        (["--llm-options", '{"stream": true}'], 'cannot set "stream"'),
        (["--out", "-"], "Name a file"),
        (["--out", "schema.json"], "would replace the input"),
    ],
)
def test_bad_flags_are_refused(flags, message, run, server, capsys):
    write_texts(ANN)
    assert run(*flags) == 1
    assert message in capsys.readouterr().err
    assert not server.requests


def test_without_the_client_the_message_names_the_extra(run, monkeypatch, capsys):
    write_texts(ANN)
    monkeypatch.setitem(sys.modules, "openai", None)
    assert run() == 1
    assert "[llm]" in capsys.readouterr().err
