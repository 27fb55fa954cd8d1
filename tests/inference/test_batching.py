import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from triplekit.export.packing import GraphPacker
from triplekit.inference.batching import make_batches
from triplekit.inference.shapes import Shapes

BACKBONES = [
    {"family": "bert", "hidden_dim": 768},
    {"family": "bert", "hidden_dim": 384},
    {"family": "lstm", "hidden_dim": 384},
]


def numbered(lengths):
    return [[1000 * index + place for place in range(size)] for index, size in enumerate(lengths)]


def rows_of(token_ids, layout):
    return np.where(layout >= 0, token_ids.ravel()[layout], -1)


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.integers(3, 40) | st.integers(3, 256), max_size=60),
    st.sampled_from(BACKBONES),
    st.booleans(),
)
def test_each_window_lies_whole_in_one_row_of_four_shapes(lengths, backbone, on_gpu):
    windows, shapes = numbered(lengths), Shapes.of(backbone, 256, on_gpu)
    seen = []
    for members, batch in make_batches(windows, shapes):
        assert batch.layout.shape in shapes.sizes and len(shapes.sizes) <= 4
        assert batch.padding_mask.sum(1).tolist() == [lengths[index] for index in members]
        rows = rows_of(batch.token_ids, batch.layout)
        assert rows[rows >= 0].tolist() == [id for index in members for id in windows[index]]
        assert all(row[0] % 1000 == 0 for row in rows if row[0] >= 0)
        if backbone["family"] == "lstm":
            assert (rows[:, 0] >= 0).sum() == len(members)
        seen += members.tolist()
    assert sorted(seen) == list(range(len(lengths)))


def test_many_sentences_leave_almost_no_padding_and_one_gets_a_small_shape():
    shapes = Shapes.of(BACKBONES[0], 256, on_gpu=False)
    lengths = np.random.default_rng(0).gamma(5, 8, 1000).astype(int) + 3
    layouts = [batch.layout for _, batch in make_batches(numbered(lengths), shapes)]
    assert lengths.sum() / sum(layout.size for layout in layouts) > 0.97
    ((_, alone),) = make_batches(numbered([20]), shapes)
    assert alone.layout.shape == (1, 40)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_saved_model_packs_as_python_does(backbone):
    lengths = np.random.default_rng(0).choice([3, 9, 20, 31, 64, 100, 200], 40).tolist()
    windows = numbered(lengths)
    on_cpu, on_gpu = (Shapes.of(backbone, 256, gpu) for gpu in (False, True))
    packer = GraphPacker(tf.ragged.constant(windows), tf.constant(lengths), 256, on_cpu, on_gpu)
    next_batch = tf.function(packer.next_batch, autograph=False)
    waiting, seen = packer.all_waiting, []
    for _, expected in make_batches(windows, on_cpu):
        found, waiting = next_batch(waiting)
        np.testing.assert_array_equal(found.layout, expected.layout)
        np.testing.assert_array_equal(found.padding_mask, expected.padding_mask)
        assert (found.token_ids[:, 0] // 1000).numpy().tolist() == found.members.numpy().tolist()
        seen += found.members.numpy().tolist()
    assert sorted(seen) == list(range(40))


@pytest.mark.parametrize("count", [0, 1, 40])
def test_the_saved_model_reads_each_window_once_with_its_own_tokens(count):
    lengths = np.random.default_rng(0).choice([3, 20, 64, 200], count).tolist()
    lengths.append(0)  # A window that is not to be read.
    windows = tf.ragged.constant(numbered(lengths), tf.int32)
    shapes = Shapes.of(BACKBONES[0], 256, on_gpu=False)
    specs = dict.fromkeys(("member", "owner"), tf.TensorSpec((None,), tf.int32))

    def read(batch):
        return {"member": batch.members, "owner": batch.token_ids[:, 0] // 1000}

    @tf.function(autograph=False)
    def read_all():
        return GraphPacker(windows, tf.constant(lengths), 256, shapes, shapes).read_all(read, specs)

    found = read_all()
    assert sorted(found["member"].numpy()) == list(range(count))
    np.testing.assert_array_equal(found["owner"], found["member"])


def test_a_long_sentence_alone_does_not_get_the_widest_shape():
    shapes = Shapes.of(BACKBONES[0], 256, on_gpu=False)
    ((_, alone),) = make_batches(numbered([75]), shapes)
    assert alone.layout.shape == (1, 80)
