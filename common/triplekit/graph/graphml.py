"""Writes GraphML.

It has no lists, so a node's aliases are a JSON array, as is an edge's evidence, which is written a
piece at a time.
"""

import logging
from pathlib import Path

import duckdb

from triplekit.graph.copying import copy_lines
from triplekit.graph.merging import count_rows

logger = logging.getLogger(__name__)

_KEYS = {
    "graph": {"filter": "string"},
    "node": {
        "name": "string",
        "name_json": "string",
        "type": "string",
        "type_json": "string",
        "mentions": "long",
        "aliases": "string",
    },
    "edge": {
        "relation": "string",
        "relation_json": "string",
        "count": "long",
        "score": "double",
        "evidence": "string",
    },
}

# XML 1.0 cannot hold most control characters, even escaped.
# JSON can, so a text with one is also given as JSON.
_MACROS = r"""
CREATE MACRO forbidden() AS '[\x00-\x08\x0B\x0C\x0E-\x1F\x{FFFE}\x{FFFF}]';
CREATE MACRO escape_xml(text) AS
    text.replace('&', '&amp;').replace('<', '&lt;').replace('>', '&gt;').replace(chr(13), '&#13;');
CREATE MACRO xml_json(value) AS
    escape_xml(to_json(value)::VARCHAR).replace(chr(65534), '\ufffe').replace(chr(65535), '\uffff');
CREATE MACRO datum(key, value) AS '<data key="' || key || '">' || value || '</data>';
CREATE MACRO text_datum(key, text) AS if(
    regexp_matches(text, forbidden()),
    datum(key, escape_xml(regexp_replace(text, forbidden(), chr(65533), 'g')))
        || datum(key || '_json', xml_json(text)),
    datum(key, escape_xml(text)));
"""

_FILTER = """
SELECT datum('filter', escape_xml(regexp_replace(filter, forbidden(), chr(65533), 'g')))
FROM graph WHERE filter IS NOT NULL"""

_NODES = """
SELECT concat('<node id="n', id, '">', text_datum('name', name), text_datum('type', type),
              datum('mentions', mentions), datum('aliases', xml_json(aliases)), '</node>')
FROM nodes"""

_EDGES = """
SELECT concat(
    CASE WHEN evidence.id = last_evidence - count + 1 THEN concat(
        '<edge id="e', edge, '" source="n', source, '" target="n', target, '">',
        text_datum('relation', relation),
        datum('count', count), datum('score', edges.score), '<data key="evidence">[') END,
    xml_json(struct_pack(
        document, subject_start, subject_end, object_start, object_end, score := evidence.score,
        page, sentence, marked)),
    if(evidence.id = last_evidence, ']</data></edge>', ','))
FROM marked_evidence AS evidence JOIN edges ON edges.id = edge
ORDER BY evidence.id"""


def write_graphml(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    header = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        *(
            f'<key id="{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>'
            for owner, keys in _KEYS.items()
            for name, kind in keys.items()
        ),
        '<graph edgedefault="directed">',
    ]
    database.execute(_MACROS)
    opening = "SELECT '" + "\n".join(header) + "'"
    copy_lines(database, [opening, _FILTER, _NODES, _EDGES, "SELECT '</graph></graphml>'"], path)
    texts = (
        "(SELECT concat(name, type) FROM nodes "
        "UNION ALL SELECT DISTINCT relation FROM edges) AS _(text)"
    )
    if changed := count_rows(database, f"{texts} WHERE regexp_matches(text, forbidden())"):
        logger.warning(
            f"{changed:,} name(s) hold control characters that XML forbids, "
            "which are shown as U+FFFD. "
            "The exact text is in name_json, type_json or relation_json."
        )
