"""A reply is paid for once."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from labelling.chat_server import completion, error, residences
from labelling.files import read_lines, triples_of, write_texts

from triplekit.labelling.asking import MOST_PROBLEMS_IN_A_ROW

TEXTS = [f"P{number} lives in Rome." for number in range(4)]


def failing_on(bad_text, reply):
    return lambda text: reply if text == bad_text else residences(text)


@pytest.mark.parametrize(("stop", "lost"), [(signal.SIGKILL, 1), (signal.SIGINT, 0)])
def test_a_kill_loses_only_the_reply_on_its_way_and_ctrl_c_none(stop, lost, command, run, server):
    write_texts(*TEXTS)
    is_waiting = threading.Event()
    is_stopped = threading.Event()

    def answer(text):
        if text == TEXTS[2]:
            is_waiting.set()
            is_stopped.wait(60)
        return residences(text)

    server.answer = answer
    program = [sys.executable, "-X", "importtime", Path(__file__).parents[2] / "run.py"]
    with Path("log").open("w") as log:
        process = subprocess.Popen(
            [*program, *command, "--concurrency", "1"],
            stderr=log,
            # The children of a shell's background job would otherwise ignore Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
    assert is_waiting.wait(60)
    process.send_signal(stop)
    is_stopped.set()
    assert process.wait(60) != 0
    assert not Path("labels.jsonl").exists()
    assert "tensorflow" not in Path("log").read_text()

    assert run("--resume") == 0
    assert sorted(server.texts) == sorted(TEXTS + [TEXTS[2]] * lost)
    assert [triples_of(record)[0][0] for record in read_lines()] == ["P0", "P1", "P2", "P3"]


def test_an_unfinished_job_needs_resume_and_its_own_model_and_schema(run, server, capsys):
    write_texts(*TEXTS)
    server.answer = failing_on(TEXTS[2], error(401))
    assert run("--concurrency", "1") == 1
    assert "--resume carries on" in capsys.readouterr().err
    assert run() == 1
    assert "an unfinished job" in capsys.readouterr().err
    assert run("--resume", "--llm", "huge") == 1
    assert "--llm was tiny and is now huge" in capsys.readouterr().err
    Path("other.json").write_text('{"spouse": "They are married."}')
    assert run("--resume", "--schema", "other.json") == 1
    assert "the schema or the prompt changed" in capsys.readouterr().err
    assert server.texts == TEXTS[:3]


def test_resume_sends_again_what_got_no_reply(run, server):
    bad = [f"Bad {number}" for number in range(MOST_PROBLEMS_IN_A_ROW + 2)]
    write_texts(*bad[:11], TEXTS[0], *bad[11:])
    server.answer = lambda text: error(400) if text in bad else residences(text)
    assert run("--concurrency", "1") == 3
    assert run("--resume") == 3  # Now the failures come in a row.

    server.requests.clear()
    server.answer = residences
    assert run("--resume") == 0
    assert sorted(server.texts) == sorted(bad)
    assert len(read_lines()) == len(bad) + 1
    assert not Path("labels.rejects.jsonl").exists()


def test_a_cut_off_reply_is_asked_for_again_only_under_other_options(run, server):
    write_texts(*TEXTS)
    server.answer = failing_on(TEXTS[1], completion("{", "length"))
    assert run() == 3
    server.requests.clear()
    server.answer = residences
    assert run("--resume") == 3
    assert server.texts == []
    assert run("--resume", "--llm-options", '{"max_completion_tokens": 4000}') == 0
    assert server.texts == [TEXTS[1]]


def test_more_texts_need_both_flags_and_only_they_are_sent(run, server, capsys):
    write_texts(*TEXTS[:3])
    assert run() == 0
    write_texts(*TEXTS)
    for flags in ([], ["--resume"]):
        assert run(*flags) == 1
        assert "give --resume --overwrite" in capsys.readouterr().err
    assert len(read_lines()) == 3
    assert run("--resume", "--overwrite") == 0
    assert len(read_lines()) == 4
    assert sorted(server.texts) == TEXTS


def test_an_output_that_has_been_corrected_is_not_replaced(run):
    write_texts(*TEXTS)
    assert run() == 0
    Path("labels.jsonl").write_text("corrected")
    assert run("--resume") == 1
    assert Path("labels.jsonl").read_text() == "corrected"


def test_overwrite_starts_again_but_discards_nothing_before_the_first_reply(run, server):
    write_texts(TEXTS[0])
    assert run() == 0
    server.answer = lambda text: error(401)
    assert run("--overwrite") == 1
    assert run("--resume") == 0
    assert len(read_lines()[0]["triples"]) == 1

    server.answer = lambda text: residences("")
    assert run("--overwrite") == 0
    assert read_lines()[0]["triples"] == []


def test_a_damaged_journal_is_named(run, capsys):
    write_texts(TEXTS[0])
    assert run() == 0
    Path(".labels.jsonl.job/parts/answers.sqlite").write_text("damaged" * 100)
    assert run("--resume") == 1
    assert "answers.sqlite: file is not a database" in capsys.readouterr().err
