"""Results as a DataFrame, as a networkx graph, and in the form that the pipelines share."""

import importlib
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from tests.integrations.stand_in import SPOUSE, TEXTS, StandIn
from tests.test_docs import ROOT, blocks
from triplekit import Entity, InputError, Triple
from triplekit.data.flat import COLUMNS
from triplekit.inference.results import Results, Triples
from triplekit.integrations.facts import FactFinder


@pytest.fixture
def results():
    return StandIn().extract(TEXTS)


def test_a_dataframe_joins_with_the_users_own(results):
    articles = pd.DataFrame({"text": TEXTS}, index=[40, 30, 20, 10])
    table = results.to_pandas(articles.index).join(articles, on="id")
    assert list(table["id"]) == [40, 40, 10]
    assert list(table["score"]) == [0.6, 0.9, 0.6]
    for row in table.itertuples():
        assert row.text[row.subject_start : row.subject_end] == row.subject
        assert row.text[row.sentence_start :].startswith(row.sentence)
    assert list(results.to_pandas()["id"]) == [0, 0, 3]
    with pytest.raises(InputError, match="1 ids for 4 texts"):
        results.to_pandas(["a"])


def test_no_triples_give_the_same_columns_and_an_empty_graph(results):
    empty = results[1].to_pandas()
    assert list(empty) == list(COLUMNS) and empty.empty
    assert empty.dtypes.drop("id").equals(results.to_pandas().dtypes.drop("id"))
    assert len(Results().to_networkx()) == 0


def test_a_graph_has_merged_nodes_scores_and_evidence(results):
    graph = results.to_networkx(ids="abcd")
    edge = graph["Ann Lee"]["Tom"]["spouse"]
    assert (edge["count"], edge["score"]) == (2, 0.9)
    assert {piece["sentence"] for piece in edge["evidence"]} == set(SPOUSE["evidence"])
    assert {piece["document"] for piece in edge["evidence"]} == {"a"}
    namesakes = [node for node in graph.nodes.values() if node["name"] == "Paris"]
    assert sorted(node["type"] for node in namesakes) == ["LOC", "PER"]
    assert list(results.to_networkx(min_score=0.8).edges) == [("Ann Lee", "Tom", "spouse")]


def test_a_graph_keeps_characters_that_xml_forbids():
    triple = Triple(Entity("A\x01", 0, 2), "r\x02", Entity("<b>", 3, 6), 0.5)
    graph = Triples([triple], "A\x01 <b>").to_networkx()
    assert list(graph.edges) == [("A\x01", "<b>", "r\x02")]


def test_the_shared_form_joins_repeats_and_keeps_types_apart():
    twice, empty, unrelated, namesakes = FactFinder(StandIn()).find(TEXTS)
    ann = ("Ann Lee", "PER")
    tom = ("Tom", "PER")
    assert twice.graph() == ([ann, tom], [(ann, "spouse", tom, SPOUSE)])
    assert empty.graph() == unrelated.graph() == ([], [])
    assert [entity.text for entity in unrelated.triples.entities] == ["Eve"]
    assert namesakes.graph()[0] == [("Paris", "PER"), ("Paris", "LOC")]


def test_evidence_is_bounded_in_a_text_without_periods():
    filler = "word " * 1000
    (facts,) = FactFinder(StandIn()).find([f"{filler}Tom married Ann {filler}"])
    assert [statement.evidence for statement in facts.statements] == [(5000 - 400, 5015 + 400)]
    assert FactFinder(StandIn()).find([]) == []


@pytest.mark.parametrize(
    ("adapter", "library"),
    [
        ("langchain", "langchain_core.documents"),
        ("llama_index", "llama_index.core.graph_stores.types"),
        ("neo4j_graphrag", "neo4j_graphrag.components.entity_relation_extractor"),
        ("spacy", "spacy.language"),
    ],
)
def test_a_missing_library_names_its_extra(adapter, library, monkeypatch):
    module = f"triplekit.integrations.{adapter}"
    monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.delitem(sys.modules, module, raising=False)
    with pytest.raises(ModuleNotFoundError, match=rf"triplekit\[{adapter.replace('_', '-')}\]"):
        importlib.import_module(module)


def test_the_docs_example_runs(tmp_path, monkeypatch, capsys):
    shutil.copytree(Path(__file__).parents[1] / "runs/version-1/tdeer", tmp_path / "runs/mine")
    monkeypatch.chdir(tmp_path)
    (example,) = blocks(ROOT / "docs" / "python.md", "python")
    names = {}
    exec(example, names)
    assert capsys.readouterr().out == "Tom married Ann.\n"
    assert list(names["table"]["relation"]) == ["spouse", "residence"]
    assert names["report"]["f1"] == 1
