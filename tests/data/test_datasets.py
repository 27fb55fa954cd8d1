import logging
import os
from pathlib import Path

import pytest

from triplekit.data import download
from triplekit.data.corpora import CORPORA
from triplekit.data.datasets import NAMES, SPLITS, data_home, find_split
from triplekit.errors import InputError

REAL_DATA = os.environ.get("TRIPLEKIT_DATA")


@pytest.fixture(autouse=True)
def _no_downloads(monkeypatch, tmp_path):
    monkeypatch.setattr(
        download, "download", lambda remote, path: pytest.fail(f"tried to download {path}")
    )
    monkeypatch.setenv("TRIPLEKIT_DATA", str(tmp_path / "home"))


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("[]")


@pytest.mark.parametrize(
    "names",
    [
        ("train_triples.json", "dev_triples.json", "test_triples.json"),
        ("train.jsonl", "validation.jsonl", "test.jsonl"),
        ("Training Set.CSV", "Val.tsv", "TEST.csv"),
        ("conll04_train.json", "conll04_dev.json", "conll04_test.json"),
        ("train.json.zst", "dev.csv.BZ2", "test.jsonl.gz"),
        ("train_revised.json", "dev_revised.json", "test.parquet"),
        ("train/a.ann", "valid/a.ann", "test/a.ann"),
    ],
)
def test_a_folders_splits_are_known_by_name(tmp_path, names):
    make(tmp_path, *names, "rel2id.json", "test_predictions.jsonl", "latest.json", "train.py")
    make(tmp_path, "._train.json", "~$test.csv", "x_train_dev.json")
    for dataset in (tmp_path, str(tmp_path)):
        assert [find_split(dataset, split) for split in SPLITS] == [
            tmp_path / Path(name).parts[0] for name in names
        ]


def test_a_folder_may_lack_a_split(tmp_path):
    make(tmp_path, "train.jsonl")
    assert find_split(tmp_path, "dev") is None


@pytest.mark.parametrize("name", ["test.xlsx", "test1.jsonl", "test-00000-of-00001.parquet"])
def test_a_file_that_is_nearly_a_split_is_named(name, tmp_path, caplog):
    make(tmp_path, name, "latest.json")
    assert find_split(tmp_path, "test") is None
    assert f"{name} is not taken as the test split" in caplog.text
    assert "latest" not in caplog.text


def test_two_files_for_one_split_are_an_error_by_name_as_by_folder():
    folder = data_home() / "nyt"
    make(folder, "dev_triples.json", "valid.json")
    for dataset in ("nyt", folder):
        with pytest.raises(InputError, match="one dev split: dev_triples.json, valid.json"):
            find_split(dataset, "dev")


@pytest.mark.parametrize("name", ["nty", ""])
def test_an_unknown_name_lists_the_known_ones(name):
    with pytest.raises(
        InputError, match="nyt, nyt_star, nyt11_hrl, webnlg, webnlg_star, conll04, redocred, demo"
    ):
        find_split(name, "train")


def test_a_file_is_not_a_dataset(tmp_path):
    make(tmp_path, "train.jsonl")
    with pytest.raises(InputError, match="is a file.*--train"):
        find_split(tmp_path / "train.jsonl", "train")


@pytest.mark.parametrize("file_name", ["test_triples.json", "test.json", "test.jsonl.gz"])
def test_a_file_that_is_there_is_used_as_it_is(file_name):
    make(data_home() / "nyt", file_name)
    assert find_split("nyt", "test") == data_home() / "nyt" / file_name
    assert [path.name for path in (data_home() / "nyt").iterdir()] == [file_name]


def test_a_name_wins_over_a_folder_with_a_warning(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    make(tmp_path, "demo/train.jsonl")
    with caplog.at_level(logging.WARNING):
        assert find_split("demo", "train").parent.parent.name == "data"
    assert "./demo" in caplog.text
    assert (
        find_split("./demo", "train")
        == find_split(Path("demo"), "train")
        == Path("demo/train.jsonl")
    )


def test_the_default_home_is_the_users_cache(monkeypatch):
    monkeypatch.delenv("TRIPLEKIT_DATA")
    assert data_home().is_absolute() and "triplekit" in data_home().parts


@pytest.mark.skipif(not REAL_DATA, reason="TRIPLEKIT_DATA is not set")
@pytest.mark.parametrize("name", [name for name in NAMES if name != "demo"])
@pytest.mark.parametrize("split", SPLITS)
def test_the_pinned_checksums_are_those_of_the_corpora(name, split):
    path = Path(REAL_DATA, name, CORPORA[name].file_name.format(split))
    if not path.exists():
        pytest.skip(f"{path} is absent")
    assert download.Remote("", CORPORA[name].checksums[split]).matches(path)


@pytest.mark.skipif(not REAL_DATA, reason="TRIPLEKIT_DATA is not set")
def test_the_pinned_checksum_of_redocred_is_that_of_its_test_split():
    path = Path(REAL_DATA, "redocred_sample", CORPORA["redocred"].file_name.format("test"))
    if not path.exists():
        pytest.skip(f"{path} is absent")
    assert download.Remote("", CORPORA["redocred"].checksums["test"]).matches(path)
