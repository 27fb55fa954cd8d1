import bz2
import gzip
import json
import lzma
import os
from pathlib import Path

import pytest

from triplekit.data import sources
from triplekit.data.reading import read_labelled, stream_labelled
from triplekit.errors import InputError
from triplekit.records import Entity, Record, Triple

RECORDS = [
    Record("Zoë, of Köln; sings.", (Triple(Entity("Zoë"), "from", Entity("Köln")),)),
    Record('Bob said "hi" in 1975.', (Triple(Entity("Bob"), "when", Entity("1975")),)),
]
ITEMS = [record.to_json() for record in RECORDS]
LINE = json.dumps(ITEMS[0], ensure_ascii=False) + "\n"
LINES = LINE + json.dumps(ITEMS[1]) + "\n"
HEADER = "text,subject,relation,object\n"
ROWS = ['"Zoë, of Köln; sings.",Zoë,from,Köln\n', '"Bob said ""hi"" in 1975.",Bob,when,1975\n']
TABLE = HEADER + "".join(ROWS)


@pytest.mark.parametrize(
    "content", [LINES, json.dumps(ITEMS, indent=2), TABLE], ids=["lines", "array", "table"]
)
@pytest.mark.parametrize(
    "change",
    [
        lambda text: "\ufeff" + text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text.replace("\n", "\n \n"),
        lambda text: text.strip(),
    ],
    ids=["bom", "crlf", "cr", "blank lines", "no final newline"],
)
def test_the_way_a_file_was_saved_changes_nothing(content, change, read):
    assert read(change(content), "data") == RECORDS


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ITEMS),
        json.dumps({"records": ITEMS}, indent=1),
        "".join(json.dumps(item, indent=2) for item in ITEMS),
        LINES.replace("\n", "\n\ufeff", 1),
        LINES.replace('"triples": [', '"triples": [\n  '),
        LINES.replace('"1975"}', "1975}"),
        'text;subject;relation;object\n"Zoë, of Köln; sings.";Zoë;from;Köln\nBob said "hi" in 1975.;Bob;when;1975',
        "Tail\tHead\tPredicate\tSentence\nKöln\tZoë\tfrom\tZoë, of Köln; sings.\n"
        '1975\tBob\twhen\tBob said "hi" in 1975.',
        " TEXT , Subject,Relation ,OBJECT\n" + "".join(ROWS),
        "sep=,\nOur labels,,,\nExported,today\n\n" + TABLE + ",,,\n",
        HEADER + ROWS[0] + HEADER + ROWS[1],
    ],
)
def test_layouts_that_give_the_same_records(content, read):
    assert read(content, "data") == RECORDS


