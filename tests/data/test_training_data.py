"""What training makes of records: where strings are placed, and which windows are taught."""

import pytest
from tiny_backbone import TOKENIZERS

from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.records import Entity, Record, Triple
from triplekit.text import mentions
from triplekit.text.examples import make_examples
from triplekit.text.tokenizer import Tokenizer
from triplekit.training.corpus import Corpus

TEXT = "Ann saw New\xa0York. " + "It rained all day and all night there. " * 6 + "Bo left."


def triple(subject, object_):
    return Triple(Entity(subject), "r", Entity(object_))


def examples(record):
    tokenizer = Tokenizer(TOKENIZERS["bert"]([record.text]))
    return make_examples([record], tokenizer, Recipe(max_length=16), Ledger()).examples


def test_a_complete_text_teaches_its_windows_without_triples():
    counts = [len(each.triples) for each in examples(Record(TEXT, (triple("Ann", "New York"),)))]
    assert counts[0] == 1 and counts.count(0) >= 3


@pytest.mark.parametrize(
    ("lost", "partial"),
    [((), True), ((triple("Ann", "Rome"),), False), ((triple("Ann", "Bo"),), False)],
    ids=["marked", "not in the text", "fits no window"],
)
def test_a_partial_text_teaches_only_its_windows_with_triples(lost, partial):
    record = Record(TEXT, (triple("Ann", "New York"), *lost), partial=partial)
    assert [len(each.triples) for each in examples(record)] == [1]


def test_a_name_does_not_match_a_letter_without_its_accent():
    assert mentions.find_mentions("Romé", "Rome") == []


def test_a_text_is_searched_twice_at_most_however_many_labels_it_has(monkeypatch):
    searched = []
    search = mentions._search
    monkeypatch.setattr(mentions, "_search", lambda *given: searched.append(1) or search(*given))
    text = "".join(f"P{number} joined Tern\nBoats. " for number in range(200))
    record = Record(text, tuple(triple(f"P{number}", "Tern Boats") for number in range(200)))
    assert sum(len(each.triples) for each in examples(record)) >= 200
    assert len(searched) == 2


def test_a_run_of_the_first_release_finds_its_data_unchanged():
    ann = Entity("Ann", 0, 3, "PER", id=1)
    train = [
        Record("Ann saw Bo.", (Triple(ann, "r", Entity("Bo")),), entities=(ann,), partial=True)
    ]
    saved = "7a8a8360a568075c6bb5e7f224d33dd8005a5e03b4562c1560997321889d10b7"
    assert Corpus(train, [Record("Nothing.")], []).fingerprint() == saved
    assert Corpus(train, [Record("Nothing.", train[0].triples)], []).fingerprint() != saved
