"""Through every format that is written and read, what does not come back is what was counted."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.data.reading import read_labelled
from triplekit.data.writing import FORMATS, write_labelled
from triplekit.ledger import Ledger
from triplekit.records import Entity, Record, Triple

# No word is part of another, so that a name tells which mention it is.
WORDS = ["Ann", "Zoë", "Tome\u0301", "😀x", "杭州", '"q"', "a\\b", "<b>", "1975"]
DETAILS = {"start": "offsets", "type": "types", "id": "ids"}


@st.composite
def records(draw):
    def maybe(*values):
        return draw(st.sampled_from([None, *values]))

    text = ""
    mentions = [Entity("Absent", type=maybe("PER"), id=maybe(1))]
    for word in draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5, unique=True)):
        text += draw(st.sampled_from([" ", "\r\n", "\xa0", "\u2028"]))
        span = maybe((len(text), len(text) + len(word))) or (None, None)
        mentions.append(Entity(word, *span, maybe("PER", "LOC"), maybe(0, 1, "e")))
        text += word
    mention = st.sampled_from(mentions)
    scores = st.sampled_from([None, 0.0, 0.5])
    triple = st.builds(Triple, mention, st.sampled_from(["r", "lives in"]), mention, scores)
    return Record(
        text=text,
        triples=tuple(draw(st.lists(triple, max_size=4))),
        id=maybe(0, "x"),
        is_tokenized=draw(st.booleans()),
        entities=tuple(draw(st.lists(mention, unique=True))),
        partial=draw(st.booleans()),
    )


def missing(before, after):
    """Each (kind, what) of `before` that `after` lacks. A lost triple takes its details along."""
    triples = Counter(map(str, before.triples)) - Counter(map(str, after.triples))
    lost = Counter({("triple", name): count for name, count in triples.items()})
    scores = Counter((str(each), each.score) for each in before.triples if str(each) not in triples)
    scores -= Counter((str(each), each.score) for each in after.triples)
    lost.update(("scores", name) for name, _ in scores.elements())
    for old in before.mentions():
        returned = [new for new in after.mentions() if new.text == old.text]
        if not returned and old in before.entities:
            lost["entity", old.text] += 1
        for attribute, name in DETAILS.items():
            value = getattr(old, attribute)
            values = {getattr(new, attribute) for new in returned}
            if value is not None and returned and value not in values:
                lost[name, old.text] += 1
    return lost


@pytest.mark.parametrize("format", FORMATS)
@settings(derandomize=True, max_examples=120, deadline=None, database=None)
@given(written=st.lists(records(), min_size=1, max_size=2))
def test_what_does_not_come_back_is_what_was_counted(format, written, tmp_path_factory):
    path = tmp_path_factory.getbasetemp() / "every-format.json"
    writing, reading = Ledger(), Ledger()
    write_labelled(written, path, format, writing)
    read = read_labelled(path, reading, require_triples=False)

    gone = Counter()
    for before, after in zip(written, read, strict=True):
        lost = missing(before, after)
        gone += lost
        assert after.text == before.text
        assert (after.id, after.is_tokenized) == (before.id, before.is_tokenized)
        assert set(map(str, after.triples)) <= set(map(str, before.triples))
        if before.partial or any(kind == "triple" for kind, _ in lost):
            assert after.partial
        elif not any(kind == "entity" for kind, _ in lost):
            assert not after.partial
    counted = Counter(
        (entry.reason.split()[-1] if entry.kind == "detail" else entry.kind, entry.detail)
        for entry in writing.entries
        if entry.outcome == "lost"
    )
    assert counted == gone
    assert reading.count("lost") == 0
    assert format != "records" or not gone
