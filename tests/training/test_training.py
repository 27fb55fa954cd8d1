import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator
from tiny_backbone import TOKENIZERS, write_backbone

import triplekit
from triplekit import Entity, Extractor, InputError, Record, Triple
from triplekit.data.datasets import find_split
from triplekit.data.reading import read_labelled
from triplekit.data.writing import json_line
from triplekit.hardware import Device
from triplekit.ledger import Ledger
from triplekit.recipe import default_backbone
from triplekit.storage import RunFolder, read_arrays
from triplekit.training.checkpoint import Diverged

RUN_PY = Path(__file__).parents[2] / "run.py"
# Trains as the command does, and sends itself a signal in the middle of the second epoch.
STOPPED = f"""
import os, sys
sys.path[:0] = [{str(RUN_PY.parent)!r}, {str(RUN_PY.parent / "common")!r}]
from triplekit.cli.main import main
from triplekit.runtime import start_tensorflow
start_tensorflow()
from triplekit.training.checkpoint import Checkpoint
def stop(self, batch, logs=None):
    if self.progress.step == 7:
        os.kill(os.getpid(), int(sys.argv[1]))
Checkpoint.on_train_batch_begin = stop
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(scope="module")
def quick(tiny_backbone, hard_spans_path):
    """Five steps in an epoch, and no time spent on compiling."""
    data = {"train": hard_spans_path, "dev": hard_spans_path, "backbone": tiny_backbone}
    return {**data, "model": "onerel", "epochs": 3, "batch_size": 4, "xla": False}


@pytest.fixture(scope="module")
def unbroken(quick, tmp_path_factory):
    return RunFolder(triplekit.train(**quick, out=tmp_path_factory.mktemp("unbroken"))["run"])


def weights(run):
    return dict(read_arrays(RunFolder(run).weights_path))


@pytest.mark.parametrize(
    ("stop", "interval", "step"), [(signal.SIGKILL, 0, 7), (signal.SIGINT, 240, 8)]
)
def test_a_run_stopped_in_mid_epoch_resumes_to_the_same_weights(
    quick, unbroken, tmp_path, stop, interval, step
):
    flags = [
        f"--{name.replace('_', '-')}={value}" for name, value in quick.items() if name != "xla"
    ]
    flags += ["--no-xla", f"--checkpoint-seconds={interval}", f"--out={tmp_path}"]
    stopped = subprocess.run(
        [sys.executable, "-c", STOPPED, str(int(stop)), "train", *flags],
        capture_output=True,
        text=True,
    )
    assert stopped.returncode in (-signal.SIGKILL, 130), stopped.stderr
    assert (
        "Traceback" not in stopped.stderr
        and "absl" not in stopped.stderr
        and "oneDNN" not in stopped.stderr
    )
    assert (
        json.loads(dict(read_arrays(tmp_path / "checkpoint.safetensors"))["progress"].tobytes())[
            "step"
        ]
        == step
    )

    resumed = triplekit.train(out=tmp_path, resume=True)
    assert resumed["history"] == unbroken.read_metrics()["history"]
    for name, array in weights(unbroken.path).items():
        np.testing.assert_allclose(weights(tmp_path)[name], array, atol=1e-4, err_msg=name)
    assert not (tmp_path / "checkpoint.safetensors").exists()


def test_nothing_is_overwritten_unasked(quick, unbroken, tmp_path):
    before = unbroken.weights_path.read_bytes()
    with pytest.raises(InputError, match="holds a run"):
        triplekit.train(**quick, out=unbroken.path)
    assert triplekit.train(**quick, out=unbroken.path, resume=True)["finished"]
    with pytest.raises(InputError, match="started with --epochs 3, not 9"):
        triplekit.train(**quick | {"epochs": 9}, out=unbroken.path, resume=True)
    with pytest.raises(InputError, match="no such file|not exist|no file|No such"):
        triplekit.train(
            **quick | {"train": tmp_path / "missing.jsonl"}, out=unbroken.path, overwrite=True
        )
    with pytest.raises(InputError, match="files that a run would replace"):
        triplekit.train(**quick, out=quick["backbone"], overwrite=True)
    assert unbroken.weights_path.read_bytes() == before


def test_resuming_on_other_data_is_refused(quick, unbroken, tmp_path):
    (tmp_path / "less.jsonl").write_bytes(quick["train"].read_bytes().split(b"\n", 1)[1])
    with pytest.raises(InputError, match="data is not what"):
        triplekit.train(
            **quick | {"train": tmp_path / "less.jsonl"}, out=unbroken.path, resume=True
        )


def test_a_loss_that_is_not_a_number_stops_the_run_and_keeps_the_best_model(
    quick, tmp_path, monkeypatch
):
    def spoil(callback, batch, logs=None):
        if callback.progress.step == 7:
            variable = callback.model.trainable_weights[-1]
            variable.assign(np.full(variable.shape, np.nan))

    monkeypatch.setattr("triplekit.training.checkpoint.Checkpoint.on_train_batch_begin", spoil)
    with pytest.raises(Diverged, match="at step 8"):
        triplekit.train(**quick, out=tmp_path)
    assert RunFolder(tmp_path).read_metrics()["best_epoch"] == 1
    assert all(np.isfinite(array).all() for array in weights(tmp_path).values())


def test_tensorboard_gets_losses_rates_scores_settings_and_samples(model, fitted_run):
    events = EventAccumulator(os.fspath(fitted_run(model) / "logs"))
    events.Reload()
    terms = {"tdeer": ["entity", "relation", "translation"], "onerel": ["horns", "screen"]}[model]
    assert set(events.Tags()["tensors"]) >= {
        *(f"train/{term}_loss" for term in terms),
        *("train/loss", "train/learning_rate", "throughput/tokens_per_second"),
        *(
            "dev/precision",
            "dev/recall",
            "dev/f1",
            "dev/extractions",
            "_hparams_/session_start_info",
        ),
    }
    assert (
        b"predicted  (Tom, spouse, Ann)"
        in events.Tensors("dev/extractions")[-1].tensor_proto.string_val[0]
    )


def test_validation_and_evaluate_agree_and_settings_are_recorded(
    model, fitted_run, hard_spans_path
):
    run = RunFolder(fitted_run(model))
    report = triplekit.evaluate(run.path, test=hard_spans_path)
    assert {name: report[name] for name in run.read_metrics()["dev"]} == run.read_metrics()["dev"]
    assert (report["seen"]["gold"], report["unseen"]["gold"]) == (report["gold"], 0)
    assert report["false_alarms"] == {"texts": 2, "texts_with_alarms": 0, "triples": 0}
    assert run.read_config().training["settings"]["learning_rate"] == 3e-3


def test_entity_types_are_learned_after_starting_from_a_run_with_other_relations(
    model, fitted_run, tmp_path
):
    tom, ann, rome = (
        Entity("Tom", type="PER"),
        Entity("Ann", type="PER"),
        Entity("Rome", type="LOC"),
    )
    records = [
        Record("Tom married Ann.", (Triple(tom, "spouse", ann),)),
        Record("Ann lives in Rome.", (Triple(ann, "home", rome),)),
    ]
    data = tmp_path / "typed.jsonl"
    data.write_text("".join(map(json_line, records * 400)))
    rates = {"learning_rate": 3e-3, "head_learning_rate": 3e-3}
    metrics = triplekit.train(
        model,
        train=data,
        dev=data,
        test=data,
        init_from=fitted_run(model),
        out=tmp_path / "run",
        epochs=1,
        **rates,
    )
    assert metrics["test"]["strict"]["f1"] == 1
    ((triple,),) = Extractor.load(tmp_path / "run").extract(["Ann lives in Rome."])
    assert (triple.subject.type, triple.relation, triple.object.type) == ("PER", "home", "LOC")


@pytest.mark.parametrize("family", [family for family in TOKENIZERS if family != "bert"])
def test_each_backbone_family_trains_and_reloads(family, quick, hard_spans, tmp_path):
    backbone = write_backbone(tmp_path / family, [record.text for record in hard_spans], family)
    triplekit.train(
        **quick | {"backbone": backbone, "epochs": 1}, pair_threshold=1e-6, out=tmp_path / "run"
    )
    text = "Zoë lives in São Tomé."
    (triples,) = Extractor.load(tmp_path / "run").extract([text], threshold=1e-6)
    assert triples
    assert all(
        text[slice(*entity.span)] == entity.text
        for t in triples
        for entity in (t.subject, t.object)
    )


def test_the_paper_recipe_trains_under_xla(model, quick, tmp_path):
    metrics = triplekit.train(
        **quick | {"model": model, "epochs": 1, "xla": True}, recipe="paper", out=tmp_path
    )
    config = RunFolder(tmp_path).read_config()
    assert (metrics["finished"], config.training["recipe"]) == (True, "paper")
    assert config.calibration.network_score(config.threshold) == pytest.approx(0.5, abs=0.01)
    assert config.model_config.hard_negatives == 0


def test_a_run_goes_from_a_cpu_to_a_float16_gpu_and_loads_in_float32(
    model, quick, tmp_path, monkeypatch, caplog
):
    def stop(callback, batch, logs=None):
        if callback.progress.step == 3:
            callback.save()
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("triplekit.training.checkpoint.Checkpoint.on_train_batch_begin", stop)
        triplekit.train(**quick | {"model": model, "epochs": 1}, out=tmp_path)
    old_gpu = Device("the GPU", is_gpu=True, narrow_precisions=())
    monkeypatch.setattr("triplekit.training.trainer.find_device", lambda: old_gpu)
    with caplog.at_level("INFO", "triplekit"):
        assert triplekit.train(out=tmp_path, resume=True, all_gpus=True)["finished"]
    assert "Resuming at step 3" in caplog.text
    assert "on the GPU, in mixed float16" in caplog.text
    assert {array.dtype.name for array in weights(tmp_path).values()} == {"float32"}
    assert triplekit.evaluate(tmp_path, test=quick["dev"])["gold"] == 21


def test_the_precisions_that_keep_dev_f1_are_recorded(model, fitted_run):
    scores = RunFolder(fitted_run(model)).read_config().precision_scores
    assert scores == {"float32": 1, "bfloat16": 1, "int8": 1}


def test_300_sentences_give_triples_within_three_epochs(model, corpora, tmp_path):
    records = read_labelled(find_split("webnlg", "train"), Ledger())[::16][:300]
    (tmp_path / "train.jsonl").write_text("".join(map(json_line, records)), encoding="utf-8")
    start_of_default_run = {
        "epochs": 3,
        "warmup_epochs": 1,
        "decay_epochs": 29,
        "backbone": default_backbone("demo"),
    }
    metrics = triplekit.train(
        model, train=tmp_path / "train.jsonl", out=tmp_path / "run", **start_of_default_run
    )
    assert metrics["dev"]["f1"] > 0
