"""Finding running headers, footers and page numbers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from triplekit.data.documents.pdf.lines import Line, Page

_MARGIN = 0.2  # The share of a page's height, at each end, in which they are looked for.
_MOST_LEVELS = 4
_APART = 1.7  # From the middle of a header to that of the next line, in font sizes.
_NEAR_THE_EDGE = 72  # In points.
_NUMBER = re.compile(r"\d{1,5}")
_PAGE_NUMBER = re.compile(r"[-–—\[( ]*(\d{1,3}|[ivx]{1,5})[-–—\]) ]*")
_PAGE_LABEL = re.compile(r"page \d+( ?(of|/) ?\d+)?|\d{1,3} ?(of|/) ?\d{1,3}", re.IGNORECASE)


@dataclass(eq=False)
class _Level:
    """The lines at one height of a page, and their distance from its nearer end."""

    lines: list[Line]
    distance: float

    @property
    def text(self) -> str:
        return " ".join(line.text for line in self.lines)

    @property
    def page(self) -> int:
        return self.lines[0].page

    @property
    def size(self) -> float:
        return max(line.size for line in self.lines)

    def wordings(self) -> Iterator[tuple]:
        """What it has in common with the same header on another page."""
        text = self.text
        yield (text,)
        for number in _NUMBER.finditer(text):
            yield text[: number.start()], int(number[0]) - self.page, text[number.end() :]

    def numberings(self) -> set[int]:
        """For a number at either end, how far it is ahead of the page's index."""
        words = self.text.split()
        return {int(word) - self.page for word in (words[0], words[-1]) if _NUMBER.fullmatch(word)}


def body_size(pages: list[Page]) -> float:
    """The size of the font that most of the text is in."""
    characters: Counter[float] = Counter()
    for page in pages:
        for line in page.lines:
            characters[round(line.size, 1)] += len(line.text)
    return max(characters, key=characters.__getitem__, default=0)


def running_lines(pages: list[Page]) -> set[Line]:
    """The lines that stand apart in a margin, and that recur or number the pages."""
    usual_size = body_size(pages)
    margins = [margin for page in pages for margin in _margins(page)]
    by_wording = defaultdict(list)
    by_numbering = defaultdict(list)
    for level in (level for margin in margins for level in margin):
        for wording in level.wordings():
            by_wording[wording].append(level)
        for numbering in level.numberings():
            by_numbering[numbering].append(level)

    def is_running(level: _Level) -> bool:
        if all(line.is_artifact for line in level.lines) or _is_page_number(level):
            return True
        is_sentence = level.lines[-1].ends_sentence
        is_like_the_body = is_sentence and level.size >= usual_size - 0.1
        is_heading = level.size > 1.15 * usual_size
        if level.distance > _NEAR_THE_EDGE and (is_like_the_body or is_heading):
            return False
        # A heading may be repeated, or count up, on a few pages.
        fewest = max(2, len(pages) // 2) if is_heading else 2
        if any(_recurs(level, by_wording[each], fewest) for each in level.wordings()):
            return True
        if is_sentence or is_heading:  # Footnotes and chapters count up too.
            return False
        fewest = max(3, len(pages) // 3)
        return any(_recurs(level, by_numbering[each], fewest) for each in level.numberings())

    running = {
        line for margin in margins for level in margin if is_running(level) for line in level.lines
    }
    is_everything = len(running) == sum(len(page.lines) for page in pages)
    return set() if is_everything else running


def _recurs(level: _Level, alike: list[_Level], fewest: int) -> bool:
    """Whether that many pages have one of `alike` at the level's height."""
    if len(alike) < fewest:
        return False
    pages = set()
    for other in alike:
        if abs(other.distance - level.distance) < 3:
            pages.add(other.page)
            if len(pages) == fewest:
                return True
    return False


def _is_page_number(level: _Level) -> bool:
    if _PAGE_NUMBER.fullmatch(level.text):
        return True
    labels = [line.text for line in level.lines if _PAGE_LABEL.fullmatch(line.text)]
    return any(_NUMBER.findall(label)[0] == str(level.page + 1) for label in labels)


def _margins(page: Page) -> Iterator[list[_Level]]:
    """For the top and for the bottom, the levels that a gap sets apart from the rest."""
    rows: list[list[Line]] = []
    for line in sorted(page.lines, key=lambda line: line.box.middle):
        if rows and rows[-1][0].box.is_level_with(line.box):
            rows[-1].append(line)
        else:
            rows.append([line])
    from_top = [_Level(row, row[0].box.middle) for row in rows]
    from_bottom = [_Level(row, page.height - row[0].box.middle) for row in reversed(rows)]
    for levels in (from_top, from_bottom):
        count = 0
        outermost = [*levels, None][: _MOST_LEVELS + 1]
        for number, (level, inner) in enumerate(pairwise(outermost), 1):
            if level is None or level.distance > _MARGIN * page.height:
                break
            if inner is None or inner.distance - level.distance > _APART * level.size:
                count = number
        yield levels[:count]
