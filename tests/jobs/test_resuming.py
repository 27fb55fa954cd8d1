import errno
import gzip
import itertools
import json
import os
import signal
from pathlib import Path

import pytest

from tests.jobs.stand_in import StandIn
from triplekit.graph.building import build_graph
from triplekit.jobs.workspace import Workspace, rejects_path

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


def test_a_disk_that_fills_in_the_middle_of_a_line(predict, predict_apart, corpus):
    predict(corpus(6500).name, "--out", "whole.jsonl")
    limit = Path("whole.jsonl").stat().st_size // 2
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
    assert Workspace(Path("out.jsonl")).partial_output.stat().st_size == limit
    assert predict("in.jsonl", "--out", "out.jsonl", "--resume")[0] == 3
    assert results("out.jsonl") == results("whole.jsonl")


@pytest.mark.parametrize("call", ["fsync", "replace", "rename", "rmdir"])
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


def test_a_pipe_is_compared_as_it_is_read_again(predict, interrupt, corpus):
    content = corpus(15, fatal=9).read_bytes()
    predict("--out", "whole.jsonl", piped=content)
    interrupt("--out", "out.jsonl", piped=content)
    for other in (content.replace(b"Tom2", b"Tim2"), content[:100]):
        assert "the input changed" in predict("--out", "out.jsonl", "--resume", piped=other)[2]
    assert predict("--out", "out.jsonl", "--resume", piped=content)[0] == 3
    assert results("out.jsonl") == results("whole.jsonl")


def test_a_damaged_job_is_refused(predict, interrupt, corpus):
    interrupt(corpus(15, fatal=9), "--out", "out.jsonl")
    workspace = Workspace(Path("out.jsonl"))
    for path in (workspace.partial_rejects, workspace.partial_output, workspace.state_path):
        path.write_text("{")
        assert f"{path} was changed" in predict("in.jsonl", "--out", "out.jsonl", "--resume")[2]
    assert predict("in.jsonl", "--out", "out.jsonl", "--overwrite")[0] == 3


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


def test_two_processes_cannot_write_one_job(predict_apart, corpus):
    with Workspace(Path("out.jsonl")).locked():
        second = predict_apart(corpus(3).name, "--out", "out.jsonl", "--overwrite")
    assert second.returncode == 1 and "another process is writing it" in second.stderr
