"""Putting an Explanation together, from a step's records and what its method says of them."""

import math
from collections.abc import Collection
from typing import Any, get_args

import numpy as np

from tdlab.envs.world import WALL, Flags, Floats, Ints, World
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import (
    Equation,
    Explanation,
    Mishap,
    Origin,
    Signal,
    Standing,
    Term,
    Visit,
    Wording,
    Working,
)
from tdlab.explain.step import Names, Step, replaced
from tdlab.learning.acting import is_greedy
from tdlab.learning.records import ESTIMATES, NO_ENTRY, Kind, Update, as_update
from tdlab.learning.workspace import Workspace
from tdlab.words import plural

VISITS = 64  # of the episode's latest, in an Explanation
ORIGINS: dict[Kind, Origin] = dict(zip(Kind, get_args(Origin), strict=True))


def before_any_step(explainer: Explainer, rule: str, summary: str, world: World) -> Explanation:
    nothing = np.full(len(world.states), np.nan)
    signal = Signal(explainer.signal_name, explainer.signal_symbol, nothing)
    return Explanation(
        rule,
        Wording(summary, f"{summary}."),
        signal,
        nothing,
        np.zeros(len(nothing), np.bool_),
        essential=explainer.essential,
    )


def explain(
    explainer: Explainer,
    rule: str,
    step: Step,
    *,
    about: int | None = None,
    every: bool = False,
    driven: Collection[int] = (),
    actions_known: bool = True,
) -> Explanation:
    """About a state, or else the one just left. With `every`, each update there, or anywhere, is worked.

    `driven` has the times of the moves that were dictated.
    """
    with np.errstate(all="ignore"):  # estimates may have overflowed
        subject = _subject(step, about)
        listed = (
            _every_update(step, about) if every else [subject, *explainer.also_shown(step)] if subject else []
        )
        workings = (
            _working(explainer, step, update) for update in (listed if every else dict.fromkeys(listed))
        )
        real = np.zeros(len(step.before), np.bool_)
        real[step.updates["entry"][step.updates["kind"] != Kind.PLANNED]] = True
        planned = np.zeros_like(real)
        planned[step.updates["entry"][step.updates["kind"] == Kind.PLANNED]] = True
        visits, workspace = _visits(explainer, step, driven, actions_known), step.workspace
        return Explanation(
            rule=rule,
            who=_who(explainer, step, visits),
            signal=explainer.signal(step),
            change=_change(step),
            planned=step.any_by_state(planned) & ~step.any_by_state(real),
            pair_change=explainer.pair_change(step),
            weight_change=workspace.weights - step.weights_before if workspace.basis else None,
            visits=visits,
            ending="ends" if step.ended else "cut" if step.was_cut else "",
            choice=_choice(step),
            sources=explainer.sources(step, subject) if subject else (),
            why_borrowed=explainer.why_borrowed(step) if subject and subject.borrowed != NO_ENTRY else "",
            workings=tuple(workings),
            essential=explainer.essential,
            figures=explainer.figures(step),
        )


def past_working(explainer: Explainer, workspace: Workspace, update: Update, p: Any) -> Working:
    """An update of an earlier step, from its record alone."""
    names = Names(workspace)
    return _with_sums(workspace, names, update, (explainer.short_sum(update, names.entry(update.entry), p),))


def _who(explainer: Explainer, step: Step, visits: tuple[Visit, ...]) -> Wording:
    """In the method's words, unless a ratio or features have more to do with it."""
    cut = sum(visit.standing == "cut" for visit in visits)
    if cut and (visits[-1].ratio == 0 or (step.updates["ratio"] == 0).any()):
        return explainer.when_cut(step, plural(cut, "visit") if cut < VISITS else "every visit")
    if not (step.workspace.basis and step.updated.any()) or step.workspace.algorithm.needs_model:
        return explainer.who(step)
    if not (changed := int((step.workspace.weights != step.weights_before).sum())):
        return Wording("no error, so no weight moves", "The error is 0, so no weight moves.")
    weights = plural(changed, "weight")
    states, learned = plural(int(step.updated.sum()), "state"), sum(v.standing == "credited" for v in visits)
    by = step.names.state(step.state) if learned == 1 and visits[-1].standing == "credited" else ""
    moved = f"{weights}, and so {states}"
    return Wording(moved, f"The update{f' for {by}' if by else 's'} moved {moved}: all that share a feature.")


def _subject(step: Step, about: int | None) -> Update | None:
    """The update of that state; failing that, of the entry just visited; failing that, the last."""
    entries = step.workspace.entries_of(about) if about is not None and about != step.state else range(0)
    rows = step.updates[step.updates["kind"] != Kind.CORRECTION]
    own = step.workspace.entries_of(step.state) if about == step.state else range(0)
    for wanted in filter(None, (entries, range(step.entry, step.entry + 1), own)):
        if len(found := rows[_among(rows["entry"], wanted)]):
            real = found[found["kind"] != Kind.PLANNED]
            return as_update(real[-1] if len(real) else found[np.argmax(np.abs(found["error"]))])
    return as_update(rows[-1]) if len(rows) else next(iter(_unrecorded(step)), None)


