"""TDC: TD(0) with a gradient correction, which keeps it stable off-policy with features (section 11.7)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.compilable import compilable
from tdlab.exact.fixed_points import Backup
from tdlab.learning.episodes import Transition
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import BETA, CONSTANT_ALPHA, FEATURES, RATIO
from tdlab.learning.purposes import Prediction
from tdlab.learning.values import StepSize, ValueFunction


class TwoStepSizes(NamedTuple):
    gamma: float
    alpha: StepSize
    beta: float


def expected_errors(build: MemoryBuilder) -> ValueFunction:
    """Make the second weights u, which the book calls v. With them, x(s)·u estimates the mean δ from s."""
    return build.value_function(1, np.zeros(len(build.first_weights)))


@compilable
def tdc(V: ValueFunction, u: ValueFunction, step: Transition, p: TwoStepSizes) -> None:
    """Make TD(0)'s update, correct the next state's weights, and then improve u."""
    expected_delta = u.at(step.state)
    target = step.reward + p.gamma * V.after(step)
    delta = V.move_toward(step.state, target, p.alpha, rho=step.rho)
    if not step.is_terminal:
        V.take_back(step.next_state, p.alpha, step.rho * p.gamma * expected_delta)
    u.add(step.state, p.beta * step.rho * (delta - expected_delta))


METHOD = Method(
    name="tdc",
    title="TDC",
    summary="TD(0) with a correction: stable off-policy",
    section=(11, 7),
    purpose=Prediction(extra_options=(RATIO, *FEATURES), backup_for=lambda p: Backup(always_settles=True)),
    options=(CONSTANT_ALPHA, replace(BETA, default=0.05)),
    rule=Rule(
        function=tdc,
        parameters=TwoStepSizes,
        memory=expected_errors,
        equation="w ← w + α ρ [δ x − γ (x·u) x′];  u ← u + β ρ (δ − x·u) x",
    ),
    has_gradient_correction=True,
)
