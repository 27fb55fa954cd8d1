"""The encoder is held to the backbone's own output and gradients."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from networks import BACKBONE

from triplekit.backbones.building import build_backbone
from triplekit.backbones.pretrained import FAMILIES
from triplekit.inference.runner import prepare_blocks
from triplekit.modeling.dropout import Dropout, branch_seed, drop
from triplekit.modeling.encoder import make_encoder
from triplekit.modeling.narrow import FOR_PREDICTION, Bfloat16ForTraining, ForTraining
from triplekit.modeling.rows import find_cells, pack, unpack
from triplekit.text.packing import lay_out, pad_windows
from triplekit.training.block_gradients import DifferentiableBlock

RNG = np.random.default_rng(0)
WINDOWS = [RNG.integers(3, 50, length).tolist() for length in (9, 5, 3, 4, 7)]
IDS, MASK = map(tf.constant, pad_windows(WINDOWS, (6, 9)))
LAYOUT = tf.constant(lay_out([[9, 5], [3, 4, 7]], (3, 15), 9))
LSTM = {"family": "lstm", "vocabulary_size": 50, "embedding_dim": 8, "hidden_dim": 16}


def backbone_of(family, dropout=0.0):
    """Blocks that differ, with weights large enough for a wrong one to show."""
    description = {**BACKBONE, "family": family, "num_layers": 2, "intermediate_dim": 24}
    backbone = build_backbone(description, dropout)
    rng = np.random.default_rng(0)
    for variable in backbone.weights:
        variable.assign((variable.name == "gamma") + rng.normal(0, 0.3, variable.shape))
    return backbone


def own_output(backbone):
    inputs = {"token_ids": IDS, "padding_mask": MASK, "segment_ids": IDS * 0}
    outputs = backbone({name: inputs[name] for name in backbone.input})
    return (outputs["sequence_output"] if isinstance(outputs, dict) else outputs)[MASK > 0]


def in_stages(encoder, weights, run_block, training=False):
    rows = pack(IDS, LAYOUT)
    tokens = encoder.run_blocks(encoder.embed(rows, training), rows, training, weights, run_block)
    return unpack(tokens, find_cells(LAYOUT, MASK))[MASK > 0]


def distance(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


def gradients(output, encoder):
    with tf.GradientTape() as tape:
        tokens = output()
        loss = tf.reduce_sum(tokens * np.random.default_rng(1).normal(size=tokens.shape))
    each = tape.gradient(loss, encoder.trainable_weights)
    return tf.concat([tf.reshape(gradient, (-1,)) for gradient in each], 0)


@pytest.mark.parametrize("family", FAMILIES)
def test_packed_or_not_it_gives_the_backbones_output(family):
    backbone = backbone_of(family)
    encoder = make_encoder(backbone)
    for layout in (LAYOUT, None):
        assert distance(encoder(IDS, MASK, layout)[MASK > 0], own_output(backbone)) < 1e-5


def test_it_gives_the_lstms_output_without_cudnn():
    backbone = build_backbone({**LSTM, "max_sequence_length": 512})
    assert distance(make_encoder(backbone)(IDS, MASK)[MASK > 0], own_output(backbone)) < 1e-5
    assert backbone.both_ways.forward_layer.use_cudnn is False
    assert backbone.both_ways.backward_layer.use_cudnn is False


@pytest.mark.parametrize(("precision", "most"), [("bfloat16", 0.01), ("int8", 0.03)])
def test_narrow_products_give_nearly_the_same_output(precision, most):
    backbone = backbone_of("bert")
    encoder = make_encoder(backbone)
    block = encoder.block_function(FOR_PREDICTION[precision].multiply)
    prepared = prepare_blocks(encoder.block_weights(), precision)
    found = in_stages(encoder, prepared, tf.function(block, jit_compile=True, autograph=False))
    assert 1e-4 < distance(found, own_output(backbone)) < most


@pytest.mark.parametrize(
    ("products", "xla", "least", "most"),
    [(ForTraining(), False, 0, 1e-4), (Bfloat16ForTraining(), True, 1e-4, 0.03)],
)
def test_the_two_programs_give_the_backbones_gradients(products, xla, least, most):
    backbone = backbone_of("distilbert")
    encoder = make_encoder(backbone)
    block = DifferentiableBlock(encoder, products, xla)
    found = gradients(lambda: in_stages(encoder, encoder.block_weights(), block, True), encoder)
    assert least <= distance(found, gradients(lambda: own_output(backbone), encoder)) < most


def test_the_backward_program_drops_what_the_forward_one_dropped():
    encoder = make_encoder(backbone_of("bert", dropout=0.3))
    block = DifferentiableBlock(encoder, ForTraining(), xla=False)
    start = encoder.seed_generator.state.numpy()
    found = gradients(lambda: in_stages(encoder, encoder.block_weights(), block, True), encoder)

    def plain():
        return gradients(lambda: encoder(IDS, MASK, LAYOUT, training=True)[MASK > 0], encoder)

    assert distance(found, plain()) > 0.1
    encoder.seed_generator.state.assign(start)
    assert distance(found, plain()) < 1e-4


def test_dropout_drops_anew_each_step_and_only_in_training():
    keras.utils.set_random_seed(0)
    layer, ones = Dropout(0.25), tf.ones((100, 1000))
    step = tf.function(lambda x: layer(x, training=True), jit_compile=True, autograph=False)
    first, second = step(ones).numpy(), step(ones).numpy()
    assert ((first == 0).mean(), first.mean()) == pytest.approx((0.25, 1), abs=0.01)
    for other in (second, np.roll(first, 1, axis=0), np.roll(first, 1, axis=1)):
        assert abs(np.corrcoef(first.ravel(), other.ravel())[0, 1]) < 0.02
    assert (layer(ones).numpy() == 1).all()


def test_masks_from_one_seed_are_unrelated():
    seed, ones = tf.constant(7, tf.uint32), tf.ones(100_000)
    masks = [drop(ones, 0.5, branch_seed(branch_seed(seed, a), b)) for a in (0, 1) for b in (0, 1)]
    assert np.abs(np.corrcoef(masks) - np.eye(4)).max() < 0.02


@pytest.mark.parametrize("low", [-9, -1, 0, 0.5, 1])
def test_int8_uses_its_whole_range_wherever_the_values_lie(low):
    values = np.random.default_rng(0).uniform(low, 1, (50, 64)).astype("float32")
    values[0] = 0
    int8 = FOR_PREDICTION["int8"]
    multiply = tf.function(int8.multiply, jit_compile=True, autograph=False)
    found = multiply(values, int8.narrow(tf.eye(64)))
    assert np.abs(found - values).max() <= (1 - min(low, 0)) / 500
