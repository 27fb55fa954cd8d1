"""What every model must do, under both recipes."""

from types import SimpleNamespace

import keras
import numpy as np
import pytest
import tensorflow as tf
from networks import (
    RELATIONS,
    as_scores,
    decode_own_targets,
    model_config,
    random_batch,
    random_triples,
    tiny_network,
)

from triplekit import Extractor
from triplekit.backbones import pretrained
from triplekit.data.datasets import find_split
from triplekit.data.reading import read_labelled
from triplekit.inference.batching import WindowReader
from triplekit.inference.runner import Runner
from triplekit.inference.shapes import Shapes
from triplekit.inspection.ceiling import ceiling
from triplekit.ledger import Ledger
from triplekit.modeling.selection import MAX_TRIPLES
from triplekit.modeling.weights import load_weights, save_weights
from triplekit.models import model_spec
from triplekit.recipe import DEFAULT_BACKBONE, RECIPES, Recipe
from triplekit.storage import ArrayFile
from triplekit.text.examples import make_examples

LOW = 1e-9  # An untrained network finds many triples at this threshold.


@pytest.fixture(scope="module", params=RECIPES)
def config(request, model):
    return model_config(model, request.param)


@pytest.fixture(scope="module")
def network(model, config):
    """Weights that are far from their start, so that some parts fire and others do not."""
    network, rng = tiny_network(model, config), np.random.default_rng(0)
    for variable in network.weights:
        is_head_bias = variable.name.endswith("bias") and not variable.path.startswith(
            "transformer"
        )
        variable.assign(
            (0.3 if is_head_bias else variable.numpy()) + rng.normal(0, 0.1, variable.shape)
        )
    return network


def reader_of(network, row_length):
    function = Runner(network, SimpleNamespace(names=None)).function(
        network.encoder.block_weights(), "float32"
    )
    return WindowReader(function, Shapes(((2, row_length),), 0, row_length))


def decode_examples(model, config, data):
    decoded = {}
    for start in range(0, len(data.examples), 256):
        group = data.examples[start : start + 256]
        triples, lengths = [item.triples for item in group], [len(item.token_ids) for item in group]
        found = decode_own_targets(model, config, triples, lengths, len(data.schema.relations))
        decoded.update(zip(map(id, group), found, strict=True))
    return lambda example: decoded[id(example)]


def test_the_decoder_agrees_with_the_plain_rendering_of_the_tagging(model, config):
    rng = np.random.default_rng(0)
    lengths = rng.integers(3, 12, 300).tolist()
    triples = [random_triples(rng, length) for length in lengths]
    expected = [model_spec(model).recoverable(config, each) for each in triples]
    assert decode_own_targets(model, config, triples, lengths, RELATIONS) == expected
    assert all(
        found == set(gold) for found, gold in zip(expected, triples, strict=True) if len(gold) == 1
    )


def test_hard_cases_round_trip(model, hard_spans, tiny_backbone):
    ledger = Ledger()
    data = make_examples(
        hard_spans, pretrained.load_tokenizer(str(tiny_backbone)), Recipe(), ledger
    )
    decode = decode_examples(model, model_config(model), data)
    assert not ledger.entries
    assert [decode(example) for example in data.examples] == [
        set(example.triples) for example in data.examples
    ]
    assert ceiling(hard_spans, data, decode).f1 == 1


@pytest.mark.parametrize("dataset", ["nyt", "nyt_star", "webnlg", "webnlg_star"])
def test_perfect_predictions_decode_to_the_benchmarks_gold(model, dataset, corpora):
    records = read_labelled(find_split(dataset, "test"), Ledger())
    data = make_examples(records, pretrained.load_tokenizer(DEFAULT_BACKBONE), Recipe(), Ledger())
    score = ceiling(records, data, decode_examples(model, model_config(model), data))
    assert score.f1 >= 0.997


def test_hard_cases_are_fitted_exactly(model, fitted_run, hard_spans):
    predicted = Extractor.load(fitted_run(model)).extract([record.text for record in hard_spans])
    for record, triples in zip(hard_spans, predicted, strict=True):
        assert {(t.subject, t.relation, t.object) for t in triples} == {
            (t.subject, t.relation, t.object) for t in record.triples
        }, record.id


def test_samples_hold_to_their_limit_and_vary(model, config):
    spec, rng = model_spec(model), np.random.default_rng(0)
    for length in rng.integers(3, 30, 200).tolist():
        triples = random_triples(rng, length) if rng.random() < 0.8 else []
        samples = spec.sample(config, triples, length, RELATIONS, rng)
        assert 0 < len(samples) <= spec.sample_limit(config, triples, length)
        assert len({tuple(row) for row in samples.tolist()}) == len(samples)
        assert samples.min() >= 0 and samples[:, :2].max() < length


