"""Finding a pretrained backbone's files, in a folder or on the Hugging Face hub."""

import functools
import json
from pathlib import Path
from typing import Any

import tokenizers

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
_TOKENIZER_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "vocab.txt")
_WEIGHT_FILES = ("model.safetensors", "model.safetensors.index.json", "model-*.safetensors")


def describe(backbone: str) -> dict[str, Any]:
    """The family and the arguments of its keras-hub class. Refuses an unsupported backbone before fetching weights."""
    config = read_config(backbone)
    if (family := config.get("model_type")) not in FAMILIES:
        raise InputError(
            f"The backbone {backbone} is of type {family!r}. These types work: {', '.join(FAMILIES)}."
        )
    if (activation := config.get("hidden_act", config.get("activation", "gelu"))) not in (
        "gelu",
        "gelu_new",
    ):
        raise InputError(
            f"The backbone {backbone} uses the activation {activation}, and only GELU is supported."
        )
    description = {"family": family}
    for argument, keys in _ARGUMENTS.items():
        description[argument] = next((config[key] for key in keys if key in config), None)
        if description[argument] is None:
            raise InputError(
                f"The configuration of {backbone} lacks {keys[0]}. Write it again with save_pretrained()."
            )
    if "roberta" in family:
        description["max_sequence_length"] -= 2  # Its first two positions are never used.
    return description


def is_google_checkpoint(backbone: str) -> bool:
    return (
        Path(backbone, "bert_config.json").is_file() and not Path(backbone, "config.json").exists()
    )


def read_config(backbone: str) -> dict[str, Any]:
    if is_google_checkpoint(backbone):
        return {"model_type": "bert", **_read_json(Path(backbone, "bert_config.json"))}
    path = _fetch(backbone, _TOKENIZER_FILES) / "config.json"
    if not path.is_file():
        raise InputError(
            f"The backbone {backbone} has no config.json. Give a model in the Hugging Face layout."
        )
    return _read_json(path)


def load_tokenizer(backbone: str) -> Tokenizer:
    folder = _fetch(backbone, _TOKENIZER_FILES)
    if (folder / "tokenizer.json").is_file():
        tokenizer = Tokenizer.load(folder / "tokenizer.json")
    elif (folder / "vocab.txt").is_file():
        options = (
            _read_json(folder / "tokenizer_config.json")
            if (folder / "tokenizer_config.json").is_file()
            else {}
        )
        vocabulary = tokenizers.models.WordPiece.read_file(str(folder / "vocab.txt"))
        is_uncased = options.get("do_lower_case", "A" not in vocabulary)
        wordpiece = tokenizers.BertWordPieceTokenizer(vocabulary, lowercase=is_uncased)
        tokenizer = Tokenizer(tokenizers.Tokenizer.from_str(wordpiece.to_str()))
    else:
        raise InputError(
            f"The backbone {backbone} has neither tokenizer.json nor vocab.txt. Save its tokenizer there."
        )
    tokenizer.split_like_bert()
    return tokenizer


def weights_folder(backbone: str) -> Path:
    folder = _fetch(backbone, _TOKENIZER_FILES + _WEIGHT_FILES)
    if not any(folder.glob("model*.safetensors")):
        raise InputError(
            f"The backbone {backbone} has no model.safetensors. "
            "Load it with transformers and write it to a folder with save_pretrained()."
        )
    return folder


def _read_json(path: Path) -> dict:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from error


def _fetch(backbone: str, patterns: tuple[str, ...]) -> Path:
    if Path(backbone).is_dir():
        return Path(backbone)
    return _download(backbone, patterns)


@functools.cache
def _download(backbone: str, patterns: tuple[str, ...]) -> Path:
    import huggingface_hub

    try:
        usual = [
            name
            for name in ("config.json", "tokenizer.json", "model.safetensors")
            if name in patterns
        ]
        cached = [huggingface_hub.try_to_load_from_cache(backbone, name) for name in usual]
        if all(
            isinstance(path, str) for path in cached
        ):  # No network is needed, and the revision stays as it is.
            return Path(str(cached[0])).parent
        return Path(huggingface_hub.snapshot_download(backbone, allow_patterns=list(patterns)))
    except Exception as error:  # The hub's errors and those of its HTTP client share no base.
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The backbone {backbone} is not a folder, and could not be fetched from the Hugging Face hub: {cause}\n"
            "Check the name, or give --backbone a folder with config.json, tokenizer.json and model.safetensors."
        ) from error
