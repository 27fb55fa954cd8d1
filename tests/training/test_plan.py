import json
import logging

import numpy as np
import pytest

from triplekit import InputError
from triplekit.ledger import Ledger
from triplekit.recipe import Recipe
from triplekit.training.buckets import bucket_lengths
from triplekit.training.checkpoint import Progress
from triplekit.training.corpus import Sources, read_corpus
from triplekit.training.pipeline import batch_dataset
from triplekit.training.plan import Request, plan_new_run
from triplekit.training.time_left import TimeLeft

NO_AUGMENTING = dict.fromkeys(
    ("swapped_entities", "joined_texts", "dropped_periods", "rare_relations"), 0.0
)


@pytest.fixture
def plan(tiny_backbone):
    def make(model="tdeer", backbone=tiny_backbone, **settings):
        return plan_new_run(Request(model, Sources("demo"), str(backbone), None, None, settings))

    return make


def write(path, triples):
    rows = [
        {
            "text": f"A{index} met B.",
            "triples": [{"subject": f"A{index}", "relation": relation, "object": "B"}],
        }
        for index, relation in triples
    ]
    path.write_text("\n".join(map(json.dumps, rows)))
    return str(path)


def test_each_epoch_sees_every_window_once_in_a_few_shapes(plan):
    batches = plan(**NO_AUGMENTING).batches
    steps = range(batches.steps_per_epoch, 2 * batches.steps_per_epoch)
    seen = [id(example) for step in steps for example in batches.examples_at(step)]
    assert len(seen) == len(set(seen)) == batches.example_count
    shapes = {
        tuple(array.shape for part in batches[step] for array in part.values()) for step in steps
    }
    assert len(shapes) <= 6  # Three for usual windows, and three for long ones.


def test_negatives_differ_between_epochs_and_repeat_for_a_seed(plan, model):
    def samples(batches, epoch):
        steps = range(epoch * batches.steps_per_epoch, (epoch + 1) * batches.steps_per_epoch)
        return {
            (example.record, example.window): rows.tolist()
            for step in steps
            for example, rows in zip(
                batches.examples_at(step), batches[step][0]["samples"], strict=False
            )
        }

    batches = plan(model, **NO_AUGMENTING).batches
    first = samples(batches, 0)
    assert first == samples(plan(model, **NO_AUGMENTING).batches, 0)
    for other in (samples(batches, 1), samples(plan(model, seed=1, **NO_AUGMENTING).batches, 0)):
        assert np.mean([first[key] != other[key] for key in first]) > 0.95


def test_rows_hold_each_token_once_with_little_padding(plan):
    batches = plan().batches
    cells = filled = 0
    for step in range(batches.steps_per_epoch):
        inputs, _ = batches[step]
        layout = inputs["layout"]
        assert sorted(layout[layout >= 0]) == np.flatnonzero(inputs["padding_mask"]).tolist()
        cells += layout.size
        filled += (layout >= 0).sum()
    assert filled / cells > 0.9


def test_each_device_gets_whole_rows_and_a_layout_of_its_own(plan):
    batches = plan(batch_size=64).batches
    inputs, _ = batches.padded(0, replicas=3)
    shares = [np.split(inputs[name], 3) for name in ("layout", "padding_mask")]
    for layout, mask in zip(*shares, strict=True):
        assert sorted(layout[layout >= 0]) == np.flatnonzero(mask).tolist() != []
    assert inputs["padding_mask"].sum() == batches[0][0]["padding_mask"].sum()


@pytest.mark.parametrize("size", [1, 4, 64])
def test_a_batch_size_is_obeyed(plan, size):
    batches = plan(batch_size=size).batches
    assert batches.windows_per_epoch / batches.steps_per_epoch == pytest.approx(size, rel=0.15)


def test_a_gpu_gets_larger_batches():
    backbone = {"family": "bert", "hidden_dim": 768}
    on_cpu, on_gpu = (Recipe().fitted_to([40] * 50_000, backbone, gpu) for gpu in (False, True))
    assert (on_cpu.batch_size, on_cpu.batch_tokens) == (16, 768)
    assert (on_gpu.batch_size, on_gpu.batch_tokens) == (32, 4096)


def test_no_time_left_is_shown_early_and_compiling_is_not_counted():
    time_left = TimeLeft(steps_per_epoch=100, epochs=2, dev_size=0, test_size=0)
    for shape, seconds in [("a", 60), ("b", 60), *[("a", 1)] * 9]:
        time_left.add_step(shape, seconds)
        assert time_left.seconds_after(11) is None
    time_left.add_step("b", 1)
    assert time_left.seconds_after(12) == 188
    time_left.add_pause(20)
    assert time_left.seconds_after(150) == 70


def test_no_epoch_waits_for_the_autotuner(plan):
    assert batch_dataset(plan().batches, 0, 1).options().autotune.enabled is False


def test_more_shapes_are_compiled_only_for_longer_runs():
    lengths = [10] * 500 + [30] * 500 + [99] * 16
    assert bucket_lengths(lengths, epochs=1, batch_size=16) == [32, 100]
    assert bucket_lengths(lengths, epochs=30, batch_size=16) == [12, 32, 100]


def test_a_dev_split_shares_no_text_and_takes_no_relation_away(tmp_path):
    triples = [(index, "common") for index in range(100)] * 2 + [
        (100 + index, f"rare{index}") for index in range(100)
    ]
    corpus = read_corpus(Sources(train=write(tmp_path / "a.jsonl", triples)), Recipe(), Ledger())
    assert (len(corpus.train), len(corpus.dev)) == (260, 40)
    assert not {record.text for record in corpus.train} & {record.text for record in corpus.dev}
    assert {record.triples[0].relation for record in corpus.dev} == {"common"}


def test_a_relation_that_training_lacks_is_warned_of(tmp_path, caplog):
    sources = Sources(
        train=write(tmp_path / "a.jsonl", [(0, "old")]),
        dev=write(tmp_path / "b.jsonl", [(1, "new")]),
    )
    with caplog.at_level(logging.WARNING):
        read_corpus(sources, Recipe(), Ledger())
    assert "1 dev triples count as missed: training has no relation new" in caplog.text


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epochs": 0}, "--epochs must be at least 1"),
        ({"epochs": "3"}, "--epochs takes a value of type int"),
        ({"learning_rate": float("nan")}, "--learning-rate must be"),
        ({"pair_dim": 8}, "tdeer has no setting --pair-dim"),
        ({"batch_size": 64, "batch_tokens": 100}, "more than --batch-tokens 100"),
        ({"max_length": 600}, "more than the 512 tokens"),
    ],
)
def test_bad_settings_are_refused(plan, settings, message):
    with pytest.raises(InputError, match=message):
        plan(**settings)


def test_an_unsupported_backbone_is_refused_with_those_that_work(plan, tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    with pytest.raises(
        InputError, match="'gpt2'. These types work: bert, distilbert, roberta, xlm-roberta"
    ):
        plan(backbone=tmp_path)


@pytest.mark.parametrize(
    ("scores", "stalled"), [([0.5, 0.4, 0.3], True), ([0.5, 0.4, 0.5], False), ([0, 0, 0], False)]
)
def test_early_stopping(scores, stalled):
    history = [{"epoch": epoch, "dev": {"f1": f1}} for epoch, f1 in enumerate(scores, 1)]
    assert Progress(history=history).has_stalled(patience=2) == stalled
