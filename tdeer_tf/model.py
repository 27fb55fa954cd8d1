"""TDEER as a Functional model."""

from typing import Any

import keras
from keras import ops

from tdeer_tf import decoding, targets
from tdeer_tf.config import TDEERConfig
from tdeer_tf.layers import RelationDetector, SpanTagger, TranslatingAttention
from tdeer_tf.mining import HardQueries
from triplekit.errors import InputError
from triplekit.modeling.layers import CueCounter, PairMatcher
from triplekit.modeling.network import Tensors, TokenTable, TripleNetwork
from triplekit.modeling.selection import Decoded
from triplekit.modeling.tensors import (
    IMPOSSIBLE,
    Tensor,
    binary_loss,
    probability,
    span_mask,
    text_mask,
)
from triplekit.records import Span


@keras.saving.register_keras_serializable("tdeer")
class TDEER(TripleNetwork):
    """TDEER, which translates each detected subject and relation into their objects.

    The backbone runs once for a window. The model's `samples` are queries: a subject's first and
    last token, and a relation.

    The paper is "TDEER: An Efficient Translating Decoding Schema for Joint Extraction of Entities
    and Relations" (Li et al., EMNLP 2021): https://aclanthology.org/2021.emnlp-main.635/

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
        >>> network = TDEER(backbone, TDEERConfig(), relation_count=24)
    """

    config_type = TDEERConfig

    def __init__(
        self,
        backbone: keras.Model,
        config: TDEERConfig,
        relation_count: int,
        type_count: int = 0,
        finds_mentions: bool = False,
        dtype: Any = None,
        name: str = "tdeer",
        **kwargs: Any,
    ) -> None:
        key_dim = (config.key_dim or backbone.hidden_dim) if config.self_attention else 0
        value_dim = config.value_dim or backbone.hidden_dim
        width = 2 * key_dim + value_dim
        is_rectified = config.attention == "rectified"

        heads = {"entity_logits": SpanTagger(config.span_matching, dtype=dtype, name="span_tagger")}
        weights = {"entity_loss": config.entity_weight}  # Equation 13.
        if config.relation_detector:
            heads["relation_logits"] = RelationDetector(
                relation_count, config.relation_pooling, dtype=dtype, name="relation_detector"
            )
            weights["relation_loss"] = config.relation_weight
        weights["translation_loss"] = config.translation_weight
        heads["projected"] = keras.layers.Dense(
            width, use_bias=False, dtype=dtype, name="projection"
        )
        if is_rectified:
            heads["subject_projected"] = keras.layers.Dense(
                width, use_bias=False, dtype=dtype, name="subject_projection"
            )
        ends = 2 if config.span_matching else 1
        if config.context_dim:
            heads["cues"] = CueCounter(config.context_dim, dtype=dtype, name="cue_counter")
        if config.pair_matching:
            heads["matches"] = PairMatcher(ends, dtype=dtype, name="pair_matcher")
        self.miner = None
        if config.hard_negatives:
            self.miner = HardQueries(config.hard_negatives, dtype=dtype, name="hard_queries")
        self.translator = TranslatingAttention(
            relation_count,
            key_dim,
            value_dim,
            ends=ends,
            rectified=is_rectified,
            cue_count=config.context_dim,
            dtype=dtype,
            name="translating_attention",
        )
        super().__init__(
            backbone,
            config,
            relation_count,
            type_count,
            finds_mentions,
            heads=heads,
            sample_width=3,
            term_weights=weights,
            dtype=dtype,
            name=name,
            **kwargs,
        )

    def score_samples(
        self, encoded: Tensors, padding_mask: Tensor, samples: Tensor, training: bool = False
    ) -> Tensors:
        queries = samples
        if self.miner:
            _, span_logits = encoded["entity_logits"]
            queries = self.miner(samples, span_logits, encoded["relation_logits"])
        logits = self.translator(**_translator_inputs(encoded, padding_mask), queries=queries)
        return {"queries": queries, "object_logits": logits}

    def loss_terms(self, outputs: Tensors, padding_mask: Tensor, triples: Tensor) -> Tensors:
        """Equations 5, 7 and 12."""
        length = ops.shape(padding_mask)[1]
        inside = text_mask(padding_mask)

        def loss(labels: Tensor, logits: Tensor, mask: Tensor) -> Tensor:
            return binary_loss(labels, logits, mask, self.config.loss_per_positive)

        boundaries, spans = targets.entity_targets(triples, length)
        boundary_logits, span_logits = outputs["entity_logits"]
        entity_loss = loss(boundaries, boundary_logits, inside[:, None, None])
        if self.config.span_matching:
            entity_loss += loss(spans, span_logits, span_mask(padding_mask))
        else:
            entity_loss *= 2  # Equation 5 adds the means over starts and over ends.
        terms = {"entity_loss": entity_loss}

        if self.config.relation_detector:
            relations = targets.relation_targets(triples, self.relation_count)
            is_window = padding_mask[:, :1]
            terms["relation_loss"] = loss(relations, outputs["relation_logits"], is_window)

        queries = outputs["queries"]
        objects = targets.object_targets(triples, queries, length)[..., : self.translator.ends]
        asked = ops.logical_and(queries[:, :, 0, None, None] >= 0, inside[:, None, :, None])
        terms["translation_loss"] = loss(objects, outputs["object_logits"], asked)
        return terms

    def decode(self, encoded: Tensors, padding_mask: Tensor, threshold: Tensor) -> Decoded:
        def translate(windows: Tensor, queries: Tensor) -> Tensor:
            whole_batch = _translator_inputs(encoded, padding_mask)
            own = {name: ops.take(each, windows, axis=0) for name, each in whole_batch.items()}
            return self.translator(**own, queries=queries[:, None])[:, 0]

        certain = ops.full((ops.shape(padding_mask)[0], self.relation_count), -IMPOSSIBLE)
        relation_logits = encoded.get("relation_logits", certain)
        _, span_logits = encoded["entity_logits"]
        return decoding.decode(self.config, span_logits, relation_logits, translate, threshold)

    def relation_vectors(self) -> Tensor:
        return self.translator.relations

    def token_table(
        self, encoded: Tensors, padding_mask: Tensor, subject: Span, relation: int
    ) -> TokenTable:
        """The paper's Figure 3."""
        query = ops.convert_to_tensor([[[*subject, relation]]])
        inputs = _translator_inputs(encoded, padding_mask)
        logits, weights = self.translator.attend(**inputs, queries=query)
        if weights is None:
            raise InputError(
                "This run was trained with --no-self-attention, so it has no attention to draw."
            )
        answers = dict(
            zip(
                ("object starts", "object ends"),
                ops.unstack(probability(logits[0, 0]), axis=1),
                strict=False,
            )
        )
        return TokenTable(
            "Attention for ({subject}, {relation})",
            "Token that attends",
            "Token attended to",
            {"attention weight": weights[0, 0]},
            answers,
        )


def _translator_inputs(encoded: Tensors, padding_mask: Tensor) -> Tensors:
    """All that the translating layer reads of a window, by the names of its arguments."""
    optional: Tensors = {name: encoded[name] for name in ("cues", "matches") if name in encoded}
    return {
        "tokens": encoded["projected"],
        "subject_tokens": encoded.get("subject_projected", encoded["projected"]),
        "padding_mask": padding_mask,
        **optional,
    }
