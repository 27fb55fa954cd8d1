"""Loads each output into a real consumer and asks it for the graph."""

import csv
import json
from contextlib import contextmanager

import ladybug
import networkx as nx
import pyoxigraph
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.graph.building import build_graph
from triplekit.records import Entity, Record, Triple

OFFSETS = ("subject_start", "subject_end", "object_start", "object_end")
AWKWARD = [
    'He said "hi", twice',
    "two\nlines",
    "carriage\r\nreturn",
    "\ttab",
    "nul\x00 bell\x07 escape\x1b \ufffe",
    "<script>alert(1)</script> &amp; ]]>",
    '=HYPERLINK("x")',
    "+1\n2",
    "-5",
    "@ann",
    "'=guarded",
    "'s-Hertogenbosch",
    'back\\slash\\"\\',
    "Łódź 東京 😀",
    " padded ",
    "a:b%20c;d#e",
    "'); DROP TABLE nodes; --",
]


@contextmanager
def imported(predictions, folder, **options):
    out = folder / "neo4j"
    build_graph(predictions, out, format="neo4j", **options)
    offsets = ", ".join(f"{name} INT64" for name in OFFSETS)
    schemas = {
        "nodes": "NODE TABLE Entity(id STRING PRIMARY KEY, name STRING, type STRING, "
        "mentions INT64, l STRING, aliases STRING[])",
        "edges": "REL TABLE Fact(FROM Entity TO Entity, t STRING, id STRING, "
        "relation STRING, n INT64, score DOUBLE)",
        "evidence": "NODE TABLE Evidence(id STRING PRIMARY KEY, edge STRING, document STRING, "
        f"{offsets}, score DOUBLE, l STRING, page INT64, sentence STRING, marked STRING)",
    }
    with (
        ladybug.Database(buffer_pool_size=2**28, max_db_size=2**30) as database,
        ladybug.Connection(database) as db,
    ):
        for name, schema in schemas.items():
            db.execute(f"CREATE {schema}")
            table, path = schema.split()[2].partition("(")[0], (out / f"{name}.csv").as_posix()
            options = "(header=true, parallel=false, auto_detect=false, escape='\"')"
            source = f"'{path}' {options}"
            if name == "nodes":  # neo4j-admin splits a list at its semicolons.
                cells = "id STRING, name STRING, type STRING, n INT64, l STRING, aliases STRING"
                source = (
                    f"(LOAD WITH HEADERS ({cells}) FROM {source} "
                    "RETURN id, name, type, n, l, string_split(aliases, ';'))"
                )
            db.execute(f"COPY {table} FROM {source}")
        for statement in (out / "finish.cypher").read_text().splitlines():
            if not statement.startswith("CREATE INDEX"):  # Neo4j's own dialect.
                db.execute(statement)
        yield db


def through_cypher(predictions, folder):
    with imported(predictions, folder) as db:
        rows = db.execute(
            "MATCH (s:Entity)-[r]->(o:Entity), (v:Evidence) WHERE v.edge = r.id "
            "RETURN s.name, s.type, r.relation, o.name, r.n, r.score, v.document, "
            f"{', '.join(f'v.{name}' for name in OFFSETS)}, v.score"
        )
        return [tuple(row) for row in rows]


def through_sparql(predictions, folder, name="graph.ttl"):
    build_graph(predictions, folder / name)
    store = pyoxigraph.Store()
    store.load(path=folder / name)
    rows = store.query("""
        PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#>
        PREFIX rdfs: <http://www.w3.org/2000/01/rdf-schema#>
        PREFIX tk: <urn:triplekit:schema:>
        SELECT ?subject ?type ?relation ?object ?count ?best ?document ?a ?b ?c ?d ?score {
            ?edge rdf:subject ?s; rdf:predicate ?p; rdf:object ?o; tk:count ?count .
            ?s ?p ?o; rdfs:label ?subject . ?p rdfs:label ?relation . ?o rdfs:label ?object .
            ?v tk:edge ?edge; tk:document ?document .
            OPTIONAL { ?s a/rdfs:label ?type } OPTIONAL { ?edge tk:score ?best }
            OPTIONAL { ?v tk:score ?score }
            OPTIONAL { ?v tk:subjectStart ?a; tk:subjectEnd ?b; tk:objectStart ?c; tk:objectEnd ?d }
        }""")
    kinds = {"string": str, "integer": int, "double": float}
    return [
        tuple(
            None if term is None else kinds[term.datatype.value.split("#")[1]](term.value)
            for term in row
        )
        for row in rows
    ]


