import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.data.reading import read_labelled
from triplekit.data.writing import json_line, write_labelled
from triplekit.ledger import Ledger
from triplekit.records import Entity, Record, Triple


@st.composite
def records(draw):
    text = draw(st.text('ab 😀张\r\n\u2028"\\n', max_size=12)) + "a"
    edges = [index for index, character in enumerate(text) if not character.isspace()]

    def entity():
        start, last = sorted(draw(st.sampled_from(edges)) for _ in range(2))
        return Entity(text[start : last + 1], start, last + 1, draw(st.sampled_from([None, "PER"])))

    scores = draw(st.lists(st.sampled_from([None, 0.0, 0.5]), max_size=3))
    triples = tuple(Triple(entity(), "r", entity(), score) for score in scores)
    return Record(text, triples, draw(st.sampled_from([None, 0, "x"])))


@pytest.mark.parametrize("format", ["records", "doccano", "label-studio"])
@settings(derandomize=True, max_examples=60, deadline=None)
@given(written=st.lists(records(), min_size=1, max_size=3))
def test_what_is_written_reads_back(format, written, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "round-trip.json.gz"
    write_labelled(written, path, format, Ledger())
    read = read_labelled(path, Ledger(), require_triples=False)
    assert [replace(record, entities=()) for record in read] == written


def test_a_record_is_one_line_by_any_count():
    assert json_line(Record("é\u2028\n")).splitlines(keepends=True) == [
        '{"text": "é\\u2028\\n", "triples": []}\n'
    ]


def sings(score=None):
    return Record("😀 Ann sings", (Triple(Entity("Ann"), "does", Entity("sings"), score),))


def test_doccano_gets_utf16_offsets(tmp_path, ledger):
    write_labelled([sings()], tmp_path / "a", "doccano", ledger)
    entities = json.loads((tmp_path / "a").read_bytes())["entities"]
    assert [(entity["start_offset"], entity["end_offset"]) for entity in entities] == [
        (3, 6),
        (7, 12),
    ]


@pytest.mark.parametrize(("score", "key"), [(0.5, "predictions"), (None, "annotations")])
def test_label_studio_is_told_predictions_from_labels(score, key, tmp_path, ledger):
    write_labelled([Record("Nothing."), sings(score)], tmp_path / "a", "label-studio", ledger)
    assert [list(task) for task in json.loads((tmp_path / "a").read_bytes())] == [["data", key]] * 2


def test_casrel_is_an_array_of_string_triples(tmp_path, ledger):
    write_labelled([sings()], tmp_path / "a", "casrel", ledger)
    expected = [{"text": "😀 Ann sings", "triple_list": [["Ann", "does", "sings"]]}]
    assert json.loads((tmp_path / "a").read_bytes()) == expected


def test_a_failure_leaves_the_old_file(save, ledger):
    def failing():
        yield sings()
        raise KeyboardInterrupt

    path = save("old")
    with pytest.raises(KeyboardInterrupt):
        write_labelled(failing(), path, "records", ledger)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


def test_a_listed_name_is_written_where_its_triple_is(tmp_path, ledger):
    ann, paris = Entity("Ann", type="PER"), Entity("Paris", type="LOC")
    text = "Paris is far, but Ann saw Paris, said Bo."
    record = Record(text, (Triple(ann, "saw", paris),), entities=(ann, paris, Entity("Bo")))
    write_labelled([record], tmp_path / "a", "records", ledger)
    [read] = read_labelled(tmp_path / "a", ledger)
    assert [entity.span for entity in read.entities] == [(18, 21), (26, 31), (38, 40)]
