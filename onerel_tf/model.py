"""OneRel as a Functional model."""

from typing import Any

import keras
from keras import ops

from onerel_tf import decoding, targets
from onerel_tf.config import OneRelConfig
from onerel_tf.layers import HornsScorer, PairScreen, SpanChecker, pair_mask
from onerel_tf.mining import HardPairs
from onerel_tf.tagging import HORN_NAMES
from triplekit.modeling.layers import CueCounter
from triplekit.modeling.network import Tensors, TokenTable, TripleNetwork
from triplekit.modeling.selection import Decoded
from triplekit.modeling.tensors import Tensor, binary_loss, probability, text_mask
from triplekit.records import Span


@keras.saving.register_keras_serializable("onerel")
class OneRel(TripleNetwork):
    """OneRel, which tags three horns of each triple in a table of token pairs.

    Its `samples` are token pairs: a row, which belongs to a subject, and a column, which belongs to
    an object.

    The paper is "OneRel: Joint Entity and Relation Extraction with One Module in One Step" (Shang
    et al., AAAI 2022): https://arxiv.org/abs/2203.05412

    Args:
        backbone: Turns `token_ids` and `padding_mask` into [B, L, H], where H is its `hidden_dim`.
        config: The model's settings.
        relation_count: The number of relations.
        type_count: The number of entity types, or 0 to predict none.
        finds_mentions: Whether to learn all mentions too, in a triple or not.
        dtype: The dtype policy of the layers on the backbone, such as "mixed_bfloat16".
        name: The model's name in Keras.

    Example:
        >>> backbone = keras_hub.models.Backbone.from_preset("hf://google-bert/bert-base-cased")
        >>> network = OneRel(backbone, OneRelConfig(), relation_count=24)
    """

    config_type = OneRelConfig

    def __init__(
        self,
        backbone: keras.Model,
        config: OneRelConfig,
        relation_count: int,
        type_count: int = 0,
        finds_mentions: bool = False,
        dtype: Any = None,
        name: str = "onerel",
        **kwargs: Any,
    ) -> None:
        pair_dim = config.pair_dim or 3 * backbone.hidden_dim
        cue_count = 0 if config.linear_scorer else config.context_dim
        heads = {
            "heads": keras.layers.Dense(
                pair_dim, use_bias=False, dtype=dtype, name="head_projection"
            ),
            "tails": keras.layers.Dense(
                pair_dim, use_bias=False, dtype=dtype, name="tail_projection"
            ),
        }
        weights = {"horns_loss": 1.0}
        if cue_count:
            heads["cues"] = CueCounter(cue_count, dtype=dtype, name="cue_counter")
        if config.pair_screen:
            heads["screen_logits"] = PairScreen(config.end_shift, dtype=dtype, name="pair_screen")
            weights["screen_loss"] = 1.0
        if config.span_check:
            heads["span_logits"] = SpanChecker(dtype=dtype, name="span_checker")
            weights["span_loss"] = 1.0
        self.miner = None
        if config.hard_negatives:
            self.miner = HardPairs(config.hard_negatives, dtype=dtype, name="hard_pairs")
        self.scorer = HornsScorer(
            relation_count,
            tag_count=4 if config.tags == "softmax" else 3,
            pair_features=config.pair_features,
            dropout=config.pair_dropout,
            linear=config.linear_scorer,
            cue_count=cue_count,
            dtype=dtype,
            name="horns_scorer",
        )
        super().__init__(
            backbone,
            config,
            relation_count,
            type_count,
            finds_mentions,
            heads=heads,
            sample_width=2,
            term_weights=weights,
            dtype=dtype,
            name=name,
            **kwargs,
        )

    def score_samples(
        self, encoded: Tensors, padding_mask: Tensor, samples: Tensor, training: bool = False
    ) -> Tensors:
        pairs = self.miner(samples, encoded["screen_logits"]) if self.miner else samples
        logits = self.scorer(
            encoded["heads"], encoded["tails"], pairs, encoded.get("cues"), training=training
        )
        return {"pairs": pairs, "horn_logits": logits}

    def loss_terms(self, outputs: Tensors, padding_mask: Tensor, triples: Tensor) -> Tensors:
        config, pairs, logits = (
            self.config,
            outputs["pairs"],
            ops.cast(outputs["horn_logits"], "float32"),
        )
        horns = targets.horn_positions(triples, config.end_shift)
        labels = targets.horn_targets(horns, triples[..., 4], pairs, self.relation_count)
        real = ops.cast(pairs[:, :, 0, None, None] >= 0, "float32")
        if config.tags == "softmax":  # Equations 5 and 6.
            total = -ops.sum(
                real * targets.exclusive_tags(labels) * ops.log_softmax(logits, axis=2)
            )
            cells = ops.sum(real) * self.relation_count if config.dense_loss else ops.sum(labels)
            terms = {"horns_loss": total / ops.maximum(cells, 1.0)}
        else:
            terms = {
                "horns_loss": binary_loss(labels, logits, real, per_positive=not config.dense_loss)
            }
        if config.pair_screen:
            tagged = targets.screen_targets(horns, ops.shape(padding_mask)[1])
            usable = pair_mask(padding_mask, config.end_shift)
            terms["screen_loss"] = binary_loss(
                tagged, outputs["screen_logits"], usable, per_positive=True
            )
        if config.span_check:
            spans = targets.span_targets(triples, ops.shape(padding_mask)[1])
            asked = ops.logical_and(
                ops.any(spans > 0, axis=-1, keepdims=True), text_mask(padding_mask)[:, None, None]
            )
            terms["span_loss"] = binary_loss(
                spans, outputs["span_logits"], asked, per_positive=True
            )
        return terms

    def decode(self, encoded: Tensors, padding_mask: Tensor, threshold: Tensor) -> Decoded:
        score_pairs = self._pair_scorer(encoded)
        if "screen_logits" in encoded:
            promise = probability(encoded["screen_logits"])
        else:
            promise = decoding.best_horn_of_every_pair(
                score_pairs, pair_mask(padding_mask, self.config.end_shift)
            )
        return decoding.decode(
            self.config, promise, score_pairs, threshold, encoded.get("span_logits")
        )

    def _pair_scorer(self, encoded: Tensors) -> decoding.ScorePairs:
        length = ops.shape(encoded["heads"])[1]

        def at(name: str, tokens: Tensor) -> Tensor:
            return ops.take(
                ops.reshape(encoded[name], (-1, encoded[name].shape[-1])), tokens, axis=0
            )

        def score_pairs(pairs: Tensor) -> Tensor:
            row = pairs // length  # Counted through the batch, as `column` is.
            column = row - row % length + pairs % length
            between = at("cues", column) - at("cues", row) if "cues" in encoded else None
            logits = self.scorer.score(at("heads", row), at("tails", column), column - row, between)
            return decoding.horn_probabilities(logits)

        return score_pairs

    def relation_vectors(self) -> Tensor:
        return ops.reshape(self.scorer.relation_matrix(), (self.relation_count, -1))

    def token_table(
        self, encoded: Tensors, padding_mask: Tensor, subject: Span, relation: int
    ) -> TokenTable:
        """The paper's Figure 2. It holds every subject."""
        length = padding_mask.shape[1]
        horns = self._pair_scorer(encoded)(ops.arange(length * length, dtype="int32"))[
            ..., relation
        ]
        cells = {
            name: ops.reshape(horns[:, horn], (length, length))
            for horn, name in enumerate(HORN_NAMES)
        }
        return TokenTable("Horns of {relation}", "Subject (head)", "Object (tail)", cells, {})
