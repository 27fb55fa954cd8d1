"""The network that a run starts from."""

import logging
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from triplekit.backbones.building import build_backbone, load_backbone
from triplekit.backbones.checkpoint import pinned
from triplekit.backbones.vocabulary import with_word_vectors
from triplekit.modeling.network import TripleNetwork
from triplekit.modeling.weights import build_network, transfer_weights
from triplekit.recipe import LSTM
from triplekit.storage import RunFolder
from triplekit.training.plan import Plan

logger = logging.getLogger(__name__)


def starting_network(plan: Plan, has_checkpoint: bool) -> TripleNetwork:
    """The pretrained backbone under new heads, or the weights of --init-from.

    Args:
        plan: The run's plan.
        has_checkpoint: If so the weights are left random, since it will replace them.
    """
    config = plan.config
    init_from = config.training["init_from"]
    dropout = plan.recipe.backbone_dropout or 0.0
    if not (has_checkpoint or init_from):
        return build_network(config, starting_backbone(plan))
    network = build_network(config, build_backbone(config.backbone, dropout))
    if not has_checkpoint:
        fresh = transfer_weights(network, config, RunFolder(init_from))
        logger.info(
            "Starting from %s; %d of %d weights are new.", init_from, fresh, len(network.weights)
        )
    return network


def starting_backbone(plan: Plan) -> keras.Model:
    """The plan's pretrained backbone, or a new LSTM."""
    config = plan.config
    recipe = plan.recipe
    dropout = recipe.backbone_dropout or 0.0
    if config.backbone["family"] != LSTM:
        name = pinned(config.training["backbone"], config.training.get("backbone_revision"))
        with tf.variable_creator_scope(_create_blank):
            return load_backbone(name, dropout)
    backbone = build_backbone(config.backbone, dropout)
    if recipe.word_vectors:
        table = backbone.token_embedding.embeddings
        table.assign(with_word_vectors(table.numpy(), plan.tokenizer, recipe.word_vectors))
    return backbone


def _create_blank(create: Callable[..., tf.Variable], **arguments: Any) -> tf.Variable:
    """Starts a matrix at zero. Drawing random values takes longer than loading the real ones."""
    initializer = arguments["initial_value"]
    if callable(initializer):
        with tf.Graph().as_default():  # In a graph it gives its shape without computing.
            values = tf.convert_to_tensor(initializer())
        if values.shape.rank > 1:
            arguments["initial_value"] = tf.zeros(values.shape, values.dtype)
    return create(**arguments)
