import gzip
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import networkx as nx
import pytest

from triplekit.cli.main import main
from triplekit.data.writing import json_line
from triplekit.errors import InputError
from triplekit.files import COMPRESSIONS, compressed
from triplekit.graph import building, reading
from triplekit.graph.building import build_graph
from triplekit.records import Entity, Record, Triple


def line(subject="Ann", score=0.9, id="a", **changes):
    triple = {
        "subject": subject,
        "relation": "knows",
        "object": {"text": "Bo", "start": 4, "end": 6},
        "score": score,
    }
    return json.dumps({"id": id, "text": "", "triples": [triple | changes]}).encode() + b"\n"


@pytest.fixture(autouse=True)
def predictions(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("p.jsonl").write_bytes(line())
    return Path("p.jsonl")


@pytest.fixture
def as_if_large(monkeypatch):
    """DuckDB is offered every file."""
    monkeypatch.setattr(reading, "SMALL_FILE_BYTES", 0)


def statements(*paths):
    with duckdb.connect(config={"threads": 1}) as database:
        reading.load_records(database, {path.name: path for path in paths})
        return database.execute(
            "SELECT document, t.relation, t.score, t.subject.text, records "
            "FROM records, unnest(triples) AS _(t)"
        ).fetchall()


def merge(source, **options):
    build_graph(source, "g.graphml", overwrite=True, **options)
    return nx.read_graphml("g.graphml")


def nodes(graph):
    return {(node["name"], node.get("type")): node["mentions"] for node in graph.nodes.values()}


def documents(graph):
    return [
        piece["document"]
        for *_, pieces in graph.edges(data="evidence")
        for piece in json.loads(pieces)
    ]


def contents(path):
    return (
        {file.name: file.read_bytes() for file in path.iterdir()}
        if path.is_dir()
        else path.read_bytes()
    )


def to_parquet(source, target):
    duckdb.execute(f"COPY (FROM '{source}') TO '{target}'")


def test_names_merge_across_case_spacing_and_composition_but_not_types(predictions):
    names = [
        "JOSÉ LUIS",
        "Jose\u0301\u00a0Luis",
        " José\n Luis",
        "José Luis",
        "Jose Luis",
        "us",
        "us",
        "US",
    ]
    typed = [{"text": "Jordan", "type": "PER"}, {"text": "Jordan", "type": "LOC"}]
    predictions.write_bytes(b"".join(map(line, names + typed)))
    assert nodes(merge(predictions)) == {
        ("José Luis", None): 4,
        ("Jose Luis", None): 1,
        ("us", None): 3,
        ("Jordan", "PER"): 1,
        ("Jordan", "LOC"): 1,
        ("Bo", None): 10,
    }
    assert nodes(merge(predictions, keep_case=True)).items() >= {
        (("us", None), 2),
        (("US", None), 1),
    }


def test_min_score_keeps_equal_and_unscored_triples_and_says_so(predictions, capsys):
    predictions.write_bytes(
        line("Low", 0.69) + line("Ann", 0.7) + line("Ann", 0.1) + line("Label", None)
    )
    assert main(["graph", "p.jsonl", "--out", "g.graphml", "--min-score", "0.7"]) == 0
    assert nodes(nx.read_graphml("g.graphml")) == {
        ("Ann", None): 1,
        ("Label", None): 1,
        ("Bo", None): 2,
    }
    out, err = capsys.readouterr()
    assert out == "g.graphml: 3 nodes and 2 edges from 2 triples\n"
    assert "left out 2 triple(s)" in err
    assert "kept 1 triple(s) that have no score" in err


def test_a_folder_of_mixed_shards(predictions, caplog):
    folder = Path("id=9 [it's]*")
    (folder / "sub").mkdir(parents=True)
    (folder / "_temporary").mkdir()
    (folder / "1.jsonl").write_bytes(line(id=2**70) + line(id=None))
    (folder / "2.jsonl.gz").write_bytes(gzip.compress(line(id="zipped")))
    (folder / "empty.jsonl").touch()
    for name in ("_SUCCESS", ".state.json", "1.rejects.jsonl", "_temporary/3.jsonl", "notes.txt"):
        (folder / name).write_text("not predictions")
    to_parquet(predictions, "typed.parquet")
    duckdb.execute("COPY (SELECT triples FROM 'typed.parquet') TO 'bare.parquet'")
    Path("typed.parquet").rename(folder / "3.parquet")
    Path("bare.parquet").rename(folder / "sub/4.parquet")
    assert documents(merge(folder)) == ["1.jsonl#2", str(2**70), "a", "sub/4.parquet#1", "zipped"]
    assert "left out 1 file(s)" in caplog.text


@pytest.mark.parametrize(
    ("out", "format"), [("g", "neo4j"), ("g.ttl", None), ("g.graphml", None), ("g.html", None)]
)
def test_output_is_the_same_in_any_order_and_however_the_file_was_saved(predictions, out, format):
    lines = [
        line(name, n / 10, id=n) for n, name in enumerate(["ann", "Ann", "Cy", "Di", "ANN", "Cy"])
    ]
    predictions.write_bytes(b"".join(lines))
    build_graph(predictions, out, format=format)
    first = contents(Path(out))
    predictions.write_bytes(
        b"\xef\xbb\xbf" + b"\n".join(reversed(lines)).replace(b"\n", b"\r\n").rstrip()
    )
    build_graph(predictions, out, format=format, overwrite=True)
    assert contents(Path(out)) == first


@pytest.mark.parametrize("suffix", COMPRESSIONS)
def test_every_compression_is_read(suffix, as_if_large):
    path = Path(f"shards/p.jsonl{suffix}")
    path.parent.mkdir()
    path.write_bytes(compressed(line(), path))
    assert documents(merge(path.parent)) == ["a"]


def test_small_files_cost_duckdb_no_query_of_their_own(predictions, monkeypatch):
    monkeypatch.setattr(reading, "_INSERT_PLAIN", None)
    assert len(statements(predictions)) == 1


def test_what_predict_writes_is_left_to_duckdb(predictions, as_if_large, monkeypatch):
    monkeypatch.setattr(reading, "_read_rows", None)
    entity = Entity("Zoë", 0, 3, "PER")
    triples = (Triple(entity, "r", entity, 1e-7),)
    records = [Record("Zoë", triples, id, is_tokenized=True) for id in ("a", 0, None)]
    records.append(Record("Zoë", triples, entities=(entity,), pages=(0,)))
    predictions.write_text("".join(map(json_line, [Record(""), *records])), "utf-8")
    assert [row[0] for row in statements(predictions)] == ["a", "0", "p.jsonl#4", "p.jsonl#5"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (line(id=12.0), ("12", "Ann", 0.9)),
        (line(id={"k": 1}), ('{"k": 1}', "Ann", 0.9)),
        (line().replace(b'"id"', b'"ID"'), ("a", "Ann", 0.9)),
        (line(1975, "0,5"), ("a", "1975", 0.5)),
        (line({"text": " Ann", "start": "0", "end": 4.0, "type": 3}, "0.5"), ("a", " Ann", 0.5)),
        (b'{"triples": [["Ann", "knows", "Bo"]]}', ("p.jsonl#1", "Ann", None)),
        (line({"start": 0, "end": 2}).replace(b'""', b'"Cy knows"'), ("a", "Cy", 0.9)),
        (line({"text": "Ann", "id": 1.0}), ("a", "Ann", 0.9)),
        (line().replace(b"{", b'{"entities": "many", ', 1), ("a", "Ann", 0.9)),
        (line().replace(b"{", b'{"entities": ["Cy", {"word": 1}], ', 1), ("a", "Ann", 0.9)),
        (line().replace(b"{", b'{"entities": [{"text": "Cy", "id": 0}], ', 1), ("a", "Ann", 0.9)),
        (b"[" + line() + b"]", ("a", "Ann", 0.9)),
        (b'{"records": [' + line().strip() + b"]}", ("a", "Ann", 0.9)),
        (b'{"triples": []}\r' + line(id=None), ("p.jsonl#2", "Ann", 0.9)),
    ],
)
def test_a_record_reads_alike_in_a_small_file_and_a_large_one(
    content, expected, predictions, monkeypatch
):
    predictions.write_bytes(content)
    [row] = statements(predictions)
    assert (row[0], row[3], row[2]) == expected
    monkeypatch.setattr(reading, "SMALL_FILE_BYTES", 0)
    assert statements(predictions) == [row]


