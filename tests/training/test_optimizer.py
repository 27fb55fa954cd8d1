import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf
from networks import model_config, random_batch, tiny_network

from triplekit.modeling.weights import named_weights, save_weights, transfer_weights
from triplekit.storage import RunFolder, read_arrays
from triplekit.training.dropout import use_philox_dropout
from triplekit.training.optimizer import ScaledAdamW, WarmupDecay
from triplekit.training.step import compile_step


def test_the_rate_rises_falls_and_stays():
    schedule = WarmupDecay(1.0, warmup_steps=10, decay_steps=20, final=0.1)
    assert [float(schedule(step)) for step in (0, 9, 20, 30, 99)] == pytest.approx(
        [0.1, 1, 0.55, 0.1, 0.1]
    )


def test_scales_multiply_the_rate():
    backbone, head = keras.Variable([0.0], name="b"), keras.Variable([0.0], name="h")
    ScaledAdamW({head.path: 5.0}, learning_rate=0.1, weight_decay=0.0).apply(
        [tf.ones(1)] * 2, [backbone, head]
    )
    assert [*backbone.numpy(), *head.numpy()] == pytest.approx([-0.1, -0.5], abs=1e-4)


def test_a_repeated_token_takes_one_step():
    config = model_config("onerel")
    network, (inputs, targets) = (
        tiny_network("onerel", config),
        random_batch("onerel", config, [40] * 4),
    )
    compile_step(network, ScaledAdamW({}, learning_rate=0.1, weight_decay=0.0), xla=False)
    embeddings = network.backbone.token_embedding.embeddings
    before = embeddings.numpy()
    network.train_step(({**inputs, "token_ids": np.ones_like(inputs["token_ids"])}, targets))
    assert np.abs(embeddings.numpy() - before)[1] == pytest.approx(0.1, abs=2e-3)


def test_philox_dropout_drops_anew_each_step_and_only_in_training():
    network = keras.Sequential([keras.Input((10000,)), keras.layers.Dropout(0.25, seed=0)])
    use_philox_dropout(network)
    step, ones = (
        tf.function(lambda x: network(x, training=True), jit_compile=True),
        tf.ones((1, 10000)),
    )
    first, second = step(ones).numpy(), step(ones).numpy()
    assert ((first == 0).mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.02)
    assert (first != second).any()
    assert (network(ones).numpy() == 1).all()


def test_rows_of_relations_are_transferred_by_name(model, fitted_run, tmp_path):
    config = RunFolder(fitted_run(model)).read_config()
    source, types = RunFolder(tmp_path), ["x", "y", "z"]
    source.write_config(dataclasses.replace(config, relations=["a", "b", "c"], entity_types=types))
    earlier, network = (tiny_network(model, model_config(model), relations) for relations in (3, 2))
    for variable in earlier.weights:
        variable.assign(np.random.default_rng(0).normal(size=variable.shape))
    save_weights(earlier, source.weights_path)
    fresh = {name: variable.numpy() for name, variable in named_weights(network).items()}

    assert (
        transfer_weights(
            network, dataclasses.replace(config, relations=["new", "a"], entity_types=types), source
        )
        == 0
    )
    for name, saved in read_arrays(source.weights_path):
        expected = np.stack([fresh[name][0], saved[0]]) if "per_relation_" in name else saved
        np.testing.assert_array_equal(named_weights(network)[name].numpy(), expected, name)
