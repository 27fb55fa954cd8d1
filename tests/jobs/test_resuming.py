import bz2
import errno
import gzip
import itertools
import json
import lzma
import os
import shutil
import signal
from compression import zstd
from dataclasses import replace
from pathlib import Path

import pytest

from tests.jobs.stand_in import StandIn
from triplekit.graph.building import build_graph
from triplekit.hardware import Device
from triplekit.jobs.predictor import Predictor
from triplekit.jobs.workspace import rejects_path
from triplekit.storage import RunFolder

resource = pytest.importorskip("resource")


def results(out):
    return Path(out).read_bytes(), rejects_path(Path(out)).read_bytes()


@pytest.fixture
def interrupt(predict, small_chunks, monkeypatch):
    """Runs the command, with Ctrl-C at the record that is fatal."""
    extract = StandIn.extract_checked

    def stopping(self, texts, threshold):
        if any("Fatal" in text for text in texts):
            raise KeyboardInterrupt
        return extract(self, texts, threshold)

    def call(*words, **options):
        with monkeypatch.context() as patch:
            patch.setattr(StandIn, "extract_checked", stopping)
            status, _, messages = predict(*words, **options)
        assert status == 130 and "--resume" in messages

    return call


def test_a_job_writes_records_rejects_and_a_summary(predict, corpus, small_chunks):
    status, out, messages = predict(corpus(15).name, "--out", "out.jsonl")
    records, rejects = (
        [json.loads(line) for line in content.splitlines()] for content in results("out.jsonl")
    )
    assert (status, out) == (3, "")
    assert [record["id"] for record in records] == [id for id in range(15) if id not in (6, 13)]
    assert [reject["place"] for reject in rejects] == ["in.jsonl, line 7", "in.jsonl, line 14"]
    assert "not valid JSON" in rejects[0]["reason"] and rejects[0]["raw"] == '{"id": 6,'
    assert (
        "13 records with 13 triples" in messages
        and "Rejected records or files: 2." in messages
        and "a second" in messages
    )


@pytest.mark.parametrize("suffix", [".jsonl", ".jsonl.gz"])
def test_after_kill_9_the_output_is_an_unbroken_run_s(suffix, predict, predict_apart, corpus, run):
    corpus(6500, fatal=4501)
    predict("in.jsonl", "--out", f"whole{suffix}")
    (run / "kill").touch()
    assert predict_apart("in.jsonl", "--out", f"out{suffix}").returncode == -signal.SIGKILL
    assert not list(Path().glob("out*"))
    status, _, messages = predict("in.jsonl", "--out", f"out{suffix}", "--resume")
    assert (
        status == 3
        and "Resuming after 3,429 records" in messages
        and "Wrote 5,572 records" in messages
    )
    assert results(f"out{suffix}") == results(f"whole{suffix}")
    assert build_graph(f"out{suffix}", "graph.ttl").triples == 5572


