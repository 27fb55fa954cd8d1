"""TDEER as a Functional model."""

import keras
from keras import ops

from tdeer_tf import decoding, targets
from tdeer_tf.config import TDEERConfig
from tdeer_tf.layers import RelationDetector, SpanTagger, TranslatingAttention, span_mask
from tdeer_tf.mining import HardQueries
from triplekit.errors import InputError
from triplekit.modeling.network import Tensors, TokenTable, TripleNetwork
from triplekit.modeling.selection import Decoded
from triplekit.modeling.tensors import IMPOSSIBLE, Tensor, binary_loss, probability, text_mask
from triplekit.records import Span


@keras.saving.register_keras_serializable("tdeer")
class TDEER(TripleNetwork):
    """The backbone runs once for a window. Its `samples` are queries: subject's first and last token, and relation."""

    config_type = TDEERConfig

    def __init__(
        self,
        backbone: keras.Model,
        config: TDEERConfig,
        relation_count: int,
        type_count: int = 0,
        name: str = "tdeer",
    ) -> None:
        key_dim, value_dim = (
            config.key_dim or backbone.hidden_dim,
            config.value_dim or backbone.hidden_dim,
        )
        key_dim *= config.self_attention
        self.dropout = keras.layers.Dropout(config.head_dropout, name="head_dropout")
        self.tagger = SpanTagger(config.span_matching, name="span_tagger")
        self.detector = (
            RelationDetector(relation_count, config.relation_pooling, name="relation_detector")
            if config.relation_detector
            else None
        )
        width, rectified = 2 * key_dim + value_dim, config.attention == "rectified"
        self.projection = keras.layers.Dense(width, use_bias=False, name="projection")
        self.subject_projection = (
            keras.layers.Dense(width, use_bias=False, name="subject_projection")
            if rectified
            else None
        )
        self.miner = (
            HardQueries(config.hard_negatives, name="hard_queries")
            if config.hard_negatives
            else None
        )
        self.translator = TranslatingAttention(
            relation_count,
            key_dim,
            value_dim,
            2 if config.span_matching else 1,
            rectified,
            name="translating_attention",
        )
        weights = {  # Equation 13.
            "entity_loss": config.entity_weight,
            **({"relation_loss": config.relation_weight} if config.relation_detector else {}),
            "translation_loss": config.translation_weight,
        }
        super().__init__(
            backbone,
            config,
            relation_count,
            type_count,
            sample_width=3,
            term_weights=weights,
            name=name,
        )

    def read_tokens(self, tokens: Tensor, padding_mask: Tensor) -> Tensors:
        tokens = self.dropout(tokens)
        boundary_logits, span_logits = self.tagger(tokens, padding_mask)
        projected = self.projection(tokens)
        return {
            "boundary_logits": boundary_logits,
            "span_logits": span_logits,
            **({"relation_logits": self.detector(tokens, padding_mask)} if self.detector else {}),
            "projected": projected,
            "subject_projected": self.subject_projection(tokens)
            if self.subject_projection
            else ops.copy(projected),
        }

    def score_samples(self, encoded: Tensors, padding_mask: Tensor, samples: Tensor) -> Tensors:
        queries = (
            self.miner(samples, encoded["span_logits"], encoded["relation_logits"])
            if self.miner
            else samples
        )
        logits = self.translator(
            encoded["projected"], encoded["subject_projected"], padding_mask, queries
        )
        return {"queries": queries, "object_logits": logits}

    def loss_terms(self, outputs: Tensors, padding_mask: Tensor, triples: Tensor) -> Tensors:
        """Equations 5, 7 and 12."""
        per_positive, length, inside = (
            self.config.loss_per_positive,
            ops.shape(padding_mask)[1],
            text_mask(padding_mask),
        )
        boundaries, spans = targets.entity_targets(triples, length)
        entity_loss = binary_loss(
            boundaries, outputs["boundary_logits"], inside[:, None, None], per_positive
        )
        if self.config.span_matching:
            entity_loss += binary_loss(
                spans, outputs["span_logits"], span_mask(padding_mask), per_positive
            )
        else:
            entity_loss *= 2  # Equation 5 adds the means over starts and over ends.
        queries, object_logits = outputs["queries"], outputs["object_logits"]
        objects = targets.object_targets(triples, queries, length)[..., : object_logits.shape[-1]]
        asked = ops.logical_and(queries[:, :, 0, None, None] >= 0, inside[:, None, :, None])
        terms = {
            "entity_loss": entity_loss,
            "translation_loss": binary_loss(objects, object_logits, asked, per_positive),
        }
        if self.detector:
            relations = targets.relation_targets(triples, self.relation_count)
            terms["relation_loss"] = binary_loss(
                relations, outputs["relation_logits"], padding_mask[:, :1], per_positive
            )
        return terms

    def decode(self, encoded: Tensors, padding_mask: Tensor, threshold: Tensor) -> Decoded:
        def translate(windows: Tensor, queries: Tensor) -> Tensor:
            whole = (encoded["projected"], encoded["subject_projected"], padding_mask)
            return self.translator(
                *(ops.take(tensor, windows, axis=0) for tensor in whole), queries[:, None]
            )[:, 0]

        certain = ops.full((ops.shape(padding_mask)[0], self.relation_count), -IMPOSSIBLE)
        relation_logits = encoded.get("relation_logits", certain)
        return decoding.decode(
            self.config, encoded["span_logits"], relation_logits, translate, threshold
        )

    def relation_vectors(self) -> Tensor:
        return self.translator.relations

    def token_table(
        self, encoded: Tensors, padding_mask: Tensor, subject: Span, relation: int
    ) -> TokenTable:
        """The paper's Figure 3."""
        query = ops.convert_to_tensor([[[*subject, relation]]])
        logits, weights = self.translator.attend(
            encoded["projected"], encoded["subject_projected"], padding_mask, query
        )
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
