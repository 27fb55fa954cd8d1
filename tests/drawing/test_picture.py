import itertools
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.drawing.picture import MAX_EDGES
from triplekit.errors import InputError
from triplekit.graph.drawing import draw_graph
from triplekit.records import Entity, Triple


def fact(subject, relation, object, score=None):
    return Triple(Entity(subject), relation, Entity(object), score)


def boxes(svg):
    """Each box's hover text, and its left, top, right and bottom."""
    for group in ElementTree.fromstring(svg).findall("{*}g"):
        x, y, width, height = (
            float(group.find("{*}rect").get(key)) for key in ("x", "y", "width", "height")
        )
        yield group.findtext("{*}title"), (x, y, x + width, y + height)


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
    assert not any("nan" in shape.get("points", "") for shape in root)


def test_the_limit_can_be_drawn_and_one_more_is_refused():
    chain = [fact(str(n), "has", str(n + 1)) for n in range(MAX_EDGES + 1)]
    assert len(list(boxes(draw_graph(chain[1:])))) == 2 * MAX_EDGES + 1
    with pytest.raises(InputError, match="201 edges"):
        draw_graph(chain)


def test_no_arrow_passes_behind_an_unrelated_box():
    pairs = sorted({tuple(pair) for pair in np.random.default_rng(0).integers(20, size=(40, 2))})
    facts = [fact(f"Node {source}", "knows", f"Node {target}") for source, target in pairs]
    svg = draw_graph(facts)
    lines = ElementTree.fromstring(svg).findall("{*}polyline")
    for each, line in zip(facts, lines, strict=True):
        own = (each.subject.text, str(each), each.object.text)
        others = np.array([box for title, box in boxes(svg) if title not in own])
        corners = np.array([point.split(",") for point in line.get("points").split()], dtype=float)
        points = np.linspace(corners[:-1], corners[1:], 100).reshape(-1, 1, 2)
        assert not ((others[:, :2] < points) & (points < others[:, 2:])).all(axis=-1).any()
