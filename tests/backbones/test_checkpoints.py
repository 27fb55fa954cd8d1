"""Checkpoints against what transformers reads from them: see tools/reference_checkpoints.py."""

import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from triplekit import InputError
from triplekit.backbones import pretrained
from triplekit.backbones.building import build_backbone, load_backbone
from triplekit.backbones.checkpoint import find_checkpoint
from triplekit.backbones.tokenizer_files import read_tokenizer
from triplekit.backbones.torch_file import read_torch_file
from triplekit.modeling.encoder import make_encoder

CHECKPOINTS = Path(__file__).parent.parent / "checkpoints"
FORMS = sorted(path.name for path in CHECKPOINTS.iterdir() if path.is_dir())
TOKENIZER_CASES = json.loads((CHECKPOINTS / "tokenizer_cases.json").read_text(encoding="utf-8"))
WITH_TOKENIZER = "bert-without-pooler"
WITH_VOCABULARY = "bert-first-pickle"


def expected(form):
    return json.loads((CHECKPOINTS / form / "expected.json").read_text(encoding="utf-8"))


def token_ids(folder, texts):
    backend = read_tokenizer(find_checkpoint(str(folder))).backend
    return [encoding.ids for encoding in backend.encode_batch(texts)]


def hidden_states(backbone, ids):
    ids = np.array([ids], "int32")
    return make_encoder(backbone)(ids, np.ones_like(ids))[0]


@pytest.mark.parametrize("form", FORMS)
def test_hidden_states_match_transformers(form):
    reference = expected(form)
    states = hidden_states(load_backbone(str(CHECKPOINTS / form), 0.0), reference["ids"][0])
    tolerance = 2e-3 if form.startswith("bert") else 1e-5  # BERT's GELU is the tanh form.
    np.testing.assert_allclose(states, reference["states"], atol=tolerance)


@pytest.mark.parametrize("form", FORMS)
def test_token_ids_match_transformers(form):
    reference = expected(form)
    assert token_ids(CHECKPOINTS / form, reference["texts"]) == reference["ids"]
    tokenizer = pretrained.load_tokenizer(str(CHECKPOINTS / form))
    (tokens,) = tokenizer.tokenize(reference["texts"][:1])
    assert tokenizer.window_ids(tokens, 0, len(tokens)) == reference["ids"][0]


@pytest.mark.parametrize("name", TOKENIZER_CASES)
def test_tokenizer_settings_are_honoured(name, altered):
    case = TOKENIZER_CASES[name]
    reference = expected(case["source"])
    assert case["ids"] != reference["ids"]
    folder = altered(case["source"], case["settings"], vocab_size=200)  # Room for added tokens.
    assert token_ids(folder, reference["texts"]) == case["ids"]


def test_added_tokens_in_a_file_of_their_own(altered):
    case = TOKENIZER_CASES[f"{WITH_VOCABULARY}, added tokens"]
    ((index, token),) = case["settings"]["added_tokens_decoder"].items()
    folder = altered(WITH_VOCABULARY, {"do_lower_case": True}, vocab_size=int(index) + 1)
    (folder / "added_tokens.json").write_text(json.dumps({token["content"]: int(index)}))
    assert token_ids(folder, expected(WITH_VOCABULARY)["texts"]) == case["ids"]


def test_a_bare_conversion_with_a_vocabulary_saved_on_windows(altered):
    folder = altered(WITH_VOCABULARY, model_type=None, layer_norm_eps=None)
    (folder / "tokenizer_config.json").unlink()
    vocabulary = folder / "vocab.txt"
    vocabulary.write_bytes("\ufeff".encode() + vocabulary.read_bytes().replace(b"\n", b"\r\n"))
    reference = expected(WITH_VOCABULARY)
    assert token_ids(folder, reference["texts"]) == reference["ids"]
    original = str(CHECKPOINTS / WITH_VOCABULARY)
    assert pretrained.describe(str(folder)) == pretrained.describe(original)


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("position_embedding_type", "relative_key"),
        ("hidden_act", "relu"),
        ("is_decoder", True),
        ("pruned_heads", {"0": [1]}),
        ("quantization_config", {"load_in_8bit": True}),
    ],
)
def test_another_architecture_is_refused_by_its_setting(setting, value, altered):
    with pytest.raises(InputError, match=f"sets {setting} to"):
        pretrained.describe(str(altered(WITH_TOKENIZER, **{setting: value})))


