"""Building a run's network, and moving weights between it and files."""

from pathlib import Path

import keras
import numpy as np

from triplekit.backbones.building import build_backbone
from triplekit.errors import InputError
from triplekit.modeling.network import TripleNetwork
from triplekit.models import model_spec
from triplekit.storage import RunConfig, RunFolder, read_arrays, write_arrays


def build_network(config: RunConfig, backbone: keras.Model) -> TripleNetwork:
    network_type = model_spec(config.model).network_type()
    return network_type(
        backbone, config.model_config, len(config.relations), len(config.entity_types)
    )


def load_network(run: RunFolder, config: RunConfig) -> TripleNetwork:
    with (
        keras.StatelessScope()
    ):  # Weights get their first values when it closes. Random ones would take a second.
        network = build_network(config, build_backbone(config.backbone))
        for variable in network.weights:
            variable._initializer = keras.initializers.Zeros()
    load_weights(network, run.weights_path)
    return network


def named_weights(network: keras.Model) -> dict[str, keras.Variable]:
    weights = {variable.path: variable for variable in network.weights}
    if len(weights) != len(network.weights):
        raise ValueError(
            "Two weights of the network share a path. Give each layer a name of its own."
        )
    return weights


def view(variable: keras.Variable) -> np.ndarray:
    """A variable's values, read-only. On a CPU this makes no copy, where `variable.numpy()` would."""
    return np.asarray(keras.ops.stop_gradient(variable))


def save_weights(network: keras.Model, path: Path) -> None:
    write_arrays(path, {name: view(variable) for name, variable in named_weights(network).items()})


def load_weights(network: keras.Model, path: Path) -> None:
    unset = named_weights(network)
    for name, array in read_arrays(path):
        if name not in unset or tuple(unset[name].shape) != array.shape:
            raise InputError(
                f"{path} does not match its config.json: the network has no {name} of shape {array.shape}."
            )
        unset.pop(name).assign(array)
    if unset:
        raise InputError(f"{path} does not match its config.json: it lacks {next(iter(unset))}.")


def transfer_weights(network: TripleNetwork, config: RunConfig, source: RunFolder) -> int:
    """Copies what an earlier run has in common with `network`, and returns the number of weights that it had not.

    Rows for relations and entity types are matched by name; those of new names keep their fresh values.
    """
    source_config, fresh = source.read_config(), named_weights(network)
    row_names = {
        "per_relation_": (source_config.relations, config.relations),
        "per_type_": (source_config.entity_types, config.entity_types),
    }
    for name, array in read_arrays(source.weights_path):
        if name not in fresh:
            continue
        variable = fresh[name]
        names = next(
            (pair for prefix, pair in row_names.items() if variable.name.startswith(prefix)), None
        )
        if names and array.shape[1:] == tuple(variable.shape[1:]):
            rows = dict(zip(names[0], array, strict=True))
            array = np.stack(
                [rows.get(row, new) for row, new in zip(names[1], variable.numpy(), strict=True)]
            )
        if array.shape == tuple(variable.shape):
            fresh.pop(name).assign(array)
    return len(fresh)
