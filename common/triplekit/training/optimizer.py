"""AdamW with warm-up and decay, and with one rate for the backbone and another for the layers on top."""

from typing import Any

import keras
from keras import ops

from triplekit.modeling.network import TripleNetwork
from triplekit.modeling.tensors import Tensor


class WarmupDecay(keras.optimizers.schedules.LearningRateSchedule):
    """Rises in a line to `peak`, then falls in a line to `peak * final` and stays there."""

    def __init__(self, peak: float, warmup_steps: float, decay_steps: float, final: float) -> None:
        self.peak, self.warmup_steps, self.decay_steps, self.final = (
            peak,
            warmup_steps,
            decay_steps,
            final,
        )

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        rise = ops.minimum((step + 1) / max(self.warmup_steps, 1), 1.0)
        fallen = ops.clip((step - self.warmup_steps) / max(self.decay_steps, 1), 0.0, 1.0)
        return self.peak * rise * (1 - (1 - self.final) * fallen)

    def get_config(self) -> dict[str, float]:
        return dict(vars(self))


class ScaledAdamW(keras.optimizers.AdamW):
    """Multiplies the rate of each variable whose path is in `scales`."""

    def __init__(self, scales: dict[str, float], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self._scales = scales

    def build(self, variables: list[keras.Variable]) -> None:
        super().build(variables)
        self._scale_by_index = [self._scales.get(variable.path, 1.0) for variable in variables]

    def update_step(
        self, gradient: Tensor, variable: keras.Variable, learning_rate: Tensor
    ) -> None:
        super().update_step(
            gradient,
            variable,
            learning_rate * self._scale_by_index[self._get_variable_index(variable)],
        )


def build_optimizer(network: TripleNetwork, recipe: Any, steps_per_epoch: int) -> ScaledAdamW:
    """`recipe` is a `Recipe` that has been fitted to the data. The optimizer's own rate is the backbone's."""
    backbone = {variable.path for variable in network.backbone.weights}
    head_scale = recipe.head_learning_rate / recipe.learning_rate
    scales = {
        variable.path: head_scale for variable in network.weights if variable.path not in backbone
    }
    schedule = WarmupDecay(
        recipe.learning_rate,
        recipe.warmup_epochs * steps_per_epoch,
        recipe.decay_epochs * steps_per_epoch,
        recipe.final_rate,
    )
    optimizer = ScaledAdamW(
        scales,
        learning_rate=schedule,
        weight_decay=recipe.weight_decay,
        global_clipnorm=recipe.clip_norm or None,
    )
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    return optimizer
