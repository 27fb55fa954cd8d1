"""Letting Keras load a package's models and layers, without importing Keras to tell it so.

A class registers itself when its module is imported. The model packages import their modules only
on first use, since commands such as `inspect` read their settings and must not wait for Keras.
"""

import pkgutil
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import wrapt

_SHARED = {
    "triplekit>ScaledAdamW": "triplekit.training.optimizer:ScaledAdamW",
    "triplekit>WarmupDecay": "triplekit.training.optimizer:WarmupDecay",
}


class _Deferred:
    """Stands for a class in Keras' registry until it is needed. Importing it replaces this."""

    def __init__(self, path: str) -> None:
        self._path = path

    def from_config(self, config: dict[str, Any]) -> Any:
        return pkgutil.resolve_name(self._path).from_config(config)


def register_with_keras(package: str, prefix: str, classes: Mapping[str, list[str]]) -> None:
    """Makes classes known to `keras.models.load_model`, now or as soon as Keras is imported.

    Args:
        package: The package's name.
        prefix: What its classes give to `register_keras_serializable`.
        classes: The names of the classes in each of its modules.
    """
    paths = dict(_SHARED)
    for module, names in classes.items():
        paths |= {f"{prefix}>{name}": f"{package}.{module}:{name}" for name in names}

    def register(keras: ModuleType) -> None:
        for name, path in paths.items():
            keras.saving.get_custom_objects().setdefault(name, _Deferred(path))

    wrapt.register_post_import_hook(register, "keras")
