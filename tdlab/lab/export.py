"""A lab's estimates as a tidy table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from tdlab.files import csv_file, write_csv
from tdlab.lab.learner import Learner


def estimate_rows(learners: Sequence[Learner]) -> Iterator[Sequence[object]]:
    """A row for each learner and state, or for control, each state and action."""
    yield "panel", "method", "state", "action", "estimate", "true_value", "visits"
    for panel, learner in enumerate(learners, 1):
        world, who = learner.setup.world, (panel, str(learner.spec))
        if learner.method.estimates.are_per_action:
            columns = (
                world.state_of,
                world.action_of,
                learner.q,
                learner.true_q,
                learner.pair_visits,
            )
            for state, action, *numbers in zip(
                *(column[~learner.workspace.masked].tolist() for column in columns), strict=True
            ):
                yield *who, world.states[state], world.actions[action], *numbers
        else:
            live = np.flatnonzero(world.nonterminal)
            values = learner.values[live], learner.true_values[live], learner.visits[live]
            for state, *numbers in zip(*(column.tolist() for column in (live, *values)), strict=True):
                yield *who, world.states[state], "", *numbers


def write_estimates(learners: Sequence[Learner], path: Path) -> None:
    with csv_file(path) as file:
        write_csv(file, estimate_rows(learners))
