"""Grouping a page's lines into stacks, and stacks that stand side by side into a table's rows."""

import statistics
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from triplekit.data.documents.pdf.lines import Line, Page, box_around

type Stack = list[Line]  # Evenly spaced lines, each under the last.
type Block = list[Stack]  # One stack of running text, or the cells of a row.

_USUAL_SPACING = 1.35  # In font sizes, where the document does not show its own.
_WIDEST_SPACING = 2.6
_TALLEST_CELL = 12  # In lines.
_NEIGHBOURS = 8


def line_spacings(pages: list[Page]) -> dict[int, float]:
    """For each size of font, the distance between two lines of one paragraph."""
    sure = defaultdict(list)
    likely = defaultdict(list)
    for page in pages:
        for above, below in pairwise(page.lines):
            distance = below.box.middle - above.box.middle
            is_under = above.has_size_of(below) and above.box.gap_to(below.box) < 0
            if not is_under or not 0.8 < distance / above.size < _WIDEST_SPACING:
                continue
            if above.ends_sentence or below.has_bullet:
                continue
            if below.starts_in_lower_case:
                sure[round(above.size)].append(distance)
            elif above.box.width > 0.6 * page.width:
                likely[round(above.size)].append(distance)
    return {size: statistics.median_low(distances) for size, distances in (likely | sure).items()}


def page_blocks(page: Page, spacings: dict[int, float]) -> list[Block]:
    """Also sets each line's `room`."""
    _measure_room(page.lines)
    blocks: list[Block] = []
    for stack in _stacks(page.lines, spacings):
        if not blocks or not _is_next_cell(blocks[-1], stack, page):
            blocks.append([stack])
            continue
        row = blocks.pop()
        if len(row) == 1:
            above, cell = _split_first_cell(row[0], stack)
            if above:
                blocks.append([above])
            row = [cell]
        blocks.append([*row, stack])
    return blocks


def _stacks(lines: list[Line], spacings: dict[int, float]) -> Iterator[Stack]:
    stack: Stack = []
    beside = None  # The line drawn before the stack, if the stack may be the next cell.
    for line in lines:
        is_past_the_row = beside is not None and line.box.gap_to(beside.box) < 0
        if stack and (is_past_the_row or not _is_under(stack[-1], line, spacings)):
            is_beside = stack[-1].box.gap_to(line.box) > 0 and line.box.top < stack[-1].box.bottom
            beside = stack[-1] if is_beside else None
            yield stack
            stack = []
        stack.append(line)
    if stack:
        yield stack


def _is_under(above: Line, below: Line, spacings: dict[int, float]) -> bool:
    usual = spacings.get(round(above.size), _USUAL_SPACING * above.size)
    distance = below.box.middle - above.box.middle
    # A formula or another font may push a line of a sentence down.
    slack = 1.5 if below.starts_in_lower_case and not above.ends_sentence else 1.15
    is_near = 0 < distance < slack * usual
    return is_near and above.has_size_of(below) and above.box.gap_to(below.box) < above.size


def _is_next_cell(row: Block, stack: Stack, page: Page) -> bool:
    """Whether the stack stands beside the row, and is not the next column of the page."""
    last = row[-1]
    box = box_around([line.box for line in stack])
    row_box = box_around([line.box for cell in row for line in cell])
    if not row_box.is_level_with(box) or last[-1].box.gap_to(box) <= 0:
        return False
    cell = last if len(row) > 1 else _split_first_cell(last, stack)[1]
    cell_box = box_around([line.box for line in cell])
    are_alike = 0.75 * cell_box.width < box.width < 1.33 * cell_box.width
    are_columns = len(cell) > 2 and are_alike and cell_box.width > 0.25 * page.width
    return len(cell) <= _TALLEST_CELL and not are_columns


def _split_first_cell(stack: Stack, next_cell: Stack) -> tuple[Stack, Stack]:
    """A row's first cell may lie close under other text. Cells align at the top or the middle."""
    box = box_around([line.box for line in next_cell])
    overhang = max(stack[-1].box.bottom - box.bottom, 0)
    start = len(stack) - 1
    while start and stack[start - 1].box.middle > box.top - overhang:
        if stack[start - 1].box.gap_to(box) <= 0:
            break
        start -= 1
    return stack[:start], stack[start:]


def _measure_room(lines: list[Line]) -> None:
    """A column is as wide as the nearby lines that start about where this one does."""
    for index, line in enumerate(lines):
        nearby = lines[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]
        boxes = [other.box for other in nearby if line.has_size_of(other)]
        indent = 4 * line.size
        if line.is_right_to_left:
            edge = min(box.left for box in boxes if abs(box.right - line.box.right) < indent)
            line.room = line.box.left - edge
        else:
            edge = max(box.right for box in boxes if abs(box.left - line.box.left) < indent)
            line.room = edge - line.box.right
