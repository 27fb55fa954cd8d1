"""Starts a server on loopback, loads it, and compares its throughput with Extractor's own. Needs Linux.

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

import numpy as np

sys.path[:0] = [str(Path(__file__).resolve().parents[1] / folder) for folder in (".", "common")]

from triplekit import Extractor, Record  # noqa: E402
from triplekit.data.texts import stream_texts  # noqa: E402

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


@contextmanager
def started_server(run: str, precision: str) -> Iterator[tuple[int, int]]:
    """Yields the server's process id and port."""
    start = time.perf_counter()
    words = [run, "--precision", precision, "--host", HOST, "--port", "0"]
    with subprocess.Popen([*COMMAND, *words], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            if not (ready := process.stdout.readline()):
                sys.exit("The server did not start.")
            print(f"Server: ready after {time.perf_counter() - start:.0f} s", flush=True)
            yield process.pid, int(ready.rpartition(":")[2])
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


def load(
    pid: int, port: int, sentences: list[str], clients: int, texts: int, batch_rate: float
) -> int:
    """Prints one load's figures, and returns the number of errors."""
    requests = deque(sentences[first : first + texts] for first in range(0, len(sentences), texts))
    start, memory = time.perf_counter(), [resident_megabytes(pid)]
    with ThreadPoolExecutor(clients) as pool:
        running = [pool.submit(client, port, requests) for _ in range(clients)]
        try:
            while wait(running, timeout=0.25).not_done:
                memory.append(resident_megabytes(pid))
        finally:
            requests.clear()  # So that Ctrl-C stops the clients.
    seconds = time.perf_counter() - start
    memory.append(resident_megabytes(pid))
    latencies, problems, triples = zip(
        *(outcome for one in running for outcome in one.result()), strict=True
    )
    errors, rate = Counter(filter(None, problems)), len(sentences) / seconds
    percentiles = (
        f"p{rank} {1000 * np.percentile(latencies, rank):,.0f}" for rank in (50, 90, 95, 99, 100)
    )
    tenths = (f"{memory[round(tenth / 10 * (len(memory) - 1))]:,.0f}" for tenth in range(11))
    print(
        f"{clients} clients, {len(latencies):,} requests of {texts} in {seconds:.1f} s: {rate:.1f} sentences a second, "
        f"{rate / batch_rate:.0%} of Extractor's; {sum(triples):,} triples; errors: {dict(errors) or 0}\n"
        f"  latency in ms: {', '.join(percentiles)}\n"
        f"  server memory in MB, at each tenth of the time: {' '.join(tenths)}",
        flush=True,
    )
    return errors.total()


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
    parser.add_argument("--precision", default="float32")
    arguments = parser.parse_args()
    texts = [item.text for item in stream_texts([arguments.labelled]) if isinstance(item, Record)]
    sentences = list(itertools.islice(itertools.cycle(texts), arguments.sentences))
    print(
        f"{len(sentences):,} sentences; {os.cpu_count()} cores; load {os.getloadavg()[0]:.2f}",
        flush=True,
    )
    batch_rate = batch_throughput(arguments.run, arguments.precision, sentences)
    with started_server(arguments.run, arguments.precision) as (pid, port):
        errors = sum(
            load(pid, port, sentences, arguments.clients, size, batch_rate)
            for size in arguments.texts
        )
    sys.exit(1 if errors else 0)


if __name__ == "__main__":
    main()
