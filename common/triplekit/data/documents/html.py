"""The text of a web page, parsed as a browser parses it."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from triplekit.data.documents.content import (
    BLANK_LINE,
    Content,
    Unreadable,
    paragraphs_of,
    raised,
    row_paragraphs,
)
from triplekit.data.sources import SAVE_AS_UTF8

_NOT_TEXT = {"script", "style", "template", "title", "nav", "select", "iframe", "rt", "rp"}
_BLOCKS = {
    *("p", "div", "li", "ul", "ol", "menu", "dl", "dt", "dd", "pre", "blockquote", "hr", "center"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "hgroup", "table", "caption", "figure", "figcaption"),
    *("main", "section", "article", "aside", "header", "footer", "address", "details", "summary"),
    *("form", "fieldset", "legend", "dialog", "button", "textarea", "noscript", "svg", "text"),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none|mso-list\s*:\s*ignore", re.IGNORECASE)
_NOTE_MARK = re.compile(r"\W*(\d{1,3}|[a-z]|note \d+)?\W*")
_REPLACEMENT = "\ufffd"


def parse(content: bytes) -> Content:
    """Reads a page in the encoding that it declares, or else in UTF-8."""
    page = LexborHTMLParser(content, encoding=True)
    text = _text_of(page)
    is_misread = _REPLACEMENT in text and _REPLACEMENT.encode() not in content
    if is_misread or b"\0" in page.raw_html[:4]:
        raise Unreadable(f"it is not in UTF-8, or in the encoding that it declares. {SAVE_AS_UTF8}")
    return Content(text)


def shown_text(html: str) -> str:
    """The text of a page or of a fragment."""
    return _text_of(LexborHTMLParser(html))


def _text_of(page: LexborHTMLParser) -> str:
    return BLANK_LINE.join(_paragraphs(page.body)) if page.body else ""


def _paragraphs(node: LexborNode) -> list[str]:
    return paragraphs_of(_inner_text(node, keeps_lines=False))


def _inner_text(parent: LexborNode, *, keeps_lines: bool) -> str:
    pieces = []
    for node in parent.iter(include_text=True):
        if node.is_text_node:
            text = node.text_content or ""
            pieces.append(text if keeps_lines else text.replace("\n", " "))
        elif node.is_element_node and not _is_left_out(node):
            pieces.append(_element_text(node, keeps_lines=keeps_lines))
    return "".join(pieces)


def _element_text(node: LexborNode, *, keeps_lines: bool) -> str:
    tag = node.tag
    if tag == "br":
        return "\n"
    if tag == "tr":
        cells = [_paragraphs(cell) for cell in node.iter() if cell.tag in ("td", "th")]
        return BLANK_LINE.join(["", *row_paragraphs(cells), ""])
    text = _inner_text(node, keeps_lines=keeps_lines or tag == "pre")
    if tag in _BLOCKS:
        return f"{BLANK_LINE}{text}{BLANK_LINE}"
    if tag in ("sup", "a") and _is_note_mark(node, text):
        return ""
    return raised(text) if tag == "sup" else text


def _is_left_out(node: LexborNode) -> bool:
    """A hidden block stays, since it is often a tab or a section that a click would open."""
    if node.tag in _NOT_TEXT or node.tag == "del":
        return True
    attributes = node.attributes
    if attributes.get("role") == "navigation":
        return True
    is_hidden = "hidden" in attributes or _HIDING_STYLE.search(attributes.get("style") or "")
    return bool(is_hidden) and node.tag == "span"


def _is_note_mark(node: LexborNode, text: str) -> bool:
    """A footnote's raised number, or the arrow that leads back, or a heading's anchor."""
    if not (_NOTE_MARK.fullmatch(text) or text.isdigit() or text.startswith("↩")):
        return False
    if node.css_first('a[href^="#"]') is None:
        return False
    return node.css_first("sup") is not None or text.startswith(("↩", "¶", "#"))
