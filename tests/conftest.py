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
# The tests' networks are tiny, so compiling them well takes longer than running them.
os.environ.setdefault("XLA_FLAGS", "--xla_backend_optimization_level=0")

# Each is one more model or setting of what a quicker test covers. `pytest -m slow` runs them.
SLOW = (
    "test_fit_with_a_stock_optimizer_then_save_load_and_extract[tdeer]",
    "test_entity_types_are_learned_after_starting_from_a_run_with_other_relations[tdeer]",
    "test_a_run_stopped_in_mid_epoch_resumes_to_the_same_weights[2-240-8]",
    "test_a_run_goes_from_a_cpu_to_a_float16_gpu_and_loads_in_float32[tdeer]",
    "test_each_backbone_family_trains_and_reloads[distilbert]",
    "test_each_backbone_family_trains_and_reloads[xlm-roberta]",
    "test_an_export_without_xla_asks_for_no_compiler",
    "test_int8_keeps_the_triples",
    "test_a_failed_job_resumes_and_a_node_that_joins_later_gets_work",
)

HARD_SPANS = Path(__file__).parent / "cases" / "hard_spans.jsonl"


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.name in SLOW:
            item.add_marker(pytest.mark.slow)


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
