"""Exporting a lab's estimates as a table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tdlab.files import csv_file, write_csv
from tdlab.lab.learner import Learner

HEADER = ("panel", "method", "state", "action", "estimate", "true_value", "visits")


def write_estimates(learners: Sequence[Learner], path: Path) -> None:
    """Write the learners' estimates to a CSV file."""
    with csv_file(path) as file:
        write_csv(file, estimate_rows(learners))


def estimate_rows(learners: Sequence[Learner]) -> Iterator[Sequence[object]]:
    """Yield the header, and then a row for each estimate of each learner."""
    yield HEADER
    for panel, learner in enumerate(learners, 1):
        method = str(learner.spec)
        if learner.method.estimates.are_per_action:
            rows = _action_value_rows(learner)
        else:
            rows = _state_value_rows(learner)
        for row in rows:
            yield panel, method, *row


def _state_value_rows(learner: Learner) -> Iterator[Sequence[object]]:
    """Yield the name, a blank action, the estimate, true value and visits of each nonterminal state."""
    world = learner.setup.world
    states = np.flatnonzero(world.nonterminal)
    columns = [states, learner.values[states], learner.true_values[states], learner.visits[states]]
    for state, estimate, true_value, visits in zip(*(column.tolist() for column in columns), strict=True):
        yield world.states[state], "", estimate, true_value, visits


def _action_value_rows(learner: Learner) -> Iterator[Sequence[object]]:
    """Yield the state, action, estimate, true value and visits of each action that the world allows."""
    world = learner.setup.world
    is_allowed = ~learner.workspace.masked
    columns = [world.state_of, world.action_of, learner.q, learner.true_q, learner.pair_visits]
    rows = zip(*(column[is_allowed].tolist() for column in columns), strict=True)
    for state, action, estimate, true_value, visits in rows:
        yield world.states[state], world.actions[action], estimate, true_value, visits
