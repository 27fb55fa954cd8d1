"""What a pretrained backbone is, read from its files without importing Keras."""

from typing import Any

from triplekit.backbones.checkpoint import Checkpoint, find_checkpoint
from triplekit.backbones.tokenizer_files import read_tokenizer
from triplekit.errors import InputError
from triplekit.text.tokenizer import Tokenizer

# A `model_type` of config.json, and the name of its keras-hub class.
FAMILIES = {
    "bert": "BertBackbone",
    "distilbert": "DistilBertBackbone",
    "roberta": "RobertaBackbone",
    "xlm-roberta": "XLMRobertaBackbone",
}
# An argument of those classes, and its names in config.json.
_ARGUMENTS = {
    "vocabulary_size": ("vocab_size",),
    "num_layers": ("num_hidden_layers", "n_layers"),
    "num_heads": ("num_attention_heads", "n_heads"),
    "hidden_dim": ("hidden_size", "dim"),
    "intermediate_dim": ("intermediate_size", "hidden_dim"),
    "max_sequence_length": ("max_position_embeddings",),
}
_GELUS = ("gelu", "gelu_new", "gelu_pytorch_tanh")
# A setting that changes the computation, and the values of it that those classes compute.
_SUPPORTED = {
    "hidden_act": _GELUS,
    "activation": _GELUS,
    "position_embedding_type": ("absolute",),
    "is_decoder": (False,),
    "pruned_heads": ({},),
    "quantization_config": (),
}
_DEFAULT_EPSILON = 1e-12  # That of transformers, in every family.


def describe(backbone: str) -> dict[str, Any]:
    """The family and the arguments of its keras-hub class, and the layer norms' epsilon.

    An unsupported backbone is refused here, before its weights are fetched.

    Args:
        backbone: A folder, or a hub id with an optional @REVISION.
    """
    checkpoint = find_checkpoint(backbone)
    config = checkpoint.read_config()
    if not config:
        raise InputError(
            f"The backbone {backbone} has no config.json. Give a model in the Hugging Face layout."
        )
    family = _family(checkpoint, config)
    _refuse_other_settings(backbone, config)
    description: dict[str, Any] = {"family": family}
    for argument, keys in _ARGUMENTS.items():
        value = next((config[key] for key in keys if key in config), None)
        if not isinstance(value, int) or value < 1:
            raise InputError(
                f"The configuration of {backbone} lacks a number for {keys[0]}. "
                "Write it again with save_pretrained()."
            )
        description[argument] = value
    if "roberta" in family:
        # Its positions are counted from just after the padding token's id.
        padding_id = config.get("pad_token_id")
        if padding_id is None:
            padding_id = 1
        description["max_sequence_length"] -= padding_id + 1
    description["layer_norm_epsilon"] = _DEFAULT_EPSILON
    if family != "distilbert":  # Which has no such setting.
        description["layer_norm_epsilon"] = config.get("layer_norm_eps", _DEFAULT_EPSILON)
    return description


def load_tokenizer(backbone: str) -> Tokenizer:
    """The backbone's tokenizer, with punctuation in tokens of its own.

    Args:
        backbone: A folder, or a hub id with an optional @REVISION.
    """
    tokenizer = read_tokenizer(find_checkpoint(backbone))
    tokenizer.split_like_bert()
    return tokenizer


def _family(checkpoint: Checkpoint, config: dict[str, Any]) -> str:
    family = config.get("model_type")
    # Google's configurations, and early conversions of them, name no type.
    if family is None and (checkpoint.is_google or "type_vocab_size" in config):
        family = "bert"
    if family not in FAMILIES:
        raise InputError(
            f"The backbone {checkpoint.name} is of type {family!r}. "
            f"These types work: {', '.join(FAMILIES)}."
        )
    return str(family)


def _refuse_other_settings(backbone: str, config: dict[str, Any]) -> None:
    for setting, supported in _SUPPORTED.items():
        value = config.get(setting)
        if value is not None and value not in supported:
            raise InputError(
                f"The backbone {backbone} sets {setting} to {value!r}, which triplekit cannot "
                "compute. Choose another backbone."
            )
