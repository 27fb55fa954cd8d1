"""Label Studio's JSON tasks: the text under "data", and regions and relations in each annotation's "result"."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from xml.etree import ElementTree

from triplekit.data import fields
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat, number_entities, without_none
from triplekit.data.labels import UNKNOWN_ENTITY, Label, Note
from triplekit.data.sources import BrokenRecord
from triplekit.data.spans import UNTYPED, Mention
from triplekit.data.tables import TEXT_COLUMNS, column_key
from triplekit.records import Record

_ID_KEY = "record_id"  # Label Studio numbers tasks itself, so a record's own id travels in the task's data.
_CANCELLED: Note = ("skipped", "the annotation was cancelled")
_SUPERSEDED: Note = (
    "skipped",
    "the task's ground truth or latest annotation does not have this label",
)


def _annotations(task: Json) -> list[Json]:
    """An export has "annotations", so its unchecked predictions are never labels. A file to import has not."""
    key = next((key for key in ("annotations", "completions") if key in task), "predictions")
    return fields.objects(task, key)


def _is_cancelled(annotation: Json) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _chosen(task: Json) -> Json | None:
    def rank(annotation: Json) -> tuple[bool, str]:
        return bool(annotation.get("ground_truth")), str(
            annotation.get("updated_at") or annotation.get("created_at")
        )

    return max(
        (each for each in reversed(_annotations(task)) if not _is_cancelled(each)),
        key=rank,
        default=None,
    )


def _left_out(task: Json) -> str | None:
    if _chosen(task) is not None:
        return None
    return _CANCELLED[1] if _annotations(task) else "the task has not been annotated"


def _text(task: Json) -> str:
    """The project's labelling setup names the text's key, and an export does not say which it is."""
    texts = {
        key: value
        for key, value in task["data"].items()
        if isinstance(value, str) and key != _ID_KEY
    }
    if len(texts) > 1:
        quotes = _quotes(task)
        ranks = {
            key: (
                sum(text.startswith(quote, start) for quote, start in quotes),
                column_key(key) == "text",
                column_key(key) in TEXT_COLUMNS,
            )
            for key, text in texts.items()
        }
        texts = {key: text for key, text in texts.items() if ranks[key] == max(ranks.values())}
    if len(set(texts.values())) != 1:
        raise BrokenRecord(
            f'cannot tell which of {list(task["data"])} in "data" is the text. Rename it to "text"'
        )
    return fields.string(texts, next(iter(texts)))


def _quotes(task: Json) -> list[tuple[str, int]]:
    try:
        mentions = [
            mention
            for annotation in _annotations(task)
            for mention in _regions(annotation).values()
        ]
    except BrokenRecord:
        return []
    return [
        (mention.quote, mention.start)
        for mention in mentions
        if mention.quote and mention.start is not None
    ]


def _id(task: Json) -> Any:
    return task["data"].get(_ID_KEY, task.get("id", task["data"].get("id")))


def _labels(task: Json) -> Iterator[Label]:
    chosen = _chosen(task)
    kept = list(_relations(chosen or {}))
    yield from kept
    for annotation in _annotations(task):
        if annotation is not chosen:
            note = _CANCELLED if _is_cancelled(annotation) else _SUPERSEDED
            yield from (
                replace(label, note=note) for label in _relations(annotation) if label not in kept
            )


def _relations(annotation: Json) -> Iterator[Label]:
    regions = _regions(annotation)
    for result in fields.objects(annotation, "result"):
        if result.get("type") != "relation":
            continue
        source, target = (
            regions.get(fields.name(result, key), UNKNOWN_ENTITY) for key in ("from_id", "to_id")
        )
        pairs = {
            "right": [(source, target)],
            "left": [(target, source)],
            "bi": [(source, target), (target, source)],
        }
        direction = fields.optional_name(result, "direction") or "right"
        if direction not in pairs:
            raise fields.wrong("direction", "right, left or bi", direction)
        for name in fields.sequence(result, "labels") or [""]:
            for subject, object_ in pairs[direction]:
                yield Label(subject, fields.as_name(name, "labels"), object_, fields.score(result))


def _regions(annotation: Json) -> dict[str | None, Mention]:
    regions: dict[str | None, Mention] = {}
    for result in fields.objects(annotation, "result"):
        value, id = fields.mapping(result, "value"), fields.optional_name(result, "id")
        # A choice or a comment on a region is a further result with the region's id.
        if result.get("type") == "relation" or (
            id in regions and (regions[id].type or "labels" not in value)
        ):
            continue
        if "start" not in value or "startOffset" in value:
            regions[id] = Mention(problem="an entity is not a span of plain text")
            continue
        type_ = next(
            (fields.as_name(name, "labels") for name in fields.sequence(value, "labels")), None
        )
        quote = None if isinstance(value.get("text"), list) else fields.optional_name(value, "text")
        regions[id] = Mention(
            quote, fields.offset(value, "start"), fields.offset(value, "end"), type_
        )
    return regions


def to_json(record: Record, *, as_prediction: bool) -> Json:
    ids = {entity: f"e{number}" for entity, number in number_entities(record).items()}
    regions = [
        {
            "id": id,
            "type": "labels",
            "from_name": "label",
            "to_name": "text",
            "value": {
                "start": e.start,
                "end": e.end,
                "text": e.text,
                "labels": [e.type or UNTYPED],
            },
        }
        for e, id in ids.items()
    ]
    relations = [
        {
            "type": "relation",
            "from_id": ids[t.subject],
            "to_id": ids[t.object],
            "direction": "right",
        }
        | without_none(labels=[t.relation], score=t.score)
        for t in record.triples
    ]
    data = without_none(text=record.text, **{_ID_KEY: record.id})
    if as_prediction:
        return {
            "data": data,
            "predictions": [{"model_version": "triplekit", "result": regions + relations}],
        }
    return {"data": data, "annotations": [{"result": regions + relations}]}


def labeling_config(records: Sequence[Record]) -> str:
    """The labelling setup under which Label Studio shows what `to_json` wrote."""
    triples = [triple for record in records for triple in record.triples]
    view = ElementTree.Element("View")
    relations = ElementTree.SubElement(view, "Relations", choice="multiple")
    for relation in sorted({triple.relation for triple in triples}):
        ElementTree.SubElement(relations, "Relation", value=relation)
    labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
    for type_ in sorted(
        {entity.type or UNTYPED for t in triples for entity in (t.subject, t.object)}
    ):
        ElementTree.SubElement(labels, "Label", value=type_)
    ElementTree.SubElement(view, "Text", name="text", value="$text")
    ElementTree.indent(view)
    return ElementTree.tostring(view, encoding="unicode") + "\n"


FORMAT = JsonFormat(
    "Label Studio",
    lambda item: isinstance(item.get("data"), dict) and "text" not in item,
    _labels,
    _text,
    _id,
    _left_out,
)
