import json

import pytest

import triplekit
from triplekit import Entity, Extractor, InputError, Record, Triple
from triplekit.cli.main import main
from triplekit.data.reading import read_labelled
from triplekit.distillation.variants import swapped_texts
from triplekit.ledger import Ledger
from triplekit.storage import RunFolder
from triplekit.training.trainer import Trainer


def record(text, subject, relation, object_):
    return Record(text, (Triple(Entity(subject), relation, Entity(object_)),))


def test_a_variant_swaps_every_whole_mention_for_another_in_the_same_role():
    records = [
        record("Ann left Annecy for Rome, said Ann.", "Ann", "lives", "Rome"),
        record("Bo is in Oslo.", "Bo", "lives", "Oslo"),
        record("Cy owns Acme.", "Cy", "owns", "Acme"),
    ]
    texts = list(swapped_texts(records, 20, seed=0))
    assert texts == list(swapped_texts(records, 20, seed=0))
    assert set(texts) == {
        "Bo left Annecy for Rome, said Bo.",
        "Ann left Annecy for Oslo, said Ann.",
        "Ann is in Oslo.",
        "Bo is in Rome.",
    }


def test_a_stopped_student_resumes_on_the_teachers_labels_and_keeps_no_text(
    trained_run, tiny_backbone, hard_spans, hard_spans_path, tmp_path, monkeypatch
):
    new = "Tom married Ann"
    (tmp_path / "texts.csv").write_text(f'text\n{new}\n"{hard_spans[0].text}"\n', encoding="utf-8")
    out = tmp_path / "student"
    words = [
        "distill",
        str(trained_run),
        f"--backbone={tiny_backbone}",
        f"--out={out}",
        f"--train={hard_spans_path}",
    ]
    words += [
        "--unlabelled",
        str(tmp_path / "texts.csv"),
        "--variants=1",
        "--epochs=1",
        "--no-xla",
        "--resume",
    ]
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "_validate", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        assert main(words) == 130
    labelled = read_labelled(out / "distillation-train.jsonl", Ledger())
    assert labelled[: len(hard_spans)] == hard_spans
    taught = {each.text: each.triples for each in labelled[len(hard_spans) :]}
    assert len(taught) > 1
    assert hard_spans[0].text not in taught
    assert (
        list(map(str, taught[new]))
        == list(map(str, Extractor.load(trained_run).extract([new])[0]))
        != []
    )

    assert main(words) == 0
    assert RunFolder(out).read_metrics()["finished"]
    assert RunFolder(out).read_config().relations == RunFolder(trained_run).read_config().relations
    assert not list(out.glob("*.jsonl"))
    assert main(words) == 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"variants": 0}, "no new text to label"),
        ({"train": "moved.jsonl"}, "Name it with --train FILE"),
        ({"epochs": 0}, "--epochs must be at least 1"),
        ({"unlabelled": "nothing.txt"}, r"nothing\.txt"),
    ],
)
def test_mistakes_are_found_before_anything_is_written(
    trained_run, tiny_backbone, tmp_path, changes, message
):
    with pytest.raises(InputError, match=message):
        triplekit.distill(trained_run, tiny_backbone, out=tmp_path / "student", **changes)
    assert not list(tmp_path.iterdir())


def test_the_teacher_cannot_be_replaced(trained_run, tiny_backbone):
    with pytest.raises(InputError, match="the teacher's own folder"):
        triplekit.distill(trained_run, tiny_backbone, out=trained_run, overwrite=True)


def test_labels_lost_in_reading_are_reported(
    trained_run, tiny_backbone, hard_spans_path, tmp_path, caplog
):
    triple = {"subject": "", "relation": "spouse", "object": "Ann"}
    broken = json.dumps({"text": "Tom married Ann.", "triples": [triple]}) + "\n"
    (tmp_path / "train.jsonl").write_bytes(hard_spans_path.read_bytes() + broken.encode())
    read_labelled(tmp_path / "train.jsonl", ledger := Ledger())
    with pytest.raises(InputError, match="no new text to label"):
        triplekit.distill(
            trained_run,
            tiny_backbone,
            out=tmp_path / "run",
            train=tmp_path / "train.jsonl",
            variants=0,
        )
    assert ledger.summary()[0] in caplog.text
