"""A run's model card: a README.md in the form that the Hugging Face hub shows."""

import re
from pathlib import Path
from typing import Any

from tabulate import tabulate

from triplekit.data.corpora import CORPORA
from triplekit.recipe import LSTM
from triplekit.run_config import RunConfig
from triplekit.sharing.privacy import LOCAL_BACKBONE, without_paths

# A README.md without this line is the user's own, and is neither replaced nor published.
_MARK = "<!-- triplekit's model card. `share` copies it, and `train --overwrite` replaces it. -->"
_SCORES = ("precision", "recall", "f1")
_USAGE = """```python
import triplekit

extractor = triplekit.Extractor.load("hf://USER/NAME")  # Or this folder's path.
for triples in extractor.extract(["Your text."]):
    for triple in triples:
        print(triple, triple.score)
```"""


def is_card(path: Path) -> bool:
    """Whether the file is a card that triplekit wrote, which the user may have added to."""
    return path.is_file() and _MARK.encode() in path.read_bytes()


def render_card(config: RunConfig, metrics: dict[str, Any]) -> str:
    """The card. It holds no path, and nothing of the data but its counts and its labels' names.

    Args:
        config: The run's configuration.
        metrics: Its metrics.json, which may be empty.
    """
    private = config.training
    config = without_paths(config)
    sections = [
        f"---\n{_metadata(config)}\n---",
        _MARK,
        f"# Relation extraction with {_code(config.model)}",
        "This model finds (subject, relation, object) triples in text. " + _origin(config),
        _USAGE,
        "## Scores",
        *_scores(config, metrics),
        "## Relations",
        *_relations(config, metrics),
        "## Data",
        *_data(config, private),
    ]
    return "\n\n".join(sections) + "\n"


def _metadata(config: RunConfig) -> str:
    from huggingface_hub import ModelCardData  # Slow to import.

    base_model = None
    if config.training["backbone"] not in (LSTM, LOCAL_BACKBONE):
        base_model = config.training["backbone"].partition("@")[0]
    tags = ["relation-extraction", "knowledge-graph", config.model]
    return ModelCardData(library_name="triplekit", base_model=base_model, tags=tags).to_yaml()


def _origin(config: RunConfig) -> str:
    backbone = config.training["backbone"]
    if backbone == LSTM:
        return "Its backbone is an LSTM, whose vocabulary comes from the training texts."
    if backbone == LOCAL_BACKBONE:
        return f"Its backbone is of the {_code(config.backbone['family'])} family."
    return f"Its backbone is {_code(backbone)}."


def _scores(config: RunConfig, metrics: dict[str, Any]) -> list[str]:
    rows = [[split, *_percentages(metrics[split])] for split in ("dev", "test") if split in metrics]
    if not rows:
        return ["No scores were kept."]
    method = (
        "Scores are micro-averaged percentages. A triple is right if its relation and both of its "
        f"names match exactly. The epoch and the threshold, {config.threshold:g}, were chosen on "
        "dev, so the dev score is optimistic."
    )
    return [_table(rows, ["split", "precision", "recall", "F1"]), method]


def _relations(config: RunConfig, metrics: dict[str, Any]) -> list[str]:
    headers = ["relation"]
    rows = [[_code(name)] for name in config.relations]
    if by_relation := metrics.get("test", {}).get("by_relation"):
        headers += ["test triples", "precision", "recall", "F1"]
        for name, row in zip(config.relations, rows, strict=True):
            score = by_relation.get(name, {})
            row += [f"{score.get('gold', 0):,}", *_percentages(score)]
    parts = [_table(rows, headers)]
    if config.entity_types:
        parts.append(f"Entity types: {', '.join(map(_code, config.entity_types))}.")
    return parts


def _data(config: RunConfig, private: dict[str, Any]) -> list[str]:
    """`private` is the record of training with its paths, which only tell what else was used."""
    name = config.training["sources"]["dataset"]
    if name is None:
        parts = ["It was trained on its author's data."]
    elif name in CORPORA:
        parts = [f"It was trained on the dataset {_code(name)}: {CORPORA[name].notice}"]
    else:
        parts = [f"It was trained on the dataset {_code(name)}, which comes with triplekit."]
    if name and private["sources"]["test"]:
        parts.append("It was tested on its author's data.")
    if address := config.training["init_from"]:
        parts.append(f"It started from {_code(address)}, and so has learned from its data too.")
    elif private["init_from"]:
        parts.append("It started from an earlier model, and so has learned from its data too.")

    sizes = config.training.get("sizes", {})  # Older runs do not have it.
    rows = [
        [split, f"{size['texts']:,}", f"{size['triples']:,}"]
        for split, size in sizes.items()
        if size["texts"]
    ]
    if rows:
        parts.append(_table(rows, ["split", "texts", "triples"]))
    return parts


def _percentages(score: dict[str, float]) -> list[str]:
    return [f"{100 * score[name]:.1f}" if name in score else "" for name in _SCORES]


def _table(rows: list[list[str]], headers: list[str]) -> str:
    cells = [[cell.replace("|", r"\|") for cell in row] for row in rows]
    return tabulate(cells, headers, tablefmt="github", disable_numparse=True)


def _code(name: str) -> str:
    """A name as a code span, in which Markdown and HTML are only text."""
    line = " ".join(name.split())
    if "`" not in line:
        return f"`{line}`"
    fence = max(re.findall("`+", line), key=len) + "`"
    return f"{fence} {line} {fence}"
