"""A page's lines, from PDFium, in the order in which the file draws them."""

import ctypes
import math
import re
import statistics
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from itertools import filterfalse, pairwise, repeat

import pypdfium2
import pypdfium2.raw as pdfium

from triplekit.data.documents.content import raised, tidy
from triplekit.data.documents.pdf.cells import is_justified, split_cells
from triplekit.data.documents.pdf.lines import (
    BULLETS,
    UNSPACED,
    Box,
    Line,
    Page,
    Word,
    box_around,
)

SCANNED = "scanned, or drawn without text. Run OCR on the file"
GARBLED = "in a font that does not say which letters it draws. Run OCR on the file"
DAMAGED = "damaged"

_HYPHEN = "\x02"  # PDFium's mark for one at the end of a line. No line break follows it.
_WORD = re.compile(rf"[^\s{_HYPHEN}]+{_HYPHEN}?|{_HYPHEN}")
_NO_LETTER = re.compile("[\x00\x01\x03-\x08\x0e-\x1f\ue000-\uefff\ufffd]")
_DIGIT = re.compile("[0-9]")
_MARK_BEFORE_WORD = re.compile(r"^([⁰¹²³⁴-⁹]+)(?=[^\W\d⁰¹²³⁴-⁹])")
_CLOSING = ".,;:)⁰¹²³⁴⁵⁶⁷⁸⁹"
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_BOLD = re.compile(rb"bold|black|medi|cmbx", re.IGNORECASE)
_FEW_CHARACTERS = 200  # A scan may bear a stamp or a header.
_MANY_SHAPES = 200  # Letters that were turned into outlines.
_SMALLEST_WATERMARK = 30  # In points. A chart's slanted labels are smaller.
_FILLED_IN = (pdfium.FPDF_ANNOT_WIDGET, pdfium.FPDF_ANNOT_FREETEXT)


def read_page(document: pypdfium2.PdfDocument, index: int) -> Page:
    try:
        with closing(_with_forms_filled(document, index)) as page:
            reader = _PageReader(page, index)
            if len(_NO_LETTER.findall(reader.characters)) > 0.1 * len(reader.characters):
                return Page([], reader.width, reader.height, GARBLED)
            lines = list(reader.lines())
            problem = SCANNED if _is_picture(page, lines) else None
            return Page(lines, reader.width, reader.height, problem)
    except pypdfium2.PdfiumError:
        return Page([], 0, 0, DAMAGED)


