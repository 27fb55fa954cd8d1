"""Each command that writes is killed, and run twice at once. The old output or the new is there."""

import json
import multiprocessing
import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.outputs import stepping
from triplekit.storage import RunFolder

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's folder exchange")

TEACHER = Path(__file__).parents[1] / "runs" / "version-1" / "tdeer"
DATA = "--backbone lstm --train 1.jsonl --dev 1.jsonl --seed {n} --out out/run"
# Each command with {n} as 1 writes the old output, and as 2 the new.
COMMANDS = {
    "convert": "convert {n}.jsonl --out out/a.jsonl --labeling-config out/a.xml",
    "graph": "graph {n}.jsonl --out out/a.ttl",
    "neo4j": "graph {n}.jsonl --out out/neo4j --format neo4j",
    "predict": "predict teacher broken-{n}.jsonl --out out/a.jsonl",
    "shards": "predict teacher broken-{n}.jsonl --out out/shards --ray",
    "export": "export teacher --threshold 0.{n} --out out/model",
    "figure": "figure teacher --text {n} --out out/a.svg",
    "errors": "score {n}.jsonl none-{n}.jsonl --errors out/a.jsonl",
    "train": f"train --model tdeer {DATA}",
    "distill": f"distill teacher --unlabelled none-2.jsonl {DATA}",
}
RESUMABLE = ("predict", "shards", "train", "distill")

processes = multiprocessing.get_context("forkserver")
processes.set_forkserver_preload([stepping.__name__])


def words(name, n, flag="--overwrite"):
    return [*COMMANDS[name].format(n=n).split(), flag]


def outputs(folder):
    """What a reader finds in out/, by name. A folder is one output."""
    found = {}
    for path in (folder / "out").glob("[!.]*"):
        if path.name == "run":
            model = RunFolder(path).snapshot()
            seeds = [dict(model.weights)["seed"], RunFolder(path).read_metrics()["seed"]]
            found["run"] = [*seeds, model.config.training["settings"]["seed"]]
            found["notes"] = (path / "logs" / "notes.txt").read_text()
        elif path.is_dir():
            files = [each for each in path.rglob("*") if each.is_file()]
            found[path.name] = {each.relative_to(path): each.read_bytes() for each in files}
        else:
            found[path.name] = path.read_bytes()
    return found


def names(folder):
    return {path.relative_to(folder) for path in (folder / "out").rglob("*")}


@contextmanager
def started(command, folder, halt_at=None):
    """Yields the process, once it has halted or ended, with its pipe and what it sent."""
    pipe, far_end = processes.Pipe()
    process = processes.Process(
        target=stepping.run_in_steps, args=(command, folder, halt_at, far_end)
    )
    process.start()
    far_end.close()
    try:
        yield process, pipe, pipe.recv()
    finally:
        process.kill()
        process.join()


class Scene:
    """A folder with a command's old output, and what the new command makes of it undisturbed."""

    def __init__(self, name, root):
        self.name = name
        self.root = root
        self.write_inputs(root / "old")
        assert stepping.run(words(name, 1), root / "old") in (0, 3)
        if (root / "old/out/run").exists():
            (root / "old/out/run/logs/notes.txt").write_text("mine")
        self.old = outputs(root / "old")

        unbroken = self.copy("unbroken")
        with started(words(name, 2), unbroken) as (process, _, self.steps):
            process.join()
        self.status = process.exitcode
        self.new = outputs(unbroken)
        self.names = names(unbroken)
        assert self.status in (0, 3) and self.new != self.old

    def copy(self, name):
        return Path(shutil.copytree(self.root / "old", self.root / name))

    @staticmethod
    def write_inputs(folder):
        shutil.copytree(TEACHER, folder / "teacher")
        for n in (1, 2):
            text = f"Ann married Tom{n}."
            triple = {"subject": "Ann", "relation": f"spouse{n}", "object": f"Tom{n}"}
            line = json.dumps({"text": text, "triples": [triple]}) + "\n"
            (folder / f"{n}.jsonl").write_text(line)
            (folder / f"broken-{n}.jsonl").write_text(line * 3 + "{\n")
            (folder / f"none-{n}.jsonl").write_text(json.dumps({"text": text, "triples": []}))


@pytest.fixture(scope="module", params=COMMANDS)
def scene(request, tmp_path_factory):
    return Scene(request.param, tmp_path_factory.mktemp(request.param))


def moments(steps):
    """Steps spread over the command, and more of its last ones, where outputs change places."""
    if os.environ.get("TRIPLEKIT_EVERY_STEP"):
        return range(steps)
    return sorted({*range(0, steps, steps // 4), *range(steps)[-14::2]})


def test_a_killed_command_leaves_the_old_output_or_the_new(scene):
    seen = set()
    for step in moments(scene.steps):
        folder = scene.copy(f"killed-{step}")
        with started(words(scene.name, 2), folder, halt_at=step) as (_, _, message):
            assert message == "halted"
        found = outputs(folder)
        assert found.keys() == scene.old.keys(), step
        for name, content in found.items():
            assert content in (scene.old[name], scene.new[name]), (step, name)
        seen.add(found == scene.new)

        # A resume is refused if the command was killed before it had saved anything.
        flags = ["--resume", "--overwrite"] if scene.name in RESUMABLE else ["--overwrite"]
        for flag in flags:
            status = stepping.run(words(scene.name, 2, flag), folder)
            if status == scene.status and outputs(folder) == scene.new:
                break
            assert found == scene.old, step
        assert outputs(folder) == scene.new, step
        assert names(folder) == scene.names, step  # Nothing is left lying about.
    assert seen == {False, True}


def test_of_two_commands_at_once_one_wins_whole_and_the_other_fails(scene, capsys):
    folder = scene.copy("twice")
    with started(words(scene.name, 2), folder, halt_at=scene.steps // 2) as (first, pipe, _):
        assert stepping.run(words(scene.name, 1), folder) == 1
        assert "another process is writing it" in capsys.readouterr().err
        pipe.send("go on")
        first.join()
    assert first.exitcode == scene.status
    assert outputs(folder) == scene.new


def test_nothing_is_replaced_unasked(scene, capsys):
    folder = scene.copy("unasked")
    assert stepping.run(words(scene.name, 2)[:-1], folder) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert outputs(folder) == scene.old


def test_a_private_output_stays_private(scene):
    folder = scene.copy("private")
    modes = {path: 0o700 if path.is_dir() else 0o600 for path in (folder / "out").glob("[!.]*")}
    for path, mode in modes.items():
        path.chmod(mode)
    assert stepping.run(words(scene.name, 2), folder) == scene.status
    assert {path: path.stat().st_mode & 0o777 for path in modes} == modes
