import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.data.spans import Mention, SpanFinder
from triplekit.ledger import Ledger
from triplekit.records import Entity


def find(text, mention):
    ledger = Ledger()
    return SpanFinder(text, [mention], ledger).find(mention, "here"), ledger.count("repaired")


@pytest.mark.parametrize(
    ("text", "mention", "entity", "repairs"),
    [
        ("Paris or Paris", Mention("Paris", 9, 14), Entity("Paris", 9, 14), 0),
        ("Paris or Paris", Mention("Paris", 7, 12), Entity("Paris", 9, 14), 1),
        ("Paris or Paris", Mention("Paris", 2, 7), Entity("Paris", 0, 5), 1),
        ("Paris or Paris", Mention("Paris", -5, 14), Entity("Paris", 0, 5), 1),
        ("Paris or Paris", Mention("Paris", 90, 95), Entity("Paris", 9, 14), 1),
        ("😀😀 Al Al", Mention("Al", 5, 7), Entity("Al", 3, 5), 1),
        ("a\r\nb\r\nAnn", Mention("Ann", 4, 7), Entity("Ann", 6, 9), 1),
        ("to Ann\r\nLee", Mention("Ann\\nLee", 3, 10), Entity("Ann\r\nLee", 3, 11), 1),
        ("to Ann now", Mention(" Ann", 2, 6), Entity("Ann", 3, 6), 1),
        ("to Ann now", Mention(None, 3, 7), Entity("Ann", 3, 6), 1),
        ("to Ann now", Mention("Bob "), Entity("Bob"), 1),
        ("😀 Ann sings", Mention(None, 3, 6), Entity("Ann", 2, 5), 1),
        ("a\r\nb\r\nAnn sings", Mention(None, 4, 7), Entity("Ann", 6, 9), 1),
        ("😀 Ann sings", Mention(None, 2, 5, counts_utf16=True), Entity("Ann", 2, 5), 0),
        ("😀张三。住北京", Mention(None, 5, 7, counts_utf16=True), Entity("住北", 4, 6), 1),
        ("😀张三住北京吗", Mention(None, 1, 3), Entity("张三", 1, 3), 0),
    ],
)
def test_offsets_are_kept_or_repaired_and_counted(text, mention, entity, repairs):
    assert find(text, mention) == (entity, repairs)


@pytest.mark.parametrize(
    ("mention", "reason"),
    [
        (Mention("Bob", 0, 3), "not in the text"),
        (Mention(None, 4, 99), "outside the text"),
        (Mention(None, -3, -1), "outside the text"),
        (Mention(None, 3, 4), "empty"),
        (Mention(""), "empty"),
    ],
)
def test_an_entity_that_cannot_be_found_has_a_reason(mention, reason):
    assert reason in find("Ann sings", mention)[0]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["😀", "\r\n", " ", "é", "Al"])), st.booleans())
def test_a_shift_is_undone_exactly_whatever_comes_before(pieces, joins_crlf):
    before = "".join(piece for piece in pieces if joins_crlf or piece != "\r\n")
    start = len(before.replace("\r\n", "\n").encode("utf-16-le")) // 2
    entity, _ = find(f"{before}Ann", Mention("Ann", start, start + 3))
    assert entity == Entity("Ann", len(before), len(before) + 3)
