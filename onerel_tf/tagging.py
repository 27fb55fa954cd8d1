"""Relation-specific horns tagging, in plain Python.

Rows are the subject's tokens and columns the object's.
"""

from collections.abc import Sequence

from onerel_tf.config import OneRelConfig
from triplekit.models import TokenTriple

HB_TB, HB_TE, HE_TE = range(3)  # Head begin or end, with tail begin or end.
HORN_NAMES = ("HB-TB", "HB-TE", "HE-TE")
# For each horn, the fields of a `TokenTriple` that give its row and its column.
# Odd fields are ends.
HORN_FIELDS = ((0, 2), (0, 3), (1, 3))


def horn_cells(
    config: OneRelConfig, triples: Sequence[TokenTriple]
) -> set[tuple[int, int, int, int]]:
    """Every tagged (row, column, relation, horn).

    Where exclusive tags collide, the later horn wins.

    Args:
        config: The model's settings, which say whether tags are exclusive.
        triples: One window's triples.
    """
    shift = config.end_shift
    cells = {
        (triple[row] + row % 2 * shift, triple[column] + column % 2 * shift, triple.relation, horn)
        for triple in triples
        for horn, (row, column) in enumerate(HORN_FIELDS)
    }
    return (
        set({cell[:3]: cell for cell in sorted(cells)}.values())
        if config.tags == "softmax"
        else cells
    )


def recoverable(config: OneRelConfig, triples: Sequence[TokenTriple]) -> set[TokenTriple]:
    """Each HB-TE joins the nearest HE-TE below it and the nearest HB-TB to its left."""
    cells, shift = horn_cells(config, triples), config.end_shift
    found = set()
    for row, column, relation, horn in cells:
        if horn != HB_TE:
            continue
        ends = [
            i - shift
            for i, *rest in cells
            if rest == [column, relation, HE_TE] and i - shift >= row
        ]
        starts = [
            j
            for i, j, *rest in cells
            if [i, *rest] == [row, relation, HB_TB] and j <= column - shift
        ]
        if ends and starts:
            found.add(TokenTriple(row, min(ends), max(starts), column - shift, relation))
    return found