def through_sparql_from_n_triples(predictions, folder):
    return through_sparql(predictions, folder, "graph.nt")


def through_networkx(predictions, folder):
    def text(data, key):
        return json.loads(data[f"{key}_json"]) if f"{key}_json" in data else data.get(key)

    build_graph(predictions, folder / "graph.graphml")
    graph = nx.read_graphml(folder / "graph.graphml")
    return [
        (text(graph.nodes[s], "name"), text(graph.nodes[s], "type"), text(edge, "relation"))
        + (text(graph.nodes[o], "name"), edge["count"], edge.get("score"))
        + tuple(piece[key] for key in ("document", *OFFSETS, "score"))
        for s, o, edge in graph.edges(data=True)
        for piece in json.loads(edge["evidence"])
    ]


every_consumer = pytest.mark.parametrize(
    "consume", [through_cypher, through_sparql, through_sparql_from_n_triples, through_networkx]
)


def save(folder, records):
    path = folder / "predictions.jsonl"
    path.write_text("".join(json.dumps(record.to_json()) + "\n" for record in records))
    return path


def save_in_every_role(folder, names):
    """Returns the file, and the rows that a consumer should give back."""
    path = save(
        folder,
        [Record("", (Triple(Entity(n, type=n), n, Entity(n, type=n)),), id=n) for n in names],
    )
    return path, {(n, n, n, n, 1, None, n, None, None, None, None, None) for n in names}


@every_consumer
def test_counts_best_scores_and_evidence_come_back(consume, tmp_path):
    ann, rome = Entity("Ann", 0, 3, "PER"), Entity("Rome", 13, 17, "LOC")
    again = Triple(Entity("Ann", 6, 9, "PER"), "lives in", Entity("ROME", 0, 4, "LOC"), 1e-7)
    records = [
        Record(
            "Ann lives in Rome.",
            (Triple(ann, "lives in", rome, 0.98), Triple(ann, "likes", rome, 1)),
            id="a",
        ),
        Record("Nothing here.", id="b"),
        Record("ROME: Ann is home.", (again,), id=7),
        Record("Bo admires Bo.", (Triple(Entity("Bo"), "admires", Entity("Bo")),)),
    ]
    assert sorted(consume(save(tmp_path, records), tmp_path)) == [
        ("Ann", "PER", "likes", "Rome", 1, 1.0, "a", 0, 3, 13, 17, 1.0),
        ("Ann", "PER", "lives in", "Rome", 2, 0.98, "7", 6, 9, 0, 4, 1e-7),
        ("Ann", "PER", "lives in", "Rome", 2, 0.98, "a", 0, 3, 13, 17, 0.98),
        ("Bo", None, "admires", "Bo", 1, None, "predictions.jsonl#4", None, None, None, None, None),
    ]


@every_consumer
def test_awkward_text_comes_back_unchanged(consume, tmp_path):
    path, expected = save_in_every_role(tmp_path, AWKWARD)
    assert set(consume(path, tmp_path)) == expected


@every_consumer
def test_a_graph_without_triples_loads(consume, tmp_path):
    assert consume(save(tmp_path, [Record("Nothing here.")]), tmp_path) == []


@pytest.mark.parametrize("consume", [through_sparql, through_networkx])
@settings(derandomize=True, max_examples=2, deadline=None, database=None)
@given(names=st.lists(st.text(min_size=1), min_size=30, max_size=30))
def test_any_text_comes_back_unchanged(consume, tmp_path_factory, names):
    folder = tmp_path_factory.mktemp("names")
    path, expected = save_in_every_role(
        folder, [f"{name}|{number}" for number, name in enumerate(names)]
    )
    assert set(consume(path, folder)) == expected


