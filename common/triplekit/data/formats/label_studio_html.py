"""The text that Label Studio shows for a task in HTML."""

from bisect import bisect_left, bisect_right
from html.parser import HTMLParser

from triplekit.records import Span

_UNSEEN = {"script", "style", "title"}
_BLOCKS = {
    *("p", "div", "li", "dt", "dd", "tr", "td", "th", "pre", "blockquote", "hr", "caption"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "section", "article", "header", "footer"),
}


class ShownText(HTMLParser):
    """`text` is the HTML without its markup, and with a line break between blocks."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._length = 0  # Without the added breaks.
        self._breaks: list[int] = []
        self._is_new_block = False
        self._is_unseen = False
        self.feed(html)
        self.close()
        self.text = "".join(self._pieces)

    def span(self, start: int, end: int) -> Span:
        """From a region's "globalOffsets", which do not count the added breaks."""
        return start + bisect_right(self._breaks, start), end + bisect_left(self._breaks, end)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.handle_endtag(tag)
        if tag == "br":
            self.handle_data("\n")
        self._is_unseen = tag in _UNSEEN

    def handle_endtag(self, tag: str) -> None:
        self._is_unseen = False
        self._is_new_block = self._is_new_block or tag in _BLOCKS

    def handle_data(self, data: str) -> None:
        if self._is_unseen or not data:
            return
        if self._is_new_block and self._pieces and "\n" not in self._pieces[-1][-1] + data[0]:
            self._pieces.append("\n")
            self._breaks.append(self._length)
        self._is_new_block = False
        self._pieces.append(data)
        self._length += len(data)
