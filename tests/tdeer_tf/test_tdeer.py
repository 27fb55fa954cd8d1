import numpy as np
import pytest
from keras import ops
from networks import decode_own_targets, masks, model_config, random_batch, tiny_network

from tdeer_tf import RelationDetector, SpanTagger, TranslatingAttention
from tdeer_tf.mining import HardQueries
from tdeer_tf.negatives import sample_queries
from triplekit.models import TokenTriple

RNG = np.random.default_rng(0)


def normal(*shape):
    return RNG.normal(size=shape).astype("float32")


def test_the_tagger_and_the_detector_are_equations_3_4_and_6():
    tokens, mask = normal(1, 5, 8), masks([5])
    tagger, detector = SpanTagger(span_matching=False), RelationDetector(3, "first")
    boundaries, relations = tagger(tokens, mask)[0], detector(tokens, mask)
    kernel, bias = tagger.get_weights()
    np.testing.assert_allclose(
        np.reshape(boundaries, (4, 5)).T, tokens[0] @ kernel + bias, atol=1e-5
    )
    kernel, bias = detector.get_weights()
    np.testing.assert_allclose(relations[0], kernel @ tokens[0, 0] + bias, atol=1e-5)


def test_the_factored_attention_is_equations_9_to_11():
    x, projection, relation_vectors = normal(6, 8), normal(8, 24) / 3, normal(3, 8)
    bias, output_kernel, output_bias = normal(24), normal(8, 1), normal(1)
    layer = TranslatingAttention(3, key_dim=8, value_dim=8, ends=1, rectified=False)
    layer.build((1, 6, 24))
    layer.set_weights([bias, relation_vectors @ projection, output_kernel, output_bias])
    queries = np.array([[[1, 3, 2], [4, 4, 0]]], "int32")
    logits = layer((x @ projection)[None], (x @ projection)[None], masks([6]), queries)[0]
    for found, (first, last, relation) in zip(logits, queries[0], strict=True):
        u = x[first : last + 1].mean(axis=0) + relation_vectors[relation]
        q, k, v = np.split((x + u) @ projection + bias, 3, axis=1)
        weights = np.exp(q @ k.T / np.sqrt(8))
        np.testing.assert_allclose(
            found,
            weights / weights.sum(1, keepdims=True) @ v @ output_kernel + output_bias,
            atol=1e-4,
        )


def test_without_attention_each_token_answers_from_its_own_value():
    x, relation_vectors, bias, output_kernel, output_bias = (
        normal(6, 8),
        normal(3, 8),
        normal(8),
        normal(8, 1),
        normal(1),
    )
    layer = TranslatingAttention(3, key_dim=0, value_dim=8, ends=1, rectified=False)
    layer.build((1, 6, 8))
    layer.set_weights([bias, relation_vectors, output_kernel, output_bias])
    found = layer(x[None], x[None], masks([6]), np.array([[[1, 3, 2]]], "int32"))[0, 0]
    expected = (x + x[1:4].mean(axis=0) + relation_vectors[2] + bias) @ output_kernel + output_bias
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_without_the_detector_every_relation_is_asked():
    config = model_config(
        "tdeer", relation_detector=False, hard_negatives=0, candidate_threshold=0.001
    )
    network, ids = tiny_network("tdeer", config, relations=300), ops.convert_to_tensor([[1, 5, 2]])
    inputs, targets = random_batch("tdeer", config, [7])
    assert "relation_loss" not in network.losses_of(inputs, targets, network(inputs))
    found = network.extract(ids, ops.ones_like(ids), 1e-9)
    assert sorted(np.asarray(found["relation"][0])) == list(range(300))
    assert not found["overflow"][0]


def test_the_joint_loss_is_equation_13():
    config = model_config("tdeer", "paper")
    network, (inputs, targets) = (
        tiny_network("tdeer", config),
        random_batch("tdeer", config, [9, 6]),
    )
    outputs = network(inputs)
    terms = network.loss_terms(outputs, inputs["padding_mask"], targets["triples"])
    expected = terms["entity_loss"] + terms["relation_loss"] + 5 * terms["translation_loss"]
    assert float(
        sum(network.term_weights[name] * term for name, term in terms.items())
    ) == pytest.approx(float(expected))
    labels = np.array(
        [[relation in window[:, 4] for relation in range(5)] for window in targets["triples"]]
    )
    probabilities = 1 / (1 + np.exp(-outputs["relation_logits"].numpy()))
    assert float(terms["relation_loss"]) == pytest.approx(
        -np.log(np.where(labels, probabilities, 1 - probabilities)).mean()
    )


def test_only_span_matching_keeps_subjects_that_share_a_start():
    triples = [TokenTriple(1, 1, 5, 5, 0), TokenTriple(1, 3, 5, 5, 1)]
    assert decode_own_targets("tdeer", model_config("tdeer"), [triples], [7], 2) == [set(triples)]
    assert decode_own_targets("tdeer", model_config("tdeer", "paper"), [triples], [7], 2) == [
        {triples[0]}
    ]


@pytest.mark.parametrize(("subjects", "relations"), [(4, 0), (0, 4)])
def test_each_kind_of_negative_changes_one_part_of_a_true_query(subjects, relations):
    config = model_config("tdeer", subject_negatives=subjects, relation_negatives=relations)
    true, *negatives = sample_queries(
        config, [TokenTriple(1, 2, 5, 5, 3)], 20, 50, np.random.default_rng(0)
    ).tolist()
    assert true == [1, 2, 3] and negatives
    assert {(query[:2] != [1, 2], query[2] != 3) for query in negatives} == {
        (bool(subjects), bool(relations))
    }


def test_hard_queries_are_the_likeliest_that_were_not_sampled():
    spans = np.full((1, 2, 6, 6), -9, "float32")
    spans[0, 0, 1, 2], spans[0, 0, 4, 4] = 5, 1
    queries = HardQueries(2)(
        np.array([[[1, 2, 0]]], "int32"), spans, np.array([[4, -9, 3]], "float32")
    )
    assert queries.numpy().tolist() == [[[1, 2, 0], [1, 2, 2], [4, 4, 0]]]
