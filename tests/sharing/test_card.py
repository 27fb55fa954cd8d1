"""A run's model card, and the copy of a run that is published."""

import argparse
import json
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

import triplekit
from triplekit import InputError
from triplekit.cli import share as share_command
from triplekit.data.datasets import find_split
from triplekit.data.reading import read_labelled
from triplekit.ledger import Ledger
from triplekit.sharing.card import render_card
from triplekit.storage import MODEL_FILES, RunFolder

RUNS = Path(__file__).parents[1] / "runs" / "version-1"
pytestmark = pytest.mark.usefixtures("without_fitting")


def train(relation="spouse", **options):
    """Every path, and the label that is lost, holds the word "secret"."""
    labels = [["Ann", relation, "Tom"], ["Ann", relation, "a secret"]]
    Path("secret.jsonl").write_text(json.dumps({"text": "Ann married Tom.", "triples": labels}))
    data = dict.fromkeys(("train", "dev", "test"), "secret.jsonl")
    return RunFolder(triplekit.train("tdeer", **{"out": "run", **data, **options})["run"])


def test_a_card_has_relations_scores_and_data():
    triplekit.train("tdeer", "demo", backbone="lstm", out="run")
    card = huggingface_hub.ModelCard.load("run/README.md")
    assert card.data.library_name == "triplekit"
    assert "trained on the dataset `demo`" in card.text
    rows = [line.replace(" ", "") for line in card.text.splitlines()]
    assert "|`located_in`|" in rows
    assert "|dev|||100.0|" in rows
    records = read_labelled(find_split("demo", "train"), Ledger())
    assert f"|train|{len(records):,}|{sum(len(each.triples) for each in records):,}|" in rows


def test_a_card_has_each_relations_test_score_and_the_datasets_terms():
    config = RunFolder(RUNS / "tdeer").read_config()
    config.training["sources"] = {"dataset": "webnlg", "train": None, "dev": None, "test": None}
    config.training["backbone"] = "lab/encoder@v1"
    score = {"precision": 0.5, "recall": 0.25, "f1": 1 / 3, "gold": 1200}
    metrics = {"test": score | {"by_relation": {"spouse": score}}}
    card = huggingface_hub.ModelCard(render_card(config, metrics))
    assert card.data.base_model == "lab/encoder"
    assert "CC BY-NC-SA" in card.text
    assert "|`spouse`|1,200|50.0|25.0|33.3|" in card.text.replace(" ", "")


def test_a_dataset_is_not_credited_with_the_users_data():
    run = train(backbone="lstm", dataset="demo")
    assert "demo" not in run.card_path.read_text()


def test_a_relations_name_stays_text():
    run = train("<b>|`x`\n# y", backbone="lstm")
    assert r"| `` <b>\|`x` # y `` |" in run.card_path.read_text()


@pytest.mark.parametrize("start", ["backbone", "init_from", "word_vectors"])
def test_nothing_private_is_in_the_card_or_the_copy(start, tiny_backbone, tmp_path):
    Path("secret.json").write_text('["spouse"]')
    Path("secret.vec").write_text("Ann 0.1 0.2\n")
    options = {
        "backbone": {"backbone": shutil.copytree(tiny_backbone, "secret-encoder")},
        "init_from": {"init_from": shutil.copytree(RUNS / "tdeer", "secret-run")},
        "word_vectors": {"backbone": "lstm", "word_vectors": "secret.vec"},
    }
    run = train(relations="secret.json", **options[start])
    Path("run/notes.txt").write_text("secret")
    assert "secret" in run.config_path.read_text()

    copy = triplekit.share("run", "public")
    assert {path.name for path in copy.iterdir()} == {*MODEL_FILES, "README.md"}
    for path in (run.card_path, *copy.iterdir()):
        assert b"secret" not in path.read_bytes(), path
        assert bytes(tmp_path) not in path.read_bytes(), path
    RunFolder(copy).read_config(for_training=True)


def test_a_card_is_replaced_with_its_run_and_shared_with_its_additions():
    run = train(backbone="lstm")
    train("partner", backbone="lstm", overwrite=True)
    card = run.card_path.read_text()
    assert "partner" in card and "spouse" not in card
    run.card_path.write_text(card + "Licence: MIT")
    train("partner", backbone="lstm", resume=True)
    assert (triplekit.share("run", "public") / "README.md").read_text() == card + "Licence: MIT"


def test_the_users_own_readme_is_neither_replaced_nor_shared():
    Path("run").mkdir()
    Path("run/README.md").write_text("My notes")
    train(backbone="lstm")
    train(backbone="lstm", overwrite=True)
    assert Path("run/README.md").read_text() == "My notes"
    card = (triplekit.share("run", "public") / "README.md").read_text()
    assert "`spouse`" in card and "My notes" not in card


def test_a_released_run_is_shared_whole_with_a_card(model):
    parser = argparse.ArgumentParser()
    share_command.add_arguments(parser)
    share_command.run(parser.parse_args([str(RUNS / model), "--out", "public"]))
    original = RunFolder(RUNS / model).snapshot()
    copy = RunFolder("public").snapshot()
    np.testing.assert_equal(dict(copy.weights), dict(original.weights))
    assert copy.tokenizer.backend.to_str() == original.tokenizer.backend.to_str()
    assert vars(copy.config) | {"training": None} == vars(original.config) | {"training": None}
    assert "No scores were kept" in Path("public/README.md").read_text()


def test_a_copy_replaces_only_a_copy_and_only_when_asked():
    train(backbone="lstm")
    triplekit.share("run", "public")
    with pytest.raises(InputError, match="--overwrite"):
        triplekit.share("run", "public")
    triplekit.share("run", "public", overwrite=True)
    with pytest.raises(InputError, match="would replace the input"):
        triplekit.share("run", "run", overwrite=True)
    with pytest.raises(InputError, match="holds other files"):
        triplekit.share("public", "run", overwrite=True)
