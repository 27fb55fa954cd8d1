"""Writes tiny random checkpoints with transformers, and the token ids and hidden states it gives.

    pip install torch transformers
    python tools/reference_checkpoints.py tests/checkpoints

The tests compare triplekit with these files, and so need neither library.
"""

import argparse
import json
import shutil
import string
from pathlib import Path
from typing import Any

import tokenizers
import torch
import transformers

# Hidden states are recorded for the first text. It starts with a space, as RoBERTa's words do.
TEXTS = [" Ann met Zoë in Rome.", "ZÜRICH (café), 東京 and covid19: U.S.-made!", "ann  met\tzoe 😀"]
WORDS = ["Ann", "ann", "met", "in", "Rome", "rome", "Zoë", "zoë", "Zoe", "zoe", "東", "京", "##京"]
SIZES = {
    "hidden_size": 8,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "max_position_embeddings": 32,
}
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
CHARACTERS = string.ascii_letters + "19.,:-!()"
PIECES = [*WORDS, *CHARACTERS, *(f"##{character}" for character in string.ascii_lowercase)]

# Settings to put beside a vocab.txt, or beside the tokenizer.json of a cased tokenizer.
BESIDE_VOCABULARY = {
    "uncased": {"do_lower_case": True},
    "uncased with accents": {"do_lower_case": True, "strip_accents": False},
    "cased without accents": {"do_lower_case": False, "strip_accents": True},
    "chinese words": {"do_lower_case": False, "tokenize_chinese_chars": False},
    "other special tokens": {"do_lower_case": False, "cls_token": "[MASK]", "unk_token": "[PAD]"},
    "added tokens": {
        "do_lower_case": True,
        "added_tokens_decoder": {
            str(len(SPECIAL_TOKENS + PIECES)): {"content": "covid19", "special": False}
        },
    },
}
BESIDE_TOKENIZER = {
    "uncased": {"do_lower_case": True},
    "cased without accents": {"do_lower_case": False, "strip_accents": True},
    "chinese words": {"do_lower_case": False, "tokenize_chinese_chars": False},
}


def wordpiece() -> transformers.BertTokenizer:
    vocabulary = {piece: index for index, piece in enumerate(SPECIAL_TOKENS + PIECES)}
    return transformers.BertTokenizer(vocabulary, do_lower_case=False)


def byte_pairs() -> transformers.RobertaTokenizer:
    learner = tokenizers.ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    learner.train_from_iterator(TEXTS, 290, 1, show_progress=False, special_tokens=special)
    model = json.loads(learner.to_str())["model"]
    return transformers.RobertaTokenizer(model["vocab"], list(map(tuple, model["merges"])))


def unigram() -> transformers.XLMRobertaTokenizer:
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *CHARACTERS, *(f"▁{word}" for word in WORDS)]
    return transformers.XLMRobertaTokenizer([(piece, -1.0) for piece in [*pieces, "<mask>"]])


def random_model(model_type: Any, tokenizer: Any, **settings: Any) -> Any:
    """Biases and norms are random too, so that a weight in the wrong place shows."""
    is_distilled = model_type.config_class is transformers.DistilBertConfig
    settings["hidden_dim" if is_distilled else "intermediate_size"] = 12
    model = model_type(model_type.config_class(vocab_size=len(tokenizer), **SIZES, **settings))
    for name, parameter in model.named_parameters():
        is_scale = "norm.weight" in name.lower()
        torch.nn.init.normal_(parameter, mean=float(is_scale), std=0.4)
    return model.eval()


def save(folder: Path, model_type: Any, tokenizer: Any, dtype: Any = None, **settings: Any) -> Any:
    """Saves a checkpoint as transformers does today. One with a `dtype` is sharded too."""
    model = random_model(model_type, tokenizer, **settings).to(dtype)
    shard_size = "1GB" if dtype is None else "2KB"
    model.save_pretrained(folder, max_shard_size=shard_size)
    tokenizer.save_pretrained(folder)
    return model


