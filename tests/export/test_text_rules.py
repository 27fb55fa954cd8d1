"""The rules about text must give the same in TensorFlow as in NumPy."""

import random

import numpy as np
import pytest
import tensorflow as tf

from triplekit.export.operations import GraphOperations
from triplekit.text.markup import plain_texts
from triplekit.text.names import NameRules
from triplekit.text.operations import NUMPY, as_strings
from triplekit.text.sentences import find_sentences
from triplekit.text.windows import Windowing

GRAPH = GraphOperations()
PARTS = [
    *["Ann", "lives in", "Rome", "She", "the", "Dr.", "J.", "Inc.", "U.S.", "é", "杭", "1.", "a)"],
    *["<p>", "</b>", "[", "](a.b)", "[1]", "**", "---", "From: ", " | ", "''", "😍", "™", "\ufdd0"],
    *"....,;:!?。()\"'*_`#>-•&²\t\r\xa0\u2028\x00",
    *[" "] * 25,
    *["\n"] * 8,
]


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    return ["".join(rng.choices(PARTS, k=rng.randrange(40))) for _ in range(3000)]


def listed(array):
    values = np.asarray(array).tolist()
    return [each.decode() if isinstance(each, bytes) else each for each in values]


def test_sentences_and_windows_are_the_same(texts):
    windowing = Windowing(24, whole_sentences=2, linked_sentences=3, whole_texts=True)
    results = []
    for ops, given in ((NUMPY, as_strings(texts)), (GRAPH, tf.constant(texts))):
        plain = plain_texts(given, ops)
        found = find_sentences(plain, ops)
        is_first = windowing.first_sentences(found.opens, found.end - found.start, ops)
        results.append([listed(each) for each in (plain, *found, is_first)])
    assert len(results[0][1]) > len(texts)
    for ours, theirs in zip(*results, strict=True):
        assert ours == theirs


def test_names_are_tidied_alike(texts):
    rules = NameRules(12, True, "(", "", [], False)
    texts = [text for text in texts if len(text) > 20]
    start = np.random.default_rng(0).integers(0, 10, len(texts))
    places = (np.arange(len(texts)), start, start + 10)
    ours = rules.tidy(as_strings(texts), *places, NUMPY)
    theirs = rules.tidy(tf.constant(texts), *map(tf.constant, places), GRAPH)
    assert list(map(listed, ours)) == list(map(listed, theirs))
