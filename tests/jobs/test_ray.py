import importlib.util
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest import mock

import pytest

from triplekit.graph.building import build_graph
from triplekit.jobs.chunks import CHUNK_CHARACTERS
from triplekit.jobs.cluster import keeping_quiet, plan_pool

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the extra `ray`")


# Starts nothing: `ray.init` is replaced by Ray's own steps for a head node, on a mock of a node.
WITHOUT_A_NETWORK = """
import sys
from unittest import mock

def refuse(event, arguments):
    if event in ("socket.connect", "socket.sendto", "socket.getaddrinfo"):
        raise SystemExit(event)
sys.addaudithook(refuse)

import ray._private.node
from triplekit.jobs.cluster import connected

def starts_the_api_server():
    node_type = ray._private.node.Node
    node = mock.MagicMock(_gcs_address=None, _gcs_client=None, all_processes={})
    node.get_log_file_names.return_value = ("out", "err")
    node.start_api_server = lambda **options: node_type.start_api_server(node, **options)
    with mock.patch("ray._private.services.start_api_server", return_value=("", None)) as start:
        node_type.start_head_processes(node)
    return start.called

print(starts_the_api_server())
with mock.patch("ray.init", lambda *_, **__: print(starts_the_api_server())):
    for address in ("local", "auto"):
        with connected(address):
            pass
"""


@needs_ray
def test_ray_s_api_server_is_never_started():
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    result = subprocess.run(
        [sys.executable, "-c", WITHOUT_A_NETWORK], env=environment, capture_output=True, text=True
    )
    assert result.stdout.split() == ["True", "False", "False"], result.stderr


@needs_ray
def test_only_the_api_server_probes_for_a_cloud():
    """A new release of Ray that fails this must be read before the pin is moved."""
    root = Path(importlib.util.find_spec("ray").origin).parent
    marks = (
        b"169.254.169.254",
        b"metadata.google",
        b"_from_metadata_requests",
        b"get_cluster_config_to_report",
    )
    found = set()
    for path in root.rglob("*.py"):
        source = path.read_bytes()
        if any(mark in source for mark in marks):
            found.add(path.relative_to(root).as_posix())
    assert found <= {
        "_common/usage/usage_lib.py",  # Defines the probes.
        "dashboard/modules/usage_stats/usage_stats_head.py",  # Calls them, in the API server.
        "_private/accelerators/tpu.py",  # On a machine with a TPU.
        "_private/test_utils.py",
        "autoscaler/_private/_azure/node_provider.py",  # For `ray up`.
        "experimental/sandbox/config.py",
    }


@pytest.fixture
def cluster():
    """A running Ray on loopback, with one node of one core."""
    with mock.patch.dict(os.environ), keeping_quiet(is_local=True):
        from ray.cluster_utils import Cluster

        cluster = Cluster(shutdown_at_exit=False)
        try:
            head = cluster.add_node(num_cpus=1, include_dashboard=False)
            assert cluster.address.startswith("127.0.0.1:")
            assert "dashboard" not in head.all_processes
            yield cluster
        finally:
            cluster.shutdown()


@needs_ray
def test_two_workers_give_a_plain_job_s_output_though_one_is_killed(
    predict, predict_apart, corpus, run
):
    corpus(12_000, fatal=6501)
    for name in ("kill", "meet"):
        (run / name).touch()
    job = predict_apart("in.jsonl", "--out", "shards", "--ray", "--workers", "2")
    assert job.returncode == 3 and "Wrote 10,286 records" in job.stderr, job.stderr
    assert not (run / "kill").exists()
    loaders = [path.name.split("-")[1] for path in run.glob("loaded-*")]
    # Once in each process, and the killed one may come back.
    assert 2 <= len(set(loaders)) == len(loaders) <= 3

    predict("in.jsonl", "--out", "plain.jsonl")
    assert (
        b"".join(path.read_bytes() for path in sorted(Path("shards").iterdir()))
        == Path("plain.jsonl").read_bytes()
    )
    assert Path("shards.rejects.jsonl").read_bytes() == Path("plain.rejects.jsonl").read_bytes()


