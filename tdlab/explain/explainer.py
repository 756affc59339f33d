"""What a method may say about a step. It overrides what it can say better than its records do."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain.explanation import Equation, Role, Signal, Source, Term, Wording
from tdlab.explain.step import Step, alpha_of, factors_of, moved, moved_toward, ratio_of
from tdlab.learning.records import NO_ENTRY, Kind, Update
from tdlab.words import plural


class Explainer:
    """True of any rule as it stands: it speaks only of the records, and of the estimates before and after."""

    signal_name, signal_symbol = "change", "Δ"
    target_symbol, ratio_symbol = "target", "W"
    essential = 2  # sums

    def who(self, step: Step) -> Wording:
        """Who learns from this step."""
        many = plural(int(step.updated.sum()), step.names.thing)
        return Wording(many, f"This step updated {many}.")

    def signal(self, step: Step) -> Signal:
        change = step.workspace.by_state(step.V.estimates) - step.workspace.by_state(step.before)
        values = np.where(step.any_by_state(step.updated), step.workspace.sane(change), np.nan)
        return Signal(self.signal_name, self.signal_symbol, values)

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """The working of one of this step's updates."""
        return (self.short_sum(update, step.names.entry(update.entry), step.p),)

    def short_sum(self, update: Update, name: str, p: Any) -> Equation:
        """From the record and the parameters alone, as a list of past updates gives it."""
        alpha, delta = alpha_of(update, averages(p)), Term("δ", update.error, Role.RESULT)
        size = alpha, *ratio_of(update, self.ratio_symbol)
        if update.kind == Kind.CORRECTION:
            return moved(update, name, alpha, "×", Term("Δ", -update.error, Role.RESULT), sign="-")
        if update.kind == Kind.SHARED:
            size = (
                size if update.share == update.ratio * update.overlap else (alpha,)
            )  # or it is in the error
            return moved(update, name, *size, "×", delta._replace(symbol="its error"), *factors_of(update))
        plain = math.isnan(update.ratio) and math.isnan(update.overlap)
        if (update.share != 1 and plain) or math.isnan(update.target):
            share = Term("z" if update.kind == Kind.BY_TRACE else "share", update.share, Role.CREDIT)
            return moved(update, name, alpha, "×", delta, "×", share)
        return moved_toward(update, name, size, Term(self.target_symbol, update.target, Role.RESULT))

    def when_cut(self, step: Step, visits: str) -> Wording:
        """Who learns, when a move with ρ = 0 has come between these visits and what follows."""
        return Wording(
            f"ρ=0 cuts off {visits}",
            f"π would never make a move with ρ=0, so it cuts off the credit for {visits}.",
        )

    def also_shown(self, step: Step) -> list[Update]:
        """Updates that deserve a line after the one about the state in question."""
        return []

    def shares(self, step: Step, times: range) -> Floats:
        """For each of these visits, its share in what this step learned; 0 if it has none."""
        kinds = step.updates["kind"]
        learned = set(step.updates["time"][(kinds == Kind.REAL) | (kinds == Kind.DERIVED)].tolist())
        return np.array([time in learned for time in times], np.float64)

    def waiting_since(self, step: Step) -> int:
        """The time of the earliest visit that waits for an update."""
        return step.move.time + 1

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        if update.borrowed == NO_ENTRY:
            return ()
        return (
            Source(step.names.state_of(update.borrowed), update.borrowed if step.names.on_pairs else None),
        )

    def why_borrowed(self, step: Step) -> str:
        return ""

    def pair_change(self, step: Step) -> Floats | None:
        return step.by_pair(np.where(step.updated, step.V.estimates - step.before, np.nan))

    def figures(self, step: Step) -> Mapping[str, float]:
        return {}


def averages(p: Any) -> bool:
    """Whether α is 1/n."""
    return hasattr(p, "alpha") and bool(p.alpha.averaging)
