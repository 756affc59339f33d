"""Dynamic programming: computing values from the world's table, one sweep a step."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import TERMINAL, Floats, Ints
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Role, Source, Term, Wording
from tdlab.explain.step import Step, replaced
from tdlab.learning.acting import EPSILON_GREEDY, Actor, best_score
from tdlab.learning.algorithm import Sizes
from tdlab.learning.compilable import compilable
from tdlab.learning.dynamics import Dynamics
from tdlab.learning.exact import TIE
from tdlab.learning.features import Features, add
from tdlab.learning.limits import Backup
from tdlab.learning.records import ESTIMATES, Kind, Update, write_update
from tdlab.learning.values import StepSize, Transition, Values, replace_value, value
from tdlab.methods.method import ALPHA, FEATURES, Method
from tdlab.options import Option
from tdlab.words import plural

CONVERGED = 1e-9  # a sweep that changes no value by this much ends an evaluation
SWEEPS = Option("sweeps", 5, "of evaluation, at most, between improvements", 1, 1_000_000, whole=True)


class Discount(NamedTuple):
    gamma: float


class Evaluation(NamedTuple):
    gamma: float
    alpha: StepSize  # with features


class Turns(NamedTuple):
    gamma: float
    sweeps: int


class Sweep(NamedTuple):
    V: Floats  # by state: the values that the sweep reads
    done: Ints  # how many there have been
    change: Floats  # the largest that the last one made
    task: Ints  # that the last one worked on


class Iteration(NamedTuple):
    sweep: Sweep
    chosen: Floats  # by pair: π picks evenly among a state's highest, and so starts as the uniform policy
    gamma: Floats  # of the last sweep
    improvements: Ints
    changed: Ints  # the states in which the last of them changed π
    stable: Ints


def no_sweep(sizes: Sizes) -> Sweep:
    return Sweep(np.zeros(sizes.states), np.zeros(1, np.int64), np.zeros(1), np.zeros(1, np.int64))


def no_iteration(sizes: Sizes) -> Iteration:
    return Iteration(no_sweep(sizes), np.zeros(sizes.pairs), np.zeros(1), *np.zeros((3, 1), np.int64))


@compilable
def dp(V: Values, step: Transition, p: Evaluation, sweep: Sweep) -> None:
    """V(s) ← Σ π(a|s) Σ p(s′, r|s, a) [r + γ V(s′)], for every s at once   (4.5)

    With features, w ← w + (α / states) Σ [that target − V(s)] x(s)   (11.9)
    """
    if not begin_sweep(V, sweep):
        return
    world = V.dynamics
    for state in range(len(sweep.V)):
        sweep.V[state] = value(V, state)
    for state in range(len(sweep.V)):
        if V.entries.many[state]:
            target = 0.0
            for pair in range(world.first_pair[state], world.first_pair[state + 1]):
                target += V.policy[pair] * expected_target(world, pair, sweep.V, p.gamma)
            sweep.change[0] = max(
                sweep.change[0], offer_target(V.features, V, state, target, sweep.V, step.time)
            )
    fit_targets(V.features, V, sweep.V, p.alpha.constant, step.time)


@compilable
def offer_target(x: Features | None, V: Values, state: int, target: float, old: Floats, t: int) -> float:
    """A table takes it outright. Features must wait for all the states. Returns the size of the error."""
    if x is None:
        return replace_value(V, state, target, t)
    V.targets[state], V.errors[state] = target, target - old[state]
    return abs(float(V.errors[state]))


@compilable
def fit_targets(x: Features | None, V: Values, old: Floats, alpha: float, t: int) -> None:
    if x is None:
        return
    states = 0
    for state in range(len(old)):
        states += V.entries.many[state]
    for state in range(len(old)):
        if V.entries.many[state]:
            add(x, x.weights, state, alpha / states * V.errors[state])
    for state in range(len(old) if V.log.stop else 0):
        if V.entries.many[state]:
            was, new = old[state], value(V, state)
            write_update(
                V.log, Kind.PLANNED, ESTIMATES, state, t, was, V.targets[state], new - was, 1.0, 1.0, new
            )


@compilable
def value_iteration(Q: Values, step: Transition, p: Discount, sweep: Sweep) -> None:
    """Q(s,a) ← Σ p(s′, r|s, a) [r + γ max Q(s′,a′)], for all at once   (4.10)"""
    if begin_sweep(Q, sweep):
        for state in range(len(sweep.V)):
            sweep.V[state] = best_score(Q.dynamics, Q.estimates, state)
        sweep_pairs(Q, sweep, p.gamma, step.time)


@compilable
def policy_iteration(Q: Values, step: Transition, p: Turns, own: Iteration) -> None:
    """Evaluate π for some sweeps, then make it greedy; repeat   (section 4.3)"""
    sweep, same_task = own.sweep, own.gamma[0] == p.gamma
    if own.stable[0] and same_task:
        return
    evaluated = sweep.done[0] > 0 and sweep.change[0] < CONVERGED and same_task
    if evaluated or sweep.done[0] >= p.sweeps:
        own.changed[0] = improve(Q, own.chosen)
        own.improvements[0], sweep.done[0] = own.improvements[0] + 1, 0
        own.stable[0] = evaluated and own.changed[0] == 0
    else:
        sweep.done[0], sweep.change[0], own.stable[0], own.gamma[0] = sweep.done[0] + 1, 0.0, 0, p.gamma
        for state in range(len(sweep.V)):
            sweep.V[state] = mean_of_chosen(Q, own.chosen, state)
        sweep_pairs(Q, sweep, p.gamma, step.time)


@compilable
def expected_target(world: Dynamics, pair: int, V: Floats, gamma: float) -> float:
    """Σ p(s′, r|s, a) [r + γ V(s′)]"""
    total = 0.0
    for outcome in range(world.first_outcome[pair], world.first_outcome[pair + 1]):
        after = 0.0 if world.ending[outcome] == TERMINAL else V[world.next_state[outcome]]
        total += world.probability[outcome] * (world.reward[outcome] + gamma * after)
    return total


@compilable
def begin_sweep(V: Values, sweep: Sweep) -> bool:
    """Count a sweep. False if nobody is watching and it would change nothing, since the last one did not."""
    needed = sweep.task[0] != V.task or sweep.change[0] != 0.0 or V.log.stop > 0
    sweep.done[0], sweep.change[0], sweep.task[0] = sweep.done[0] + 1, 0.0, V.task
    return bool(needed)


@compilable
def sweep_pairs(Q: Values, sweep: Sweep, gamma: float, t: int) -> None:
    """Q(s,a) ← Σ p(s′, r|s, a) [r + γ V(s′)], for every pair."""
    for pair in range(len(Q.estimates)):
        target = expected_target(Q.dynamics, pair, sweep.V, gamma)
        sweep.change[0] = max(sweep.change[0], replace_value(Q, pair, target, t))


@compilable
def mean_of_chosen(Q: Values, chosen: Floats, state: int) -> float:
    """Σ π(a|s) Q(s,a)"""
    total, count, highest = 0.0, 0, best_score(Q.dynamics, chosen, state)
    for pair in range(Q.dynamics.first_pair[state], Q.dynamics.first_pair[state + 1]):
        if chosen[pair] == highest:
            total, count = total + Q.estimates[pair], count + 1
    return total / max(count, 1)


@compilable
def improve(Q: Values, chosen: Floats) -> int:
    """Choose each state's best actions. Returns the number of states in which that changes π."""
    world, changed = Q.dynamics, 0
    for state in range(len(Q.entries.first)):
        best, highest = best_score(world, Q.estimates, state), best_score(world, chosen, state)
        differs = False
        for pair in range(world.first_pair[state], world.first_pair[state + 1]):
            good = Q.estimates[pair] >= best - TIE * abs(best)
            differs |= good != (chosen[pair] == highest)
            chosen[pair] = 1.0 if good else 0.0
        changed += 1 if differs else 0
    return changed


