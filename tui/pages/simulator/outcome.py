"""Says in words what an update did, for when its arithmetic would say nothing or does not fit."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tdlab.explain.explanation import Equation, Explanation, Role, Term, Working
from tdlab.explain.names import describe_origin, state_noun
from tdlab.tui.drawing.numbers import LARGEST_PLAIN, NOTHING, figure, fixed, places_for
from tdlab.tui.drawing.precision import MAX_PLACES, SMALLEST_PLAIN, precision_of, values_in
from tdlab.tui.drawing.sums import columns_of, places_to_show
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.session.animation import Beat
from tdlab.tui.wording import diverged_words
from tdlab.words import plural

TINY_CHANGE = f"by less than {fixed(SMALLEST_PLAIN, 3)}"
USUAL_PLACES = 3


class OldAndNew(NamedTuple):
    """An estimate before and after an update, written to one precision."""

    old: str
    new: str


@lru_cache(maxsize=64)
def has_useful_arithmetic(working: Working) -> bool:
    """Return whether an update's equations, as they would be printed, show what happened.

    They do not if a number or the change is rounded away, if all are zeros, or if they only add 0 to the
    estimate, as when δ or ρ is 0.
    """
    if not working.equations:
        return False
    # Where room is short, equations are written with the usual places even if the change asks for more.
    possible_places = {USUAL_PLACES, places_to_show(working.old, working.new)}
    if any(
        _is_rounded_away(equation, places) for equation in working.equations for places in possible_places
    ):
        return False
    change = abs(working.new - working.old)
    if change >= SMALLEST_PLAIN:
        return True
    if change < NOTHING and (_is_all_zeros(working.equations[0]) or _adds_to_estimate(working)):
        return False
    return not any(_needs_negative_exponent(equation) for equation in working.equations)


def _is_all_zeros(equation: Equation) -> bool:
    return all(abs(value) < NOTHING for value in values_in(equation))


def _adds_to_estimate(working: Working) -> bool:
    """Return whether an update has the form new = old + ..., which a sweep's does not."""
    return any(_old_estimate_in(equation) for equation in working.equations)


def _old_estimate_in(equation: Equation) -> Term | None:
    """Return the first term of an equation of the form new = old + ..., or None for any other."""
    first = equation.parts[0]
    if isinstance(first, Term) and first.role is equation.result.role is Role.UPDATED:
        return first
    return None


def _has_zero_ratio(working: Working) -> bool:
    terms = [part for equation in working.equations for part in equation.parts if isinstance(part, Term)]
    return any(term.symbol == "ρ" and term.number == 0 for term in terms)


def _is_rounded_away(equation: Equation, places: int) -> bool:
    """Return whether a number would print as zero though it is not, or a changed estimate as unchanged."""
    precision = precision_of(equation, places)
    if any(abs(value) >= NOTHING and float(precision.write(value)) == 0 for value in values_in(equation)):
        return True
    new = equation.result
    old = _old_estimate_in(equation)
    if old is None:
        return False
    has_changed = abs(new.number - old.number) >= NOTHING
    return has_changed and precision.write(new.number) == precision.write(old.number)


def _needs_negative_exponent(equation: Equation) -> bool:
    return any("e-" in column.number for column in columns_of(equation))


def describe_update(panel: Panel, working: Working) -> list[str]:
    """Return sentences that say how one estimate moved, longest first."""
    if not working.equations:
        return [f"{working.name} has {diverged_words(panel.learner)}."]
    if abs(working.new - working.old) < NOTHING:
        return _describe_no_change(panel, working)
    if values := _old_and_new(working):
        return [
            f"{working.name} goes from {values.old} to {values.new}.",
            f"{working.name}: {values.old} to {values.new}.",
        ]
    direction = "rises" if working.new > working.old else "falls"
    return [f"{working.name} {direction} {TINY_CHANGE}."]


def _old_and_new(working: Working) -> OldAndNew | None:
    """Write an estimate before and after its update, or return None if the change is too small to show."""
    size = max(abs(working.old), abs(working.new))
    if size >= LARGEST_PLAIN:
        return OldAndNew(figure(working.old), figure(working.new))
    if abs(working.new - working.old) < SMALLEST_PLAIN and not has_useful_arithmetic(working):
        return None
    fewest_places = places_for(size, places_to_show(working.old, working.new))
    for places in range(fewest_places, MAX_PLACES + 1):
        if round(working.old, places) != round(working.new, places):
            return OldAndNew(_in_sentence(working.old, places), _in_sentence(working.new, places))
    return None


def _in_sentence(value: float, places: int) -> str:
    """Write an estimate to this many places, but never as a row of zeros."""
    if abs(value) < NOTHING:
        return "0"
    return fixed(value, places) if round(value, places) else "nearly 0"


