import gzip

import pytest

from triplekit.data import sources
from triplekit.data.texts import Rejected, stream_texts
from triplekit.errors import InputError
from triplekit.records import Record


def texts(*paths, column=None):
    """Each text, with None for what was rejected."""
    return [getattr(result, "text", None) for result in stream_texts(paths, column=column)]


def test_a_text_file_is_one_document_kept_exactly(save):
    text = '\r\n {"text": "Ann"}\r\nsings.\n'
    path = save("\ufeff" + text, "a.txt")
    assert list(stream_texts([path])) == [Record(text, id=str(path))]


def test_a_folder_goes_on_past_bad_files(save, tmp_path):
    (
        save("B", "b.txt"),
        save("A", "a/deep.txt"),
        save("hidden", ".git/x.txt"),
        save([{"id": 1, "text": "F"}], "f.jsonl"),
    )
    save("é".encode("latin-1"), "c.txt"), save("", "d.txt"), save("picture", "e.png")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    (tmp_path / "g.txt").symlink_to(tmp_path / "absent")
    results = list(stream_texts([tmp_path]))
    assert [each.id for each in results if isinstance(each, Record)] == ["a/deep.txt", "b.txt", 1]
    reasons = [each.reason for each in results if isinstance(each, Rejected)]
    assert all(
        word in reason
        for word, reason in zip(["UTF-8", "empty", "kind", "readable"], reasons, strict=True)
    )


def test_bad_records_are_rejected_one_by_one_and_labels_ignored(save):
    lines = [
        b"{broken",
        b'{"text": "A", "triples": 7}',
        b'{"text": 7}',
        b'{"text": "\\ud800"}',
        b'"\xe9"',
        b'"B"',
    ]
    path = save(gzip.compress(b"\n".join(lines)), "a.jsonl.gz")
    assert texts(path) == [None, "A", None, None, None, "B"]
    results = list(stream_texts([path]))
    assert (results[2].place, results[2].raw) == (f"{path}, line 3", '{"text": 7}')
    assert results[4].raw.encode()


@pytest.mark.parametrize(
    ("name", "content", "column", "expected"),
    [
        ("a.json", '["A", {"text": ""}]', None, ["A", ""]),
        ("a.jsonl", '[1]\n{"text": "A"}\n{\n{"text": "B"}', None, [None, "A", None, "B"]),
        ("a.jsonl", [{"text": "A", "Title": "B"}], "title", ["B"]),
        ("a.csv", 'Reviews\n\nid;Text\n1;"A\r\nB"\n2;\n', None, ["A\r\nB", ""]),
        ("a.csv", "text\nA, and B\nA, and B\n", None, ["A, and B"] * 2),
        ("a.tsv", "text\tReview Body\nA\tB\n", "review_body", ["B"]),
        ("a.tsv", 'id\ttext\n1\t"A\nB ""C"""\n2\tD\n', None, ['A\nB "C"', "D"]),
        ("a.tsv", 'text\n"A\nB"\nC, D\n', None, [None, "C, D"]),
        ("a.csv", "id,document\n1,A\n", None, ["A"]),
        ("a.csv", "body,text\nA,B\n", None, ["B"]),
        ("a.csv", "sent,head,rel,tail\nA,a,r,b\nA,c,r,d\n", None, ["A"]),
        ("a.jsonl", [{"sent": "Monday", "Body": "A"}], None, ["A"]),
        ("a.jsonl", [{"data": {"source": "wire"}, "body": "A"}], None, ["A"]),
        ("a.txt", "id\tstory\n1\tA\n2\tB\n", "story", ["A", "B"]),
        ("a.txt", [{"story": "A"}], "story", ["A"]),
        ("a.csv", 'id,text\n1,"A\n2,B\n3,C,D\n4,"E"\n', None, [None, "B", None, "E"]),
    ],
)
def test_arrays_and_columns(name, content, column, expected, save):
    assert texts(save(content, name), column=column) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('{"text": "A"}\n{"text": "B"}\n', ["A", "B"]),
        ('{broken\n{"text": "B"}\n', [None, "B"]),
        ("[1] A note.\nMore.\n", ["[1] A note.\nMore.\n"]),
        ("{{cite}} A.", ["{{cite}} A."]),
        ("Text\nA.", ["Text\nA."]),
    ],
)
def test_standard_input(content, expected, pipe):
    pipe(content)
    assert texts("-") == expected