class Sweeping(Explainer):
    signal_name = "change in sweep"

    def __init__(self, ahead: str) -> None:
        self.ahead = ahead

    def sweep(self, step: Step) -> Sweep:
        sweep: Sweep = step.own
        return sweep

    def who(self, step: Step) -> Wording:
        count, change = self.sweep(step).done[0], self.sweep(step).change[0]
        every, what = f"every {step.names.thing}", "error" if step.workspace.basis else "change"
        sentence = f"Sweep {count:,} works out {every} from the model. The largest {what} is {change:.3g}."
        return Wording(f"{every}: sweep {count:,}", sentence)

    def _outcomes(self, step: Step, entry: int) -> tuple[Ints, Floats]:
        """All that can follow an entry, with the chance of each."""
        world = step.world
        pairs = range(entry, entry + 1) if step.names.on_pairs else world.pairs(entry)
        outcomes = np.arange(world.first_outcome[pairs.start], world.first_outcome[pairs.stop])
        return outcomes, world.probability[outcomes] * (
            1 if step.names.on_pairs else step.V.policy[world.pair_of[outcomes]]
        )

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        world, (outcomes, chances) = step.world, self._outcomes(step, update.entry)
        after = np.where(world.terminal[outcomes], 0.0, self.sweep(step).V[world.next_state[outcomes]])
        reward = Term("mean R", float(chances @ world.reward[outcomes]), Role.REWARD)
        name = step.names.entry(update.entry)
        parts = reward, "+", step.gamma, "×", Term(self.ahead, float(chances @ after), Role.BORROWED)
        if step.workspace.basis:
            return Equation(Term("target", update.target, Role.RESULT), parts), replaced(update, name)
        return (Equation(Term(f"new {name}", update.new, Role.UPDATED), parts),)

    def short_sum(self, update: Update, name: str, p: Any) -> Equation:
        return replaced(update, name)

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        outcomes, chances = self._outcomes(step, update.entry)
        onward = step.world.next_state[outcomes[(chances > 0) & ~step.world.terminal[outcomes]]]
        return tuple(map(Source, np.unique(onward).tolist()))


