"""Where requests and keys go, and what happens when the server misbehaves."""

import logging
import socket
import threading
import time

import httpx2
import pytest
from labelling.chat_server import ChatServer, completion, error, residences, stating
from labelling.files import read_lines, write_texts

from triplekit.labelling.asking import MOST_PROBLEMS_IN_A_ROW

ANN = "Ann lives in Rome."
KEY = "key-0123456789"


def test_the_environment_adds_no_address_no_key_and_no_header(run, server, monkeypatch):
    write_texts(ANN)
    with ChatServer() as other:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", KEY)
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}\nAuthorization: {KEY}")
        assert run() == 0
    assert not other.requests
    ((_, headers, _),) = server.requests
    assert KEY not in str(headers)
    assert "Authorization" not in headers


@pytest.mark.parametrize(
    ("variable", "flags"), [("TRIPLEKIT_LLM_KEY", []), ("MY_KEY", ["--llm-key-env", "MY_KEY"])]
)
def test_the_key_is_sent(variable, flags, run, server, monkeypatch):
    write_texts(ANN)
    monkeypatch.setenv(variable, f"{KEY}\n")
    assert run(*flags) == 0
    assert server.requests[0][1]["Authorization"] == f"Bearer {KEY}"


def test_a_key_that_the_server_repeats_is_written_nowhere(
    run, server, folder, monkeypatch, capsys, caplog
):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv("TRIPLEKIT_LLM_KEY", KEY)
    replies = {
        "A": error(400, f"bad {KEY}"),
        "B": completion(None, refusal=KEY),
        "C": completion(KEY),
        "D": stating((KEY, KEY, KEY)),
        "E": (200, {"echo": KEY}, {}),
        "F": error(401, f"{'x' * 290}{KEY}"),
    }
    server.answer = replies.get
    write_texts(*"ABCDE")
    assert run() == 3
    write_texts("F")
    assert run("--overwrite") == 1
    written = [path.read_bytes().decode("latin-1") for path in folder.rglob("*") if path.is_file()]
    everything = "".join([*written, *capsys.readouterr(), caplog.text])
    assert "bad [key]" in everything
    assert KEY[:8] not in everything


@pytest.mark.parametrize(
    "address", ["{host}/v1", "ftp://{host}", "http://me:{key}@{host}", "http://{host}?key={key}"]
)
def test_a_bad_address_is_refused_and_not_repeated(address, run, server, capsys):
    write_texts(ANN)
    assert run("--llm-url", address.format(host=f"127.0.0.1:{server.server_port}", key=KEY)) == 1
    message = capsys.readouterr().err
    assert "--llm-url" in message and KEY not in message
    assert not server.requests


def test_a_bad_key_is_refused_and_not_repeated(run, server, monkeypatch, capsys):
    write_texts(ANN)
    monkeypatch.setenv("TRIPLEKIT_LLM_KEY", f"{KEY}\nmore")
    assert run() == 1
    assert run("--llm-key-env", KEY) == 1
    assert KEY not in capsys.readouterr().err
    assert not server.requests


def test_a_redirect_is_not_followed(run, server, capsys):
    write_texts(ANN)
    with ChatServer() as other:
        server.answer = lambda text: error(307, headers={"Location": other.url})
        assert run() == 1
    assert not other.requests
    assert "Redirects are not followed" in capsys.readouterr().err


def test_requests_run_side_by_side_up_to_the_limit(run, server):
    write_texts(*[f"P{number} lives in Rome." for number in range(6)])
    together = threading.Barrier(3, timeout=10)
    seen_by_then = []

    def answer(text):
        together.wait()
        seen_by_then.append(len(server.requests))
        together.wait()
        return residences(text)

    server.answer = answer
    assert run("--concurrency", "3") == 0
    assert seen_by_then == [3, 3, 3, 6, 6, 6]


def test_it_backs_off_and_waits_as_long_as_it_is_told(run, server):
    write_texts(ANN)
    replies = [error(429, headers={"Retry-After": "0.2"}), error(500), error(503), residences(ANN)]
    times = []

    def answer(text):
        times.append(time.monotonic())
        return replies.pop(0)

    server.answer = answer
    assert run() == 0
    assert len(times) == 4
    assert times[1] - times[0] >= 0.2


@pytest.mark.parametrize(
    ("reply", "tries", "message"),
    [
        (error(401), 1, "TRIPLEKIT_LLM_KEY"),
        (error(404), 1, "Check --llm"),
        (error(429, code="insufficient_quota"), 1, "quota"),
        (error(429), 10, "lower --concurrency"),
        (error(400, "no such format"), 1, "no such format"),
        (error(500), 6, "no request got a reply"),
    ],
)
def test_a_server_that_never_replies_leaves_nothing(
    reply, tries, message, run, server, folder, capsys
):
    write_texts(ANN)
    server.answer = lambda text: reply
    assert run() == 1
    assert len(server.requests) == tries
    assert message in capsys.readouterr().err
    assert sorted(path.name for path in folder.iterdir()) == ["schema.json", "texts.jsonl"]


def test_a_port_that_nobody_listens_on(run, capsys):
    write_texts(ANN)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        assert run("--llm-url", f"http://127.0.0.1:{unused.getsockname()[1]}/v1") == 1
    assert "cannot be reached" in capsys.readouterr().err


def test_a_request_that_times_out_is_not_sent_again(run, server, monkeypatch, capsys):
    write_texts(ANN)
    monkeypatch.setattr("triplekit.labelling.chat._TIMEOUT", httpx2.Timeout(10, read=0.2))
    finished = threading.Event()
    server.answer = lambda text: finished.wait(10)
    assert run() == 1
    finished.set()
    assert len(server.requests) == 1
    assert "no reply in 0.2 seconds" in capsys.readouterr().err


def test_a_model_that_cannot_do_the_job_is_not_paid_for_every_text(run, server, capsys):
    write_texts(*[f"Text {number}" for number in range(MOST_PROBLEMS_IN_A_ROW + 5)])
    server.answer = lambda text: completion("Hello!")
    assert run("--concurrency", "1") == 1
    assert len(server.requests) == MOST_PROBLEMS_IN_A_ROW
    assert "in a row" in capsys.readouterr().err

    server.answer = residences
    assert run("--resume") == 3
    assert len(read_lines()) == 5