@pytest.mark.parametrize(
    ("form", "settings", "message"),
    [
        (WITH_VOCABULARY, {"word_tokenizer_type": "mecab"}, "word_tokenizer_type 'mecab'"),
        (WITH_TOKENIZER, {"tokenizer_class": "BertJapaneseTokenizer"}, "BertJapaneseTokenizer"),
        (WITH_VOCABULARY, {"tokenizer_class": "PhobertTokenizer"}, "has a PhobertTokenizer"),
        (WITH_VOCABULARY, {"do_basic_tokenize": False}, "sets do_basic_tokenize"),
        (WITH_VOCABULARY, {"never_split": ["C++"]}, "sets never_split"),
        (WITH_VOCABULARY, {"added_tokens_decoder": {"999": {"content": "xy"}}}, "the id 999"),
    ],
)
def test_another_tokenizer_is_refused_by_its_setting(form, settings, message, altered):
    with pytest.raises(InputError, match=message):
        pretrained.load_tokenizer(str(altered(form, settings)))


@pytest.mark.parametrize("token", ["SEP", "CLS", "UNK"])
def test_a_vocabulary_without_a_special_token_is_refused(token, altered):
    vocabulary = altered(WITH_VOCABULARY) / "vocab.txt"
    vocabulary.write_bytes(vocabulary.read_bytes().replace(token.encode(), b"other"))
    with pytest.raises(InputError, match=rf"lacks \[{token}\]"):
        pretrained.load_tokenizer(str(vocabulary.parent))


def test_a_tokenizer_with_more_ids_than_the_model_is_refused(altered):
    with pytest.raises(InputError, match="its vocab_size is 50"):
        pretrained.load_tokenizer(str(altered(WITH_TOKENIZER, vocab_size=50)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"num_hidden_layers": 3}, "they lack encoder.layer.2"),
        ({"max_position_embeddings": 20}, "position_embeddings.weight is float32 of shape"),
    ],
)
def test_weights_that_contradict_the_configuration_are_refused(changes, message, altered):
    with pytest.raises(InputError, match=message):
        load_backbone(str(altered("roberta-without-prefix", **changes)), 0.0)


def test_a_file_with_two_encoders_is_refused(altered):
    path = altered("distilbert-without-prefix") / "model.safetensors"
    weights = safetensors.numpy.load_file(path)
    both = {f"{side}.{name}": weights[name] for name in weights for side in ("query", "passage")}
    safetensors.numpy.save_file(both, path)
    with pytest.raises(InputError, match="two encoders"):
        load_backbone(str(path.parent), 0.0)


@pytest.mark.parametrize(
    ("form", "file"),
    [
        (WITH_TOKENIZER, "model.safetensors"),
        (WITH_VOCABULARY, "pytorch_model.bin"),
        ("distilbert-float16-pickles", "pytorch_model-00002-of-00002.bin"),
    ],
)
def test_a_file_that_was_cut_short_is_named(form, file, altered):
    path = altered(form) / file
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match=f"{file} cannot be read"):
        load_backbone(str(path.parent), 0.0)


@pytest.mark.parametrize("is_zipped", [False, True])
def test_a_pickle_is_not_executed(is_zipped, tmp_path):
    marker = tmp_path / "marker"

    class MakesTheMarker:
        def __reduce__(self):
            return open, (str(marker), "w")

    path = tmp_path / "pytorch_model.bin"
    content = pickle.dumps({"weight": MakesTheMarker()})
    if is_zipped:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("archive/data.pkl", content)
    else:
        path.write_bytes(content)
    with pytest.raises(InputError, match=r"it asks for _?io\.open"):
        list(read_torch_file(path))
    assert not marker.exists()


def test_a_run_that_records_no_epsilon_keeps_that_of_keras_hub():
    description = pretrained.describe(str(CHECKPOINTS / "xlm-roberta"))
    assert build_backbone(description).transformer_layers[0].layer_norm_epsilon == 0.1
    del description["layer_norm_epsilon"]
    assert build_backbone(description).transformer_layers[0].layer_norm_epsilon == 1e-5


def test_robertas_positions_start_after_its_padding_id(altered):
    usual = load_backbone(str(CHECKPOINTS / "roberta-without-prefix"), 0.0)
    shifted = load_backbone(str(altered("roberta-without-prefix", pad_token_id=0)), 0.0)
    np.testing.assert_array_equal(
        shifted.embeddings.position_embedding.position_embeddings[1:],
        usual.embeddings.position_embedding.position_embeddings,
    )
