import os
from pathlib import Path

import filelock
import pytest
from tiny_backbone import write_backbone

import triplekit
from triplekit.data.reading import read_labelled
from triplekit.ledger import Ledger
from triplekit.models import MODEL_PACKAGES

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

HARD_SPANS = Path(__file__).parent / "cases" / "hard_spans.jsonl"


@pytest.fixture(scope="session")
def hard_spans_path():
    return HARD_SPANS


@pytest.fixture(scope="session")
def hard_spans():
    return read_labelled(HARD_SPANS, Ledger())


@pytest.fixture(scope="session")
def corpora():
    """The folder of real datasets."""
    if not os.environ.get("TRIPLEKIT_DATA"):
        pytest.skip("TRIPLEKIT_DATA is not set")
    return Path(os.environ["TRIPLEKIT_DATA"])


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory, hard_spans):
    return write_backbone(
        tmp_path_factory.mktemp("backbone"), [record.text for record in hard_spans]
    )


@pytest.fixture(scope="session")
def fitted_run(tmp_path_factory, tiny_backbone):
    """A model's name -> a tiny run of it that has been fitted to the hard cases."""

    # pytest-xdist's workers share the parent of their folders, so each run is trained only once.
    shared = tmp_path_factory.getbasetemp()
    if os.environ.get("PYTEST_XDIST_WORKER"):
        shared = shared.parent

    def fit(model):
        out = shared / f"fitted-{model}" / model
        with filelock.FileLock(shared / f"fitted-{model}.lock"):
            if not out.exists():
                out.parent.mkdir()
                train(model, out)
        return out

    def train(model, out):
        # Long epochs spare the work that is done after each.
        repeated = out.with_name("train.jsonl")
        repeated.write_bytes(HARD_SPANS.read_bytes() * 100)
        settings = {
            "epochs": 4,
            "learning_rate": 3e-3,
            "head_learning_rate": 3e-3,
            "backbone_dropout": 0.0,
        }
        triplekit.train(
            model, train=repeated, dev=HARD_SPANS, backbone=tiny_backbone, out=out, **settings
        )

    return fit


@pytest.fixture(scope="session")
def trained_run(fitted_run):
    return fitted_run("tdeer")


@pytest.fixture(scope="session", params=MODEL_PACKAGES)
def model(request):
    return request.param
