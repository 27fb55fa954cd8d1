"""A checkpoint's tokenizer, built from its files as transformers builds it."""

from typing import Any

import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors

from triplekit.backbones.checkpoint import Checkpoint
from triplekit.errors import InputError
from triplekit.text.tokenizer import Tokenizer

# What transformers wrote before there was a tokenizer.json.
_OLDER_FILES = (
    "vocab.txt",
    "vocab.json",
    "merges.txt",
    "added_tokens.json",
    "special_tokens_map.json",
)
_CLASSES_OF_OLDER_FILES = (
    "BertTokenizer",
    "DistilBertTokenizer",
    "ElectraTokenizer",
    "RobertaTokenizer",
)
_BERT_TOKENS = {"unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
_ROBERTA_TOKENS = {"cls_token": "<s>", "sep_token": "</s>"}
# A setting of tokenizer_config.json, and the attribute of BERT's normalizer that it sets.
_NORMALIZER_SETTINGS = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}


def read_tokenizer(checkpoint: Checkpoint) -> Tokenizer:
    """Honours each setting that changes the token ids, or refuses it by name.

    Args:
        checkpoint: It has a tokenizer.json, a vocab.txt, or a vocab.json and a merges.txt.
    """
    config = checkpoint.read_config()
    settings = checkpoint.read_json("tokenizer_config.json")
    class_name = settings.get("tokenizer_class") or config.get("tokenizer_class") or ""
    _refuse_word_tokenizers(checkpoint, class_name, settings)
    if checkpoint.has("tokenizer.json"):
        tokenizer = Tokenizer.load(checkpoint.folder / "tokenizer.json")
    else:
        tokenizer = Tokenizer(_from_older_files(checkpoint, class_name, settings))
    normalizer = tokenizer.backend.normalizer
    if isinstance(normalizer, normalizers.BertNormalizer):
        for setting, attribute in _NORMALIZER_SETTINGS.items():
            if settings.get(setting) is not None:
                setattr(normalizer, attribute, bool(settings[setting]))
        # Added tokens are matched in their normalized form, which only loading works out anew.
        tokenizer = Tokenizer(tokenizers.Tokenizer.from_str(tokenizer.backend.to_str()))
    if size := config.get("vocab_size"):
        _require_embeddings(checkpoint, tokenizer, size)
    return tokenizer


def _refuse_word_tokenizers(
    checkpoint: Checkpoint, class_name: str, settings: dict[str, Any]
) -> None:
    if "Japanese" in class_name or "word_tokenizer_type" in settings:
        splitter = settings.get("word_tokenizer_type", "basic")
        raise InputError(
            f"The backbone {checkpoint.name} splits Japanese words with BertJapaneseTokenizer "
            f"(word_tokenizer_type {splitter!r}), which triplekit lacks. "
            "FacebookAI/xlm-roberta-base reads Japanese without it."
        )


def _from_older_files(
    checkpoint: Checkpoint, class_name: str, settings: dict[str, Any]
) -> tokenizers.Tokenizer:
    advice = "Load the tokenizer with transformers, and write a tokenizer.json beside the model."
    if class_name and class_name.removesuffix("Fast") not in _CLASSES_OF_OLDER_FILES:
        raise InputError(
            f"The backbone {checkpoint.name} has a {class_name} and no tokenizer.json. {advice}"
        )
    for setting, usual in {"do_basic_tokenize": True, "never_split": []}.items():
        if settings.get(setting) not in (None, usual):
            raise InputError(
                f"The tokenizer of {checkpoint.name} sets {setting} to {settings[setting]!r}, "
                f"which triplekit cannot follow. {advice}"
            )
    checkpoint.fetch(*_OLDER_FILES)
    settings = settings | checkpoint.read_json("special_tokens_map.json")
    if checkpoint.has("vocab.txt"):
        backend = _wordpiece(checkpoint, settings)
    elif checkpoint.has("vocab.json") and checkpoint.has("merges.txt"):
        backend = _byte_pairs(checkpoint, settings)
    else:
        raise InputError(
            f"The backbone {checkpoint.name} has no tokenizer.json, no vocab.txt, and no "
            f"vocab.json with merges.txt. {advice}"
        )
    _add_tokens(checkpoint, backend, settings)
    return backend


