"""Tiny backbones with random weights, in the Hugging Face layout, so tests need no download."""

import json

import numpy as np
import safetensors.numpy
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

WIDTH, LAYERS, POSITIONS = 32, 1, 512


def bert_tokenizer(texts, lowercase=False):
    """The words of `texts`, and every ASCII character as a piece."""
    normalizer, splitter = (
        normalizers.BertNormalizer(lowercase=lowercase),
        pre_tokenizers.BertPreTokenizer(),
    )
    words = {
        word
        for text in texts
        for word, _ in splitter.pre_tokenize_str(normalizer.normalize_str(text))
    }
    letters = {chr(point) for point in range(33, 127)}
    pieces = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        *sorted(words | letters | {f"##{letter}" for letter in letters}),
    ]
    tokenizer = Tokenizer(
        models.WordPiece({piece: index for index, piece in enumerate(pieces)}, unk_token="[UNK]")
    )
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizer, splitter
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    tokenizer.add_special_tokens(pieces[:4])
    return tokenizer


def roberta_tokenizer(texts):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    specials, alphabet = ["<s>", "<pad>", "</s>"], pre_tokenizers.ByteLevel.alphabet()
    trainer = trainers.BpeTrainer(
        vocab_size=500, special_tokens=specials, initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0), add_prefix_space=False
    )
    return tokenizer


def xlm_roberta_tokenizer(texts):
    words = {f"▁{word}" for text in texts for word in text.split()}
    letters = {"▁", *"".join("".join(texts).split())}
    pieces = ["<s>", "<pad>", "</s>", "<unk>", *sorted(words | letters)]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
    )
    tokenizer.post_processor = processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0), trim_offsets=False
    )
    return tokenizer


TOKENIZERS = {
    "bert": bert_tokenizer,
    "distilbert": lambda texts: bert_tokenizer(texts, lowercase=True),
    "roberta": roberta_tokenizer,
    "xlm-roberta": xlm_roberta_tokenizer,
}


def write_backbone(folder, texts, family="bert"):
    folder.mkdir(parents=True, exist_ok=True)
    tokenizer = TOKENIZERS[family](texts)
    tokenizer.save(str(folder / "tokenizer.json"))
    size, positions = tokenizer.get_vocab_size(), POSITIONS + 2 * ("roberta" in family)
    config = {"model_type": family, "vocab_size": size, "max_position_embeddings": positions}
    if family == "distilbert":
        config |= {
            "n_layers": LAYERS,
            "n_heads": 2,
            "dim": WIDTH,
            "hidden_dim": WIDTH,
            "dropout": 0.1,
        }
        block, norms = "transformer.layer", ["sa_layer_norm", "output_layer_norm"]
        denses = [
            *(f"attention.{name}_lin" for name in ("q", "k", "v", "out")),
            "ffn.lin1",
            "ffn.lin2",
        ]
    else:
        config |= {
            "num_hidden_layers": LAYERS,
            "num_attention_heads": 2,
            "hidden_dropout_prob": 0.1,
        }
        config |= {"hidden_size": WIDTH, "intermediate_size": WIDTH}
        block, norms = "encoder.layer", ["attention.output.LayerNorm", "output.LayerNorm"]
        denses = [f"attention.self.{name}" for name in ("query", "key", "value")]
        denses += ["attention.output.dense", "intermediate.dense", "output.dense"]
    (folder / "config.json").write_text(json.dumps(config))

    rng = np.random.default_rng(0)
    rows = {"word": size, "position": positions, "token_type": 2}
    weights = {
        f"embeddings.{name}_embeddings.weight": rng.normal(0, 0.1, (n, WIDTH))
        for name, n in rows.items()
    }
    for name in [
        "pooler.dense",
        *(f"{block}.{layer}.{dense}" for layer in range(LAYERS) for dense in denses),
    ]:
        weights |= {
            f"{name}.weight": rng.normal(0, 0.1, (WIDTH, WIDTH)),
            f"{name}.bias": np.zeros(WIDTH),
        }
    for name in [
        "embeddings.LayerNorm",
        *(f"{block}.{layer}.{norm}" for layer in range(LAYERS) for norm in norms),
    ]:
        weights |= {f"{name}.weight": np.ones(WIDTH), f"{name}.bias": np.zeros(WIDTH)}
    prefix = {"bert": "bert", "distilbert": "distilbert"}.get(family, "roberta")
    named = {f"{prefix}.{name}": array.astype("float32") for name, array in weights.items()}
    safetensors.numpy.save_file(named, folder / "model.safetensors")
    return folder


def write_google_checkpoint(folder, backbone):
    """A BERT folder from `write_backbone` again, as Google's TensorFlow 1 code saves it."""
    import tensorflow as tf

    folder.mkdir(parents=True, exist_ok=True)
    config = json.loads((backbone / "config.json").read_text())
    del config["model_type"]
    (folder / "bert_config.json").write_text(json.dumps(config))
    ids = Tokenizer.from_file(str(backbone / "tokenizer.json")).get_vocab()
    (folder / "vocab.txt").write_text(
        "".join(f"{piece}\n" for piece in sorted(ids, key=ids.get)), encoding="utf-8"
    )
    tensors = {
        "global_step": np.int64(9),
        "cls/predictions/output_bias": np.zeros(len(ids), "float32"),
    }
    for name, array in safetensors.numpy.load_file(backbone / "model.safetensors").items():
        *path, kind = name.replace("layer.", "layer_").split(".")
        if path[-1] == "LayerNorm":
            path.append({"weight": "gamma", "bias": "beta"}[kind])
        elif not path[-1].endswith("_embeddings"):
            path, array = [*path, {"weight": "kernel", "bias": "bias"}[kind]], array.T
        tensors |= {"/".join(path): array, "/".join([*path, "adam_m"]): array * 0}
    names, values = list(tensors), list(map(tf.constant, tensors.values()))
    tf.raw_ops.SaveV2(
        prefix=str(folder / "bert_model.ckpt"),
        tensor_names=names,
        shape_and_slices=[""] * len(names),
        tensors=values,
    )
    return folder
