"""An extractor for the `kg_extractors` of LlamaIndex's `PropertyGraphIndex`."""

import asyncio
import hashlib
from collections.abc import Sequence
from typing import Any

from triplekit.files import PathLike
from triplekit.inference.extractor import Extractor
from triplekit.integrations.extras import needing_extra
from triplekit.integrations.facts import FactFinder, Facts

with needing_extra("llama-index"):
    from llama_index.core.graph_stores.types import (
        KG_NODES_KEY,
        KG_RELATIONS_KEY,
        EntityNode,
        Relation,
    )
    from llama_index.core.schema import BaseNode, MetadataMode, TransformComponent


class TriplekitPathExtractor(TransformComponent):
    """Adds each chunk's entities and relations to its metadata, where the index looks for them.

    Args:
        model: An `Extractor`, or a run's folder or hf:// address.
        threshold: The lowest score kept, in place of the one fitted on dev.
    """

    # LlamaIndex caches a transformation's output under its fields, which must tell models apart.
    fingerprint: str
    _finder: FactFinder

    def __init__(self, model: Extractor | PathLike, threshold: float | None = None) -> None:
        finder = FactFinder(model, threshold)
        description = repr((finder.extractor.config, threshold))
        super().__init__(fingerprint=hashlib.sha256(description.encode()).hexdigest())
        self._finder = finder

    @classmethod
    def class_name(cls) -> str:
        return "TriplekitPathExtractor"

    def __call__(self, nodes: Sequence[BaseNode], **options: Any) -> Sequence[BaseNode]:
        found = self._finder.find(chunk.get_content(MetadataMode.NONE) for chunk in nodes)
        for chunk, facts in zip(nodes, found, strict=True):
            _add_graph(chunk, facts)
        return nodes

    async def acall(self, nodes: Sequence[BaseNode], **options: Any) -> Sequence[BaseNode]:
        """The call, in a thread, so that the event loop goes on."""
        return await asyncio.to_thread(self, nodes)


def _add_graph(chunk: BaseNode, facts: Facts) -> None:
    """Earlier extractors' results stay. As with LlamaIndex's own, ours get the chunk's metadata."""
    metadata = chunk.metadata
    earlier_entities = metadata.pop(KG_NODES_KEY, [])
    earlier_relations = metadata.pop(KG_RELATIONS_KEY, [])
    nodes, edges = facts.graph()
    entities = {
        node: EntityNode(name=node.name, label=node.type, properties=metadata) for node in nodes
    }
    relations = [
        Relation(
            label=edge.relation,
            source_id=entities[edge.source].id,
            target_id=entities[edge.target].id,
            properties=metadata | edge.properties,
        )
        for edge in edges
    ]
    metadata[KG_NODES_KEY] = [*earlier_entities, *entities.values()]
    metadata[KG_RELATIONS_KEY] = [*earlier_relations, *relations]