def _wordpiece(checkpoint: Checkpoint, settings: dict[str, Any]) -> tokenizers.Tokenizer:
    path = checkpoint.folder / "vocab.txt"
    try:
        lines = path.read_text(encoding="utf-8-sig").removesuffix("\n").split("\n")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8.") from error
    vocabulary = {piece: index for index, piece in enumerate(lines)}
    special = _special_tokens(checkpoint, vocabulary, _BERT_TOKENS, settings)
    unknown, _ = special["unk_token"]
    backend = tokenizers.Tokenizer(models.WordPiece(vocabulary, unk_token=unknown))
    # Unless a setting says otherwise, a vocabulary without capitals is uncased.
    backend.normalizer = normalizers.BertNormalizer(lowercase="A" not in vocabulary)
    backend.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    backend.post_processor = processors.BertProcessing(special["sep_token"], special["cls_token"])
    return backend


def _byte_pairs(checkpoint: Checkpoint, settings: dict[str, Any]) -> tokenizers.Tokenizer:
    folder = checkpoint.folder
    try:
        model = models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    except Exception as error:  # The library raises nothing narrower.
        raise InputError(
            f"The vocab.json and merges.txt of {checkpoint.name} cannot be read: {error}"
        ) from error
    backend = tokenizers.Tokenizer(model)
    special = _special_tokens(checkpoint, backend.get_vocab(), _ROBERTA_TOKENS, settings)
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.post_processor = processors.RobertaProcessing(
        special["sep_token"], special["cls_token"]
    )
    return backend


def _special_tokens(
    checkpoint: Checkpoint,
    vocabulary: dict[str, int],
    defaults: dict[str, str],
    settings: dict[str, Any],
) -> dict[str, tuple[str, int]]:
    """The text and the id of the token in each role."""
    special = {}
    for role, default in defaults.items():
        token = settings.get(role) or default
        if isinstance(token, dict):
            token = token["content"]
        if token not in vocabulary:
            raise InputError(
                f"The vocabulary of {checkpoint.name} lacks {token}. If another token plays its "
                f"part, name that as {role} in tokenizer_config.json."
            )
        special[role] = (token, vocabulary[token])
    return special


def _add_tokens(
    checkpoint: Checkpoint, backend: tokenizers.Tokenizer, settings: dict[str, Any]
) -> None:
    """Adds the words that fine-tuning appended to the vocabulary."""
    listed = checkpoint.read_json("added_tokens.json")
    markers = settings.get("additional_special_tokens") or []
    added: dict[int, dict[str, Any]] = {
        index: {"content": token, "special": token in markers} for token, index in listed.items()
    }
    added |= {int(key): token for key, token in settings.get("added_tokens_decoder", {}).items()}
    size = backend.get_vocab_size()
    for index, fields in sorted(added.items()):
        if index < size:
            continue
        token = tokenizers.AddedToken(**fields)
        backend.add_tokens([token])
        if backend.token_to_id(token.content) != index:
            raise InputError(
                f"The added token {token.content!r} of {checkpoint.name} has the id {index}, which "
                "does not follow on from the vocabulary. Save the tokenizer again."
            )


def _require_embeddings(checkpoint: Checkpoint, tokenizer: Tokenizer, size: int) -> None:
    """On a GPU, an id past the end of the embeddings would raise no error."""
    added = tokenizer.backend.get_added_tokens_decoder()
    never_read = {index for index, token in added.items() if token.special}
    largest = max(set(tokenizer.backend.get_vocab().values()) - never_read)
    if largest >= size:
        raise InputError(
            f"The tokenizer of {checkpoint.name} has ids up to {largest}, but its vocab_size is "
            f"{size}. Save the model with the tokenizer that it was trained with."
        )
