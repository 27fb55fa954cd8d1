import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from triplekit.cli.main import main

TRIPLES = [["Ann", "<lives & works>", "Rome"], ["Ann", "knows", "Bob"], ["Ann", "likes", ""]]


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.json").write_text(json.dumps([{"text": "Ann lives in Rome.", "triple_list": TRIPLES}]))


def convert(line):
    return main(["convert", *line.split()])


def test_offsets_are_filled_and_the_report_stays_out_of_the_data(capsys):
    assert convert("in.json --out -") == 0
    output, errors = capsys.readouterr()
    placed, unplaced = json.loads(output)["triples"]
    assert (placed["object"], unplaced["object"]) == (
        {"text": "Rome", "start": 13, "end": 17},
        {"text": "Bob"},
    )
    assert "3 triples: 2 written, 1 lost" in errors and "written without offsets" in errors


def test_every_loss_can_be_listed(capsys):
    assert convert("in.json --out out.jsonl --to doccano --ledger lost.jsonl") == 0
    assert "3 triples: 1 written, 2 lost" in capsys.readouterr().out
    entries = [json.loads(line) for line in Path("lost.jsonl").read_text().splitlines()]
    assert [entry["detail"] for entry in entries] == ["(Ann, likes, ?)", "(Ann, knows, Bob)"]
    assert {entry["place"] for entry in entries} == {"in.json, line 1, record 1"}


def test_the_labeling_config_names_each_relation():
    assert convert("in.json --out tasks.json --to label-studio --labeling-config setup.xml") == 0
    assert [tag.get("value") for tag in ElementTree.parse("setup.xml").iter("Relation")] == [
        "<lives & works>",
        "knows",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "in.json --to casrel --out ./in.json",
        "in.json --to casrel --out link.json",
        ". --to casrel --out in.json",
        "in.json --out out.jsonl --ledger in.json",
        "in.json --out out.jsonl --ledger out.jsonl",
        "in.json --out .",
    ],
)
def test_nothing_is_clobbered(line, capsys):
    before = Path("in.json").read_bytes()
    Path("link.json").symlink_to("in.json")
    assert convert(f"{line} --overwrite") == 1
    assert "error:" in capsys.readouterr().err
    assert Path("in.json").read_bytes() == before and not Path("out.jsonl").exists()


@pytest.mark.parametrize("name", ["out.jsonl", "lost.jsonl", "setup.xml"])
def test_each_output_is_replaced_only_when_asked_and_stays_private(name, capsys):
    line = "in.json --out out.jsonl --ledger lost.jsonl --labeling-config setup.xml"
    Path(name).write_text("mine")
    Path(name).chmod(0o600)
    assert convert(line) == 1
    assert f"{name}: it exists already" in capsys.readouterr().err
    assert {path.name for path in Path().iterdir()} == {"in.json", name}
    assert Path(name).read_text() == "mine"

    assert convert(f"{line} --overwrite") == 0
    assert Path(name).read_text() != "mine"
    assert Path(name).stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("flags", "suffix"),
    [
        ("--out x.csv", ".jsonl"),
        ("--out x.CSV.gz", ".jsonl"),
        ("--out x.parquet", ".jsonl"),
        ("--out x.xlsx", ".jsonl"),
        ("--out x.json", ".jsonl"),
        ("--out x.jsonl.zip", ".jsonl"),
        ("--out x.jsonl --to label-studio", ".json"),
        ("--out x.jsonl --ledger lost.csv", ".jsonl"),
        ("--out x.jsonl --labeling-config setup.json", ".xml"),
    ],
)
def test_a_suffix_that_would_be_untrue_is_refused(flags, suffix, capsys):
    assert convert(f"in.json {flags}") == 1
    assert f"End its name in {suffix}" in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("in.json")]


def test_data_without_triples_needs_a_flag():
    Path("in.json").write_text('{"text": "Nothing.", "triples": []}')
    assert convert("in.json --out out.jsonl") == 1
    assert convert("in.json --out out.jsonl --allow-no-triples") == 0


def test_no_framework_is_imported():
    program = (
        f"import sys; sys.path[:0] = {sys.path!r}; from triplekit.cli.main import main;"
        "main(['convert', 'in.json', '--out', 'out.jsonl']);"
        "print({'tensorflow', 'keras'} & set(sys.modules))"
    )
    assert subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True
    ).stdout.endswith("set()\n")


@pytest.mark.parametrize("name", ["lives\x0bin", "in\x00", "\ufffe"])
def test_a_name_that_xml_cannot_hold_is_refused_and_nothing_is_written(name, capsys):
    Path("in.json").write_text(json.dumps({"text": "A B", "triple_list": [["A", name, "B"]]}))
    assert convert("in.json --out tasks.json --to label-studio --labeling-config setup.xml") == 1
    assert f"in.json, line 1: the name {name!r} holds a control" in capsys.readouterr().err
    assert list(Path().iterdir()) == [Path("in.json")]


def test_the_report_tells_lost_triples_from_lost_entities_and_details(capsys):
    triple = {"subject": {"text": "A", "type": "X"}, "relation": "r", "object": "B", "score": 1}
    Path("in.json").write_text(
        json.dumps({"text": "A B C", "triples": [triple], "entities": ["C"]})
    )
    assert convert("in.json --out out.json --to casrel") == 0
    expected = "1 written, 0 lost. 1 entities lost. 2 offsets, types, ids or scores lost."
    assert expected in capsys.readouterr().out
