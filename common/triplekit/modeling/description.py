"""What a Keras network needs beside its weights, to read text."""

import json
from dataclasses import dataclass
from typing import Any, Self

import tokenizers

from triplekit.errors import InputError
from triplekit.run_config import RunConfig
from triplekit.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Description:
    """A network's tokenizer, and the configuration that a run of it would have."""

    config: RunConfig
    tokenizer: Tokenizer

    @staticmethod
    def of(network: Any) -> Description:
        """The network's own. It is an error if it has none."""
        if getattr(network, "description", None) is None:
            raise InputError(
                "This network does not know its tokenizer and its relations. "
                "Make it with TrainingData.build_network, or with load_network."
            )
        return network.description

    def to_json(self) -> dict[str, str]:
        """As two strings, which Keras saves without looking into them."""
        config = json.dumps(self.config.to_json())
        return {"run": config, "tokenizer": self.tokenizer.backend.to_str()}

    @classmethod
    def from_json(cls, saved: dict[str, str]) -> Self:
        config = RunConfig.from_json(json.loads(saved["run"]))
        return cls(config, Tokenizer(tokenizers.Tokenizer.from_str(saved["tokenizer"])))
