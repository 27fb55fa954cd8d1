"""Draws a few triples as a node-link picture: inline SVG with no scripts, ids or outside assets."""

import html
import textwrap
import unicodedata
from collections.abc import Iterable

import numpy as np

from triplekit.errors import InputError
from triplekit.graph.layout import GAP, place_boxes
from triplekit.records import Entity, Triple

MAX_EDGES = 200  # Also keeps a layout under the 500 boxes at which networkx would need SciPy.

_FILLS = ("#dbeafe", "#dcfce7", "#fef3c7", "#fce7f3", "#ede9fe", "#cffafe", "#ffedd5", "#e5e7eb")
_INK, _MUTED = "#111827", "#556070"
_LINE_HEIGHT, _LETTER_WIDTH = 16, 7.6

# Markup cannot hold most control characters, so they appear as their Unicode pictures, such as ␀.
_VISIBLE = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n"} | {
    0xFFFE: 0xFFFD,
    0xFFFF: 0xFFFD,
}


def escape_text(text: str) -> str:
    return html.escape(text.translate(_VISIBLE))


def draw_graph(triples: Iterable[Triple]) -> str:
    """Draws triples as SVG.

    There is one node for each distinct text and type, and one arrow for each distinct fact.

    Args:
        triples: What to draw. More than `MAX_EDGES` distinct facts raise an `InputError`.
    """
    edges = list(
        dict.fromkeys(
            (_node(triple.subject), triple.relation, _node(triple.object)) for triple in triples
        )
    )
    if len(edges) > MAX_EDGES:
        raise InputError(
            f"{len(edges):,} edges are too many to draw; the limit is {MAX_EDGES}. "
            "Pass fewer triples."
        )
    nodes = list(dict.fromkeys(node for source, _, target in edges for node in (source, target)))
    types = sorted({node.type or "" for node in nodes})

    # An edge's label is a box too, linked to both ends.
    # That keeps labels, parallel edges and loops apart.
    captions = [(_wrap(node.text, 24), _wrap(node.type or "", 24)) for node in nodes]
    captions += [([], _wrap(relation, 44)) for _, relation, _ in edges]
    routes = [
        (nodes.index(edge[0]), box, nodes.index(edge[2]))
        for box, edge in enumerate(edges, len(nodes))
    ]
    sizes = np.array([_size(*caption) for caption in captions], dtype=float).reshape(-1, 2)
    sizes[: len(nodes)] += (14, 10)
    centres = place_boxes(
        sizes, [(end, label) for source, label, target in routes for end in (source, target)]
    )

    shapes = [
        _arrow(centres[list(route)], sizes[route[2]], loop=route[0] == route[2]) for route in routes
    ]
    looks = [
        (node.text, _FILLS[types.index(node.type or "") % len(_FILLS)], _MUTED) for node in nodes
    ]
    looks += [(str(Triple(*edge)), "#fff", "none") for edge in edges]
    shapes += [
        _box(centres[box], sizes[box], *captions[box], *look) for box, look in enumerate(looks)
    ]
    width, height = (centres + sizes / 2).max(axis=0, initial=0) + GAP
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height:.0f}" '
        f'viewBox="0 0 {width:.0f} {height:.0f}" '
        f'role="img" aria-label="{len(nodes)} nodes, {len(edges)} edges" '
        'font-family="system-ui, sans-serif" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="#fff"/>{"".join(shapes)}</svg>'
    )


def _node(entity: Entity) -> Entity:
    return Entity(entity.text, type=entity.type)


def _wrap(text: str, width: int) -> list[str]:
    # The whole text shows on hover.
    return textwrap.wrap(text, width, max_lines=4, placeholder="…")


def _size(large: list[str], small: list[str]) -> tuple[float, float]:
    letters = [*map(_letters, large), *(0.9 * _letters(line) for line in small)]
    return max(letters, default=0) * _LETTER_WIDTH + 6, len(letters) * _LINE_HEIGHT


def _letters(line: str) -> float:
    """A guess at the width, in lower-case letters: only the browser knows the font."""
    return sum(
        2 if unicodedata.east_asian_width(char) in "WF" else 1.3 if char.isupper() else 1
        for char in line
    )


def _box(
    centre: np.ndarray,
    size: np.ndarray,
    large: list[str],
    small: list[str],
    title: str,
    fill: str,
    stroke: str,
) -> str:
    lines = [(line, 13, _INK) for line in large] + [(line, 11, _MUTED) for line in small]
    first_baseline = centre[1] - (len(lines) - 1) * _LINE_HEIGHT / 2 + 4
    texts = "".join(
        f'<text x="{centre[0]:.0f}" y="{first_baseline + row * _LINE_HEIGHT:.0f}" '
        f'font-size="{font_size}" '
        f'fill="{colour}">{escape_text(line)}</text>'
        for row, (line, font_size, colour) in enumerate(lines)
    )
    left, top = centre - size / 2
    return (
        f"<g><title>{escape_text(title)}</title>"
        f'<rect x="{left:.0f}" y="{top:.0f}" width="{size[0]:.0f}" '
        f'height="{size[1]:.0f}" rx="8" fill="{fill}" stroke="{stroke}"/>{texts}</g>'
    )


def _arrow(centres: np.ndarray, target_size: np.ndarray, *, loop: bool) -> str:
    """A curve from the source's centre through the label's to the target's border."""
    source, label, target = centres
    along = _normal(label - source) * GAP if loop else _unit(target - source) * GAP
    outwards = _unit(label + along - target)
    tip = target + outwards / (np.abs(outwards) / (target_size / 2 + 1)).max()
    neck, side = tip + outwards * 9, _normal(outwards) * 4
    return (
        f'<path d="M{_xy(source)} Q{_xy(label - along)} {_xy(label)} '
        f'Q{_xy(label + along)} {_xy(neck)}" '
        f'fill="none" stroke="{_MUTED}"/>'
        f'<polygon points="{_xy(tip)} {_xy(neck + side)} {_xy(neck - side)}" '
        f'fill="{_MUTED}"/>'
    )


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / np.linalg.norm(vector)


def _normal(vector: np.ndarray) -> np.ndarray:
    return _unit(np.array([-vector[1], vector[0]]))


def _xy(point: np.ndarray) -> str:
    return f"{point[0]:.1f},{point[1]:.1f}"
