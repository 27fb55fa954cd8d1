"""Small documents, made in memory. Their sentences are invented."""

import io
import zipfile
from email.message import EmailMessage

from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from triplekit.data.documents.parsing import Document, parse

SCAN = object()
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def parsed(content, suffix):
    """In this process."""
    content = content.encode() if isinstance(content, str) else content
    return list(parse(Document("a", "a", suffix, content)))


def paragraphs(content, suffix):
    (record,) = parsed(content, suffix)
    return record.text.split("\n\n")


def pdf(*pages, turned=False, **options):
    """A page is a list of lines. A line is a text, (x, y, text[, size]), `SCAN` or a function."""
    file = io.BytesIO()
    canvas = Canvas(file, (595, 842), **options)
    for lines in pages:
        if turned:
            canvas.setPageSize((842, 595))
            canvas.transform(0, 1, -1, 0, 842, 0)
        y = 100
        for line in lines:
            if line is SCAN:
                canvas.drawImage(ImageReader(Image.new("L", (4, 4))), 0, 0, 595, 842)
            elif callable(line):
                line(canvas)
            else:
                x, y, text, *size = line if isinstance(line, tuple) else (72, y + 14, line)
                canvas.setFont("Helvetica", *size or [11])
                canvas.drawString(x, 842 - y, text)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def run(text, properties=""):
    return f"<w:r><w:rPr>{properties}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(text):
    return f"<w:p>{text if text.startswith('<') else run(text)}</w:p>"


def docx(body, parts=()):
    """Each of `parts` is the kind of a relationship, a name and the content, or None for a link."""

    def listing(links):
        entries = "".join(
            f'<Relationship Type="{RELATIONS}/{kind}" Target="{name}" '
            f'TargetMode="{"External" if content is None else "Internal"}"/>'
            for kind, name, content in links
        )
        return f"<Relationships>{entries}</Relationships>"

    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", listing([("officeDocument", "/word/main.xml", "")]))
        archive.writestr("word/_rels/main.xml.rels", listing(parts))
        archive.writestr("word/main.xml", word_xml("document", f"<w:body>{body}</w:body>"))
        for _, name, content in parts:
            if content is not None:
                archive.writestr(f"word/{name}", content)
    return file.getvalue()


def word_xml(root, content):
    return f"<w:{root} {NAMESPACES}>{content}</w:{root}>"


def mail(body="Ann lives in Rome.", **options):
    message = EmailMessage()
    message["From"] = "ann@example.org"
    message["Subject"] = "Zoë's news"
    message.set_content(body, **options)
    return message
