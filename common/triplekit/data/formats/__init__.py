"""One module for each format. A JSON format is recognised record by record, from its keys."""

from typing import Any

from triplekit.data.formats import (
    casrel,
    doccano,
    docred,
    duie,
    label_studio,
    prodigy,
    pure,
    records,
    sent_text,
    spert,
    tplinker,
)
from triplekit.data.formats.base import JsonFormat

# Those with a key of their own come before those that share "entities" and "relations".
JSON_FORMATS = [
    module.FORMAT
    for module in (
        records,
        casrel,
        tplinker,
        sent_text,
        duie,
        docred,
        label_studio,
        pure,
        spert,
        prodigy,
        doccano,
    )
]


def recognise(item: Any) -> JsonFormat | None:
    if not isinstance(item, dict):
        return None
    return next((format for format in JSON_FORMATS if format.matches(item)), None)
