"""A run's config.json. People edit it, so each value is checked as it is read."""

import dataclasses
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from triplekit.calibration import Calibration
from triplekit.errors import InputError
from triplekit.models import MODEL_PACKAGES, model_spec
from triplekit.recipe import LSTM, Recipe
from triplekit.settings import Settings
from triplekit.text.examples import Schema
from triplekit.text.names import NameRules
from triplekit.text.windows import SPECIAL_TOKENS, Windowing

FORMAT_VERSION = 3


@dataclass(frozen=True)
class RunConfig:
    """config.json. `training` records how the run was made; prediction needs only the rest."""

    model: str
    model_config: Settings
    backbone: dict[str, Any]
    relations: list[str]
    entity_types: list[str]
    windowing: Windowing
    threshold: float
    training: dict[str, Any]
    # The finished model's dev F1 at each precision that keeps it. Empty if it was never measured.
    precision_scores: dict[str, float] = dataclasses.field(default_factory=dict)
    calibration: Calibration = Calibration()
    finds_mentions: bool = False
    names: NameRules | None = None

    @property
    def schema(self) -> Schema:
        return Schema(
            self.relations, self.entity_types, self.finds_mentions, self.windowing, self.names
        )

    def to_json(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> RunConfig:
        """Reads any format version up to this one. `InputError` names a value that is wrong."""
        check_entries(saved, {"format_version": COUNT})
        fields = dict(saved)
        if (version := fields.pop("format_version")) > FORMAT_VERSION:
            raise InputError(f"it has format version {version}, which needs a newer triplekit")
        if version < FORMAT_VERSION:
            fields = _migrated(fields)
        check_entries(fields, _CONFIG, allow_others=False)
        check_entries(fields["calibration"], _CALIBRATION, "calibration.", allow_others=False)
        fields["calibration"] = Calibration(**fields["calibration"])
        if fields["names"] is not None:
            check_entries(fields["names"], _NAMES, "names.", allow_others=False)
            fields["names"] = NameRules(**fields["names"])
        check_entries(fields["windowing"], _WINDOWING, "windowing.", allow_others=False)
        scores = fields["precision_scores"]
        check_entries(scores, dict.fromkeys(scores, SHARE), "precision_scores.")
        _check_backbone(fields["backbone"], fields["windowing"]["max_length"])

        config_type = model_spec(fields["model"]).config_type
        fields["model_config"] = config_type.from_saved(fields["model_config"], "model_config.")
        fields["windowing"] = Windowing(**fields["windowing"])
        return cls(**fields)

    def check_training(self) -> None:
        """Checks the part that only --resume, --init-from and distill read."""
        check_entries(self.training, _TRAINING, "training.")
        check_entries(self.training["sources"], _SOURCES, "training.sources.", allow_others=False)
        settings = self.training["settings"]
        check_entries(settings, dict.fromkeys(_FITTED_SETTINGS, _GIVEN), "training.settings.")
        Recipe.from_saved(settings, "training.settings.")


def _migrated(fields: dict[str, Any]) -> dict[str, Any]:
    """Fills in what earlier formats lack, with values that keep a run's triples as they were."""
    check_entries(fields, {"windowing": OBJECT})
    windowing = {"linked_sentences": 1, "whole_texts": True, "keep_markup": True}
    return {
        "precision_scores": {},
        "calibration": dataclasses.asdict(Calibration()),
        "finds_mentions": False,
        "names": None,
        **fields,
        "windowing": windowing | fields["windowing"],
    }


class Rule(NamedTuple):
    """What a saved value must be, in words and as a test."""

    description: str
    accepts: Callable[[Any], bool]


def check_entries(
    saved: dict[str, Any], rules: dict[str, Rule], place: str = "", *, allow_others: bool = True
) -> None:
    """Raises `InputError` unless a JSON object has each of the keys, with a value that suits it.

    Args:
        saved: The object.
        rules: The rule for each key.
        place: What goes before a key in a message, such as "windowing.".
        allow_others: Whether it may have more keys.
    """
    for key, rule in rules.items():
        if key not in saved:
            raise InputError(f"it lacks {place}{key}")
        if not rule.accepts(saved[key]):
            raise InputError(f"{place}{key} must be {rule.description}, not {saved[key]!r:.80}")
    if not allow_others and (unknown := saved.keys() - rules.keys()):
        raise InputError(f"{place}{min(unknown)} is not a known key")


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


def _is_share(value: Any) -> bool:
    return _is_number(value) and 0 <= value <= 1


def _are_names(value: Any) -> bool:
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        return False
    return len(set(value)) == len(value)


def _check_backbone(backbone: dict[str, Any], max_length: int) -> None:
    from triplekit.backbones.pretrained import FAMILIES  # Its package writes through `storage`.

    rules = {"family": _one_of(LSTM, *FAMILIES)}
    check_entries(backbone, rules, "backbone.")
    is_lstm = backbone["family"] == LSTM
    rules |= dict.fromkeys(_LSTM_SIZES if is_lstm else _TRANSFORMER_SIZES, COUNT)
    if not is_lstm and "layer_norm_epsilon" in backbone:  # Older runs do not have it.
        rules["layer_norm_epsilon"] = SHARE
    check_entries(backbone, rules, "backbone.", allow_others=False)
    if not is_lstm and backbone["hidden_dim"] % backbone["num_heads"]:
        raise InputError("backbone.num_heads must divide backbone.hidden_dim")
    limit = backbone["max_sequence_length"]
    if not SPECIAL_TOKENS < max_length <= limit:
        raise InputError(
            f"windowing.max_length must be above {SPECIAL_TOKENS} "
            f"and at most the backbone's {limit}, not {max_length}"
        )


def _one_of(*choices: str) -> Rule:
    return Rule(f"one of {', '.join(choices)}", lambda value: value in choices)


COUNT = Rule("a whole number from 1 up", lambda value: type(value) is int and value >= 1)
SHARE = Rule("a number from 0 to 1", _is_share)
OBJECT = Rule("an object", lambda value: isinstance(value, dict))
TRUTH = Rule("true or false", lambda value: isinstance(value, bool))
_TEXT = Rule("a string", lambda value: isinstance(value, str))
_TEXT_OR_NULL = Rule("a string or null", lambda value: isinstance(value, str | None))
_GIVEN = Rule("the value that training began with", lambda value: value is not None)

_CONFIG = {
    "model": _one_of(*MODEL_PACKAGES),
    "model_config": OBJECT,
    "backbone": OBJECT,
    "relations": Rule("one or more different names", lambda value: value and _are_names(value)),
    "entity_types": Rule("a list of different names", _are_names),
    "windowing": OBJECT,
    "threshold": Rule("above 0 and at most 1", lambda value: _is_share(value) and value > 0),
    "training": OBJECT,
    "precision_scores": OBJECT,
    "calibration": OBJECT,
    "finds_mentions": TRUTH,
    "names": Rule("an object or null", lambda value: isinstance(value, dict | None)),
}
_WINDOWING = {
    **dict.fromkeys(("max_length", "whole_sentences", "linked_sentences"), COUNT),
    **dict.fromkeys(("pack", "whole_texts", "keep_markup"), TRUTH),
}
_CALIBRATION = {
    "slope": Rule("a number above 0", lambda value: _is_number(value) and value > 0),
    "intercept": Rule("a number", _is_number),
}
_NAMES = {
    "max_characters": COUNT,
    "whole_words": TRUTH,
    "edge_marks": _TEXT,
    "inner_marks": _TEXT,
    "nested_relations": Rule("a list of different names", _are_names),
    "nested_mentions": TRUTH,
}
_LSTM_SIZES = ("vocabulary_size", "hidden_dim", "max_sequence_length", "embedding_dim")
_TRANSFORMER_SIZES = (
    *("vocabulary_size", "hidden_dim", "max_sequence_length"),
    *("num_layers", "num_heads", "intermediate_dim"),
)
_TRAINING = {
    "sources": OBJECT,
    "data_fingerprint": _TEXT,
    "backbone": _TEXT,
    "init_from": _TEXT_OR_NULL,
    "recipe": _TEXT,
    "settings": OBJECT,
}
_SOURCES = dict.fromkeys(("dataset", "train", "dev", "test"), _TEXT_OR_NULL)
# A recipe may leave these open, and a run may not.
_FITTED_SETTINGS = (
    *("epochs", "batch_size", "learning_rate"),
    *("warmup_epochs", "decay_epochs", "patience"),
)
