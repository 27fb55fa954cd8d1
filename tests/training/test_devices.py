import subprocess
import sys
from pathlib import Path

import numpy as np

import triplekit
from triplekit.storage import read_arrays

ROOT = Path(__file__).parents[2]
# Virtual devices can only be set up before TensorFlow first runs,
# so this needs a process of its own.
TWO_DEVICES = f"""
import sys
sys.path[:0] = [{str(ROOT)!r}, {str(ROOT / "common")!r}, {str(ROOT / "tests")!r}]
import tensorflow as tf
(cpu,) = tf.config.list_physical_devices("CPU")
tf.config.set_visible_devices([], "GPU")
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
"""
ON_TWO_DEVICES = f"""{TWO_DEVICES}
from triplekit.cli.main import main
sys.exit(main(sys.argv[1:]))
"""


def test_two_devices_train_as_one_does(tiny_backbone, hard_spans_path, tmp_path):
    """Each half of a batch has the whole batch's gradient.

    That is because every row is the same window, with nothing random.
    """
    (tmp_path / "train.jsonl").write_bytes(
        hard_spans_path.read_bytes().splitlines(keepends=True)[0] * 256
    )
    settings = {
        "model": "onerel",
        "train": tmp_path / "train.jsonl",
        "dev": tmp_path / "train.jsonl",
    }
    settings |= {
        "backbone": tiny_backbone,
        "epochs": 1,
        "batch_size": 64,  # Several rows, so that both devices get some.
        "backbone_dropout": 0.0,
        "head_dropout": 0.0,
        "pair_negatives": 0,
        "joined_texts": 0.0,
        "dropped_periods": 0.0,
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in settings.items()]
    flags += ["--no-mixed-precision", "--all-gpus", f"--out={tmp_path / 'two'}"]
    shared = subprocess.run(
        [sys.executable, "-c", ON_TWO_DEVICES, "train", *flags], capture_output=True, text=True
    )
    assert shared.returncode == 0, shared.stderr
    assert "shared among 2 devices" in shared.stderr

    triplekit.train(**settings, mixed_precision=False, out=tmp_path / "one")
    one, two = (
        dict(read_arrays(tmp_path / name / "weights.safetensors")) for name in ("one", "two")
    )
    gaps = np.concatenate([np.abs(one[name] - two[name]).ravel() for name in one])
    # Adam turns rounding errors into whole steps where a gradient is 0.
    assert np.quantile(gaps, 0.99) < 1e-5


# The first of two devices gets a finite gradient, and the second an infinite one.
OVERFLOW_ON_THE_SECOND = f"""{TWO_DEVICES}
import numpy as np
from networks import model_config, tiny_network
from triplekit.modeling.narrow import ForTraining
from triplekit.training.optimizer import ScaledAdamW
from triplekit.training.step import CompiledTraining
strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
with strategy.scope():
    network = tiny_network("onerel", model_config("onerel", "paper"))
    training = CompiledTraining(network, ScaledAdamW(0.1, scales_loss=True), ForTraining(), False)
def step():
    replica = tf.distribute.get_replica_context().replica_id_in_sync_group
    value = tf.gather([1.0, np.inf], replica)
    training.apply([tf.fill(weight.shape, value) for weight in network.trainable_weights])
def copies(variables):
    return [
        each.numpy() for v in variables for each in strategy.experimental_local_results(v.value)
    ]
before = copies(network.weights)
tf.function(lambda: strategy.run(step), autograph=False)()
np.testing.assert_equal(copies(network.weights), before)
assert copies([training.optimizer.loss_scale]) == [2**14, 2**14]
"""


def test_an_overflow_on_any_device_skips_the_step_on_all():
    words = [sys.executable, "-c", OVERFLOW_ON_THE_SECOND]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
