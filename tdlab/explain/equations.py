"""The equations, and parts of equations, that several explainers share."""

import math

from tdlab.explain.explanation import Equation, Role, Term
from tdlab.learning.method import Settings
from tdlab.learning.records import Update, UpdateKind

type Parts = tuple[Term | str, ...]


def alpha_term(update: Update, settings: Settings = frozendict(), symbol: str = "α") -> Term:
    """Return the update's step size. It is written as a fraction if the settings say that α is 1/n."""
    is_sample_average = settings.get("alpha") == "1/n"
    fraction = f"1/{1 / update.alpha:.0f}" if is_sample_average and 0 < update.alpha < 1 else ""
    return Term(symbol, update.alpha, Role.PARAMETER, fraction)


def delta_term(update: Update, symbol: str = "δ") -> Term:
    return Term(symbol, update.error, Role.RESULT)


def new_value_term(update: Update, name: str) -> Term:
    return Term(f"new {name}", update.new, Role.UPDATED, estimate=name)


def old_value_term(update: Update, name: str, symbol: str = "old") -> Term:
    return Term(symbol, update.old, Role.UPDATED, estimate=name)


def times_ratio(update: Update, symbol: str) -> Parts:
    """Return "× ρ" if the update was corrected for a behaviour policy, and otherwise nothing."""
    if math.isnan(update.ratio):
        return ()
    return "×", Term(symbol, update.ratio, Role.FACTOR)


def times_overlap(update: Update) -> Parts:
    """Return "× x·x" if features moved the estimate by more or less than the step, or else nothing."""
    if math.isnan(update.overlap):
        return ()
    if update.kind == UpdateKind.SHARED:
        return "×", Term("x·x′", update.overlap, Role.FACTOR)
    if update.overlap == 1:
        return ()
    return "×", Term("x·x", update.overlap, Role.FACTOR)


def td_error(reward: Term, gamma: Term, next_value: Term, value: Term, delta: float) -> Equation:
    """Return δ = R + γ × V(S′) - V(S)."""
    return Equation(Term("δ", delta, Role.RESULT), (reward, "+", gamma, "×", next_value, "-", value))


def old_plus(update: Update, name: str, *change: Term | str) -> Equation:
    """Return new V(s) = old + change."""
    return Equation(new_value_term(update, name), (old_value_term(update, name), "+", *change))


def correction(update: Update, name: str, excess_symbol: str) -> Equation:
    """Return new V(s) = so far - α × excess, for an update that takes back part of the one before it."""
    so_far = old_value_term(update, name, "so far")
    excess = Term(excess_symbol, -update.error, Role.RESULT)
    parts = (so_far, "-", alpha_term(update), "×", excess, *times_overlap(update))
    return Equation(new_value_term(update, name), parts)


def toward_target(update: Update, name: str, step_size: Parts, *target: Term | str) -> Equation:
    """Return new V(s) = old + α × (target - old)."""
    error = ("(", *target, "-", old_value_term(update, name), ")")
    return old_plus(update, name, *step_size, "×", *error, *times_overlap(update))


def plain_change(update: Update, name: str) -> Equation:
    """Return new V(s) = old + change, for an update that has no step size."""
    return old_plus(update, name, Term("change", update.error, Role.RESULT))
