"""Building a run's network, and moving weights between it and files."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import keras
import numpy as np

from triplekit.backbones.building import build_backbone
from triplekit.errors import InputError
from triplekit.modeling.blocks import BlockWeights
from triplekit.modeling.network import TripleNetwork
from triplekit.models import model_spec
from triplekit.run_config import RunConfig
from triplekit.storage import ArrayFile, RunFolder, read_arrays, write_arrays

_IN_BLOCK = re.compile(r"transformer_layer_(\d+)/(.*)")


def build_network(config: RunConfig, backbone: keras.Model) -> TripleNetwork:
    network_type = model_spec(config.model).network_type()
    return network_type(
        backbone,
        config.model_config,
        len(config.relations),
        len(config.entity_types),
        config.finds_mentions,
    )


def load_network(config: RunConfig, weights: ArrayFile) -> TripleNetwork:
    """A run's network, with its weights."""
    network = build_network(config, build_backbone(config.backbone))
    load_weights(network, weights)
    return network


def load_without_blocks(
    config: RunConfig, weights: ArrayFile
) -> tuple[TripleNetwork, Iterator[BlockWeights]]:
    """A run's network with only its first transformer block, and the arrays of every block.

    Prediction keeps the blocks in a form of its own. This spares the time and the memory of
    building them all in float32 first.
    """
    description = dict(config.backbone)
    block_count = description.get("num_layers", 0)
    if block_count:
        description["num_layers"] = 1
    network = build_network(config, build_backbone(description))
    variables = named_weights(network)

    shapes = {name: tuple(variable.shape) for name, variable in variables.items()}
    names_by_block: dict[int, dict[str, str]] = defaultdict(dict)
    for match in filter(None, map(_IN_BLOCK.fullmatch, variables)):
        for number in range(block_count):
            name = f"transformer_layer_{number}/{match[2]}"
            names_by_block[number][match[2]] = name
            shapes[name] = shapes[match[0]]
    _check_shapes(weights, shapes)

    for name, variable in variables.items():
        variable.assign(weights.read(name))
    blocks = (
        BlockWeights.named({path: weights.read(name) for path, name in names.items()})
        for names in names_by_block.values()
    )
    return network, blocks


def named_weights(network: keras.Model) -> dict[str, keras.Variable]:
    weights = {variable.path: variable for variable in network.weights}
    if len(weights) != len(network.weights):
        raise ValueError(
            "Two weights of the network share a path. Give each layer a name of its own."
        )
    return weights


def view(variable: keras.Variable) -> np.ndarray:
    """A variable's values, read-only. On a CPU this makes no copy, where `numpy()` would."""
    return np.asarray(keras.ops.stop_gradient(variable))


def save_weights(network: keras.Model, path: Path) -> None:
    write_arrays(path, {name: view(variable) for name, variable in named_weights(network).items()})


def load_weights(network: keras.Model, weights: ArrayFile) -> None:
    """Sets every weight of `network`. The file must hold exactly those."""
    variables = named_weights(network)
    _check_shapes(weights, {name: tuple(variable.shape) for name, variable in variables.items()})
    for name, array in weights:
        variables[name].assign(array)


def _check_shapes(weights: ArrayFile, expected: dict[str, tuple[int, ...]]) -> None:
    found = weights.shapes()
    mismatch = f"{weights} does not match its config.json"
    for name, shape in found.items():
        if expected.get(name) != shape:
            raise InputError(f"{mismatch}: the network has no {name} of shape {shape}.")
    if missing := expected.keys() - found.keys():
        raise InputError(f"{mismatch}: it lacks {min(missing)}.")


def transfer_weights(network: TripleNetwork, config: RunConfig, source: RunFolder) -> int:
    """Copies what an earlier run has in common with `network`.

    Rows for relations and entity types are matched by name. Those of new names stay as they are.

    Args:
        network: The new run's network.
        config: The new run's configuration.
        source: The earlier run.

    Returns:
        The number of weights that the earlier run did not have.
    """
    source_config = source.read_config()
    fresh = named_weights(network)
    for name, array in read_arrays(source.weights_path):
        if name not in fresh:
            continue
        variable = fresh[name]
        if variable.name.startswith("per_relation_"):
            array = _matched_rows(array, source_config.relations, variable, config.relations)
        elif variable.name.startswith("per_type_"):
            array = _matched_rows(array, source_config.entity_types, variable, config.entity_types)
        if array.shape == tuple(variable.shape):
            fresh.pop(name).assign(array)
    return len(fresh)


def _matched_rows(
    earlier: np.ndarray, earlier_names: list[str], variable: keras.Variable, names: list[str]
) -> np.ndarray:
    if earlier.shape[1:] != tuple(variable.shape[1:]):
        return earlier
    rows = dict(zip(earlier_names, earlier, strict=True))
    fresh_rows = zip(names, variable.numpy(), strict=True)
    return np.stack([rows.get(name, fresh) for name, fresh in fresh_rows])
