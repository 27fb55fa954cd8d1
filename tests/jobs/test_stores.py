"""Jobs in fsspec's store in memory. tests/extras/test_s3.py runs the same on a real server."""

import gzip
import itertools
import json
import shutil
import uuid
from pathlib import Path

import duckdb
import fsspec
import pytest

from tests.documents.making import pdf
from tests.jobs.stand_in import StandIn
from triplekit import stores
from triplekit.errors import InputError
from triplekit.graph.building import build_graph
from triplekit.jobs.predictor import Predictor
from triplekit.outputs import FolderKind, output_location, writing
from triplekit.transfers import on_disk

TINY_RUN = Path(__file__).parents[1] / "runs/version-1/tdeer"


class Bucket:
    """Reaches the store without the code under test."""

    def __init__(self, scheme):
        self.store = fsspec.filesystem(scheme, use_listings_cache=False)
        self.url = f"{scheme}://test-{uuid.uuid4().hex}"
        self.store.mkdir(self.url)

    def __truediv__(self, key):
        return f"{self.url}/{key}"

    def put(self, key, content):
        self.store.pipe_file(self / key, content.encode() if isinstance(content, str) else content)

    def get(self, key):
        return self.store.cat_file(self / key)

    def listing(self, prefix=""):
        return [name.strip("/").partition("/")[2] for name in self.store.find(self / prefix)]


@pytest.fixture
def bucket(monkeypatch):
    monkeypatch.setitem(stores.SCHEMES, "memory", "fsspec")
    return Bucket("memory")


@pytest.fixture
def sharding(monkeypatch):
    """--ray writes its shards in this process."""
    from triplekit.jobs.running import in_this_process

    monkeypatch.setattr("triplekit.jobs.on_ray.OnRay", lambda *_: in_this_process)


@pytest.fixture
def source(bucket, corpus, small_chunks):
    bucket.put("in.jsonl", corpus(15).read_bytes())
    return bucket / "in.jsonl"


def test_a_folder_reads_as_it_does_on_a_disk(predict, bucket):
    duckdb.execute("COPY (SELECT 'Bo married Ida.' AS text) TO 'rows.parquet'")
    files = {
        "a/z [1].txt": b"Tom married Ann.",
        "a-b.pdf": pdf(["Ann married Tom."]),
        "b.jsonl.gz": gzip.compress(b'{"id": 7, "text": "B"}\n'),
        "rows.parquet": Path("rows.parquet").read_bytes(),
        ".hidden/c.txt": b"Hidden",
        "empty.txt": b"",
    }
    for name, content in files.items():
        bucket.put(f"docs/{name}", content)
        Path("docs", name).parent.mkdir(parents=True, exist_ok=True)
        Path("docs", name).write_bytes(content)
    bucket.put("docs2/other.txt", "Beside the folder")
    status, out, messages = predict(bucket / "docs/")
    assert (status, out) == predict("docs")[:2] and len(out.splitlines()) == 4
    assert f"{bucket / 'docs/empty.txt'}: it is empty" in messages
    assert json.loads(predict(bucket / "docs/a-b.pdf")[1])["id"] == bucket / "docs/a-b.pdf"


@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.csv", "out.parquet"])
def test_a_stopped_job_resumes_from_the_store_alone(name, predict, bucket, source, run):
    predict("in.jsonl", "--out", name)
    (run / "fail-at-Tom9").touch()
    assert predict(source, "--out", bucket / name)[0] == 1
    assert name not in bucket.listing()
    (run / "fail-at-Tom9").rename(run / "fail-at-Tom1")
    status, _, messages = predict(source, "--out", bucket / name, "--resume")
    assert status == 3 and "Resuming after 7 records" in messages
    assert bucket.get(name) == Path(name).read_bytes()
    assert bucket.listing() == [
        f".{name}.job/state.json",
        "in.jsonl",
        name,
        f"{name}.rejects.jsonl",
    ]
    assert "had finished" in predict(source, "--out", bucket / name, "--resume")[2]


def test_the_rule_for_outputs_holds(predict, bucket, source):
    out = bucket / "out.jsonl"
    bucket.put("out.jsonl", "mine")
    assert "exists already" in predict(source, "--out", out)[2]
    assert "would replace the input" in predict(source, "--out", source, "--overwrite")[2]
    assert "no such file" in predict(bucket / "absent", "--out", out)[2]
    assert "no such bucket" in predict(source, "--out", f"{bucket.url}x/out.jsonl")[2]
    assert "a name in the bucket" in predict(source, "--out", bucket.url)[2]
    assert bucket.get("out.jsonl") == b"mine"
    assert predict(source, "--out", out, "--overwrite")[0] == 3
    assert predict(bucket.url)[1].encode() == bucket.get("out.jsonl")  # Which is not read.
    bucket.put("in.jsonl", Path("in.jsonl").read_bytes().replace(b"Tom2", b"Tim2"))
    assert "the input changed" in predict(source, "--out", out, "--resume")[2]


