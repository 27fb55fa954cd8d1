import keras
import numpy as np
import pytest
import tensorflow as tf
from networks import BACKBONE, RELATIONS, model_config

from triplekit.backbones.building import build_backbone, run_backbone
from triplekit.backbones.pretrained import FAMILIES
from triplekit.inference.encoding import compiled_encode
from triplekit.inference.products import narrow_for_inference, narrow_for_training
from triplekit.models import model_spec

MASK = tf.constant([[1] * 9, [1] * 5 + [0] * 4])
IDS = MASK * tf.constant(np.random.default_rng(0).integers(3, 50, (2, 9), "int32"))


def backbone_of(family):
    """Blocks that differ, with weights large enough for a wrong one to show."""
    backbone = build_backbone(
        {**BACKBONE, "family": family, "num_layers": 3, "intermediate_dim": 24}
    )
    rng = np.random.default_rng(0)
    for variable in backbone.weights:
        variable.assign((variable.name == "gamma") + rng.normal(0, 0.2, variable.shape))
    return backbone


def distance(found, expected):
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected))


@pytest.mark.parametrize(
    ("family", "precision", "most"),
    [
        *((family, "float32", 1e-5) for family in FAMILIES),
        ("bert", "bfloat16", 0.01),
        ("distilbert", "int8", 0.03),
    ],
)
def test_one_compiled_block_stands_for_all(family, precision, most):
    keras.utils.set_random_seed(0)
    network = model_spec("onerel").network_type()(
        backbone_of(family), model_config("onerel"), RELATIONS
    )
    expected, size = (
        network.encode(IDS, MASK)["heads"],
        sum(weight.numpy().nbytes for weight in network.weights),
    )
    if precision != "float32":
        narrow_for_inference(network.backbone, precision)
        assert sum(weight.numpy().nbytes for weight in network.weights) < size
    found = tf.function(compiled_encode(network, xla=True), autograph=False)(IDS, MASK)["heads"]
    assert distance(found[MASK > 0], expected[MASK > 0]) < most


def test_narrow_training_gives_nearly_the_same_gradients_and_exactly_the_same_predictions():
    backbone = backbone_of("distilbert")
    weights, direction = (
        backbone.trainable_weights,
        np.random.default_rng(1).normal(size=(2, 9, 16)).astype("float32"),
    )

    def gradients():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(
                backbone({"token_ids": IDS, "padding_mask": MASK}, training=True) * direction
            )
        return tf.concat([tf.reshape(each, (-1,)) for each in tape.gradient(loss, weights)], 0)

    expected, predicted = gradients(), run_backbone(backbone, IDS, MASK)
    narrow_for_training(backbone)
    assert (
        1e-4
        < distance(tf.function(gradients, jit_compile=True, autograph=False)(), expected)
        < 0.03
    )
    assert distance(run_backbone(backbone, IDS, MASK), predicted) < 1e-6
