"""Revisions and downloads, against a stand-in for the hub's client."""

import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest

from triplekit import InputError
from triplekit.backbones import checkpoint, pretrained
from triplekit.backbones.building import load_backbone
from triplekit.training.corpus import Sources
from triplekit.training.plan import Request, plan_new_run
from triplekit.training.starting import starting_network

CHECKPOINTS = Path(__file__).parent.parent / "checkpoints"
FIRST = "1" * 40
SECOND = "2" * 40


class Hub:
    """One repository, and the cache that the client fills from it."""

    def __init__(self, cache):
        self.cache = cache / "models--lab--encoder"
        self.commits = {
            FIRST: CHECKPOINTS / "bert-first-pickle",
            SECOND: CHECKPOINTS / "bert-without-pooler",
        }
        self.branches = {"main": SECOND, "v1": FIRST}
        self.requests = 0

    def snapshot_download(self, repository, revision, allow_patterns):
        self.requests += 1
        revision = revision or "main"
        commit = self.branches.get(revision, revision)
        if commit not in self.commits:
            raise OSError("Revision Not Found")
        folder = self.cache / "snapshots" / commit
        folder.mkdir(parents=True, exist_ok=True)
        (self.cache / "refs").mkdir(exist_ok=True)
        (self.cache / "refs" / revision).write_text(commit)
        for file in self.commits[commit].iterdir():
            if file.name in allow_patterns:
                shutil.copy(file, folder)
        return str(folder)


def start_a_new_process():
    checkpoint._snapshot.cache_clear()
    checkpoint._download.cache_clear()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    hub = Hub(tmp_path)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", hub.snapshot_download)
    start_a_new_process()
    yield hub
    start_a_new_process()


def plan(backbone):
    return plan_new_run(Request("tdeer", Sources("demo"), backbone, None, None, {}))


@pytest.mark.parametrize(("suffix", "commit"), [("", SECOND), ("@v1", FIRST), (f"@{FIRST}", FIRST)])
def test_a_run_records_the_commit(suffix, commit, hub):
    training = plan(f"lab/encoder{suffix}").config.training
    assert training["backbone"] == f"lab/encoder{suffix}"
    assert training["backbone_revision"] == commit
    assert not list(hub.cache.rglob("*model.*"))


def test_the_weights_are_those_of_the_recorded_commit(hub):
    planned = plan("lab/encoder@v1")
    hub.branches["v1"] = SECOND
    start_a_new_process()
    backbone = starting_network(planned, has_checkpoint=False).backbone
    first = load_backbone(str(hub.commits[FIRST]), 0.0)
    np.testing.assert_array_equal(
        backbone.token_embedding.embeddings, first.token_embedding.embeddings
    )


def test_a_cached_backbone_needs_no_network_until_a_branch_is_named(hub):
    load_backbone("lab/encoder", 0.0)
    hub.branches["main"] = FIRST
    hub.requests = 0
    start_a_new_process()
    pretrained.load_tokenizer("lab/encoder")
    load_backbone("lab/encoder", 0.0)
    assert hub.requests == 0
    assert checkpoint.find_checkpoint("lab/encoder@main").revision == FIRST


def test_an_unknown_revision_is_named(hub):
    with pytest.raises(InputError, match="lab/encoder@v9 .* Revision Not Found"):
        pretrained.describe("lab/encoder@v9")


def test_a_folder_has_no_revision_but_may_have_an_at_sign(hub, tmp_path):
    folder = shutil.copytree(hub.commits[SECOND], tmp_path / "encoder@best")
    assert plan(str(folder)).config.training["backbone_revision"] is None
    with pytest.raises(InputError, match="is a folder, which has no revisions"):
        pretrained.describe(f"{hub.commits[SECOND]}@main")
