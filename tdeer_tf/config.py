"""TDEER's settings."""

from dataclasses import dataclass
from typing import Any

from triplekit.errors import InputError
from triplekit.recipe import AS_IN_THE_PAPERS, LSTM
from triplekit.settings import Settings, setting


@dataclass(frozen=True)
class TDEERConfig(Settings):
    span_matching: bool = setting(
        True, "score whole spans and objects' ends, not starts with their nearest end"
    )
    relation_detector: bool = setting(
        True, "detect relations first; without it, every relation is asked"
    )
    relation_pooling: str = setting(
        "max", "where the detector looks for relations", choices=("max", "first")
    )
    attention: str = setting(
        "rectified", "the translating layer; linear is equation 10", choices=("rectified", "linear")
    )
    self_attention: bool = setting(True, "let tokens attend to each other in that layer")
    key_dim: int = setting(64, "the width of its queries and keys; 0 for the backbone's")
    value_dim: int = setting(256, "the width of its values; 0 for the backbone's")
    context_dim: int = setting(
        64, "learned cues that are sought between a subject and a token; 0 for none", unsaved=0
    )
    pair_matching: bool = setting(
        True,
        "add a score of how well a token goes with the subject, in any relation",
        unsaved=False,
    )
    subject_negatives: int = setting(3, "queries with a wrong subject, drawn for each window")
    relation_negatives: int = setting(3, "queries with a wrong relation, drawn for each window")
    hard_negatives: int = setting(
        6, "the network's own likeliest wrong candidates, added for each window"
    )
    head_dropout: float = setting(0.1, "dropout on the backbone's output", high=0.9)
    loss_per_positive: bool = setting(
        True, "divide each loss by its positive cells, not by all its cells"
    )
    entity_weight: float = setting(1.0, "alpha of equation 13")
    relation_weight: float = setting(1.0, "beta of equation 13")
    translation_weight: float = setting(2.0, "lambda of equation 13")
    candidate_threshold: float = setting(
        0.1, "the probability from which an entity or relation is tried", low=0.001, high=1
    )
    joint_score: bool = setting(
        True, "weigh a triple's score by its entities' and its relation's probabilities"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.hard_negatives and not self.relation_detector:
            raise InputError(
                "Hard negatives need the detector: "
                "give --hard-negatives 0 with --no-relation-detector."
            )


def paper_settings(dataset: str | None, backbone: str | None) -> dict[str, Any]:
    """Section 4.3, and the authors' code for the schedule and the number of negatives."""
    negatives = {"webnlg": 5, "webnlg_star": 5, "nyt11_hrl": 1}.get(dataset or "", 2)
    rate, batch_size = (1e-3, 32) if backbone == LSTM else (5e-5, 8)
    return {
        "span_matching": False,
        "relation_pooling": "first",
        "attention": "linear",
        "key_dim": 0,
        "value_dim": 0,
        "context_dim": 0,
        "pair_matching": False,
        "subject_negatives": negatives,
        "relation_negatives": negatives,
        "hard_negatives": 0,
        "head_dropout": 0.0,
        "loss_per_positive": False,
        "translation_weight": 5.0,
        "candidate_threshold": 0.5,
        "joint_score": False,
        "epochs": 200,
        "batch_size": batch_size,
        "max_length": 120,
        **AS_IN_THE_PAPERS,
        "learning_rate": rate,
        "head_learning_rate": rate,
        "warmup_epochs": 1.0,
        "decay_epochs": 1.0,
        "final_rate": 0.1,
        "weight_decay": 0.0,
        "clip_norm": 0.0,
    }
