"""Label Studio's JSON tasks: a text under "data", and regions and relations in each annotation."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from triplekit.data import fields
from triplekit.data.columns import TEXT, candidates
from triplekit.data.fields import Json
from triplekit.data.formats.base import JsonFormat
from triplekit.data.formats.label_studio_html import ShownText
from triplekit.data.labels import UNKNOWN_ENTITY, Label, Note
from triplekit.data.sources import BrokenRecord
from triplekit.data.spans import Mention

# Label Studio numbers tasks itself, so a record's own id travels in the task's data.
ID_KEY = "record_id"

_CANCELLED: Note = ("skipped", "the annotation was cancelled")
_SUPERSEDED: Note = ("skipped", "the task's ground truth or latest annotation lacks this label")
_NO_SPAN = Mention(problem="an entity is not a span of the text")
_ADDRESS = re.compile(r"\w+://\S+|/\S+")
_FILE_ADDRESS = re.compile(r"/data/(upload|local-files)/.*|(\w+://|/)\S+\.txt(\?\S*)?")

type _Regions = dict[str | None, Mention]


def _matches(item: Json) -> bool:
    has_data = isinstance(item.get("data"), dict) and "text" not in item
    return has_data and not candidates(list(item), TEXT)


def _annotations(task: Json) -> list[Json]:
    """An export has "annotations", so its unchecked predictions are never labels."""
    key = next((key for key in ("annotations", "completions") if key in task), "predictions")
    return fields.objects(task, key)


def _is_cancelled(annotation: Json) -> bool:
    return bool(annotation.get("was_cancelled") or annotation.get("skipped"))


def _edited(annotation: Json) -> str:
    return str(annotation.get("updated_at") or annotation.get("created_at") or "")


def _chosen(task: Json) -> Json | None:
    submitted = [each for each in reversed(_annotations(task)) if not _is_cancelled(each)]
    return max(
        submitted, key=lambda each: (bool(each.get("ground_truth")), _edited(each)), default=None
    )


def _left_out(task: Json) -> str | None:
    if _chosen(task) is not None:
        return None
    return _CANCELLED[1] if _annotations(task) else "the task has not been annotated"


def _text(task: Json) -> str:
    content = _content(task)
    return content if isinstance(content, str) else content.text


def _content(task: Json) -> str | ShownText:
    """What the annotator saw."""
    values = _span_values(task)
    key = _text_key(task["data"], values)
    text = fields.string(task["data"], key)
    is_link = _FILE_ADDRESS.fullmatch(text) or (values and _ADDRESS.fullmatch(text))
    if is_link and not _fitting(text, values):
        raise BrokenRecord(
            f"the task holds a link, {text[:80]!r}, and not its text. "
            f'Put the content of that file in its place, under "{key}" in "data"'
        )
    if any(map(_is_html, values)) or (key == "html" and not values):
        return ShownText(text)
    return text


def _text_key(data: Json, values: list[Json]) -> str:
    """The project's labelling setup names the text's key, and an export does not say which."""
    keys = [key for key in data if isinstance(data[key], str) and key != ID_KEY]
    if len(keys) > 1:
        fitting = {key: _fitting(data[key], values) for key in keys}
        keys = [key for key in keys if fitting[key] == max(fitting.values())]
        keys = candidates(keys, (*TEXT, ("html",))) or keys
    if len({data[key] for key in keys}) != 1:
        raise BrokenRecord(
            f'cannot tell which of {list(data)} in "data" is the text. Rename it to "text"'
        )
    return keys[0]


def _span_values(task: Json) -> list[Json]:
    """The "value" of every region that is a span, or none if the labels are broken."""
    try:
        results = [each for one in _annotations(task) for each in fields.objects(one, "result")]
        values = [fields.mapping(result, "value") for result in results]
    except BrokenRecord:
        return []
    return [value for value in values if "start" in value]


def _fitting(text: str, values: list[Json]) -> int:
    """How many of the regions quote this text at their offsets."""
    count = 0
    for value in values:
        match value:
            case {"text": str(quote), "start": int(start)} if quote:
                count += text.startswith(quote, start)
    return count


def _is_html(value: Json) -> bool:
    return "globalOffsets" in value or str(value["start"]).startswith("/")


def _id(task: Json) -> Any:
    return task["data"].get(ID_KEY, task.get("id", fields.raw_id(task["data"])))


def _labels(task: Json) -> Iterator[Label | Mention]:
    content = _content(task)
    chosen = _chosen(task) or {}
    regions = _regions(chosen, content)
    yield from (mention for mention in regions.values() if mention is not _NO_SPAN)
    kept = list(_relations(chosen, regions))
    yield from kept
    for annotation in _annotations(task):
        if annotation is not chosen:
            note = _CANCELLED if _is_cancelled(annotation) else _SUPERSEDED
            agreed = set(kept)
            for label in _relations(annotation, _regions(annotation, content)):
                if label not in agreed:
                    yield replace(label, note=note)


def _relations(annotation: Json, regions: _Regions) -> Iterator[Label]:
    for result in fields.objects(annotation, "result"):
        if result.get("type") != "relation":
            continue
        source = regions.get(fields.name(result, "from_id"), UNKNOWN_ENTITY)
        target = regions.get(fields.name(result, "to_id"), UNKNOWN_ENTITY)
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


def _regions(annotation: Json, content: str | ShownText) -> _Regions:
    regions: _Regions = {}
    for number, result in enumerate(fields.objects(annotation, "result")):
        if result.get("type") == "relation":
            continue
        id = fields.optional_name(result, "id") or f"without an id {number}"
        mention = _mention(fields.mapping(result, "value"), content)
        # A choice or a comment on a region is a further result with the region's id.
        if id not in regions or (mention.type and not regions[id].type):
            regions[id] = mention
    return regions


def _mention(value: Json, content: str | ShownText) -> Mention:
    if "start" not in value:
        return _NO_SPAN
    types = fields.sequence(value, "labels") or fields.sequence(value, "hypertextlabels")
    type_ = fields.as_name(types[0], "labels") if types else None
    # A comment keeps a list of its own under "text".
    quote = None if isinstance(value.get("text"), list) else fields.optional_name(value, "text")
    if not _is_html(value) and "startOffset" not in value:
        return Mention(quote, fields.offset(value, "start"), fields.offset(value, "end"), type_)
    if isinstance(content, str) or quote is None:
        return Mention(quote, problem="an entity is a region of a dialogue, or of unquoted HTML")
    offsets = fields.mapping(value, "globalOffsets")
    start = fields.offset(offsets, "start")
    end = fields.offset(offsets, "end")
    if start is None or end is None:
        return Mention(quote, type=type_)
    return Mention(quote, *content.span(start, end), type_)


FORMAT = JsonFormat(
    "Label Studio",
    _matches,
    _labels,
    text=_text,
    id=_id,
    is_tokenized=lambda task: fields.is_tokenized(task["data"]),
    is_partial=lambda task: fields.is_partial(task["data"]),
    left_out=_left_out,
    edited=lambda task: max(map(_edited, _annotations(task)), default=""),
)
