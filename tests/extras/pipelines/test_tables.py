"""Hugging Face datasets and Polars tables, as texts and as labels."""

import pytest

import triplekit
from tests.sharing.conftest import without_fitting  # noqa: F401
from triplekit import InputError
from triplekit.inference.texts import checked_texts
from triplekit.storage import RunFolder

datasets = pytest.importorskip("datasets")
polars = pytest.importorskip("polars")

TEXTS = ["Ann lives in Rome.", "", "Tom married Zoë."]


def test_each_form_gives_its_texts_in_order():
    columns = {"id": [3, 2, 1], "sentence": TEXTS}
    dataset = datasets.Dataset.from_dict(columns)
    stream = dataset.to_iterable_dataset()
    frame = polars.DataFrame(columns)
    formatted = [dataset.with_format(name) for name in ("numpy", "pandas", "arrow")]
    for given in (dataset, dataset["sentence"], stream, stream.map(dict), frame, frame["sentence"]):
        assert list(checked_texts(given)) == TEXTS
    for given in formatted:
        assert list(checked_texts(given)) == TEXTS


def test_what_is_unclear_is_refused_by_name():
    dataset = datasets.Dataset.from_dict({"title": TEXTS})
    for given, message in [
        (dataset, 'The Dataset has no column "text"'),
        (datasets.DatasetDict(train=dataset), "A DatasetDict is no list of rows"),
        (polars.LazyFrame({"text": TEXTS}), "The LazyFrame is a query"),
        (polars.Series(["a", None]), "Text 2 is missing"),
    ]:
        with pytest.raises(InputError, match=message):
            list(checked_texts(given))


@pytest.mark.usefixtures("without_fitting")
def test_a_run_from_a_dataset_is_the_run_from_the_file(hard_spans, hard_spans_path):
    rows = [record.to_json() for record in hard_spans]
    dataset = datasets.Dataset.from_list(rows)
    forms = [
        {"train": hard_spans_path, "dev": hard_spans_path},
        {"dataset": datasets.DatasetDict(train=dataset, validation=dataset)},
        {"train": polars.DataFrame(rows), "dev": dataset.to_iterable_dataset()},
    ]
    fingerprints = set()
    for number, data in enumerate(forms):
        run = triplekit.train("tdeer", **data, backbone="lstm", out=f"run-{number}")["run"]
        fingerprints.add(RunFolder(run).read_config().training["data_fingerprint"])
    assert len(fingerprints) == 1
