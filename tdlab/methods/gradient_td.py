"""TDC: TD(0) with a gradient correction, which keeps it stable off-policy with features."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from tdlab.envs.world import Floats
from tdlab.explain.explanation import Equation, Role, Term, Wording
from tdlab.explain.step import Step, alpha_of, factors_of
from tdlab.learning.compilable import compilable
from tdlab.learning.features import add, dot
from tdlab.learning.limits import Backup
from tdlab.learning.records import Kind, Update
from tdlab.learning.values import StepSize, Transition, Values, move_toward, take_back, value_after
from tdlab.methods.method import ALPHA, FEATURES, RATIO, Method
from tdlab.methods.one_step import OneStep
from tdlab.options import Option

BETA = Option("beta", 0.05, "the second step size", 0, 1, symbol="β")


class TwoStepSizes(NamedTuple):
    gamma: float
    alpha: StepSize
    beta: float


class ExpectedErrors(NamedTuple):
    u: Floats  # weights, by which x(s)·u estimates the mean δ from s


@compilable
def tdc(V: Values, step: Transition, p: TwoStepSizes, own: ExpectedErrors) -> None:
    """w ← w + α ρ [δ x − γ (x·u) x′];  u ← u + β ρ (δ − x·u) x   (section 11.7)"""
    expected = dot(V.features, own.u, step.entry)
    target = step.reward + p.gamma * value_after(V, step)
    delta = move_toward(V, step.entry, target, p.alpha, step.time, step.rho)
    if not step.terminal:
        take_back(V, step.next_entry, step.rho * p.gamma * expected, p.alpha.constant, step.time)
    add(V.features, own.u, step.entry, p.beta * step.rho * (delta - expected))


class Corrected(OneStep):
    essential = 3

    def who(self, step: Step) -> Wording:
        if not step.find(kind=Kind.CORRECTION):
            return super().who(step)
        here, there = step.names.entry(step.entry), step.names.state(step.move.landed)
        return Wording(
            f"{step.names.state(step.state)}; {there} is corrected",
            f"{here} learns as in TD(0). Then {there}'s weights give back x·u, the error expected here.",
        )

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """TD(0)'s update, then the correction, which reaches each state that shares a feature with S′."""
        if update.kind == Kind.CORRECTION:
            first = step.find(kind=Kind.REAL)[0]
            return *self.sums(step, first), self.short_sum(update, step.names.entry(update.entry), step.p)
        sums, basis = super().sums(step, update)[:2], step.workspace.basis
        for correction in step.find(kind=Kind.CORRECTION):
            if basis and update.kind == Kind.REAL and correction.entry != update.entry:
                overlap = basis.overlap(update.entry, correction.entry)
                new = update.new + correction.alpha * correction.error * overlap
                reached = correction._replace(old=update.new, new=new, overlap=math.nan)
                result, parts = self.short_sum(reached, step.names.entry(update.entry), step.p)
                shared = Equation(result, (*parts, "×", Term("x·x′", overlap, Role.FACTOR)))
                sums += (shared,) if overlap else ()
        return sums

    def short_sum(self, update: Update, name: str, p: Any) -> Equation:
        if update.kind != Kind.CORRECTION:
            return super().short_sum(update, name, p)
        excess = Term("γ x·u" if math.isnan(update.ratio) else "ργ x·u", -update.error, Role.RESULT)
        so_far = Term("so far", update.old, Role.UPDATED)
        parts = so_far, "-", alpha_of(update, False), "×", excess, *factors_of(update)
        return Equation(Term(f"new {name}", update.new, Role.UPDATED), parts)

    def also_shown(self, step: Step) -> list[Update]:
        return step.find(kind=Kind.CORRECTION)


METHODS = [
    Method(
        name="tdc",
        title="TDC",
        summary="TD(0) with a correction: stable off-policy",
        section=(11, 7),
        rule=tdc,
        parameters=TwoStepSizes,
        options=(replace(ALPHA, words=()), BETA),
        extras=(RATIO, *FEATURES),
        own=lambda sizes: ExpectedErrors(sizes.no_weights()),
        backup=lambda p: Backup(always_settles=True),
        explainer=Corrected(),
    )
]
