from triplekit.data.flat import COLUMNS, flat_rows
from triplekit.records import Entity, Record, Triple

TEXT = "Staff\n\nAnn lives in Rome. She married Tom. It rained."


def entity(name, type=None):
    return Entity(name, TEXT.index(name), TEXT.index(name) + len(name), type)


def test_a_row_has_its_sentence_and_page():
    triple = Triple(entity("Ann", "PER"), "residence", entity("Rome", "LOC"), 0.9)
    (row,) = flat_rows([Record(TEXT, (triple,), 7, pages=(0, 7, 7, 20))])
    assert list(row) == list(COLUMNS)
    assert list(row.values()) == [
        *("7", "Ann", "residence", "Rome", 0.9, "Ann lives in Rome.", 3),
        *("PER", "LOC", 7, 10, 20, 24, 7),
    ]
    assert all(type(row[name]) is kind for name, kind in COLUMNS.items())


def test_a_triple_across_sentences_gets_them_all():
    (row,) = flat_rows([Record(TEXT, (Triple(entity("Tom"), "spouse", entity("Ann")),))])
    assert row["sentence"] == "Ann lives in Rome. She married Tom."
    assert (row["id"], row["page"]) == (None, None)


def test_a_triple_without_offsets_keeps_its_row():
    (row,) = flat_rows([Record(TEXT, (Triple(Entity("Bo"), "spouse", entity("Ann")),))])
    assert (row["subject"], row["sentence"]) == ("Bo", None)
