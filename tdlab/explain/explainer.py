"""The default explainer, which is true of any rule because it speaks only of the log and the estimates."""

import math
from collections.abc import Mapping

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain import equations
from tdlab.explain.explanation import Equation, Role, Signal, Source, Term, Wording
from tdlab.explain.step import Step
from tdlab.learning.method import Settings
from tdlab.learning.records import NO_ENTRY, Update, UpdateKind


class Explainer:
    """Says what a method did in a step. A family of methods overrides whatever it can say better."""

    signal_name = "change"
    signal_symbol = "Δ"
    target_symbol = "target"
    ratio_symbol = "W"
    essential_equations = 2  # how many it takes to see what the method does

    def who_learns(self, step: Step) -> Wording:
        """Say which estimates this step changed, or what the method is waiting for."""
        if not step.changed_count:
            return Wording("changes nothing", "Nothing changes in this step.")
        changed = step.describe_changed_states()
        return Wording(f"{step.verb} {changed}", f"This step {step.verb} {changed}.", counts_states=True)

    def why_nothing_changed(self, step: Step) -> Wording:
        """Explain a step whose updates all left their estimates where they were."""
        if step.after[step.was_updated].any():
            return Wording(
                "changes nothing: no error", "Nothing changes, because there is no error to correct."
            )
        if step.updated_count == 1:
            name = step.names.entry(int(step.was_updated.argmax()))
            return Wording(
                "changes nothing: 0 stays 0", f"Nothing changes: {name} and its target are both 0."
            )
        return Wording(
            "changes nothing: 0 stays 0", "Nothing changes: every estimate that it updates is still 0."
        )

    def who_is_cut_off(self, step: Step, visits: str) -> Wording:
        """Say what becomes of some visits, such as "2 visits", when a move with ρ = 0 follows them."""
        [latest_ratio] = step.ratios(range(step.move.time, step.move.time + 1))
        if latest_ratio == 0 and not step.changed_count:
            return Wording(
                "skips a move π never makes (ρ=0)",
                "Nothing changes, because π would never make this move (ρ = 0).",
            )
        return Wording(
            f"cannot use {visits} (ρ=0)",
            f"It cannot use {visits}: π would never make a move that followed (ρ = 0).",
        )

    def describe_planning(self, step: Step) -> str:
        """Return a sentence on what planning changed, if the method plans as well as learning from steps."""
        return ""

    def signal(self, step: Step) -> Signal:
        """Return the quantity that is drawn above the estimates. By default it is how far they moved."""
        workspace = step.workspace
        change = workspace.by_state(step.after) - workspace.by_state(step.before)
        values = np.where(step.updated_states, workspace.nan_if_diverged(change), np.nan)
        return Signal(self.signal_name, self.signal_symbol, values)

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return the arithmetic of one of this step's updates."""
        return (self.update_equation(update, step.names.entry(update.entry), step.settings),)

    def update_equation(self, update: Update, name: str, settings: Settings) -> Equation:
        """Return the equation for the new estimate. It needs only the log, so it serves past steps too."""
        if update.kind == UpdateKind.CORRECTION:
            return equations.correction(update, name, "Δ")

        alpha = equations.alpha_term(update, settings)
        ratio = equations.times_ratio(update, self.ratio_symbol)
        if update.kind == UpdateKind.SHARED:
            if update.share != update.ratio * update.overlap:
                ratio = ()  # The ratio is already part of the error, as in ordinary importance sampling.
            error = equations.delta_term(update, "its error")
            return equations.old_plus(
                update, name, alpha, *ratio, "×", error, *equations.times_overlap(update)
            )

        has_factors = not (math.isnan(update.ratio) and math.isnan(update.overlap))
        if math.isnan(update.target) or (update.share != 1 and not has_factors):
            share = Term("z" if update.kind == UpdateKind.BY_TRACE else "share", update.share, Role.CREDIT)
            return equations.old_plus(update, name, alpha, "×", equations.delta_term(update), "×", share)

        target = Term(self.target_symbol, update.target, Role.RESULT)
        return equations.toward_target(update, name, (alpha, *ratio), target)

    def other_updates_to_show(self, step: Step) -> list[Update]:
        """Return the updates that deserve a line, after the one for the state that was asked about."""
        return []

    def shares(self, step: Step, times: range) -> Floats:
        """Return each of these visits' share in what this step learned, which is 0 if it has none."""
        kinds = step.updates["kind"]
        from_experience = (kinds == UpdateKind.REAL) | (kinds == UpdateKind.DERIVED)
        updated_times = set(step.updates["time"][from_experience].tolist())
        return np.array([time in updated_times for time in times], np.float64)

    def first_waiting_time(self, step: Step) -> int:
        """Return the time of the earliest visit that is still waiting for its update."""
        return step.move.time + 1

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        """Return the estimates that the update's target bootstrapped from."""
        entry = update.bootstrap_entry
        if entry == NO_ENTRY:
            return ()
        return (Source(step.names.state_of(entry), step.names.pair_of(entry)),)

    def describe_approach(self, step: Step) -> str:
        """Return what sets this method's update apart, in words that follow its name."""
        return ""

    def uses_next_action(self, step: Step) -> bool:
        """Return whether the target bootstraps from the action that the agent will take next."""
        return False

    def pair_change(self, step: Step) -> Floats | None:
        """Return how far the number for each pair moved, or None if the method has no such numbers."""
        workspace = step.workspace
        if not workspace.method.estimates.are_per_action:
            return None
        change = np.where(step.was_updated, step.after - step.before, np.nan)
        return workspace.nan_if_diverged(change[workspace.entry_of_pair])

    def figures(self, step: Step) -> Mapping[str, float]:
        """Return anything else that the method counts, for a lesson to quote."""
        return {}


class BootstrapsFromNextAction(Explainer):
    """A mixin for the SARSA family."""

    def describe_approach(self, step: Step) -> str:
        if step.workspace.progress["next_is_greedy"]:
            return "uses the move it makes next"
        return "uses its next move, a random one"

    def uses_next_action(self, step: Step) -> bool:
        return True