def test_parquet_gives_the_same_graph_as_json_lines(predictions):
    to_parquet(predictions, "p.parquet")
    assert nx.utils.graphs_equal(merge("p.parquet"), merge(predictions))


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        (line()[:40], "not valid JSON"),
        (b'{"id": "caf\xe9", "triples": []}', "not UTF-8"),
        (line("\ud800"), "surrogate"),
        (b"[1, 2]", 'list of "triples"'),
        (b'{"text": "Ann"}', 'list of "triples"'),
        (b'{"triples": "none"}', "should be a list"),
        (line(relation=""), '"relation"'),
        (line(None), '"subject" is missing'),
        (line(object={"text": ["Bo"]}), "should be a string"),
        (line({"text": "Ann", "type": []}), '"type" should be'),
        (line({"text": "Ann", "start": 0.5, "end": 3}), "whole number"),
        (line({"text": "Ann", "start": -1, "end": 3}), "whole numbers"),
        (line(score="high"), '"score"'),
        (line(score=float("nan")), '"score"'),
        (line(score=98), '"score"'),
    ],
)
def test_a_broken_line_is_named_with_its_cause(predictions, broken, cause, as_if_large):
    predictions.write_bytes(line() + b"\n" + broken + b"\n" + line())
    with pytest.raises(InputError, match=f"p.jsonl, line 3: .*{cause}"):
        merge(predictions)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("p.jsonl.gz", gzip.compress(line() + b"{"), "line 2"),
        ("p.jsonl.gz", gzip.compress(line() * 9)[:-12], "cannot be read"),
        ("p.jsonl.gz", line(), "cannot be read"),
        ("p.jsonl", line().decode().encode("utf-16"), "not UTF-8"),
        ("p.parquet", line(), "cannot be read as Parquet"),
    ],
    ids=["zipped", "cut", "not zipped", "utf-16", "not parquet"],
)
def test_a_broken_file_is_named(name, content, message, as_if_large):
    Path(name).write_bytes(content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        merge(name)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("missing.jsonl --out g.ttl", "no such file"),
        ("other --out g.ttl", "no file here ends in"),
        ("p.jsonl --out g.xml", "cannot tell which format"),
        ("p.jsonl --out g.ttl --format html", "the suffix means rdf"),
        ("p.jsonl --out g.ttl --min-score 90", "from 0 to 1"),
        ("p.jsonl --out g.ttl --min-score nan", "from 0 to 1"),
        ("p.jsonl --out g.ttl --memory 0", "gigabytes"),
        ("p.jsonl --out p.jsonl --format rdf", "would replace the input"),
        (". --out link.ttl", "would replace the input"),
        ("p.jsonl --out other/notes.txt --format neo4j", "is a file"),
        ("p.jsonl --out other --format rdf", "is a folder"),
        ("p.jsonl --out other --format neo4j", "holds other files"),
    ],
)
def test_mistakes_are_refused_and_lose_nothing(predictions, words, message, capsys):
    Path("other").mkdir()
    Path("other/notes.txt").write_text("mine")
    Path("link.ttl").symlink_to(predictions)
    assert main(["graph", *words.split(), "--overwrite"]) == 1
    assert message in capsys.readouterr().err
    assert (predictions.read_bytes(), contents(Path("other"))) == (line(), {"notes.txt": b"mine"})


@pytest.mark.parametrize("format", ["neo4j", "rdf"])
def test_an_interrupted_run_leaves_the_old_output_alone(predictions, format, monkeypatch):
    def write_then_stop(database, path, write=building._WRITERS[format]):
        write(database, path)
        raise KeyboardInterrupt

    build_graph(predictions, "g", format=format)
    before = contents(Path("g"))
    predictions.write_bytes(line("Cy"))
    monkeypatch.setitem(building._WRITERS, format, write_then_stop)
    with pytest.raises(KeyboardInterrupt):
        build_graph(predictions, "g", format=format, overwrite=True)
    assert contents(Path("g")) == before
    assert sorted(path.name for path in Path().iterdir()) == ["g", "p.jsonl"]


def test_the_command_imports_no_deep_learning_framework():
    command = [
        sys.executable,
        "-X",
        "importtime",
        Path(__file__).parents[2] / "run.py",
        "graph",
        "p.jsonl",
    ]
    result = subprocess.run(
        [*command, "--out", "g.html"], capture_output=True, text=True, check=True
    )
    imported = {row.split("|")[-1].strip() for row in result.stderr.splitlines()}
    assert "duckdb" in imported
    assert not imported & {"tensorflow", "keras"}
