"""The training settings that all models share, and how those left open are filled in."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from triplekit.errors import InputError
from triplekit.settings import Settings, setting

LSTM = "lstm"  # The one backbone that is not pretrained.
SMALL_BACKBONE = "sentence-transformers/all-MiniLM-L6-v2"
RECIPES = ("default", "paper")
DEFAULT_BACKBONE = "google-bert/bert-base-cased"
# Neither paper varies its data, or adds anything to its model's triples.
AS_IN_THE_PAPERS = {
    "swapped_entities": 0.0,
    "joined_texts": 0.0,
    "dropped_periods": 0.0,
    "rare_relations": 0.0,
    "mentions": "first",
    "all_mentions": False,
    "tidy_names": False,
    "network_threshold": 0.5,
}


def default_backbone(dataset: str | None) -> str:
    return SMALL_BACKBONE if dataset == "demo" else DEFAULT_BACKBONE


def can_pack(backbone: dict[str, Any]) -> bool:
    """Whether a row may hold several windows. The LSTM's state would pass from one to the next."""
    return backbone["family"] != LSTM


@dataclass(frozen=True)
class Recipe(Settings):
    epochs: int | None = setting(
        None, "passes over the data (default: 10 to 30, more for very little data)", low=1
    )
    seed: int = setting(
        0, "seeds the weights, the order, the negatives and the dev split", high=2**31 - 1
    )
    batch_size: int | None = setting(
        None, "windows in a step, on average (default: 8 to 32, by the data and the device)", low=1
    )
    batch_tokens: int | None = setting(
        None, "the most tokens in a step (default: 768, on a GPU 4096, or to fit the batch)", low=1
    )
    max_length: int = setting(256, "tokens in a window; longer text is split, never cut", low=16)
    mentions: str = setting(
        "closest", "the mentions that a label without offsets means", choices=("closest", "first")
    )
    learning_rate: float | None = setting(
        None, "the backbone's peak rate (default: 6e-5 at BERT-base's width)", low=1e-12
    )
    head_learning_rate: float = setting(2e-3, "the peak rate of the layers on top")
    warmup_epochs: float | None = setting(
        None, "epochs of rising rate (default: a tenth of them, at most 1)"
    )
    decay_epochs: float | None = setting(
        None, "epochs of falling rate after that (default: all the rest)"
    )
    final_rate: float = setting(0.0, "the share of the peak rate at which the fall ends", high=1)
    weight_decay: float = setting(0.01, "AdamW's weight decay")
    clip_norm: float = setting(1.0, "the largest global gradient norm; 0 for no clipping")
    backbone_dropout: float | None = setting(
        None, "dropout in the backbone (default: 0.1; LSTM 0.3)", high=0.9
    )
    swapped_entities: float = setting(
        0.15, "the share of entities that give way to another in the same role", high=1, unsaved=0.0
    )
    joined_texts: float = setting(
        0.3, "the share of windows that are read in pairs, as one", high=1, unsaved=0.0
    )
    dropped_periods: float = setting(
        0.15, "the share of windows that are read without their final period", high=1
    )
    rare_relations: float = setting(
        0.01,
        "repeat the windows of relations that are in less than this share of all",
        high=1,
        unsaved=0.0,
    )
    word_vectors: str | None = setting(
        None, "a GloVe text file for --backbone lstm (default: learn the vectors)"
    )
    relations: str | None = setting(
        None, "a rel2id.json that fixes the relations (default: those in the data)"
    )
    patience: int | None = setting(
        None, "stop after this many epochs without a better dev F1 (default: half)", low=1
    )
    threshold: float | None = setting(
        None, "the lowest score kept (default: fitted on dev)", low=0.001, high=1
    )
    network_threshold: float | None = setting(
        None, "the same, but for the network's own score before calibration", low=0.001, high=1
    )
    entity_types: bool = setting(True, "learn entity types when the data has them")
    all_mentions: bool = setting(
        True, "learn the mentions outside triples when the data lists them"
    )
    tidy_names: bool = setting(True, "keep predicted names to the forms that the labels have")
    dev_share: float = setting(
        0.1, "the share of texts held out when no dev data is given", low=0.001, high=0.5
    )
    mixed_precision: bool | None = setting(
        None, "compute in 16 bits (default: on a GPU, and a CPU with bfloat16)"
    )
    all_gpus: bool = setting(False, "share each batch among this machine's GPUs")
    xla: bool = setting(True, "compile the training step with XLA")
    checkpoint_seconds: float = setting(
        240.0, "time between the saves that --resume continues from"
    )

    def fitted_to(self, lengths: Sequence[int], backbone: dict[str, Any], on_gpu: bool) -> Recipe:
        """Fills in what was left open.

        Args:
            lengths: The tokens in each training window.
            backbone: The backbone's description.
            on_gpu: Whether the run starts on a GPU.
        """
        windows = len(lengths)
        batch_size = self.batch_size or _usual_batch_size(windows, on_gpu)
        enough_steps = min(200, math.ceil(600 * batch_size / windows))
        epochs = self.epochs or max(10, min(30, round(300_000 / windows)), enough_steps)
        if backbone["family"] == LSTM:
            defaults = {"learning_rate": 4e-3, "backbone_dropout": 0.3}
        else:
            rate = min(1e-3, 6e-5 * (768 / backbone["hidden_dim"]) ** 2)
            defaults = {"learning_rate": rate, "backbone_dropout": 0.1}
        warmup = min(1.0, epochs / 10) if self.warmup_epochs is None else self.warmup_epochs
        filled: dict[str, Any] = {
            **defaults,
            "batch_size": batch_size,
            "batch_tokens": self._token_limit(sum(lengths) / windows, on_gpu),
            "epochs": epochs,
            "warmup_epochs": warmup,
            "decay_epochs": max(0, epochs - warmup),
            "patience": max(5, epochs // 2),
        }
        left_open = {name: value for name, value in filled.items() if getattr(self, name) is None}
        return replace(self, **left_open)

    def _token_limit(self, mean_length: float, on_gpu: bool) -> int:
        """A `batch_size` that was given raises the default limit, and must fit a given one."""
        needed = math.ceil((self.batch_size or 0) * mean_length)
        if self.batch_tokens is None:
            # Half as much again, for windows that are joined, and for the ends of rows.
            return max(4096 if on_gpu else 768, needed * 3 // 2)
        if needed > self.batch_tokens:
            raise InputError(
                f"--batch-size {self.batch_size} takes about {needed} tokens in a step, more than "
                f"--batch-tokens {self.batch_tokens}. Raise that, or leave one of the two out."
            )
        return self.batch_tokens


def _usual_batch_size(windows: int, on_gpu: bool) -> int:
    if windows < 500:
        return 8
    return 32 if on_gpu and windows >= 20_000 else 16
