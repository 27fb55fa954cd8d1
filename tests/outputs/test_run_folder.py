import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.outputs import stand_in_trainer
from tests.outputs.stand_in_trainer import Trainer, save_model
from triplekit import InputError
from triplekit.cli.main import main
from triplekit.storage import RunFolder, read_arrays, write_arrays

VERSION_1 = Path(__file__).parents[1] / "runs" / "version-1"


@pytest.fixture
def train(tmp_path, hard_spans_path, monkeypatch, capsys):
    """Runs `train --out run`, and returns its status and all that it printed."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "triplekit.training.trainer", stand_in_trainer)
    monkeypatch.setattr("triplekit.training.job.start_tensorflow", lambda *_, **__: None)
    data = [f"--train={hard_spans_path}", f"--dev={hard_spans_path}"]

    def call(*words):
        status = main(["train", "--model=tdeer", "--backbone=lstm", "--out=run", *data, *words])
        return status, "".join(capsys.readouterr())

    return call


@pytest.fixture
def run(train):
    assert train()[0] == 0
    return RunFolder("run")


def files(folder):
    paths = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def edit(path, key, value):
    """Sets a dotted key of a JSON file, or with `...` removes it."""
    content = holder = json.loads(path.read_text())
    *parents, last = key.split(".")
    for parent in parents:
        holder = holder[parent]
    if value is ...:
        del holder[last]
    else:
        holder[last] = value
    path.write_text(json.dumps(content))


def test_overwriting_keeps_the_old_run_until_the_new_has_finished(train, run, monkeypatch):
    Path("run/logs/notes.txt").write_text("mine")
    Path("run/README.md").write_text("mine")
    run.weights_path.chmod(0o600)
    before = files("run")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(stand_in_trainer, "write_json", interrupt)
        status, printed = train("--overwrite", "--seed=1")
    assert status == 130 and "train --out run --resume" in printed
    assert before.items() <= files("run").items()

    assert train("--overwrite", "--epochs=0")[0] == 1  # A slip does not cost the successor.
    assert train("--resume")[0] == 0
    assert dict(run.snapshot().weights)["seed"] == 1
    assert files("run").keys() ^ before.keys() == {f"logs/events.out.tfevents.{n}" for n in (0, 1)}
    assert run.weights_path.stat().st_mode & 0o777 == 0o600


def test_a_finished_run_without_metrics_is_not_trained_again(train, run, monkeypatch):
    run.metrics_path.unlink()
    before = files("run")
    monkeypatch.delattr(Trainer, "fit")
    status, printed = train("--resume")
    assert status == 0 and "already finished" in printed
    assert files("run") == before


def test_a_run_that_lost_its_checkpoint_is_not_trained_again(train, run):
    edit(run.metrics_path, "finished", False)
    before = files("run")
    status, printed = train("--resume")
    assert status == 1 and "checkpoint.safetensors is missing" in printed
    assert files("run") == before


def test_an_unfinished_run_of_version_1_resumes(train, run):
    edit(run.config_path, "format_version", 1)
    edit(run.config_path, "precision_scores", ...)
    edit(run.metrics_path, "finished", False)
    run.checkpoint_path.touch()
    assert train("--resume")[0] == 0
    assert run.read_metrics()["finished"] and not run.checkpoint_path.exists()


def test_a_mistake_leaves_no_folder(train):
    assert train("--epochs=0", "--out=runs/new")[0] == 1
    assert "not a .h5 file" in train("--out=model.h5")[1]
    assert not list(Path().iterdir())


def test_arrays_come_from_one_version_of_their_file(tmp_path):
    path = tmp_path / "weights.safetensors"
    write_arrays(path, {"a": np.array(1), "b": np.array(1)})
    arrays = read_arrays(path)
    assert next(arrays) == ("a", 1)
    write_arrays(path, {"a": np.array(2), "b": np.array(2)})
    assert list(arrays) == [("b", 1)]


@pytest.mark.parametrize("step", ["read_tokenizer", "require_weights"])
def test_a_snapshot_s_threshold_is_that_of_its_weights(step, run, monkeypatch):
    config = run.read_config()

    def save_first(self):
        monkeypatch.setattr(RunFolder, step, real)
        save_model(run, config, 0, 0.5)
        return real(self)

    real = getattr(RunFolder, step)
    monkeypatch.setattr(RunFolder, step, save_first)
    snapshot = run.snapshot()
    save_model(run, config, 0, 0.75)
    assert snapshot.config.threshold == dict(snapshot.weights)["threshold"] == 0.5


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"finished": tr',
        b"\xff",
        b"[]",
        b'{"finished": true}',
        b'{"finished": true, "best_epoch": 1, "dev": {"f1": "high"}}',
        b'{"finished": true, "best_epoch": 1, "dev": {"f1": 1}, "test": {}}',
    ],
)
def test_damaged_metrics_are_named(content, train, run):
    run.metrics_path.write_bytes(content)
    status, printed = train("--resume")
    assert status == 1 and "metrics.json is damaged" in printed and "remove it" in printed


@pytest.mark.parametrize(
    ("key", "value"),
    [
        *(("threshold", value) for value in (50, 0, -1, "0.5", None, True, float("nan"), ...)),
        *(("relations", value) for value in ([], "spouse", ["a", "a"], [1])),
        ("format_version", "2"),
        ("model", "casrel"),
        ("treshold", 0.5),
        ("entity_types", None),
        ("model_config", []),
        ("model_config.key_dim", True),
        ("model_config.attention", "other"),
        ("model_config.other", 1),
        ("backbone.family", "gpt2"),
        ("backbone.num_layers", "12"),
        ("backbone.hidden_dim", ...),
        ("backbone.num_heads", 64),
        ("backbone.layer_norm_epsilon", "small"),
        ("backbone.other", 1),
        ("windowing.max_length", 2),
        ("windowing.max_length", 9000),
        ("windowing.whole_sentences", 0),
        ("precision_scores", [1]),
        ("training.sources", None),
        ("training.sources.train", 7),
        ("training.data_fingerprint", ...),
        ("training.settings.epochs", None),
        ("training.settings.seed", "one"),
    ],
)
def test_an_edited_value_is_named(key, value, tmp_path):
    path = Path(shutil.copy(VERSION_1 / "tdeer" / "config.json", tmp_path))
    edit(path, key, value)
    with pytest.raises(InputError, match=rf"config\.json cannot be read .*{key}"):
        RunFolder(tmp_path).read_config(for_training=True)


def test_commands_check_the_values_that_they_use(train, run):
    edit(run.config_path, "training.settings.epochs", "ten")
    for words in (["--resume"], ["--init-from=run", "--out=other"]):
        assert "training.settings.epochs takes a value of type int" in train(*words)[1]
    edit(run.config_path, "threshold", 50)
    assert train("--overwrite")[0] == 0


@pytest.mark.parametrize("name", ["tdeer", "onerel"])
def test_version_1_passes_every_check(name):
    assert RunFolder(VERSION_1 / name).read_config(for_training=True).precision_scores == {}
