"""Trains rows of the tables in docs/, and keeps each one's scores in docs/metrics/.

With no row, prints the scores that are kept.

    python benchmarks/accuracy.py [ROW ...] [--runs FOLDER]

A row that was stopped carries on, and one that has finished is only read.
"""

import argparse
import json
import os
import sys
from pathlib import Path

from tabulate import tabulate

ROOT = Path(__file__).resolve().parents[1]
sys.path[:0] = [str(ROOT), str(ROOT / "common")]

from triplekit.cli.main import main as triplekit
from triplekit.files import write_json
from triplekit.recipe import SMALL_BACKBONE
from triplekit.storage import RunFolder

METRICS = ROOT / "docs" / "metrics"
_PLAIN = "--swapped-entities 0 --joined-texts 0 --rare-relations 0"
_LSTM = (
    "--model tdeer --dataset webnlg_star --backbone lstm "
    f"--batch-size 32 --batch-tokens 2048 {_PLAIN}"
)
_ABLATED = f"{_LSTM} --epochs 6 --hard-negatives 0"
_NYT_SAMPLE = "--dataset $TRIPLEKIT_DATA/nyt_star_sample --epochs 3"
_MINILM = f"--backbone {SMALL_BACKBONE} --batch-tokens 2048 --no-mixed-precision {_PLAIN}"
_ONEREL_MINILM = f"--model onerel {_MINILM} --no-span-check --context-dim 0 --pair-threshold 0.01"
# The flags of `train` for each row.
ROWS = {
    "tdeer-webnlg_star-bert": "--model tdeer --dataset webnlg_star --epochs 15",
    "onerel-webnlg-bert": "--model onerel --dataset webnlg --epochs 14",
    "tdeer-webnlg-bert": "--model tdeer --dataset webnlg --epochs 9",
    "onerel-webnlg_star-bert": "--model onerel --dataset webnlg_star --epochs 11",
    "onerel-conll04-bert": "--model onerel --dataset conll04 --epochs 14",
    "tdeer-nyt_star_sample-bert": f"--model tdeer {_NYT_SAMPLE}",
    "onerel-nyt_star_sample-bert": f"--model onerel {_NYT_SAMPLE}",
    "tdeer-webnlg_star-minilm": f"--model tdeer --dataset webnlg_star {_MINILM} --epochs 12",
    "onerel-webnlg-minilm": f"{_ONEREL_MINILM} --dataset webnlg --epochs 12",
    "onerel-minus": f"{_ONEREL_MINILM} --dataset webnlg --epochs 12 --linear-scorer",
    "tdeer-webnlg_star-lstm": f"{_LSTM} --epochs 10",
    "ablation-none": _ABLATED,
    "ablation-negatives": f"{_ABLATED} --subject-negatives 0 --relation-negatives 0",
    "ablation-subject-negatives": f"{_ABLATED} --subject-negatives 0",
    "ablation-relation-negatives": f"{_ABLATED} --relation-negatives 0",
    "ablation-detector": f"{_ABLATED} --no-relation-detector",
    "ablation-attention": f"{_ABLATED} --no-self-attention",
}


def keep_scores(row, run):
    """Numbers and settings only: no path, and none of the data's text."""
    metrics, config = run.read_metrics(), run.read_config()
    kept = {
        name: metrics[name]
        for name in ("best_epoch", "threshold", "seconds", "dev", "history", "test")
    }
    kept["test"].pop("by_relation")
    settings = {**config.training["settings"], **vars(config.model_config)}
    write_json(METRICS / f"{row}.json", {"flags": ROWS[row], "settings": settings, **kept})


def print_table():
    lines = []
    for row in ROWS:
        if (path := METRICS / f"{row}.json").exists():
            kept = json.loads(path.read_text(encoding="utf-8"))
            test = kept["test"]
            ratios = [
                kept["dev"]["f1"],
                test["precision"],
                test["recall"],
                test["f1"],
                test["unseen"]["f1"],
            ]
            strict = 100 * test["strict"]["f1"] if "strict" in test else None
            epochs = f"{kept['best_epoch']} of {len(kept['history'])}"
            lines.append(
                [
                    row,
                    *(100 * ratio for ratio in ratios),
                    strict,
                    epochs,
                    round(kept["seconds"] / 60),
                ]
            )
        else:
            lines.append([f"{row} (not run)"])
    headers = [
        "Row",
        "Dev F1",
        "Precision",
        "Recall",
        "Test F1",
        "Unseen F1",
        "Strict F1",
        "Epoch",
        "Minutes",
    ]
    print(tabulate(lines, headers, "github", floatfmt=".1f"))


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument(
        "--runs", type=Path, default=Path("runs"), help="where the runs go (default: runs)"
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - set(ROWS):
        parser.error(f"there is no row {min(unknown)}")
    for row in arguments.rows:
        flags = map(os.path.expandvars, ROWS[row].split())
        if status := triplekit(["train", *flags, "--out", str(arguments.runs / row), "--resume"]):
            sys.exit(status)
        keep_scores(row, RunFolder(arguments.runs / row))
    print_table()


if __name__ == "__main__":
    main()
