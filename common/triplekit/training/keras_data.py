"""Training a network with Keras' own `compile` and `fit`."""

import dataclasses
import itertools
import os
from collections.abc import Iterator
from typing import Any

import keras
import tensorflow as tf

from triplekit.errors import InputError
from triplekit.evaluation.matching import Score
from triplekit.files import PathLike
from triplekit.hardware import find_device
from triplekit.integrations.labelled import Labelled, as_files
from triplekit.modeling.description import Description
from triplekit.modeling.network import TripleNetwork
from triplekit.modeling.weights import build_network
from triplekit.sharing.privacy import without_paths
from triplekit.training.batches import Batch
from triplekit.training.corpus import Sources
from triplekit.training.job import given_settings
from triplekit.training.pipeline import batch_specs
from triplekit.training.plan import Request, plan_new_run
from triplekit.training.starting import starting_backbone
from triplekit.training.validation import Validator


class TrainingData:
    """Labelled texts, prepared for one model as `train` would prepare them.

    Args:
        model: "tdeer" or "onerel".
        dataset: A dataset's name or folder.
        train: Or a file, a DataFrame, a Hugging Face Dataset or a list of records.
        dev: The same. Without one, a tenth of the training texts is held out.
        backbone: The hub id or the folder whose tokenizer is used, or "lstm".
        **settings: Those of `train` that shape the batches or the network, such as `batch_size`.

    Example:
        >>> data = TrainingData("tdeer", "demo")
        >>> network = data.build_network()
        >>> network.compile(keras.optimizers.AdamW(3e-4))
        >>> network.fit(data.dataset(), epochs=3, shuffle=False)
        >>> data.calibrate(network)
    """

    def __init__(
        self,
        model: str,
        dataset: PathLike | None = None,
        *,
        train: Labelled | None = None,
        dev: Labelled | None = None,
        backbone: PathLike | None = None,
        **settings: Any,
    ) -> None:
        name = None if backbone is None else os.fspath(backbone)
        with as_files({"dataset": dataset, "train": train, "dev": dev}) as paths:
            sources = Sources.of(*paths.values())
            request = Request(model, sources, name, None, None, given_settings(settings))
            self._plan = plan_new_run(request)
        self._plan.ledger.warn()

    @property
    def relations(self) -> list[str]:
        """The relations' names, by the index that the batches give them."""
        return list(self._plan.config.relations)

    @property
    def steps_per_epoch(self) -> int:
        return self._plan.batches.steps_per_epoch

    def dataset(self) -> tf.data.Dataset:
        """One epoch of (inputs, targets). Each pass has a new order and new negatives.

        `TripleNetwork` describes the arrays. They come in a few shapes, which suits XLA.
        """
        epochs = itertools.count()

        def one_epoch() -> Iterator[Batch]:
            first_step = next(epochs) * self.steps_per_epoch
            return map(self._batch, range(first_step, first_step + self.steps_per_epoch))

        batches = tf.data.Dataset.from_generator(
            one_epoch, output_signature=batch_specs(self._batch(0))
        )
        return batches.apply(tf.data.experimental.assert_cardinality(self.steps_per_epoch))

    def build_network(self, backbone: keras.Model | None = None) -> TripleNetwork:
        """The model with new heads, which fit this data's relations and entity types.

        Args:
            backbone: A keras-hub backbone for this data's tokenizer. The default is the pretrained
                one that the tokenizer came from.
        """
        plan = self._plan
        if backbone is None:
            backbone = starting_backbone(plan)
        own_sizes = backbone.get_config()
        known_count = own_sizes["vocabulary_size"]
        token_count = plan.tokenizer.backend.get_vocab_size()
        if known_count < token_count:
            raise InputError(
                f"The backbone knows {known_count} tokens, but the data's tokenizer "
                f"has {token_count}. Name the backbone's own checkpoint in TrainingData(backbone=)."
            )
        sizes = {key: own_sizes.get(key, value) for key, value in plan.config.backbone.items()}
        config = dataclasses.replace(without_paths(plan.config), backbone=sizes)
        network = build_network(config, backbone)
        network.description = Description(config, plan.tokenizer)
        return network

    def calibrate(self, network: TripleNetwork) -> Score:
        """Fits the network's calibration and threshold on dev, and returns its score there.

        Args:
            network: From `build_network`. The fit is kept in its `description`.
        """
        description = Description.of(network)
        decision, _ = Validator(network, self._plan, find_device()).decide()
        config = dataclasses.replace(
            description.config, calibration=decision.calibration, threshold=decision.threshold
        )
        network.description = Description(config, description.tokenizer)
        return decision.score

    def _batch(self, step: int) -> Batch:
        inputs, targets = self._plan.batches[step]
        del inputs["layout"]  # The Functional model gives each window a row of its own.
        return inputs, targets
