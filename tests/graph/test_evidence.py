"""The sentence, the marks and the page of each piece of evidence."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.graph import evidence
from triplekit.graph.merging import merged_graph
from triplekit.graph.passages import REACH, Passages

NOTE = "It rained 😀. Dr. Ida Holm works\nfor Acme. She likes it. Acme is in Oslo."
LONG = f"{'so ' * 999}Ann met Bo{' so' * 999}"


def at(text, name, shift=0):
    start = text.rindex(name) + shift
    return {"text": name, "start": start, "end": start + len(name)}


def case(text, subject, object_, **keys):
    triple = {"subject": at(text, subject), "relation": "r", "object": at(text, object_)}
    return {"text": text, "triples": [triple], **keys}


def given_as(text, subject, object_):
    return {"text": text, "triples": [{"subject": subject, "relation": "r", "object": object_}]}


CASES = {
    "whole": (case("Zoë met Bo.", "Zoë", "Bo"), "[subject: Zoë] met [object: Bo]."),
    "object first": (case(NOTE, "Oslo", "Acme"), "[object: Acme] is in [subject: Oslo]."),
    "neighbours": (
        case(NOTE, "She", "Oslo"),
        "[subject: She] likes it. Acme is in [object: Oslo].",
    ),
    "far apart": (
        case(NOTE, "Ida Holm", "Oslo"),
        "Dr. [subject: Ida Holm] works\nfor Acme. … Acme is in [object: Oslo].",
    ),
    "no offsets": (
        given_as(NOTE, "Ida Holm", "Acme"),
        "Dr. [subject: Ida Holm] works\nfor [object: Acme].",
    ),
    "shifted": (
        given_as(NOTE, at(NOTE, "Acme", 1), at(NOTE, "Oslo", 1)),
        "[subject: Acme] is in [object: Oslo].",
    ),
    "shifted in one sentence": (
        given_as("Zoë met Bo.", "Zoë", at("Zoë met Bo.", "Bo", 1)),
        "[subject: Zoë] met [object: Bo].",
    ),
    "touching": (case("东京大学", "东京", "大学"), "[subject: 东京][object: 大学]"),
    "touching, reversed": (case("东京大学", "大学", "东京"), "[object: 东京][subject: 大学]"),
    "inside": (case("Oslo Fjord", "Oslo Fjord", "Oslo"), "[subject: [object: Oslo] Fjord]"),
    "around": (case("Oslo Fjord", "Oslo", "Oslo Fjord"), "[object: [subject: Oslo] Fjord]"),
    "equal": (case("Oslo", "Oslo", "Oslo"), "[subject: [object: Oslo]]"),
    "long": (
        case(LONG, "Ann", "Bo"),
        f"… {'so ' * 133}[subject: Ann] met [object: Bo]{' so' * 133} …",
    ),
    "not in the text": (given_as(NOTE, "Ida Holm", "Rome"), None),
    "no text": (given_as("", "Ida Holm", "Rome"), None),
}
PAGES = {
    "first page": (case(NOTE, "Oslo", "Ida", pages=[0, NOTE.index("She")]), 1),
    "after an empty page": (case(NOTE, "She", "Oslo", pages=[0, *[NOTE.index("She")] * 2]), 3),
    "one page": (case("Zoë met Bo.", "Zoë", "Bo", pages=[0]), 1),
    "a count of pages": (case(NOTE, "She", "Oslo", pages=12), None),
    "no pages": (case(NOTE, "She", "Oslo"), None),
}


def read_evidence(folder, records):
    path = folder / "p.jsonl"
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    with merged_graph({path.name: path}) as database:
        rows = database.execute("SELECT document, marked_evidence FROM marked_evidence").fetchall()
    return dict(rows)


@pytest.fixture(scope="module")
def pieces(tmp_path_factory):
    records = [record | {"id": name} for name, (record, _) in (CASES | PAGES).items()]
    return read_evidence(tmp_path_factory.mktemp("evidence"), records)


@pytest.mark.parametrize("name", CASES)
def test_the_sentence_has_its_subject_and_object_marked(name, pieces):
    assert pieces[name]["marked"] == CASES[name][1]


@pytest.mark.parametrize("name", PAGES)
def test_the_page_is_that_of_the_first_mention(name, pieces):
    assert pieces[name]["page"] == PAGES[name][1]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    parts=st.lists(st.sampled_from(["Ab. ", "c", " ", "\n\n", "d " * 300, "e" * 500]), min_size=1),
    data=st.data(),
)
def test_offsets_select_the_mentions_in_a_passage_of_bounded_length(parts, data):
    text = "".join(parts)
    edges = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    subject = tuple(data.draw(edges))
    object_ = tuple(data.draw(edges))
    sentence, *offsets = Passages(text).between(subject, object_)
    assert sentence[slice(*offsets[:2])] == text[slice(*subject)]
    assert sentence[slice(*offsets[2:])] == text[slice(*object_)]
    assert len(sentence) <= subject[1] - subject[0] + object_[1] - object_[0] + 5 * REACH + 10


def test_several_processes_give_each_triple_its_own_sentence(tmp_path, monkeypatch):
    monkeypatch.setattr(evidence, "FILE_BYTES", 1)
    texts = [f"It rained. Ann met Bo in room {number}." for number in range(5000)]
    records = [case(text, "Ann", "Bo", id=text) for text in texts]
    found = {text: piece["sentence"] for text, piece in read_evidence(tmp_path, records).items()}
    assert found == {text: text.removeprefix("It rained. ") for text in texts}
