"""The models and their layers, used as any Keras user would use them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf
from networks import model_config, random_batch, tiny_network

import triplekit
from onerel_tf import CueCounter, HornsScorer, PairScreen, SpanChecker
from tdeer_tf import RelationDetector, SpanTagger, TranslatingAttention
from triplekit.data.writing import write_labelled
from triplekit.ledger import Ledger
from triplekit.modeling.layers import EntityTyper
from triplekit.modeling.mentions import MentionTagger
from triplekit.training.optimizer import ScaledAdamW, WarmupDecay

ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
TOKENS = np.random.default_rng(0).normal(size=(2, 5, 8)).astype("float32")
MASK = np.ones((2, 5), "int32")
LAYERS = [
    (SpanTagger, {}, (TOKENS, MASK)),
    (RelationDetector, {"relation_count": 3}, (TOKENS, MASK)),
    (
        TranslatingAttention,
        {"relation_count": 3, "key_dim": 2, "value_dim": 4},
        (TOKENS, TOKENS, MASK, np.ones((2, 4, 3), "int32")),
    ),
    (HornsScorer, {"relation_count": 3}, (TOKENS, TOKENS, np.ones((2, 4, 2), "int32"))),
    (CueCounter, {"cue_count": 4}, (TOKENS, MASK)),
    (PairScreen, {"end_shift": 1}, (TOKENS, MASK)),
    (SpanChecker, {}, (TOKENS, MASK)),
    (MentionTagger, {}, (TOKENS, MASK)),
    (EntityTyper, {"type_count": 3}, (TOKENS,)),
]
RELOADING = """
import sys, {model}_tf
assert "keras" not in sys.modules
import keras, triplekit
network = keras.models.load_model(sys.argv[1])
print(network.optimizer.iterations.numpy(), *triplekit.Extractor.from_network(network).relations)
"""


@pytest.mark.parametrize("policy", ["float32", "mixed_bfloat16"])
@pytest.mark.parametrize(("layer_type", "arguments", "inputs"), LAYERS)
def test_a_layer_keeps_its_config_its_policy_and_its_stated_shape(
    layer_type, arguments, inputs, policy
):
    layer = layer_type(**arguments, dtype=policy)
    copy = keras.saving.deserialize_keras_object(keras.saving.serialize_keras_object(layer))
    assert copy.get_config() == layer.get_config()
    stated = copy(*(keras.KerasTensor(each.shape, each.dtype) for each in inputs))
    computed = copy(*map(keras.ops.convert_to_tensor, inputs))
    for spec, tensor in zip(*map(keras.tree.flatten, (stated, computed)), strict=True):
        assert (spec.shape, spec.dtype) == (tuple(tensor.shape), tensor.dtype.name)
    if layer_type is not CueCounter:  # Its running sums stay float32.
        assert spec.dtype == layer.compute_dtype
    assert {weight.dtype for weight in copy.weights} == {"float32"}


def test_fit_with_a_stock_optimizer_then_save_load_and_extract(
    model, hard_spans, tiny_backbone, tmp_path
):
    records = hard_spans[:3]
    data = triplekit.TrainingData(model, train=records * 40, dev=records, backbone=tiny_backbone)
    network = data.build_network()
    network.compile(keras.optimizers.AdamW(5e-3), jit_compile=False)
    losses = []
    callback = keras.callbacks.LambdaCallback(on_epoch_end=lambda _, logs: losses.append(logs))
    network.fit(data.dataset(), epochs=10, callbacks=[callback], shuffle=False, verbose=0)
    assert losses[-1]["loss"] < losses[0]["loss"] / 4
    assert data.calibrate(network).f1 == 1

    network.save(tmp_path / "network.keras")
    loaded = keras.models.load_model(tmp_path / "network.keras")
    assert loaded.description.config == network.description.config
    (triples,) = triplekit.Extractor.from_network(loaded).extract(["Tom married Ann."])
    assert list(map(str, triples)) == ["(Tom, spouse, Ann)"]


def test_no_gradient_is_sparse(model):
    """Keras' Adam would square a repeated token's rows without adding them up first."""
    config = model_config(model)
    network = tiny_network(model, config)
    inputs, targets = tf.nest.map_structure(tf.constant, random_batch(model, config, [12, 7]))
    with tf.GradientTape() as tape:
        loss = network.compute_loss(inputs, targets, network(inputs, training=True))
    gradients = tape.gradient(loss, network.trainable_weights)
    assert not any(isinstance(gradient, tf.IndexedSlices) for gradient in gradients)


def test_each_pass_over_the_dataset_differs(hard_spans, tiny_backbone):
    data = triplekit.TrainingData("tdeer", train=hard_spans, backbone=tiny_backbone)
    dataset = data.dataset()
    first, second = ([inputs["samples"].numpy().tolist() for inputs, _ in dataset] for _ in "12")
    assert len(first) == len(second) == data.steps_per_epoch == len(dataset)
    assert first != second


def test_a_runs_network_takes_arrays_and_reloads_in_a_new_process(trained_run, tmp_path):
    network = triplekit.load_network(trained_run)
    token_ids = np.array([network.description.tokenizer.backend.encode("Tom married Ann.").ids])
    found = network.extract(token_ids, np.ones_like(token_ids))
    assert np.asarray(found["spans"]).tolist() == [[[1, 1, 3, 3]]]

    network.compile(ScaledAdamW(WarmupDecay(1e-3, 1, 10, 0)))
    weights = network.trainable_weights
    network.optimizer.apply([keras.ops.ones_like(each) for each in weights], weights)
    network.save(tmp_path / "network.keras")
    command = [sys.executable, "-c", RELOADING.format(model="tdeer"), tmp_path / "network.keras"]
    done = subprocess.run(command, capture_output=True, text=True, env=ENVIRONMENT)
    assert done.stdout.split() == ["1", *network.description.config.relations], done.stderr


def test_a_network_without_a_description_is_refused_by_name(trained_run):
    network = triplekit.load_network(trained_run)
    network.description = None
    with pytest.raises(triplekit.InputError, match="TrainingData.build_network"):
        triplekit.Extractor.from_network(network)


@pytest.mark.slow
def test_the_docs_example_runs(hard_spans, tiny_backbone, tmp_path, monkeypatch, capsys):
    """On a tiny backbone and a few texts, which keras-hub's own loader reads from a folder."""
    monkeypatch.chdir(tmp_path)
    Path("data").mkdir()
    for split, copies in (("train", 10), ("dev", 1)):
        write_labelled(hard_spans * copies, f"data/{split}.jsonl", "records", Ledger())
    page = (Path(__file__).parents[2] / "docs" / "keras.md").read_text(encoding="utf-8")
    example = re.search(r"```python\n(.*?)```", page, re.S)[1]
    example = example.replace("sentence-transformers/all-MiniLM-L6-v2", str(tiny_backbone))
    exec(example.replace("hf://", "").replace('"demo"', '"data"'), {})
    assert "dev F1:" in capsys.readouterr().out
    assert Path("tdeer.keras").exists()
