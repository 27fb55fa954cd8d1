"""Draws a few triples as a still picture: inline SVG with no scripts, ids or outside assets.

It is for places that run no script, such as a saved notebook. The pages draw in the browser.
"""

import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from triplekit.drawing.layout import GAP, place_boxes
from triplekit.drawing.markup import escape_text, type_hue
from triplekit.drawing.nodes import Name, name_nodes
from triplekit.drawing.routing import route
from triplekit.errors import InputError

if TYPE_CHECKING:
    from triplekit.records import Triple

MAX_EDGES = 200  # Also keeps a layout under the 500 boxes at which networkx would need SciPy.

_INK = "#111827"
_MUTED = "#556070"
_LINE_HEIGHT = 16
_LETTER_WIDTH = 7.6
_NODE_PADDING = (14, 10)
_HEAD_LENGTH = 8
_LOOP_SPREAD = 5  # Keeps the way out and the way back apart.


class Fact(NamedTuple):
    subject: Name
    relation: str
    object: Name


class _Box(NamedTuple):
    large_lines: list[str]
    small_lines: list[str]
    title: str
    fill: str
    stroke: str


def draw_graph(triples: Iterable[Triple]) -> str:
    """Draws triples as SVG.

    There is one node for each distinct name and type, and one arrow for each distinct fact.

    Args:
        triples: What to draw. More than `MAX_EDGES` distinct facts raise an `InputError`.
    """
    triples = list(triples)
    names = name_nodes(entity for each in triples for entity in (each.subject, each.object))
    repeated = (Fact(names[each.subject], each.relation, names[each.object]) for each in triples)
    facts = list(dict.fromkeys(repeated))
    if len(facts) > MAX_EDGES:
        raise InputError(
            f"{len(facts):,} edges are too many to draw; the limit is {MAX_EDGES}. "
            "Pass fewer triples."
        )
    return draw_facts(facts)


def draw_facts(facts: Sequence[Fact]) -> str:
    """Draws up to `MAX_EDGES` distinct facts as SVG."""
    nodes = list(dict.fromkeys(node for fact in facts for node in (fact.subject, fact.object)))
    # An edge's label is a box too, linked to both ends.
    # That keeps labels, parallel edges and loops apart.
    boxes = [*map(_node_box, nodes), *map(_label_box, facts)]
    chains = [
        (nodes.index(fact.subject), label, nodes.index(fact.object))
        for label, fact in enumerate(facts, len(nodes))
    ]
    sizes = np.array([_size(box) for box in boxes], dtype=float).reshape(-1, 2)
    sizes[: len(nodes)] += _NODE_PADDING
    links = [(end, label) for source, label, target in chains for end in (source, target)]
    centres = place_boxes(sizes, links)

    shapes = [_arrow(centres, sizes, *chain) for chain in chains]
    shapes += map(_shape, boxes, centres, sizes, strict=True)
    width, height = (centres + sizes / 2).max(axis=0, initial=0) + GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" '
        f'role="img" aria-label="{len(nodes)} nodes, {len(facts)} edges" '
        'font-family="system-ui, sans-serif" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>'
    )


def _node_box(node: Name) -> _Box:
    fill = f"hsl({type_hue(node.type)}, 85%, 91%)"
    return _Box(_wrap(node.text, 24), _wrap(node.type or "", 24), node.text, fill, _MUTED)


def _label_box(fact: Fact) -> _Box:
    title = f"({fact.subject.text}, {fact.relation}, {fact.object.text})"
    return _Box([], _wrap(fact.relation, 44) or [""], title, "#fff", "none")


def _wrap(text: str, width: int) -> list[str]:
    # The whole text shows on hover.
    return textwrap.wrap(text, width, max_lines=4, placeholder="…")


def _size(box: _Box) -> tuple[float, float]:
    letters = [_letters(line) for line in box.large_lines]
    letters += [0.9 * _letters(line) for line in box.small_lines]
    return max(letters, default=0) * _LETTER_WIDTH + 6, len(letters) * _LINE_HEIGHT


def _letters(line: str) -> float:
    """A guess at the width, in lower-case letters: only the browser knows the font."""
    wide = sum(unicodedata.east_asian_width(character) in "WF" for character in line)
    capitals = sum(character.isupper() for character in line)
    return len(line) + wide + 0.3 * capitals


def _shape(box: _Box, centre: np.ndarray, size: np.ndarray) -> str:
    lines = [(line, 13, _INK) for line in box.large_lines]
    lines += [(line, 11, _MUTED) for line in box.small_lines]
    first_baseline = centre[1] - (len(lines) - 1) * _LINE_HEIGHT / 2 + 4
    texts = "".join(
        f'<text x="{centre[0]:.0f}" y="{first_baseline + row * _LINE_HEIGHT:.0f}" '
        f'font-size="{font_size}" fill="{colour}">{escape_text(line)}</text>'
        for row, (line, font_size, colour) in enumerate(lines)
    )
    left, top = centre - size / 2
    return (
        f"<g><title>{escape_text(box.title)}</title>"
        f'<rect x="{left:.0f}" y="{top:.0f}" width="{size[0]:.0f}" height="{size[1]:.0f}" '
        f'rx="8" fill="{box.fill}" stroke="{box.stroke}"/>{texts}</g>'
    )


def _arrow(centres: np.ndarray, sizes: np.ndarray, source: int, label: int, target: int) -> str:
    """A line from the source through the label to the target's border."""
    way_out = route(centres, sizes, source, label)
    way_in = route(centres, sizes, label, target)
    if source == target:
        aside = _normal(way_out[-1] - way_out[-2]) * _LOOP_SPREAD
        way_out[-1] += aside
        way_in[0] -= aside

    outwards = _unit(way_in[-2] - centres[target])
    sizes_to_border = np.abs(outwards) / (sizes[target] / 2 + 1)
    tip = centres[target] + outwards / sizes_to_border.max()
    neck = tip + outwards * _HEAD_LENGTH
    side = _normal(outwards) * _HEAD_LENGTH / 2
    line = " ".join(map(_xy, [*way_out, *way_in[:-1], tip]))
    head = " ".join(map(_xy, [tip, neck + side, neck - side]))
    return (
        f'<polyline points="{line}" fill="none" stroke="{_MUTED}" stroke-linejoin="round"/>'
        f'<polygon points="{head}" fill="{_MUTED}"/>'
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _normal(vector: np.ndarray) -> np.ndarray:
    return _unit(np.array([-vector[1], vector[0]]))


def _xy(point: np.ndarray) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"
