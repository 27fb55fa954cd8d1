import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from triplekit import Extractor, InputError
from triplekit.calibration import Calibration
from triplekit.storage import RunFolder


@pytest.fixture(scope="module")
def extractor(model, fitted_run):
    return Extractor.load(fitted_run(model))


def placed(triples, shift=0):
    return {
        (t.subject.start + shift, t.subject.text, t.relation, t.object.start + shift, t.object.text)
        for t in triples
    }


@pytest.mark.parametrize("separator", [" ", "\n", "\r\n\r\n"])
def test_a_document_gives_its_sentences_triples_at_their_offsets(extractor, hard_spans, separator):
    records = [record for record in hard_spans if record.id != "punctuation-in-names"] * 40
    expected, document = set(), ""
    for record in records:
        expected |= placed(record.triples, len(document))
        document += record.text + separator
    (triples,) = extractor.extract([document])
    assert len(triples) == len(expected)
    assert placed(triples) == expected


class NameFinder:
    """Stands in for a network.

    It pairs each run of Ann tokens with itself, even one that a window's edge cuts.
    """

    def __init__(self, name_id):
        self.name_id = name_id

    def read(self, windows, threshold):
        self.threshold = threshold
        for index, window in enumerate(windows):
            runs = np.flatnonzero(np.diff(np.equal(window, self.name_id))).reshape(-1, 2) + [1, 0]
            overflow = np.array([len(runs) > 25])
            runs = runs[:25]
            zeros = np.zeros(len(runs), int)
            found = {
                "spans": np.tile(runs, 2),
                "relation": zeros,
                "score": zeros + 0.9,
                "types": runs * 0,
            }
            yield (
                np.array([index]),
                {**found, "window": zeros, "overflow": overflow},
            )


@pytest.fixture(scope="module")
def name_finder(trained_run):
    run = RunFolder(trained_run)
    tokenizer = run.read_tokenizer()
    return Extractor(run.read_config(), tokenizer, NameFinder(tokenizer.backend.token_to_id("Ann")))


def test_an_entity_at_a_windows_edge_appears_once_and_whole(name_finder):
    texts = ["for " * offset + "Ann Ann Ann Ann" + " for" * 300 for offset in range(300)]
    found = [[triple.subject.span for triple in triples] for triples in name_finder.extract(texts)]
    assert found == [[(4 * offset, 4 * offset + 15)] for offset in range(300)]


def test_a_window_that_meets_a_limit_is_read_again_in_parts(name_finder, caplog):
    (triples,) = name_finder.extract(["Ann for for " * 80])
    assert [triple.subject.start for triple in triples] == list(range(0, 960, 12))
    assert not caplog.records


def test_a_limit_that_parts_cannot_avoid_is_warned_of(name_finder, caplog):
    name_finder.extract(["Ann", "Ann for " * 30])
    assert [record.getMessage()[:9] for record in caplog.records] == ["In text 2"]


def test_scores_are_calibrated_and_the_threshold_is_on_their_scale(name_finder):
    config = replace(name_finder.config, calibration=Calibration(0.1, -1.0))
    reader = NameFinder(name_finder.tokenizer.backend.token_to_id("Ann"))
    (triples,) = Extractor(config, name_finder.tokenizer, reader).extract(["Ann"], threshold=0.3)
    assert triples[0].score == pytest.approx(1 / (1 + np.exp(1 - 0.1 * np.log(9))), abs=1e-4)
    assert config.calibration.chance(reader.threshold) == pytest.approx(0.3)


def test_the_entities_of_triples_are_the_texts_entities(extractor):
    (triples,) = extractor.extract(["Tom married Ann."])
    assert [entity.text for entity in triples.entities] == ["Tom", "Ann"]


def test_empty_input(extractor):
    assert extractor.extract([]) == []
    assert extractor.extract(["", " \n", "\u200b"]) == [[], [], []]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("Tom", "list of texts"),
        (["Tom", None], "Text 2 is missing"),
        (["\ud83c"], "surrogate"),
    ],
)
def test_bad_texts_are_refused(name_finder, texts, message):
    with pytest.raises(InputError, match=message):
        name_finder.extract(texts)


def test_int8_finds_the_same_triples(model, fitted_run, hard_spans):
    predicted = Extractor.load(fitted_run(model), precision="int8").extract(
        [record.text for record in hard_spans]
    )
    assert [placed(triples) for triples in predicted] == [
        placed(record.triples) for record in hard_spans
    ]


def edit_config(**changes):
    def edit(run):
        (run / "config.json").write_text(
            json.dumps(json.loads((run / "config.json").read_text()) | changes)
        )

    return edit


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: (run / "config.json").unlink(), "is not a run"),
        (lambda run: (run / "config.json").write_text("{"), "cannot be read"),
        (lambda run: (run / "tokenizer.json").unlink(), "not a readable tokenizer"),
        (lambda run: (run / "weights.safetensors").unlink(), "--resume"),
        (lambda run: (run / "weights.safetensors").write_bytes(b"1234"), "is damaged"),
        (edit_config(format_version=99), "newer triplekit"),
        (edit_config(model="os"), "not 'os'"),
        (edit_config(relations=["one"]), "does not match"),
    ],
)
def test_a_damaged_run_gets_a_message(trained_run, tmp_path, damage, message):
    damage(shutil.copytree(trained_run, tmp_path / "run"))
    with pytest.raises(InputError, match=message):
        Extractor.load(tmp_path / "run")


def test_results_are_lists_that_display_in_a_notebook(name_finder):
    results = name_finder.extract(["<x> Ann", "for"])
    assert results == [[results[0][0]], []]
    assert "&lt;x&gt;" in results._repr_html_()
    assert results[0]._repr_html_() in results._repr_html_()


def test_tokens_are_counted_and_a_bad_text_is_named(name_finder):
    assert name_finder.count_tokens(["Tom married Ann.", "Ann"]) == 9
    with pytest.raises(InputError, match="Text 2 has half of a surrogate"):
        name_finder.count_tokens(["Ann", "\ud800"])


def test_triples_do_not_depend_on_the_texts_that_they_are_packed_with(extractor, hard_spans):
    texts = [record.text for record in hard_spans]
    alone = [placed(extractor.extract([text])[0]) for text in texts]
    crowd = [*texts * 9, "and " * 200]
    assert [placed(triples) for triples in extractor.extract(crowd)][:-1] == alone * 9
