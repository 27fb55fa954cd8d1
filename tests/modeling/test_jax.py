"""The networks are plain Keras, so they run on JAX, where TensorFlow cannot be imported."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from networks import model_config, random_batch, tiny_network

from triplekit.modeling.weights import save_weights
from triplekit.models import MODEL_PACKAGES

ROOT = Path(__file__).parents[2]
ON_JAX = f"""
import json, pathlib, sys
sys.modules.update(tensorflow=None, tensorflow_text=None)
sys.path[:0] = [{str(ROOT)!r}, {str(ROOT / "common")!r}, {str(ROOT / "tests")!r}]
from networks import model_config, random_batch, tiny_network
from triplekit.modeling.packed import PackedNetwork
from triplekit.modeling.weights import load_weights
from triplekit.storage import ArrayFile
from triplekit.text.packing import lay_out
from triplekit.training.optimizer import ScaledAdamW
losses = {{}}
for path in pathlib.Path(sys.argv[1]).iterdir():
    config = model_config(path.name)
    packed = PackedNetwork(tiny_network(path.name, config))
    load_weights(packed.network, ArrayFile(path))
    inputs, targets = random_batch(path.name, config, [12, 7])
    inputs["layout"] = lay_out([[12, 7]], (2, 20), 12)
    packed.compile(ScaledAdamW(0.01))
    before = packed.test_on_batch(inputs, targets, return_dict=True)["loss"]
    for _ in range(20):
        packed.train_on_batch(inputs, targets)
    packed.reset_metrics()
    losses[path.name] = before, packed.test_on_batch(inputs, targets, return_dict=True)["loss"]
print(json.dumps(losses))
"""


def test_both_networks_compute_the_same_loss_on_jax_and_learn(tmp_path):
    pytest.importorskip("jaxlib")
    expected = {}
    for model in MODEL_PACKAGES:
        config = model_config(model)
        network = tiny_network(model, config)
        save_weights(network, tmp_path / model)
        inputs, targets = random_batch(model, config, [12, 7])
        expected[model] = float(network.losses_of(inputs, targets, network(inputs))["loss"])
    done = subprocess.run(
        [sys.executable, "-c", ON_JAX, tmp_path],
        env=os.environ | {"KERAS_BACKEND": "jax"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    losses = json.loads(done.stdout)
    for model, loss in expected.items():
        before, after = losses[model]
        assert before == pytest.approx(loss, rel=1e-4)
        assert after < before / 2
