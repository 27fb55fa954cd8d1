import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
from labelling.files import read_lines, triples_of, write_texts

from triplekit import InputError
from triplekit.cli.main import main
from triplekit.data.reading import read_labelled
from triplekit.labelling.job import label
from triplekit.ledger import Ledger

pytestmark = pytest.mark.usefixtures("folder")

HEADER = "subject,relation,object\n"
FACTS = HEADER + "Ann Lee,residence,Rome\nAnn Lee,employer,Yahoo! Inc\nTom,spouse,Eve\n"
ANN_IN_ROME = ("Ann Lee", "residence", "Rome")
COMMAND = ["label", "texts.jsonl", "--facts", "facts.csv", "--out", "labels.jsonl"]


def labelled(*texts, facts=FACTS, aliases=None):
    write_texts(*texts)
    Path("facts.csv").write_text(facts, encoding="utf-8", newline="")
    flags = []
    if aliases:
        Path("aliases.csv").write_text(f"alias,name\n{aliases}", encoding="utf-8")
        flags = ["--aliases", "aliases.csv"]
    assert main([*COMMAND, *flags]) == 0
    return read_lines()


def test_each_text_gives_a_partial_record_with_all_its_known_names():
    first, second = labelled("Ann Lee met Tom in Rome.", "Nobody came.")
    assert triples_of(first) == [ANN_IN_ROME]
    assert [entity["text"] for entity in first["entities"]] == ["Ann Lee", "Tom", "Rome"]
    assert first["partial"]
    assert second == {"id": 1, "text": "Nobody came.", "partial": True, "triples": []}

    ledger = Ledger()
    record, _ = read_labelled("labels.jsonl", ledger)
    assert record.partial and len(record.entities) == 3
    assert not ledger.summary()


def test_a_fact_needs_both_names_in_one_sentence():
    apart, twice = labelled(
        "Ann Lee left. Rome is hot.", "Rome is where Ann Lee is. It rains. Ann Lee likes Rome."
    )
    assert triples_of(apart) == []
    assert [triple["object"]["start"] for triple in twice["triples"]] == [0, 50]


def test_a_fact_goes_on_the_closest_mentions():
    (record,) = labelled("Rome, they all said, is home to Ann Lee of Rome")
    assert [triple["object"]["start"] for triple in record["triples"]] == [43]


@pytest.mark.parametrize(
    ("text", "triple"),
    [
        ("Yahoo! Inc hired Ann Lee.", ("Ann Lee", "employer", "Yahoo! Inc")),
        ("Ann\nLee lives in Rome.", ("Ann\nLee", "residence", "Rome")),
    ],
)
def test_no_sentence_ends_inside_a_name(text, triple):
    assert triples_of(labelled(text)[0]) == [triple]


def test_chinese():
    facts = HEADER + "张三,居住地,北京\n张三,母校,北京大学\n"
    (record,) = labelled("张三毕业于北京大学。北京很大。", facts=facts)
    assert triples_of(record) == [("张三", "母校", "北京大学")]


def test_one_pair_may_have_several_relations_and_a_repeated_fact_counts_once():
    facts = HEADER + "Tom,spouse,Eve\nTom,boss,Eve\nEve,spouse,Tom\nTom,spouse,Eve\nTom,is,Tom\n"
    (record,) = labelled("Tom and Eve", facts=facts)
    assert triples_of(record) == [
        ("Tom", "boss", "Eve"),
        ("Tom", "spouse", "Eve"),
        ("Eve", "spouse", "Tom"),
    ]


def test_aliases_work_in_the_texts_and_in_the_table():
    (record,) = labelled(
        "Annie lives in Rome. Ann Lee is well.",
        facts=HEADER + "Ann Lee,residence,Roma\n",
        aliases="Annie,Ann Lee\nRoma,Rome\n",
    )
    assert triples_of(record) == [("Annie", "residence", "Rome")]
    assert [entity["id"] for entity in record["entities"]] == ["Ann Lee", "Rome", "Ann Lee"]


def test_an_alias_of_an_alias_and_a_circle():
    (record,) = labelled(
        "Annie lives in Roma.",
        aliases="Annie,Ann\nAnn,Ann Lee\nAnn Lee,Ann Lee\nRoma,Rome\nRome,Roma\n",
    )
    assert triples_of(record) == [("Annie", "residence", "Roma")]


def test_a_text_stays_tokenized_only_if_its_names_are_whole_tokens():
    texts = ["Tom met Eve", "Tom met Eve."]
    lines = [json.dumps({"text": text, "tokenized": True, "pages": [0, 4]}) for text in texts]
    Path("texts.jsonl").write_text("\n".join(lines))
    Path("facts.csv").write_text(FACTS)
    assert label("texts.jsonl", "labels.jsonl", facts="facts.csv").triples == 2
    assert [record.get("tokenized") for record in read_lines()] == [True, None]
    assert read_lines()[0]["pages"] == [0, 4]


def test_the_report_counts_relations_and_names_the_facts_that_matched_nothing(capsys):
    write_texts("Ann Lee is in Rome.", "Tom left. Eve came.", "Rome has Ann Lee.")
    Path("facts.csv").write_text(FACTS + "Bo,boss,Eve\nBo,boss,Al\n")
    assert main([*COMMAND, "--unmatched", "unmatched.jsonl"]) == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert {"residence 2", "spouse 0", "Facts that matched nothing: 4 of 5"} <= set(lines)
    assert "(Tom, spouse, Eve): the names never share a sentence" in lines
    assert [(fact["object"], fact["reason"]) for fact in read_lines("unmatched.jsonl")] == [
        ("Yahoo! Inc", "the object was not found"),
        ("Eve", "the names never share a sentence"),
        ("Eve", "the subject was not found"),
        ("Al", "neither name was found"),
    ]


