import asyncio
from collections import Counter

import pytest

from tests.integrations.stand_in import SPOUSE, TEXTS, StandIn

adapter = pytest.importorskip("triplekit.integrations.neo4j_graphrag")

CHUNKS = {"chunks": [{"text": text, "index": index} for index, text in enumerate(TEXTS * 2)]}


def test_chunks_become_one_graph_in_one_batch():
    model = StandIn()
    extractor = adapter.TriplekitEntityRelationExtractor(model)
    graph = asyncio.run(extractor.run(CHUNKS, adapter.DocumentInfo(path="a.txt")))
    assert model.calls == [TEXTS * 2]
    nodes = {node.id: node for node in graph.nodes}
    labels = Counter(node.label for node in nodes.values())
    assert labels == {"Document": 1, "Chunk": 8, "PER": 6, "LOC": 2}

    ends = {}
    for edge in graph.relationships:
        pair = (nodes[edge.start_node_id].properties, nodes[edge.end_node_id].properties)
        ends.setdefault(edge.type, []).append(pair)
        if edge.type == "spouse":
            assert edge.properties == SPOUSE
    assert ends["spouse"] == [({"name": "Ann Lee"}, {"name": "Tom"})] * 2
    assert len(ends["FROM_CHUNK"]) == 8
    assert all(entity["name"] in chunk["text"] for entity, chunk in ends["FROM_CHUNK"])


@pytest.mark.parametrize(
    ("config", "links"), [(None, set()), ({"node_to_chunk_relationship_type": "IN"}, {"IN"})]
)
def test_the_chunks_can_be_left_to_another_component(config, links):
    extractor = adapter.TriplekitEntityRelationExtractor(StandIn(), create_lexical_graph=False)
    graph = asyncio.run(extractor.run(CHUNKS, lexical_graph_config=config))
    assert {node.label for node in graph.nodes} == {"PER", "LOC"}
    assert {edge.type for edge in graph.relationships} == {"spouse", "visitor of", *links}


def test_the_docs_example_runs(example, capsys):
    exec(example["neo4j-graphrag"], {})
    first, *_ = capsys.readouterr().out.splitlines()
    assert first.startswith("spouse") and "'evidence': ['Tom married Ann.']" in first
