import itertools
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.errors import InputError
from triplekit.graph.building import build_graph
from triplekit.graph.drawing import MAX_EDGES, draw_graph
from triplekit.records import Entity, Record, Triple


def fact(subject, relation, object, score=None):
    return Triple(Entity(subject), relation, Entity(object), score)


def boxes(svg):
    """Each box's hover text, and its left, top, right and bottom."""
    for group in ElementTree.fromstring(svg).findall("{*}g"):
        x, y, width, height = (
            float(group.find("{*}rect").get(key)) for key in ("x", "y", "width", "height")
        )
        yield group.findtext("{*}title"), (x, y, x + width, y + height)


def page(folder, triples):
    (folder / "p.jsonl").write_text(json.dumps(Record("", tuple(triples), id="<i>").to_json()))
    build_graph(folder / "p.jsonl", folder / "g.html")
    return (folder / "g.html").read_text(encoding="utf-8")


def test_repeated_facts_are_drawn_once_and_the_arrow_ends_at_the_object():
    svg = draw_graph(
        [fact("Ann", "knows", "Bo"), Triple(Entity("Ann", 0, 3), "knows", Entity("Bo", 9, 11), 0.5)]
    )
    drawn = dict(boxes(svg))
    assert list(drawn) == ["Ann", "Bo", "(Ann, knows, Bo)"]
    (head,) = ElementTree.fromstring(svg).findall("{*}polygon")
    tip = np.array(head.get("points").split()[0].split(","), dtype=float)
    assert np.abs(tip - tip.clip(drawn["Bo"][:2], drawn["Bo"][2:])).max() < 3


@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(names=st.lists(st.text(max_size=60), min_size=1, max_size=8), data=st.data())
def test_any_graph_is_well_formed_with_boxes_apart_and_in_view(names, data):
    name = st.sampled_from(names)
    svg = draw_graph(data.draw(st.lists(st.builds(fact, name, name, name), max_size=15)))
    root = ElementTree.fromstring(svg)
    corners = [box for _, box in boxes(svg)]
    for a, b in itertools.combinations(corners, 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]
    for left, top, right, bottom in corners:
        assert 0 <= left < right <= float(root.get("width"))
        assert 0 <= top <= bottom <= float(root.get("height"))
    assert not any("nan" in path.get("d") for path in root.findall("{*}path"))


def test_the_limit_can_be_drawn_and_one_more_is_refused():
    star = [fact("hub", "has", str(n)) for n in range(MAX_EDGES + 1)]
    assert len(list(boxes(draw_graph(star[1:])))) == 2 * MAX_EDGES + 1
    with pytest.raises(InputError, match="201 edges"):
        draw_graph(star)


def test_markup_stays_text_and_the_page_needs_nothing_from_outside(tmp_path):
    name = '</title><script src="x">&amp;\x00'
    html = page(tmp_path, [Triple(Entity(name, type="<b>"), "<u>", Entity("Bo"))])
    assert not re.search(r'<(script|link|img|b|u|i)\b|(src|href)="|url\(', html)
    table = ElementTree.fromstring(re.search("<table>.*</table>", html, re.DOTALL)[0])
    assert [cell.text for cell in table[1]][:4] == [name.replace("\x00", "␀"), "<u>", "Bo", "1"]
    assert table.findtext(".//div") == "<i>"


def test_the_page_lists_the_best_evidence_and_says_how_much_there_is(tmp_path):
    html = page(tmp_path, [fact("Ann", "knows", "Bo", n / 1000) for n in range(150)])
    assert "the best 100 of 150" in html
    assert re.findall(r"(0\.\d+)</div>", html) == [f"{n / 1000:.3f}" for n in range(149, 49, -1)]


def test_a_large_page_is_refused_with_a_score_that_fits(tmp_path):
    with pytest.raises(InputError, match=r"250 edges.*at most 200.*--min-score above 0\.049,"):
        page(tmp_path, [fact("hub", "has", str(n), n / 1000) for n in range(250)])
    assert not (tmp_path / "g.html").exists()
