"""Faults in the table of estimates itself."""

import numpy as np

from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.findings import Finding
from tdlab.watching.recording.names import suggests_estimates
from tdlab.watching.run import SourceLine, Table
from tdlab.watching.wording import short

MIN_ENTRIES = 3  # A pattern in fewer entries than this could be chance.
MIN_REWARDED_EPISODES = 3
NEARLY_ALL = 0.95
HUGE = 1e12
SECOND_OF_PAIR = {"1": "2", "a": "b", "A": "B"}  # These end the names of double learning's tables.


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
                "lost. Make it with floats, as in `np.zeros(shape)` or `np.full(shape, 0.0)`."
            )
            return Finding("error", "integer-table", message, line=evidence.line_that_makes(table))
    return None


def rows_are_shared(evidence: Evidence) -> Finding | None:
    for table in evidence.run.tables:
        if table.per_action and table.shares_rows:
            message = (
                f"All the rows of `{table.name}` are one object, so each update changes every state alike. "
                "`[[0.0] * actions] * states` and `dict.fromkeys` both do that. Make each row anew, as in "
                "`[[0.0] * actions for _ in range(states)]`."
            )
            return Finding("error", "shared-rows", message, line=evidence.line_that_makes(table))
    return None


def two_tables_are_one(evidence: Evidence) -> Finding | None:
    """Find double learning whose two tables, such as `Q1` and `Q2`, are one and the same object."""
    if len(evidence.run.tables) != 1:
        return None
    [table] = evidence.run.tables
    for name in sorted(filter(suggests_estimates, table.aliases)):
        twin = name[:-1] + SECOND_OF_PAIR.get(name[-1], "")
        if name[-1] in SECOND_OF_PAIR and twin in table.aliases:
            message = (
                f"`{name}` and `{twin}` are one object, so an update to either changes both, and double "
                "learning loses its second opinion. Make each table separately, or with `.copy()`."
            )
            return Finding("error", "two-tables-are-one", message, line=evidence.line_that_makes(table))
    return None


def is_reset_each_episode(evidence: Evidence) -> Finding | None:
    steps = evidence.run.steps
    for table in evidence.run.tables:
        changes = table.changes
        is_undone = (changes.new == table.first[changes.state, changes.action]) | np.isnan(changes.new)
        is_at_reset = np.append(evidence.is_first[1:], False)[changes.step]
        wiped = np.bincount(
            steps.episode[changes.step[is_undone & is_at_reset]], minlength=len(steps.episodes)
        )
        is_start_restored = wiped.max() >= MIN_ENTRIES and is_undone[is_at_reset].mean() >= NEARLY_ALL
        if is_start_restored and np.mean(wiped > 0) >= 0.5:
            step = steps.episodes[np.flatnonzero(wiped)[0]][-1]
            return _reset_finding(table.name, evidence.line_that_makes(table), step)

    # Such a table may seem never to change, or to belong to a new run, or may not be found at all.
    run = evidence.run
    is_unseen = not any(len(table.changes) for table in run.tables) or (
        run.is_restarted and len(steps.episodes) == 1
    )
    if is_unseen and run.declared_as("alpha") and (made := evidence.source.table_made_with_each_reset()):
        return _reset_finding(*made)
    return None


def _reset_finding(name: str, line: SourceLine | None, step: int | None = None) -> Finding:
    message = (
        f"`{name}` goes back to its first values when an episode ends, so all that was learned is lost. "
        "Make the table once, before the loop over episodes."
    )
    return Finding("error", "table-reset", message, step, line)


def never_changes(evidence: Evidence) -> Finding | None:
    run = evidence.run
    if not run.tables or any(len(table.changes) for table in run.tables) or not run.declared_as("alpha"):
        return None
    if len(evidence.unchanged_checkpoints) < len(run.checkpoints):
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
    return Finding(
        "error", "table-never-changes", message, int(rewarded[0]), next(filter(None, table.lines), None)
    )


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
                f"An entry of `{table.name}` becomes {short(changes.new[first], 3)}, which no return can be. "
                "Check that the update subtracts the old estimate, never divides by 0, and has α and γ up "
                "to 1."
            )
            return Finding("error", "overflow", message, step, table.lines[step])
    return None
