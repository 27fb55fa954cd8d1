"""Jobs on SeaweedFS, on loopback. It needs s3fs, and `weed` on the path (conda-forge's seaweedfs).

The keys and the endpoint are given, and every other source of credentials is turned off.
"""

import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.documents.making import pdf
from tests.jobs.conftest import corpus, predict, predict_apart, run, small_chunks  # noqa: F401
from tests.jobs.test_stores import *  # noqa: F403  # Its tests, with the `bucket` below.
from tests.jobs.test_stores import TINY_RUN, Bucket
from tests.test_docs import ROOT

pytest.importorskip("s3fs")
pytestmark = pytest.mark.skipif(not shutil.which("weed"), reason="needs SeaweedFS")
# ruff: noqa: F811

KEYS = {"accessKey": "test-key", "secretKey": "test-secret"}
SERVICES = ("master", "volume", "filer", "s3")


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@pytest.fixture(scope="module")
def server():
    flags = [f"-{service}.port{kind}" for service in SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"
    # A socket's path must be short, which pytest's folders are not.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
            patch.delenv(name)
        user = {"name": "test", "credentials": [KEYS], "actions": ["Admin"]}
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        command = [
            *("weed", "server", "-s3", f"-dir={folder}", f"-s3.config={folder}/s3.json"),
            *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(f"-{service}.localSocket={folder}/{service}.sock" for service in ("filer", "s3")),
            *("-s3.port.iceberg=0", "-volume.max=1000", "-master.volumeSizeLimitMB=64"),
            *(f"{flag}={port}" for flag, port in ports.items()),
        ]
        process = subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        settings = {
            "AWS_ACCESS_KEY_ID": KEYS["accessKey"],
            "AWS_SECRET_ACCESS_KEY": KEYS["secretKey"],
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": os.devnull,
            "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
            "BOTO_CONFIG": os.devnull,
            "no_proxy": "127.0.0.1",
        }
        for name, value in settings.items():
            patch.setenv(name, value)
        try:
            wait_for(ports["-s3.port"], process)
            yield
        finally:
            process.kill()
            process.wait()


def wait_for(port, process):
    deadline = time.monotonic() + 120
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)
    pytest.fail("SeaweedFS did not start")


@pytest.fixture
def bucket(server):
    return Bucket("s3")


def test_wrong_keys_give_a_message(predict_apart, bucket, monkeypatch):
    bucket.put("a.txt", "Tom married Ann.")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    result = predict_apart(bucket / "a.txt")
    assert result.returncode == 1 and "your credentials" in result.stderr
    assert "Traceback" not in result.stderr


def test_after_kill_9_a_large_file_s_output_is_an_unbroken_run_s(
    predict, predict_apart, bucket, corpus, run
):
    padding = b" " * 2000  # So that the file is read in several blocks.
    bucket.put("in.jsonl", corpus(6500, fatal=4501).read_bytes().replace(b"}\n", padding + b"}\n"))
    words = [bucket / "in.jsonl", "--out", bucket / "out.jsonl"]
    (run / "kill").touch()
    assert predict_apart(*words).returncode == -signal.SIGKILL
    assert "Resuming after 3,429 records" in predict(*words, "--resume")[2]
    assert bucket.get("out.jsonl").decode() == predict("in.jsonl")[1]


def test_ray_resumes_in_the_store(predict, predict_apart, bucket, corpus, run):
    pytest.importorskip("ray")
    bucket.put("docs/in.jsonl", corpus(6500).read_bytes())
    bucket.put("docs/z.pdf", pdf(["Tom married Ann."]))
    whole = predict(bucket / "docs")[1]
    words = [bucket / "docs", "--out", bucket / "shards", "--ray", "--workers", "1"]
    (run / "fail-at-Tom6001").touch()
    assert predict_apart(*words).returncode == 1
    (run / "fail-at-Tom6001").rename(run / "fail-at-Tom100")
    resumed = predict_apart(*words, "--resume")
    assert resumed.returncode == 3 and "Resuming after" in resumed.stderr, resumed.stderr
    assert b"".join(map(bucket.get, bucket.listing("shards"))).decode() == whole


def test_the_examples_in_the_docs_with_a_real_model(bucket, tmp_path):
    pytest.importorskip("ray")
    shutil.copytree(TINY_RUN, tmp_path / "runs/demo")
    for path in TINY_RUN.iterdir():
        bucket.put(f"runs/demo/{path.name}", path.read_bytes())
    bucket.put("articles/a.pdf", pdf(["Tom married Ann."]))
    page = (ROOT / "docs/object-stores.md").read_text("utf-8").replace("s3://corpus", bucket.url)
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    for line in re.findall(r"^\$ triplekit (.*)", page, re.M):
        command = [sys.executable, ROOT / "run.py", *shlex.split(line)]
        subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    (shard,) = bucket.listing("shards")
    assert json.loads(bucket.get(shard))["text"] == "Tom married Ann."
    assert "predictions.jsonl.gz" in bucket.listing()
