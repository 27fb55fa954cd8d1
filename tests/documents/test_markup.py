"""Word, HTML, Markdown and e-mail."""

import io
import zipfile

import pytest

from tests.documents.making import docx, mail, paragraph, paragraphs, parsed, pdf, run, word_xml
from triplekit.data.documents import content


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


BOX = f"<w:txbxContent>{paragraph('In a box.')}</w:txbxContent>"
TWICE = f"<mc:Choice>{BOX}</mc:Choice><mc:Fallback>{BOX}</mc:Fallback>"
DELETED_END = "<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>"
WORD = {
    "table": (table(["Ann", "", "Rome"], ["Bo", "Oslo"]), ["Ann | Rome", "Bo | Oslo"]),
    "text box": (
        paragraph(
            f"{run('Ann ')}<w:r><mc:AlternateContent>{TWICE}</mc:AlternateContent></w:r>"
            + run("sings.")
        ),
        ["Ann sings.", "In a box."],
    ),
    "tracked changes": (
        paragraph(
            f"{run('In ')}<w:del><w:r><w:delText>Oslo</w:delText></w:r></w:del>"
            f"<w:moveFrom>{run('Leeds')}</w:moveFrom><w:ins>{run('Rome')}</w:ins>"
        ),
        ["In Rome"],
    ),
    "deleted end": (paragraph(DELETED_END + run("Nora ")) + paragraph("Vance"), ["Nora Vance"]),
    "control and field": (
        "<w:sdt><w:sdtContent>"
        + paragraph(f"<w:r><w:instrText>REF x</w:instrText></w:r>{run('Ann')}")
        + "</w:sdtContent></w:sdt>",
        ["Ann"],
    ),
    "characters": (
        paragraph(
            f"{run('Smith')}<w:r><w:noBreakHyphen/></w:r>{run('Jo')}<w:r><w:softHyphen/></w:r>"
            + run("nes")
            + run("hidden", "<w:vanish/>")
            + run("2", '<w:vertAlign w:val="superscript"/>')
        ),
        ["Smith-Jones²"],
    ),
}


@pytest.mark.parametrize(("body", "expected"), WORD.values(), ids=WORD)
def test_word(body, expected):
    assert paragraphs(docx(body), ".docx") == expected


def test_word_s_notes_and_embedded_files_are_read_and_its_headers_are_not():
    parts = [
        ("header", "header1.xml", word_xml("hdr", paragraph("Annual report"))),
        ("endnotes", "endnotes.xml", word_xml("endnotes", paragraph("At the end."))),
        ("footnotes", "footnotes.xml", word_xml("footnotes", paragraph("At the foot."))),
        ("aFChunk", "chunk.html", "<p>Pasted."),
        ("package", "sheet.xlsx", "PK"),
        ("oleObject", "outside.docx", None),
    ]
    main, chunk, sheet = parsed(docx(paragraph("Body."), parts), ".docx")
    assert main.text == "Body.\n\nAt the foot.\n\nAt the end."
    assert (chunk.id, chunk.text) == ("a/chunk.html", "Pasted.")
    assert sheet.place == "a, attachment sheet.xlsx" and "Save it as .csv" in sheet.reason


def test_word_s_archive_is_not_inflated_past_the_limit(monkeypatch):
    monkeypatch.setattr(content, "MAX_BYTES", 2**20)
    bomb = docx(paragraph("a" * 2**21))
    assert "inflated, it is larger than the limit of 1 MiB" in parsed(bomb, ".docx")[0].reason
    size = zipfile.ZipFile(io.BytesIO(bomb)).getinfo("word/main.xml").file_size
    lying = bomb.replace(size.to_bytes(4, "little"), (1000).to_bytes(4, "little"))
    assert "damaged" in parsed(lying, ".docx")[0].reason


