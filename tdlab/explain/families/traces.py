"""Explainers for the methods that share each TD error by eligibility traces."""

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain import equations
from tdlab.explain.explainer import BootstrapsFromNextAction, Explainer
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.families.one_step import term_over_actions
from tdlab.explain.names import describe_origin
from tdlab.explain.step import Step
from tdlab.learning.records import Update, UpdateKind, as_update
from tdlab.learning.traces import SMALLEST_TRACE
from tdlab.words import plural


class TraceExplainer(Explainer):
    signal_name = "trace z"
    signal_symbol = "z"

    def who_learns(self, step: Step) -> Wording:
        if step.updated_count == 1:
            return Wording(
                f"{step.verb} only {describe_origin(step.world, step.state, step.move.landed)}",
                f"It {step.verb} only {step.names.entry(step.entry)}, since nothing else has a trace.",
            )
        changes = step.after - step.before
        state_count = int(step.any_by_state(step.was_changed).sum())
        states = plural(state_count, step.names.state_noun)
        most_changed = step.names.state(step.names.state_of(int(np.abs(changes).argmax())))
        detail = f"{most_changed} most" if state_count > 1 else most_changed
        return Wording(
            f"{step.verb} {states}, {detail}",
            f"It {step.verb} {states} on its trail, {detail}.",
            counts_states=True,
        )

    def signal(self, step: Step) -> Signal:
        """Return the traces that this step's δ was multiplied by."""
        workspace = step.workspace
        if workspace.basis:
            traces = np.abs(workspace.by_entry(step.memory.z))
        else:
            rows = step.rows[step.rows["kind"] == UpdateKind.BY_TRACE]
            traces = np.zeros(len(step.before))
            traces[rows["entry"]] = rows["share"]
        by_state = workspace.by_state(traces)
        return Signal(self.signal_name, "z", np.where(by_state > 0, by_state, np.nan), "credit")

    def shares(self, step: Step, times: range) -> Floats:
        """Return what is left of the trace that each visit laid down."""
        entries = step.recent_entries(len(times))
        ages = step.move.time - np.array(times)
        shares: Floats = (step.gamma.number * float(step.settings["lambda"])) ** ages

        has_trace = step.was_updated[entries]
        if step.corrects:
            # A visit that a ρ of 0 has cut off keeps its share here, so that it can be shown as cut.
            ratios = step.ratios(times)
            has_trace |= _products_to_end(ratios) == 0
            shares *= _products_to_end(np.where(ratios == 0, 1.0, ratios))

        has_trace &= shares >= SMALLEST_TRACE
        if step.settings.get("trace") == "replacing":  # Only an entry's latest visit counts then.
            latest_time = np.zeros(len(step.before), np.int64)
            latest_time[entries] = times
            has_trace &= latest_time[entries] == times
        return np.where(has_trace, shares, 0.0)

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        new_value = self.update_equation(update, step.names.entry(update.entry), step.settings)
        return self.td_error(step, update), new_value

    def td_error(self, step: Step, update: Update) -> Equation:
        """Return the equation for the one δ that all of this step's updates share."""
        reward = step.reward_term(step.move.time)
        value = Term(step.names.entry(step.entry), float(step.before[step.entry]), Role.UPDATED)
        delta = float(step.workspace.values.errors[step.entry])
        return equations.td_error(reward, step.gamma, self.bootstrap_term(step, update), value, delta)

    def bootstrap_term(self, step: Step, update: Update) -> Term:
        return step.bootstrap_term(update)

    def other_updates_to_show(self, step: Step) -> list[Update]:
        """Return the update with the largest trace elsewhere, which shows best what traces are for."""
        others = step.rows[step.rows["entry"] != step.entry]
        return [as_update(others[others["share"].argmax()])] if len(others) else []


class SarsaLambdaExplainer(BootstrapsFromNextAction, TraceExplainer):
    pass


class WatkinsExplainer(TraceExplainer):
    def who_learns(self, step: Step) -> Wording:
        if not _cuts_traces(step):
            return super().who_learns(step)
        name = step.names.entry(step.entry)
        return Wording(
            "explored, so it cuts its traces",
            f"An exploring move cuts the traces, so it {step.verb} only {name}.",
        )

    def shares(self, step: Step, times: range) -> Floats:
        """Return the usual shares, but 0 for the visits before the agent last explored."""
        was_greedy = step.workspace.runs.episode.was_greedy
        last_explored = max((time for time in times if not was_greedy[time % len(was_greedy)]), default=0)
        return np.where(np.array(times) >= last_explored, super().shares(step, times), 0.0)

    def bootstrap_term(self, step: Step, update: Update) -> Term:
        return term_over_actions(step, update, "max")

    def describe_approach(self, step: Step) -> str:
        return "explored, so it cuts its traces" if _cuts_traces(step) else "uses the best move there"


class DutchTraceExplainer(TraceExplainer):
    essential_equations = 3

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return δ and the update by (δ + Δ) z. For the state just left, a second one takes α Δ back."""
        name = step.names.entry(update.entry)
        if update.kind == UpdateKind.CORRECTION:
            first_update = step.rows_with(entry=update.entry)[0]
            return *self.equations(step, first_update), self.update_equation(update, name, step.settings)

        corrections = step.rows_with(kind=UpdateKind.CORRECTION)
        if not corrections:
            return super().equations(step, update)
        error = self.td_error(step, update)
        drift = Term("Δ", -corrections[0].error, Role.RESULT)
        trace = Term("z", update.share, Role.CREDIT)
        change = (equations.alpha_term(update), "×", "(", error.result, "+", drift, ")", "×", trace)
        return error, equations.old_plus(update, name, *change)

    def other_updates_to_show(self, step: Step) -> list[Update]:
        return [*step.rows_with(kind=UpdateKind.CORRECTION), *super().other_updates_to_show(step)]


def _cuts_traces(step: Step) -> bool:
    return step.move.time > 0 and not step.move.greedy


def _products_to_end(factors: Floats) -> Floats:
    """Return, for each position, the product of the factors from there to the end."""
    return np.cumprod(factors[::-1])[::-1]
