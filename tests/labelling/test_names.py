import unicodedata

import pytest

from triplekit.labelling.names import NameMatcher, closest, longest


def decomposed(text):
    return unicodedata.normalize("NFD", text)


def found(text, *names):
    matcher = NameMatcher()
    for name in names:
        matcher.add(name, name)
    return [text[match.start : match.end] for match in longest(matcher.find_all(text))]


@pytest.mark.parametrize(
    ("name", "text", "written"),
    [
        ("Ann", "It is Ann's.", "Ann"),
        ("Rome", "A Rome-based firm", "Rome"),
        ("Oslo", "La ville d’Oslo", "Oslo"),
        ("Bergen", "In *Bergen*😍", "Bergen"),
        ("Fjordline", "By Fjordline™", "Fjordline"),
        ("C++", "In C++, yes", "C++"),
        ("Rome", "ROME (AP)", "ROME"),
        ("NEW YORK", "In New York", "New York"),
        ("new york", "In New York", "New York"),
        ("New York", "she lives in new york", "new york"),
        ("NATO", "In Nato", "Nato"),
        ("Straße", "DIE STRASSE", "STRASSE"),
        ("José", decomposed("Ask José."), decomposed("José")),
        (decomposed("José"), "Ask José.", "José"),
        ("서울", decomposed("서울에 산다"), decomposed("서울")),
        ("Pfizer", "At Pﬁzer", "Pﬁzer"),
        ("IBM", "在ＩＢＭ工作", "ＩＢＭ"),
        ("O'Brien", "Ask O’Brien", "O’Brien"),
        ("Rolls-Royce", "At Rolls‑Royce", "Rolls‑Royce"),
        ("Rolls-Royce", "At Rolls-\nRoyce", "Rolls-\nRoyce"),
        ("Ann Lee", "Ask Ann\r\n  Lee", "Ann\r\n  Lee"),
        ("Ann  Lee", "Ask Ann\u00a0Lee", "Ann\u00a0Lee"),
        ("Bergen", "In Ber-\ngen", "Ber-\ngen"),
        ("Bergen", "In Ber\u00adgen", "Ber\u00adgen"),
        ("Bergen", "In \u200eBergen\u200e.", "Bergen"),
        ("Paris, Texas", "In Paris , Texas .", "Paris , Texas"),
        ("北京", "他住在北京。", "北京"),
        ("北京", "他住在北\n京。", "北\n京"),
        ("インド", "彼はインドに住む", "インド"),
        ("ガス", "ｶﾞｽの会社", "ｶﾞｽ"),
        ("서울", "서울에 산다", "서울"),
        ("กรุงเทพ", "เขาอยู่ที่กรุงเทพมานาน", "กรุงเทพ"),
        ("भारत", "वह भारत में है", "भारत"),
    ],
)
def test_a_name_is_found_as_people_write_it(name, text, written):
    assert found(text, name) == [written]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Ann", "The Annual of JoAnn"),
        ("Rome", decomposed("Romé")),
        ("Jose", "José"),
        ("Ber", "In Ber-\ngen"),
        ("Ber", "In Ber\u00adgen"),
        ("Brien", "O'Brien"),
        ("Don", "Don't go"),
        ("3", "It is 3.5 or 13"),
        ("Apple", "An apple"),
        ("The Who", "Ask the who and why"),
        ("WHO", "Who is it?"),
        ("Ann Lee", "Ask Ann\n \nLee"),
        ("インド", "インドネシアに住む"),
        ("भारत", "वह भारतीय है"),
        ("\u200b", "a\u200bb"),
    ],
)
def test_what_is_not_the_name(name, text):
    assert found(text, name) == []


def test_a_name_inside_a_longer_one_gives_way():
    names = ("York", "New York", "New York Times")
    assert found("The New York Times left New York for York", *names) == list(reversed(names))
    assert found("北京大学在北京", "北京", "北京大学") == ["北京大学", "北京"]


def test_the_beginning_of_a_longer_name_hides_nothing():
    assert found("New York Post", "York", "New York Times") == ["York"]


def test_the_closest_pair_keeps_its_direction():
    assert closest([(0, 3), (30, 33)], [(20, 25)]) == ((30, 33), (20, 25))
    assert closest([(0, 3)], [(0, 3)]) is None
