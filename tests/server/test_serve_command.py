import os
import re
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.server import stand_in
from tests.server.client import call, extract, reply_of, send
from triplekit.cli.main import main
from triplekit.inference.extractor import Extractor

pytest.importorskip("fastapi")


@pytest.fixture
def process():
    """The command, whose stand-in warms up until it reads a line."""
    command = [sys.executable, stand_in.__file__, "serve", "run", "--port", "0"]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, env=environment, text=True, **pipes) as process:
        yield process
        process.kill()


@pytest.fixture
def refusal(monkeypatch, capsys):
    monkeypatch.setattr("triplekit.inference.opening.open_model", lambda *arguments: None)
    monkeypatch.setattr(Extractor, "of", lambda run: pytest.fail("The model was loaded first."))

    def refuse(*words):
        assert main(["serve", "run", *words]) == 1
        return capsys.readouterr().err

    return refuse


def test_it_warms_up_serves_and_stops_cleanly_without_logging_text(process):
    url = re.search(r"http://127\.0\.0\.1:\d+", process.stderr.readline())[0]
    assert call(url, "/health").status == 503
    print(file=process.stdin, flush=True)
    assert process.stdout.readline() == f"Ready at {url}\n"
    assert [extract(url, text).status for text in ("secret", "secret crash", "secret \ud800")] == [
        200,
        500,
        422,
    ]
    assert call(url, "/health?text=secret").status == 200

    in_progress = send(url, "stall")
    assert process.stdout.readline() == "stalled\n"
    process.send_signal(signal.SIGTERM)
    with pytest.raises(subprocess.TimeoutExpired):
        process.wait(0.3)
    output = "".join(process.communicate("\n", timeout=30))
    assert (reply_of(in_progress).status, process.returncode) == (200, 0)
    assert "secret" not in output


def test_a_port_in_use_is_reported_before_loading(refusal):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "is in use. Choose another with --port" in refusal(
            "--port", str(other.getsockname()[1])
        )


@pytest.mark.parametrize(
    "words", [("--port", "70000"), ("--max-queue", "0"), ("--max-bytes", "-1"), ("--host", "")]
)
def test_a_bad_flag_is_named(refusal, words):
    assert words[0] in refusal(*words)


def test_a_missing_extra_is_named(refusal, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "[serve]" in refusal()


def test_a_missing_run_is_named(tmp_path, capsys):
    assert main(["serve", str(tmp_path / "absent"), "--port", "0"]) == 1
    assert "absent" in capsys.readouterr().err


def test_a_real_model_gives_concurrent_clients_what_it_gives_a_program(
    trained_run, hard_spans, loading_url, batcher
):
    extractor = Extractor.load(trained_run)
    texts = [record.text for record in hard_spans]
    expected = [triples.to_record().to_json() for triples in extractor.extract(texts, 0.25)]
    batcher.start(extractor)
    with ThreadPoolExecutor(3) as pool:
        bad, *replies = pool.map(lambda text: extract(loading_url, text), ["\ud800", *texts])
    assert bad.status == 422 and "Text 1 has half of a surrogate" in bad.json["detail"]
    triples = [triple for record in expected for triple in record["triples"]]
    assert triples
    for triple in triples:
        triple["score"] = pytest.approx(triple["score"], abs=1e-3)
    assert [reply.json["records"][0] for reply in replies] == expected
