import io
import re
import zlib

import pypdfium2
import pytest
from reportlab.lib.pdfencrypt import StandardEncryption
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import BaseDocTemplate, Frame, PageTemplate, Paragraph, Table

from tests.documents.making import SCAN, paragraphs, parsed, pdf
from triplekit.data.documents.pdf.hyphens import Joiner

FIRST_HALF = "The firm has grown since then, and it is still run from the harbour by Nora"
SECOND_HALF = "Vance, who founded it."


def page_texts(record):
    ends = [*record.pages[1:], None]
    return [record.text[start:end].strip() for start, end in zip(record.pages, ends, strict=True)]


@pytest.mark.parametrize("turned", [False, True])
def test_wrapped_lines_are_joined_and_other_lines_are_not(turned):
    lines = [(72, 90, "Staff", 16), (72, 120, FIRST_HALF), SECOND_HALF, "Owen Pike works there."]
    address = [(72, 220, "Ida Holm, Head of Sales"), "Fjordline", "Bergen"]
    items = [(72, 300, f"• {FIRST_HALF}"), (80, 314, "Vance"), "• Owen Pike", "1. Leeds", "2. Oslo"]
    assert paragraphs(pdf([*lines, *address, *items], turned=turned), ".pdf") == [
        *("Staff", f"{FIRST_HALF} {SECOND_HALF}", "Owen Pike works there."),
        *("Ida Holm, Head of Sales", "Fjordline", "Bergen"),
        *(f"{FIRST_HALF} Vance", "Owen Pike", "1. Leeds", "2. Oslo"),
    ]


@pytest.mark.parametrize("footer", ["{}", "- {} -", "Page {} of 3", "Tidewell Foods, sheet {}"])
def test_a_sentence_runs_over_a_page_s_footnote_footer_and_header(footer):
    bodies = [
        [(72, 720, FIRST_HALF), (72, 760, "1 Porto is in Portugal.", 8)],
        [SECOND_HALF],
        ["Owen Pike was born in Leeds."],
    ]
    pages = [
        [(72, 40, "Annual report"), (72, 100, ""), *body, (280, 810, footer.format(number))]
        for number, body in enumerate(bodies, 1)
    ]
    (record,) = parsed(pdf(*pages), ".pdf")
    assert f"{FIRST_HALF} {SECOND_HALF}" in record.text
    assert page_texts(record) == [
        f"1 Porto is in Portugal.\n\n{FIRST_HALF}",
        SECOND_HALF,
        "Owen Pike was born in Leeds.",
    ]


def test_text_that_only_resembles_a_header_stays():
    pages = [
        [
            (72, 90, f"Chapter {number}", 18),
            (72, 130, "Ann lives in Rome."),
            (72, 800, f"{number} {name} says so.", 8),
        ]
        for number, name in enumerate(["Bo", "Ida", "Tom"], 1)
    ]
    expected = [line[2] for page in pages for line in page]
    assert paragraphs(pdf(*pages), ".pdf") == expected


def test_two_justified_columns_with_a_table_come_back_as_they_were_written():
    names = ["Josephine Featherstonehaugh", "Bo Li", "Maximilian Lindqvist", "Ida Holm"]
    texts = [
        " ".join(f"{name} sells telecommunications in {year}." for name in names[: 2 + year % 3])
        for year in range(1980, 2020)
    ]
    style = ParagraphStyle("body", fontSize=11, leading=14, alignment=4, spaceAfter=8)
    role = "Head of sales in the north and in the west"
    cell = Paragraph(role, ParagraphStyle("cell"))
    table = Table([["Name", "Role"], ["Owen Pike", cell], ["Ida Holm", "Clerk"]], [80, 110])
    table.setStyle([("VALIGN", (0, 0), (-1, -1), "TOP")])
    file = io.BytesIO()
    columns = PageTemplate(frames=[Frame(x, 70, 220, 700) for x in (60, 310)])
    story = [table, *(Paragraph(text, style) for text in texts)]
    BaseDocTemplate(file, pageTemplates=[columns]).build(story)
    rows = ["Name | Role", f"Owen Pike | {role}", "Ida Holm | Clerk"]
    assert paragraphs(file.getvalue(), ".pdf") == [*rows, *texts]


def test_a_watermark_is_left_out():
    def watermark(canvas):
        canvas.rotate(45)
        canvas.setFont("Helvetica", 60)
        canvas.drawString(400, 100, "DRAFT")

    assert paragraphs(pdf([FIRST_HALF, SECOND_HALF, watermark]), ".pdf") == [
        f"{FIRST_HALF} {SECOND_HALF}"
    ]


def test_english_is_not_reversed_in_a_file_that_turns_from_right_to_left():
    lines = ["Ann, of Rome, sings.", lambda canvas: canvas.setViewerPreference("Direction", "R2L")]
    assert paragraphs(pdf(lines), ".pdf") == ["Ann, of Rome, sings."]