def test_an_unquoted_tsv_may_open_a_text_with_a_quote(read):
    rows = ['"Hi, said Al\tAl\tsays\tHi', '"Yo" said Jo\tJo\tsays\tYo']
    records = read("\n".join([HEADER.strip().replace(",", "\t"), *rows]), "a.tsv")
    assert [record.text for record in records] == ['"Hi, said Al', '"Yo" said Jo']


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files(suffix, module, read):
    packed = module.compress(LINES.encode())
    assert read(packed, f"a.jsonl.{suffix}") == RECORDS
    for damaged in (packed[:-9], LINES):
        with pytest.raises(InputError, match="cannot be read"):
            read(damaged, f"a.jsonl.{suffix}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", " \n", "a.jsonl: it is empty"),
        ("a.json", "[]", "a.json: there is no usable triple"),
        (
            "a.jsonl",
            [{"text": "a", "triple_list": [["a", "r", ""]]}],
            "no usable triple.\n1 lost: an entity is empty",
        ),
        ("a.jsonl", LINE + '\n{"text": "a', "line 3: this is not valid JSON"),
        ("a.jsonl", '{"text": "a",\n' + LINE, "line 1: this is not valid JSON"),
        ("a.json", f"[\n{LINE}{LINE}]", "line 3: this is not valid JSON"),
        ("a.json", f"[\n{LINE},", "line 3: this is not valid JSON"),
        ("a.json", f"[\n{LINE},\n7]", "line 4, record 2: a record should be a JSON object"),
        ("a.json", "[" * 100_000, "nested too deeply"),
        (
            "a.jsonl",
            [{"text": "a", "triple_list": [["a", "r"]]}],
            'line 1: "triple_list" should be a list of',
        ),
        (
            "a.jsonl",
            [{"text": "a", "triples": [{"subject": "a", "object": "a"}]}],
            '"relation" is missing',
        ),
        (
            "a.jsonl",
            [{"text": "a", "tripples": [["a", "r", "a"]]}],
            "line 1: no known format .*tripples",
        ),
        ("a.jsonl", [{"text": "a\ud83d", "triples": []}], "line 1: .*lone surrogate"),
        ("a.jsonl", LINES.encode("utf-16"), "line 1: .*Save it as UTF-8"),
        ("a.jsonl", LINES.encode("utf-16-le"), "line 1: .*Save it as UTF-8"),
        ("a.json", f"[\n{LINE}]".encode("cp1252"), "line 2: .*Save it as UTF-8"),
        ("a.csv", TABLE.encode("cp1252"), "line 2: .*Save it as UTF-8"),
        ("a.csv", HEADER + "Al, too, met Jo,Al,met,Jo", "line 2: the row has 6 cells"),
        ("a.csv", HEADER + "Al met Jo,Al,met", "line 2: the row has 3 cells"),
        ("a.csv", HEADER + '"Al met Jo,Al,met,Jo\n' + ROWS[0], "line 2: .*Close each quoted cell"),
        ("a.csv", HEADER + ROWS[0] + ",Al,met,Jo", 'line 3: the "text" cell is empty'),
        (
            "a.csv",
            "text,head,head start,rel,tail\nAl,Al,1.000,r,Al",
            "line 2: .*without separators",
        ),
        ("a.csv", "text,subject,object\n", 'no column "relation"'),
        ("a.csv", "text,text,subject,relation,object\n", 'two columns are called "text"'),
        ("a.txt", "Only prose.", "no known format"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_file_gets_a_message_with_place_and_cause(name, content, message, save, ledger):
    with pytest.raises(InputError, match=message) as caught:
        read_labelled(save(content, name), ledger)
    assert name in str(caught.value)


@pytest.mark.parametrize("content", [LINES, json.dumps(ITEMS, indent=2)], ids=["lines", "array"])
def test_a_record_past_the_limit_is_refused(content, read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_CHARACTERS", 50)
    with pytest.raises(InputError, match="line [12]: .*limit of 50"):
        read(content)


def test_repeats_scores_and_strings_that_are_not_in_the_text_stay(read):
    triple = Triple(Entity("Cancún"), "in", Entity("Mexico"), 0.5)
    record = Record("Cancun, Mexico", (triple, triple), id=0)
    assert read([record.to_json()]) == [record]


def test_a_record_without_labels_is_reported(read, ledger):
    assert read([ITEMS[0], {"text": "Nothing."}]) == [RECORDS[0], Record("Nothing.")]
    assert ledger.entries[0].place.endswith("line 2")


def test_a_folder_of_files_in_several_formats(save, ledger, tmp_path, caplog):
    save(TABLE, "a.csv"), save(LINES, "more/train.txt"), save("Notes", "README.md")
    save('[{"0": "from"}]', "rel2id.json"), save("{", ".hidden.json")
    assert read_labelled(tmp_path, ledger) == RECORDS * 2
    assert "README.md" in caplog.text and "rel2id" not in caplog.text


def test_a_missing_path_and_an_empty_folder(ledger, tmp_path):
    with pytest.raises(InputError, match="no such file"):
        stream_labelled(tmp_path / "absent", ledger)
    with pytest.raises(InputError, match="no labelled file"):
        read_labelled(tmp_path, ledger)


def test_standard_input_is_read_lazily(pipe, ledger):
    pipe(LINE + "broken")
    records = stream_labelled("-", ledger)
    assert next(records).place == "standard input, line 1"
    with pytest.raises(InputError, match="line 2"):
        next(records)


@pytest.mark.parametrize(
    ("name", "texts", "triples"),
    [
        ("webnlg_star/test_triples.json", 703, 1591),
        ("nyt/test_triples.json", 5000, 8120),
        ("conll04/test.json", 288, 422),
    ],
)
def test_benchmarks_have_their_published_sizes(name, texts, triples, ledger):
    if (
        "TRIPLEKIT_DATA" not in os.environ
        or not (path := Path(os.environ["TRIPLEKIT_DATA"], name)).exists()
    ):
        pytest.skip("needs the corpus under TRIPLEKIT_DATA")
    records = read_labelled(path, ledger)
    assert (len(records), sum(len(record.triples) for record in records), ledger.entries) == (
        texts,
        triples,
        [],
    )
