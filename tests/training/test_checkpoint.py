import dataclasses
import json
from pathlib import Path

import numpy as np
import pytest
from networks import model_config, tiny_network

from triplekit.modeling.narrow import ForTraining
from triplekit.modeling.weights import named_weights
from triplekit.storage import write_arrays
from triplekit.training.checkpoint import Checkpoint
from triplekit.training.optimizer import ScaledAdamW
from triplekit.training.step import CompiledTraining

# The trainable weights of `tiny_network`, in the order in which format version 1 numbered them.
ORDER = Path(__file__).parents[1] / "runs" / "checkpoint-order-1.json"


@pytest.mark.parametrize("scalars", [1, 5], ids=["float32", "float16"])
def test_a_checkpoint_of_version_1_is_restored(model, scalars, tmp_path):
    later_parts = {"tdeer": {"context_dim": 0, "pair_matching": False}}.get(model, {})
    network = tiny_network(model, dataclasses.replace(model_config(model), **later_parts))
    paths = json.loads(ORDER.read_text())[model]
    variables = named_weights(network)
    shapes = [variables[path].shape for path in paths]
    arrays = [np.full(shape, number) for number, shape in enumerate(shapes)]
    arrays += [np.zeros(2)] * 7 + [np.zeros(())] * scalars
    arrays += [np.full(shape, n + part) for n, shape in enumerate(shapes) for part in (0.25, 0.5)]
    progress = json.dumps({"step": 130, "seconds": 9.0, "history": [{}, {}]}).encode()
    saved = {str(number): array.astype("float32") for number, array in enumerate(arrays)}
    write_arrays(tmp_path / "saved", saved | {"progress": np.frombuffer(progress, "uint8")})

    optimizer = ScaledAdamW(0.1)
    training = CompiledTraining(network, optimizer, ForTraining(), xla=False)
    checkpoint = Checkpoint(training, tmp_path / "saved", 240)
    checkpoint.restore(steps_per_epoch=50)
    assert checkpoint.progress.step == int(optimizer.iterations) == 100
    for state in optimizer.states:
        number = paths.index(state.weight.path)
        found = [each.numpy().max() for each in (state.weight, state.momentum, state.velocity)]
        assert found == [number, number + 0.25, number + 0.5]
