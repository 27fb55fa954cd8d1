"""Tiny networks, random triples, and networks whose outputs are set by hand."""

import keras
import numpy as np
from keras import ops

from onerel_tf import decoding as onerel_decoding
from onerel_tf import targets as onerel_targets
from onerel_tf.layers import pair_mask
from tdeer_tf import decoding as tdeer_decoding
from tdeer_tf import targets as tdeer_targets
from tdeer_tf.layers import nearest_end_spans
from triplekit.backbones.building import build_backbone
from triplekit.models import TokenTriple, model_spec

RELATIONS, TYPES = 5, 3
BACKBONE = {
    "family": "bert",
    "vocabulary_size": 50,
    "num_layers": 1,
    "num_heads": 2,
    "hidden_dim": 16,
}
BACKBONE |= {"intermediate_dim": 16, "max_sequence_length": 512}


def model_config(model, recipe="default", **changes):
    spec = model_spec(model)
    settings = spec.paper_settings(None, None) if recipe == "paper" else {}
    return spec.config_type(
        **{name: settings[name] for name in spec.config_type.names() & settings.keys()} | changes
    )


def tiny_network(model, config, relations=RELATIONS):
    keras.utils.set_random_seed(0)
    return model_spec(model).network_type()(build_backbone(BACKBONE), config, relations, TYPES)


def random_triples(rng, length, most=4):
    def span():
        first = int(rng.integers(1, length - 1))
        return first, min(first + int(rng.integers(3)), length - 2)

    return sorted(
        {
            TokenTriple(*span(), *span(), int(rng.integers(2)))
            for _ in range(rng.integers(1, most + 1))
        }
    )


def padded(rows, width):
    array = np.full((len(rows), max(1, *map(len, rows)), width), -1, "int32")
    for index, row in enumerate(rows):
        array[index, : len(row)] = np.reshape(row, (-1, width))
    return array


def masks(lengths):
    return (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype("int32")


def random_batch(model, config, lengths, seed=0):
    rng = np.random.default_rng(seed)
    triples = [random_triples(rng, length) for length in lengths]
    samples = [
        model_spec(model).sample(config, *each, RELATIONS, rng)
        for each in zip(triples, lengths, strict=True)
    ]
    mask = masks(lengths)
    token_ids = mask * rng.integers(1, 50, mask.shape, "int32")
    inputs = {
        "token_ids": token_ids,
        "padding_mask": mask,
        "samples": padded(samples, samples[0].shape[1]),
    }
    entities = [[(*triple[:2], triple.relation) for triple in each] for each in triples]
    return inputs, {"triples": padded(triples, 5), "entities": padded(entities, 3)}


def as_scores(decoded):
    """For each window, {TokenTriple: score}."""
    spans, relations, scores = (
        np.asarray(decoded[name]).tolist() for name in ("spans", "relation", "score")
    )
    return [
        {
            TokenTriple(*span, relation): score
            for span, relation, score in zip(*window, strict=True)
            if score > 0
        }
        for window in zip(spans, relations, scores, strict=True)
    ]


def _logits(targets):
    return 20 * targets - 10


def _perfect_tdeer(config, triples, mask, relation_count):
    length = mask.shape[1]
    boundaries, spans = map(_logits, tdeer_targets.entity_targets(triples, length))

    def translate(windows, queries):
        objects = tdeer_targets.object_targets(
            ops.take(triples, windows, axis=0), queries[:, None], length
        )
        return _logits(objects[:, 0, :, : 1 + config.span_matching])

    spans = spans if config.span_matching else nearest_end_spans(boundaries, mask)
    return tdeer_decoding.decode(
        config,
        spans,
        _logits(tdeer_targets.relation_targets(triples, relation_count)),
        translate,
        0.5,
    )


def _perfect_onerel(config, triples, mask, relation_count):
    length, horns = mask.shape[1], onerel_targets.horn_positions(triples, config.end_shift)

    def score_pairs(pairs):
        own = [ops.take(each, pairs // length**2, axis=0) for each in (horns, triples[..., 4])]
        cells = ops.stack([pairs // length % length, pairs % length], axis=-1)[:, None]
        tags = onerel_targets.horn_targets(*own, cells, relation_count)
        tags = onerel_targets.exclusive_tags(tags) if config.tags == "softmax" else tags
        return onerel_decoding.horn_probabilities(_logits(tags[:, 0]))

    if config.pair_screen:
        promise = onerel_targets.screen_targets(horns, length)
    else:
        promise = onerel_decoding.best_horn_of_every_pair(
            score_pairs, pair_mask(mask, config.end_shift)
        )
    return onerel_decoding.decode(config, promise, score_pairs, 0.5)


def decode_own_targets(model, config, triples, lengths, relation_count):
    """What the real decoder makes of the real targets, taken as confident predictions."""
    perfect = {"tdeer": _perfect_tdeer, "onerel": _perfect_onerel}[model]
    tensors = map(ops.convert_to_tensor, (padded(triples, 5), masks(lengths)))
    return [
        set(scores) for scores in as_scores(perfect(config, *tensors, relation_count)._asdict())
    ]
