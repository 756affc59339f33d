"""The values that a program's parameters might have, and how the ones it uses compare with its variables."""

import math
from collections.abc import Iterator

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.findings import Finding
from tdlab.watching.run import Parameter, Run
from tdlab.watching.wording import short

MAX_GUESSES = 8


def constants(run: Run, parameter: Parameter) -> dict[str, float]:
    """Return the variables named like this parameter that keep one value from 0 to 1."""
    ranges = {
        variable.name: (np.nanmin(variable.values), np.nanmax(variable.values))
        for variable in run.declared_as(parameter)
    }
    return {name: float(low) for name, (low, high) in ranges.items() if 0 <= low == high <= 1}


def possible_gammas(run: Run) -> list[float]:
    """Return the likeliest discounts, starting with any that were declared."""
    largest_first = sorted(run.numbers, reverse=True)[:MAX_GUESSES]
    declared = [*constants(run, "gamma").values(), 1.0, *constants(run, "alpha").values()]
    return list(dict.fromkeys([*declared, *largest_first]))


def declared_values(run: Run, parameter: Parameter) -> list[Floats]:
    """Return each such variable's value at every step. One that varies may do so before the update."""
    distinct = {}
    for variable in run.declared_as(parameter):
        for values in (variable.values, np.append(variable.values[1:], variable.values[-1])):
            distinct[values.tobytes()] = values
    return list(distinct.values())


def possible_values(run: Run, parameter: Parameter) -> list[Floats]:
    """Return a parameter's declared values at every step, or else the numbers in the program's text."""
    roundest_first = sorted(run.numbers, key=lambda number: len(repr(number)))[:MAX_GUESSES]
    return declared_values(run, parameter) or [np.full(len(run.steps), number) for number in roundest_first]


def misused_parameters(run: Run, alpha: float | None, gamma: float) -> Iterator[tuple[Finding, float, float]]:
    """Yield the ways in which α and γ differ from their variables, likeliest first, with the values meant.

    `alpha` is None if the step size varies.
    """
    alphas = constants(run, "alpha")
    gammas = constants(run, "gamma")
    used_alpha = math.nan if alpha is None else alpha
    alpha_name = _holder(alphas, gamma)
    gamma_name = _holder(gammas, used_alpha)
    if alpha_name and gamma_name and not _same(used_alpha, gamma):
        message = (
            f"α and γ are swapped: the updates use {gamma_name} = {short(used_alpha)} as the step size, and "
            f"{alpha_name} = {short(gamma)} as the discount. Check their order in the update and in calls."
        )
        yield Finding("error", "alpha-gamma-swapped", message), gamma, used_alpha

    if gammas and not _holder(gammas, gamma):
        name, meant = next(iter(gammas.items()))
        seen = f"{name} is {short(meant)}, but the updates discount by {short(gamma)}."
        if _same(gamma, 1):
            finding = Finding("error", "missing-gamma", f"{seen} Multiply the next state's value by {name}.")
        elif alpha_name:
            finding = Finding("error", "wrong-gamma", f"{seen} They use {alpha_name} in its place.")
        else:
            finding = Finding("warning", "unused-gamma", f"{seen} Check that the update uses {name}.")
        yield finding, used_alpha, meant

    if alpha is not None and alphas and not _holder(alphas, alpha):
        name, meant = next(iter(alphas.items()))
        seen = f"{name} is {short(meant)}, but the updates have a step size of {short(alpha)}."
        if _same(alpha, 1):
            advice = f"Each one replaces the estimate with its target. Multiply the TD error by {name}."
            finding = Finding("error", "missing-alpha", f"{seen} {advice}")
        elif _same(alpha, 1 - meant):
            advice = f"The old estimate should have the weight 1 - {name}, and the target the weight {name}."
            finding = Finding("error", "alpha-reversed", f"{seen} {advice}")
        elif gamma_name:
            finding = Finding("error", "wrong-alpha", f"{seen} They use {gamma_name} in its place.")
        else:
            finding = Finding("warning", "unused-alpha", f"{seen} Check that the update uses {name}.")
        yield finding, meant, gamma


def _same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-4)


def _holder(variables: dict[str, float], value: float) -> str | None:
    return next((name for name, held in variables.items() if _same(held, value)), None)
