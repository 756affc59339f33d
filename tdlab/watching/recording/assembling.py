"""Assembling a `Run` from all that a recorder saw: one environment, one spell of learning, and its tables."""

import math
from dataclasses import replace

import numpy as np

from tdlab.envs.world import Ints
from tdlab.watching.recording.choosing import choose_estimates, possible_estimates
from tdlab.watching.recording.histories import History, history_of
from tdlab.watching.recording.lines import line_that_wrote
from tdlab.watching.recording.names import parameter_named
from tdlab.watching.recording.recorder import Recorder
from tdlab.watching.recording.spans import Span, count_learned, learning_span, training_steps
from tdlab.watching.recording.transitions import Experience, experience_of
from tdlab.watching.recording.variables import Variable
from tdlab.watching.run import Checkpoint, Declared, Run, Table

MIN_SHARE_STILL_LEARNED = (
    0.8  # If fewer entries are learned than at the last checkpoint, a new run has begun.
)
NO_TABLE = (
    "No variable was found that holds a number for each state, or for each state and action. "
    "Tables can be arrays, lists, dictionaries or DataFrames, indexed by the environment's states."
)
NO_DISCRETE_STATES = (
    "The observations are continuous, and no table was found whose rows follow discrete states. "
    "If there is one, keep the discrete state and the next one in variables. "
    "Methods that use features or a network cannot be checked."
)


def run_of(recorder: Recorder, table_name: str | None = None) -> Run:
    """Return the run in which the estimates were learned. The recorder must have seen at least one step."""
    transitions = recorder.transitions
    has_states = True
    if recorder.state_variables:
        discrete = recorder.state_variables.with_discrete_states(transitions, recorder.trackers.values())
        has_states = discrete is not None
        transitions = discrete or transitions

    kept = training_steps(recorder)
    env = recorder.envs[transitions[kept[0]].env]
    experience = experience_of(env, transitions, kept, stop=len(transitions))
    histories = _histories(recorder, experience) if has_states else []
    chosen = choose_estimates(histories, table_name) if has_states else []

    span = Span(0, len(kept), is_restarted=False)
    if chosen:
        callers = np.array([transition.caller for transition in transitions])[kept]
        span = learning_span(chosen, possible_estimates(histories), experience, callers)
    has_ended = span.stop < len(kept)
    if span.start or has_ended:
        stop = int(kept[span.stop - 1]) + 1 if has_ended else len(transitions)
        experience = experience_of(env, transitions, kept[span.start : span.stop], stop)
        chosen = _read_again(recorder, chosen, experience)

    declared = _declared(recorder, experience.kept)
    checkpoints = [] if has_ended else _checkpoints(recorder, chosen, experience, declared)
    has_all_checkpoints = bool(checkpoints) and len(checkpoints) == len(recorder.checkpoints)
    return Run(
        env=env,
        states=experience.states,
        actions=experience.actions,
        steps=experience.steps,
        tables=tuple(_with_lines(recorder, each, experience.kept) for each in chosen),
        declared=tuple(declared.values()),
        numbers=tuple(sorted(recorder.numbers)),
        files=tuple(sorted({code.co_filename for code in recorder.scopes.codes.values()})),
        is_complete=has_ended or recorder.is_recording_steps,
        checkpoints=tuple(checkpoints),
        is_last_checkpoint_final=has_all_checkpoints and not recorder.is_full,
        is_restarted=span.is_restarted,
        why_no_table="" if chosen else NO_TABLE if has_states else NO_DISCRETE_STATES,
    )


def _histories(recorder: Recorder, experience: Experience) -> list[History]:
    files = {code.co_filename for code in recorder.scopes.codes.values()}
    histories = [
        history_of(tracker, _distinct_name(variable, list(recorder.trackers)), experience, files)
        for variable, tracker in recorder.trackers.items()
    ]
    return [history for history in histories if history]


def _read_again(recorder: Recorder, chosen: list[History], experience: Experience) -> list[History]:
    """Return the same tables, as they were during a part of the experience."""
    histories = _histories(recorder, experience)
    names = [each.table.name for each in chosen]
    return [each for each in histories if each.table.name in names] or choose_estimates(histories)


def _distinct_name(variable: Variable, others: list[Variable]) -> str:
    """Return a variable's name, after that of its function if another variable has the same."""
    is_shared = sum(other.name == variable.name for other in others) > 1
    return variable.qualified_name if is_shared else variable.name


def _with_lines(recorder: Recorder, history: History, kept: Ints) -> Table:
    names = history.tracker.names
    other_names = {name for tracker in recorder.trackers.values() for name in tracker.names} - names
    writers = {lines: line_that_wrote(lines, names, other_names) for lines in set(recorder.lines)}
    return replace(history.table, lines=[writers[recorder.lines[step]] for step in kept.tolist()])


def _declared(recorder: Recorder, kept: Ints) -> dict[Variable, Declared]:
    """Return the parameters that existed during these steps. One that is passed on is given only once."""
    declared: dict[Variable, Declared] = {}
    for variable, recorded in recorder.parameters.items():
        parameter = parameter_named(variable.last_name)
        assert parameter
        values = np.array(recorded + [math.nan] * (len(recorder.transitions) - len(recorded)))[kept]
        exists = ~np.isnan(values)
        is_repeat = any(
            other.parameter == parameter and np.array_equal(other.values[exists], values[exists])
            for other in declared.values()
        )
        if exists.any() and not is_repeat:
            declared[variable] = Declared(variable.name, parameter, values)
    return declared


def _checkpoints(
    recorder: Recorder, chosen: list[History], experience: Experience, declared: dict[Variable, Declared]
) -> list[Checkpoint]:
    """Return the checkpoints that were taken before any second run began."""
    if any(each.later is None for each in chosen):
        return []
    steps = experience.steps
    last_episode = recorder.transitions[experience.kept[-1]].episode
    abandoned_at = min((each.tracker.abandoned_at or math.inf for each in chosen), default=math.inf)
    learned = sum(count_learned(each.table, each.table.last) for each in chosen)
    checkpoints = []
    for progress in recorder.checkpoints:
        tables = tuple(each.values_after(progress.step_count) for each in chosen)
        learned_before = learned
        learned = sum(count_learned(each.table, values) for each, values in zip(chosen, tables, strict=True))
        if progress.step_count > abandoned_at or learned < MIN_SHARE_STILL_LEARNED * learned_before:
            break
        checkpoints.append(
            Checkpoint(
                step=len(steps) + progress.step_count - len(recorder.transitions),
                episode=int(steps.episode[-1]) + progress.episode - last_episode,
                tables=tables,
                declared={each.name: progress.parameters[variable] for variable, each in declared.items()},
            )
        )
    return checkpoints
