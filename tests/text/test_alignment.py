import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_backbone import TOKENIZERS

from triplekit import Entity, Record, Triple
from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.text.examples import make_examples
from triplekit.text.mentions import find_mentions, locate
from triplekit.text.tokenizer import Tokenizer

WORDS = [
    "Ann",
    "York",
    "Zoë",
    "Tome\u0301",
    "O'Neil",
    "杭州",
    "市",
    "🎉",
    "[SEP]",
    "<s>",
    "Inc.",
    "(",
    ")",
    "x1",
]


def make_tokenizer(family, texts):
    tokenizer = Tokenizer(TOKENIZERS[family](texts))
    tokenizer.split_like_bert()
    return tokenizer


@pytest.fixture(scope="module", params=TOKENIZERS)
def tokenizer(request, hard_spans):
    return make_tokenizer(request.param, [*WORDS, *(record.text for record in hard_spans)])


def triple(subject, object_):
    return Triple(Entity(subject), "r", Entity(object_))


def spans_of(data):
    return [
        example.window.characters(data.tokens[example.record], each[:4])
        for example in data.examples
        for each in example.triples
    ]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("Yorkshire has York.", "York", [(14, 18)]),
        ("Only Yorkshire.", "York", [(5, 9)]),
        ("他在杭州市和杭州", "杭州", [(2, 4), (6, 8)]),
        ("Rome\u0301 or Rome", "Rome", [(9, 13)]),
        ("Rome", "Paris", []),
    ],
)
def test_whole_words_are_preferred(text, name, expected):
    assert find_mentions(text, name) == expected


@pytest.mark.parametrize(("rule", "start"), [("closest", 26), ("first", 0)])
def test_the_rule_picks_the_mention(rule, start):
    assert (
        locate("Paris Holt never lived in Paris.", triple("Paris Holt", "Paris"), rule).object.start
        == start
    )


def test_given_offsets_are_kept():
    labelled = Triple(Entity("Ann"), "r", Entity("Paris", 20, 25))
    assert locate("Ann left Paris for  Paris.", labelled).object.span == (20, 25)


def test_hard_cases_keep_their_offsets_with_every_tokenizer(tokenizer, hard_spans):
    ledger = Ledger()
    data = make_examples(hard_spans, tokenizer, Recipe(), ledger)
    assert ledger.entries == []
    assert sorted(spans_of(data)) == sorted(
        [t.subject.span, t.object.span] for r in hard_spans for t in r.triples
    )


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", "  ", "\t", "\r\n", "\xa0"])),
        min_size=1,
        max_size=8,
    ),
    st.data(),
)
def test_any_run_of_words_aligns_exactly(tokenizer, pieces, data):
    text, edges = "", []
    for word, space in pieces:
        edges.append((len(text), len(text) + len(word)))
        text += word + space
    first = data.draw(st.integers(0, len(edges) - 1))
    span = edges[first][0], edges[data.draw(st.integers(first, len(edges) - 1))][1]
    (tokens,) = tokenizer.tokenize([text], keep_markup=True)
    assert tokens.characters(*tokens.covering(*span)) == span
    assert not {tokenizer.open_id, tokenizer.close_id} & set(tokens.ids)


@pytest.mark.parametrize("text", ["Ann😍", "Ann™", "**Ann**", "[Ann](a.html)", "<b>Ann</b>"])
def test_a_label_does_not_grow_to_take_in_a_symbol(tokenizer, text):
    (tokens,) = tokenizer.tokenize([text])
    span = text.index("Ann"), text.index("Ann") + 3
    assert tokens.characters(*tokens.covering(*span)) == span


def test_each_label_that_is_lost_or_moved_is_counted():
    text = "Ann saw Yorkshire \u200b. " + "x1 " * 30 + "Zoë"
    labels = (
        triple("Ann", "Rome"),
        triple("Ann", "\u200b"),
        triple("Ann", "York"),
        triple("Ann", "Zoë"),
    )
    ledger = Ledger()
    records = [Record(text, labels, place="a.jsonl, line 3")]
    data = make_examples(records, make_tokenizer("bert", [text]), Recipe(max_length=16), ledger)
    assert [(entry.outcome, entry.place, entry.detail) for entry in ledger.entries] == [
        (outcome, "a.jsonl, line 3", str(label))
        for outcome, label in zip(("lost", "lost", "repaired", "lost"), labels, strict=True)
    ]
    assert spans_of(data) == [[(0, 3), (8, 17)]]


def test_texts_without_triples_become_examples():
    records = [Record("Ann saw York.", (triple("Ann", "York"),)), Record("Nothing here.")]
    data = make_examples(records, make_tokenizer("bert", WORDS), Recipe(), Ledger())
    assert [len(example.triples) for example in data.examples] == [1, 0]


@settings(derandomize=True, max_examples=200)
@given(
    st.lists(st.sampled_from(["Ann", "Ann Lee", "Lee", "and"]), max_size=10),
    st.sampled_from(["Ann", "Lee"]),
)
def test_no_pair_of_separate_mentions_is_closer(words, name):
    text = " ".join([*words, "Ann Lee"])
    found = locate(text, triple("Ann Lee", name))
    gaps = [
        max(a, b)[0] - min(a, b)[1]
        for a in find_mentions(text, "Ann Lee")
        for b in find_mentions(text, name)
    ]
    gap = (
        max(found.subject.span, found.object.span)[0]
        - min(found.subject.span, found.object.span)[1]
    )
    assert gap == min((each for each in gaps if each >= 0), default=gaps[0])
