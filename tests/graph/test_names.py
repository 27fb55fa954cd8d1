"""Which mentions become one node."""

import json
import os
import re
import runpy
from collections import defaultdict
from pathlib import Path

import networkx as nx
import pytest

from triplekit.cli.main import main
from triplekit.data.reading import read_labelled
from triplekit.errors import InputError
from triplekit.graph.building import build_graph
from triplekit.graph.merging import merged_graph
from triplekit.ledger import Ledger

ROOT = Path(__file__).parents[2]
MENTION = re.compile(r"\[(?P<text>[^\]|]+)\|(?P<node>\w)(?: (?P<type>[A-Z]+))?(?: #(?P<id>\d))?\]")

# [text|node TYPE #id]. Mentions with the same letter must be one node, and others must not. "//"
# separates documents.
CASES = {
    "spellings": "[Coca-Cola|a] // [Coca Cola|a] // [Coca – Cola|a] // [the COCA\u2011COLA|a]",
    "periods": "[U.S.|a] // [US|a] // [Acme, Inc.|b] // [Acme Inc|b] // [3.5|c] // [35|d]",
    "signs count": "[C|a] [C++|b] [C#|c] [-5|d] [5|e] [.NET|f] [NET|g] [.|h] [\u200b|i] [the|j]",
    "from a PDF": "[Paciﬁc Oﬃce|a] // [Pacific Of\u00ad\nfice|a] // [ＩＢＭ|b] // [IBM|b]",
    "wrapped": "[东京\n大学|a] // [东京大学|a] // [Dahl & Sons|b] // [“Dahl and Sons”|b]",
    "accents": "[José Luís|a] is [Jose Luis|a] // [Peña|b] // [Pena|c]",
    "surname": "[Ida Holm|a PER] won. [Holm|a PER], or [Dr. Holm|a PER], smiled at [Ida|a PER].",
    "headline": "[Lund|a PER] wins. The prize went to [Eva Lund|a PER].",
    "particles": "[Naomi van As|a PER] scored, and [Van As|a PER] left.",
    "initials": "[Newell Convers Wyeth|a PER] is [N. C. Wyeth|a PER] and [Wyeth|a PER].",
    "namesakes": "[Ann Berg|a PER] wed [Per Berg|b PER]. [Berg|c PER] left.",
    "namesake named later": "[Liv Moe|a PER] spoke. [Moe|a PER] thanked [Jon Moe|b PER].",
    "father and son": "[Tom Reed|a PER] and [Tom Reed Jr.|b PER]",
    "spouses": "[Kim Dahl|a PER] came with [Mr Dahl|b PER] and [Mrs Dahl|c PER].",
    "offices": "[Sen. Robert Kennedy|a PER] wrote to [President Kennedy|b PER].",
    "surnames across documents": "[Marie Curie|a PER], [Curie|a PER] // "
    "[Pierre Curie|b PER], [Curie|b PER] // [Curie|c PER] // [Curie|d PER] // [Marie Curie|a PER]",
    "one name": "[Plato|a PER] // [Plato|a PER] // [Mr Oak|b PER] // [Mr Oak|c PER]",
    "a title shows a person": "[Mrs Yew|a] // [Mrs Yew|b]",
    "types": "[Al Ford|a PER] left [Ford Motor|b ORG]. [Ford|a PER] misses [Ford|b ORG].",
    "places": "[New Mexico|a LOC], [Mexico City|b LOC] and [Mexico|c LOC]",
    "no types": "[Una Vik|a] and [Vik|a] saw [New Guinea|b], [Guinea|c], [Akron, Ohio|d], [Ohio|e]",
    "a country": "[the United States of America|a LOC], [United States|a LOC], [U.S.|a LOC], "
    "[USA|a LOC], [the US|a LOC] and [U.S.A.|a LOC]",
    "acronyms": "[Bank of New Haven|a ORG] is big. [BNH|a ORG] grew. // [BNH|b ORG]",
    "an acronym of two": "[Acme Bus Co|a ORG] met [Alpine Ball Club|b ORG]. [ABC|c ORG] won.",
    "defined": "[Eurasian Economic Union|a ORG] ([EAEU|a MISC]) and "
    "[Tidal Inc|b ORG] ([NYSE|c ORG])",
    "not defined": "[Sara Appel|a PER] ([SAP|b ORG]) of [Calgary|c LOC] ([CA|d LOC])",
    "also known as": "[Lenor|a], also known as [Downy|a], sells. [Eli|b] called [Max|c].",
    "no alias": "[Leeds|a LOC] ([England|b LOC]), known as [Yorkshire|c LOC]'s heart, is not in "
    "[Niger|d LOC] or [Nigeria|e LOC].",
    "translation": "[Great Belt|a LOC] ([Danish|b MISC]: [Storebælt|a LOC]) is wide.",
    "firms": "[Tidewell Foods|a ORG] grew, said [Tidewell|a ORG]. // "
    "[Sony|b ORG] owns [Sony Music|c ORG].",
    "legal forms": "[Oakline Tea Ltd|a ORG] or [Oakline Tea|a ORG] // [Oakline Tea|a ORG] // "
    "[Elm Inc|b ORG], [Elm GmbH|c ORG] and [Elm|d ORG]",
    "dates": "[3 May 2011|a DATE], [May 2011|b DATE] and [2011|c DATE]",
    "ids": "[Mark Twain|a PER #1], [Clemens|a PER #1] and [the old writer|a #1] // "
    "[Mark Twain|a PER #2] and [Bret Harte|b PER #1]",
    "namesakes with ids": "[Jo Park|a PER #1], [Jo Park|b PER #2] and [Park|c PER #3]",
}


