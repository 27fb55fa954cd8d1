"""Telling the gaps between a table's cells from the spaces between words."""

import re
import statistics
from itertools import pairwise

from triplekit.data.documents.pdf.lines import NUMBERING, Word

_SECTION_NUMBER = re.compile(r"\d{1,2}(\.\d{1,2})*")
_WIDEST_SPACE = 0.8  # In font sizes, unless the line's other spaces are wide too.


def split_cells(words: list[Word], size: float) -> list[list[Word]]:
    """Splits words that are level with each other at the gaps that are too wide for spaces."""
    gaps = _gaps(words)
    is_numbered = NUMBERING.fullmatch(words[0].text) or _SECTION_NUMBER.fullmatch(words[0].text)
    if gaps and is_numbered and gaps[0] < 3 * size:
        gaps[0] = 0  # The tab after an item's number.
    narrowest = min((gap for gap in gaps if gap > 0.1 * size), default=0)
    widest = _WIDEST_SPACE * size
    is_stretched = len(gaps) > 2 and narrowest < 1.5 * size and _are_even(gaps)
    if narrowest < widest or is_stretched:
        widest = max(widest, 2.5 * narrowest)
    cells = [[words[0]]]
    for word, gap in zip(words[1:], gaps, strict=True):
        if gap > widest:
            cells.append([])
        cells[-1].append(word)
    return cells


def is_justified(words: list[Word], nearby: list[list[Word]], size: float) -> bool:
    """Whether the words are spread evenly, to the width of a line of prose near them."""
    gaps = _gaps(words)
    if not _are_even(gaps) or max(gaps) > 10 * size:
        return False
    return any(
        abs(other[-1].box.right - words[-1].box.right) < 0.4 * size
        and abs(other[0].box.left - words[0].box.left) < 2 * size
        and len(other) > 3
        and _are_even(_gaps(other))
        and max(_gaps(other)) < 1.5 * size
        for other in nearby
    )


def _gaps(words: list[Word]) -> list[float]:
    return [before.box.gap_to(after.box) for before, after in pairwise(words)]


def _are_even(gaps: list[float]) -> bool:
    """A few may be narrower, since a no-break space is not stretched."""
    return max(gaps) < 1.25 * statistics.median_high(gaps)
