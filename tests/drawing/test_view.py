import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit import Entity, Record, Triple
from triplekit.display import render
from triplekit.drawing.view import MAX_FACTS_DRAWN
from triplekit.inference.results import Triples


def entity(text, start, end, type=None):
    return Entity(text[start:end], start, end, type)


def parse(text, triples):
    """The strict parser fails on any tag that is left open or any text that is left unescaped."""
    return ElementTree.fromstring(render(text, triples))


def pieces(view):
    block = view.find("div")
    yield block.text or "", None
    for mark in block:
        yield mark.text, mark
        yield mark.tail or "", None


def rows(view):
    return [["".join(cell.itertext()) for cell in row] for row in view.iter("tr")]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.text("a <&\"'😀\u200d\u0301字", min_size=1, max_size=12), st.data())
def test_each_character_names_exactly_the_entities_that_cover_it(text, data):
    spans = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted)
    found = [
        entity(text, *span, f"T{n}")
        for n, span in enumerate(data.draw(st.lists(spans, max_size=6)))
    ]
    view = parse(text, [Triple(one, "r", one) for one in found])
    shown = [
        (char, "" if mark is None else mark.get("title"))
        for piece, mark in pieces(view)
        for char in piece
    ]
    assert "".join(char for char, _ in shown) == text
    for place, (_, title) in enumerate(shown):
        assert [one for one in found if f"({one.type})" in title] == [
            o for o in found if o.start <= place < o.end
        ]


def test_nested_and_overlapping_entities_each_get_an_underline():
    text = "😀Bank of New York City"
    bank, city, inner = entity(text, 1, 17, "ORG"), entity(text, 9, 22, "LOC"), entity(text, 13, 17)
    marks = parse(text, [Triple(bank, "in", city), Triple(inner, "in", city)]).iter("mark")
    assert [
        (mark.text, mark.get("style").count("gradient"), mark.get("data-types")) for mark in marks
    ] == [
        ("Bank of ", 1, None),
        ("New ", 2, None),
        ("York", 3, "ORG"),
        (" City", 1, "LOC"),
    ]


def test_markup_stays_text_in_every_field():
    text = '"><b>x</b>'
    whole = entity(text, 0, len(text), text)
    view = parse(text, [Triple(whole, text, whole, 0.5)])
    assert not [element for element in view.iter() if element.tag.rpartition("}")[2] == "b"]
    assert rows(view)[1] == [f"{text} {text}", text, f"{text} {text}", "0.500"]


def test_windows_line_ends_do_not_show_or_move_highlights():
    text = "Hi\r\nAnn\r\nTom"
    view = parse(text, [Triple(entity(text, 4, 7), "met", entity(text, 9, 12))])
    assert [piece for piece, _ in pieces(view)] == ["Hi\n", "Ann", "\n", "Tom", ""]


def test_labels_need_no_offsets_or_scores():
    view = parse("Ann met Tom", [Triple(Entity("Ann"), "met", Entity("Tom"))])
    assert rows(view) == [["Subject", "Relation", "Object"], ["Ann", "met", "Tom"]]


def test_an_entity_in_no_triple_is_marked_and_listed():
    text = "Ann met Tom in Rome"
    ann = entity(text, 0, 3)
    triple = Triple(ann, "met", entity(text, 8, 11))
    results = Triples([triple], text, [ann, entity(text, 15, 19, "LOC")])
    view = ElementTree.fromstring(results._repr_html_())
    assert [mark.text for mark in view.iter("mark")] == ["Ann", "Tom", "Rome"]
    assert "".join(view.find("p").itertext()) == "Entities in no triple: Rome LOC"


@pytest.mark.parametrize(
    ("whole", "broken"),
    [
        ("Ann Lee", "Ann\r\n  Lee"),
        ("Ann Lee", "Ann\u00a0Lee"),
        ("Tidewell", "Tide-\nwell"),
        ("Jean-Paul", "Jean-\nPaul"),
        ("東京大学", "東京\n大学"),
    ],
)
def test_a_name_that_a_line_break_splits_is_one_node(whole, broken):
    triples = [Triple(Entity(broken), "r", Entity("x")), Triple(Entity(whole), "s", Entity("x"))]
    view = parse("", triples)
    assert [row[0] for row in rows(view)[1:]] == [whole, whole]
    assert view.find("figure/{*}svg").get("aria-label") == "2 nodes, 2 edges"


def test_no_triples_is_said():
    assert parse("", []).findtext("p") == "No triples."


def test_a_large_graph_keeps_the_best_facts_and_says_so():
    triples = [Triple(Entity(f"s{n}"), "r", Entity(f"o{n}"), n / 300) for n in range(250)] * 2
    view = parse("", triples)
    drawn = set(view.find("figure").itertext())
    assert len(rows(view)) == 501
    assert [n for n in range(250) if f"s{n}" in drawn] == list(range(250 - MAX_FACTS_DRAWN, 250))
    assert view.findtext("p") == f"The graph shows the top {MAX_FACTS_DRAWN} of 250 distinct facts."


def test_a_notebook_shows_a_record_with_the_same_renderer(hard_spans):
    for record in hard_spans:
        assert record._repr_html_() == render(record.text, record.triples, record.entities)
    assert "No triples." in Record("Hi")._repr_html_()


def test_records_do_not_import_the_renderer():
    code = (
        f"import sys; sys.path[:] = {sys.path!r}; import triplekit; "
        "sys.exit('triplekit.drawing' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
