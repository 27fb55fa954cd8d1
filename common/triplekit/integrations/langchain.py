"""A graph transformer for LangChain, in place of its `LLMGraphTransformer`."""

import asyncio
from collections.abc import Iterable
from typing import Any

from triplekit.files import PathLike
from triplekit.inference.extractor import Extractor
from triplekit.integrations.extras import needing_extra
from triplekit.integrations.facts import FactFinder, Facts

with needing_extra("langchain"):
    from langchain_core.documents import Document
    from langchain_neo4j.graphs.graph_document import GraphDocument, Node, Relationship


class TriplekitGraphTransformer:
    """Turns documents into graph documents.

    Args:
        model: An `Extractor`, or a run's folder or hf:// address.
        threshold: The lowest score kept, in place of the one fitted on dev.
    """

    def __init__(self, model: Extractor | PathLike, threshold: float | None = None) -> None:
        self._finder = FactFinder(model, threshold)

    def convert_to_graph_documents(
        self, documents: Iterable[Document], config: Any = None
    ) -> list[GraphDocument]:
        """One graph for each document, in order.

        Args:
            documents: Of any length.
            config: LangChain's settings for a language model's call, which have no use here.
        """
        documents = list(documents)
        found = self._finder.find(document.page_content for document in documents)
        return list(map(_graph_document, documents, found, strict=True))

    async def aconvert_to_graph_documents(
        self, documents: Iterable[Document], config: Any = None
    ) -> list[GraphDocument]:
        """`convert_to_graph_documents` in a thread, so that the event loop goes on."""
        return await asyncio.to_thread(self.convert_to_graph_documents, documents)


def _graph_document(document: Document, facts: Facts) -> GraphDocument:
    nodes, edges = facts.graph()
    converted = {node: Node(id=node.name, type=node.type) for node in nodes}
    relationships = [
        Relationship(
            source=converted[edge.source],
            target=converted[edge.target],
            type=edge.relation,
            properties=edge.properties,
        )
        for edge in edges
    ]
    return GraphDocument(
        nodes=list(converted.values()), relationships=relationships, source=document
    )
