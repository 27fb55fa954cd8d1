"""The command line of the TDEER authors' run.py, translated into `train` and `evaluate`."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path

from triplekit.errors import InputError

logger = logging.getLogger(__name__)

_ACTIONS = ("--do_train", "--do_test")
# Each flag of training, and the flags of `train` that take its value.
_TRAINING = {
    "train_path": ["--train"],
    "dev_path": ["--dev"],
    "rel_path": ["--relations"],
    "bert_dir": ["--backbone"],
    "save_path": ["--out"],
    "ckpt_path": ["--init-from"],
    "learning_rate": ["--learning-rate"],
    "epoch": ["--epochs"],
    "batch_size": ["--batch-size"],
    "max_len": ["--max-length"],
    "neg_samples": ["--subject-negatives", "--relation-negatives"],
}
_OTHERS = ("test_path", "model_name", "max_sample_triples", "verbose")


def is_original(words: Sequence[str]) -> bool:
    return bool(words) and words[0].startswith("--") and any(action in words for action in _ACTIONS)


def translate(words: Sequence[str]) -> list[list[str]]:
    """The commands to run, in order."""
    parser = argparse.ArgumentParser(prog="run.py", description=__doc__)
    for action in _ACTIONS:
        parser.add_argument(action, action="store_true")
    for name in (*_TRAINING, *_OTHERS):
        parser.add_argument(
            f"--{name}",
            help=f"as train {' and '.join(_TRAINING[name])}" if name in _TRAINING else None,
        )
    given = parser.parse_args(words)
    needed = ["train_path", "save_path"] if given.do_train else ["ckpt_path"]
    if missing := [
        name for name in needed + ["test_path"] * given.do_test if getattr(given, name) is None
    ]:
        parser.error(f"this also needs --{' and --'.join(missing)}")
    if given.ckpt_path and (
        Path(given.ckpt_path).is_file() or Path(f"{given.ckpt_path}.index").is_file()
    ):
        raise InputError(
            f"{given.ckpt_path} is a weights file, "
            "and weights from the authors' code are not supported. "
            "Train again with --do_train, "
            "and give --ckpt_path the folder that its --save_path names."
        )
    return [
        make(given)
        for make, is_asked in ((_train, given.do_train), (_test, given.do_test))
        if is_asked
    ]


def _train(given: argparse.Namespace) -> list[str]:
    if given.max_sample_triples:
        logger.info(
            "--max_sample_triples is not needed: "
            "a sentence is encoded once, and all its triples are used."
        )
    values = {flag: getattr(given, name) for name, flags in _TRAINING.items() for flag in flags}
    if given.test_path and not given.do_test:
        values["--test"] = given.test_path
    return [
        "train",
        "--model=tdeer",
        "--resume",
        *(f"{flag}={value}" for flag, value in values.items() if value),
    ]


def _test(given: argparse.Namespace) -> list[str]:
    match = "exact" if (given.model_name or "").upper() == "NYT11-HRL" else "first-word"
    run = given.save_path if given.do_train else given.ckpt_path
    return ["evaluate", run, f"--test={given.test_path}", f"--match={match}"]