def _with_forms_filled(document: pypdfium2.PdfDocument, index: int) -> pypdfium2.PdfPage:
    """What was typed into a form, or onto the page, becomes a part of the page."""
    page = document[index]
    for number in range(pdfium.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium.FPDFPage_GetAnnot(page, number)
        subtype = pdfium.FPDFAnnot_GetSubtype(annotation)
        pdfium.FPDFPage_CloseAnnot(annotation)
        if subtype in _FILLED_IN:
            pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
            page.close()
            return document[index]
    return page


def _is_picture(page: pypdfium2.PdfPage, lines: list[Line]) -> bool:
    if sum(len(line.text) for line in lines) > _FEW_CHARACTERS:
        return False
    objects = list(page.get_objects())
    images = [each for each in objects if each.type == pdfium.FPDF_PAGEOBJ_IMAGE]
    if not lines:
        return bool(images) or len(objects) > _MANY_SHAPES
    bounds = [Box(*image.get_bounds()) for image in images]
    return sum(box.width * box.height for box in bounds) > 0.5 * math.prod(page.get_size())


class _PageReader:
    """Asks PDFium about words and lines, since a call for each letter's box would be slow."""

    def __init__(self, page: pypdfium2.PdfPage, index: int) -> None:
        self._index = index
        self._text_page = page.get_textpage()
        self._raw = self._text_page.raw
        self._rectangle = pdfium.FS_RECTF()
        count = self._text_page.count_chars()
        # The text that PDFium gives in one piece does not have the letters' indices.
        codes = map(pdfium.FPDFText_GetUnicode, repeat(self._raw), range(count))
        self.characters = "".join(map(chr, codes))
        self._matches = list(_WORD.finditer(self.characters))
        self._turns = self._quarter_turns()
        self._frame = self._upright(*page.get_bbox())
        self.width = self._frame.width
        self.height = self._frame.height

    def lines(self) -> Iterator[Line]:
        levels: list[list[Word]] = []
        tallest = None
        for word in filterfalse(self._is_watermark, map(self._word, self._matches)):
            if tallest is None or not tallest.is_level_with(word.box):
                levels.append([])
                tallest = word.box
            elif tallest.height < word.box.height < 2 * tallest.height or len(levels[-1]) == 1:
                tallest = word.box
            levels[-1].append(word)
        for index, level in enumerate(levels):
            yield from self._lines_of(level, levels[max(index - 10, 0) : index + 10])

    def _is_watermark(self, word: Word) -> bool:
        if word.box.height < _SMALLEST_WATERMARK:
            return False
        angle = pdfium.FPDFText_GetCharAngle(self._raw, word.start)
        return 20 < math.degrees(angle) % 90 < 70

    def _quarter_turns(self) -> int:
        """How most of the text is turned, as on a page in landscape."""
        sample = self._matches[:: len(self._matches) // 9 + 1]
        angles = [pdfium.FPDFText_GetCharAngle(self._raw, match.start()) for match in sample]
        return statistics.mode([round(angle / (math.pi / 2)) % 4 for angle in angles] or [0])

    def _upright(self, left: float, bottom: float, right: float, top: float) -> Box:
        for _ in range(self._turns):
            left, bottom, right, top = -top, left, -bottom, right
        return Box(left, -top, right, -bottom)

    def _letter_box(self, index: int) -> Box:
        rectangle = self._rectangle
        pdfium.FPDFText_GetLooseCharBox(self._raw, index, rectangle)
        return self._upright(rectangle.left, rectangle.bottom, rectangle.right, rectangle.top)

    def _word(self, match: re.Match[str]) -> Word:
        first = self._letter_box(match.start())
        last = self._letter_box(match.end() - 1)
        tallest = first if first.height >= last.height else last
        box = Box(
            min(first.left, last.left) - self._frame.left,
            tallest.top - self._frame.top,
            max(first.right, last.right) - self._frame.left,
            tallest.bottom - self._frame.top,
        )
        return Word(match[0], match.start(), box)

    def _with_superscripts(self, word: Word, line: Box) -> Word:
        """So that a footnote's mark does not become a part of a name or a year."""

        def as_drawn(digit: re.Match[str]) -> str:
            ink = self._upright(*self._text_page.get_charbox(word.start + digit.start()))
            is_raised = ink.bottom - self._frame.top < line.bottom - 0.38 * line.height
            return raised(digit[0]) if is_raised else digit[0]

        return Word(_DIGIT.sub(as_drawn, word.text), word.start, word.box)

    def _lines_of(self, level: list[Word], nearby: list[list[Word]]) -> Iterator[Line]:
        """The lines among words that are level with each other. `nearby` has other such levels."""
        has_bullet = len(level) > 1 and level[0].text in BULLETS
        words = level[1:] if has_bullet else level
        size = self._font_size(self._typical(words).start)
        cells = split_cells(words, size)
        if len(cells) > 1 and is_justified(words, nearby, size):
            cells = [words]
        for cell in cells:
            typical = self._typical(cell)
            size = self._font_size(typical.start)
            baseline = self._baseline(typical.start)
            around = box_around([word.box for word in cell])
            box = Box(around.left, baseline - 0.8 * size, around.right, baseline + 0.2 * size)
            text = _spelled([self._with_superscripts(word, box) for word in cell], size)
            if not text.strip(BULLETS):  # Some programs draw the bullets after the text.
                continue
            first_word = cell[0].box.width
            if UNSPACED.match(text):
                first_word = size
            is_bold = all(self._is_bold(word.start) for word in (cell[0], typical, cell[-1]))
            is_artifact = self._is_artifact(typical.start)
            yield Line(text, box, self._index, size, first_word, is_bold, has_bullet, is_artifact)
            has_bullet = False

    def _typical(self, words: list[Word]) -> Word:
        """A word in the text's own font, which is larger than that of code or of a note's mark."""
        spelled = [word for word in words if word.text[:2].isalpha() and len(word.text) > 1]
        if len(spelled) > 2:
            del spelled[0]  # It may start with an initial that is several lines tall.
        by_height = {round(word.box.height): word for word in spelled or words}
        return max(by_height.values(), key=lambda word: self._font_size(word.start))

    def _baseline(self, index: int) -> float:
        x = ctypes.c_double()
        y = ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(self._raw, index, x, y)
        return self._upright(x.value, y.value, x.value, y.value).top - self._frame.top

    def _font_size(self, index: int) -> float:
        matrix = pdfium.FS_MATRIX()
        pdfium.FPDFText_GetMatrix(self._raw, index, matrix)
        size = pdfium.FPDFText_GetFontSize(self._raw, index) * math.hypot(matrix.c, matrix.d)
        return max(abs(size), 1)

    def _is_bold(self, index: int) -> bool:
        name = ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetFontInfo(self._raw, index, name, len(name), None)
        return _BOLD.search(name.value) is not None

    def _is_artifact(self, index: int) -> bool:
        drawn = pdfium.FPDFText_GetTextObject(self._raw, index)
        for number in range(pdfium.FPDFPageObj_CountMarks(drawn)):
            name = (ctypes.c_ushort * 16)()
            mark = pdfium.FPDFPageObj_GetMark(drawn, number)
            pdfium.FPDFPageObjMark_GetName(mark, name, ctypes.sizeof(name), ctypes.c_ulong())
            if bytes(name).startswith("Artifact".encode("utf-16-le")):
                return True
        return False


def _spelled(words: list[Word], size: float) -> str:
    text = words[0].text
    for before, word in pairwise(words):
        # PDFium puts a space where the font or the height changes.
        is_attached = word.text[0] in _CLOSING and before.box.gap_to(word.box) < 0.12 * size
        text += word.text if is_attached else f" {word.text}"
    text = text.replace(f"{_HYPHEN} ", "-").replace(_HYPHEN, "-")
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text)
        text = re.sub("\xad$", "-", text)
        text = _MARK_BEFORE_WORD.sub(r"\1 ", text)
    return tidy(text)