def test_a_failure_at_any_upload_leaves_no_mix_of_shards_readable(
    predict, bucket, corpus, small_chunks, sharding, monkeypatch
):
    def shards(name):
        with on_disk(bucket / name) as folder:
            return {path.name: path.read_bytes() for path in folder.iterdir()}

    old_input = corpus(9).rename("old.jsonl")
    predict(corpus(5), "--out", bucket / "whole", "--ray")
    upload = stores.StorePath.upload
    refusals = 0
    for step in itertools.count(4):  # The earlier ones write parts.
        out = f"out{step}"
        predict(old_input, "--out", bucket / out, "--ray")
        old = shards(out)
        calls = itertools.count()

        def failing(self, file, step=step, calls=calls):
            if next(calls) == step:
                raise stores.StoreError("The store is down")
            upload(self, file)

        with monkeypatch.context() as patch:
            patch.setattr(stores.StorePath, "upload", failing)
            if predict("in.jsonl", "--out", bucket / out, "--ray", "--overwrite")[0] == 0:
                break
        try:
            assert shards(out) in (old, shards("whole"))
        except InputError:
            refusals += 1
            assert "still being written" in predict(bucket / out)[2]
        assert predict("in.jsonl", "--out", bucket / out, "--ray", "--resume")[0] == 0
        assert shards(out) == shards("whole")
    assert refusals == 2


def test_a_store_that_fails_rejects_nothing(predict, bucket, monkeypatch):
    def down(*_, **__):
        raise ConnectionError("down")

    bucket.put("docs/a.txt", "Tom married Ann.")
    with monkeypatch.context() as patch:
        for method in ("cat_file", "open"):
            patch.setattr(type(bucket.store), method, down)
        patch.setattr(stores.StorePath, "read_bytes", lambda self: self.open().read())
        status, _, messages = predict(bucket / "docs", "--out", "out.jsonl")
    assert status == 1 and "the store failed" in messages and "--resume" in messages
    assert predict(bucket / "docs", "--out", "out.jsonl", "--resume")[0] == 0


def test_of_two_different_jobs_the_later_one_wins(predict, bucket, source, monkeypatch):
    extract = StandIn.extract_checked
    out = bucket / "out.jsonl"

    def overtaken(self, texts, threshold):
        monkeypatch.setattr(StandIn, "extract_checked", extract)
        assert predict("--text", "Later", "--out", out, "--overwrite")[0] == 0
        return extract(self, texts, threshold)

    monkeypatch.setattr(StandIn, "extract_checked", overtaken)
    assert "another job has started" in predict(source, "--out", out)[2]
    assert json.loads(bucket.get("out.jsonl"))["text"] == "Later"


def test_a_run_is_fetched_again_when_it_changes(bucket, tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda name: tmp_path / "cache")
    run = shutil.copytree(TINY_RUN, tmp_path / "tiny")
    for _ in range(2):
        (run / "config.json").write_text((run / "config.json").read_text() + " ")
        for path in run.iterdir():
            bucket.put(f"run/{path.name}", path.read_bytes())
        fetched = Predictor.of(bucket / "run", "float32")
        assert fetched.identity() == Predictor.of(run, "float32").identity()
    with pytest.raises(InputError, match="absent/config.json: there is no such file"):
        Predictor.of(bucket / "absent")


def test_another_command_s_folder_is_replaced_whole(bucket):
    kind = FolderKind("tables", lambda name: name.endswith(".csv"))
    out = output_location(bucket / "tables")
    for name in ("old.csv", "new.csv"):
        with writing(out, kind, overwrite=True) as draft:
            (draft / name).write_text(name)
    assert bucket.listing() == ["tables/new.csv"]
    bucket.put("tables/notes.txt", "mine")
    with pytest.raises(InputError, match="other files"), writing(out, kind, overwrite=True):
        pass


@pytest.mark.parametrize(("name", "format"), [("graph.ttl", None), ("tables", "neo4j")])
def test_graph_reads_and_writes_the_store(name, format, predict, bucket, source, sharding):
    predict(source, "--out", bucket / "shards", "--ray")
    predict(source, "--out", "shards", "--ray")
    assert build_graph(bucket / "shards", bucket / name, format=format).triples == 13
    build_graph("shards", name, format=format)
    keys = bucket.listing(name)
    assert keys and all(bucket.get(key) == Path(key).read_bytes() for key in keys)
    with pytest.raises(InputError, match="exists already"):
        build_graph(bucket / "shards", bucket / name, format=format)


def test_a_message_about_a_copy_names_the_original(bucket):
    bucket.put("a.jsonl", "{")
    original = f"^{bucket / 'a.jsonl'}, line 1"
    with pytest.raises(InputError, match=original), on_disk(bucket / "a.jsonl") as copy:
        raise InputError(f"{copy}, line 1")


def test_an_address_that_is_no_store_is_refused(predict):
    assert "no path on a disk or in an object store" in predict("unknown://bucket/a.txt")[2]


def test_a_missing_library_is_named(predict, monkeypatch):
    def missing(*_, **__):
        raise ImportError

    monkeypatch.setattr(fsspec, "url_to_fs", missing)
    assert 'pip install ".[s3]"' in predict("s3://bucket/a.txt")[2]
