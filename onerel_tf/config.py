"""OneRel's settings."""

from dataclasses import dataclass
from typing import Any

from triplekit.errors import InputError
from triplekit.recipe import AS_IN_THE_PAPERS
from triplekit.settings import Settings, setting


@dataclass(frozen=True)
class OneRelConfig(Settings):
    tags: str = setting(
        "sigmoid",
        "independent horns, or the paper's four-way choice",
        choices=("sigmoid", "softmax"),
    )
    linear_scorer: bool = setting(
        False, "OneRel-minus: score a pair by one linear layer, with no pair features"
    )
    pair_dim: int = setting(512, "the width of a pair's vector; 0 for three times the backbone's")
    pair_features: bool = setting(
        True, "add a product term and the tokens' distance to a pair's vector"
    )
    context_dim: int = setting(
        256, "learned cues that are sought between a pair's tokens; 0 for none", unsaved=0
    )
    pair_screen: bool = setting(
        True, "learn a cheap score that rules out most pairs before they are scored in full"
    )
    pair_threshold: float = setting(
        0.001, "the probability from which a pair is scored in full", low=1e-6, high=1
    )
    span_check: bool = setting(
        True, "learn which starts and ends belong together, and join horns only so", unsaved=False
    )
    dense_loss: bool = setting(
        False, "train on every pair with the mean loss of equation 6, not on a sample"
    )
    pair_negatives: int = setting(24, "pairs without a horn, drawn for each window")
    hard_negatives: int = setting(
        24, "the network's own likeliest wrong candidates, added for each window"
    )
    head_dropout: float = setting(0.1, "dropout on the backbone's output", high=0.9)
    pair_dropout: float = setting(0.0, "dropout on pair vectors", high=0.9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hard_negatives and not self.pair_screen:
            raise InputError(
                "Hard negatives come from the pair screen: "
                "give --hard-negatives 0 with --no-pair-screen."
            )

    @property
    def end_shift(self) -> int:
        """How many tokens after an entity's end its tag stands: 1 with exclusive tags, or else 0.

        Exclusive tags mark the end on the next token, or a one-token entity would overwrite its
        horns.
        """
        return int(self.tags == "softmax")


def paper_settings(dataset: str | None, backbone: str | None) -> dict[str, Any]:
    """The settings of `--recipe paper`.

    They follow the paper's implementation details, and the authors' code for the epochs and the
    dropout on tokens.

    Args:
        dataset: The dataset's name, if it has one. WebNLG has a smaller batch.
        backbone: Not used, since the settings are the same for every backbone.
    """
    return {
        "tags": "softmax",
        "pair_dim": 0,
        "pair_features": False,
        "context_dim": 0,
        "pair_screen": False,
        "span_check": False,
        "dense_loss": True,
        "hard_negatives": 0,
        "head_dropout": 0.2,
        "pair_dropout": 0.1,
        "epochs": 200,
        "batch_size": 6 if dataset in ("webnlg", "webnlg_star") else 8,
        "max_length": 100,
        **AS_IN_THE_PAPERS,
        "learning_rate": 1e-5,
        "head_learning_rate": 1e-5,
        "warmup_epochs": 0.0,
        "final_rate": 1.0,
        "weight_decay": 0.0,
        "clip_norm": 0.0,
    }
