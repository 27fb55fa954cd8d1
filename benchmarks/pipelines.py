"""Times each graph pipeline's adapter beside `Extractor.extract`, on the same texts.

The two take turns, and the figure is the median of the pairs' ratios, so that other load cancels.
It needs the extras langchain, llama-index, neo4j-graphrag and spacy.

python benchmarks/pipelines.py RUN FILE [--texts 1000] [--join 1] [--rounds 7]
"""

import argparse
import asyncio
import itertools
import logging
import statistics
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

import spacy
from langchain_core.documents import Document
from llama_index.core.schema import TextNode
from neo4j_graphrag.components.types import TextChunk, TextChunks

import triplekit.integrations.spacy  # A checkout has no entry point.
from triplekit.data.texts import stream_texts
from triplekit.inference import AUTO
from triplekit.integrations.langchain import TriplekitGraphTransformer
from triplekit.integrations.llama_index import TriplekitPathExtractor
from triplekit.integrations.neo4j_graphrag import TriplekitEntityRelationExtractor


def adapters(extractor, run, precision):
    """Each as two functions: one makes the library's input from texts, and the other is timed."""
    graphrag = TriplekitEntityRelationExtractor(extractor)
    nlp = spacy.blank("en")
    nlp.add_pipe("triplekit", config={"run": run, "precision": precision})
    return {
        "LangChain": (
            lambda texts: list(map(Document, texts)),
            TriplekitGraphTransformer(extractor).convert_to_graph_documents,
        ),
        "LlamaIndex": (
            lambda texts: [TextNode(text=text) for text in texts],
            TriplekitPathExtractor(extractor),
        ),
        "neo4j-graphrag": (text_chunks, lambda chunks: asyncio.run(graphrag.run(chunks))),
        "spaCy": (list, lambda texts: [doc._.triples for doc in nlp.pipe(texts)]),
    }


def text_chunks(texts):
    return TextChunks(chunks=[TextChunk(text=text, index=i) for i, text in enumerate(texts)])


def seconds(function, given):
    start = time.perf_counter()
    function(given)
    return time.perf_counter() - start


def compare(extractor, prepare, adapter, texts, rounds):
    """The adapter's rate as a share of the extractor's, in words."""
    adapter(prepare(texts))  # XLA compiles each shape at its first use.
    alone = []
    adapted = []
    for _ in range(rounds):
        alone.append(seconds(extractor.extract, texts))
        adapted.append(seconds(adapter, prepare(texts)))
    shares = [100 * first / second for first, second in zip(alone, adapted, strict=True)]
    return (
        f"{statistics.median(shares):.0f}% ({min(shares):.0f} to {max(shares):.0f}) "
        f"of {len(texts) / statistics.median(alone):.0f} texts a second"
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("run")
    parser.add_argument("file", help="the texts")
    parser.add_argument("--texts", type=int, default=1000, help="how many to read")
    parser.add_argument("--join", type=int, default=1, help="how many to join into one chunk")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--precision", default=AUTO)
    arguments = parser.parse_args()

    records = itertools.islice(stream_texts([arguments.file]), arguments.texts)
    groups = itertools.batched(records, arguments.join, strict=False)
    texts = [" ".join(record.text for record in group) for group in groups]
    extractor = triplekit.Extractor.load(arguments.run, arguments.precision)
    triple_count = sum(map(len, extractor.extract(texts)))
    print(f"{len(texts):,} texts, {triple_count:,} triples")
    logging.disable(logging.WARNING)  # Each round would repeat those of the line above.

    contenders = adapters(extractor, arguments.run, arguments.precision)
    for name, (prepare, adapter) in contenders.items():
        summary = compare(extractor, prepare, adapter, texts, arguments.rounds)
        print(f"{name}: {summary}", flush=True)


if __name__ == "__main__":
    main()
