import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_backbone import bert_tokenizer

from triplekit import Entity, Record, Triple
from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.text.examples import make_examples
from triplekit.text.sentences import Opens, split_sentences
from triplekit.text.tokenizer import Tokenizer
from triplekit.text.windows import Windowing

TOKENIZER = Tokenizer(bert_tokenizer(["Ann lives in Rome She likes it Tom left word"]))


def window_texts(windowing, text):
    (tokens,) = TOKENIZER.tokenize([text])
    return [
        text[slice(*tokens.characters(window.start, window.stop - 1))]
        for window in windowing.split(tokens)
    ]


def labelled(text, subject, object_):
    return Record(text, (Triple(Entity(subject), "r", Entity(object_)),))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sentences_and_paragraphs(newline):
    text = "🎉 Dr. Ann lives\nin Rome. She likes it.\n\nA title\n\n他很好。她也是。".replace(
        "\n", newline
    )
    assert [(text[piece.start : piece.end], piece.opens) for piece in split_sentences(text)] == [
        (f"🎉 Dr. Ann lives{newline}in Rome.", Opens.PARAGRAPH),
        ("She likes it.", Opens.SENTENCE),
        ("A title", Opens.PARAGRAPH),
        ("他很好。", Opens.PARAGRAPH),
        ("她也是。", Opens.SENTENCE),
    ]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.text(st.sampled_from("aB .!?\n\r\"'()。🎉\u0301\u2028"), max_size=40),
    st.sampled_from([1, 700]),
)
def test_no_character_is_lost_or_doubled(part, repeats):
    text = part * repeats
    pieces = list(split_sentences(text))
    assert "".join("".join(text[piece.start : piece.end] for piece in pieces).split()) == "".join(
        text.split()
    )


def test_blocks_leave_no_trace():
    assert (
        window_texts(Windowing(128), "Ann lives in Rome. " * 2000) == ["Ann lives in Rome."] * 2000
    )
    (tokens,) = TOKENIZER.tokenize(["word " * 5000])
    assert (len(tokens), tokens.sentences) == (5000, [0])


def test_a_short_paragraph_stays_whole_only_if_the_labels_need_it():
    text = "Ann lives in Rome. She likes it.\n\nTom left. Ann left. She left."
    assert len(window_texts(Windowing(128), text)) == 5
    assert window_texts(Windowing(128, 2), text) == [
        "Ann lives in Rome. She likes it.",
        "Tom left.",
        "Ann left.",
        "She left.",
    ]


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (labelled("Ann lives in Rome. Tom left.", "Ann", "Rome"), Windowing(32)),
        (labelled("Ann left. She lives in Rome.", "Ann", "Rome"), Windowing(32, 2)),
        (
            labelled("Tom left. " * 20 + "Ann left. She lives in Rome.", "Ann", "Rome"),
            Windowing(32, 1, True),
        ),
    ],
)
def test_the_labels_choose_the_context(record, expected):
    data = make_examples([record], TOKENIZER, Recipe(max_length=32), Ledger())
    assert data.windowing == expected
    assert any(example.triples for example in data.examples)


def test_a_rare_label_across_sentences_gets_a_window_of_its_own():
    records = [labelled("Ann lives in Rome.", "Ann", "Rome")] * 100
    records.append(labelled("Tom left. " * 20 + "Ann left. She lives in Rome.", "Ann", "Rome"))
    ledger = Ledger()
    data = make_examples(records, TOKENIZER, Recipe(max_length=32), ledger)
    assert (data.windowing, ledger.entries) == (Windowing(32), [])
    assert (len(data.examples[-1].token_ids), len(data.examples[-1].triples)) == (10, 1)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=6), st.integers(16, 40), st.booleans())
def test_windows_fit_cover_all_and_report_each_triple_once(sentence_lengths, max_length, pack):
    (tokens,) = TOKENIZER.tokenize(
        [" ".join("Ann" + " word" * length + " left." for length in sentence_lengths)]
    )
    windows = list(Windowing(max_length, pack=pack).split(tokens))
    assert all(0 < window.stop - window.start <= max_length - 2 for window in windows)
    for first, last in itertools.combinations_with_replacement(range(len(tokens)), 2):
        holding = [window for window in windows if window.start <= first and last < window.stop]
        reporting = [
            w
            for w in holding
            if w.characters(tokens, [w.position_of(first)] * 2 + [w.position_of(last)] * 2)
        ]
        assert len(reporting) == bool(holding)
        is_one_sentence = not any(first < start <= last for start in tokens.sentences)
        assert holding or not is_one_sentence or last - first >= max_length // 4


@pytest.mark.parametrize(
    "sentences",
    [
        ["Ann 's dog left .", "Tom said so . ''", "It was the Browns ' car .", "Ms. Rice left ."],
        [
            'Tom said: "Ann left.',
            'She likes Rome."',
            '"Really?" he asked.',
            "(It's Ann's.)",
            "Tom left.",
        ],
        [
            "A 5' pole (unclosed.",
            "J. R. O'Neil works for AT&T, Inc. (formerly SBC).",
            "Tom left :)",
        ],
        ["他说：“她来了。”", "《红楼梦》很好。"],
    ],
)
def test_quotes_and_brackets_neither_join_sentences_nor_stray_from_them(sentences):
    text = (" " if sentences[0].isascii() else "").join(sentences)
    assert [text[piece.start : piece.end] for piece in split_sentences(text)] == sentences


def test_a_heading_stands_apart_from_a_line_that_is_too_long_to_be_wrapped():
    lines = ["A heading", "Ann lives" + " word" * 30, "Another heading"]
    assert window_texts(Windowing(128, 3), "\n".join([*lines, ""]) * 2)[:2] == lines[:2]


@pytest.mark.parametrize("separator", [" ", "\n"])
@pytest.mark.parametrize(
    "markers", [("•", "•"), ("-", "-"), ("1.", "2."), ("1)", "2)"), ("a)", "b)")]
)
def test_a_list_does_not_swallow_the_sentences_after_it(markers, separator):
    text = separator.join(
        line for marker in markers for line in [f"{marker} Ann left.", *["Tom lives in Rome."] * 3]
    )
    assert max(text[piece.start : piece.end].count("Tom") for piece in split_sentences(text)) == 1
