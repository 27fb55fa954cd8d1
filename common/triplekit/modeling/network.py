"""The base of every model's Functional network."""

import dataclasses
from typing import Any, NamedTuple

import keras
from keras import ops

from triplekit.backbones.building import set_epsilon
from triplekit.modeling.description import Description
from triplekit.modeling.dropout import Dropout
from triplekit.modeling.encoder import make_encoder
from triplekit.modeling.layers import EntityTyper, WindowLayer
from triplekit.modeling.mentions import MentionTagger, decode_mentions, mention_loss
from triplekit.modeling.selection import Decoded
from triplekit.modeling.tensors import Tensor
from triplekit.records import Span
from triplekit.settings import Settings

Tensors = dict[str, Tensor]


class TokenTable(NamedTuple):
    """What a figure shows of one window. `title` may hold {subject} and {relation}."""

    title: str
    rows: str
    columns: str
    cells: Tensors  # Each is [L, L], from 0 to 1.
    margin: Tensors  # Each is [L], from 0 to 1.


class TripleNetwork(keras.Model):
    """A backbone with a model's layers on top.

    Inputs: `token_ids` and `padding_mask` [B, L], and the `samples` [B, S, sample_width] that the
    model's spec draws.
    Targets: `triples` [B, T, 5] as in `TokenTriple`, and `entities` [B, E, 3]. Sparse arrays are
    padded with -1.

    A subclass makes its layers, calls this constructor, and implements the methods that raise here.
    Weights with a row for each relation are named `per_relation_...`, which lets a run start from
    one with other relations.

    Args:
        backbone: A keras-hub backbone, or the LSTM.
        config: The model's settings.
        relation_count: The number of relations.
        type_count: The number of entity types, or 0 to learn none.
        finds_mentions: Whether to learn all mentions too, in a triple or not.
        heads: The layers that read a window's token vectors, by the name of their output. Each is
            a `WindowLayer`, or reads each token alone.
        sample_width: The number of columns in `samples`.
        term_weights: The weight of each term of the loss.
        dtype: The dtype policy of the shared layers.

    Attributes:
        description: What turns the network into an extractor, if it came from `TrainingData` or
            from a run. It is saved in a .keras file.
    """

    config_type: type[Settings]

    def __init__(
        self,
        backbone: keras.Model,
        config: Any,
        relation_count: int,
        type_count: int,
        finds_mentions: bool,
        *,
        heads: dict[str, keras.Layer],
        sample_width: int,
        term_weights: dict[str, float],
        dtype: Any = None,
        **kwargs: Any,
    ) -> None:
        # === Layers ===
        self.backbone = backbone
        self.encoder = make_encoder(backbone)
        self.dropout = Dropout(config.head_dropout, dtype=dtype, name="head_dropout")
        if finds_mentions:
            heads = {**heads, "mention_logits": MentionTagger(dtype=dtype, name="mention_tagger")}
        self.heads = heads
        self.typer = None
        if type_count:
            self.typer = EntityTyper(type_count, dtype=dtype, name="entity_typer")
        self.config = config

        # === Functional graph ===
        inputs = {
            "token_ids": keras.Input((None,), dtype="int32", name="token_ids"),
            "padding_mask": keras.Input((None,), dtype="int32", name="padding_mask"),
            "samples": keras.Input((None, sample_width), dtype="int32", name="samples"),
        }
        tokens = self.encoder(inputs["token_ids"], inputs["padding_mask"])
        super().__init__(inputs=inputs, outputs=self.outputs_from(tokens, inputs), **kwargs)

        # === Config ===
        self.dtype_policy = self.dropout.dtype_policy
        self.description: Description | None = None
        self.relation_count = relation_count
        self.type_count = type_count
        self.finds_mentions = finds_mentions
        self.term_weights = dict(term_weights)
        if type_count:
            self.term_weights["type_loss"] = 1.0
        if finds_mentions:
            self.term_weights["mention_loss"] = 1.0
        self.term_means = [keras.metrics.Mean(name=name) for name in self.term_weights]

    def score_samples(
        self, encoded: Tensors, padding_mask: Tensor, samples: Tensor, training: bool = False
    ) -> Tensors:
        """The further outputs that training needs. `encoded` holds the heads' outputs."""
        raise NotImplementedError

    def loss_terms(self, outputs: Tensors, padding_mask: Tensor, triples: Tensor) -> Tensors:
        """One scalar for each name in `term_weights`."""
        raise NotImplementedError

    def decode(self, encoded: Tensors, padding_mask: Tensor, threshold: Tensor) -> Decoded:
        """The triples whose score reaches `threshold`. No score may depend on the threshold."""
        raise NotImplementedError

    def relation_vectors(self) -> Tensor:
        """[R, any width]: what the model has learned of each relation, for figures."""
        raise NotImplementedError

    def token_table(
        self, encoded: Tensors, padding_mask: Tensor, subject: Span, relation: int
    ) -> TokenTable:
        """How the model sees one window, given a subject's first and last token and a relation."""
        raise NotImplementedError

    def outputs_from(self, tokens: Tensor, inputs: Tensors, training: bool = False) -> Tensors:
        """The network's outputs, from the encoder's [B, L, H] token vectors."""
        padding_mask = inputs["padding_mask"]
        encoded = self.read_tokens(tokens, padding_mask, training)
        return encoded | self.score_samples(encoded, padding_mask, inputs["samples"], training)

    def read_tokens(self, tokens: Tensor, padding_mask: Tensor, training: bool = False) -> Tensors:
        """The heads' outputs: all that the model computes once for a window."""
        dropped = self.dropout(tokens, training=training)
        encoded = {
            name: head(dropped, padding_mask) if isinstance(head, WindowLayer) else head(dropped)
            for name, head in self.heads.items()
        }
        if self.typer:
            encoded["type_logits"] = self.typer(tokens)
        return encoded

    def project_tokens(self, tokens: Tensor) -> Tensors:
        """The first half of `read_tokens`.

        It reads each token alone, and so suits packed rows.

        Args:
            tokens: The tokens' vectors from the backbone, with H as the last axis.
        """
        projected = {
            name: head.project(tokens) if isinstance(head, WindowLayer) else head(tokens)
            for name, head in self.heads.items()
        }
        if self.typer:
            projected["type_logits"] = self.typer(tokens)
        return projected

    def combine_tokens(self, projected: Tensors, padding_mask: Tensor) -> Tensors:
        """The second half of `read_tokens`, on [B, L] windows."""
        encoded = dict(projected)
        for name, head in self.heads.items():
            if isinstance(head, WindowLayer):
                encoded[name] = head.combine(projected[name], padding_mask)
        return encoded

    def encode(self, token_ids: Tensor, padding_mask: Tensor) -> Tensors:
        """The heads' outputs for [B, L] windows."""
        token_ids = ops.convert_to_tensor(token_ids, "int32")
        padding_mask = ops.convert_to_tensor(padding_mask, "int32")
        return self.read_tokens(self.encoder(token_ids, padding_mask), padding_mask)

    def extract(self, token_ids: Tensor, padding_mask: Tensor, threshold: Tensor = 0.5) -> Tensors:
        """[B, L] windows, as tensors or arrays -> what `find_triples` returns."""
        padding_mask = ops.convert_to_tensor(padding_mask, "int32")
        return self.find_triples(self.encode(token_ids, padding_mask), padding_mask, threshold)

    def find_triples(self, encoded: Tensors, padding_mask: Tensor, threshold: Tensor) -> Tensors:
        """The fields of `Decoded`, with `types` [B, K, 2] if the network has any."""
        decoded = self.decode(encoded, padding_mask, threshold)
        results = decoded._asdict()
        if self.typer:
            logits = encoded["type_logits"]
            subject_type = self.typer.classify(logits, decoded.spans[..., 0], decoded.spans[..., 1])
            object_type = self.typer.classify(logits, decoded.spans[..., 2], decoded.spans[..., 3])
            results["types"] = ops.stack([subject_type, object_type], axis=-1)
        return results

    def find_mentions(self, encoded: Tensors) -> Tensors:
        """The fields of `Mentions`, with `types` [B, M] if the network has any."""
        mentions = decode_mentions(encoded["mention_logits"])
        results = mentions._asdict()
        if self.typer:
            first, last = ops.unstack(mentions.spans, 2, axis=-1)
            results["types"] = self.typer.classify(encoded["type_logits"], first, last)
        return results

    def losses_of(self, inputs: Tensors, targets: Tensors, outputs: Tensors) -> Tensors:
        """Each term, and their weighted sum as `loss`."""
        terms = self.loss_terms(outputs, inputs["padding_mask"], targets["triples"])
        if self.typer:
            terms["type_loss"] = self.typer.loss(outputs["type_logits"], targets["entities"])
        if self.finds_mentions:
            terms["mention_loss"] = mention_loss(
                outputs["mention_logits"], inputs["padding_mask"], targets["entities"]
            )
        return {
            **terms,
            "loss": sum(weight * terms[name] for name, weight in self.term_weights.items()),
        }

    def compute_loss(
        self,
        x: Any = None,
        y: Any = None,
        y_pred: Any = None,
        sample_weight: Any = None,
        training: bool = True,
    ) -> Tensor:
        losses = self.losses_of(x, y, y_pred)
        for mean in self.term_means:
            mean.update_state(losses[mean.name])
        return losses["loss"]

    def get_config(self) -> dict[str, Any]:
        return {
            "backbone": keras.saving.serialize_keras_object(self.backbone),
            "config": dataclasses.asdict(self.config),
            "relation_count": self.relation_count,
            "type_count": self.type_count,
            "finds_mentions": self.finds_mentions,
            "dtype": self.dtype_policy.name,
            "name": self.name,
            "description": self.description and self.description.to_json(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> TripleNetwork:
        arguments = dict(config)
        saved_description = arguments.pop("description", None)
        arguments["backbone"] = keras.saving.deserialize_keras_object(config["backbone"])
        arguments["config"] = cls.config_type(**config["config"])
        network = cls(**arguments)
        if saved_description:
            network.description = Description.from_json(saved_description)
            set_epsilon(network.backbone, network.description.config.backbone)
        return network
