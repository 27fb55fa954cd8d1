"""A profile as tables."""

from collections import Counter
from typing import Any

from tabulate import tabulate

from triplekit.ledger import OUTCOMES

_LISTED = 20


def format_profile(profile: dict[str, Any], in_full: bool = False) -> str:
    splits = profile["splits"]
    limit = None if in_full else _LISTED
    columns = [_overview(split) for split in splits.values()]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    blocks = [
        tabulate(
            rows, ["", *splits], disable_numparse=True, colalign=["left"] + ["right"] * len(splits)
        ),
        f"Tokens are those of {profile['backbone']}, "
        f"in windows of at most {profile['max_length']}.",
        _unknown_token_note(profile),
        "\n".join(
            f"Texts in both {pair}: {count}" for pair, count in profile["shared_texts"].items()
        ),
        _counts("relation", {name: split["relations"] for name, split in splits.items()}, limit),
        _counts(
            "entity type", {name: split["entity_types"] for name, split in splits.items()}, limit
        ),
    ]
    entries = [entry for split in splits.values() for entry in split["labels"]]
    for outcome in OUTCOMES:
        lines = [
            f"  {e['place']}: {e['reason']}: {e['detail']}"
            for e in entries
            if e["outcome"] == outcome
        ]
        if lines:
            blocks.append(
                "\n".join([f"{outcome.capitalize()} labels:", *lines[:limit]])
                + _rest(len(lines), limit)
            )
    return "\n\n".join(filter(None, blocks))


def _unknown_token_note(profile: dict[str, Any]) -> str:
    count = sum(split["labels_of_unknown_tokens"] for split in profile["splits"].values())
    if not count:
        return ""
    return (
        f"{count} label(s) have an entity that this backbone reads as mostly unknown tokens.\n"
        "The best possible F1 counts them as missed. For other scripts, try --backbone "
        "FacebookAI/xlm-roberta-base."
    )


def _overview(split: dict[str, Any]) -> dict[str, Any]:
    counted = (
        "texts",
        "triples",
        "texts_without_triples",
        "partial_texts",
        "repeated_texts",
        "windows",
        "unknown_tokens",
        "labels_of_unknown_tokens",
    )
    return {
        **{name.replace("_", " "): split[name] for name in counted},
        **{
            f"tokens in a text, {name.replace('_', ' ')}": value
            for name, value in split["tokens"].items()
        },
        **{f"{name} texts": count for name, count in split["overlap"].items()},
        **{f"labels {outcome}": split[outcome] for outcome in OUTCOMES},
        **{
            f"best possible F1, {model}": f"{100 * f1:.1f}"
            for model, f1 in split["best_f1"].items()
        },
    }


def _counts(title: str, by_split: dict[str, dict[str, int]], limit: int | None) -> str:
    total = sum(map(Counter, by_split.values()), Counter[str]())
    rows = [
        [name, *(counts.get(name, 0) for counts in by_split.values())]
        for name, _ in total.most_common(limit)
    ]
    return (
        tabulate(rows, [title, *by_split], disable_numparse=[0]) + _rest(len(total), limit)
        if rows
        else ""
    )


def _rest(count: int, limit: int | None) -> str:
    return f"\n… and {count - limit} more; --all lists them" if limit and count > limit else ""