def test_a_disk_that_fills_while_the_parts_are_joined(predict, predict_apart, corpus):
    predict(corpus(6500).name, "--out", "whole.jsonl")
    limit = Path("whole.jsonl").stat().st_size // 2  # Room for a part, and not for the whole.
    stopped = predict_apart(
        "in.jsonl",
        "--out",
        "out.jsonl",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert (
        stopped.returncode == 1
        and "--resume" in stopped.stderr
        and "Traceback" not in stopped.stderr
    )
    assert "Resuming after 5,572" in predict("in.jsonl", "--out", "out.jsonl", "--resume")[2]
    assert results("out.jsonl") == results("whole.jsonl")


@pytest.mark.parametrize("call", ["fsync", "replace"])
def test_a_failure_at_any_step_loses_and_doubles_nothing(
    call, predict, corpus, small_chunks, monkeypatch
):
    predict(corpus(15), "--out", "whole.jsonl")
    real = getattr(os, call)
    for step in itertools.count():
        calls, out = itertools.count(), f"out{step}.jsonl"

        def failing(*arguments, step=step, calls=calls, **options):
            if next(calls) == step:
                raise (
                    KeyboardInterrupt
                    if step % 2 == 0
                    else OSError(errno.ENOSPC, "No space left on device")
                )
            return real(*arguments, **options)

        with monkeypatch.context() as patch:
            patch.setattr(os, call, failing)
            predict(corpus(15), "--out", out)
        assert not Path(out).exists() or results(out) == results("whole.jsonl")
        assert predict(corpus(15), "--out", out, "--resume")[0] == 3
        assert results(out) == results("whole.jsonl")
        if next(calls) <= step:
            break
    assert step > 0


@pytest.mark.parametrize("is_finished", [False, True])
@pytest.mark.parametrize(
    ("changed", "flags", "cause"),
    [
        ("run/weights.safetensors", [], "the model's weights changed"),
        ("run/config.json", [], "the model's configuration changed"),
        ("in.jsonl", [], "the input changed"),
        (None, ["--threshold", "0.9"], "--threshold was not given and is now 0.9"),
        (None, ["--precision", "int8"], "--precision was float32 and is now int8"),
        (None, ["--column", "text"], "--column was"),
        (None, ["--text", "More"], "the input changed"),
    ],
)
def test_another_model_or_input_is_refused(
    changed, flags, cause, is_finished, predict, interrupt, corpus
):
    (predict if is_finished else interrupt)(corpus(15, fatal=9), "--out", "out.jsonl")
    if changed:
        Path(changed).write_text(Path(changed).read_text() + '"More"')
    status, _, messages = predict("in.jsonl", "--out", "out.jsonl", "--resume", *flags)
    assert status == 1 and cause in messages and Path("out.jsonl").exists() == is_finished


def test_a_job_knows_the_precision_that_auto_stood_for(tmp_path, monkeypatch):
    run = shutil.copytree(Path(__file__).parents[1] / "runs/version-1/tdeer", tmp_path / "run")
    config = RunFolder(run).read_config()
    RunFolder(run).write_config(replace(config, precision_scores={"float32": 1, "int8": 1}))
    for quick, expected in [(("int8",), "int8"), ((), "float32")]:
        device = Device("the CPU", False, quick)
        monkeypatch.setattr("triplekit.inference.opening.find_device", lambda device=device: device)
        assert Predictor.of(run).identity()["--precision"] == expected


def test_a_pipe_is_compared_as_it_is_read_again(predict, interrupt, corpus):
    content = corpus(15, fatal=9).read_bytes()
    predict("--out", "whole.jsonl", piped=content)
    interrupt("--out", "out.jsonl", piped=content)
    first_chunk = b"".join(content.splitlines(keepends=True)[:4])
    for other in (content.replace(b"Tom2", b"Tim2"), content[:100], first_chunk):
        assert "the input changed" in predict("--out", "out.jsonl", "--resume", piped=other)[2]
    assert predict("--out", "out.jsonl", "--resume", piped=content)[0] == 3
    assert results("out.jsonl") == results("whole.jsonl")


@pytest.mark.parametrize("damaged", ["parts/*0.jsonl", "parts/*1.receipt", "state.json"])
def test_what_is_damaged_is_made_again(damaged, predict, interrupt, corpus):
    predict(corpus(15, fatal=9), "--out", "whole.jsonl")
    interrupt(corpus(15, fatal=9), "--out", "out.jsonl")
    next(Path(".out.jsonl.job").glob(damaged)).write_text("{")
    assert predict(corpus(15, fatal=9), "--out", "out.jsonl", "--resume")[0] == 3
    assert results("out.jsonl") == results("whole.jsonl")


@pytest.mark.parametrize("is_finished", [False, True])
def test_a_file_put_where_a_job_wrote_is_neither_hidden_nor_destroyed(
    is_finished, predict, interrupt, corpus
):
    words = [corpus(15, fatal=9), "--out", "docs/out.jsonl"]
    predict(*words)
    (predict if is_finished else interrupt)(*words, "--overwrite")
    Path("docs/a.txt").write_text("Another")
    assert "married" not in predict("docs")[1]

    Path("docs/out.jsonl").write_text('{"text": "Mine"}')
    assert "Mine" in predict("docs")[1]
    assert "exists already" in predict(*words, "--resume")[2]
    assert Path("docs/out.jsonl").read_text() == '{"text": "Mine"}'


def test_a_file_that_appears_during_a_job_costs_neither_it_nor_the_job(
    predict, corpus, monkeypatch
):
    load = StandIn.load
    with monkeypatch.context() as patch:
        patch.setattr(StandIn, "load", lambda self: Path("out.jsonl").touch() or load(self))
        assert "Move it away" in predict(corpus(15), "--out", "out.jsonl")[2]
    Path("out.jsonl").rename("mine.jsonl")
    assert "Resuming after 13" in predict("in.jsonl", "--out", "out.jsonl", "--resume")[2]


@pytest.mark.parametrize("module", [bz2, lzma, zstd], ids=lambda module: module.__name__)
def test_compressed_parts_join_into_one_file(module, predict, corpus, small_chunks):
    out = "out.jsonl" + {bz2: ".bz2", lzma: ".xz", zstd: ".zst"}[module]
    predict(corpus(15), "--out", out)
    assert module.decompress(Path(out).read_bytes()).decode() == predict("in.jsonl")[1]


def test_nothing_is_replaced_unasked(predict, interrupt, corpus):
    Path("mine.jsonl").write_text("mine")
    for flags in ([], ["--resume"]):
        assert "exists already" in predict(corpus(15, fatal=9), "--out", "mine.jsonl", *flags)[2]
    interrupt("in.jsonl", "--out", "out.jsonl")
    assert "an unfinished job" in predict("in.jsonl", "--out", "out.jsonl")[2]
    Path("mine.jsonl").rename("out.jsonl")
    assert "exists already" in predict("in.jsonl", "--out", "out.jsonl", "--resume")[2]
    assert Path("out.jsonl").read_text() == "mine"


def test_overwriting_keeps_the_old_output_until_the_new_is_whole(predict, interrupt, corpus):
    predict(corpus(15), "--out", "out.jsonl.gz")
    old = results("out.jsonl.gz")
    assert "exists already" in predict("in.jsonl", "--out", "out.jsonl.gz")[2]
    interrupt(corpus(6, fatal=5), "--out", "out.jsonl.gz", "--overwrite")
    assert results("out.jsonl.gz") == old
    assert predict("in.jsonl", "--out", "out.jsonl.gz", "--resume")[0] == 0
    assert len(gzip.decompress(Path("out.jsonl.gz").read_bytes()).splitlines()) == 6
    assert not rejects_path(Path("out.jsonl.gz")).exists()


def test_resume_is_safe_to_give_every_time(predict, corpus, run):
    assert "no job to resume" in predict(corpus(15), "--out", "out.jsonl", "--resume")[2]
    first = results("out.jsonl")
    status, _, messages = predict("in.jsonl", "--out", "out.jsonl", "--resume")
    assert status == 3 and "had finished" in messages and len(list(run.glob("loaded-*"))) == 1
    assert results("out.jsonl") == first
