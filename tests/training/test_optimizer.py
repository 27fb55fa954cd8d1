import dataclasses

import keras
import numpy as np
import pytest
import tensorflow as tf
from networks import model_config, tiny_network

from triplekit.modeling.weights import named_weights, save_weights, transfer_weights
from triplekit.storage import RunFolder, read_arrays
from triplekit.training.optimizer import ScaledAdamW, WarmupDecay


def test_the_rate_rises_falls_and_stays():
    schedule = WarmupDecay(1.0, warmup_steps=10, decay_steps=20, final=0.1)
    assert [float(schedule(step)) for step in (0, 9, 20, 30, 99)] == pytest.approx(
        [0.1, 1, 0.55, 0.1, 0.1]
    )


def variables():
    return [keras.Variable([1.0, -2.0], name="kernel"), keras.Variable([0.5, 3.0], name="bias")]


def values(some):
    return np.array([variable.numpy() for variable in some])


def test_steps_are_those_of_keras_adamw():
    settings = {"learning_rate": 0.1, "weight_decay": 0.3, "global_clipnorm": 2.0}
    ours, theirs = ScaledAdamW(**settings), keras.optimizers.AdamW(**settings)
    theirs.exclude_from_weight_decay(var_names=["bias"])
    found, expected = variables(), variables()
    for gradients in np.random.default_rng(0).normal(size=(9, 2, 2)).astype("float32"):
        ours.apply(list(tf.constant(gradients)), found)
        theirs.apply(list(tf.constant(gradients)), expected)
    np.testing.assert_allclose(values(found), values(expected), atol=1e-5)


def test_scales_multiply_the_rate():
    backbone, head = keras.Variable([0.0], name="b"), keras.Variable([0.0], name="h")
    ScaledAdamW(0.1, {head.path: 5.0}).apply([tf.ones(1)] * 2, [backbone, head])
    assert [*backbone.numpy(), *head.numpy()] == pytest.approx([-0.1, -0.5], abs=1e-4)


def test_a_repeated_token_takes_one_step():
    table = keras.Variable(np.zeros((3, 1), "float32"))
    repeats = tf.IndexedSlices(tf.ones((50, 1)), tf.ones(50, tf.int32), tf.constant([3, 1]))
    ScaledAdamW(0.1).apply([repeats], [table])
    assert table.numpy().ravel() == pytest.approx([0, -0.1, 0], abs=1e-4)


def test_a_step_that_overflows_in_float16_is_skipped_and_halves_the_scale():
    optimizer, some = ScaledAdamW(0.1, scales_loss=True, weight_decay=0.1), variables()
    optimizer.apply([tf.constant([1.0, np.inf]), tf.ones(2)], some)
    np.testing.assert_array_equal(values(some), values(variables()))
    assert float(optimizer.scale_loss(1.0)) == 2**14
    optimizer.apply([tf.ones(2) * 2**14] * 2, some)
    assert values(state.momentum for state in optimizer.states) == pytest.approx(0.1)


def test_the_optimizer_is_rebuilt_from_its_config():
    optimizer = ScaledAdamW(WarmupDecay(1.0, 10, 20, 0.1), {"a/b": 5.0}, weight_decay=0.2)
    copy = keras.optimizers.deserialize(keras.optimizers.serialize(optimizer))
    assert copy.get_config() == optimizer.get_config()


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
