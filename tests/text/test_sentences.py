import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.text.markup import plain_texts
from triplekit.text.operations import NUMPY, as_strings
from triplekit.text.sentences import Opens, split_sentences, split_texts

PROSE = [
    "Ida Holm met Walter J. Prescott and Dr. Per Dahl at the Bergen Port Authority in May.",
    "The port employs 35.",
    "Nora Vik, who was born in Ft. Collins, works for Tern Boats Inc. and lives in Rome.",
    "Owen Pike left.",
    "In 1990 the company moved to St. Louis, where it still makes boats for the U.S. Navy.",
]
ITEMS = ["Ida Holm lives in Bergen", "Per Dahl lives in Madrid", "Tern Boats hired Ann Lee in May"]


def sentences(text):
    return [" ".join(text[piece.start : piece.end].split()) for piece in split_sentences(text)]


def as_read(text):
    return " ".join(plain_texts(as_strings([text]), NUMPY)[0].split())


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_sentences_and_what_they_open(newline):
    text = "🎉 Dr. Ann lives\nin Rome. She likes it.\n\nA title\n\n他很好。她也是。"
    text = text.replace("\n", newline)
    assert [(text[piece.start : piece.end], piece.opens) for piece in split_sentences(text)] == [
        (f"Dr. Ann lives{newline}in Rome.", Opens.TEXT),
        ("She likes it.", Opens.SEQUEL),
        ("A title", Opens.PARAGRAPH),
        ("他很好。", Opens.PARAGRAPH),
        ("她也是。", Opens.SENTENCE),
    ]


def test_wrapping_at_any_width_changes_nothing():
    for width in range(16, 330):
        text = textwrap.fill(" ".join(PROSE), width)
        assert sentences(text) == PROSE, width


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\n\n"])
@pytest.mark.parametrize(
    "pattern", ["{}", "- {}", "* {}", "• {}", "✅ {}", "{1}. {0}", "  {1}) {0}", "## {}", "| {} |"]
)
def test_each_line_of_a_list_stands_alone_without_its_marker(pattern, newline):
    text = newline.join(pattern.format(item, number) for number, item in enumerate(ITEMS, 1))
    assert sentences(text) == ITEMS
    assert all(piece.opens >= Opens.PARAGRAPH for piece in split_sentences(text))


def test_one_odd_line_does_not_turn_a_list_into_prose():
    long_item = "Nora Vik works for the Bergen Port Authority and lives in Rome with Owen Pike"
    lines = ["Ann left", "eBay hired her", *[ITEMS[0], long_item] * 5]
    assert sentences("\n".join(lines))[-8:] == lines[-8:]


def test_the_items_of_a_list_may_wrap():
    text = "\n".join(
        textwrap.fill(each, 30, initial_indent="- ", subsequent_indent="  ") for each in PROSE
    )
    assert sentences(text) == PROSE


@pytest.mark.parametrize("heading", ["Nora Vik", "# Nora Vik", "Nora Vik\n========"])
@pytest.mark.parametrize("width", [40, 72, 500])
def test_a_heading_stands_apart(heading, width):
    text = f"{heading}\n{textwrap.fill(' '.join(PROSE), width)}"
    assert sentences(text) == ["Nora Vik", *PROSE]


def test_a_message_with_a_quoted_part():
    quoted = textwrap.indent(textwrap.fill(PROSE[0], 30), "> ")
    body = textwrap.fill(PROSE[2], 50)
    text = f"From: Ann Lee\nTo: Per Dahl\n\nHi Per\n{body}\nBest\nAnn\n\n{quoted}"
    expected = ["From: Ann Lee", "To: Per Dahl", "Hi Per", PROSE[2], "Best", "Ann", PROSE[0]]
    assert [each.replace("> ", "") for each in sentences(text)] == expected


def test_one_number_alone_is_no_list():
    assert sentences("1. FC Köln won")[0] == "1."


def test_a_rows_cells_are_sentences_that_lean_on_each_other():
    pieces = list(split_sentences("| Ida Holm | Bergen |\n|---|---|\n| Per Dahl | Madrid |"))
    opens = [piece.opens for piece in pieces]
    assert opens == [Opens.TEXT, Opens.SEQUEL, Opens.PARAGRAPH, Opens.SEQUEL]


def test_a_rows_number_is_nothing_to_lean_on():
    assert [piece.opens for piece in split_sentences("| 12 | Ida left |")][1] == Opens.SENTENCE


@pytest.mark.parametrize(
    "expected",
    [
        ["Ann 's dog left .", "Tom said so . ''", "It was the Browns ' car .", "Ms. Rice left ."],
        ['Tom said: "Ann left.', 'She likes Rome."', '"Really?" he asked.', "(It's Ann's.)", "Ok."],
        [
            "A 5' pole (unclosed.",
            "J. R. O'Neil works for AT&T, Inc. (formerly SBC).",
            "Tom left :)",
        ],
        ["She joined Acme Inc.", "The firm grew by 3.5 percent, e.g. Rome's share."],
        ["ann lives in rome, e.g. in may.", "tom left."],
        ["他说：“她来了。”", "《红楼梦》很好。"],
    ],
)
def test_quotes_brackets_and_abbreviations(expected):
    separator = " " if expected[0].isascii() else ""
    assert sentences(separator.join(expected)) == expected


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("Bergen😍 and Fjordline™, 👩🏽‍🔬", "Bergen and Fjordline , \u200d"),
        ("**Nora Vance** and _Owen Pike_ and Ann*.", "Nora Vance and Owen Pike and Ann ."),
        ("[Leeds](https://example.org/a_(b)) and Rome[12]", "Leeds and Rome"),
        ('<P class="a">Ida<br>met <b>Per</b></P>', "Ida met Per"),
        ("`Tern` and Bergen²", "Tern and Bergen"),
    ],
)
def test_markup_is_hidden(text, read):
    assert as_read(text) == read


@pytest.mark.parametrize(
    "text",
    ["HLA-B*27 and snake_case", "2 * 3 < 7 > 1", "List<String> [sic]", "5 °C, 3 km², [Fe](III)"],
)
def test_what_only_looks_like_markup_stays(text):
    assert as_read(text) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text(st.sampled_from("ZQ .!?\n\r\"'()。*|-🎉\u0301\u2028"), max_size=40)))
def test_no_letter_is_lost_or_doubled_and_texts_do_not_mix(texts):
    for text, pieces in zip(texts, split_texts(texts), strict=True):
        kept = "".join(text[piece.start : piece.end] for piece in pieces)
        assert list(filter(str.isalpha, kept)) == list(filter(str.isalpha, text))
        assert pieces == list(split_sentences(text))
