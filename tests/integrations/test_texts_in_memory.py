"""What `extract` takes as texts. Polars and Hugging Face datasets are in tests/extras."""

import itertools
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from triplekit import InputError, Record
from triplekit.inference.texts import checked_texts

TEXTS = ["Ann lives in Rome.", "", "Tom married Zoë."]


@pytest.mark.parametrize(
    "given",
    [
        tuple(TEXTS),
        np.array(TEXTS),
        dict(enumerate(TEXTS)).values(),
        pd.Series(TEXTS, index=[7, 0, 7]),
        pd.Series(TEXTS, dtype="category"),
        pd.DataFrame({"id": [3, 2, 1], "text": TEXTS, "body": "other", 0: 1}, index=[7, 0, 7]),
        pd.DataFrame({"title": "other", " Sentence": TEXTS}),
        pa.table({"id": [1, 2, 3], "content": TEXTS}),
        pa.chunked_array([TEXTS]),
        pa.array(TEXTS),
        [{"id": 1, "Text": text} for text in TEXTS],
        [Record(text) for text in TEXTS],
    ],
    ids=lambda given: type(given).__name__,
)
def test_each_form_gives_its_texts_in_order(given):
    assert list(checked_texts(given)) == TEXTS


def test_an_iterable_is_read_no_further_than_needed():
    numbers = itertools.count()
    texts = checked_texts({"text": str(number)} for number in numbers)
    assert [next(texts), next(texts), next(numbers)] == ["0", "1", 2]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"text": TEXTS}, r"A dict is no list of rows.*data\[key\]"),
        (Path("texts.txt"), "not a path"),
        (None, "A NoneType has no rows"),
        (pd.DataFrame({"title": TEXTS}), r"DataFrame has no column \"text\" among \['title'\]"),
        (pd.DataFrame(TEXTS), "DataFrame has no column"),
        (pd.DataFrame({"body": TEXTS, "abstract": TEXTS}), '"body" or "abstract"'),
        (pd.DataFrame([["a", "b"]], columns=["text", "text"]), "two columns of one name"),
        ([{"text": "a"}, {"title": "b"}], "Row 2 has no column"),
        (pd.Series(["a", None]), "Text 2 is missing"),
        (pd.Series(["a", None], dtype="string"), "Text 2 is missing"),
        (pa.table({"text": ["a", None]}), "Text 2 is missing"),
        (pd.Series([1990]), "Text 1 is of type int"),
        (duckdb.sql("SELECT 'a' AS text"), "is a query"),
    ],
)
def test_what_is_unclear_is_refused_by_name(given, message):
    with pytest.raises(InputError, match=message):
        list(checked_texts(given))