def test_word_s_xml_cannot_include_a_file(tmp_path):
    (tmp_path / "private.txt").write_text("private")
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{(tmp_path / "private.txt").as_uri()}">]>'
    notes = ("footnotes", "notes.xml", entity + word_xml("footnotes", paragraph("&e;")))
    (rejected,) = parsed(docx(paragraph("Body."), [notes]), ".docx")
    assert "damaged" in rejected.reason


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>T</title><nav>Home</nav><h1>A</h1><script>x</script><!-- c --><p>B", ["A", "B"]),
        ("<p><b>Nora</b>\n  V<i>an</i>ce&nbsp;&amp; Tide&shy;well", ["Nora Vance & Tidewell"]),
        ("<ul><li>A<li>B<ol><li>C</ol></ul>D<br>E<br><br>F", ["A", "B", "C", "D\nE", "F"]),
        ("<table><tr><th>A<th>B<tr><td><p>C<p>D<td>E</table>", ["A | B", "C; D | E"]),
        (f"<table><tr><td>Menu<td><p>{'a' * 500}<p>B</table>", ["Menu", "a" * 500, "B"]),
        ('Rome<sup><a href="#n">[1]</a></sup> has 10<sup>6</sup>', ["Rome has 10⁶"]),
        ('A<span style="display:none">0</span><del>B</del><div hidden>Tab</div>', ["A", "Tab"]),
        ('<meta charset="iso-8859-1"><p>Zoë’s'.encode("cp1252"), ["Zoë’s"]),
        ("<p>Zoë".encode("utf-16"), ["Zoë"]),
    ],
)
def test_html(html, expected):
    assert paragraphs(html, ".html") == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("\ufeff---\r\ntitle: T\r\n---\r\n# A\r\n**B** [C](c.html) ![D](d.png)", ["A", "B C"]),
        ("---\nAnn lives in Rome.\n\n---\nBo too.", ["Ann lives in Rome.", "Bo too."]),
        ("- A\n- [x] B\n\n> C\n> D", ["A", "B", "C\nD"]),
        ("| A | B |\n|---|---|\n| C | D |", ["A | B", "C | D"]),
        ("Rome[^1].\n\n[^1]: A note.\n[^2]: Another.", ["Rome.", "A note.", "Another."]),
        ("Rome^[A note.].", ["Rome^[A note.]."]),
        ("In ~~Oslo~~ Rome, AT&T <b>won</b>", ["In Rome, AT&T won"]),
        ("Use <script> here.\n\nAnn sings.", ["Use <script> here.", "Ann sings."]),
        (">" * 30 + " Deep", ["Deep"]),
    ],
)
def test_markdown(markdown, expected):
    assert paragraphs(markdown, ".md") == expected


@pytest.mark.parametrize("cte", ["quoted-printable", "base64", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_mail_is_decoded(cte, charset):
    body = "Zoë Müller lives in Tromsø, " * 5 + "she says."
    message = mail(body, cte=cte, charset=charset)
    assert paragraphs(bytes(message), ".eml") == ["Zoë's news", body]


def test_mail_s_quotations_and_flowed_lines_lose_their_marks():
    message = mail("Yes.\n> Nora \n> Vance sings.\n>> Bo too.", params={"format": "flowed"})
    assert paragraphs(bytes(message), ".eml")[1:] == ["Yes.", "Nora Vance sings.", "Bo too."]


def test_one_version_of_a_mail_s_body_is_read():
    both = mail("Open it in a browser.")
    both.add_alternative("<p>Ann <b>sings</b>.", subtype="html")
    picture = mail("Ann sings.")
    picture.add_alternative("<img src='cid:a'>", subtype="html")
    picture.get_body().add_related(b"PNG", "image", "png", cid="<a>")
    for message in (both, picture, mail("<p>Ann sings.", subtype="html")):
        assert paragraphs(bytes(message), ".eml")[1:] == ["Ann sings."]


def test_each_attachment_is_read_or_rejected():
    message = mail()
    for text in ("One.", "Two."):
        message.add_attachment(pdf([text]), "application", "octet-stream", filename="r.PDF")
    message.add_attachment("Zoë.", filename="n.txt", charset="iso-8859-1")
    message.add_attachment(mail("Forwarded by Zoë."))
    message.add_attachment(b"PNG", "image", "png", filename="scan.png")
    _, *records, rejected = parsed(bytes(message), ".eml")
    assert [(record.id, record.text.strip(), record.pages) for record in records] == [
        ("a/r.PDF", "One.", (0,)),
        ("a/2/r.PDF", "Two.", (0,)),
        ("a/n.txt", "Zoë.", ()),
        ("a/attachment.eml", "Zoë's news\n\nForwarded by Zoë.", ()),
    ]
    assert rejected.place == "a, attachment scan.png"


def cut_short():
    message = mail()
    message.add_attachment("Long. " * 50, filename="n.txt")
    return bytes(message)[:-100]


@pytest.mark.parametrize(
    ("document", "suffix", "reason"),
    [
        (b"\xd0\xcf\x11\xe0", ".docx", "encrypted"),
        (docx(paragraph("A"))[:-30], ".docx", "damaged"),
        (docx(""), ".docx", "no text"),
        ("<p>Zoë".encode("latin-1"), ".html", "UTF-8"),
        ("<script>draw()</script>", ".html", "no text"),
        ("Zoë".encode("latin-1"), ".md", "UTF-8"),
        ("", ".md", "empty"),
        ("Ann sings.", ".eml", "no e-mail"),
        ("Content-Type: application/pkcs7-mime\n\nAAAA", ".eml", "encrypted"),
        ("Subject: A\n\nZoë".encode("latin-1"), ".eml", "charset"),
        (cut_short(), ".eml", "cut short"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_rejected(document, suffix, reason):
    assert any(reason in getattr(each, "reason", "") for each in parsed(document, suffix))
