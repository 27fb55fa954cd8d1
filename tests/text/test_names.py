from dataclasses import replace

import numpy as np
import pytest

from triplekit.text.names import NameRules
from triplekit.text.operations import NUMPY, as_strings


def span(text, name):
    return text.index(name), text.index(name) + len(name)


def rules_for(text, *facts):
    placed = {(span(text, s), relation, span(text, o)) for s, relation, o in facts}
    mentions = {each for subject, _, object_ in placed for each in (subject, object_)}
    return NameRules.for_labels([(text, mentions, placed)])


PLAIN = rules_for("Ann Lee lives in Rome.", ("Ann Lee", "home", "Rome"))


def tidied(rules, text, name):
    start, end = np.array([span(text, name)]).T
    start, end = rules.tidy(as_strings([text]), np.array([0]), start, end, NUMPY)
    return text[start[0] : end[0]]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("for Fjordline.", "Fjord", "Fjordline"),
        ("for AT&T.", "&T", "AT&T"),
        ("for AT&T.", "AT", "AT&T"),
        ('("Tern Boats"), too', '("Tern Boats"),', "Tern Boats"),
        ("Ann Lee (born 1950)", "Ann Lee (born", "Ann Lee"),
        (
            "Walter J. O'Neil-Smith, Inc.",
            "Walter J. O'Neil-Smith, Inc.",
            "Walter J. O'Neil-Smith, Inc.",
        ),
        ("生于杭州市", "杭州", "杭州"),
        ("a ( b", "(", ""),
        ("word " * 60, "word " * 59, ""),
    ],
)
def test_a_name_takes_the_form_that_the_labels_have(text, name, expected):
    assert tidied(PLAIN, text, name) == expected


def test_forms_that_the_labels_have_are_kept():
    text = "AIDS (journal) covers Hamburger"
    rules = rules_for(text, ("AIDS (journal)", "topic", "Hamburg"))
    assert rules == replace(PLAIN, whole_words=False, edge_marks=")", inner_marks="()")
    for name in ("AIDS (journal)", "Hamburg"):
        assert tidied(rules, text, name) == name


def test_a_relation_nests_only_if_its_own_labels_do():
    text = "Ann lives in Austin, Texas."
    facts = [("Ann", "home", "Austin, Texas"), ("Ann", "home", "Texas"), ("Ann", "likes", "Austin")]
    rules = rules_for(text, *facts)
    assert (rules.nested_relations, rules.nested_mentions) == (["home"], True)
    assert (PLAIN.nested_relations, PLAIN.nested_mentions) == ([], False)
