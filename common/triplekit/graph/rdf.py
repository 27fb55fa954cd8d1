"""Writes RDF as Turtle or N-Triples.

Each edge is asserted, and reified to carry its count, score and evidence.
"""

from pathlib import Path

import duckdb

from triplekit.graph.copying import copy_lines

PREFIXES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
    "skos": "http://www.w3.org/2004/02/skos/core#",
    "xsd": "http://www.w3.org/2001/XMLSchema#",
    "tk": "urn:triplekit:schema:",
}

# Every JSON string is also a Turtle string.
_MACROS = """
CREATE MACRO literal(value) AS to_json(value)::VARCHAR;
CREATE MACRO iri(kind, name) AS '<urn:triplekit:' || kind || ':' || url_encode(name) || '>';
CREATE VIEW entities AS
SELECT *, concat('<urn:triplekit:entity:', url_encode(type) || ':', url_encode(key), '>') AS iri
FROM nodes;
-- Sorted before it is formatted, while the rows are small.
CREATE VIEW linked_edges AS
SELECT *, iri('relation', relation) AS relation_iri FROM (
    SELECT edges.*, s.iri AS source_iri, o.iri AS target_iri
    FROM edges JOIN entities AS s ON s.id = source JOIN entities AS o ON o.id = target
    ORDER BY edges.id
);
CREATE VIEW quoted_evidence AS
SELECT * REPLACE (literal(sentence) AS sentence, literal(marked) AS marked) FROM marked_evidence;
"""


def write_rdf(database: duckdb.DuckDBPyConnection, path: Path) -> None:
    syntax = _NTriples() if path.name.lower().endswith((".nt", ".nt.gz")) else _Turtle()
    entity = {
        "rdf:type": f"coalesce(iri('type', type), '{syntax.term('tk:Entity')}')",
        "rdfs:label": "literal(name)",
    }
    entity["tk:mentions"] = syntax.integer("mentions")
    edge = {
        "rdf:subject": "source_iri",
        "rdf:predicate": "relation_iri",
        "rdf:object": "target_iri",
        "tk:count": syntax.integer("count"),
        "tk:score": syntax.double("score"),
    }
    evidence = {
        "tk:edge": "'_:e' || edge",
        "tk:document": "literal(document)",
        "tk:subjectStart": syntax.integer("subject_start"),
        "tk:subjectEnd": syntax.integer("subject_end"),
        "tk:objectStart": syntax.integer("object_start"),
        "tk:objectEnd": syntax.integer("object_end"),
        "tk:score": syntax.double("score"),
        "tk:page": syntax.integer("page"),
        "tk:sentence": "sentence",
        "tk:marked": "marked",
    }
    alias = {"skos:altLabel": "literal(alias)"}
    note = {"tk:filter": "literal(filter)"}
    label = {"rdfs:label": "literal(name)"}
    fact = "concat(source_iri, ' ', relation_iri, ' ', target_iri, ' .', chr(10))"
    database.execute(_MACROS)
    queries = [
        *syntax.header,
        f"""SELECT {syntax.describe("'<urn:triplekit:graph>'", note)}
            FROM graph WHERE filter IS NOT NULL""",
        f"""SELECT {syntax.describe("iri(kind, name)", label)} FROM (
            SELECT 'relation', relation FROM edges
            UNION SELECT 'type', type FROM nodes WHERE type IS NOT NULL
        ) AS _(kind, name) ORDER BY kind, name""",
        f"SELECT {syntax.describe('iri', entity)} FROM entities",
        f"""SELECT {syntax.describe("iri", alias)}
            FROM (SELECT iri, unnest(aliases) AS alias FROM entities)""",
        f"""SELECT {fact} || {syntax.describe("'_:e' || id", edge)} FROM linked_edges""",
        f"""SELECT {syntax.describe("'_:v' || id", evidence)} FROM quoted_evidence""",
    ]
    copy_lines(database, queries, path)


class _Turtle:
    """Builds SQL expressions for text. A property whose value is NULL is left out."""

    header = [f"SELECT '@prefix {prefix}: <{iri}> .'" for prefix, iri in PREFIXES.items()]

    def term(self, name: str) -> str:
        return name

    def integer(self, column: str) -> str:
        return column

    def double(self, column: str) -> str:
        return f"""'"' || {column} || '"^^{self.term("xsd:double")}'"""

    def describe(self, subject: str, properties: dict[str, str]) -> str:
        """The first property must have a value. One `concat` copies a long text only once."""
        (first_name, first_value), *others = properties.items()
        parts = [subject, f"' {first_name} '", first_value]
        for name, value in others:
            parts += [f"CASE WHEN ({value}) IS NOT NULL THEN '; {name} ' END", value]
        return f"concat({', '.join(parts)}, ' .')"


class _NTriples(_Turtle):
    header = []

    def term(self, name: str) -> str:
        prefix, local = name.split(":")
        return f"<{PREFIXES[prefix]}{local}>"

    def integer(self, column: str) -> str:
        return f"""'"' || {column} || '"^^{self.term("xsd:integer")}'"""

    def describe(self, subject: str, properties: dict[str, str]) -> str:
        lines = ", ".join(
            f"{subject} || ' {self.term(name)} ' || {value} || ' .'"
            for name, value in properties.items()
        )
        return f"concat_ws(chr(10), {lines})"