@pytest.mark.parametrize(
    ("name", "content", "column", "message"),
    [
        ("a.txt", "", None, "empty"),
        ("a.json", "[]", None, "no record"),
        ("a.csv", "id,text\n", None, "no record"),
        ("a.csv", "id,text\n1,A\n", "story", 'no column "story".*id,text'),
        ("a.csv", "kind,story\ntext,A\ntext,B\n", None, "--column"),
        ("a.jsonl", [{"story": "A"}, {"story": "B"}], None, "story.*--column"),
        ("a.csv", "abstract,body\nA,B\n", None, '"abstract" or "body".*--column'),
        ("a.jsonl", [{"abstract": "A", "body": "B"}], None, '"abstract" or "body".*--column'),
        ("a.csv", "sent,message\nMonday,A\n", None, "--column"),
        ("a.csv", "review\nA\n\nText\nB\n", None, "--column"),
        ("a.txt", "Ann sings.", "story", 'no column "story"'),
        ("a.txt", "A".encode("utf-16"), None, "UTF-8"),
        ("a.bin", "%PDF-1.7\n", None, "ends in .pdf"),
        ("a.doc", "Old", None, "Save it as .docx"),
    ],
)
def test_a_named_source_that_cannot_be_used_raises(name, content, column, message, save):
    with pytest.raises(InputError, match=message):
        texts(save(content, name), column=column)


@pytest.mark.parametrize("labels", [{}, {"triples": []}])
@pytest.mark.parametrize(
    ("pages", "expected"),
    [([0, 2, 2], (0, 2, 2)), (12, ()), ("3-4", ()), ([3, 4], ()), ([0, 9], ()), ([0, 2, 1], ())],
)
def test_pages_are_read_back_if_they_are_offsets(pages, expected, labels, save, read):
    items = [{"text": "A B C", "pages": pages, **labels}]
    assert [record.pages for record in stream_texts([save(items)])] == [expected]
    assert [record.pages for record in read(items)] == [expected]


def test_a_missing_path_is_found_before_any_text_is_read(save, tmp_path):
    with pytest.raises(InputError, match="absent.txt"):
        stream_texts([save("A", "a.txt"), tmp_path / "absent.txt"])


def test_a_long_document_is_whole_up_to_the_limit(save, monkeypatch):
    text = "Ann sings.\n" * 1_000_000
    path = save(text, "a.txt")
    assert texts(path) == [text]
    monkeypatch.setattr(sources, "MAX_CHARACTERS", 1000)
    with pytest.raises(InputError, match="limit of 1,000"):
        texts(path)


def test_what_is_read_is_said_once_for_a_folder(save, tmp_path, caplog):
    for name in "ab":
        save("Story\nA\n", f"{name}.csv")
        save([{"ID": name, "story": "B"}], f"{name}.jsonl")
        save("C", f"{name}.txt")
    with caplog.at_level("INFO", "triplekit"):
        records = list(stream_texts([tmp_path], column="story"))
    assert [(each.id, each.text) for each in records[:3]] == [
        (None, "A"),
        ("a", "B"),
        ("a.txt", "C"),
    ]
    assert [message.removeprefix(f"{tmp_path}: ") for message in caplog.messages] == [
        'reading the texts from the column "Story", under line 1.',
        'reading the texts from "story".',
        "reading each .txt file as one document, without --column.",
    ]
