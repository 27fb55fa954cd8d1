"""The commands in the README and docs/: all parse, and the quick ones run on a tiny model."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

from triplekit.cli import original
from triplekit.cli.main import build_parser, main
from triplekit.data.writing import write_labelled
from triplekit.ledger import Ledger

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SLOW = re.compile(r"^(train|distill|serve|--do_)|--ray|--dataset (?!demo)")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.S | re.M)


def commands(page):
    """Each call of triplekit, as its words."""
    script = "".join(blocks(page, "sh")).replace("\\\n", " ")
    calls = re.findall(r"(?:^|&& )(?:triplekit|python run\.py) ((?:(?! && ).)*)", script, re.M)
    return [shlex.split(call, comments=True) for call in calls]


def by_name(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@by_name([page for page in PAGES if commands(page)])
def test_every_command_parses(page):
    for words in commands(page):
        for command in original.translate(words) if original.is_original(words) else [words]:
            assert build_parser(command[0]).parse_args(command).command == command[0]


def quick_commands(page):
    return [words for words in commands(page) if not SLOW.search(" ".join(words))]


@by_name([page for page in PAGES if quick_commands(page)])
def test_the_quick_commands_run(page, fitted_run, hard_spans, tiny_backbone, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("triplekit.recipe.DEFAULT_BACKBONE", str(tiny_backbone))
    for name, model in {"demo": "tdeer", "nyt": "tdeer", "mine": "onerel"}.items():
        shutil.copytree(fitted_run(model), f"runs/{name}")
    for folder in ("documents", "articles", "notes"):
        Path(folder).mkdir()
        Path(folder, "a.txt").write_text("Tom married Ann.")
    write_labelled(hard_spans, "export.json", "label-studio", Ledger())
    script = [" ".join(words) for words in quick_commands(page)]
    for name in ("gold.jsonl", "dev.jsonl", "train.jsonl", "more.jsonl.gz", "predictions.jsonl"):
        if not any(f"--out {name}" in line for line in script):
            write_labelled(hard_spans, name, "records", Ledger())
    for words in quick_commands(page):
        if words[0] == "figure" and "runs/demo" not in words:
            continue  # These need the benchmarks' runs.
        assert main(words) == 0, words


@by_name(PAGES)
def test_every_link_leads_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.S)
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            ], anchor