@pytest.mark.parametrize(
    "facts",
    [
        "\ufeffSubject;Relation;Object\r\nAnn Lee;residence;Rome\r\n\r\n",
        "object\tsource\trelation\tsubject\nRome \tx\tresidence\t Ann Lee",
        'Known facts\n\n"subject","relation","object"\n"Ann Lee","residence","Rome"\n',
    ],
)
def test_tables_as_people_save_them(facts):
    assert triples_of(labelled("Ann Lee is in Rome.", facts=facts)[0]) == [ANN_IN_ROME]


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ("Ann,residence,Rome\n", "columns subject, relation and object"),
        (HEADER, "holds no fact"),
        (HEADER + "Ann,,Rome\n", "line 2: the relation is empty"),
        (HEADER + "Ann,residence,Paris, Texas\n", "line 2: the row has 4 cells"),
        (HEADER + f"Ann,residence,{'x' * 1001}\n", "line 2: the object is longer"),
        ("subject,relation,object,Object\na,b,c,d\n", "is there twice"),
    ],
)
def test_a_bad_table_is_refused_and_nothing_is_written(facts, message, folder):
    write_texts("Ann is in Rome.")
    Path("facts.csv").write_text(facts)
    with pytest.raises(InputError, match=f"facts.csv.*{message}"):
        label("texts.jsonl", "labels.jsonl", facts="facts.csv")
    assert sorted(path.name for path in folder.iterdir()) == ["facts.csv", "texts.jsonl"]


def test_the_rule_for_outputs():
    labelled("Ann Lee is in Rome.")
    write_texts("Tom and Eve")
    refusals = {"labels.jsonl": "exists already", "texts.jsonl": "the input", "a.csv": "not .csv"}
    for out, message in refusals.items():
        with pytest.raises(InputError, match=message):
            label("texts.jsonl", out, facts="facts.csv")
    with pytest.raises(InputError, match="a file of its own"):
        label("texts.jsonl", "b.jsonl", facts="facts.csv", unmatched="b.jsonl")
    assert triples_of(read_lines()[0]) == [ANN_IN_ROME]

    label("texts.jsonl", "labels.jsonl", facts="facts.csv", overwrite=True)
    assert triples_of(read_lines()[0]) == [("Tom", "spouse", "Eve")]
    label("texts.jsonl", "labels.jsonl.gz", facts="facts.csv")
    assert (
        gzip.decompress(Path("labels.jsonl.gz").read_bytes()) == Path("labels.jsonl").read_bytes()
    )


def test_standard_output_holds_only_records(capsys):
    expected = labelled("Ann Lee is in Rome.")
    capsys.readouterr()
    assert main([*COMMAND[:-1], "-"]) == 0
    assert [json.loads(capsys.readouterr().out)] == expected


def test_the_jobs_own_files_may_lie_among_the_texts():
    Path("a.txt").write_text("Ann Lee is in Rome.")
    Path("facts.csv").write_text(FACTS)
    for _ in range(2):
        report = label(".", "labels.jsonl", facts="facts.csv", overwrite=True)
        assert report.rejected == 0
        assert [record["id"] for record in read_lines()] == ["a.txt"]


@pytest.mark.parametrize("option", ["out", "unmatched"])
def test_no_output_replaces_a_text_in_a_folder(option):
    write_texts("Tom and Eve")
    Path("a.txt").write_text("Ann Lee is in Rome.")
    Path("facts.csv").write_text(FACTS)
    outputs = {"out": "labels.jsonl", option: "texts.jsonl"}
    with pytest.raises(InputError, match="would replace the input"):
        label(".", facts="facts.csv", overwrite=True, **outputs)


def test_a_bad_record_is_a_reject():
    Path("texts.jsonl").write_text('{"text": "Tom and Eve"}\n{"text":\n')
    Path("facts.csv").write_text(FACTS)
    assert main(COMMAND) == 3
    assert len(read_lines()) == 1
    assert [each["place"] for each in read_lines("labels.rejects.jsonl")] == ["texts.jsonl, line 2"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "either --facts"),
        (["--facts", "f.csv", "--llm", "m"], "either --facts"),
        (["--facts", "f.csv"], "f.csv: there is no such file"),
        (["--facts", "f.csv", "--schema", "s.json"], "--schema applies to --llm"),
        (["--llm", "m", "--aliases", "a.csv"], "--aliases applies to --facts"),
        (["--llm", "m", "--schema", "s.json"], "no default address"),
    ],
)
def test_flags_that_do_not_go_together(flags, message, capsys):
    write_texts("Tom and Eve")
    assert main(["label", "texts.jsonl", "--out", "labels.jsonl", *flags]) == 1
    assert message in capsys.readouterr().err


def test_no_framework_and_no_client_is_imported():
    write_texts("Tom and Eve")
    Path("facts.csv").write_text(FACTS)
    run = Path(__file__).parents[2] / "run.py"
    command = [sys.executable, "-X", "importtime", run, *COMMAND]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "triplekit.labelling.distant" in imported
    assert not imported & {"tensorflow", "keras", "openai"}
