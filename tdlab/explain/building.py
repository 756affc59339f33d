"""Putting an Explanation together, from a step's log and what the method's explainer says about it."""

import math
from collections.abc import Collection
from typing import Literal, get_args

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.explain import equations
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Explanation, Origin, Signal, Term, Visit, Wording, Working
from tdlab.explain.names import Names
from tdlab.explain.step import Step
from tdlab.explain.visits import MAX_VISITS, latest_visits
from tdlab.learning.method import Settings
from tdlab.learning.records import MAIN_TABLE, NO_ENTRY, Update, UpdateKind, as_update
from tdlab.learning.workspace import Workspace
from tdlab.words import plural

ORIGINS: dict[UpdateKind, Origin] = dict(zip(UpdateKind, get_args(Origin), strict=True))
LARGEST_TERM = 1e15  # An equation with a larger number in it is not worth printing.


def before_any_step(explainer: Explainer, equation: str, summary: str, world: World) -> Explanation:
    """Return the explanation at step 0, which has only the method's summary and equation."""
    unknown = np.full(len(world.states), np.nan)
    return Explanation(
        rule=equation,
        who=Wording(summary, f"{summary}."),
        signal=Signal(explainer.signal_name, explainer.signal_symbol, unknown),
        change=unknown,
        planned=np.zeros(len(world.states), np.bool_),
        essential=explainer.essential_equations,
    )


def explain(
    explainer: Explainer,
    equation: str,
    step: Step,
    *,
    about: int | None = None,
    every: bool = False,
    driven_times: Collection[int] = (),
    actions_known: bool = True,
) -> Explanation:
    """Explain what the step did to the state `about`, or else to the one that was just left.

    With `every`, it works out every update of that state, or of all states if none is named.
    """
    with np.errstate(all="ignore"):  # Estimates may have overflowed.
        main_update = _main_update(step, about)
        if every:
            updates = _every_update(step, about)
        elif main_update:
            updates = list(dict.fromkeys([main_update, *explainer.other_updates_to_show(step)]))
        else:
            updates = []
        has_bootstrapped = main_update is not None and main_update.bootstrap_entry != NO_ENTRY
        visits = latest_visits(explainer, step, driven_times, actions_known)
        planning = explainer.describe_planning(step)
        workspace = step.workspace
        has_approach = has_bootstrapped or planning or not workspace.method.is_built_in
        return Explanation(
            rule=equation,
            who=_who_learns(explainer, step, visits),
            signal=explainer.signal(step),
            change=_change_by_state(step),
            planned=_updated_only_by_planning(step),
            pair_change=explainer.pair_change(step),
            weight_change=workspace.weights - step.weights_before if workspace.basis else None,
            visits=visits,
            ending=_ending(step),
            choice=_describe_choice(step),
            sources=explainer.sources(step, main_update) if main_update else (),
            approach=explainer.describe_approach(step) if has_approach else "",
            planning=planning,
            visibly_changed=step.visibly_changed_states,
            changed_count=step.changed_count,
            verb=step.verb,
            workings=tuple(_work_out(explainer, step, update) for update in updates),
            essential=explainer.essential_equations,
            figures=explainer.figures(step),
            uses_next_action=has_bootstrapped and explainer.uses_next_action(step),
        )


def work_out_past_update(
    explainer: Explainer, workspace: Workspace, update: Update, settings: Settings
) -> Working:
    """Work out an update of an earlier step, from its row in the log alone."""
    names = Names(workspace)
    equation = explainer.update_equation(update, names.entry(update.entry), settings)
    return _working(workspace, names, update, (equation,))


def _who_learns(explainer: Explainer, step: Step, visits: tuple[Visit, ...]) -> Wording:
    """Say what changed in the method's own words, unless ρ = 0, features or an error of 0 matter more."""
    cut_off = sum(visit.standing == "cut" for visit in visits)
    is_news = visits[-1].ratio == 0 or (step.updates["ratio"] == 0).any()
    if cut_off and is_news:
        return explainer.who_is_cut_off(
            step, plural(cut_off, "visit") if cut_off < MAX_VISITS else "every visit"
        )
    workspace = step.workspace
    if workspace.method.schedule.uses_model or not step.was_updated.any():
        return explainer.who_learns(step)
    if workspace.basis:
        return _who_learns_through_features(step, visits)
    if not step.changed_count:
        return explainer.why_nothing_changed(step)
    return _with_look_alikes(explainer.who_learns(step), step)


def _with_look_alikes(wording: Wording, step: Step) -> Wording:
    """Count apart the states that changed only because they share an estimate with another."""
    if not step.world.groups:
        return wording
    shared_states = step.world.alias[step.visibly_changed_states].tolist()
    distinct_count = len(set(shared_states))
    look_alike_count = len(shared_states) - distinct_count
    if not look_alike_count:
        return wording
    noun = step.names.state_noun
    return Wording(
        f"{step.verb} {plural(distinct_count, noun)}, {plural(look_alike_count, 'look-alike')}",
        f"{wording.sentence} Look-alike {noun}s share one estimate, so they change together.",
    )


def _who_learns_through_features(step: Step, visits: tuple[Visit, ...]) -> Wording:
    changed_weights = int((step.workspace.weights != step.weights_before).sum())
    if not changed_weights:
        return Wording("changes nothing: no error", "The error is 0, so no weight changes.")
    weights = plural(changed_weights, "weight")
    if not step.changed_count:
        return Wording(f"changes {weights} very slightly", f"It changes {weights}, by too little to matter.")
    states = step.describe_changed_states()
    credited = [visit for visit in visits if visit.standing == "credited"]
    cause = f"Updating {step.names.state(step.state)}" if credited == [visits[-1]] else "This step"
    return Wording(
        f"{step.verb} {states} via {weights}", f"{cause} changes {weights}, which {step.verb} {states}."
    )


