"""The score with its breakdowns, as JSON and as tables, and the mistakes behind it."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from tabulate import tabulate

from triplekit.evaluation.confidence import ScoredFacts
from triplekit.evaluation.entities import entity_score
from triplekit.evaluation.matching import Fact, GoldFacts, Score, fact_sets, score_sets
from triplekit.evaluation.overlap import (
    COUNT_CLASSES,
    OVERLAP_CLASSES,
    count_classes,
    overlap_classes,
)
from triplekit.evaluation.seen import SeenFacts
from triplekit.evaluation.strict import strict_score
from triplekit.files import atomic_path
from triplekit.records import Entity, Record, Triple

Report = dict[str, Any]
_Texts = list[tuple[set[Fact], set[Fact]]]

_RATIOS = ("precision", "recall", "f1")
_COUNTS = ("gold", "predicted", "correct", "texts")
_PARTS = {
    "strict": "strict, with types",
    "seen": "seen in training",
    "unseen": "unseen in training",
    "entity_pair": "entity pair alone",
    "relation": "relation alone",
    "entities": "mentions, in a triple or not",
}


def report_on_records(
    gold: Sequence[Record],
    predictions: Sequence[Record],
    match: str = "exact",
    seen: SeenFacts | None = None,
) -> Report:
    """`build_report`, on the triples and the entities of predicted records."""
    triples = [record.triples for record in predictions]
    entities = [record.entities for record in predictions]
    return build_report(gold, triples, match=match, seen=seen, entities=entities)


def build_report(
    gold: Sequence[Record],
    predicted: Sequence[Sequence[Triple]],
    *,
    match: str = "exact",
    seen: SeenFacts | None = None,
    entities: Sequence[Sequence[Entity]] = (),
) -> Report:
    """The score with its breakdowns. The keys are listed in docs/evaluation.md.

    Args:
        gold: The labelled texts.
        predicted: The triples of each.
        match: How much of a name is compared.
        seen: The facts of the training data, to score the others apart.
        entities: The predicted mentions of each text, to score them too.
    """
    texts = fact_sets(gold, predicted, match)
    report: Report = {**score_sets(texts).to_json(), "texts": len(texts), "match": match}
    if strict := strict_score(gold, predicted):
        report["strict"] = strict.to_json()
    if seen is not None:
        report["seen"] = _score_part(texts, lambda facts: seen.among(facts, match))
        report["unseen"] = _score_part(texts, lambda facts: facts - seen.among(facts, match))
    if mentions := entity_score(gold, entities):
        report["entities"] = mentions.to_json()
    if all(triple.score is not None for triples in predicted for triple in triples):
        facts = ScoredFacts.of(gold, predicted, match)
        report["calibration_error"] = facts.calibration_error()
        report["by_score"] = facts.by_score()
    alarms = [
        len(found)
        for record, (wanted, found) in zip(gold, texts, strict=True)
        if not wanted and not record.partial
    ]
    return report | {
        "entity_pair": _score_part(
            texts, lambda facts: {(subject, object_) for subject, _, object_ in facts}
        ),
        "relation": _score_part(texts, lambda facts: {relation for _, relation, _ in facts}),
        "false_alarms": {
            "texts": len(alarms),
            "texts_with_alarms": sum(map(bool, alarms)),
            "triples": sum(alarms),
        },
        "by_overlap": _by_class(
            texts, OVERLAP_CLASSES, [overlap_classes(record.triples) for record in gold]
        ),
        "by_triple_count": _by_class(
            texts, COUNT_CLASSES, [count_classes(record.triples) for record in gold]
        ),
        "by_relation": _by_relation(texts),
    }


def _score_part(texts: _Texts, part: Callable[[set[Fact]], set[Any]]) -> Report:
    return score_sets((part(wanted), part(found)) for wanted, found in texts).to_json()


def _by_class(texts: _Texts, names: Sequence[str], classes_of_texts: list[list[str]]) -> Report:
    result = {}
    for name in names:
        members = [
            text for text, classes in zip(texts, classes_of_texts, strict=True) if name in classes
        ]
        result[name] = {**score_sets(members).to_json(), "texts": len(members)}
    return result


def _by_relation(texts: _Texts) -> Report:
    gold = Counter(relation for wanted, _ in texts for _, relation, _ in wanted)
    predicted = Counter(relation for _, found in texts for _, relation, _ in found)
    correct = Counter(relation for wanted, found in texts for _, relation, _ in wanted & found)
    commonest_first = sorted(gold | predicted, key=lambda name: (-gold[name], name))
    return {
        name: Score(gold[name], predicted[name], correct[name]).to_json()
        for name in commonest_first
    }


def format_report(report: Report, *, by_relation: bool = False) -> str:
    """Tables with scores in percent. Rows that have nothing to count are left out."""
    rows = {f"all, {report['match']} match": report}
    rows |= {label: report[key] for key, label in _PARTS.items() if key in report}
    classes = report["by_overlap"] | {
        f"N >= {name[2:]}" if name.startswith(">=") else f"N = {name}": row
        for name, row in report["by_triple_count"].items()
    }
    sections = [_table("triples", rows), _table("class of text", classes)]
    by_score = {f">= {score}": row for score, row in report.get("by_score", {}).items()}
    sections.append(_table("score", by_score))
    if (error := report.get("calibration_error")) is not None:
        sections.append(f"Expected calibration error: {error:.3f}.")
    if by_relation:
        sections.append(_table("relation", report["by_relation"]))
    if (alarms := report["false_alarms"])["texts"]:
        sections.append(
            f"False alarms: {alarms['triples']}, in {alarms['texts_with_alarms']} "
            f"of the {alarms['texts']} texts without triples."
        )
    return "\n\n".join(filter(None, sections))


def _table(title: str, rows: Report) -> str:
    rows = {
        name: row
        for name, row in rows.items()
        if row["gold"] or row["predicted"] or row.get("texts")
    }
    if not rows:
        return ""
    counts = [key for key in _COUNTS if any(key in row for row in rows.values())]
    cells = [
        [name, *(100 * row[key] for key in _RATIOS), *(row.get(key) for key in counts)]
        for name, row in rows.items()
    ]
    return tabulate(
        cells, [title, "precision", "recall", "F1", *counts], floatfmt=".1f", disable_numparse=[0]
    )


def write_errors(
    path: Path, gold: Sequence[Record], predicted: Sequence[Sequence[Triple]], match: str = "exact"
) -> None:
    """Writes a JSON line for each text that has a missed or a spurious triple."""
    with atomic_path(path) as partial, partial.open("w", encoding="utf-8") as file:
        for record, triples in zip(gold, predicted, strict=True):
            missed, spurious = _mistakes(record, triples, match)
            if missed or spurious:
                line = {
                    "place": record.place,
                    "id": record.id,
                    "text": record.text,
                    "missed": missed,
                    "spurious": spurious,
                }
                print(json.dumps(line, ensure_ascii=False), file=file)


def _mistakes(
    record: Record, triples: Sequence[Triple], match: str
) -> tuple[list[Report], list[Report]]:
    """One triple for each missed fact, and the likeliest for each spurious one."""
    gold = GoldFacts(record, match)
    wanted = {gold.of_label(triple): triple for triple in record.triples}
    likeliest_last = sorted(triples, key=lambda triple: triple.score or 0)
    found = {fact: triple for triple in likeliest_last for fact in gold.of_prediction(triple)}
    return _lacking(wanted, found), _lacking(found, wanted)


def _lacking(ours: dict[Fact, Triple], theirs: dict[Fact, Triple]) -> list[Report]:
    lacking = [triple for fact, triple in ours.items() if fact not in theirs]
    lacking.sort(key=lambda triple: (triple.subject.text, triple.relation, triple.object.text))
    return [triple.to_json() for triple in lacking]
