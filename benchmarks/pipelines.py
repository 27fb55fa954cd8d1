"""Times each graph pipeline's adapter beside `Extractor.extract`, on the same texts.

"In turns" compares a call of the adapter with a call of the extractor just before it. "Within" is
the share of the adapter's call that is spent in the extractor, which other load disturbs less.
Each is the median of the rounds, with the lowest and the highest.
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
from unittest import mock

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

import spacy
from langchain_core.documents import Document
from llama_index.core.schema import TextNode
from neo4j_graphrag.components.types import TextChunk, TextChunks

import triplekit.integrations.spacy  # noqa: F401  A checkout has no entry point.
from triplekit import Extractor
from triplekit.data.texts import stream_texts
from triplekit.inference import AUTO
from triplekit.integrations.langchain import TriplekitGraphTransformer
from triplekit.integrations.llama_index import TriplekitPathExtractor
from triplekit.integrations.neo4j_graphrag import TriplekitEntityRelationExtractor


class TimedExtractor(Extractor):
    def extract(self, texts, threshold=None):
        start = time.perf_counter()
        results = super().extract(texts, threshold)
        self.last_seconds = time.perf_counter() - start
        return results


def adapters(extractor):
    """Each as two functions: one makes the library's input from texts, and the other is timed."""
    graphrag = TriplekitEntityRelationExtractor(extractor)
    nlp = spacy.blank("en")
    with mock.patch.object(Extractor, "load", return_value=extractor):
        nlp.add_pipe("triplekit", config={"run": ""})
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
        "spaCy": (
            list,
            lambda texts: [doc._.triples for doc in nlp.pipe(texts, batch_size=len(texts))],
        ),
    }


def text_chunks(texts):
    return TextChunks(chunks=[TextChunk(text=text, index=i) for i, text in enumerate(texts)])


def seconds(function, given):
    start = time.perf_counter()
    function(given)
    return time.perf_counter() - start


def compare(extractor, prepare, adapter, texts, rounds):
    """The adapter's rate as a share of the extractor's, by both methods, in words."""
    alone = []
    in_turns = []
    within = []
    for _ in range(rounds):
        alone.append(seconds(extractor.extract, texts))
        total = seconds(adapter, prepare(texts))
        in_turns.append(alone[-1] / total)
        within.append(extractor.last_seconds / total)
    rate = len(texts) / statistics.median(alone)
    return f"in turns {spread(in_turns)}, within {spread(within)}, of {rate:.0f} texts a second"


def spread(shares):
    return f"{statistics.median(shares):.0%} ({min(shares):.0%} to {max(shares):.0%})"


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
    extractor = TimedExtractor.load(arguments.run, arguments.precision)
    triple_count = sum(map(len, extractor.extract(texts)))  # XLA compiles here.
    print(f"{len(texts):,} texts, {triple_count:,} triples")
    logging.disable(logging.WARNING)  # Each round would repeat those of the line above.

    for name, (prepare, adapter) in adapters(extractor).items():
        summary = compare(extractor, prepare, adapter, texts, arguments.rounds)
        print(f"{name}: {summary}", flush=True)


if __name__ == "__main__":
    main()