def _main_update(step: Step, about: int | None) -> Update | None:
    """Return the update to explain first: that of the state `about`, or of the visited entry, or the last."""
    if not len(step.updates) and not step.was_updated.any():
        return None
    preferences = [range(step.entry, step.entry + 1)]
    if about == step.state:
        preferences.append(step.workspace.entries_of(step.state))
    elif about is not None:
        preferences.insert(0, step.workspace.entries_of(about))

    rows = step.updates[step.updates["kind"] != UpdateKind.CORRECTION]
    for entries in preferences:
        candidates = rows[_is_in(rows["entry"], entries)]
        from_experience = candidates[candidates["kind"] != UpdateKind.PLANNED]
        if len(from_experience):
            return as_update(from_experience[-1])
        if len(candidates):
            return as_update(candidates[np.argmax(np.abs(candidates["error"]))])
    if len(rows):
        return as_update(rows[-1])
    return next(iter(_unlogged_updates(step)), None)


def _every_update(step: Step, about: int | None) -> list[Update]:
    """Return all of this step's updates of one state, or of every state."""
    entries = range(len(step.before)) if about is None else step.workspace.entries_of(about)
    rows = step.rows[(step.rows["table"] == MAIN_TABLE) & _is_in(step.rows["entry"], entries)]
    unlogged = [update for update in _unlogged_updates(step) if update.entry in entries]
    return [*map(as_update, rows), *unlogged]


def _is_in(entries: Ints, wanted: range) -> Flags:
    return (entries >= wanted.start) & (entries < wanted.stop)


def _unlogged_updates(step: Step) -> list[Update]:
    """Make up an Update, with NaN for α, for each estimate that changed with no row in the log."""
    is_unlogged = step.was_updated.copy()
    is_unlogged[step.updates["entry"]] = False
    visited_first = sorted(np.flatnonzero(is_unlogged).tolist(), key=lambda entry: entry != step.entry)
    return [
        Update(
            step=step.move.step,
            time=step.move.time,
            kind=UpdateKind.DERIVED,
            table=MAIN_TABLE,
            entry=entry,
            old=float(step.before[entry]),
            target=math.nan,
            error=float(step.after[entry] - step.before[entry]),
            alpha=math.nan,
            share=1.0,
            new=float(step.after[entry]),
            bootstrap_entry=NO_ENTRY,
            bootstrap_value=0.0,
        )
        for entry in visited_first
    ]


def _work_out(explainer: Explainer, step: Step, update: Update) -> Working:
    if math.isnan(update.alpha):
        arithmetic: tuple[Equation, ...] = (equations.plain_change(update, step.names.entry(update.entry)),)
    else:
        arithmetic = explainer.equations(step, update)
    return _working(step.workspace, step.names, update, arithmetic)


def _working(workspace: Workspace, names: Names, update: Update, arithmetic: tuple[Equation, ...]) -> Working:
    """Return the update with its equations, or with none if its numbers have diverged."""
    old, new = workspace.nan_if_diverged(np.array([update.old, update.new])).tolist()
    parts = [part for equation in arithmetic for part in (equation.result, *equation.parts)]
    terms_are_sensible = all(abs(part.number) < LARGEST_TERM for part in parts if isinstance(part, Term))
    return Working(
        step=update.step,
        time=update.time,
        origin=ORIGINS[update.kind],
        state=names.state_of(update.entry),
        pair=names.pair_of(update.entry),
        name=names.entry(update.entry),
        old=old,
        new=new,
        target=update.target,
        equations=arithmetic if terms_are_sensible and math.isfinite(old + new) else (),
    )


def _change_by_state(step: Step) -> Floats:
    """Return the total change in each state's estimates, or NaN for a state that was not updated."""
    workspace = step.workspace
    change = step.after - step.before
    change[~np.isfinite(change)] = 0.0
    state_of_entry = workspace.method.estimates.state_of_entries(step.world)
    totals = np.bincount(state_of_entry, change, len(step.world.states))
    return np.where(step.updated_states, totals[workspace.observations.state], np.nan)


def _updated_only_by_planning(step: Step) -> Flags:
    """Return whether each state was updated from a model, and not also from experience."""

    def states_of(entries: Ints) -> Flags:
        is_listed = np.zeros(len(step.before), np.bool_)
        is_listed[entries] = True
        return step.any_by_state(is_listed)

    entries = step.updates["entry"]
    is_planned = step.updates["kind"] == UpdateKind.PLANNED
    if not is_planned.any():
        return np.zeros(len(step.world.states), np.bool_)
    return states_of(entries[is_planned]) & ~states_of(entries[~is_planned])


def _ending(step: Step) -> Literal["", "ends", "cut"]:
    if step.ended:
        return "ends"
    return "cut" if step.was_cut else ""


def _describe_choice(step: Step) -> str:
    """Say whether a control method's action was greedy or exploring."""
    workspace = step.workspace
    if not workspace.method.purpose.chooses_actions:
        return ""
    choice = "greedy" if step.move.greedy else "exploring"
    if workspace.runs.agent.chooses_before_update():
        # It chose this action a step ago, and the update in between may have changed which is best.
        was_greedy_when_taken = step.before[step.entry] == workspace.by_state(step.before)[step.state]
        if was_greedy_when_taken != step.move.greedy:
            return f"{choice} when picked"
    return choice