def details_through_cypher(predictions, folder, **options):
    with imported(predictions, folder, **options) as db:
        [(aliases,)] = db.execute("MATCH (s)-[]->() RETURN s.aliases")
        [piece] = db.execute("MATCH (v:Evidence) RETURN v.sentence, v.marked, v.page")
    return sorted(aliases), *piece, (folder / "neo4j/FILTERED.txt").read_text("utf-8").strip()


def details_through_sparql(predictions, folder, **options):
    build_graph(predictions, folder / "graph.ttl", **options)
    store = pyoxigraph.Store()
    store.load(path=folder / "graph.ttl")
    rows = list(
        store.query("""
        PREFIX skos: <http://www.w3.org/2004/02/skos/core#>
        PREFIX tk: <urn:triplekit:schema:>
        SELECT ?alias ?sentence ?marked ?page ?note {
            ?s skos:altLabel ?alias . <urn:triplekit:graph> tk:filter ?note .
            ?v tk:sentence ?sentence; tk:marked ?marked; tk:page ?page
        }""")
    )
    _, sentence, marked, page, note = (term.value for term in rows[0])
    return sorted(row["alias"].value for row in rows), sentence, marked, int(page), note


def details_through_networkx(predictions, folder, **options):
    build_graph(predictions, folder / "graph.graphml", **options)
    graph = nx.read_graphml(folder / "graph.graphml")
    [(subject, _, evidence)] = graph.edges(data="evidence")
    [piece] = json.loads(evidence)
    aliases = json.loads(graph.nodes[subject]["aliases"])
    return aliases, piece["sentence"], piece["marked"], piece["page"], graph.graph["filter"]


@pytest.mark.parametrize(
    "consume", [details_through_cypher, details_through_sparql, details_through_networkx]
)
def test_aliases_sentences_pages_and_the_filter_come_back(consume, tmp_path):
    name = "The Name That Is Longer Than Any Of Its Aliases <&>"
    aliases = [*AWKWARD, "%3B %253B"]
    text = 'Title\n\n=Ann "likes" <b>\\Bo.'
    ann = Entity("Ann", 8, 11, id=1)
    entities = tuple(Entity(alias, id=1) for alias in [name, *aliases])
    triples = (Triple(ann, "likes", Entity("Bo", 24, 26)), Triple(Entity("Cy"), "is", Entity("Di")))
    path = save(tmp_path, [Record(text, triples, entities=entities, pages=(0, 7))])
    assert consume(path, tmp_path, entity=name) == (
        sorted([*aliases, "Ann"]),
        '=Ann "likes" <b>\\Bo.',
        '=[subject: Ann] "likes" <b>\\[object: Bo].',
        2,
        f'Filtered by --entity "{name}": 1 of 2 triples.',
    )


def test_no_csv_cell_is_a_formula(tmp_path, caplog):
    build_graph(save_in_every_role(tmp_path, AWKWARD)[0], tmp_path / "out", format="neo4j")
    for name in ("nodes.csv", "edges.csv", "evidence.csv"):
        with (tmp_path / "out" / name).open(newline="", encoding="utf-8") as file:
            cells = [cell for row in csv.reader(file) for cell in row]
        assert {"'-5", "'s-Hertogenbosch"} <= set(cells)
        assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r"))]
    assert "finish.cypher" in caplog.text


def test_evidence_stays_with_its_edge_across_row_groups(tmp_path):
    """DuckDB works on blocks of 122,880 rows in parallel, and the output must not show it."""
    path = tmp_path / "predictions.jsonl"
    line = '{"id": %d, "triples": [{"subject": "Ann", "relation": "knows", "object": "%s"}]}\n'
    path.write_text("".join(line % (n, "Bo" if n % 1000 else n) for n in range(130_000)))
    rows = through_networkx(path, tmp_path)
    assert len(rows) == 130_000
    assert {(int(row[6]), row[3], row[4]) for row in rows} == {
        (n, "Bo", 129_870) if n % 1000 else (n, str(n), 1) for n in range(130_000)
    }