@needs_ray
def test_a_failed_job_resumes_and_a_node_that_joins_later_gets_work(
    cluster, predict, predict_apart, corpus, run
):
    Path("docs").mkdir()
    corpus(5000).rename("docs/in.jsonl")
    long_ids = range(5000, 5020)  # Each is a chunk, so that work is left for the second node.
    lines = [json.dumps({"id": id, "text": "." * CHUNK_CHARACTERS}) for id in long_ids]
    Path("docs/long.jsonl").write_text("\n".join(lines))
    out = "docs/shards.parquet"
    words = ["docs", "--out", out, "--ray", cluster.address]
    (run / "fail-at-Tom2501").touch()
    failed = predict_apart(*words)
    assert failed.returncode == 1 and "--resume" in failed.stderr, failed.stderr
    assert "Traceback" not in failed.stderr and not Path(out).exists()
    assert "--threshold was" in predict(*words, "--resume", "--threshold", "0.9")[2]

    (run / "fail-at-Tom2501").rename(run / "fail-at-Tom100")  # What is done must not be done again.
    next(run.glob("loaded-*")).rename(run / "lag")
    with ThreadPoolExecutor() as pool:
        resumed = pool.submit(predict_apart, *words, "--resume")
        while not (resumed.done() or any(run.glob("loaded-*"))):
            time.sleep(0.05)
        cluster.add_node(num_cpus=1)
    messages = resumed.result().stderr
    assert "Ray workers: 1," in messages and "Wrote 4,306 records" in messages, messages
    assert len(list(run.glob("loaded-*"))) == 2

    assert build_graph(out, "graph.ttl").triples == 4286
    (run / "fail-at-Tom100").unlink()
    ids = [*(id for id in range(5000) if id % 7 != 6), *long_ids]
    for source, expected in ((out, list(map(str, ids))), ("docs", ids)):
        assert [json.loads(line)["id"] for line in predict(source)[1].splitlines()] == expected


@needs_ray
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--text", "A", "--out", "shards"], "files and folders"),
        (["in.jsonl", "--out", "notes", "--overwrite"], "holds other files"),
        (["in.jsonl", "--out", "notes/mine"], "is a file"),
        (["in.jsonl", "--out", "x.tsv"], "not a .tsv file"),
        (["in.jsonl", "--out", "x.parquet", "--shard-format", "jsonl"], "not a .parquet file"),
        (["in.jsonl", "--out", "old"], "exists already"),
        (["old", "--out", "old", "--overwrite"], "would replace the input"),
    ],
)
def test_a_mistake_is_found_before_ray_starts(words, message, predict, corpus, monkeypatch):
    monkeypatch.delattr("triplekit.jobs.cluster.connected")
    Path("old").mkdir()
    Path("old/part-0-0.jsonl").write_bytes(corpus(3).read_bytes())
    Path("notes").mkdir()
    Path("notes/mine").touch()
    status, _, messages = predict(*words, "--ray")
    assert status == 1 and message in messages


def test_a_missing_extra_is_named(predict, corpus, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert 'pip install ".[ray]"' in predict(corpus(3), "--out", "shards", "--ray")[2]


@pytest.mark.parametrize(
    ("nodes", "workers", "pool"),
    [
        ([{"CPU": 2}], None, (1, 2, 0)),
        ([{"CPU": 2}], 2, (2, 1, 0)),
        ([{"CPU": 2}], 5, (5, 0.333, 0)),
        ([{}, {"CPU": 16}, {"CPU": 16}], None, (8, 4, 0)),
        ([{"CPU": 8}, {"CPU": 8}], 3, (3, 4, 0)),
        ([{"CPU": 4}, {"CPU": 32, "GPU": 4}], None, (4, 1, 1)),
        ([{"CPU": 8, "GPU": 1}], 2, (2, 1, 0.5)),
        ([{}], 6, (6, 1, 0)),
    ],
)
def test_the_workers_fit_the_nodes(nodes, workers, pool):
    assert plan_pool(nodes, workers) == pool
