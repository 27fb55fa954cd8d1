"""The backbones that do not come in the Hugging Face layout: the LSTM, and Google's checkpoint."""

import numpy as np
import pytest
import tensorflow as tf
from tiny_backbone import write_google_checkpoint

import triplekit
from triplekit import Extractor, InputError
from triplekit.backbones import pretrained
from triplekit.backbones.building import build_backbone, load_backbone
from triplekit.backbones.vocabulary import describe_lstm
from triplekit.data.word_vectors import read_word_vectors
from triplekit.export.saving import export
from triplekit.modeling.encoder import make_encoder
from triplekit.storage import RunFolder, read_arrays

GLOVE = "the 0.5 -1 2\ntom 1e-2 0 3\n. . . 7 8 9\nzürich 4 5 6\n"


@pytest.mark.parametrize(
    "saved",
    [
        GLOVE,
        "\ufeff" + GLOVE.replace("\n", "\r\n"),
        "4 3\n" + GLOVE.replace("\n", " \n"),
        GLOVE.replace("\n", "\n\n"),
    ],
)
def test_word_vectors_as_tools_save_them(saved, tmp_path):
    (tmp_path / "vectors.txt").write_bytes(saved.encode())
    found = {
        word: vector.tolist() for word, vector in read_word_vectors(str(tmp_path / "vectors.txt"))
    }
    assert found == {
        "the": [0.5, -1, 2],
        "tom": [pytest.approx(0.01), 0, 3],
        ". . .": [7, 8, 9],
        "zürich": [4, 5, 6],
    }


@pytest.mark.parametrize(
    ("saved", "line"), [(GLOVE + "cut 1 2", 5), ("a 1 nan\n", 1), ("words\nalone\n", 1)]
)
def test_a_bad_line_of_word_vectors_is_named(saved, line, tmp_path):
    (tmp_path / "vectors.txt").write_text(saved, encoding="utf-8")
    with pytest.raises(InputError, match=f"vectors.txt, line {line}: this is not a word and"):
        list(read_word_vectors(str(tmp_path / "vectors.txt")))


def test_an_unknown_word_is_one_token():
    _, tokenizer = describe_lstm(["Rome is old."], None)
    (tokens,) = tokenizer.tokenize(["Romeo is old."])
    assert [tokenizer.backend.id_to_token(id) for id in tokens.ids] == ["[UNK]", "is", "old", "."]
    assert tokens.characters(0, 0) == (0, 5)


def test_padding_does_not_reach_the_lstm():
    backbone = build_backbone(describe_lstm(["a b c d e"], None)[0])
    encoder = make_encoder(backbone)
    alone = encoder(tf.constant([[2, 4, 5, 3]]), tf.constant([[1, 1, 1, 1]]))
    padded = encoder(tf.constant([[2, 4, 5, 3, 7, 7]]), tf.constant([[1, 1, 1, 1, 0, 0]]))
    np.testing.assert_allclose(padded[:, :4], alone, atol=1e-5)


def test_an_lstm_starts_from_word_vectors_and_saves_predicts_and_exports(
    hard_spans, hard_spans_path, tmp_path
):
    (tmp_path / "glove.txt").write_text(GLOVE, encoding="utf-8")
    (tmp_path / "train.jsonl").write_bytes(hard_spans_path.read_bytes() * 20)
    data = {
        "train": tmp_path / "train.jsonl",
        "dev": hard_spans_path,
        "word_vectors": tmp_path / "glove.txt",
    }
    metrics = triplekit.train(
        "tdeer", backbone="lstm", epochs=3, weight_decay=0.0, out=tmp_path / "run", **data
    )
    (tmp_path / "glove.txt").unlink()
    run = RunFolder(tmp_path / "run")
    table = dict(read_arrays(run.weights_path))["token_embedding/embeddings"]
    assert table[run.read_tokenizer().backend.token_to_id("zürich")].tolist() == [4, 5, 6]
    assert triplekit.evaluate(run.path, test=hard_spans_path)["f1"] == metrics["dev"]["f1"] > 0

    texts = [record.text for record in hard_spans if ". " not in record.text]
    saved = tf.saved_model.load(export(run.path, tmp_path / "saved"))
    counts = saved.signatures["serving_default"](text=tf.constant(texts))["count"]
    assert counts.numpy().tolist() == [
        len(triples) for triples in Extractor.load(run.path, "int8").extract(texts)
    ]


def test_word_vectors_need_the_lstm(hard_spans_path, tiny_backbone, tmp_path):
    with pytest.raises(InputError, match="Give --backbone lstm"):
        triplekit.train(
            "tdeer",
            train=hard_spans_path,
            backbone=tiny_backbone,
            word_vectors="a.txt",
            out=tmp_path,
        )


def test_googles_checkpoint_gives_the_same_backbone(tiny_backbone, tmp_path):
    google = str(write_google_checkpoint(tmp_path, tiny_backbone))
    assert pretrained.describe(google) == pretrained.describe(str(tiny_backbone))
    ours, theirs = (
        pretrained.load_tokenizer(name).tokenize(["Tom met ann."])
        for name in (google, str(tiny_backbone))
    )
    assert ours == theirs
    loaded = load_backbone(google, 0.0)
    for found, expected in zip(
        loaded.weights, load_backbone(str(tiny_backbone), 0.0).weights, strict=True
    ):
        np.testing.assert_array_equal(found.numpy(), expected.numpy(), found.path)


def test_a_google_checkpoint_without_its_weights_is_refused(tiny_backbone, tmp_path):
    next(write_google_checkpoint(tmp_path, tiny_backbone).glob("*.data-*")).unlink()
    with pytest.raises(InputError, match="Unpack Google's whole archive"):
        load_backbone(str(tmp_path), 0.0)
