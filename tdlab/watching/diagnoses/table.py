"""Faults in the table of estimates itself."""

import numpy as np

from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.findings import Finding
from tdlab.watching.recording.names import suggests_estimates
from tdlab.watching.run import Table

MIN_ENTRIES = 3  # A pattern in fewer entries than this could be chance.
MIN_REWARDED_EPISODES = 3
HUGE = 1e12


def _is_named_as_estimates(table: Table) -> bool:
    return suggests_estimates(table.name.rpartition(".")[2])


def holds_integers(evidence: Evidence) -> Finding | None:
    if evidence.constant("alpha") == 1 and evidence.constant("gamma") in (1, None):
        return None  # Whole rewards then give whole estimates.
    for table in evidence.run.tables:
        is_learned = len(table.changes) > 0 or bool(evidence.run.declared_as("alpha"))
        if table.holds_integers and is_learned and (table.per_action or _is_named_as_estimates(table)):
            message = (
                f"`{table.name}` holds integers, so each update is rounded toward zero and small ones are "
                "lost. Make it with floats, as in np.zeros(shape) or np.full(shape, 0.0)."
            )
            return Finding("error", "integer-table", message)
    return None


def rows_are_shared(evidence: Evidence) -> Finding | None:
    for table in evidence.run.tables:
        changes = table.changes
        if not (table.per_action and len(changes)):
            continue
        step = int(changes.step[0])
        states = np.unique(changes.state[changes.step == step])
        unvisited = np.setdiff1d(states, evidence.run.steps.state[: step + 1])
        is_every_row = len(states) == len(table.first)
        are_equal = np.all(table.last[states] == table.last[states[0]])
        if len(states) >= MIN_ENTRIES and (is_every_row or len(unvisited)) and are_equal:
            message = (
                f"Each update changes every row of `{table.name}` alike, so states cannot be told apart. "
                "That happens when all the rows are one list, as [[0.0] * actions] * states and "
                "dict.fromkeys make them. Make each row anew: [[0.0] * actions for _ in range(states)]."
            )
            return Finding("error", "shared-rows", message, step, table.lines[step])
    return None


def is_reset_each_episode(evidence: Evidence) -> Finding | None:
    steps = evidence.run.steps
    for table in evidence.run.tables:
        changes = table.changes
        is_undone = (changes.new == table.first[changes.state, changes.action]) | np.isnan(changes.new)
        is_wiped = is_undone & np.append(evidence.is_first[1:], True)[changes.step]
        wiped = np.bincount(steps.episode[changes.step[is_wiped]], minlength=len(steps.episodes))
        is_start_restored = wiped[0] >= MIN_ENTRIES and is_undone[changes.step == steps.episodes[0][-1]].all()
        if is_start_restored and np.mean(wiped > 0) >= 0.5:
            message = (
                f"`{table.name}` goes back to its first values when an episode ends, so all that was learned "
                "is lost. Make the table once, before the loop over episodes."
            )
            return Finding("error", "table-reset", message, steps.episodes[0][-1])
    return None


def never_changes(evidence: Evidence) -> Finding | None:
    run = evidence.run
    if not run.tables or any(len(table.changes) for table in run.tables) or not run.declared_as("alpha"):
        return None
    table = run.tables[0]
    rewarded = np.flatnonzero(run.steps.reward)
    is_untrained = np.ptp(table.first) == 0 and _is_named_as_estimates(table)
    if not is_untrained or len(np.unique(run.steps.episode[rewarded])) < MIN_REWARDED_EPISODES:
        return None
    message = (
        f"`{table.name}` never changes, although {len(rewarded):,} steps had a reward. Check that the update "
        "is reached on every step, the last included, that α is not 0, that the result is stored in the "
        "table and not in a copy, and that the table is not made again for each episode."
    )
    return Finding("error", "table-never-changes", message, int(rewarded[0]))


def overflows(evidence: Evidence) -> Finding | None:
    steps = evidence.run.steps
    for table in evidence.run.tables:
        changes = table.changes
        has_exploded = np.isfinite(changes.new) & (
            np.abs(changes.new) > HUGE * max(abs(steps.reward).max(), 1)
        )
        # An entry that was only removed from a dictionary, or never visited, may be NaN without harm.
        is_lost = np.isnan(changes.new) & np.isnan(table.last[changes.state, changes.action])
        is_mid_episode = ~steps.is_last[changes.step] & (changes.state == steps.state[changes.step])
        is_broken = (has_exploded & (changes.old != 0)) | (is_lost & is_mid_episode)
        if is_broken.any():
            first = is_broken.argmax()
            step = int(changes.step[first])
            message = (
                f"An entry of `{table.name}` becomes {changes.new[first]:.3g}, which no return can be. Check "
                "that the update subtracts the old estimate, never divides by 0, and has α and γ up to 1."
            )
            return Finding("error", "overflow", message, step, table.lines[step])
    return None
