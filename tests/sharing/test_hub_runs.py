"""Opening a run by its hf:// address, with the real client and a stand-in for the hub."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.test_docs import ROOT, blocks
from triplekit import InputError
from triplekit.cli.main import main
from triplekit.inference.opening import open_run
from triplekit.storage import MODEL_FILES, RunFolder

RUNS = Path(__file__).parents[1] / "runs" / "version-1"
ADDRESS = "hf://ann/relations"


def files_of(model, prefix=""):
    return {prefix + name: (RUNS / model / name).read_bytes() for name in MODEL_FILES}


def test_a_revision_chooses_the_model(hub):
    first = hub.commit(files_of("onerel"), "v1")
    hub.commit(files_of("tdeer") | files_of("onerel", "small/"))
    assert open_run(ADDRESS).config.model == "tdeer"
    for suffix in ("@v1", f"@{first}", "/small", "@main/small"):
        assert open_run(ADDRESS + suffix).config.model == "onerel"


def test_only_the_models_files_are_fetched(hub):
    others = ("setup.py", "model.pkl", "logs/config.json", ".incoming/config.json")
    hub.commit(files_of("tdeer") | dict.fromkeys(others, b"other"))
    open_run(ADDRESS)
    assert sorted(hub.downloads) == sorted(MODEL_FILES)


def test_a_branch_is_looked_up_again_and_a_commit_is_not(hub):
    first = hub.commit(files_of("tdeer"))
    open_run(ADDRESS)
    hub.commit(files_of("onerel"))
    assert open_run(ADDRESS).config.model == "onerel"
    hub.requests.clear()
    assert open_run(f"{ADDRESS}@{first}").config.model == "tdeer"
    assert not hub.requests


def test_the_cache_answers_when_the_hub_is_down(hub):
    hub.commit(files_of("tdeer"))
    open_run(ADDRESS)
    hub.shutdown()
    hub.server_close()
    assert open_run(ADDRESS).config.model == "tdeer"


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("hf://relations", "not a model's address"),
        ("hf://datasets/ann/relations", "not a model's address"),
        (f"{ADDRESS}/../..", "not a model's address"),
        ("hf://ann/other", "could not be fetched.*Repository Not Found"),
        (f"{ADDRESS}@v9", "could not be fetched.*Revision Not Found"),
        (f"{ADDRESS}@encoder", "is not a triplekit run"),
        (f"{ADDRESS}/nowhere", "is not a triplekit run"),
    ],
)
def test_a_wrong_address_is_named(address, message, hub):
    hub.commit(files_of("tdeer"))
    hub.commit({"config.json": b"{}", "model.safetensors": b""}, "encoder")
    with pytest.raises(InputError, match=message):
        open_run(address)


def test_init_from_records_the_commit(hub, without_fitting, hard_spans_path):
    commit = hub.commit(files_of("tdeer"))
    words = ["train", "--model=tdeer", f"--train={hard_spans_path}", f"--init-from={ADDRESS}"]
    assert main([*words, "--out=run"]) == 0
    run = RunFolder("run")
    started_from = run.read_config().training["init_from"]
    assert started_from.endswith(f"/ann/relations@{commit}")
    assert RunFolder(started_from).read_config().backbone == run.read_config().backbone
    assert started_from in run.card_path.read_text()
    assert main([*words, "--out=run", "--resume"]) == 0


def test_the_docs_example_uploads_a_run_and_opens_it(
    hub, hard_spans_path, tmp_path, monkeypatch, capsys
):
    page = ROOT / "docs" / "sharing.md"
    monkeypatch.chdir(tmp_path)
    shutil.copytree(RUNS / "tdeer", "runs/mine")
    write_copy, open_model = blocks(page, "python")
    exec(write_copy, {})

    (upload,) = [line for line in "".join(blocks(page, "sh")).splitlines() if "hf upload" in line]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    environment |= {"HF_ENDPOINT": hub.endpoint, "HF_HOME": "client", "HF_TOKEN": "test"}
    for feature in ("TELEMETRY", "UPDATE_CHECK", "XET"):
        environment[f"HF_HUB_DISABLE_{feature}"] = "1"
    program, *words = shlex.split(upload, comments=True)
    subprocess.run([Path(sys.executable).with_name(program), *words], env=environment, check=True)
    assert set(hub.commits[hub.branches["main"]]) == {*MODEL_FILES, "README.md"}

    names = {}
    exec(open_model, names)
    assert names["extractor"].relations == RunFolder("runs/mine").read_config().relations

    capsys.readouterr()
    assert main(["evaluate", ADDRESS, f"--test={hard_spans_path}", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["correct"] > 0
    assert "seen" not in report
