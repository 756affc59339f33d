"""What linear features allow: the best that they could do, and where a method that bootstraps will settle."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats
from tdlab.exact.fixed_points import Backup, Fit
from tdlab.learning.basis import Basis
from tdlab.learning.task import Task

MAX_WEIGHTS, MAX_CELLS = 400, 2_000_000  # beyond these, the dense algebra would hold up a key


def starting_from(fit: Fit, first_weights: Floats, basis: Basis) -> Fit:
    """Return the fit with the part of the first weights that no update ever changes."""
    if fit.free_directions is None:
        return fit
    weights = fit.weights + fit.free_directions.T @ (fit.free_directions @ first_weights)
    return fit._replace(weights=weights, values=basis.values(weights))


def can_be_found(task: Task, basis: Basis, max_steps: int | None) -> bool:
    """Cutting episodes short changes both the visits and the targets, and neither formula has that."""
    small = basis.size <= MAX_WEIGHTS and basis.size * basis.states <= MAX_CELLS
    return small and task.world.has_model and not task.no_value and not max_steps


@lru_cache(maxsize=16)
def best_fit(task: Task, basis: Basis) -> Fit:
    """The w that minimises Σ μ(s) [v(s) − x(s)·w]², where μ is the share of the visits   (9.1)"""
    X = basis.dense()
    weighted = X.T * task.visit_shares
    return _fit(basis, weighted @ X, weighted @ task.truth)


def fixed_point(task: Task, basis: Basis, backup: Backup, corrects: bool) -> Iterator[Fit | None]:
    """The w at which the expected update is 0: Xᵀ μ (I − M) (X w − v) = 0   (9.12)

    M is what the target borrows: (γP)ⁿ, or for traces γ (1 − λ) P (I − γλP)⁻¹. Without the correction,
    P and v are those of the policy that is followed. It yields None while it works.
    """
    steps, found = _search(task, basis, backup, corrects)
    for fit in steps:
        found += [fit] if fit else []
        yield fit
    yield from found


@lru_cache(maxsize=16)
def _search(
    task: Task, basis: Basis, backup: Backup, corrects: bool
) -> tuple[Iterator[Fit | None], list[Fit]]:
    """The work and a place for its answer, so that whoever asks next goes on from where it stopped."""
    return _find(task, basis, backup, corrects), []


def _find(task: Task, basis: Basis, backup: Backup, corrects: bool) -> Iterator[Fit | None]:
    world, policy = task.world, task.probabilities if corrects else task.behaviour_probabilities
    truth = task.truth if corrects else np.nan_to_num(exact.evaluate(world, policy, task.gamma))
    onward, columns = _discounted_moves(task, policy), np.column_stack((basis.dense(), truth))
    borrowed = columns
    for _ in range(backup.n):
        borrowed = onward @ borrowed
        yield None
    errors = columns - borrowed
    if backup.lam:
        errors = _traced(onward, min(backup.lam, 1 - 1e-9), errors)
    shares = world.nonterminal / world.nonterminal.sum() if backup.sweeps else task.visit_shares
    system = (columns[:, :-1].T * shares) @ errors
    yield None
    A = system[:, :-1]
    stable = backup.always_settles or np.linalg.eigvals(A).real.min() > -1e-9 * np.abs(A).max()
    yield _fit(basis, A, system[:, -1])._replace(stable=bool(stable))


def projected_error(task: Task, basis: Basis, weights: Floats) -> Floats:
    """For each row of weights, the root of the mean square projected Bellman error   (11.22)"""
    X, shares = basis.dense(), task.visit_shares
    gaps = X @ weights.T - task.truth[:, None]
    expected = (X.T * shares) @ (_discounted_moves(task, task.probabilities) @ gaps - gaps)
    squares = (expected * (np.linalg.pinv((X.T * shares) @ X) @ expected)).sum(axis=0)
    roots: Floats = np.sqrt(np.maximum(squares, 0))
    return roots


def _discounted_moves(task: Task, policy: Floats) -> Any:
    """γP: dense if it is small, so that scipy need not load."""
    world, size = task.world, len(task.world.states)
    chances = task.gamma * exact.chances(world, policy) * ~world.terminal
    origin = world.state_of[world.pair_of]
    if exact.is_dense(size, len(chances)):
        return np.bincount(origin * size + world.next_state, chances, size * size).reshape(size, size)
    from scipy import sparse

    return sparse.csr_array((chances, (origin, world.next_state)), shape=(size, size))


def _traced(onward: Any, lam: float, errors: Floats) -> Floats:
    """(I − γλP)⁻¹ errors"""
    if isinstance(onward, np.ndarray):
        return np.asarray(np.linalg.solve(np.eye(len(errors)) - lam * onward, errors), np.float64)
    from scipy import sparse
    from scipy.sparse.linalg import splu

    return np.asarray(splu((sparse.eye_array(len(errors)) - lam * onward).tocsc()).solve(errors), np.float64)


def _fit(basis: Basis, A: Floats, b: Floats) -> Fit:
    """Solve A w = b for the smallest w. Where A is singular, also note the directions that it leaves free."""
    left, sizes, right = np.linalg.svd(A)
    counts = sizes > 1e-11 * sizes[0]
    weights = right[counts].T @ (left[:, counts].T @ b / sizes[counts]) + 0.0
    return Fit(weights, basis.values(weights), free_directions=right[~counts])
