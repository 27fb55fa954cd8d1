import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import triplekit
from triplekit import Entity, Record, Triple
from triplekit.cli.main import main
from triplekit.text.given_tokens import (
    in_whole_tokens,
    mentions_in_whole_tokens,
    without_closing_stop,
)

SPERT = {
    "tokens": ["Tom", "married", "Ann."],
    "entities": [{"start": 0, "end": 1}, {"start": 2, "end": 3}],
    "relations": [{"type": "spouse", "head": 0, "tail": 1}],
}


def triple(text, subject, object_, score=None):
    subject, object_ = (
        Entity(name, text.rindex(name), text.rindex(name) + len(name))
        for name in (subject, object_)
    )
    return Triple(subject, "r", object_, score)


def test_entities_grow_to_whole_tokens_and_the_likeliest_of_equals_stays():
    text = "Ann left ex-Soviet Armenia."
    found = [triple(text, "Soviet", "Armenia", 0.9), triple(text, "ex-Soviet", "Armenia.", 0.6)]
    assert in_whole_tokens(Record(text, is_tokenized=True), found) == [
        triple(text, "ex-Soviet", "Armenia.", 0.9)
    ]
    assert in_whole_tokens(Record(text), found) == found


@pytest.mark.parametrize(
    ("text", "label", "learned"),
    [
        ("Ann saw New York.", "New York.", "New York"),
        ("Ann saw the U.S.", "U.S.", "U.S."),
        ("Ann saw Minn .", "Minn .", "Minn ."),
        ("Ann saw Acme Inc. fail", "Acme Inc.", "Acme Inc."),
    ],
)
def test_only_a_stop_that_closes_a_tokenized_text_is_left_out_of_training(text, label, learned):
    labelled = triple(text, "Ann", label).object
    assert without_closing_stop(Record(text, is_tokenized=True), labelled).text == learned
    assert without_closing_stop(Record(text), labelled) == labelled


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.text("ab.-é", min_size=1, max_size=3), min_size=1, max_size=5), st.data())
def test_what_is_learned_of_a_label_gives_the_label_back(tokens, data):
    text, first = " ".join(tokens), data.draw(st.integers(0, len(tokens) - 1))
    name = " ".join(tokens[first : data.draw(st.integers(first + 1, len(tokens)))])
    start = sum(len(token) + 1 for token in tokens[:first])
    entity, record = Entity(name, start, start + len(name), "T"), Record(text, is_tokenized=True)
    assert mentions_in_whole_tokens(record, [without_closing_stop(record, entity)]) == [entity]


def test_training_and_the_commands_agree_on_a_tokenized_file(trained_run, tmp_path, capsys):
    spert, converted = tmp_path / "spert.json", tmp_path / "records.jsonl"
    spert.write_text(json.dumps([SPERT]))
    assert main(["convert", str(spert), "--out", str(converted)]) == 0
    for path in (spert, converted):
        assert triplekit.evaluate(trained_run, test=path)["recall"] == 1
    capsys.readouterr()
    assert (
        main(
            ["predict", str(trained_run), "--text", "Tom married Ann.", str(spert), str(converted)]
        )
        == 0
    )
    records = map(json.loads, capsys.readouterr().out.splitlines())
    spouses = [
        {each["object"]["text"] for each in r["triples"] if each["relation"] == "spouse"}
        for r in records
    ]
    assert spouses == [{"Ann"}, {"Ann."}, {"Ann."}]

    still = {"epochs": 1, "learning_rate": 1e-9, "head_learning_rate": 1e-9}
    metrics = triplekit.train(
        "tdeer",
        train=spert,
        dev=spert,
        test=converted,
        init_from=trained_run,
        out=tmp_path / "run",
        **still,
    )
    assert metrics["dev"]["recall"] == metrics["test"]["recall"] == 1
