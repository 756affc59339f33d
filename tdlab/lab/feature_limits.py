"""A task's best linear fit and TD fixed point, cached. The mathematics is in exact/fixed_points.py."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats
from tdlab.exact import fixed_points
from tdlab.exact.fixed_points import Backup, Fit, Solution
from tdlab.learning.basis import Basis
from tdlab.learning.task import Task

# Beyond these sizes, the dense linear algebra would delay the response to a key.
MAX_WEIGHTS = 400
MAX_FEATURE_MATRIX_CELLS = 2_000_000


def can_be_found(task: Task, basis: Basis, max_steps: int | None) -> bool:
    """Return whether the best fit and the fixed point can be worked out for this task and these features."""
    if max_steps:
        return False  # A time limit changes both the visits and the targets, and neither formula has that.
    is_small = basis.size <= MAX_WEIGHTS and basis.size * basis.states <= MAX_FEATURE_MATRIX_CELLS
    return is_small and task.world.has_model and not task.no_value


def starting_from(fit: Fit, first_weights: Floats, basis: Basis) -> Fit:
    """Return the fit, plus the part of the first weights that no update ever changes."""
    if fit.free_directions is None:
        return fit
    unchanging_part = fit.free_directions.T @ (fit.free_directions @ first_weights)
    weights = fit.weights + unchanging_part
    return fit._replace(weights=weights, values=basis.values(weights))


@lru_cache(maxsize=16)
def best_fit(task: Task, basis: Basis) -> Fit:
    """Return the weights with the least squared error, where each state counts by its share of the visits."""
    return _to_fit(fixed_points.best_fit(basis.dense(), task.visit_shares, task.truth), basis)


def fixed_point(task: Task, basis: Basis, backup: Backup, learns_target_policy: bool) -> Iterator[Fit | None]:
    """Yield None while working, and then the weights at which the method's expected update is zero.

    A method that does not learn the target policy's values learns those of the behaviour policy.
    If a caller abandons the work, the next caller goes on from where it stopped.
    """
    search = _shared_search(task, basis, backup, learns_target_policy)
    for _ in search.remaining_work:
        yield None
    if search.fit is not None:
        yield search.fit


def projected_error(task: Task, basis: Basis, weights: Floats) -> Floats:
    """Return the root of the mean squared projected Bellman error for each row of `weights`."""
    gamma_P = fixed_points.discounted_transitions(task.world, task.probabilities, task.gamma)
    return fixed_points.projected_errors(basis.dense(), task.visit_shares, task.truth, gamma_P, weights)


class _FixedPointSearch:
    """The computation of one fixed point. Once `remaining_work` is exhausted, `fit` holds the answer."""

    def __init__(self, task: Task, basis: Basis, backup: Backup, learns_target_policy: bool) -> None:
        self.fit: Fit | None = None
        self.remaining_work = self._run(task, basis, backup, learns_target_policy)

    def _run(self, task: Task, basis: Basis, backup: Backup, learns_target_policy: bool) -> Iterator[None]:
        """Work out the fixed point and store it in `fit`, yielding between the slow steps."""
        world = task.world
        if learns_target_policy:
            policy = task.probabilities
            true_values = task.truth
        else:
            policy = task.behaviour_probabilities
            true_values = np.nan_to_num(exact.evaluate(world, policy, task.gamma))
        mu = world.nonterminal / world.nonterminal.sum() if backup.sweeps else task.visit_shares
        gamma_P = fixed_points.discounted_transitions(world, policy, task.gamma)
        solution = yield from fixed_points.fixed_point(basis.dense(), mu, true_values, gamma_P, backup)
        self.fit = _to_fit(solution, basis)


_shared_search = lru_cache(maxsize=16)(_FixedPointSearch)


def _to_fit(solution: Solution, basis: Basis) -> Fit:
    """Return the solution together with the value that its weights give each state."""
    return Fit(solution.weights, basis.values(solution.weights), solution.stable, solution.free_directions)