def mention_of(marked, start):
    entity = {"text": marked["text"], "start": start, "end": start + len(marked["text"])}
    return entity | {"type": marked["type"], "id": marked["id"]}


@pytest.fixture(scope="module")
def groups(tmp_path_factory):
    """For each case, the pairs of an expected node and the one that came."""
    path = tmp_path_factory.mktemp("names") / "cases.jsonl"
    with path.open("w") as file:
        for case, documents in CASES.items():
            for number, document in enumerate(documents.split(" // ")):
                triples = []
                for marked in MENTION.finditer(document):
                    start = len(MENTION.sub(r"\g<text>", document[: marked.start()]))
                    mention = mention_of(marked, start)
                    relation = f"{case}/{marked['node']}"
                    triples.append({"subject": mention, "relation": relation, "object": mention})
                text = MENTION.sub(r"\g<text>", document)
                record = {"id": f"{case} {number}", "text": text, "triples": triples}
                print(json.dumps(record), file=file)
    found = defaultdict(set)
    with merged_graph({path.name: path}) as database:
        for relation, node in database.execute("SELECT relation, source FROM edges").fetchall():
            case, expected = relation.split("/")
            found[case].add((expected, node))
    return found


@pytest.mark.parametrize("case", CASES)
def test_one_thing_is_one_node(case, groups):
    expected = [node for node, _ in sorted(groups[case])]
    assert expected == sorted({marked["node"] for marked in MENTION.finditer(CASES[case])})
    assert len({node for _, node in groups[case]}) == len(expected), sorted(groups[case])


