"""One text, written by real programs in each format. A program that is missing is skipped."""

import random
import shutil
import subprocess

import pytest

from tests.documents.making import parsed

NAMES = ["Nora Vance", "Jean-Luc Featherstonehaugh", "Zoë Müller", "Anne-Marie Smith-Jones"]
PLACES = ["Porto", "Stratford-upon-Avon", "Winston-Salem", "Copenhagen"]
FRAMES = [
    "{} founded Northumberland International Shipping in {}.",
    "The well-known entrepreneur {} officially represents Rolls-Royce in {}.",
    "{} studied telecommunications, and afterwards became a co-founder of a foundation in {}.",
]
CHOOSE = random.Random(0).choice
SENTENCES = [CHOOSE(FRAMES).format(CHOOSE(NAMES), CHOOSE(PLACES)) for _ in range(150)]
PARAGRAPHS = [" ".join(SENTENCES[start : start + 5]) for start in range(0, 150, 5)]
ROWS = ["Name | Town", "Nora Vance | Porto", "Owen Pike | Leeds"]
ITEMS = ["Ida Holm of Fjordline", "Owen Pike"]
EXPECTED = ["Staff", *ROWS, *ITEMS, *PARAGRAPHS]

STAFF = """<text:tracked-changes><text:changed-region text:id="c"><text:deletion>
<office:change-info><dc:creator>A</dc:creator><dc:date>2020-01-01T00:00:00</dc:date>
</office:change-info><text:p>Oslo</text:p></text:deletion></text:changed-region>
</text:tracked-changes>
<text:p>Ann lives<draw:frame text:anchor-type="char" svg:width="5cm"><draw:text-box>
<text:p>In a box.</text:p></draw:text-box></draw:frame> in <text:change text:change-id="c"/>Rome.<text:note
text:note-class="footnote"><text:note-citation>1</text:note-citation><text:note-body>
<text:p>A note.</text:p></text:note-body></text:note></text:p>"""  # noqa: E501


@pytest.fixture
def call(tmp_path):
    def run(program, *words):
        if not shutil.which(program):
            pytest.skip(f"needs {program}")
        subprocess.run([program, *words], cwd=tmp_path, check=True, capture_output=True)

    table = "\n".join([ROWS[0], "--- | ---", *ROWS[1:]])
    items = "\n".join(f"- {item}" for item in ITEMS)
    (tmp_path / "a.md").write_text("\n\n".join(["# Staff", table, items, *PARAGRAPHS]))
    return run


@pytest.fixture
def office(call, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    return lambda name, kind: call("soffice", profile, "--headless", "--convert-to", kind, name)


def read(path):
    (record,) = parsed(path.read_bytes(), path.suffix)
    return record.text.split("\n\n")


def assert_whole(path):
    """A page may end between two sentences of a paragraph, where nothing shows that it goes on."""
    found = read(path)
    assert found[:6] == EXPECTED[:6]
    assert " ".join(found) == " ".join(EXPECTED)
    assert all(paragraph.endswith(".") for paragraph in found[6:])


@pytest.mark.parametrize("name", ["a.docx", "a.html"])
def test_pandoc(name, call, tmp_path):
    call("pandoc", "a.md", "--standalone", "-M", "pagetitle=Report", "-o", name)
    assert read(tmp_path / name) == EXPECTED


def test_libreoffice_s_pdf(call, office, tmp_path):
    call("pandoc", "a.md", "-o", "a.odt")  # Its pages are numbered.
    office("a.odt", "pdf")
    assert_whole(tmp_path / "a.pdf")


def test_libreoffice_s_text_box_footnote_and_tracked_change(office, tmp_path):
    urn = "urn:oasis:names:tc:opendocument:xmlns"
    (tmp_path / "b.fodt").write_text(
        f'<?xml version="1.0"?><office:document xmlns:office="{urn}:office:1.0" '
        f'xmlns:text="{urn}:text:1.0" xmlns:draw="{urn}:drawing:1.0" '
        f'xmlns:svg="{urn}:svg-compatible:1.0" xmlns:dc="http://purl.org/dc/elements/1.1/" '
        'office:mimetype="application/vnd.oasis.opendocument.text">'
        f"<office:body><office:text>{STAFF}</office:text></office:body></office:document>"
    )
    office("b.fodt", "docx")
    assert read(tmp_path / "b.docx") == ["Ann lives in Rome.", "In a box.", "A note."]


def test_chromium_s_print_with_its_header_and_footer(call, tmp_path):
    call("pandoc", "a.md", "--standalone", "-M", "pagetitle=Report", "-o", "a.html")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    call("chromium", "--headless", "--no-sandbox", profile, *offline, "--print-to-pdf", "a.html")
    assert_whole(tmp_path / "output.pdf")


def test_typst_s_two_hyphenated_columns(call, tmp_path):
    cells = ", ".join(f"[{cell}]" for row in ROWS for cell in row.split(" | "))
    source = [
        '#set page(columns: 2, paper: "a5", numbering: "1", header: [Annual report])',
        "#set par(justify: true)",
        "= Staff",
        f"#table(columns: 2, {cells})",
        "\n".join(f"- {item}" for item in ITEMS),
        *PARAGRAPHS,
    ]
    (tmp_path / "a.typ").write_text("\n\n".join(source))
    call("typst", "compile", "a.typ")
    assert_whole(tmp_path / "a.pdf")