def test_every_weight_gets_a_gradient(model, config, network):
    inputs, targets = tf.nest.map_structure(tf.constant, random_batch(model, config, [12, 7]))
    with tf.GradientTape() as tape:
        loss = network.compute_loss(inputs, targets, network(inputs, training=True))
    gradients = tape.gradient(loss, [variable.value for variable in network.trainable_weights])
    for variable, gradient in zip(network.trainable_weights, gradients, strict=True):
        assert gradient is not None, variable.path
        values = tf.convert_to_tensor(gradient).numpy()
        assert np.isfinite(values).all(), variable.path
        # A softmax ignores a key's bias.
        assert values.any() or variable.path.endswith("key/bias"), variable.path


def test_padding_does_not_change_the_loss(model, config, network):
    def loss(inputs, targets):
        inputs, targets = tf.nest.map_structure(tf.constant, (inputs, targets))
        return float(network.compute_loss(inputs, targets, network(inputs)))

    def pad(array):
        return np.pad(
            array,
            [(0, 1), (0, 3), (0, 0)][: array.ndim],
            constant_values=0 if array.ndim == 2 else -1,
        )

    batch = random_batch(model, config, [12, 7])
    assert loss(*tf.nest.map_structure(pad, batch)) == pytest.approx(loss(*batch), rel=1e-4)


def test_padding_batch_mates_and_xla_change_no_triple(model, config, network):
    inputs, _ = random_batch(model, config, [6, 20, 4, 7])
    windows = [
        ids[: mask.sum()].tolist()
        for ids, mask in zip(inputs["token_ids"], inputs["padding_mask"], strict=True)
    ]
    found = 0
    ((members, batched),) = reader_of(network, 24).read(windows, 0.1)
    for row, member in enumerate(members):
        ids = tf.constant([windows[member]])
        (alone,) = as_scores(network.extract(ids, tf.ones_like(ids), 0.1))
        (among,) = as_scores(
            {
                name: [batched[name][batched["window"] == row]]
                for name in ("spans", "relation", "score")
            }
        )
        if not batched["overflow"][row]:
            assert among == pytest.approx(alone, abs=1e-4)
            found += len(alone)
    assert found


def test_a_threshold_only_filters(model, config, network):
    ids = tf.constant([[1, 5, 6, 7, 8, 9, 2]])
    low, high = (
        as_scores(network.extract(ids, tf.ones_like(ids), threshold))[0] for threshold in (LOW, 0.3)
    )
    assert low
    assert high == {triple: score for triple, score in low.items() if score >= 0.3}


def test_weights_and_keras_files_keep_the_outputs(model, config, network, tmp_path):
    inputs, _ = random_batch(model, config, [9, 5])
    save_weights(network, tmp_path / "weights.safetensors")
    network.save(tmp_path / "network.keras")
    rebuilt = tiny_network(model, config)
    load_weights(rebuilt, ArrayFile(tmp_path / "weights.safetensors"))
    for copy in (rebuilt, keras.saving.load_model(tmp_path / "network.keras")):
        tf.nest.map_structure(np.testing.assert_array_equal, copy(inputs), network(inputs))


def test_a_network_that_fires_everywhere_is_bounded_and_flagged(model):
    network = tiny_network(model, model_config(model), relations=216)
    for variable in network.weights:
        if variable.name.endswith("bias"):
            variable.assign(np.full(variable.shape, 5.0))
    ((_, results),) = reader_of(network, 512).read([[7] * 512], 0.5)
    assert results["overflow"].tolist() == [True]
    assert len(results["score"]) <= MAX_TRIPLES


@pytest.mark.parametrize("policy", ["mixed_bfloat16", "mixed_float16"])
def test_mixed_precision_computes_the_same_loss(model, policy):
    config, losses = model_config(model), []
    inputs, targets = tf.nest.map_structure(tf.constant, random_batch(model, config, [12, 7]))
    for name in (policy, "float32"):
        keras.config.set_dtype_policy(name)
        try:
            network = tiny_network(model, config)
        finally:
            keras.config.set_dtype_policy("float32")
        losses.append(float(network.compute_loss(inputs, targets, network(inputs))))
        assert (
            network.extract(inputs["token_ids"], inputs["padding_mask"], LOW)["score"].dtype
            == "float32"
        )
    assert losses[0] == pytest.approx(losses[1], rel=0.05)
