"""Eligibility traces: TD(λ), SARSA(λ), Watkins's Q(λ) and true online TD(λ)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.step import Step, alpha_of, moved
from tdlab.learning.acting import best_after
from tdlab.learning.compilable import compilable
from tdlab.learning.limits import Backup
from tdlab.learning.records import Kind, Update, as_update
from tdlab.learning.traces import CUTOFF, Traces, credit_traces, no_traces
from tdlab.learning.values import StepSize, Transition, Values, take_back, td_error, value, value_after
from tdlab.methods.method import ALPHA, FEATURES, LAMBDA, RATIO, Method
from tdlab.methods.one_step import next_move
from tdlab.methods.q_learning import over_actions
from tdlab.options import Option
from tdlab.words import plural

TRACE = Option("trace", "accumulating", "what a repeat visit does", words=("accumulating", "replacing"))


class Parameters(NamedTuple):
    gamma: float
    alpha: StepSize
    lam: float
    replacing: bool


class DutchTraces(NamedTuple):
    traces: Traces
    V_old: Floats  # what the last step bootstrapped from


@compilable
def tdlambda(V: Values, step: Transition, p: Parameters, traces: Traces) -> None:
    """z ← γλz;  z(S) ← z(S) + 1;  V ← V + α δ z   (12.5 to 12.7)

    With features, and off-policy: z ← ρ (γλz + x(S));  w ← w + α δ z   (section 12.8)
    """
    fade = p.gamma * p.lam if step.time > 0 else 0.0  # traces do not outlive an episode
    delta = td_error(V, step.entry, step.reward + p.gamma * value_after(V, step))
    credit_traces(V, traces, step, fade, 0.0 if p.replacing else fade, delta, p.alpha)


@compilable
def q_lambda(Q: Values, step: Transition, p: Parameters, traces: Traces) -> None:
    """Q ← Q + α δ z, with Q-learning's δ; exploring cuts the traces   (section 12.10)

    What follows a move that is not greedy says nothing of the greedy policy before it.
    """
    fade = p.gamma * p.lam if step.time > 0 and step.greedy else 0.0
    delta = td_error(Q, step.entry, step.reward + p.gamma * best_after(Q, step.next_state, step.terminal))
    credit_traces(Q, traces, step, fade, 0.0 if p.replacing else fade, delta, p.alpha)


@compilable
def true_online(V: Values, step: Transition, p: Parameters, own: DutchTraces) -> None:
    """z ← γλz;  z(S) ← (1 − α) z(S) + 1;  V ← V + α (δ + Δ) z;  V(S) ← V(S) − α Δ   (section 12.5)

    where Δ = V(S) − V_old is how far the last step moved the estimate that it bootstrapped from.
    """
    drift = value(V, step.entry) - own.V_old[0] if step.time > 0 else 0.0
    own.V_old[0] = value_after(V, step)
    delta = td_error(V, step.entry, step.reward + p.gamma * own.V_old[0])
    fade = p.gamma * p.lam if step.time > 0 else 0.0
    credit_traces(V, own.traces, step, fade, (1 - p.alpha.constant) * fade, delta + drift, p.alpha)
    take_back(V, step.entry, drift, p.alpha.constant, step.time)


class ByTrace(Explainer):
    signal_name, signal_symbol = "trace z", "z"

    def who(self, step: Step) -> Wording:
        count = int(step.updated.sum())
        if count == 1:
            name = step.names.entry(step.entry)
            subject = name if step.names.on_pairs else step.names.state(step.state)
            return Wording(
                f"{subject} alone: no other trace", f"Only {name} has a trace, so it gets all of δ."
            )
        many = plural(count, step.names.thing)
        return Wording(
            f"{many}, each by its trace", f"The one error δ is shared by {many}, each by its trace."
        )

    def signal(self, step: Step) -> Signal:
        z, lit = np.zeros(len(step.before)), step.rows[step.rows["kind"] == Kind.BY_TRACE]
        z[lit["entry"]] = lit["share"]
        if step.workspace.basis:
            z = np.abs(step.workspace.over_entries(step.own.z))
        values = step.workspace.by_state(z)
        return Signal(self.signal_name, "z", np.where(values > 0, values, np.nan), "credit")

    def shares(self, step: Step, times: range) -> Floats:
        """What is left of each visit's trace. A replacing trace remembers only an entry's latest."""
        entries = step.entries_of(step.recent(len(times)).pairs)
        shares: Floats = (step.gamma.number * step.p.lam) ** (step.move.time - np.array(times))
        ratios = step.ratios(times) if step.corrects else np.ones(len(times))
        cut = np.cumprod(ratios[::-1])[::-1] == 0
        shares *= np.cumprod(np.where(ratios, ratios, 1.0)[::-1])[::-1]
        latest = np.zeros(len(step.before), np.int64)
        latest[entries] = times
        kept = (
            (step.updated[entries] | cut)
            & (shares >= CUTOFF)
            & ((latest[entries] == times) | (not step.p.replacing))
        )
        return np.where(kept, shares, 0.0)

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        return self.error(step, update), self.short_sum(update, step.names.entry(update.entry), step.p)

    def error(self, step: Step, update: Update) -> Equation:
        name, old, delta = step.names.entry(step.entry), step.before[step.entry], step.V.errors[step.entry]
        return step.td_error(
            step.reward_at(step.move.time), self.borrowed(step, update), name, float(old), float(delta)
        )

    def borrowed(self, step: Step, update: Update) -> Term:
        return step.borrowed(update)

    def also_shown(self, step: Step) -> list[Update]:
        """The brightest other trace shows best what traces are for."""
        others = step.rows[step.rows["entry"] != step.entry]
        return [as_update(others[others["share"].argmax()])] if len(others) else []

    def why_borrowed(self, step: Step) -> str:
        return next_move(step)


class CutByExploring(ByTrace):
    def _cuts(self, step: Step) -> bool:
        return step.move.time > 0 and not step.move.greedy

    def who(self, step: Step) -> Wording:
        if not self._cuts(step):
            return super().who(step)
        name = step.names.entry(step.entry)
        return Wording(
            "exploring cut the traces", f"An exploring move cuts the traces, so only {name} learns."
        )

    def shares(self, step: Step, times: range) -> Floats:
        greedy = step.V.episode.greedy
        cut = max((time for time in times if not greedy[time % len(greedy)]), default=0)
        return np.where(np.array(times) >= cut, super().shares(step, times), 0.0)

    def borrowed(self, step: Step, update: Update) -> Term:
        return over_actions(step, update, "max")

    def why_borrowed(self, step: Step) -> str:
        return "" if self._cuts(step) else "the best action there"  # the cut is the greater news


class ByDutchTrace(ByTrace):
    essential = 3

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """The state just left gets two updates, of which the second takes α Δ back."""
        error, corrections = self.error(step, update), step.find(kind=Kind.CORRECTION)
        if update.kind == Kind.CORRECTION:
            first = step.find(entry=update.entry)[0]
            return *self.sums(step, first), self.short_sum(update, step.names.entry(update.entry), step.p)
        if not corrections:
            return super().sums(step, update)
        both = "(", error.result, "+", Term("Δ", -corrections[0].error, Role.RESULT), ")"
        z = Term("z", update.share, Role.CREDIT)
        return error, moved(
            update, step.names.entry(update.entry), alpha_of(update, False), "×", *both, "×", z
        )

    def also_shown(self, step: Step) -> list[Update]:
        return [*step.find(kind=Kind.CORRECTION), *super().also_shown(step)]


TD_LAMBDA = Method(
    name="tdlambda",
    title="TD(λ)",
    summary="Backward view: traces share out each error",
    section=(12, 2),
    rule=tdlambda,
    parameters=Parameters,
    options=(ALPHA, LAMBDA, TRACE),
    extras=(RATIO, *FEATURES),
    general={"": "z ← ρ (γλz + x(S));  w ← w + α δ z"},
    backup=lambda p: None if p.replacing else Backup(lam=p.lam),
    own=lambda sizes: no_traces(sizes.weights),
    traces=lambda own: own.z,
    may_diverge=True,
    explainer=ByTrace(),
    by_hand=True,
)
METHODS = [
    TD_LAMBDA,
    replace(
        TD_LAMBDA,
        name="true-online",
        title="True online TD(λ)",
        short="True TD(λ)",
        summary="Dutch traces: the online λ-return, exactly",
        rule=true_online,
        options=(replace(ALPHA, words=()), LAMBDA),
        extras=(),
        backup=None,
        own=lambda sizes: DutchTraces(no_traces(sizes.entries), np.zeros(1)),
        traces=lambda own: own.traces.z,
        explainer=ByDutchTrace(),
    ),
    TD_LAMBDA.on_actions("sarsa-lambda", "SARSA(λ)", "TD(λ) on actions"),
    replace(TD_LAMBDA, rule=q_lambda, explainer=CutByExploring()).on_actions(
        "q-lambda", "Q(λ)", "Watkins: Q-learning with traces, cut by exploring"
    ),
]
