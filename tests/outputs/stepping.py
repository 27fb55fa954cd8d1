"""Runs a command with stand-in models, and halts it just before one of its file system steps."""

import os
import sys
import tempfile
from contextlib import ExitStack, chdir
from itertools import count
from unittest import mock

from pytest import MonkeyPatch

# Imported here, so that the processes which are forked from this one start at once.
import triplekit.distillation.job
import triplekit.export.saving
import triplekit.graph.building
import triplekit.jobs.on_ray  # noqa: F401
from tests.jobs.stand_in import StandIn
from tests.outputs import stand_in_trainer
from triplekit import Record
from triplekit.cli.main import main
from triplekit.jobs.running import in_this_process

# Python's audit events. The last comes just before two folders are exchanged.
CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.link", "ctypes.dlsym"}


def write_saved_model(opened, folder, *_):
    (folder / "variables").mkdir()
    for name in ("saved_model.pb", "variables/data"):
        (folder / name).write_text(str(opened.config.threshold))


def stand_ins():
    return {
        "triplekit.jobs.predictor.Predictor": StandIn,
        "triplekit.jobs.chunks.CHUNK_ITEMS": 2,
        "triplekit.jobs.on_ray.OnRay": lambda *_: in_this_process,
        "triplekit.export.saving._write_saved_model": write_saved_model,
        "triplekit.cli.figure._draw": lambda arguments, out: out.write_text(arguments.text),
        "triplekit.distillation.job._label": lambda _, texts, __: list(map(Record, texts)),
        "triplekit.training.job.start_tensorflow": lambda *_, **__: None,
        "os.fsync": lambda _: None,  # It is slow, and matters only when the machine stops.
    }


def run(words, folder):
    """Runs the command in this process, and returns its status."""
    with ExitStack() as stack:
        stack.enter_context(chdir(folder))
        for name, value in stand_ins().items():
            stack.enter_context(mock.patch(name, value))
        patch = stack.enter_context(MonkeyPatch.context())
        patch.setattr(tempfile, "tempdir", str(folder))
        patch.setitem(sys.modules, "triplekit.training.trainer", stand_in_trainer)
        return main(words)


def run_in_steps(words, folder, halt_at, pipe):
    """For a process of its own. It sends "halted" before that step, and waits for an answer.

    At the end it sends the number of steps, and exits with the command's status.
    """
    steps = count()

    def watch(event, arguments):
        is_writing = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
        if (is_writing or event in CHANGES) and next(steps) == halt_at:
            pipe.send("halted")
            pipe.recv()

    sys.dont_write_bytecode = True  # That would be steps too.
    sys.addaudithook(watch)
    status = run(words, folder)
    pipe.send(next(steps))
    sys.exit(status)
