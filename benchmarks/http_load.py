"""Loads a server on loopback, and compares its throughput with Extractor's own. Needs Linux.

python benchmarks/http_load.py RUN LABELLED_FILE [--sentences 5000] [--clients 32] [--texts 1 16]
"""

import argparse
import asyncio
import itertools
import json
import os
import re
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit import Extractor, Record
from triplekit.data.texts import stream_texts

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "run.py"), "serve"]
HOST = "127.0.0.1"
REQUEST = (
    b"POST /extract HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n"
)
LENGTH = re.compile(rb"content-length: (\d+)", re.IGNORECASE)


def batch_throughput(run: str, precision: str, sentences: list[str]) -> float:
    extractor = Extractor.load(run, precision)
    extractor.extract(sentences)  # Compiles the shapes that the timed pass needs.
    start = time.perf_counter()
    triples = sum(map(len, extractor.extract(sentences)))
    rate = len(sentences) / (time.perf_counter() - start)
    print(f"Extractor: {rate:.1f} sentences a second, {triples:,} triples", flush=True)
    return rate


class Server(NamedTuple):
    pid: int
    port: int
    compile_seconds: float  # From having loaded the model to being ready.


class Load(NamedTuple):
    seconds: float
    latencies: list[float]
    triples: int
    megabytes: list[float]


@contextmanager
def started_server(run: str, precision: str = "auto") -> Iterator[Server]:
    words = [*COMMAND, run, "--precision", precision, "--host", HOST, "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(words, text=True, **pipes) as process:
        try:
            for line in process.stdout:
                if line.startswith("Compiling"):
                    loaded = time.perf_counter()
                if line.startswith("Ready"):
                    break
            else:
                sys.exit("The server did not start.")
            yield Server(process.pid, int(line.rpartition(":")[2]), time.perf_counter() - loaded)
        finally:
            process.terminate()


def resident_megabytes(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


async def client(port: int, requests: deque[list[str]]) -> list[tuple[float, list[str], bytes]]:
    """Sends the next request as soon as the last is answered, over one connection.

    It shares the server's cores, so it does as little as it can. Replies are checked afterwards.
    """
    reader, writer = await asyncio.open_connection(HOST, port)
    exchanges = []
    while requests:
        texts = requests.popleft()
        body = json.dumps({"texts": texts}).encode()
        start = time.perf_counter()
        writer.write(REQUEST % len(body) + body)
        head = await reader.readuntil(b"\r\n\r\n")
        reply = await reader.readexactly(int(LENGTH.search(head)[1]))
        exchanges.append((time.perf_counter() - start, texts, reply))
    writer.close()
    return exchanges


def load(server: Server, sentences: list[str], clients: int, texts: int) -> Load:
    """Sends each sentence once, `texts` in a request. Exits if a request fails."""
    requests = deque(map(list, itertools.batched(sentences, texts, strict=False)))

    async def all_clients() -> list:
        return await asyncio.gather(*(client(server.port, requests) for _ in range(clients)))

    memory = [resident_megabytes(server.pid)]
    start = time.perf_counter()
    exchanges = list(itertools.chain(*asyncio.run(all_clients())))
    seconds = time.perf_counter() - start
    memory.append(resident_megabytes(server.pid))
    triples = 0
    for _, sent, reply in exchanges:
        records = json.loads(reply).get("records", [])
        if [record["text"] for record in records] != sent:
            sys.exit(f"A request failed: {reply[:200]!r}")
        triples += sum(len(record["triples"]) for record in records)
    return Load(seconds, [latency for latency, *_ in exchanges], triples, memory)


def describe(result: Load, sentences: int, batch_rate: float) -> str:
    rate = sentences / result.seconds
    ranks = (50, 90, 99, 100)
    percentiles = [f"p{rank} {1000 * np.percentile(result.latencies, rank):,.0f}" for rank in ranks]
    return (
        f"{rate:.1f} sentences a second, {rate / batch_rate:.0%} of Extractor's; "
        f"{result.triples:,} triples; latency in ms: {', '.join(percentiles)}; "
        f"memory from {result.megabytes[0]:,.0f} to {result.megabytes[-1]:,.0f} MB"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument(
        "labelled", help="a file whose texts are sent, over and over if there are too few"
    )
    parser.add_argument("--sentences", type=int, default=5000, help="in each load")
    parser.add_argument("--clients", type=int, default=32)
    parser.add_argument(
        "--texts",
        type=int,
        nargs="+",
        default=[1, 16],
        help="in a request; one load for each value",
    )
    parser.add_argument("--precision", default="auto")
    arguments = parser.parse_args()
    texts = [item.text for item in stream_texts([arguments.labelled]) if isinstance(item, Record)]
    sentences = list(itertools.islice(itertools.cycle(texts), arguments.sentences))
    print(
        f"{len(sentences):,} sentences; {os.cpu_count()} cores; load {os.getloadavg()[0]:.2f}",
        flush=True,
    )
    batch_rate = batch_throughput(arguments.run, arguments.precision, sentences)
    with started_server(arguments.run, arguments.precision) as server:
        for size in arguments.texts:
            result = load(server, sentences, arguments.clients, size)
            print(f"{size} in a request: {describe(result, len(sentences), batch_rate)}")


if __name__ == "__main__":
    main()
