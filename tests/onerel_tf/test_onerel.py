import numpy as np
import pytest
from keras import ops
from networks import RELATIONS, decode_own_targets, model_config, random_batch, tiny_network

from onerel_tf import HornsScorer
from onerel_tf.decoding import decode
from onerel_tf.mining import HardPairs
from onerel_tf.tagging import HB_TB, HB_TE, HE_TE, horn_cells
from triplekit.models import TokenTriple
from triplekit.recipe import RECIPES


@pytest.mark.parametrize("linear", [False, True])
def test_the_factored_scorer_is_equation_4(linear):
    rng = np.random.default_rng(0)
    e, w, b, r = (
        rng.normal(size=shape).astype("float32") for shape in [(5, 8), (24, 16), (24,), (24, 4 * 3)]
    )
    layer = HornsScorer(relation_count=3, tag_count=4, pair_features=False, linear=linear)
    layer.build((1, 5, 24))
    layer.set_weights([b, r.reshape(24, 4, 3).T])
    pairs = np.indices((5, 5), "int32").reshape(2, -1).T
    found = layer((e @ w[:, :8].T)[None], (e @ w[:, 8:].T)[None], pairs[None])[0]
    expected = [
        r.T @ np.maximum(w @ np.concatenate([e[i], e[j]]) + b, -np.inf if linear else 0)
        for i, j in pairs
    ]
    np.testing.assert_allclose(np.reshape(found, (25, 12)), expected, atol=1e-4)


def test_a_pairs_score_reads_the_tokens_between_and_no_others():
    network, mask = tiny_network("onerel", model_config("onerel")), np.ones((1, 9), "int32")
    tokens = np.random.default_rng(0).normal(size=(1, 9, 16)).astype("float32")

    def scores(changed):
        encoded = network.read_tokens(
            tokens + 3 * (np.arange(9) == changed)[:, None].astype("float32"), mask
        )
        return network.score_samples(encoded, mask, np.array([[[2, 5], [5, 2]]], "int32"))[
            "horn_logits"
        ][0, :2]

    for pair in (0, 1):
        read = [
            token
            for token in range(9)
            if not np.allclose(scores(token)[pair], scores(-1)[pair], atol=1e-5)
        ]
        assert read == [2, 3, 4, 5]


def test_the_papers_loss_is_equation_6():
    config = model_config("onerel", "paper")
    network, (inputs, targets) = tiny_network("onerel", config), random_batch("onerel", config, [7])
    outputs = network(inputs)
    scores = np.exp(outputs["horn_logits"].numpy().reshape(7, 7, 4, RELATIONS))
    gold = np.full((7, 7, 1, RELATIONS), 3)
    for row, column, relation, horn in horn_cells(
        config, [TokenTriple(*row) for row in targets["triples"][0]]
    ):
        gold[row, column, 0, relation] = horn
    expected = -np.log(np.take_along_axis(scores / scores.sum(2, keepdims=True), gold, 2)).mean()
    assert float(
        network.loss_terms(outputs, inputs["padding_mask"], targets["triples"])["horns_loss"]
    ) == pytest.approx(expected, rel=1e-5)


def test_the_horns_are_three_corners():
    cells = horn_cells(model_config("onerel"), [TokenTriple(1, 3, 7, 9, 4)])
    assert cells == {(1, 7, 4, HB_TB), (1, 9, 4, HB_TE), (3, 9, 4, HE_TE)}


@pytest.mark.parametrize("recipe", RECIPES)
def test_one_token_entities_survive_up_to_the_last_token(recipe):
    triples = [TokenTriple(1, 1, 3, 3, 0), TokenTriple(3, 3, 3, 3, 1)]
    assert decode_own_targets("onerel", model_config("onerel", recipe), [triples], [5], 2) == [
        set(triples)
    ]


def test_hard_pairs_are_the_likeliest_that_were_not_sampled():
    logits = np.full((1, 4, 4), -1e4, "float32")
    logits[0, 1, 2], logits[0, 2, 1] = 5, 1
    assert HardPairs(2)(np.array([[[1, 2]]], "int32"), logits).numpy().tolist() == [
        [[1, 2], [2, 1], [-1, -1]]
    ]


@pytest.mark.parametrize("is_checked", [False, True])
def test_horns_on_two_mentions_make_no_long_entity(is_checked):
    """HE-TE prefers the subject's second mention.

    The subject is at 1-2 and again at 5-6, and the object at 8.
    """
    horns, spans = np.zeros((10, 10, 3, 1), "float32"), np.full((1, 2, 10, 10), -10, "float32")
    horns[1, 8, [HB_TB, HB_TE]], horns[2, 8, HE_TE], horns[6, 8, HE_TE] = 0.9, 0.4, 0.9
    spans[0, 0, 1, 2] = spans[0, 1, 8, 8] = 10
    found = decode(
        model_config("onerel"),
        ops.convert_to_tensor(horns.max(axis=(2, 3))[None]),
        lambda pairs: ops.take(horns.reshape(100, 3, 1), pairs, axis=0),
        0.3,
        ops.convert_to_tensor(spans) if is_checked else None,
    )
    assert np.asarray(found.spans).tolist() == [[[1, 2 if is_checked else 6, 8, 8]]]
