import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_backbone import bert_tokenizer

from triplekit import Entity, Record, Triple
from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.text.examples import make_examples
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
        (
            labelled("Ann left. She lives in Rome.", "Ann", "Rome"),
            Windowing(32, linked_sentences=2),
        ),
        (labelled("Ann left. Tom lives in Rome.", "Ann", "Rome"), Windowing(32, 2)),
        (labelled("Ann\n\nTom lives in Rome.", "Ann", "Rome"), Windowing(32, 2, whole_texts=True)),
        (labelled("Ann* lives in Rome.", "Ann*", "Rome"), Windowing(32, keep_markup=True)),
        (
            labelled("Tom left. " * 20 + "Ann left. Tom lives in Rome.", "Ann", "Rome"),
            Windowing(32, 1, True),
        ),
    ],
)
def test_the_labels_choose_the_context(record, expected):
    data = make_examples([record], TOKENIZER, Recipe(max_length=32), Ledger())
    assert data.schema.windowing == expected
    assert any(example.triples for example in data.examples)


def test_a_rare_label_across_sentences_gets_a_window_of_its_own():
    records = [labelled("Ann lives in Rome.", "Ann", "Rome")] * 100
    records.append(labelled("Tom left. " * 20 + "Ann left. She lives in Rome.", "Ann", "Rome"))
    ledger = Ledger()
    data = make_examples(records, TOKENIZER, Recipe(max_length=32), ledger)
    assert (data.schema.windowing, ledger.entries) == (Windowing(32), [])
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


def test_a_sentence_that_refers_back_is_read_with_the_one_before():
    text = "Tom left. Ann lives in Rome. She likes it. She left.\n\nShe left."
    assert window_texts(Windowing(128, linked_sentences=2), text) == [
        "Tom left.",
        "Ann lives in Rome. She likes it.",
        "She left.",
        "She left.",
    ]


def test_paragraphs_are_joined_only_for_labels_that_cross_them():
    text = "Ann\n\nTom left."
    assert window_texts(Windowing(128, 2), text) == ["Ann", "Tom left."]
    assert window_texts(Windowing(128, 2, whole_texts=True), text) == [text]


def test_the_parts_of_a_window_report_only_what_it_would():
    (tokens,) = TOKENIZER.tokenize(["word " * 300])
    windows = list(Windowing(128).split(tokens))
    parts = [part for window in windows for part in window.parts(tokens)]
    assert max(part.stop - part.start for part in parts) <= 64
    for token in range(300):
        holding = [part for part in parts if part.start <= token < part.stop]
        reports = [part.characters(tokens, [part.position_of(token)] * 2) for part in holding]
        assert sum(map(bool, reports)) == 1
