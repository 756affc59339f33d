"""Assembling a `Run` from all that a recorder saw: one environment, one spell of learning, and its tables."""

from collections import Counter
from typing import Any

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.recording.choosing import Candidate, choose_estimates
from tdlab.watching.recording.histories import Experience, table_of
from tdlab.watching.recording.lines import line_that_wrote
from tdlab.watching.recording.names import parameter_named
from tdlab.watching.recording.recorder import Recorder, Transition
from tdlab.watching.recording.spaces import count_of
from tdlab.watching.recording.tracker import Tracker
from tdlab.watching.recording.variables import Variable
from tdlab.watching.run import Changes, Declared, Key, Run, Steps, Table

MIN_ENTRIES_FOR_RESTART = 3


def run_of(recorder: Recorder, table_name: str | None = None) -> Run:
    """Return the run in which the estimates were learned. The recorder must have seen at least one step."""
    env = Counter(transition.env for transition in recorder.transitions).most_common(1)[0][0]
    kept = np.flatnonzero([transition.env == env for transition in recorder.transitions])
    experience = _experience(recorder, env, kept)
    chosen = choose_estimates(
        _candidates(recorder, list(recorder.trackers.values()), experience, kept), table_name
    )

    restart = min(
        (_restart_step(candidate.table, experience.steps) for candidate in chosen), default=len(kept)
    )
    has_restarted = restart < len(kept)
    start = min((_first_learning_step(candidate.tracker, kept) for candidate in chosen), default=0)
    if has_restarted or start:
        kept = kept[start:restart]
        experience = _experience(recorder, env, kept)
        chosen = _candidates(recorder, [candidate.tracker for candidate in chosen], experience, kept)

    return Run(
        env=recorder.envs[env],
        states=experience.states,
        actions=experience.actions,
        steps=experience.steps,
        tables=tuple(candidate.table for candidate in chosen),
        declared=_declared(recorder, kept),
        numbers=tuple(sorted(recorder.numbers)),
        is_complete=has_restarted or not recorder.is_full,
    )


def _experience(recorder: Recorder, env: int, kept: Ints) -> Experience:
    """Return the kept steps, with their states and actions numbered."""
    transitions: list[Transition] = [recorder.transitions[step] for step in kept]
    seen_states = [key for each in transitions for key in (each.state, each.next_state)]
    states = _numbering(recorder.envs[env], "observation_space", seen_states)
    actions = _numbering(recorder.envs[env], "action_space", [each.action for each in transitions])
    episodes = np.array([each.episode for each in transitions])
    steps = Steps(
        episode=np.cumsum(np.diff(episodes, prepend=episodes[0]) != 0),
        state=np.array([states[each.state] for each in transitions]),
        action=np.array([actions[each.action] for each in transitions]),
        reward=np.array([each.reward for each in transitions]),
        next_state=np.array([states[each.next_state] for each in transitions]),
        terminated=np.array([each.terminated for each in transitions]),
        truncated=np.array([each.truncated for each in transitions]),
    )
    step_index = np.searchsorted(kept, np.arange(len(recorder.transitions)), side="right") - 1
    return Experience(list(states), list(actions), steps, step_index)


def _numbering(env: Any, space_name: str, seen: list[Key]) -> dict[Key, int]:
    """Number all of a Discrete space's elements in their own order, and anything else as it was seen."""
    keys: list[Key] = [(index,) for index in range(count_of(env, space_name) or 0)]
    return {key: index for index, key in enumerate(dict.fromkeys([*keys, *seen]))}


def _candidates(
    recorder: Recorder, trackers: list[Tracker], experience: Experience, kept: Ints
) -> list[Candidate]:
    candidates = []
    for tracker in trackers:
        lines = [line_that_wrote(recorder.lines[step], tracker.names) for step in kept]
        name = _distinct_name(tracker.variable, list(recorder.trackers))
        if table := table_of(tracker, name, experience, lines, last_step=int(kept[-1])):
            candidates.append(Candidate(tracker, table))
    return candidates


def _distinct_name(variable: Variable, others: list[Variable]) -> str:
    """Return a variable's name, after that of its function if another variable has the same."""
    is_shared = sum(other.name == variable.name for other in others) > 1
    return variable.qualified_name if is_shared else variable.name


def _first_learning_step(tracker: Tracker, kept: Ints) -> int:
    """Return the first kept step at which the table existed. Earlier ones belong to something else."""
    was_made_at_the_end = tracker.first_step > kept[-1]
    return 0 if was_made_at_the_end else int(np.searchsorted(kept, tracker.first_step))


def _restart_step(table: Table, steps: Steps) -> int:
    """Return the first step of a second run, which starts the table afresh, or else the number of steps.

    The last episode of the first run is left out too, since the restart hid its last update.
    """
    changes: Changes = table.changes
    is_back_at_first = (changes.new == table.first[changes.state, changes.action]) | np.isnan(changes.new)
    undone = np.bincount(changes.step[is_back_at_first], minlength=len(steps))
    changed = np.bincount(changes.step, minlength=len(steps))
    rewrites_everything = changed == table.first.size
    is_restart = (undone >= np.maximum(MIN_ENTRIES_FOR_RESTART, changed / 2)) | rewrites_everything
    restarts = np.flatnonzero(
        is_restart & steps.is_last & (steps.episode > 0) & (steps.episode < steps.episode[-1])
    )
    return steps.episodes[steps.episode[restarts[0]]].start if len(restarts) else len(steps)


def _declared(recorder: Recorder, kept: Ints) -> tuple[Declared, ...]:
    declared = []
    for variable, values in recorder.parameters.items():
        parameter = parameter_named(variable.last_name)
        assert parameter
        padded = np.append(values, np.full(len(recorder.transitions), np.nan))
        if not np.isnan(padded[kept]).all():
            declared.append(Declared(variable.name, parameter, padded[kept]))
    return tuple(declared)
