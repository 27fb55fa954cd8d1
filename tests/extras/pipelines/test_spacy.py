import configparser
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from tests.integrations.stand_in import SPOUSE, TEXTS, StandIn
from tests.test_docs import ROOT
from triplekit import Extractor

pytest.importorskip("triplekit.integrations.spacy")
spacy = pytest.importorskip("spacy")


@pytest.fixture
def model(monkeypatch):
    model = StandIn()
    monkeypatch.setattr(Extractor, "load", lambda run, precision: model)
    return model


@pytest.fixture
def nlp(model):
    nlp = spacy.blank("en")
    nlp.add_pipe("triplekit", config={"run": "a run"})
    return nlp


def described(doc):
    return [(each.subject.text, each.score, each.evidence.text) for each in doc._.triples]


def test_documents_get_triples_and_entities_in_batches(nlp, model):
    twice, empty, unrelated, namesakes = nlp.pipe(TEXTS, batch_size=3)
    assert model.calls == [TEXTS[:3], TEXTS[3:]]
    later, first = SPOUSE["evidence"]
    assert described(twice) == [("Ann Lee", 0.6, first), ("Ann\nLee", 0.9, later)]
    assert empty._.triples == unrelated._.triples == []
    assert [(span.text, span.label_) for span in unrelated.spans["triplekit"]] == [("Eve", "PER")]
    (triple,) = namesakes._.triples
    assert (triple.relation, triple.object.start, triple.object.label_) == ("visitor of", 2, "LOC")
    assert described(nlp(TEXTS[0])) == described(twice)


def test_an_entity_inside_a_token_is_kept(nlp):
    doc = nlp("x@Bob married Sue")
    assert doc._.triples[0].subject.text == "x@Bob"
    assert doc._.triples_json[0]["subject"]["text"] == "Bob"


def test_documents_and_the_pipeline_can_be_saved(nlp, tmp_path):
    doc = nlp(TEXTS[0])
    saved = spacy.tokens.DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (loaded,) = spacy.tokens.DocBin(store_user_data=True).from_bytes(saved).get_docs(nlp.vocab)
    assert described(loaded) == described(doc) != []

    nlp.to_disk(tmp_path)
    assert described(spacy.load(tmp_path)(TEXTS[0])) == described(doc)
    component = pickle.loads(pickle.dumps(nlp.get_pipe("triplekit")))
    assert described(component(nlp.make_doc(TEXTS[0]))) == described(doc)


def test_the_docs_example_finds_the_component_by_its_entry_point(example):
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    installed = Path("triplekit-0.dist-info")
    installed.mkdir()
    (installed / "METADATA").write_text("Name: triplekit\nVersion: 0\n")
    factories = setup["options.entry_points"]["spacy_factories"]
    (installed / "entry_points.txt").write_text(f"[spacy_factories]{factories}\n")

    is_light = "import spacy, sys; spacy.blank('en'); assert 'triplekit.storage' not in sys.modules"
    paths = os.pathsep.join(map(str, [Path.cwd(), ROOT, ROOT / "common"]))
    printed = subprocess.check_output(
        [sys.executable, "-c", f"{is_light}\n{example['spaCy']}"],
        env=os.environ | {"PYTHONPATH": paths},
        text=True,
    )
    assert printed.startswith("Tom spouse Ann ") and printed.endswith(" Tom married Ann.\n")
