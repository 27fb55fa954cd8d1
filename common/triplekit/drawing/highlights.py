"""A text as HTML, with its entities marked."""

import itertools
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import TYPE_CHECKING

from triplekit.drawing.markup import escape_text, type_hue

if TYPE_CHECKING:
    from triplekit.records import Entity

_LANES = 4  # Underlines that fit between two lines of text. Deeper ones share the last.
_LANE_HEIGHT = 4
_DIRECTIONS = {"L": "ltr", "R": "rtl", "AL": "rtl"}  # Of letters, by their bidirectional class.


def highlighted(text: str, entities: Iterable[Entity]) -> str:
    """Tags cannot overlap, so the text is cut at each entity's ends.

    Args:
        text: The whole text.
        entities: Distinct mentions. Those without offsets are not marked.
    """
    starting = defaultdict(list)
    cuts = {0, len(text)}
    for entity in entities:
        if entity.start is not None and entity.end is not None:
            starting[entity.start].append(entity)
            cuts.update(entity.span)

    pieces = []
    lanes: dict[Entity, int] = {}
    direction = "ltr"
    for start, end in itertools.pairwise(sorted(cuts)):
        # Those that end here still hold their lanes,
        # so that neighbours with no space between them stay apart.
        for entity in sorted(starting[start], key=lambda entity: entity.span):
            free_lanes = set(range(_LANES)) - set(lanes.values())
            lanes[entity] = min(free_lanes, default=_LANES - 1)
        lanes = {entity: lane for entity, lane in lanes.items() if entity.span[1] > start}
        direction = _last_direction(text[start:end]) or direction
        piece = escape_text(text[start:end].replace("\r\n", "\n"))
        if lanes:
            piece = _mark(piece, lanes, end, direction)
        pieces.append(piece)
    return "".join(pieces)


def _last_direction(piece: str) -> str | None:
    for character in reversed(piece):
        if direction := _DIRECTIONS.get(unicodedata.bidirectional(character)):
            return direction
    return None


def _mark(piece: str, lanes: dict[Entity, int], end: int, direction: str) -> str:
    """A piece with an underline for each entity, and the types of those that end here.

    The style sheet gives the types the `direction` of the letters before them. That holds them
    beside their name, and leaves the order of the words as it is.
    """
    innermost = list(lanes)[-1]
    style = f"--hue:{type_hue(innermost.type)};{_underlines(lanes)}"
    title = "\n".join(map(_described, lanes))
    attributes = f'class="{direction}" title="{escape_text(title)}" style="{style}"'
    types = " ".join(entity.type for entity in lanes if entity.type and entity.end == end)
    if types:
        attributes += f' data-types="{escape_text(types)}"'
    return f"<mark {attributes}>{piece}</mark>"


def _described(entity: Entity) -> str:
    if entity.type:
        return f"{entity.text} ({entity.type})"
    return entity.text


def _underlines(lanes: dict[Entity, int]) -> str:
    hues = {_LANE_HEIGHT * lane: type_hue(entity.type) for entity, lane in lanes.items()}
    deepest = max(hues)
    images = ",".join(f"linear-gradient(hsl({hue} 65% 45%) 0 0)" for hue in hues.values())
    places = ",".join(f"left 0 bottom {deepest - depth}px" for depth in hues)
    return f"padding-bottom:{deepest + 2}px;background-image:{images};background-position:{places}"