@pytest.fixture
def save(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def save(*documents, **keys):
        with Path("p.jsonl").open("w") as file:
            for triples in documents:
                print(json.dumps({"triples": triples, **keys}), file=file)

    return save


def graph(*flags):
    assert main(["graph", "p.jsonl", "--out", "g.graphml", "--overwrite", *flags]) == 0
    return nx.read_graphml("g.graphml")


def aliases(graph):
    return {node["name"]: json.loads(node["aliases"]) for node in graph.nodes.values()}


def test_one_fact_in_six_spellings_is_one_edge_unless_merging_is_off(save):
    firms = ["O’Neill Ltd", "the O'Neill Ltd", "O'Nei\xadll Ltd", "O'Neill Ltd\u200b"]
    firms += ["O'Neill\nLtd", "O'Neill Ltd"]
    save(*([["Ida Holm", "employer", firm]] for firm in firms), [["Holm", "is", "Holm"]])
    merged = graph("--relation", "employer")
    assert aliases(merged) == {"Ida Holm": [], "O'Neill Ltd": sorted(firms[:5])}
    assert [count for *_, count in merged.edges(data="count")] == [6]
    assert len(graph("--no-merge", "--relation", "employer")) == 6


def test_a_mention_in_no_triple_gives_the_full_name(save):
    save([["Holm", "lives in", "Oslo"]], entities=["Ida Holm", "Bergen", {"other": "tool"}])
    assert aliases(graph()) == {"Ida Holm": ["Holm"], "Oslo": []}
    assert aliases(graph("--no-merge")) == {"Holm": [], "Oslo": []}


def test_two_names_that_a_triple_relates_are_two_things(save):
    save([["Bell Canada", "country", "Canada"]])
    assert aliases(graph()) == {"Bell Canada": [], "Canada": []}


def test_the_users_table_comes_before_types_and_rules(save):
    def fact(text, type):
        return {"subject": {"text": text, "type": type}, "relation": "in", "object": "Oslo"}

    Path("a.csv").write_text(
        "alias,name\nbig blue,I.B.M. Corp\nIBM Corp,IBM\nHolm,Ida Holm\nUnused,IBM\nX,Y\n"
    )
    save(
        [fact("Big Blue", "MISC"), fact("ibm", "ORG"), fact("IBM Corp.", "ORG")],
        [fact("Per Holm", "PER"), fact("Holm", "PER")],
        [fact("Holm", "PER")],
    )
    merged = graph("--aliases", "a.csv")
    assert {(n["name"], n.get("type"), n["mentions"]) for n in merged.nodes.values()} == {
        ("IBM", "ORG", 3),
        ("Ida Holm", "PER", 2),
        ("Per Holm", "PER", 1),
        ("Oslo", None, 6),
    }
    assert {"Big Blue", "Unused", "ibm"} <= set(aliases(merged)["IBM"])
    chosen = graph("--aliases", "a.csv", "--entity", "unused")
    assert aliases(chosen).keys() == {"IBM", "Oslo"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [("A,B\nB,C\nC,A", "one of its own aliases"), ("US,America\nU.S.,Us Weekly", "of both")],
)
def test_a_table_that_contradicts_itself_is_refused(save, rows, message):
    save([])
    Path("a.csv").write_text(f"alias,name\n{rows}\n")
    with pytest.raises(InputError, match=f"a.csv: .*{message}"):
        build_graph("p.jsonl", "g.ttl", aliases="a.csv")


def test_a_filtered_graph_is_merged_as_the_whole_one_is(save):
    save(
        [["Ida Holm", "born in", "Oslo"], ["Holm", "employer", "Acme"]],
        [["Bo", "knows", "IDA HOLM"], ["Bo", "employer", "Acme"], ["Cy", "employer", "Elm"]],
    )
    part = graph("--entity", "holm", "--entity", "Elm", "--relation", "employer")
    names = nx.relabel_nodes(part, dict(part.nodes(data="name")))
    assert sorted(names.edges()) == [("Cy", "Elm"), ("Ida Holm", "Acme")]
    assert part.graph["filter"] == (
        'Filtered by --entity "holm" --entity "Elm" --relation "employer": 2 of 5 triples.'
    )


@pytest.mark.parametrize(
    ("option", "message"),
    [({"entity": "Ida Holn"}, 'nearest are "Ida Holm"'), ({"relation": "Born"}, '"born in"')],
)
def test_an_unknown_name_is_refused_with_the_nearest(save, option, message):
    save([["Ida Holm", "born in", "Oslo"]])
    with pytest.raises(InputError, match=message):
        build_graph("p.jsonl", "g.ttl", **option)
    assert not Path("g.ttl").exists()


def test_merging_keeps_its_accuracy_on_the_documents_it_was_tuned_on():
    path = Path(os.environ.get("TRIPLEKIT_DATA", ""), "redocred_sample/train_revised.json")
    if not path.exists():
        pytest.skip("needs TRIPLEKIT_DATA")
    benchmark = runpy.run_path(ROOT / "benchmarks/graph_aliases.py")
    records = read_labelled(path, Ledger(lambda entry: None))
    pairs = benchmark["count_pairs"](records, benchmark["find_nodes"](records, typed=True))
    assert pairs["correct"].total() / pairs["merged"].total() > 0.85
    assert pairs["correct"].total() / pairs["gold"].total() > 0.5
