"""AdamW with warm-up and decay.

It has one rate for the backbone and another for the layers on top.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import keras
from keras import ops

from triplekit.modeling.network import TripleNetwork
from triplekit.modeling.tensors import Tensor

_BETA_1 = 0.9
_BETA_2 = 0.999
_EPSILON = 1e-7
_UNDECAYED = ("bias", "gamma", "beta")
_FIRST_LOSS_SCALE = 2.0**15
_STEPS_TO_DOUBLE_SCALE = 2000


@keras.saving.register_keras_serializable("triplekit")
class WarmupDecay(keras.optimizers.schedules.LearningRateSchedule):
    """Rises in a line to `peak`, then falls in a line to `peak * final` and stays there."""

    def __init__(self, peak: float, warmup_steps: float, decay_steps: float, final: float) -> None:
        self.peak = peak
        self.warmup_steps = warmup_steps
        self.decay_steps = decay_steps
        self.final = final

    def __call__(self, step: Tensor) -> Tensor:
        step = ops.cast(step, "float32")
        rise = ops.minimum((step + 1) / max(self.warmup_steps, 1), 1.0)
        fallen = ops.clip((step - self.warmup_steps) / max(self.decay_steps, 1), 0.0, 1.0)
        return self.peak * rise * (1 - (1 - self.final) * fallen)

    def get_config(self) -> dict[str, float]:
        return dict(vars(self))


@dataclass(frozen=True)
class State:
    """A weight, with Adam's running means of its gradient and of that gradient's square."""

    weight: keras.Variable
    momentum: keras.Variable
    velocity: keras.Variable


class Factors(NamedTuple):
    """The scalars of one weight's update."""

    gradient_scale: Tensor  # It clips, and undoes the scaling of the loss.
    rate: Tensor  # With Adam's correction for the first steps.
    decay: Tensor
    is_taken: Tensor


def update_weight(
    weight: Any, momentum: Any, velocity: Any, gradient: Tensor, factors: Factors
) -> None:
    """One AdamW step on three variables. XLA makes it three passes over memory."""
    gradient = gradient * factors.gradient_scale
    old_momentum = ops.convert_to_tensor(momentum)
    old_velocity = ops.convert_to_tensor(velocity)
    new_momentum = _BETA_1 * old_momentum + (1 - _BETA_1) * gradient
    new_velocity = _BETA_2 * old_velocity + (1 - _BETA_2) * gradient * gradient
    new_momentum = ops.where(factors.is_taken, new_momentum, old_momentum)
    new_velocity = ops.where(factors.is_taken, new_velocity, old_velocity)
    step = factors.rate * new_momentum / (ops.sqrt(new_velocity) + _EPSILON)
    momentum.assign(new_momentum)
    velocity.assign(new_velocity)
    weight.assign(weight * (1 - factors.decay) - step)


def global_norm(gradients: Sequence[Tensor]) -> Tensor:
    return ops.sqrt(sum(ops.sum(ops.square(each)) for each in gradients))


class Kernels(NamedTuple):
    """The optimizer's heavy work. A caller may have quicker forms of these two."""

    global_norm: Callable[[Sequence[Tensor]], Tensor] = global_norm
    update_weight: Callable[..., None] = update_weight


PLAIN_KERNELS = Kernels()


