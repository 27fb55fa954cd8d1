"""The base of every model's Functional network."""

import dataclasses
from collections.abc import Callable
from typing import Any, NamedTuple

import keras
from keras import ops

from triplekit.backbones.building import run_backbone
from triplekit.modeling.layers import EntityTyper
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

    Inputs: `token_ids` and `padding_mask` [B, L], and the `samples` [B, S, sample_width] that the model's spec draws.
    Targets: `triples` [B, T, 5] as in `TokenTriple`, and `entities` [B, E, 3]. Sparse arrays are padded with -1.

    A subclass makes its layers, calls this constructor, and implements the methods that raise here. Weights with
    a row for each relation are named `per_relation_...`, which lets a run start from one with other relations.
    """

    config_type: type[Settings]

    def __init__(
        self,
        backbone: keras.Model,
        config: Any,
        relation_count: int,
        type_count: int,
        *,
        sample_width: int,
        term_weights: dict[str, float],
        **kwargs: Any,
    ) -> None:
        # === Layers ===
        self.backbone = backbone
        self.typer = EntityTyper(type_count, name="entity_typer") if type_count else None
        self.config = config

        # === Functional graph ===
        inputs = {
            "token_ids": keras.Input((None,), dtype="int32", name="token_ids"),
            "padding_mask": keras.Input((None,), dtype="int32", name="padding_mask"),
            "samples": keras.Input((None, sample_width), dtype="int32", name="samples"),
        }
        encoded = self.encode(inputs["token_ids"], inputs["padding_mask"])
        outputs = {
            **encoded,
            **self.score_samples(encoded, inputs["padding_mask"], inputs["samples"]),
        }
        super().__init__(inputs=inputs, outputs=outputs, **kwargs)

        # === Config ===
        self.relation_count = relation_count
        self.type_count = type_count
        self.term_weights = {**term_weights, **({"type_loss": 1.0} if type_count else {})}
        self.term_means = [keras.metrics.Mean(name=name) for name in self.term_weights]

    def read_tokens(self, tokens: Tensor, padding_mask: Tensor) -> Tensors:
        """All that the model computes once for a window, from [B, L, H] token vectors. Shapes must suit XLA."""
        raise NotImplementedError

    def score_samples(self, encoded: Tensors, padding_mask: Tensor, samples: Tensor) -> Tensors:
        """The further outputs that training needs."""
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
        """How the model sees a batch of one window, given a subject's first and last token and a relation."""
        raise NotImplementedError

    def encode(self, token_ids: Tensor, padding_mask: Tensor) -> Tensors:
        return self.run_heads(run_backbone(self.backbone, token_ids, padding_mask), padding_mask)

    def run_heads(self, tokens: Tensor, padding_mask: Tensor) -> Tensors:
        encoded = self.read_tokens(tokens, padding_mask)
        return {**encoded, "type_logits": self.typer(tokens)} if self.typer else encoded

    def extract(
        self,
        token_ids: Tensor,
        padding_mask: Tensor,
        threshold: Tensor,
        encode: Callable[[Tensor, Tensor], Tensors] | None = None,
    ) -> Tensors:
        """Token ids to the fields of `Decoded`, with `types` [B, K, 2] if there are any. `encode` may be compiled."""
        encoded = (encode or self.encode)(token_ids, padding_mask)
        decoded = self.decode(encoded, padding_mask, threshold)
        results = decoded._asdict()
        if self.typer:
            spans, logits = decoded.spans, encoded["type_logits"]
            types = [
                self.typer.classify(logits, spans[..., first], spans[..., first + 1])
                for first in (0, 2)
            ]
            results["types"] = ops.stack(types, axis=-1)
        return results

    def losses_of(self, inputs: Tensors, targets: Tensors, outputs: Tensors) -> Tensors:
        """Each term, and their weighted sum as `loss`."""
        terms = self.loss_terms(outputs, inputs["padding_mask"], targets["triples"])
        if self.typer:
            terms["type_loss"] = self.typer.loss(outputs["type_logits"], targets["entities"])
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
            "name": self.name,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any], custom_objects: Any = None) -> TripleNetwork:
        backbone = keras.saving.deserialize_keras_object(config["backbone"])
        return cls(
            **{**config, "backbone": backbone, "config": cls.config_type(**config["config"])}
        )
