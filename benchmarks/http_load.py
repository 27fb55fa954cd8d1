"""Loads a server on loopback, and compares its throughput with Extractor's own. Needs Linux.

python benchmarks/http_load.py RUN LABELLED_FILE [--sentences 5000] [--clients 32] [--texts 1 16]
"""

import argparse
import http.client
import itertools
import json
import os
import subprocess
import sys
import time
from collections import Counter, deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit import Extractor, Record
from triplekit.data.texts import stream_texts

COMMAND = [sys.executable, str(Path(__file__).parents[1] / "run.py"), "serve"]
HOST = "127.0.0.1"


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
    latencies: tuple[float, ...]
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


def ask(connection: http.client.HTTPConnection, texts: list[str]) -> tuple[str | None, int]:
    """What went wrong, if anything, and the number of triples."""
    try:
        connection.request(
            "POST", "/extract", json.dumps({"texts": texts}), {"Content-Type": "application/json"}
        )
        reply = connection.getresponse()
        body = reply.read()
    except (OSError, http.client.HTTPException) as error:
        connection.close()
        return type(error).__name__, 0
    if reply.status != 200:
        return f"status {reply.status}", 0
    records = json.loads(body)["records"]
    if [record["text"] for record in records] != texts:
        return "wrong records", 0
    return None, sum(len(record["triples"]) for record in records)


def client(port: int, requests: deque[list[str]]) -> list[tuple[float, str | None, int]]:
    """Sends the next request as soon as the last is answered, over one connection."""
    outcomes: list[tuple[float, str | None, int]] = []
    with closing(http.client.HTTPConnection(HOST, port, timeout=300)) as connection:
        while True:
            try:
                texts = requests.popleft()
            except IndexError:
                return outcomes
            start = time.perf_counter()
            outcome = ask(connection, texts)
            outcomes.append((time.perf_counter() - start, *outcome))


def load(server: Server, sentences: list[str], clients: int, texts: int) -> Load:
    """Sends each sentence once, `texts` in a request. Exits if a request fails."""
    requests = deque(map(list, itertools.batched(sentences, texts, strict=False)))
    start = time.perf_counter()
    memory = [resident_megabytes(server.pid)]
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, server.port, requests) for _ in range(clients)]
        try:
            while wait(running, timeout=0.25).not_done:
                memory.append(resident_megabytes(server.pid))
        finally:
            requests.clear()  # So that Ctrl-C stops the clients.
    seconds = time.perf_counter() - start
    outcomes = [outcome for one in running for outcome in one.result()]
    latencies, problems, triples = zip(*outcomes, strict=True)
    if errors := Counter(filter(None, problems)):
        sys.exit(f"Some requests failed: {dict(errors)}")
    return Load(seconds, latencies, sum(triples), memory)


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
