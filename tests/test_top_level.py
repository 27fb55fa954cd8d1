"""The names of the packages, whatever has been imported before."""

import inspect
import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import onerel_tf
import tdeer_tf
import triplekit

SOURCES = Path(__file__).parents[1] / "common"
CALL = "assert triplekit.graph(sys.argv[1], sys.argv[2], overwrite=True).triples == 21"
IMPORT = """
import triplekit.graph.building as building
import triplekit.export.saving
from triplekit.graph.building import build_graph
from triplekit.graph.drawing import draw_graph
assert triplekit.graph.building.build_graph is building.build_graph is build_graph
assert triplekit.export.saving.export
"""


@pytest.mark.parametrize("package", [triplekit, tdeer_tf, onerel_tf])
def test_dir_lists_the_public_names(package):
    assert dir(package) == sorted(package.__all__) != []
    assert all(callable(getattr(package, name)) for name in dir(package))


@pytest.mark.parametrize("steps", [[CALL, IMPORT, CALL], [IMPORT, CALL]], ids=["call", "import"])
def test_a_package_is_called_and_imported_in_either_order(steps, hard_spans_path, tmp_path):
    script = ["import sys, triplekit", *steps, "assert 'keras' not in sys.modules"]
    command = [sys.executable, "-c", "\n".join(script), hard_spans_path, tmp_path / "a.ttl"]
    subprocess.run(command, env=os.environ | {"PYTHONPATH": str(SOURCES)}, check=True)


@pytest.mark.parametrize("name", ["export", "graph"])
def test_a_package_passes_for_its_function(name):
    package = getattr(triplekit, name)
    assert "overwrite" in inspect.signature(package).parameters
    assert pickle.loads(pickle.dumps(package)) is package


def test_label_is_the_function():
    assert triplekit.label is triplekit.labelling.job.label


def test_export_is_called():
    with pytest.raises(triplekit.InputError, match="nowhere is not a run"):
        triplekit.export("nowhere", out="model")
