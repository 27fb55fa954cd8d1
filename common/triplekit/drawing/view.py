"""Shows a text and its triples as HTML with no scripts or outside assets.

A notebook shows the whole view. The page of `serve` shows its text and its table.
"""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from triplekit.drawing.highlights import highlighted
from triplekit.drawing.markup import escape_text, type_hue, web_files
from triplekit.drawing.nodes import Name, name_nodes
from triplekit.drawing.picture import Fact, draw_facts

if TYPE_CHECKING:
    from triplekit.records import Entity, Triple

MAX_FACTS_DRAWN = 40  # More make a tangle. The table has them all.


def render(text: str, triples: Iterable[Triple], entities: Iterable[Entity] = ()) -> str:
    """The text with its entities highlighted, a table of the triples, and their graph.

    Args:
        text: The text that the offsets refer to.
        triples: Its labelled or predicted triples.
        entities: Further mentions to show, which need be in no triple.
    """
    triples = list(triples)
    related = [entity for triple in triples for entity in (triple.subject, triple.object)]
    names = name_nodes([*entities, *related])
    style = f"<style>{web_files('colours.css', 'view.css')}</style>"
    content = text_block(text, names) + facts_block(triples, names) + _figure(triples, names)
    # The last two classes stop a notebook from typesetting what lies between two dollar signs.
    return f'<div class="triplekit view tex2jax_ignore mathjax_ignore">{style}{content}</div>'


def text_block(text: str, mentions: Iterable[Entity]) -> str:
    """The text with its distinct `mentions` highlighted."""
    return f'<div class="text" tabindex="0">{highlighted(text, mentions)}</div>'


def facts_block(triples: Sequence[Triple], names: dict[Entity, Name]) -> str:
    """A table of the triples, and a list of the entities that are in none.

    Args:
        triples: The table's rows.
        names: What `name_nodes` gives for all of the text's mentions.
    """
    block = "<p>No triples.</p>"
    if triples:
        block = f'<div class="triples" tabindex="0">{_table(triples, names)}</div>'

    related = {names[entity] for triple in triples for entity in (triple.subject, triple.object)}
    unrelated = [name for name in dict.fromkeys(names.values()) if name not in related]
    if unrelated:
        listed = ", ".join(map(_typed_name, unrelated))
        block += f'<p class="unrelated">Entities in no triple: {listed}</p>'
    return block


def _table(triples: Sequence[Triple], names: dict[Entity, Name]) -> str:
    has_scores = any(triple.score is not None for triple in triples)
    headings = ["Subject", "Relation", "Object"]
    if has_scores:
        headings.append("Score")
    rows = ["".join(f"<th>{heading}</th>" for heading in headings)]
    for triple in triples:
        # A relation that is a path, such as /people/person/children, may break at its slashes.
        relation = escape_text(triple.relation).replace("/", "/<wbr/>")
        cells = [
            _typed_name(names[triple.subject]),
            f"<bdi>{relation}</bdi>",
            _typed_name(names[triple.object]),
        ]
        if has_scores:
            cells.append("" if triple.score is None else f"{triple.score:.3f}")
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    return f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"


def _typed_name(name: Name) -> str:
    shown = f"<bdi>{escape_text(name.text)}</bdi>"
    if name.type:
        shown += f' <small style="--hue:{type_hue(name.type)}">{escape_text(name.type)}</small>'
    return shown


def _figure(triples: Sequence[Triple], names: dict[Entity, Name]) -> str:
    if not triples:
        return ""
    best_first = sorted(triples, key=lambda triple: -(triple.score or 0))
    repeated = (Fact(names[each.subject], each.relation, names[each.object]) for each in best_first)
    facts = list(dict.fromkeys(repeated))
    figure = f'<figure tabindex="0">{draw_facts(facts[:MAX_FACTS_DRAWN])}</figure>'
    if len(facts) <= MAX_FACTS_DRAWN:
        return figure
    note = f"The graph shows the top {MAX_FACTS_DRAWN} of {len(facts):,} distinct facts."
    return f"<p>{note}</p>{figure}"
