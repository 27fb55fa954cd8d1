import importlib.util
import json
import os
from pathlib import Path
from unittest import mock

import pytest

from triplekit.graph.building import build_graph
from triplekit.jobs.cluster import LOCAL, connected, plan_pool

needs_ray = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="needs the extra `ray`")


@pytest.fixture
def address():
    """Of a running Ray, on loopback."""
    with mock.patch.dict(os.environ), connected(LOCAL):
        import ray

        address = ray.get_runtime_context().gcs_address
        assert address.startswith("127.0.0.1:")
        assert (
            "dashboard" not in ray._private.worker._global_node.all_processes
        )  # It would probe cloud metadata.
        yield address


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
    assert (
        2 <= len(set(loaders)) == len(loaders) <= 3
    )  # Once in each process, and the killed one may come back.

    predict("in.jsonl", "--out", "plain.jsonl")
    assert (
        b"".join(path.read_bytes() for path in sorted(Path("shards").iterdir()))
        == Path("plain.jsonl").read_bytes()
    )
    assert Path("shards.rejects.jsonl").read_bytes() == Path("plain.rejects.jsonl").read_bytes()


@needs_ray
def test_a_failed_job_on_a_cluster_resumes_and_its_parquet_is_read_back(
    address, predict, predict_apart, corpus, run
):
    Path("docs").mkdir()
    corpus(5000).rename("docs/in.jsonl")
    words = [
        "docs",
        "--out",
        "docs/shards",
        "--ray",
        address,
        "--workers",
        "1",
        "--shard-format",
        "parquet",
    ]
    (run / "fail-at-Tom4501").touch()
    failed = predict_apart(*words)
    assert (
        failed.returncode == 1 and "--resume" in failed.stderr and "Traceback" not in failed.stderr
    ), failed.stderr
    assert not Path("docs/shards").exists()
    assert "--threshold was" in predict(*words, "--resume", "--threshold", "0.9")[2]

    (run / "fail-at-Tom4501").rename(run / "fail-at-Tom100")  # What is done must not be done again.
    assert "Wrote 4,286 records" in predict_apart(*words, "--resume").stderr
    assert build_graph("docs/shards", "graph.ttl").triples == 4286
    (run / "fail-at-Tom100").unlink()
    ids = [id for id in range(5000) if id % 7 != 6]
    for source, expected in (("docs/shards", list(map(str, ids))), ("docs", ids)):
        assert [json.loads(line)["id"] for line in predict(source)[1].splitlines()] == expected


@needs_ray
@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--text", "A", "--out", "shards"], "files and folders"),
        (["in.jsonl", "--out", "run", "--overwrite"], "more than shards"),
        (["in.jsonl", "--out", "run/notes"], "not a folder"),
        (["in.jsonl", "--out", "old"], "exists already"),
        (["old", "--out", "old", "--overwrite"], "part of the input"),
    ],
)
def test_a_mistake_is_found_before_ray_starts(words, message, predict, corpus, monkeypatch):
    monkeypatch.delattr("triplekit.jobs.cluster.connected")
    Path("old").mkdir()
    Path("old/part-0-0.jsonl").write_bytes(corpus(3).read_bytes())
    Path("run/notes").touch()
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
