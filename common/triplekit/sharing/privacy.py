"""Taking the paths of the user's machine out of a run's configuration."""

import dataclasses
from pathlib import PurePosixPath, PureWindowsPath
from typing import Any

from triplekit.data.datasets import NAMES
from triplekit.run_config import RunConfig

LOCAL_BACKBONE = "a local folder"


def without_paths(config: RunConfig) -> RunConfig:
    """The same model. Of its sources, only a named dataset and what is on the hub stay named."""
    training = _without_paths(config.training)
    training["backbone"] = training["backbone"] or LOCAL_BACKBONE

    sources = config.training["sources"]
    training["sources"] = dict.fromkeys(sources)
    # Beside a file of the user's, the name alone would misstate what the model has learned from.
    if sources["dataset"] in NAMES and not (sources["train"] or sources["dev"]):
        training["sources"]["dataset"] = sources["dataset"]
    return dataclasses.replace(config, training=training)


def _without_paths(value: Any) -> Any:
    """A run records each path in full, so this finds them under any key."""
    if isinstance(value, dict):
        return {key: _without_paths(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_without_paths(each) for each in value]
    if isinstance(value, str) and _is_path(value):
        return None
    return value


def _is_path(name: str) -> bool:
    return PurePosixPath(name).is_absolute() or PureWindowsPath(name).is_absolute()
