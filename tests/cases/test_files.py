"""Files that invite a silent misread, each with its right result.

The files are invented and model-labelled.
"""

import json
from pathlib import Path

import pytest

from triplekit.backbones import pretrained
from triplekit.cli.main import main
from triplekit.data.texts import stream_texts
from triplekit.errors import InputError
from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.text.examples import make_examples
from triplekit.training.corpus import Sources, read_corpus

CURIE = "Marie Curie was born in Warsaw."
RESIDENCE = ("Ida Holm", "residence", "Bergen")


@pytest.fixture(autouse=True)
def _among_the_files(monkeypatch):
    monkeypatch.chdir(Path(__file__).with_name("files"))


@pytest.fixture
def convert(capsys):
    """Gives the records written, and the messages."""

    def run(*words, status=0):
        assert main(["convert", *words, "--out", "-"]) == status
        out, messages = capsys.readouterr()
        return [json.loads(line) for line in out.splitlines()], messages

    return run


def facts(record):
    return [(t["subject"]["text"], t["relation"], t["object"]["text"]) for t in record["triples"]]


def texts(*sources, column=None):
    return [record.text for record in stream_texts(sources, column=column)]


def training_data(name):
    return read_corpus(Sources(train=name), Recipe(), Ledger()).train


@pytest.mark.parametrize(
    ("name", "column", "expected"),
    [
        ("mail.csv", "body", [CURIE, "Tom Wood works for Acme."]),
        ("papers.csv", "abstract", [CURIE]),
    ],
)
def test_the_column_with_the_text_is_read_and_named(name, column, expected, caplog):
    with caplog.at_level("INFO", "triplekit"):
        assert texts(name) == expected
    assert f'{name}: reading the texts from the column "{column}"' in caplog.text


def test_stray_quotes_do_not_merge_rows(convert):
    assert texts("quotes.tsv") == [
        '"Ann lives in Rome.',
        "Tom Wood works for Acme.",
        'She likes it there."',
        CURIE,
    ]
    records, _ = convert("quotes_labelled.tsv")
    assert list(map(facts, records)) == [
        [("Ann", "residence", "Rome")],
        [("Tom", "employer", "Acme")],
        [("Bo", "residence", "Oslo")],
    ]


def test_a_row_is_not_taken_for_the_header():
    with pytest.raises(InputError, match="begins with 'review'.*--column"):
        texts("one_column.csv")
    assert texts("one_column.csv", column="review") == [
        "Ann lives in Rome.",
        "Tom Wood works for Acme.",
        "Sent.",
        CURIE,
    ]


def test_a_link_in_place_of_the_text_is_refused(convert):
    records, messages = convert("text_is_a_link.json", status=1)
    assert not records and "the task holds a link" in messages


def test_a_text_that_lost_its_only_label_is_not_taught_as_empty(convert, tiny_backbone):
    records, _ = convert("only_label_lost.json")
    assert [record.get("partial") for record in records] == [True, None]
    tokenizer = pretrained.load_tokenizer(str(tiny_backbone))
    data = make_examples(training_data("only_label_lost.json"), tokenizer, Recipe(), Ledger())
    assert [(example.record, len(example.triples)) for example in data.examples] == [(1, 1)]


def test_a_span_in_no_relation_is_kept(convert):
    [record], _ = convert("unrelated_entity.jsonl", "--to", "doccano")
    spans = [(each["start_offset"], each["end_offset"]) for each in record["entities"]]
    assert spans == [(0, 3), (13, 17), (23, 26)]


def test_a_corrected_export_replaces_the_earlier_one(convert):
    [record], messages = convert("two_exports")
    assert facts(record) == [("Ann", "residence", "Rome")]
    assert "1 skipped" in messages and "(Ann, birthplace, Rome)" in messages
    [trained] = training_data("two_exports")
    assert [triple.relation for triple in trained.triples] == ["residence"]


def test_documents_of_one_name_in_two_folders_have_two_ids():
    ids = [record.id for record in stream_texts(["y2023", "y2024"])]
    assert ids == ["y2023/a.txt", "y2024/a.txt"]


def test_labels_of_unknown_tokens_cannot_be_reached(tiny_backbone, capsys):
    words = ["inspect", "unknown_script.jsonl", "--backbone", str(tiny_backbone)]
    assert main([*words, "--json"]) == 0
    data = json.loads(capsys.readouterr().out)["splits"]["data"]
    assert (data["labels_of_unknown_tokens"], data["best_f1"]) == (6, {"tdeer": 0, "onerel": 0})
    assert main(words) == 0
    assert "6 label(s) have an entity that this backbone reads" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("stray_line.ann", [RESIDENCE, ("Ida Holm", "employer", "Tern\nBoats")]),
        ("label_studio_html.json", [RESIDENCE]),
        ("pure.jsonl", [RESIDENCE]),
    ],
)
def test_every_triple_is_read(name, expected, convert):
    [record], messages = convert(name)
    assert facts(record) == expected
    assert "0 lost. 0 repaired, 0 skipped" in messages
