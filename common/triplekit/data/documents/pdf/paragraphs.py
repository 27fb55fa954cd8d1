"""Following the text from line to line, and over the ends of columns and pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from triplekit.data.documents.pdf.blocks import Block, Stack, line_spacings, page_blocks
from triplekit.data.documents.pdf.lines import Line, Page
from triplekit.data.documents.pdf.margins import body_size

_MOST_ASIDES = 30  # Footnotes, captions and rows that may lie between two halves of a sentence.


@dataclass
class Paragraph:
    """The lines of a paragraph, as its one cell, or those of each cell of a row."""

    cells: list[list[Line]]

    @property
    def is_row(self) -> bool:
        return len(self.cells) > 1

    @property
    def first(self) -> Line:
        return self.cells[0][0]

    @property
    def last(self) -> Line:
        return self.cells[-1][-1]


def find_paragraphs(pages: list[Page]) -> list[Paragraph]:
    """In reading order."""
    spacings = line_spacings(pages)
    usual_size = body_size(pages)
    paragraphs: list[Paragraph] = []
    for page in pages:
        for block in page_blocks(page, spacings):
            for paragraph in _split(block, page):
                index = _find_first_half(paragraphs, paragraph, pages, usual_size)
                if index is None:
                    paragraphs.append(paragraph)
                else:
                    paragraphs[index:] = _rejoined(paragraphs[index:], paragraph)
    return paragraphs


def _split(block: Block, page: Page) -> Iterator[Paragraph]:
    if len(block) > 1:
        yield Paragraph(block)
        return
    (stack,) = block
    is_prose = _is_prose(stack, page)
    lines = [stack[0]]
    for above, below in pairwise(stack):
        is_indented = len(lines) > 1 and abs(below.box.left - above.box.left) > 0.7 * below.size
        starts_anew = is_indented and (above.ends_sentence or below.is_numbered)
        if starts_anew or not is_prose or not _wraps(above, below):
            yield Paragraph([lines])
            lines = []
        lines.append(below)
    yield Paragraph([lines])


def _is_prose(stack: Stack, page: Page) -> bool:
    """In an address or a list of names, even the longest line has not been wrapped."""
    return any(
        line.ends_sentence
        or line.starts_in_lower_case
        or line.text.endswith("-")
        or line.box.width > 0.55 * page.width
        for line in stack
    )


def _wraps(above: Line, below: Line) -> bool:
    """Whether `above` ends only because it is full."""
    if below.has_bullet or (below.is_numbered and (above.ends_sentence or above.is_numbered)):
        return False
    width = above.box.width
    if below.starts_in_lower_case and not above.ends_sentence:
        return above.room < 1.2 * width + below.first_word or above.text.endswith("-")
    if above.is_bold != below.is_bold and len(above.text) < 60 and not above.text.endswith("-"):
        return False
    slack = above.size if above.ends_sentence else above.size + 0.15 * width
    return above.room < below.first_word + slack


def _rejoined(paragraphs: list[Paragraph], second_half: Paragraph) -> list[Paragraph]:
    """Completes the first paragraph. The others stay on their own page's side of the break."""
    first_half, *asides = paragraphs
    before = [aside for aside in asides if aside.first.page == first_half.first.page]
    after = [aside for aside in asides if aside.first.page != first_half.first.page]
    first_half.cells[0] += second_half.cells[0]
    return [*before, first_half, *after]


def _find_first_half(
    paragraphs: list[Paragraph], new: Paragraph, pages: list[Page], usual_size: float
) -> int | None:
    """The index of the paragraph that a column's or a page's end cut off from `new`."""
    line = new.first
    if new.is_row:
        return None
    reach = 1 if line.size > 1.06 * usual_size else _MOST_ASIDES  # Text is no aside to a heading.
    for index in reversed(range(len(paragraphs))[-reach:]):
        earlier = paragraphs[index]
        last = earlier.last
        if last.page < line.page - 1:
            return None
        is_alike = not earlier.is_row and last.has_size_of(line)
        # A period may be that of "Inc.", but hardly at the end of a footnote or before one.
        is_at_the_break = earlier is paragraphs[-1] and not earlier.first.may_start_note
        may_go_on = is_at_the_break or not last.ends_sentence
        if is_alike and may_go_on and _is_cut_off(earlier, line, pages[last.page]):
            return index
        if not _is_aside(earlier, line):
            return None
    return None


def _is_aside(paragraph: Paragraph, next_line: Line) -> bool:
    """Whether the text before the paragraph may go on in `next_line`."""
    first = paragraph.first
    if paragraph.is_row or first.size < 0.94 * next_line.size:
        return True
    if first.may_start_note and first.page < next_line.page and not first.is_numbered:
        return True
    # A header that does not recur, or a caption, may be in the text's own font.
    is_label = len(paragraph.cells[0]) == 1 and not first.ends_sentence
    return next_line.starts_in_lower_case and (is_label or first.may_start_note)


def _is_cut_off(paragraph: Paragraph, line: Line, page: Page) -> bool:
    last = paragraph.last
    is_next_column = line.box.top < last.box.top and line.box.gap_to(last.box) > 0
    if line.page == last.page and not is_next_column:
        return False
    if line.starts_in_lower_case:
        is_long = len(paragraph.cells[0]) > 1 or last.box.width > 0.2 * page.width
        return is_long and _wraps(last, line)
    is_low = line.page == last.page or last.box.bottom > 0.5 * page.height
    is_long = last.box.width > 0.25 * page.width
    return is_low and is_long and not last.ends_sentence and _wraps(last, line)
