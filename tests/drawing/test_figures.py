from xml.etree import ElementTree

import numpy as np
import pytest

from triplekit.cli.main import main
from triplekit.drawing.figures.charts import draw_relations
from triplekit.drawing.figures.sentence import sentence_table
from triplekit.inference.opening import open_run

TEXT = "Tom married Ann."


def words_in(svg):
    return ["".join(node.itertext()) for node in ElementTree.parse(svg).iterfind(".//{*}text")]


def test_attention_sums_to_one_and_the_object_is_marked(fitted_run):
    tokens, table = sentence_table(open_run(fitted_run("tdeer")), TEXT, "Tom", None)
    assert (tokens, table.title) == (
        ["[start]", "Tom", "married", "Ann", ".", "[end]"],
        "Attention for (Tom, spouse)",
    )
    np.testing.assert_allclose(table.cells["attention weight"].sum(axis=1), 1, rtol=1e-5)
    assert tokens[1 + table.margin["object starts"][1:-1].argmax()] == "Ann"


def test_the_horns_are_on_the_subjects_row_and_the_objects_column(fitted_run):
    tokens, table = sentence_table(open_run(fitted_run("onerel")), TEXT, None, "spouse")
    assert list(table.cells) == ["HB-TB", "HB-TE", "HE-TE"]
    assert all(
        cells[tokens.index("Tom"), tokens.index("Ann")] > 0.5 for cells in table.cells.values()
    )


def test_the_command_draws_a_sentence_and_the_relations(model, fitted_run, tmp_path):
    run = str(fitted_run(model))
    assert main(["figure", run, "--text", TEXT, "--out", str(tmp_path / "a.svg")]) == 0
    assert words_in(tmp_path / "a.svg").count("married") == 2
    assert main(["figure", run, "--relations", "--out", str(tmp_path / "b.svg")]) == 0
    assert set(open_run(run).config.relations) <= set(words_in(tmp_path / "b.svg"))


def test_names_stay_text(tmp_path):
    names = ["$\\frac{$ a$", "<b>&", "/people/person/children"]
    draw_relations(tmp_path / "a.svg", names, np.eye(3))
    assert {*names[:2], "people", "person/children"} <= set(words_in(tmp_path / "a.svg"))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--text", TEXT, "--relation", "spose"], "The nearest are spouse"),
        (["--text", TEXT, "--subject", "Bob"], "'Bob' is not in the text"),
        (["--text", "Tom " * 101], "a figure holds 1 to 100"),
        (["--relations", "--out", "a.docx"], "ends in one of .png"),
    ],
)
def test_mistakes_get_a_message(trained_run, flags, message, tmp_path, capsys):
    assert main(["figure", str(trained_run), "--out", str(tmp_path / "a.png"), *flags]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_a_finished_run_shows_its_relations_in_the_projector(trained_run):
    opened = open_run(trained_run)
    logs = opened.folder.logs_path
    assert 'tensor_path: "relation_vectors.tsv"' in (logs / "projector_config.pbtxt").read_text()
    assert (logs / "relation_names.tsv").read_text(
        encoding="utf-8"
    ).splitlines() == opened.config.relations
    vectors = opened.load_network().relation_vectors()
    np.testing.assert_allclose(np.loadtxt(logs / "relation_vectors.tsv"), vectors, atol=1e-5)
