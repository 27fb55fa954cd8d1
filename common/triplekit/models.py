"""What a model package provides, and the list of them. Nothing here imports Keras."""

import importlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from triplekit.errors import InputError
from triplekit.settings import Settings

MODEL_PACKAGES = {"tdeer": "tdeer_tf", "onerel": "onerel_tf"}


class TokenTriple(NamedTuple):
    """A triple inside one window.

    Positions count the window's opening special token, and `last` is inclusive.

    Args:
        subject_first: The position of the subject's first token.
        subject_last: The position of its last token.
        object_first: The position of the object's first token.
        object_last: The position of its last token.
        relation: The relation's index.
    """

    subject_first: int
    subject_last: int
    object_first: int
    object_last: int
    relation: int


@dataclass(frozen=True)
class ModelSpec:
    """What a model package provides. Each has one, as `SPEC` in its module `spec`.

    A `length` counts a window's two special tokens.
    """

    config_type: type[Settings]
    # (dataset, backbone) -> the settings of `--recipe paper`, the model's own and the shared ones.
    paper_settings: Callable[[str | None, str | None], dict[str, Any]]
    # () -> the `TripleNetwork` subclass.
    network_type: Callable[[], Any]
    # (config, triples, length, relation count, generator) ->
    # [S, width] rows to train on, drawn anew each epoch.
    sample: Callable[[Any, Sequence[TokenTriple], int, int, np.random.Generator], np.ndarray]
    # (config, triples, length) -> the most rows that `sample` can return.
    sample_limit: Callable[[Any, Sequence[TokenTriple], int], int]
    # (config, triples) ->
    # what the decoder returns when the network predicts these triples' targets perfectly.
    recoverable: Callable[[Any, Sequence[TokenTriple]], set[TokenTriple]]


def model_spec(name: str) -> ModelSpec:
    if name not in MODEL_PACKAGES:
        raise InputError(f"There is no model {name!r}. The models are {', '.join(MODEL_PACKAGES)}.")
    return importlib.import_module(f"{MODEL_PACKAGES[name]}.spec").SPEC
