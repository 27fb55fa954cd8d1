"""What a model computes for one sentence, subject and relation."""

import difflib
from typing import TYPE_CHECKING

import numpy as np

from triplekit.errors import InputError
from triplekit.inference.extractor import Extractor
from triplekit.inference.opening import OpenRun
from triplekit.text.mentions import find_mentions
from triplekit.text.windows import Window

if TYPE_CHECKING:
    from triplekit.modeling.network import TokenTable

MOST_TOKENS = 100  # A larger table cannot be read.


def sentence_table(
    run: OpenRun, text: str, subject: str | None, relation: str | None
) -> tuple[list[str], TokenTable]:
    """The window's tokens and their table.

    What is left open is taken from the best triple that fits the rest.

    Args:
        run: The trained run whose network reads the text.
        text: One sentence, which must fit one window and have at most `MOST_TOKENS` tokens.
        subject: The subject as the text writes it, or None to leave it open.
        relation: One of the run's relations, or None to leave it open.
    """
    (tokens,), relations = run.tokenizer.tokenize([text]), run.config.relations
    if not 0 < len(tokens) <= (most := min(MOST_TOKENS, run.config.windowing.room)):
        raise InputError(
            f"The text has {len(tokens)} tokens, and a figure holds 1 to {most}. Give one sentence."
        )
    if relation is not None and relation not in relations:
        nearest = ", ".join(difflib.get_close_matches(relation, relations, cutoff=0))
        raise InputError(f"The run has no relation {relation!r}. The nearest are {nearest}.")
    places = [place for place in find_mentions(text, subject or "") if tokens.covering(*place)]
    if subject is not None and not places:
        raise InputError(f"The subject {subject!r} is not in the text.")

    (found,) = Extractor.of(run).extract([text])
    fitting = [
        each
        for each in found
        if subject in (None, each.subject.text) and relation in (None, each.relation)
    ]
    if best := max(fitting, key=lambda triple: triple.score or 0, default=None):
        places, relation = [best.subject.span], best.relation
    if not places or relation is None:
        raise InputError(
            "The model finds no such triple in the text. Choose with both --subject and --relation."
        )

    from keras import ops

    window = Window(0, len(tokens))
    first, last = map(window.position_of, tokens.covering(*places[0]) or ())
    token_ids = ops.convert_to_tensor([run.tokenizer.window_ids(tokens, 0, len(tokens))])
    mask = ops.ones_like(token_ids)
    network = run.load_network()
    table = network.token_table(
        network.encode(token_ids, mask), mask, (first, last), relations.index(relation)
    )
    pieces = [text[slice(*tokens.characters(index, index))] for index in range(len(tokens))]
    return ["[start]", *pieces, "[end]"], table._replace(
        title=table.title.format(subject=text[slice(*places[0])], relation=relation),
        cells={name: np.asarray(cells) for name, cells in table.cells.items()},
        margin={name: np.asarray(row) for name, row in table.margin.items()},
    )