def test_a_font_without_letters_is_named():
    content = pdf(["\x01\x03\x04\x05"], pageCompression=0)
    garbled = re.sub(rb"\(.*\) Tj", rb"<0103040501030405> Tj", content)
    (rejected,) = parsed(garbled, ".pdf")
    assert "font" in rejected.reason


def test_a_note_s_mark_is_no_part_of_a_year():
    lines = [(72, 100, "It opened in 2011"), (157, 96, "3", 7)]
    assert paragraphs(pdf(lines), ".pdf") == ["It opened in 2011³"]


@pytest.mark.parametrize(
    ("line", "next_line", "elsewhere", "expected"),
    [
        ("She foun-", "ded it", "", "She founded it"),
        ("at Tide-", "well Foods", "", "at Tidewell Foods"),
        ("Anne Smith-", "Jones", "", "Anne Smith-Jones"),
        ("Stratford-", "upon-Avon", "", "Stratford-upon-Avon"),
        ("Stratford-up-", "on-Avon", "Stratford-upon-Avon", "Stratford-upon-Avon"),
        ("Ban Ki-", "moon", "Ki-moon", "Ban Ki-moon"),
        ("Ronald Mc-", "Donald", "", "Ronald McDonald"),
        ("a Porto-", "based firm", "", "a Porto-based firm"),
        ("a well-", "known co-founder", "", "a well-known co-founder"),
        ("COVID-", "19", "", "COVID-19"),
        ("pre-", "and post-war", "", "pre- and post-war"),
        ("in 1990–", "1995", "", "in 1990–1995"),
        ("住在北", "京。", "", "住在北京。"),
    ],
)
def test_a_hyphen_at_a_line_s_end(line, next_line, elsewhere, expected):
    joiner = Joiner([[line, next_line], [elsewhere]])
    assert joiner.ending(line, next_line) + next_line == expected


def test_hyphens_stay_in_a_long_document_that_splits_no_words():
    joiner = Joiner([["Ban Ki-", "moon spoke"], ["and then he spoke"] * 40])
    assert joiner.ending("Ban Ki-", "moon spoke") == "Ban Ki-"


def test_hyphens_are_mended_in_a_file():
    lines = ["Nora Vance founded Tide-", "well Foods with Ann Smith-", "Jones in 2011."]
    assert paragraphs(pdf(lines), ".pdf") == [
        "Nora Vance founded Tidewell Foods with Ann Smith-Jones in 2011."
    ]


def test_scanned_pages_are_named_and_the_rest_is_read():
    content = pdf([SCAN], ["Ann sings."], [], [SCAN], [SCAN, (72, 400, "Received")], ["Bo too."])
    record, rejected = parsed(content, ".pdf")
    assert page_texts(record) == ["", "Ann sings.", "", "", "Received", "Bo too."]
    assert rejected.reason.startswith("pages 1, 4-5 of 6 were not read: they are scanned")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (pdf([SCAN], [SCAN]), "it is scanned"),
        (pdf([]), "no text"),
        (pdf(["Ann sings."], encrypt="secret"), "encrypted"),
        (pdf(["Ann sings."])[:400], "damaged"),
        (b"Ann sings.", "no PDF"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_readable_text_is_rejected(content, reason):
    (rejected,) = parsed(content, ".pdf")
    assert reason in rejected.reason


def test_a_stream_that_inflates_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("triplekit.data.documents.content.MAX_BYTES", 2**20)
    stream = zlib.compress(b"(a) Tj " * 2**20, level=1)
    (rejected,) = parsed(b"%PDF-1.4 1 0 obj <<>> stream\n" + stream + b"endstream", ".pdf")
    assert "inflated, it is larger than the limit" in rejected.reason


def test_a_file_that_opens_without_a_password_is_read():
    content = pdf(["Ann sings."], encrypt=StandardEncryption("", "owner", canPrint=0))
    assert paragraphs(content, ".pdf") == ["Ann sings."]


def test_what_was_typed_into_a_form_is_read():
    def field(canvas):
        canvas.acroForm.textfield(value="Nora Vance", x=72, y=600)

    assert paragraphs(pdf(["Founder", field]), ".pdf") == ["Founder", "Nora Vance"]


def test_an_embedded_file_is_a_document_of_its_own():
    file = io.BytesIO()
    with pypdfium2.PdfDocument(pdf(["Cover."])) as document:
        document.new_attachment("inner.pdf").set_data(pdf(["Ann sings."]))
        document.save(file)
    records = parsed(file.getvalue(), ".pdf")
    assert [(each.id, each.text) for each in records] == [
        ("a", "Cover."),
        ("a/inner.pdf", "Ann sings."),
    ]
