"""Runs that earlier versions wrote must open unchanged.

Never regenerate them: add a folder for each new format.
"""

from pathlib import Path

import pytest

import triplekit


@pytest.mark.parametrize(
    "run", sorted((Path(__file__).parent / "runs").glob("version-*/*")), ids=lambda path: path.name
)
def test_a_saved_run_still_finds_its_triples(run, hard_spans_path):
    report = triplekit.evaluate(run, test=hard_spans_path)
    assert (report["f1"], report["seen"]["correct"]) == (1, 21)
