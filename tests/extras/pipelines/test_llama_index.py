import pytest

from tests.integrations.stand_in import SPOUSE, TEXTS, StandIn

adapter = pytest.importorskip("triplekit.integrations.llama_index")
core = pytest.importorskip("llama_index.core")


def chunks():
    metadata = {"title": "Bob married Sue"}
    return [core.schema.TextNode(text=text, metadata=metadata) for text in TEXTS]


@pytest.mark.parametrize("use_async", [False, True])
def test_an_index_is_built_in_one_batch(use_async):
    model = StandIn()
    nodes = chunks()
    index = core.PropertyGraphIndex(
        nodes,
        kg_extractors=[adapter.TriplekitPathExtractor(model)],
        embed_kg_nodes=False,
        use_async=use_async,
    )
    assert model.calls == [TEXTS]
    ((source, edge, target),) = index.property_graph_store.get_triplets(entity_names=["Tom"])
    assert (source.name, source.label, edge.label, target.name) == (
        "Ann Lee",
        "PER",
        "spouse",
        "Tom",
    )
    origin = {"title": "Bob married Sue", "triplet_source_id": nodes[0].id_}
    assert edge.properties == SPOUSE | origin
    assert source.properties == origin
    assert nodes[0].metadata == {"title": "Bob married Sue"}


def test_an_earlier_extractors_results_stay():
    extractor = adapter.TriplekitPathExtractor(StandIn())
    first, second = extractor(extractor(chunks()))[0].metadata[adapter.KG_RELATIONS_KEY]
    assert first == second


def test_the_cache_tells_models_and_thresholds_apart():
    arguments = [(StandIn("a"),), (StandIn("a"),), (StandIn("b"),), (StandIn("a"), 0.8)]
    keys = [str(adapter.TriplekitPathExtractor(*each).to_dict()) for each in arguments]
    assert keys[0] == keys[1] and len(set(keys)) == 3


def test_the_docs_example_runs(example, capsys):
    exec(example["LlamaIndex"], {})
    assert capsys.readouterr().out == "Tom spouse Ann ['Tom married Ann.']\n"
