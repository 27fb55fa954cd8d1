"""Writing tasks for Label Studio, and the labelling setup that shows them."""

import json
import re
import tempfile
from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from triplekit.data.fields import Json
from triplekit.data.formats.base import marks, number_entities, without_none
from triplekit.data.formats.label_studio import ID_KEY
from triplekit.data.spans import UNTYPED
from triplekit.errors import InputError
from triplekit.records import Record

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def to_tasks(records: Iterable[Record]) -> Iterator[Json]:
    """Predictions if a model made any label, and otherwise annotations. Entities need offsets."""
    are_predictions = False
    # Which it is shows only at the end, so the tasks wait on disk.
    with tempfile.TemporaryFile("w+", encoding="ascii") as waiting:
        for record in records:
            are_predictions |= any(triple.score is not None for triple in record.triples)
            are_predictions |= bool(record.provenance)
            data = without_none(text=record.text, **{ID_KEY: record.id}, **marks(record))
            print(json.dumps([data, _results(record)]), file=waiting)
        waiting.seek(0)
        for data, results in map(json.loads, waiting):
            if are_predictions:
                prediction = {"model_version": "triplekit", "result": results}
                yield {"data": data, "predictions": [prediction]}
            else:
                yield {"data": data, "annotations": [{"result": results}]}


def _results(record: Record) -> list[Json]:
    ids = {entity: f"e{number}" for entity, number in number_entities(record).items()}
    results: list[Json] = []
    for entity, id in ids.items():
        value = {
            "start": entity.start,
            "end": entity.end,
            "text": entity.text,
            "labels": [entity.type or UNTYPED],
        }
        results.append(
            {"id": id, "type": "labels", "from_name": "label", "to_name": "text", "value": value}
        )
    for triple in record.triples:
        relation = without_none(
            type="relation",
            from_id=ids[triple.subject],
            to_id=ids[triple.object],
            direction="right",
            labels=[triple.relation],
            score=triple.score,
        )
        results.append(relation)
    return results


class LabelingConfig:
    """The labelling setup under which Label Studio shows the tasks of some records."""

    def __init__(self) -> None:
        self._relations: set[str] = set()
        self._types: set[str] = set()

    def add(self, record: Record) -> None:
        """Takes in the record's names. One that XML cannot hold is an `InputError`."""
        relations = {triple.relation for triple in record.triples}
        types = {entity.type or UNTYPED for entity in record.mentions()}
        for name in sorted(relations | types):
            if _NOT_XML.search(name):
                raise InputError(
                    f"{record.place}: the name {name!r} holds a control character, which a "
                    "labelling configuration cannot. Remove it from the name"
                )
        self._relations |= relations
        self._types |= types

    def to_xml(self) -> str:
        view = ElementTree.Element("View")
        relations = ElementTree.SubElement(view, "Relations", choice="multiple")
        for relation in sorted(self._relations):
            ElementTree.SubElement(relations, "Relation", value=relation)
        labels = ElementTree.SubElement(view, "Labels", name="label", toName="text")
        for type_ in sorted(self._types):
            ElementTree.SubElement(labels, "Label", value=type_)
        ElementTree.SubElement(view, "Text", name="text", value="$text")
        ElementTree.indent(view)
        return ElementTree.tostring(view, encoding="unicode") + "\n"
