"""The text of a Word document, as it reads with its tracked changes accepted.

Elements are known by their local names. Those are the same in Word's two dialects, and in the
drawings and formulas that it embeds. An unknown element is searched for text, so none is lost.
"""

import io
import posixpath
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, fromstring
from zipfile import BadZipFile, ZipFile

from triplekit.data.documents.content import (
    BLANK_LINE,
    Attachment,
    Content,
    Unreadable,
    check_size,
    paragraphs_of,
    raised,
    row_paragraphs,
)

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # How a .doc starts, and a .docx with a password.
_PARTS_WITH_TEXT = ("diagramData", "footnotes", "endnotes")
_EMBEDDED_PARTS = ("aFChunk", "package", "oleObject")
# Deleted and moved text, formatting, and the pronunciation above a word.
_LEFT_OUT = {"del", "moveFrom", "pPr", "rPr", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def parse(content: bytes) -> Content:
    """The body, then diagrams, footnotes and endnotes. Headers and comments are left out."""
    if content.startswith(_COMPOUND_FILE):
        raise Unreadable("it is encrypted, or an old .doc. Save it as .docx without a password")
    try:
        return _read(_Package(content))
    except (BadZipFile, ParseError, KeyError) as error:
        raise Unreadable(f"it is damaged, or is no Word document ({error})") from error


class _Package:
    """The archive, of which no more than the limit is ever inflated."""

    def __init__(self, content: bytes) -> None:
        self._archive = ZipFile(io.BytesIO(content))
        self._inflated = 0
        check_size(sum(part.file_size for part in self._archive.infolist()), "inflated, it is")

    def read(self, name: str) -> bytes:
        size = self._archive.getinfo(name).file_size
        self._inflated += size  # A part may be referred to many times.
        check_size(self._inflated, "inflated, it is")
        with self._archive.open(name) as part:
            return part.read(size)  # Without a size, a part that lies about it is inflated whole.

    def related(self, source: str, kinds: tuple[str, ...]) -> list[str]:
        """The parts of these kinds that `source` refers to, without those outside the file."""
        folder, name = posixpath.split(source)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        if listing not in self._archive.namelist():
            return []
        links = [link for link in fromstring(self.read(listing)) if not _is_external(link)]
        targets = [
            posixpath.join("/", folder, unquote(link.attrib["Target"]))
            for kind in kinds
            for link in links
            if link.attrib["Type"].endswith(f"/{kind}")
        ]
        return [posixpath.normpath(target).lstrip("/") for target in targets]


def _is_external(link: Element) -> bool:
    return link.get("TargetMode") == "External"


def _read(package: _Package) -> Content:
    main_parts = package.related("", ("officeDocument",))
    if not main_parts:
        raise BadZipFile("it names no main part")
    main = main_parts[0]
    roots = [fromstring(package.read(main))]
    if _name(roots[0]) != "document":
        raise BadZipFile(f"it holds a {_name(roots[0])}")
    roots += [fromstring(package.read(name)) for name in package.related(main, _PARTS_WITH_TEXT)]
    attachments = [
        Attachment(posixpath.basename(name), posixpath.splitext(name)[1], package.read(name))
        for name in package.related(main, _EMBEDDED_PARTS)
    ]
    paragraphs = [paragraph for root in roots for paragraph in _paragraphs(root)]
    return Content(BLANK_LINE.join(paragraphs), attachments=attachments)


def _paragraphs(parent: Element) -> list[str]:
    paragraphs = []
    text = ""
    boxes: list[str] = []
    for block in _find(parent, ("p", "tr")):
        if _name(block) == "tr":
            paragraphs += row_paragraphs(_paragraphs(cell) for cell in _find(block, ("tc",)))
            continue
        text += _inline_text(block, boxes)
        if not _is_joined_to_next(block):
            paragraphs += [*paragraphs_of(text), *boxes]
            text = ""
            boxes = []
    return [*paragraphs, *paragraphs_of(text), *boxes]


def _inline_text(parent: Element, boxes: list[str]) -> str:
    """The text of a paragraph or a run. That of its text boxes is added to `boxes`."""
    pieces = []
    for element in _children(parent):
        name = _name(element)
        if name == "t":
            pieces.append((element.text or "").replace("\n", " "))
        elif name in _CHARACTERS:
            pieces.append(_CHARACTERS[name])
        elif name in ("txbxContent", "txBody"):
            boxes += _paragraphs(element)
        elif _setting(element, "vanish") in (None, "0", "false", "off"):
            text = _inline_text(element, boxes)
            is_raised = _setting(element, "vertAlign") == "superscript"
            pieces.append(raised(text) if is_raised else text)
    return "".join(pieces)


def _find(parent: Element, names: tuple[str, ...]) -> Iterator[Element]:
    """The outermost elements with these names, inside whatever wraps them."""
    for element in _children(parent):
        if _name(element) in names:
            yield element
        else:
            yield from _find(element, names)


def _children(parent: Element) -> list[Element]:
    if _name(parent) == "AlternateContent":  # The same text box, for new and for old readers.
        return parent[:1]
    return [child for child in parent if _name(child) not in _LEFT_OUT]


def _setting(run: Element, name: str) -> str | None:
    """The value of one of a run's properties, which come first in it."""
    if not len(run) or _name(run[0]) != "rPr":
        return None
    for setting in run[0]:
        if _name(setting) == name:
            return next(iter(setting.attrib.values()), "true")
    return None


def _is_joined_to_next(paragraph: Element) -> bool:
    """Whether a tracked change has deleted the paragraph's end."""
    return paragraph.find("{*}pPr/{*}rPr/{*}del") is not None


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
