import json
import random
import subprocess
import sys

import pytest
import tensorflow as tf
from tensorflow.core.protobuf import saved_model_pb2
from tiny_backbone import bert_tokenizer, roberta_tokenizer

from triplekit import Extractor, InputError
from triplekit.export.saving import export
from triplekit.export.wordpiece import GraphWordPiece, has_graph_form
from triplekit.text.tokenizer import Tokenizer

CLIENT = """
import json, sys
# Importing any of them now fails.
sys.modules.update(triplekit=None, tdeer_tf=None, onerel_tf=None)
import tensorflow as tf, tensorflow_text
outputs = tf.saved_model.load(sys.argv[1]).signatures["serving_default"](
    text=tf.constant(json.load(sys.stdin))
)
print(json.dumps(
    {name: tensor.numpy().tolist() for name, tensor in outputs.items()}, default=bytes.decode
))
"""


@pytest.fixture(scope="module")
def exported(model, fitted_run, tmp_path_factory):
    return export(fitted_run(model), tmp_path_factory.mktemp("exported") / "model")


@pytest.fixture(scope="module")
def loaded(exported):
    return tf.saved_model.load(str(exported))


def test_a_process_without_the_project_gets_the_extractors_triples(
    model, fitted_run, exported, hard_spans
):
    texts = [record.text for record in hard_spans] * 6 + ["", "T\xadom\u200b married Ann."]
    texts += [separator.join(texts[:5]) for separator in (" ", "\r\n", "\n\n- ")]
    texts += ["# Notes\n**Tom** married\n[Ann](https://example.org).", "Tom married Ann😍"]
    client = subprocess.run(
        [sys.executable, "-c", CLIENT, exported],
        input=json.dumps(texts),
        capture_output=True,
        text=True,
        check=True,
    )
    outputs = json.loads(client.stdout)
    assert all(outputs["complete"]) and sum(outputs["count"]) > 100
    for index, triples in enumerate(Extractor.load(fitted_run(model)).extract(texts)):
        columns = [
            outputs[name][index][: outputs["count"][index]]
            for name in ("spans", "relation", "score")
        ]
        found = {(*span, relation): score for span, relation, score in zip(*columns, strict=True)}
        assert found == pytest.approx(
            {(*t.subject.span, *t.object.span, t.relation): t.score for t in triples}, abs=1e-3
        )


def test_a_text_that_does_not_fit_is_flagged_and_not_cut(loaded):
    outputs = loaded.signatures["serving_default"](
        text=tf.constant(["Tom married Ann" + " and" * 300, "Tom married Ann."])
    )
    assert (outputs["complete"].numpy().tolist(), outputs["count"].numpy().tolist()) == (
        [False, True],
        [0, 1],
    )


@pytest.mark.parametrize("texts", [[], [""], ["and " * 300]])
def test_a_batch_with_nothing_to_read(loaded, texts):
    outputs = loaded.signatures["serving_default"](text=tf.constant(texts, tf.string))
    assert outputs["spans"].shape == (len(texts), 0, 4)


def test_token_ids_are_served_and_checked(loaded, exported):
    ids = (
        Tokenizer.load(exported / "assets.extra" / "tokenizer.json")
        .backend.encode("Tom married Ann.")
        .ids
    )

    def serve(ids, mask):
        return loaded.signatures["serve_tokens"](
            token_ids=tf.constant([ids]), padding_mask=tf.constant([mask])
        )

    assert serve([*ids, 0], [1] * 6 + [0])["spans"].numpy().tolist() == [[[1, 1, 3, 3]]]
    with pytest.raises(tf.errors.InvalidArgumentError, match="outside the vocabulary"):
        serve([*ids, 99999], [1] * 7)
    with pytest.raises(tf.errors.InvalidArgumentError, match="ones followed by zeros"):
        serve([0, *ids], [0] + [1] * 6)


def test_an_existing_folder_is_not_replaced(trained_run):
    with pytest.raises(InputError, match="holds other files"):
        export(trained_run, trained_run)


@pytest.mark.parametrize("lowercase", [False, True])
def test_the_graph_tokenizer_equals_the_runs_on_odd_text(lowercase):
    parts = [
        "Tom",
        "Zoë",
        "e\u0301",
        "\u0301",
        "İ",
        "ß",
        "한국",
        "杭",
        "🎉",
        "[SEP]",
        "##a",
        "x" * 60,
        "\ufffd",
        "\ue000",
    ]
    parts += [*" \t\n\xa0\xad\u200b\u2028\u3000\x00\x7f\x85.,'$"]
    tokenizer, rng = Tokenizer(bert_tokenizer(parts, lowercase)), random.Random(0)
    texts = ["".join(rng.choices(parts, k=rng.randrange(10))) for _ in range(1000)]
    tokenized = tokenizer.tokenize(texts, keep_markup=True)
    plain = tf.constant([tokens.plain for tokens in tokenized])
    found = [part.to_list() for part in GraphWordPiece(tokenizer)(plain)]
    for tokens, ids, starts, ends in zip(tokenized, *found, strict=True):
        assert ids == tokens.ids.tolist(), repr(tokens.text)
        assert list(zip(starts, ends, strict=True)) == [
            tokens.characters(i, i) for i in range(len(ids))
        ], repr(tokens.text)


def test_only_wordpiece_has_a_graph_form():
    assert not has_graph_form(Tokenizer(roberta_tokenizer(["Tom"])))


def test_an_export_without_xla_asks_for_no_compiler(trained_run, tmp_path):
    def asks_for_xla(folder):
        functions = saved_model_pb2.SavedModel.FromString((folder / "saved_model.pb").read_bytes())
        return any(
            each.attr["_XlaMustCompile"].b
            for each in functions.meta_graphs[0].graph_def.library.function
        )

    plain = export(trained_run, tmp_path / "plain", xla=False)
    assert asks_for_xla(export(trained_run, tmp_path / "compiled"))
    assert not asks_for_xla(plain)
    model = tf.saved_model.load(plain)
    assert (
        model.signatures["serving_default"](text=tf.constant(["Tom married Ann."]))["count"]
        .numpy()
        .all()
    )
