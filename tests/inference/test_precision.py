"""Which device is found, and which precision "auto" means there."""

import json
import os
import shutil
from pathlib import Path

import pytest

from triplekit import Entity, Record, Triple, hardware
from triplekit.hardware import Device
from triplekit.inference.opening import open_run
from triplekit.runtime import start_tensorflow
from triplekit.training.validation import keeps_accuracy

RELEASED_RUN = Path(__file__).parents[1] / "runs" / "version-1" / "tdeer"
ALL = {"float32": 0.9, "bfloat16": 0.9, "int8": 0.9}


@pytest.mark.parametrize(
    ("scores", "quick", "expected"),
    [
        (ALL, ("int8", "bfloat16"), "int8"),
        (ALL, ("bfloat16",), "bfloat16"),
        (ALL, (), "float32"),
        ({"float32": 0.9, "bfloat16": 0.9}, ("int8", "bfloat16"), "bfloat16"),
        (None, ("int8", "bfloat16"), "float32"),
    ],
)
def test_auto_is_the_quickest_that_kept_accuracy(scores, quick, expected, tmp_path, monkeypatch):
    config = shutil.copytree(RELEASED_RUN, tmp_path / "run") / "config.json"
    if scores:
        config.write_text(json.dumps(json.loads(config.read_text()) | {"precision_scores": scores}))
    monkeypatch.setattr("triplekit.inference.opening.find_device", lambda: Device("", False, quick))
    assert open_run(config.parent).precision == expected
    assert open_run(config.parent, "float32").precision == "float32"


@pytest.mark.parametrize(
    ("texts", "lost", "gained", "is_kept"),
    [
        (10_000, 40, 0, True),
        (10_000, 90, 0, False),
        (200, 5, 2, True),
        (200, 12, 6, False),
        (40, 2, 0, False),
    ],
)
def test_a_precision_is_kept_if_its_loss_is_small_or_chance(texts, lost, gained, is_kept):
    triple = Triple(Entity("a"), "r", Entity("b"))
    gold = [Record("a b", (triple,))] * texts
    exact = [[]] * gained + [[triple]] * (texts - gained)
    narrow = [[triple]] * (texts - lost) + [[]] * lost
    assert keeps_accuracy(gold, exact, narrow) == is_kept
    assert not keeps_accuracy(gold, [[]] * texts, [[]] * texts)


@pytest.fixture
def with_driver(tmp_path, monkeypatch):
    """Finds the device anew, on a machine where TensorFlow sees GPUs of these capabilities."""
    start_tensorflow()
    monkeypatch.setattr(hardware, "_DRIVER_FILES", (tmp_path,))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def find(*capabilities):
        gpus = [{"device_name": "G", "compute_capability": each} for each in capabilities]
        monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda kind: gpus)
        monkeypatch.setattr("tensorflow.config.experimental.get_device_details", lambda gpu: gpu)
        return hardware.find_device.__wrapped__()

    return find


def test_a_gpu_is_named_and_has_bfloat16_if_all_have(with_driver):
    assert with_driver((9, 0)) == Device("the GPU (G)", True, ("bfloat16",))
    assert not with_driver((9, 0), (7, 5)).has_bfloat16
    assert os.environ["TF_FORCE_GPU_ALLOW_GROWTH"] == "true"


def test_a_gpu_that_cannot_be_used_gets_a_fix_unless_it_was_hidden(
    with_driver, caplog, monkeypatch
):
    assert with_driver().name == "the CPU"
    assert 'pip install ".[gpu]"' in caplog.text
    caplog.clear()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert not with_driver().is_gpu and not caplog.text