class TakingTurns(Sweeping):
    def sweep(self, step: Step) -> Sweep:
        sweep: Sweep = step.own.sweep
        return sweep

    def who(self, step: Step) -> Wording:
        turn, sweeps = int(step.own.improvements[0]), int(self.sweep(step).done[0])
        if step.own.stable[0]:
            return Wording(
                "none: π is stable, so optimal",
                f"After {plural(turn, 'improvement')}, π is stable: it is optimal.",
            )
        if sweeps:
            return Wording(
                f"evaluate π{turn}: sweep {sweeps:,}", f"It evaluates π{turn}. {super().who(step).sentence}"
            )
        many = plural(int(step.own.changed[0]), "state")
        return Wording(
            f"improve π: {many} change", f"It improves: π{turn} is greedy for Q, and differs in {many}."
        )

    def figures(self, step: Step) -> Mapping[str, float]:
        return {"improvements": int(step.own.improvements[0]), "stable": int(step.own.stable[0])}


METHODS = [
    Method(
        name="dp",
        title="DP",
        summary="Dynamic programming: a sweep of the model each step",
        section=(4, 1),
        rule=dp,
        parameters=Evaluation,
        extras=(replace(ALPHA, default=0.01, words=()), *FEATURES),
        general={"": "w ← w + (α / states) Σ [expected target − V(s)] x(s)"},
        backup=lambda p: Backup(sweeps=True),
        own=no_sweep,
        needs_model=True,
        explainer=Sweeping("mean V(next)"),
    ),
    Method(
        name="policy-iteration",
        title="Policy iteration",
        short="Policy iter.",
        summary="Evaluation and improvement take turns",
        section=(4, 3),
        rule=policy_iteration,
        parameters=Turns,
        options=(SWEEPS,),
        own=no_iteration,
        actor=Actor(scores=lambda own: own.chosen),
        on_pairs=True,
        needs_model=True,
        explainer=TakingTurns("mean Q(next,π)"),
    ),
    Method(
        name="value-iteration",
        title="Value iteration",
        short="Value iter.",
        summary="A sweep toward the optimal values each step",
        section=(4, 4),
        rule=value_iteration,
        parameters=Discount,
        own=no_sweep,
        actor=EPSILON_GREEDY,
        on_pairs=True,
        needs_model=True,
        explainer=Sweeping("mean max Q(next)"),
    ),
]
