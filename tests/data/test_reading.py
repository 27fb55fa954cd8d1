import bz2
import gzip
import json
import lzma
import os
from compression import zstd
from pathlib import Path

import duckdb
import pytest

from triplekit.data import json_items, sources
from triplekit.data.reading import read_labelled, stream_labelled
from triplekit.errors import InputError
from triplekit.records import Entity, Record, Triple
from triplekit.text.mentions import locate

RECORDS = [
    Record("Zoë, of Köln; sings.", (Triple(Entity("Zoë"), "from", Entity("Köln")),)),
    Record('Bob said "hi" in 1975.', (Triple(Entity("Bob"), "when", Entity("1975")),)),
]
ITEMS = [record.to_json() for record in RECORDS]
LINE = json.dumps(ITEMS[0], ensure_ascii=False) + "\n"
LINES = LINE + json.dumps(ITEMS[1]) + "\n"
SUBJECT = {"subject": "met", "relation": "r"}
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
        'text;subject;relation;object\n"Zoë, of Köln; sings.";Zoë;from;Köln\n'
        'Bob said "hi" in 1975.;Bob;when;1975',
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


@pytest.mark.parametrize(
    ("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma), ("zst", zstd)]
)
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
        ("a.json", f"[\n{LINE}]".encode("cp1252"), "line 2, record 1: .*Save it as UTF-8"),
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
        ("a.csv", "body,abstract,subject,relation,object\n", 'whether "body" or "abstract"'),
        ("a.csv", "text,head,e1,relation,object\n", '"head" or "e1" holds the subject'),
        ("a.jsonl", [{"text": "a", "triples": [], "partial": "maybe"}], "true or false"),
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
    with pytest.raises(InputError, match="line [12].*limit of 50"):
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
        read_labelled(tmp_path / "absent", ledger)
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
        ("redocred_sample/test_revised.json", 500, 17448),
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


def test_the_limit_is_on_a_record_and_not_on_an_array_in_one_line(read, monkeypatch):
    monkeypatch.setattr(sources, "MAX_CHARACTERS", 1000)
    monkeypatch.setattr(json_items, "_BLOCK", 300)
    assert read(json.dumps(ITEMS * 500), "a.json") == RECORDS * 500


@pytest.mark.parametrize("block", range(1, 24))
def test_an_array_reads_as_json_loads_does_wherever_a_block_ends(block, save, monkeypatch):
    monkeypatch.setattr(json_items, "_BLOCK", block)
    values = [{"a": [-float("inf"), 10**30, -1.5e-7, None, False]}, 'x"], \\ 😀', {}, [[]]] * 2
    with sources.open_source(save(json.dumps(values, indent=1), "a.json")) as source:
        items = list(json_items.read_items(source))
    assert [item.value for item in items] == values
    assert items[1].place.endswith("line 11, record 2")


def test_an_array_is_read_as_it_comes_and_a_fault_is_placed(save, ledger, monkeypatch):
    monkeypatch.setattr(json_items, "_BLOCK", 100)
    monkeypatch.setattr(sources, "MAX_CHARACTERS", 1000)
    records = stream_labelled(save(f"[{LINE}," + "{oops}," + f"{LINE}," * 99, "a.json"), ledger)
    assert next(records) == RECORDS[0]
    with pytest.raises(InputError, match="line 2: this is not valid JSON .*oops"):
        next(records)


@pytest.mark.parametrize("key", ["id", "ID", "Id", "_id"])
def test_an_id_is_kept_however_its_key_is_written(key, read):
    assert read([ITEMS[0] | {key: "r1"}])[0].id == "r1"
    assert read([{key: "r1", "text": "Nothing."}])[0].id == "r1"
    assert read(f"{key},{HEADER}r1,{ROWS[0]}", "a.csv")[0].id == "r1"


def test_parquet_holds_labelled_records_too(save, ledger, tmp_path):
    duckdb.execute(f"COPY (FROM '{save(LINES)}') TO '{tmp_path / 'a.parquet'}'")
    assert read_labelled(tmp_path / "a.parquet", ledger) == RECORDS


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("José Luis", "José\xa0Luis"),
        ("José Luis", "José\r\n  Luis"),
        ("José Luis", "Jose\u0301 Luis"),
        ("Jose\u0301\xa0Luis", "José Luis"),
        ("杭州市", "杭州\n市"),
    ],
)
def test_a_string_label_takes_the_spelling_of_the_text(name, spelling, read, ledger):
    text = f"Zoe\u0308  met {spelling}."
    for entity in (name, {"text": name, "start": 9}):
        [record] = read([{"text": text, "triples": [SUBJECT | {"object": entity}]}])
        assert record.triples[0].object.text == spelling
        assert locate(text, record.triples[0]).object.span == (10, len(text) - 1)
    assert (ledger.count("repaired"), ledger.count("lost")) == (2, 0)


def version(relation, **extra):
    labels = [["Ann", relation, "Rome"]] if relation else []
    return [{"id": 1, "text": "Ann lives in Rome.", "triple_list": labels, **extra}]


def test_of_several_exports_of_a_text_the_last_with_labels_is_kept(save, ledger, tmp_path):
    for number, relation in {9: "old", 10: "new", 11: None}.items():
        save(version(relation), f"export-{number}.jsonl")
    save(version("other", id=2), "export-1.jsonl")
    guess = {"subject": "Ann", "relation": "guess", "object": "Rome", "score": 0.9}
    save(version(None, triples=[guess]), "predictions.jsonl")
    records = read_labelled(tmp_path, ledger)
    assert [record.triples[0].relation for record in records] == ["other", "new"]
    assert ledger.count("skipped") == 3
