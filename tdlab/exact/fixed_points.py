"""Linear function approximation in closed form: the best fit, the TD fixed point and the projected error.

X is the feature matrix, with a row x(s) for each state. μ is the weight of each state, and P holds the
probabilities of moving from one state to another. Equation numbers are Sutton and Barto's.
"""

from collections.abc import Generator
from typing import Any, NamedTuple

import numpy as np
lazy from scipy import sparse
lazy from scipy.sparse.linalg import splu

from tdlab.envs.world import Floats, World
from tdlab.exact.chain import outcome_probabilities, outcome_states
from tdlab.exact.linear_systems import is_dense

type Matrix = Any  # It is a numpy array or one of scipy's sparse arrays.

MAX_LAMBDA = 1 - 1e-9  # This keeps I − γλP invertible when γ = 1.
RANK_TOLERANCE = 1e-11  # A singular value below this fraction of the largest counts as zero.
STABILITY_TOLERANCE = 1e-9  # So does an eigenvalue below this fraction of the matrix's largest entry.


class Backup(NamedTuple):
    """The form of a method's expected update, which decides where its fixed point is."""

    n: int = 1  # The target bootstraps after this many steps.
    lam: float = 0.0
    sweeps: bool = False  # It updates all states equally often, and not as they are visited.
    always_settles: bool = False  # It converges even where semi-gradient TD would diverge.


class Fit(NamedTuple):
    """A weight vector, and the value that it gives each state."""

    weights: Floats
    values: Floats
    stable: bool = True  # If this is false, the method moves away from these weights.
    free_directions: Floats | None = None  # These are orthonormal rows, along which no update moves w.


class Solution(NamedTuple):
    """The smallest w that solves A w = b."""

    weights: Floats
    free_directions: Floats  # These orthonormal rows span the null space of A.
    stable: bool = True  # If this is false, the expected updates move away from w.


def best_fit(X: Floats, mu: Floats, true_values: Floats) -> Solution:
    """Return the w that minimises the mean squared value error, Σ μ(s) [v(s) − x(s)·w]² (9.1)."""
    weighted_features = X.T * mu
    return _solve(weighted_features @ X, weighted_features @ true_values)


def fixed_point(
    X: Floats, mu: Floats, true_values: Floats, gamma_P: Matrix, backup: Backup
) -> Generator[None, None, Solution]:
    """Return the w at which the expected update is zero, so that Xᵀ μ (I − M) (X w − v) = 0 (9.12).

    M gives the part of the target that is bootstrapped. It is (γP)ⁿ, or with traces γ (1 − λ) P (I − γλP)⁻¹.
    This generator yields between the slow steps, so that its caller can pause the work.
    """
    # With v as one more column of X, the same products give both sides of A w = b.
    columns = np.column_stack((X, true_values))
    bootstrapped = columns
    for _ in range(backup.n):
        bootstrapped = gamma_P @ bootstrapped
        yield
    errors = columns - bootstrapped
    if backup.lam:
        errors = _sum_along_traces(gamma_P, min(backup.lam, MAX_LAMBDA), errors)
    system = (columns[:, :-1].T * mu) @ errors
    yield

    A = system[:, :-1]
    b = system[:, -1]
    return _solve(A, b)._replace(stable=backup.always_settles or _is_stable(A))


def projected_errors(X: Floats, mu: Floats, true_values: Floats, gamma_P: Matrix, weights: Floats) -> Floats:
    """Return the root of the mean squared projected Bellman error (11.22) for each row of `weights`."""
    weighted_features = X.T * mu
    value_errors = X @ weights.T - true_values[:, None]
    bellman_errors = gamma_P @ value_errors - value_errors
    expected_updates = weighted_features @ bellman_errors
    inverse_covariance = np.linalg.pinv(weighted_features @ X)
    squares = (expected_updates * (inverse_covariance @ expected_updates)).sum(axis=0)
    roots: Floats = np.sqrt(np.maximum(squares, 0))
    return roots


def discounted_transitions(world: World, policy: Floats, gamma: float) -> Matrix:
    """Return γP under the policy. It is a dense array if it is small, so that scipy need not load."""
    size = len(world.states)
    entries = gamma * outcome_probabilities(world, policy) * ~world.terminal
    origins = outcome_states(world)
    if is_dense(size, len(entries)):
        return np.bincount(origins * size + world.next_state, entries, size * size).reshape(size, size)
    return sparse.csr_array((entries, (origins, world.next_state)), shape=(size, size))


def _sum_along_traces(gamma_P: Matrix, lam: float, errors: Floats) -> Floats:
    """Return (I − γλP)⁻¹ errors, which adds to each state's error the later ones, faded by γλ a step."""
    size = len(errors)
    if isinstance(gamma_P, np.ndarray):
        sums = np.linalg.solve(np.eye(size) - lam * gamma_P, errors)
    else:
        matrix = sparse.eye_array(size) - lam * gamma_P
        sums = splu(matrix.tocsc()).solve(errors)
    return np.asarray(sums, np.float64)


def _is_stable(A: Floats) -> bool:
    """Return whether w ← w + α (b − A w) stays bounded for small α: no eigenvalue's real part is negative."""
    smallest_real_part = np.linalg.eigvals(A).real.min()
    return bool(smallest_real_part > -STABILITY_TOLERANCE * np.abs(A).max())


def _solve(A: Floats, b: Floats) -> Solution:
    """Solve A w = b for the smallest w, by singular value decomposition, since A may be singular."""
    left, singular_values, right = np.linalg.svd(A)
    is_nonzero = singular_values > RANK_TOLERANCE * singular_values[0]
    coordinates = left[:, is_nonzero].T @ b / singular_values[is_nonzero]
    weights = right[is_nonzero].T @ coordinates + 0.0  # Adding zero turns -0.0 into 0.0.
    return Solution(weights, free_directions=right[~is_nonzero])