def _describe_no_change(panel: Panel, working: Working) -> list[str]:
    explanation = panel.explanation
    value = "0" if abs(working.old) < NOTHING else figure(working.old)
    stays = f"{working.name} stays at {value}."
    if not explanation.changed_count and _has_zero_ratio(working):
        return [explanation.who.sentence, stays]
    if explanation.changed_count:
        return [stays]
    if abs(working.old) >= NOTHING or not _is_all_zeros(working.equations[0]):
        if abs(working.target - working.old) < NOTHING:
            return [f"Nothing changes: {working.name} already equals its target, {value}.", stays]
        return [stays]

    visit = explanation.visits[-1]
    source_states = {source.state for source in explanation.sources}
    is_about_this_move = working.state == visit.state != visit.landed and source_states == {visit.landed}
    if is_about_this_move and working.pair is None:
        noun = state_noun(panel.learner.setup.world)
        return [f"Nothing changes: both {noun}s are still worth 0.", stays]
    return [f"Nothing changes: {working.name} and its target are both still 0.", stays]


def gists(panel: Panel) -> list[str]:
    """Return phrases that say what a method did, to follow its name, longest first."""
    explanation = panel.explanation
    if explanation.changed_count:
        shortest = f"{explanation.verb} {plural(explanation.changed_count, 'value')}"
    elif any(visit.standing == "waiting" for visit in explanation.visits):
        shortest = "waits"
    else:
        shortest = "changes nothing"
    return [*(_count_marked_and_unmarked(panel) or [explanation.who.gist]), shortest]


def _count_marked_and_unmarked(panel: Panel) -> list[str]:
    """Return phrases that reconcile a count of changed states with the marks, or none if the two agree."""
    explanation = panel.explanation
    if not explanation.who.counts_states or explanation.visibly_changed is None:
        return []
    has_changed = np.abs(explanation.change) >= NOTHING
    marked = int(explanation.visibly_changed.sum())
    unmarked = int((has_changed & ~explanation.visibly_changed).sum())
    if not unmarked:
        return []
    verb = explanation.verb
    noun = state_noun(panel.learner.setup.world)
    if not marked:
        return [
            f"{verb} {plural(unmarked, noun)}, too slightly to mark",
            f"{verb} {plural(unmarked, noun)} slightly",
        ]
    return [
        f"{verb} the {plural(marked, f'marked {noun}')}, and {unmarked:,} more slightly",
        f"{verb} the {marked:,} marked, {unmarked:,} more slightly",
        f"{verb} {marked:,} marked, {unmarked:,} more slightly",
        f"{verb} {marked:,} marked, {unmarked:,} more a bit",
    ]


def describe_changes(panel: Panel) -> list[str]:
    """Return sentences that say what a method changed in this step, longest first.

    If it changed only one estimate, they give the numbers, and point to the state if the agent just left it.
    """
    explanation = panel.explanation
    in_general = [f"It {gist}." for gist in gists(panel)]
    method = panel.learner.method
    if not _count_marked_and_unmarked(panel):
        in_general.insert(0, explanation.who.sentence)
    elif method.schedule.uses_model:  # Its sentence also gives the largest change, which shows convergence.
        in_general.insert(0, f"{explanation.who.sentence} Slight ones are not marked.")
    if not explanation.workings or method.schedule.uses_model or not method.is_built_in:
        return in_general

    working = explanation.workings[0]
    if not math.isfinite(working.new):
        return describe_update(panel, working)
    if explanation.signal.kind == "chance":  # The change in the policy matters as much as that in V.
        return in_general
    if explanation.changed_count == 0 and working.equations and not has_useful_arithmetic(working):
        return describe_update(panel, working)
    if abs(working.new - working.old) < NOTHING:
        return in_general

    sentences = describe_update(panel, working)
    if explanation.weight_change is not None and explanation.changed_count > 1:
        others = _describe_others_changed(panel, working)
        return [
            f"{sentences[0]} {explanation.who.sentence}",
            *(f"{sentence} That also {explanation.verb} {others}." for sentence in sentences),
            *in_general,
        ]
    if explanation.changed_count != 1:
        return in_general
    if working.state != explanation.visits[-1].state:
        return [f"It {explanation.verb} only one estimate: {sentences[0]}", *sentences]
    world = panel.learner.setup.world
    noun = state_noun(world)
    if working.state in world.groups:
        return [f"Look-alike {noun}s share one estimate: {sentences[0]}", *sentences]
    origin = describe_origin(world, working.state, explanation.visits[-1].landed)
    return [f"It {explanation.verb} only {origin}: {sentences[0]}", *sentences]


def _describe_others_changed(panel: Panel, working: Working) -> str:
    """Count the other estimates that changed through shared weights, or name the only one."""
    explanation = panel.explanation
    changed_states = np.flatnonzero(np.abs(explanation.change) >= NOTHING)
    other_states = changed_states[changed_states != working.state]
    if working.pair is None and len(other_states) == 1:
        return panel.learner.name_of(panel.learner.setup.world.pairs(int(other_states[0]))[0])
    return plural(explanation.changed_count - 1, "other value")


def equations_to_show(scene: Scene, explanation: Explanation) -> list[Equation]:
    """Return the step's equations that are worth reading, as far as this beat of the step may show them."""
    if scene.has_come(Beat.CHANGE):
        useful = [working for working in explanation.workings if has_useful_arithmetic(working)]
        return list(dict.fromkeys(equation for working in useful for equation in working.equations))
    if not explanation.workings or not scene.has_come(Beat.TARGET):
        return []
    # The first of several equations gives only the target. One that stands alone would give the answer away.
    working = explanation.workings[0]
    if len(working.equations) > 1 and has_useful_arithmetic(working):
        return [working.equations[0]]
    return []
