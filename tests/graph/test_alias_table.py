import pytest

from triplekit.errors import InputError
from triplekit.graph.alias_table import read_aliases


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'alias,name\nNYC,"New York, NY"\n'),
        ("a.csv", "\ufeffName;Note;Alias\r\nNew York, NY ;; NYC\r\n;;\r\nNew York, NY;again;NYC"),
        ("a.tsv", "Our places\n\nalias\tname\nNYC\tNew York, NY\n"),
    ],
)
def test_a_table_reads_alike_however_it_was_saved(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert read_aliases(tmp_path / name) == {"NYC": "New York, NY"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"NYC,New York\n", 'needs a header with the columns "alias" and "name"'),
        (b"alias,name,name\n", 'line 1: two columns are called "name"'),
        (b"alias,name\nNYC,\n", "line 2: a row needs both"),
        (b"alias,name\nNYC,New York, NY\n", "line 2: the row has 3 cells"),
        (b"alias,name\nNY,New York\nNY,Nyack\n", "line 3: 'NY' is an alias of both"),
        (b"alias,name\nMalm\xf6,Malmo\n", "line 2: the text is not UTF-8"),
    ],
)
def test_a_mistake_is_named_with_its_place(tmp_path, content, message):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read_aliases(tmp_path / "a.csv")
