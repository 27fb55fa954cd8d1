"""The text of a PDF, with the offset at which each page starts."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby, pairwise

import pypdfium2
import pypdfium2.raw as pdfium

from triplekit.data.documents.content import BLANK_LINE, Attachment, Content, Unreadable, check_size
from triplekit.data.documents.pdf.hyphens import Joiner
from triplekit.data.documents.pdf.lines import Page
from triplekit.data.documents.pdf.margins import running_lines
from triplekit.data.documents.pdf.pages import read_page
from triplekit.data.documents.pdf.paragraphs import Paragraph, find_paragraphs
from triplekit.files import content_suffix

_STREAM = re.compile(rb">>\s*stream\r?\n")
_LARGE_STREAM = 2**15  # In bytes. Inflating makes at most about a thousand of each.
_STEP = 2**13


def parse(content: bytes) -> Content:
    _check_inflated_size(content)
    with closing(_open(content)) as document, _without_direction(document) as readable:
        pages = [read_page(readable, index) for index in range(len(readable))]
        attachments = list(_attachments(document))
    running = running_lines(pages)
    for page in pages:
        page.lines = [line for line in page.lines if line not in running]
    pieces = []
    length = 0
    starts = [0]
    for page_index, piece in _pieces(find_paragraphs(pages)):
        starts += [length] * (page_index + 1 - len(starts))
        pieces.append(piece)
        length += len(piece)
    text = "".join(pieces).removesuffix(BLANK_LINE)
    starts += [len(text)] * (len(pages) - len(starts))
    return Content(text, tuple(starts), list(_problems(pages)), attachments)


def _check_inflated_size(content: bytes) -> None:
    """A quick refusal of a file that PDFium would work on until the worker's limits stop it."""
    size = 0
    for stream in _STREAM.finditer(content):
        end = content.find(b"endstream", stream.end())
        is_image = b"/Image" in content[max(stream.start() - 400, 0) : stream.start()]
        if end - stream.end() < _LARGE_STREAM or is_image:  # Pictures are never decoded.
            continue
        inflater = zlib.decompressobj()
        with suppress(zlib.error):  # It is encrypted, or has another filter.
            for start in range(stream.end(), end, _STEP):
                size += len(inflater.decompress(content[start : start + _STEP]))
                check_size(size, "inflated, it is")
                if inflater.eof:
                    break


def _open(content: bytes) -> pypdfium2.PdfDocument:
    try:
        return pypdfium2.PdfDocument(content)
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise Unreadable("it is encrypted. Save a copy without the password") from error
        raise Unreadable("it is damaged, or is no PDF") from error


@contextmanager
def _without_direction(document: pypdfium2.PdfDocument) -> Iterator[pypdfium2.PdfDocument]:
    """In a file whose pages turn from right to left, PDFium would reverse English lines too."""
    if not pdfium.FPDF_VIEWERREF_GetName(document, b"Direction", None, 0):
        yield document
        return
    with closing(pypdfium2.PdfDocument.new()) as copy:
        copy.import_pages(document)
        yield copy


def _attachments(document: pypdfium2.PdfDocument) -> Iterator[Attachment]:
    for index in range(document.count_attachments()):
        attached = document.get_attachment(index)
        name = attached.get_name()
        try:
            content = bytes(attached.get_data())
        except pypdfium2.PdfiumError:
            content = b""
        yield Attachment(name, content_suffix(name), content)


def _pieces(paragraphs: list[Paragraph]) -> Iterator[tuple[int, str]]:
    """Each line's page, and its text with what follows it."""
    cells = [cell for paragraph in paragraphs for cell in paragraph.cells]
    joiner = Joiner([[line.text for line in cell] for cell in cells])
    for paragraph in paragraphs:
        for cell in paragraph.cells:
            for line, next_line in pairwise(cell):
                yield line.page, joiner.ending(line.text, next_line.text)
            separator = BLANK_LINE if cell is paragraph.cells[-1] else " | "
            yield cell[-1].page, cell[-1].text + separator


def _problems(pages: list[Page]) -> Iterator[str]:
    numbers_by_problem = defaultdict(list)
    for number, page in enumerate(pages, 1):
        if page.problem:
            numbers_by_problem[page.problem].append(number)
    for problem, numbers in numbers_by_problem.items():
        if len(numbers) == len(pages):
            yield f"it is {problem}"
        elif len(numbers) == 1:
            yield f"page {numbers[0]} of {len(pages)} was not read: it is {problem}"
        else:
            yield f"pages {_ranges(numbers)} of {len(pages)} were not read: they are {problem}"


def _ranges(numbers: list[int]) -> str:
    """As in "1, 4-6"."""
    ranges = []
    for _, group in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        first, *rest = (number for _, number in group)
        ranges.append(f"{first}-{rest[-1]}" if rest else str(first))
    return ", ".join(ranges)
