import json
import os
import subprocess
import sys

import pytest

import triplekit
from triplekit import Extractor, InputError

WITHOUT_FRAMEWORKS = """
import sys
sys.modules.update(tensorflow=None, keras=None, keras_hub=None)  # Importing them now fails.
from triplekit.cli.main import main
sys.exit(main())
"""


@pytest.fixture(scope="module")
def exported(model, fitted_run, tmp_path_factory):
    out = tmp_path_factory.mktemp("exported") / "model"
    return triplekit.export(fitted_run(model), out, format="onnx")


def scores(triples):
    return {(each.subject, each.relation, each.object): each.score for each in triples}


def test_it_gives_the_runs_triples(model, fitted_run, exported, hard_spans):
    texts = [record.text for record in hard_spans]
    texts += ["", " ".join(texts), "Tom married Ann" + " and" * 400]
    expected = Extractor.load(fitted_run(model), "float32").extract(texts)
    extractor = Extractor.load(exported)
    extractor.warm_up()
    assert sum(map(len, expected)) > 30
    for ours, theirs in zip(extractor.extract(texts), expected, strict=True):
        assert scores(ours) == pytest.approx(scores(theirs), abs=1e-3)
        assert ours.entities == theirs.entities


def test_predict_needs_no_framework(exported):
    command = [sys.executable, "-c", WITHOUT_FRAMEWORKS, "predict", exported]
    done = subprocess.run(
        [*command, "--text", "Tom married Ann."],
        capture_output=True,
        text=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
    )
    assert done.returncode == 0, done.stderr
    assert [each["relation"] for each in json.loads(done.stdout)["triples"]] == ["spouse"]


def test_it_holds_three_files_and_no_path(exported, tmp_path_factory):
    names = sorted(path.name for path in exported.iterdir())
    assert names == ["config.json", "model.onnx", "tokenizer.json"]
    assert tmp_path_factory.getbasetemp().name not in (exported / "config.json").read_text()


def test_what_an_export_cannot_do_is_refused_by_name(exported, tmp_path):
    with pytest.raises(InputError, match="exported in float32"):
        Extractor.load(exported, "int8")
    with pytest.raises(InputError, match="only predicts"):
        triplekit.export(exported, tmp_path / "again")


def test_int8_keeps_the_triples(trained_run, hard_spans_path, tmp_path):
    exported = triplekit.export(trained_run, tmp_path / "int8", "int8", format="onnx")
    assert triplekit.evaluate(exported, test=hard_spans_path)["f1"] == 1
