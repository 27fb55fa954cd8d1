"""Shows a text and its triples as HTML, for the server's page and for notebooks.

The HTML has no scripts or outside assets.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence

from triplekit.graph.drawing import draw_graph, escape_text
from triplekit.records import Entity, Triple

MAX_FACTS_DRAWN = 40  # More make a tangle. The table has them all.
# Underlines that fit between two lines of text. Deeper ones share the last.
_LANES, _LANE_HEIGHT = (
    4,
    4,
)

_STYLE = """<style>
.triplekit {
  font: 15px system-ui, sans-serif; color: #111827; background: #fff;
  padding: 1px 1rem; border-radius: 8px
}
.triplekit .text {
  margin: .75rem 0; max-height: 60vh; overflow: auto; font-size: 17px; line-height: 2.4
}
.triplekit .text, .triplekit td {
  white-space: pre-wrap; overflow-wrap: anywhere; unicode-bidi: plaintext
}
.triplekit mark { color: inherit; padding: 0; background: #fef9c3 no-repeat }
.triplekit mark[data-types]::after {
  content: attr(data-types); margin: 0 .3em; font-size: 11px; color: #713f12
}
.triplekit table {
  width: 100%; margin: .75rem 0; border-collapse: collapse; font-size: inherit; color: inherit
}
.triplekit table :is(th, td) {
  padding: .3rem .6rem; border-bottom: 1px solid #e5e7eb; text-align: left
}
.triplekit table :is(th, td) { color: #111827; background: #fff }
.triplekit small, .triplekit p { color: #556070 }
.triplekit figure { margin: .75rem 0; max-height: 80vh; overflow: auto }
.triplekit svg { display: block; margin: auto }
</style>"""


def render(text: str, triples: Iterable[Triple]) -> str:
    """The text with its entities highlighted, a table of the triples, and their graph."""
    triples = list(triples)
    entities = (entity for triple in triples for entity in (triple.subject, triple.object))
    facts = _table(triples) + _graph(triples) if triples else "<p>No triples.</p>"
    # The last two classes stop a notebook from typesetting what lies between two dollar signs.
    return (
        f'<div class="triplekit tex2jax_ignore mathjax_ignore">{_STYLE}'
        f'<div class="text">{_highlighted(text, entities)}</div>{facts}</div>'
    )


def _highlighted(text: str, entities: Iterable[Entity]) -> str:
    """The text as HTML, with its entities marked.

    Tags cannot overlap, so the text is cut at every entity's ends, and each piece shows all that
    cover it.
    """
    starting = defaultdict(list)
    cuts = {0, len(text)}
    for entity in dict.fromkeys(entities):
        if entity.start is not None and entity.end is not None:
            starting[entity.start].append(entity)
            cuts.update(entity.span)
    pieces = []
    lanes: dict[Entity, int] = {}
    for start, end in itertools.pairwise(sorted(cuts)):
        # Those that end here still hold their lanes,
        # so that neighbours with no space between them stay apart.
        for entity in sorted(starting[start], key=lambda entity: entity.span):
            lanes[entity] = min(set(range(_LANES)) - set(lanes.values()), default=_LANES - 1)
        lanes = {entity: lane for entity, lane in lanes.items() if entity.span[1] > start}
        piece = escape_text(text[start:end].replace("\r\n", "\n"))
        pieces.append(_mark(piece, lanes, end) if lanes else piece)
    return "".join(pieces)


def _mark(piece: str, lanes: dict[Entity, int], end: int) -> str:
    """One underline for each entity, and the types of those that end here."""
    depths = [_LANE_HEIGHT * lane for lane in sorted(set(lanes.values()))]
    style = (
        f"padding-bottom:{depths[-1] + 2}px;background-size:100% 2px;"
        f"background-image:{','.join(['linear-gradient(#a16207,#a16207)'] * len(depths))};"
        "background-position:"
        f"{','.join(f'left 0 bottom {depths[-1] - depth}px' for depth in depths)}"
    )
    title = "\n".join(
        f"{entity.text} ({entity.type})" if entity.type else entity.text for entity in lanes
    )
    types = " ".join(entity.type for entity in lanes if entity.type and entity.end == end)
    label = f' data-types="{escape_text(types)}"' if types else ""
    return f'<mark title="{escape_text(title)}"{label} style="{style}">{piece}</mark>'


def _table(triples: Sequence[Triple]) -> str:
    has_scores = any(triple.score is not None for triple in triples)
    rows = ["<th>Subject</th><th>Relation</th><th>Object</th>" + "<th>Score</th>" * has_scores]
    for triple in triples:
        cells = [
            _entity_cell(triple.subject),
            escape_text(triple.relation),
            _entity_cell(triple.object),
        ]
        if has_scores:
            cells.append("" if triple.score is None else f"{triple.score:.3f}")
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _entity_cell(entity: Entity) -> str:
    kind = f" <small>{escape_text(entity.type)}</small>" if entity.type else ""
    return f"<bdi>{escape_text(entity.text)}</bdi>{kind}"


def _graph(triples: Sequence[Triple]) -> str:
    facts: dict[tuple, Triple] = {}
    for triple in sorted(triples, key=lambda triple: -(triple.score or 0)):
        subject, object_ = triple.subject, triple.object
        facts.setdefault(
            (subject.text, subject.type, triple.relation, object_.text, object_.type), triple
        )
    figure = f"<figure>{draw_graph(itertools.islice(facts.values(), MAX_FACTS_DRAWN))}</figure>"
    if len(facts) > MAX_FACTS_DRAWN:
        return (
            f"<p>The graph shows the top {MAX_FACTS_DRAWN} of {len(facts):,} distinct facts.</p>"
            f"{figure}"
        )
    return figure
