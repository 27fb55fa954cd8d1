"""merge.cypher, run in Ladybug. It lacks the loop over a file's rows, which is played here."""

import csv
import json
import re

import ladybug
import pytest

from triplekit.graph.building import build_graph

SCHEMA = """
CREATE NODE TABLE Entity(
    id STRING PRIMARY KEY, name STRING, type STRING, mentions INT64, aliases STRING[]
);
CREATE REL TABLE Fact(FROM Entity TO Entity, id STRING, relation STRING, count INT64, score DOUBLE);
CREATE NODE TABLE Evidence(
    id STRING PRIMARY KEY, edge STRING, document STRING, subject_start INT64, subject_end INT64,
    object_start INT64, object_end INT64, score DOUBLE, page INT64, sentence STRING, marked STRING
);
CREATE MACRO toInteger(cell) AS cast(cell, 'INT64');
CREATE MACRO split(cell, mark) AS regexp_split_to_array(cell, mark);
CREATE MACRO toFloat(cell) AS cast(cell, 'DOUBLE');
"""
LOOP = re.compile(r"'/(\w+\.csv)' AS row\nCALL \(row\) \{(.*?)\} IN TRANSACTIONS", re.DOTALL)
MONDAY = [("a", "Ann", "lives in", "Rome", 0.5), ("b", "Ann", "admires", "Ann", 0.6)]
TUESDAY = [("c", "Aaron", "lives in", "Rome", 0.7), ("d", "ANN", "lives in", "Rome", 0.9)]


@pytest.fixture
def db():
    with (
        ladybug.Database(buffer_pool_size=2**28, max_db_size=2**30) as database,
        ladybug.Connection(database) as connection,
    ):
        connection.execute(SCHEMA)
        yield connection


def write(folder, facts):
    path = folder.with_suffix(".jsonl")
    with path.open("w") as file:
        for document, subject, relation, object_, score in facts:
            triple = {"subject": subject, "relation": relation, "object": object_, "score": score}
            print(json.dumps({"id": document, "triples": [triple]}), file=file)
    build_graph(path, folder, format="neo4j")
    return folder


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def merge(db, folder):
    for file, clauses in LOOP.findall((folder / "merge.cypher").read_text()):
        clauses = clauses.replace("$(row.`:TYPE`)", "Fact")  # Ladybug declares its types first.
        for row in read_rows(folder / file):
            cells = {f"c{index}": cell or None for index, cell in enumerate(row.values())}
            fields = [f"`{name}`: cast($c{index}, 'STRING')" for index, name in enumerate(row)]
            db.execute(f"WITH {{{', '.join(fields)}}} AS row {clauses}", cells)


def contents(db):
    queries = [
        "MATCH (x:Entity) RETURN x.name, x.mentions",
        "MATCH (s)-[x]->(o) RETURN s.name, x.relation, o.name, x.count, x.score",
        "MATCH ()-[x]->(), (v:Evidence) WHERE v.edge = x.id RETURN v.document, x.relation",
    ]
    return [sorted(map(tuple, db.execute(query))) for query in queries]


def test_batches_add_up_and_a_repeat_changes_nothing(db, tmp_path):
    monday = write(tmp_path / "monday", MONDAY)
    merge(db, monday)
    merge(db, write(tmp_path / "tuesday", TUESDAY))
    expected = [
        [("Aaron", 1), ("Ann", 4), ("Rome", 3)],
        [
            ("Aaron", "lives in", "Rome", 1, 0.7),
            ("Ann", "admires", "Ann", 1, 0.6),
            ("Ann", "lives in", "Rome", 2, 0.9),
        ],
        [("a", "lives in"), ("b", "admires"), ("c", "lives in"), ("d", "lives in")],
    ]
    assert contents(db) == expected
    merge(db, monday)
    merge(db, write(tmp_path / "both", MONDAY + TUESDAY))
    assert contents(db) == expected


def test_a_fact_stated_twice_without_offsets_keeps_both_pieces(db, tmp_path):
    folder = write(tmp_path / "twice", [MONDAY[0]] * 2)
    merge(db, folder)
    merge(db, folder)
    assert contents(db)[1] == [("Ann", "lives in", "Rome", 2, 0.5)]


def test_names_stay_text(db, tmp_path):
    names = ["=1+1", "'-5", 'a\\"b\\', "%5C %25 %255C 5%\\", "two\nlines", "it's `x`}) $y \\u0027"]
    folder = write(tmp_path / "names", [(name, name, name, name, 0.5) for name in names])
    merge(db, folder)
    _, edges, evidence = contents(db)
    assert edges == sorted((name, name, name, 1, 0.5) for name in names)
    assert evidence == sorted((name, name) for name in names)
    # Neo4j's LOAD CSV would read a backslash before a quote as an escape.
    assert not any(b"\\" in path.read_bytes() for path in folder.glob("*.csv"))


def test_aliases_add_up(db, tmp_path):
    for day, spellings in enumerate([["=A;b", "=A;b", "=a;b"], ["=A;B", "=A;B", "=A;b.", "=a;b"]]):
        merge(db, write(tmp_path / str(day), [(day, name, "is", name, 1) for name in spellings]))
    [(name, aliases)] = db.execute("MATCH (x:Entity) RETURN x.name, x.aliases")
    assert (name, sorted(aliases)) == ("=A;b", ["=A;B", "=A;b.", "=a;b"])
