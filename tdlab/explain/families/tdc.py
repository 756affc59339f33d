"""The explainer for TDC, whose log has TD(0)'s update and then a correction of the next state."""

import math

from tdlab.explain import equations
from tdlab.explain.explanation import Equation, Role, Term, Wording
from tdlab.explain.families.one_step import OneStepExplainer
from tdlab.explain.step import Step, verb_for
from tdlab.learning.method import Settings
from tdlab.learning.records import Update, UpdateKind


class TDCExplainer(OneStepExplainer):
    essential_equations = 3

    def who_learns(self, step: Step) -> Wording:
        if not step.rows_with(kind=UpdateKind.CORRECTION):
            return super().who_learns(step)
        estimate = step.names.entry(step.entry)
        next_state = step.names.state(step.move.landed)
        verb = verb_for((step.after - step.before)[[step.entry]])
        return Wording(
            f"{verb} {step.names.state(step.state)}, corrects {next_state}",
            f"{estimate} changes as in TD(0). Then {next_state} is corrected by the expected error, x·u.",
        )

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return TD(0)'s two equations, and then the correction if it reaches this state."""
        if update.kind == UpdateKind.CORRECTION:
            td_update = step.rows_with(kind=UpdateKind.REAL)[0]
            correction = self.update_equation(update, step.names.entry(update.entry), step.settings)
            return *self.equations(step, td_update), correction
        error, new_value, *_ = super().equations(step, update)
        return error, new_value, *self._correction_through_features(step, update)

    def _correction_through_features(self, step: Step, update: Update) -> list[Equation]:
        """Return how the next state's correction moves this state, if the two share a feature."""
        basis = step.workspace.basis
        corrections = step.rows_with(kind=UpdateKind.CORRECTION)
        if not (basis and corrections and update.kind == UpdateKind.REAL):
            return []
        correction = corrections[0]
        overlap = basis.overlap(update.entry, correction.entry)
        if correction.entry == update.entry or not overlap:
            return []
        new = update.new + correction.alpha * correction.error * overlap
        effect = correction._replace(old=update.new, new=new, overlap=math.nan)
        result, parts = self.update_equation(effect, step.names.entry(update.entry), step.settings)
        return [Equation(result, (*parts, "×", Term("x·x′", overlap, Role.FACTOR)))]

    def update_equation(self, update: Update, name: str, settings: Settings) -> Equation:
        if update.kind != UpdateKind.CORRECTION:
            return super().update_equation(update, name, settings)
        return equations.correction(update, name, "γ x·u" if math.isnan(update.ratio) else "ργ x·u")

    def other_updates_to_show(self, step: Step) -> list[Update]:
        return step.rows_with(kind=UpdateKind.CORRECTION)
