import asyncio

import pytest

from tests.integrations.stand_in import SPOUSE, TEXTS, StandIn

adapter = pytest.importorskip("triplekit.integrations.langchain")


def test_documents_become_graphs_in_one_batch():
    model = StandIn()
    documents = [adapter.Document(text, metadata={"source": "a.txt"}) for text in TEXTS]
    transformer = adapter.TriplekitGraphTransformer(model)
    graphs = transformer.convert_to_graph_documents(iter(documents))
    assert model.calls == [TEXTS]
    assert [graph.source for graph in graphs] == documents
    assert [len(graph.nodes) for graph in graphs] == [2, 0, 0, 2]
    (edge,) = graphs[0].relationships
    assert (edge.source.id, edge.type, edge.target.id) == ("Ann Lee", "spouse", "Tom")
    assert edge.properties == SPOUSE
    (edge,) = graphs[3].relationships
    assert (edge.source.type, edge.target.type) == ("PER", "LOC")
    assert asyncio.run(transformer.aconvert_to_graph_documents(documents)) == graphs


def test_the_threshold_is_passed_on():
    transformer = adapter.TriplekitGraphTransformer(StandIn(), threshold=0.8)
    (graph,) = transformer.convert_to_graph_documents([adapter.Document(TEXTS[0])])
    assert graph.relationships[0].properties["scores"] == [0.9]


def test_the_docs_example_runs(example, capsys):
    exec(example["LangChain"], {})
    assert capsys.readouterr().out == "Tom spouse Ann ['Tom married Ann.']\n"