@keras.saving.register_keras_serializable("triplekit")
class ScaledAdamW(keras.optimizers.Optimizer):
    """AdamW, where some weights have a multiple of the rate. Biases and norms are not decayed.

    It takes one whole gradient. On several devices, add their shares up first.

    Args:
        learning_rate: A rate or a schedule.
        scales: What the rate is multiplied by, for the weights at these paths.
        weight_decay: The share of a weight that a step takes away, for each unit of the rate.
        global_clipnorm: The largest norm of the whole gradient.
        scales_loss: For float16. The loss is scaled up so that small gradients do not vanish. A
            step whose gradient overflows is skipped, and halves the scale.
    """

    def __init__(
        self,
        learning_rate: Any,
        scales: dict[str, float] | None = None,
        scales_loss: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(learning_rate=learning_rate, **kwargs)
        self.scales = scales or {}
        self.scales_loss = scales_loss

    def build(self, variables: Sequence[keras.Variable]) -> None:
        if self.built:
            return
        super().build(variables)
        self.states = [
            State(
                weight,
                momentum=self.add_variable_from_reference(weight, "momentum"),
                velocity=self.add_variable_from_reference(weight, "velocity"),
            )
            for weight in variables
        ]
        first_scale = keras.initializers.Constant(_FIRST_LOSS_SCALE)
        self.loss_scale = self.add_variable((), first_scale, name="loss_scale")

    def scale_loss(self, loss: Tensor) -> Tensor:
        return loss * self.loss_scale if self.scales_loss else loss

    def apply(
        self,
        grads: Sequence[Tensor],
        trainable_variables: Sequence[keras.Variable] | None = None,
        kernels: Kernels = PLAIN_KERNELS,
    ) -> None:
        """Takes one step.

        Args:
            grads: A gradient for each of the variables that the optimizer was built with.
            trainable_variables: Those variables, if it has yet to be built.
            kernels: How to compute.
        """
        if not self.built:
            self.build(trainable_variables or [])
        # Dense, since squaring an embedding's sparse gradient would not sum repeated tokens first.
        gradients = [ops.convert_to_tensor(each, sparse=False) for each in grads]
        gradient_scale, is_taken = self._scale_for(kernels.global_norm(gradients))
        count = ops.cast(self.iterations + 1, "float32")
        correction = ops.sqrt(1 - ops.power(_BETA_2, count)) / (1 - ops.power(_BETA_1, count))
        rate = ops.cast(self.learning_rate, "float32") * ops.cast(is_taken, "float32")
        corrected_rate = rate * correction

        for state, gradient in zip(self.states, gradients, strict=True):
            weight = state.weight
            is_decayed = not any(word in weight.name for word in _UNDECAYED)
            factors = Factors(
                gradient_scale=gradient_scale,
                rate=corrected_rate * self.scales.get(weight.path, 1.0),
                decay=rate * ((self.weight_decay or 0.0) * is_decayed),
                is_taken=is_taken,
            )
            kernels.update_weight(weight, state.momentum, state.velocity, gradient, factors)
        self.iterations.assign_add(1)

    def _scale_for(self, norm: Tensor) -> tuple[Tensor, Tensor]:
        """What to multiply a gradient of this norm by, and whether to take this step."""
        scale = ops.convert_to_tensor(1.0)
        is_taken = ops.convert_to_tensor(True)
        if self.scales_loss:
            scale = 1 / self.loss_scale
            is_taken = ops.isfinite(norm)
            is_due = ops.equal((self.iterations + 1) % _STEPS_TO_DOUBLE_SCALE, 0)
            change = ops.where(is_taken, ops.where(is_due, 2.0, 1.0), 0.5)
            self.loss_scale.assign(ops.maximum(self.loss_scale * change, 1.0))
        if self.global_clipnorm:
            scale = ops.minimum(scale, self.global_clipnorm / norm)
        return scale, is_taken

    def get_config(self) -> dict[str, Any]:
        own = {"scales": dict(self.scales), "scales_loss": self.scales_loss}
        return {**super().get_config(), **own}


def build_optimizer(network: TripleNetwork, recipe: Any, steps_per_epoch: int) -> ScaledAdamW:
    """The optimizer for a run. Its own rate is the backbone's.

    Args:
        network: The network to train.
        recipe: A `Recipe` that has been fitted to the data.
        steps_per_epoch: The recipe counts its schedule in epochs.
    """
    backbone = {variable.path for variable in network.backbone.weights}
    heads = {variable.path for variable in network.weights} - backbone
    schedule = WarmupDecay(
        recipe.learning_rate,
        recipe.warmup_epochs * steps_per_epoch,
        recipe.decay_epochs * steps_per_epoch,
        recipe.final_rate,
    )
    return ScaledAdamW(
        schedule,
        scales=dict.fromkeys(sorted(heads), recipe.head_learning_rate / recipe.learning_rate),
        scales_loss=network.compute_dtype == "float16",
        weight_decay=recipe.weight_decay,
        global_clipnorm=recipe.clip_norm or None,
    )
