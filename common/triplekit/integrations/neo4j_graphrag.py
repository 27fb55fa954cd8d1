"""An `EntityRelationExtractor` for the pipelines of neo4j-graphrag."""

import asyncio
from typing import Any

from triplekit.files import PathLike
from triplekit.inference.extractor import Extractor
from triplekit.integrations.extras import needing_extra
from triplekit.integrations.facts import FactFinder, Facts

with needing_extra("neo4j-graphrag"):
    from neo4j_graphrag.components.entity_relation_extractor import EntityRelationExtractor, OnError
    from neo4j_graphrag.components.lexical_graph import LexicalGraphBuilder
    from neo4j_graphrag.components.types import (
        DocumentInfo,
        LexicalGraphConfig,
        Neo4jGraph,
        Neo4jNode,
        Neo4jRelationship,
        TextChunks,
    )
    from pydantic import validate_call


class TriplekitEntityRelationExtractor(EntityRelationExtractor):
    """Turns chunks into a graph, in place of `LLMEntityRelationExtractor`.

    Args:
        model: An `Extractor`, or a run's folder or hf:// address.
        threshold: The lowest score kept, in place of the one fitted on dev.
        create_lexical_graph: Whether the chunks and their document are nodes too.
    """

    def __init__(
        self,
        model: Extractor | PathLike,
        threshold: float | None = None,
        *,
        create_lexical_graph: bool = True,
    ) -> None:
        super().__init__(on_error=OnError.RAISE, create_lexical_graph=create_lexical_graph)
        self._finder = FactFinder(model, threshold)

    @validate_call  # A pipeline passes its components' results on as dictionaries.
    async def run(
        self,
        chunks: TextChunks,
        document_info: DocumentInfo | None = None,
        lexical_graph_config: LexicalGraphConfig | None = None,
        **kwargs: Any,  # Under another name, a pipeline would take it for a required input.
    ) -> Neo4jGraph:
        """One graph for all the chunks. Each has nodes of its own, for a resolver to merge.

        Args:
            chunks: What a splitter gave.
            document_info: The document that they came from.
            lexical_graph_config: The labels of chunks and documents. With it, entities are linked
                to their chunks even if another component makes the chunks' nodes.
            **kwargs: Those for a language model, such as a schema, have no use here.
        """
        texts = [chunk.text for chunk in chunks.chunks]
        found = await asyncio.to_thread(self._finder.find, texts)

        builder = LexicalGraphBuilder(lexical_graph_config or LexicalGraphConfig())
        graph = Neo4jGraph()
        if self.create_lexical_graph:
            graph = (await builder.run(chunks, document_info)).graph
        for chunk, facts in zip(chunks.chunks, found, strict=True):
            part = _chunk_graph(chunk.chunk_id, facts)
            if self.create_lexical_graph or lexical_graph_config:
                await builder.process_chunk_extracted_entities(part, chunk)
            graph.nodes.extend(part.nodes)
            graph.relationships.extend(part.relationships)
        return graph


def _chunk_graph(chunk_id: str, facts: Facts) -> Neo4jGraph:
    nodes, edges = facts.graph()
    ids = {node: f"{chunk_id}:{number}" for number, node in enumerate(nodes)}
    entities = [
        Neo4jNode(id=ids[node], label=node.type, properties={"name": node.name}) for node in nodes
    ]
    relationships = [
        Neo4jRelationship(
            start_node_id=ids[edge.source],
            end_node_id=ids[edge.target],
            type=edge.relation,
            properties=edge.properties,
        )
        for edge in edges
    ]
    return Neo4jGraph(nodes=entities, relationships=relationships)