def _among(entries: Ints, wanted: range) -> Flags:
    return (entries >= wanted.start) & (entries < wanted.stop)


def _every_update(step: Step, about: int | None) -> list[Update]:
    entries = range(len(step.before)) if about is None else step.workspace.entries_of(about)
    rows = step.rows[(step.rows["table"] == ESTIMATES) & _among(step.rows["entry"], entries)]
    return [*map(as_update, rows), *(update for update in _unrecorded(step) if update.entry in entries)]


def _unrecorded(step: Step) -> list[Update]:
    """What a rule did to the estimates by itself."""
    silent = step.updated.copy()
    silent[step.updates["entry"]] = False
    entries = sorted(np.flatnonzero(silent).tolist(), key=lambda entry: entry != step.entry)
    move, nan = step.move, math.nan
    return [
        Update(
            move.step,
            move.time,
            Kind.DERIVED,
            ESTIMATES,
            entry,
            old,
            nan,
            new - old,
            nan,
            1,
            new,
            NO_ENTRY,
            0,
        )
        for entry, old, new in zip(
            entries, step.before[entries].tolist(), step.V.estimates[entries].tolist(), strict=True
        )
    ]


def _working(explainer: Explainer, step: Step, update: Update) -> Working:
    if math.isnan(update.alpha):
        sums: tuple[Equation, ...] = (replaced(update, step.names.entry(update.entry)),)
    else:
        sums = explainer.sums(step, update)
    return _with_sums(step.workspace, step.names, update, sums)


def _with_sums(workspace: Workspace, names: Names, update: Update, sums: tuple[Equation, ...]) -> Working:
    """Numbers that have diverged are not worth adding up."""
    old, new = workspace.sane(np.array([update.old, update.new])).tolist()
    terms = (part for one in sums for part in (one.result, *one.parts) if isinstance(part, Term))
    sound = math.isfinite(old + new) and all(abs(term.number) < 1e15 for term in terms)
    state, pair = names.state_of(update.entry), update.entry if names.on_pairs else None
    origin, name = ORIGINS[update.kind], names.entry(update.entry)
    return Working(
        update.step, update.time, origin, state, pair, name, old, new, update.target, sums if sound else ()
    )


def _change(step: Step) -> Floats:
    change = step.V.estimates - step.before
    change[~np.isfinite(change)] = 0.0
    if step.names.on_pairs:
        change = np.bincount(
            step.world.state_of, change[step.V.entries.of_pair], len(step.world.states)
        ).astype(float)
    else:
        change = change[step.V.entries.first]
    return np.where(step.any_by_state(step.updated), change, np.nan)


def _choice(step: Step) -> str:
    actor = step.workspace.algorithm.actor
    if not actor:
        return ""
    word = "greedy" if step.move.greedy else "exploring"
    # One that picks its move before the update ahead of it may have changed its mind since.
    if actor.looks_ahead and is_greedy(step.V.dynamics, step.before, step.move.pair) != step.move.greedy:
        return f"{word} when picked"
    return word


def _visits(
    explainer: Explainer, step: Step, driven: Collection[int], actions_known: bool
) -> tuple[Visit, ...]:
    world, (first, pairs, rewards) = step.world, step.recent(VISITS)
    times, states = range(first, step.move.time + 1), world.state_of[pairs].tolist()
    skipped = set(step.rows["time"][step.rows["kind"] == Kind.SKIPPED][-VISITS:].tolist())
    waiting = explainer.waiting_since(step)
    columns = times, states, pairs.tolist(), rewards.tolist(), [*states[1:], step.move.landed]
    ratios, visits = step.ratios(times).tolist(), []
    zeros = (time for time, ratio in zip(times, ratios, strict=True) if ratio == 0)
    last_cut = max(zeros, default=-1) if step.corrects else -1
    for time, state, pair, reward, landed, share, ratio in zip(
        *columns, explainer.shares(step, times).tolist(), ratios, strict=True
    ):
        standing: Standing = "left alone"
        if share:
            standing = "credited"
        elif time in skipped:
            standing = "skipped"
        elif time >= waiting:
            standing = "waiting"
        if time <= last_cut and standing in ("credited", "waiting"):
            standing, share = "cut", 0.0
        action = world.action_name(pair) if actions_known else ""
        what = mishap(world, pair, reward, landed) if action and time == step.move.time else ""
        visits.append(
            Visit(
                time,
                state,
                pair,
                action,
                reward,
                landed,
                what,
                time in driven,
                standing,
                share,
                None if math.isnan(ratio) else ratio,
            )
        )
    return tuple(visits)


def mishap(world: World, pair: int, reward: float, landed: int) -> Mishap:
    """How a move on a map went otherwise than it was aimed."""
    aimed, state = world.aimed_at(pair), int(world.state_of[pair])
    if aimed is None or landed == aimed:
        return ""
    if (
        world.start[landed]
        and reward == getattr(world.description, "fall", -100)
        and "C" in world.layout.marks.values()
    ):
        return "fell"
    if landed == state and aimed == WALL:
        return "bumped"
    if any(jump.origin == state for jump in getattr(world.description, "jumps", ())):
        return "jumped"
    wind = getattr(world.description, "wind", ())
    return "blown" if wind and wind[state % len(wind)] else "slipped"