def write_expected(folder: Path) -> None:
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModel.from_pretrained(folder, dtype=torch.float32).eval()
    token_ids = tokenizer(TEXTS)["input_ids"]
    with torch.no_grad():
        states = model(torch.tensor(token_ids[:1])).last_hidden_state[0]
    rounded = states.double().round(decimals=6).tolist()
    write_json(folder / "expected.json", {"texts": TEXTS, "ids": token_ids, "states": rounded})


def as_first_pickle(folder: Path, model: Any) -> None:
    """Like the BERTs converted from TensorFlow in 2019: no zip, old names, transposed views."""
    weights = {}
    for name, tensor in model.state_dict().items():
        name = name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta")
        if name.endswith("dense.weight"):
            tensor = tensor.T.contiguous().T
        weights[name] = tensor
    torch.save(weights, folder / "pytorch_model.bin", _use_new_zipfile_serialization=False)
    (folder / "tokenizer.json").unlink()
    write_vocabulary(folder)
    write_json(folder / "tokenizer_config.json", {"do_lower_case": False})


def as_zipped_pickles(folder: Path, model: Any) -> None:
    """As transformers 4 saved a large model."""
    for path in folder.glob("model*.safetensors*"):
        path.unlink()
    weights = model.state_dict()
    files = {name: f"pytorch_model-0000{1 + ('layer.1' in name)}-of-00002.bin" for name in weights}
    for file in set(files.values()):
        torch.save({name: weights[name] for name in weights if files[name] == file}, folder / file)
    write_json(folder / "pytorch_model.bin.index.json", {"metadata": {}, "weight_map": files})


def write_checkpoints(root: Path) -> None:
    save(root / "bert-without-pooler", transformers.BertForTokenClassification, wordpiece())
    save(root / "distilbert-without-prefix", transformers.DistilBertModel, wordpiece())
    save(root / "xlm-roberta", transformers.XLMRobertaForMaskedLM, unigram(), layer_norm_eps=0.1)
    save(
        root / "bert-bfloat16-shards",
        transformers.BertModel,
        wordpiece(),
        torch.bfloat16,
        layer_norm_eps=0.1,
        type_vocab_size=1,
    )

    folder = root / "roberta-without-prefix"
    tokenizer = byte_pairs()
    save(folder, transformers.RobertaModel, tokenizer, type_vocab_size=1)
    tokenizer.backend_tokenizer.model.save(str(folder))  # vocab.json and merges.txt
    (folder / "tokenizer.json").unlink()

    folder = root / "bert-first-pickle"
    as_first_pickle(folder, save(folder, transformers.BertForPreTraining, wordpiece()))

    folder = root / "distilbert-float16-pickles"
    model = save(folder, transformers.DistilBertForMaskedLM, wordpiece(), torch.float16)
    as_zipped_pickles(folder, model)

    for folder in root.iterdir():
        write_expected(folder)
    # PyTorch no longer reads its first format safely, so transformers was given this copy.
    (root / "bert-first-pickle" / "model.safetensors").unlink()


def write_tokenizer_cases(root: Path) -> None:
    """Each case is a checkpoint above with another tokenizer_config.json."""
    sources = {"bert-first-pickle": BESIDE_VOCABULARY, "bert-without-pooler": BESIDE_TOKENIZER}
    scratch = root / "scratch"
    cases = {}
    for source, variants in sources.items():
        for name, settings in variants.items():
            shutil.copytree(root / source, scratch)
            write_json(scratch / "tokenizer_config.json", settings)
            token_ids = transformers.AutoTokenizer.from_pretrained(scratch)(TEXTS)["input_ids"]
            cases[f"{source}, {name}"] = {"source": source, "settings": settings, "ids": token_ids}
            shutil.rmtree(scratch)
    write_json(root / "tokenizer_cases.json", cases)


def write_vocabulary(folder: Path) -> None:
    lines = "".join(f"{piece}\n" for piece in SPECIAL_TOKENS + PIECES)
    (folder / "vocab.txt").write_text(lines, encoding="utf-8")


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, ensure_ascii=False) + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="a folder that does not exist yet")
    root = parser.parse_args().folder
    root.mkdir()
    torch.manual_seed(0)
    write_checkpoints(root)
    write_tokenizer_cases(root)
