"""What `train` and `evaluate` take as labelled data."""

import io
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest

import triplekit
from tests.sharing.conftest import without_fitting  # noqa: F401
from triplekit import InputError
from triplekit.data.reading import read_labelled
from triplekit.inference.results import Triples
from triplekit.integrations.labelled import as_files
from triplekit.ledger import Ledger
from triplekit.storage import RunFolder

pytestmark = pytest.mark.usefixtures("without_fitting")


def read(data):
    with as_files({"train": data}) as paths:
        return read_labelled(paths["train"], Ledger())


def frame_of(records):
    return pd.DataFrame([record.to_json() for record in records])


@pytest.mark.parametrize(
    "form",
    [
        iter,
        frame_of,
        lambda records: [record.to_json() for record in records],
        lambda records: pa.Table.from_pandas(frame_of(records)),
        lambda records: pd.read_parquet(io.BytesIO(frame_of(records).to_parquet())),
    ],
    ids=["records", "pandas", "dictionaries", "arrow", "pandas from parquet"],
)
def test_each_form_gives_the_records_of_the_file(form, hard_spans):
    assert read(form(hard_spans)) == hard_spans


def test_results_and_triples_in_a_column_are_labels(hard_spans):
    expected = [record.triples for record in hard_spans]
    results = [Triples(record.triples, record.text) for record in hard_spans]
    frame = pd.DataFrame({"text": [record.text for record in hard_spans], "triples": results})
    assert [record.triples for record in read(results)] == expected
    assert [record.triples for record in read(frame)] == expected


def test_a_table_with_one_triple_a_row_keeps_gaps_and_numbers():
    text = 'Ann, "the Bold",\nwas born in 1990 and wed in 2020.'
    frame = pd.DataFrame(
        [[text, "Ann", "born", 1990], ["Nothing.", None, None, None], [text, "Ann", "wed", 2020]],
        columns=["Sentence", "head", "relation", "tail"],
    )
    first, second = read(frame)
    assert first.text == text
    assert list(map(str, first.triples)) == ["(Ann, born, 1990)", "(Ann, wed, 2020)"]
    assert (second.text, second.triples) == ("Nothing.", ())


def test_a_run_from_memory_is_the_run_from_the_file(hard_spans, hard_spans_path):
    frame = frame_of(hard_spans)
    files = {"train": hard_spans_path, "dev": hard_spans_path}
    runs = [
        triplekit.train("tdeer", **files, backbone="lstm"),
        triplekit.train("tdeer", train=frame, dev=frame, backbone="lstm"),
        triplekit.train("tdeer", {"train": frame, "validation": frame}, backbone="lstm", out="b"),
    ]
    trainings = [RunFolder(run["run"]).read_config().training for run in runs]
    assert len({training["data_fingerprint"] for training in trainings}) == 1

    triplekit.train("tdeer", train=frame, dev=frame, out="b", resume=True)
    with pytest.raises(InputError, match="data that was in memory"):
        triplekit.train(out="b", resume=True)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pd.DataFrame(), "The train DataFrame has no rows"),
        (pd.Series(["Ann lives in Rome."]), "Row 1 of the train Series is of type str"),
        (["a.jsonl", "b.jsonl"], "Row 1 of the train list is of type str"),
        (pd.DataFrame({"text": ["a", None], "triples": [[], []]}), 'line 2: "text" is missing'),
        (pd.DataFrame({"title": ["a"]}), r"^train-DataFrame.jsonl, line 1: no known format.*title"),
        ({"text": ["a"], "triples": [[]]}, "Cannot tell which split 'text' of the dict is"),
        (3, "int has no rows"),
    ],
)
def test_what_is_unclear_is_refused_by_name(data, message):
    with pytest.raises(InputError, match=message):
        triplekit.train("tdeer", data, backbone="lstm", out="run")
    assert not list(Path().iterdir())


def test_evaluate_needs_a_test_split(hard_spans):
    with pytest.raises(InputError, match="The dict has no test split"):
        triplekit.evaluate("run", {"train": hard_spans})
