"""Monte Carlo: wait for the episode to end, and learn from the returns."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.explain.explainer import Explainer, averages
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.step import Step, alpha_of, moved_toward
from tdlab.learning.acting import EPSILON_GREEDY
from tdlab.learning.algorithm import Sizes
from tdlab.learning.compilable import compilable
from tdlab.learning.ratios import has_ratios, ratio_at
from tdlab.learning.records import Kind, Update
from tdlab.learning.values import (
    StepSize,
    Transition,
    Values,
    entry_at,
    move_toward,
    note_ratio,
    remembers_episode,
    reward_at,
    skip,
)
from tdlab.methods.method import ALPHA, FEATURES, RATIO, Method
from tdlab.options import Option
from tdlab.words import plural

VISIT = Option("visit", "first", "which visits in an episode count", words=("first", "every"))


class Parameters(NamedTuple):
    gamma: float
    alpha: StepSize
    every: bool
    weighted: bool


class Returns(NamedTuple):
    G: Floats  # by time
    episodes: Ints  # how many have been learned from
    last_seen: Ints  # by entry: the latest of them that it came up in
    W: Floats  # by time: the product of ρ over the rest of the episode
    C: Floats  # by entry: the sum of the W that it has had
    recent_W: Floats  # and their running mean, for a constant α


def no_returns(sizes: Sizes) -> Returns:
    times, entries = (sizes.longest_episode, sizes.entries) if sizes.has_ratios else (1, 0)
    returns = sizes.scratch(sizes.longest_episode), np.zeros(1, np.int64), np.zeros(sizes.entries, np.int64)
    return Returns(*returns, sizes.scratch(times), np.zeros(entries), np.ones(entries))


@compilable
def mc(V: Values, step: Transition, p: Parameters, own: Returns) -> None:
    """V(S_t) ← V(S_t) + α [G_t − V(S_t)], once the episode has ended   (6.1)

    Off-policy, ordinary sampling aims at W G (5.5). Weighted sampling aims at G, by a step W / C (5.8).
    """
    if not (step.terminal and remembers_episode(V, step)):
        return
    G, W = 0.0, 1.0
    for t in range(step.time, -1, -1):
        G = reward_at(V, t) + p.gamma * G
        own.G[t] = G
        if has_ratios(V.ratios):
            own.W[t] = W = W * ratio_at(V.ratios, t)
    own.episodes[0] += 1
    for t in range(step.time + 1):
        entry, G, W = entry_at(V, t), own.G[t], own.W[t] if has_ratios(V.ratios) else 1.0
        note_ratio(V, W)
        if not (p.every or own.last_seen[entry] < own.episodes[0]):
            skip(V, entry, G, t)
        elif has_ratios(V.ratios) and p.weighted:
            move_toward(V, entry, G, weighted_step(own, entry, W, p.alpha), t)
        else:
            move_toward(V, entry, W * G, p.alpha, t)
        own.last_seen[entry] = own.episodes[0]


@compilable
def weighted_step(own: Returns, entry: int, W: float, alpha: StepSize) -> StepSize:
    """W / C. For a constant α, C forgets: C ← (1 − α) C + W from 1 / α, and α C is a running mean of W."""
    own.C[entry] += W
    own.recent_W[entry] = (1 - alpha.constant) * own.recent_W[entry] + alpha.constant * W
    if not (W and own.recent_W[entry]):
        return StepSize(0.0, False)
    return StepSize(W / own.C[entry] if alpha.averaging else alpha.constant * W / own.recent_W[entry], False)


class AtTheEnd(Explainer):
    """Any method that learns only when an episode is over."""

    lacks = "No return is known"

    def waiting_since(self, step: Step) -> int:
        return 0 if step.goes_on else step.move.time + 1

    def who(self, step: Step) -> Wording:
        visits = step.move.time + 1
        if step.goes_on and step.workspace.never_ends_from(step.move.landed):
            return Wording(
                "none: the end never comes", "It waits for an end that will never come, and never learns."
            )
        if step.goes_on:
            sentence = f"{self.lacks} until the episode ends. {plural(visits, 'visit')} must wait."
            return Wording("none until the episode ends", sentence)
        if visits > len(step.V.episode.pairs):
            return Wording(
                "none: too long an episode", f"An episode of {visits:,} steps is too long to remember."
            )
        return self.who_at_the_end(step, plural(int(step.updated.sum()), step.names.thing))

    def who_at_the_end(self, step: Step, many: str) -> Wording:
        return super().who(step)


class ByReturn(AtTheEnd):
    signal_name, signal_symbol, target_symbol = "return G", "G", "G"

    def who_at_the_end(self, step: Step, many: str) -> Wording:
        if not len(step.rows):
            return Wording(
                "none: cut, so no return", "The episode was cut short: there is no return, so no update."
            )
        skipped = int((step.rows["kind"] == Kind.SKIPPED).sum())
        repeats = f" It skips {plural(skipped, 'repeat visit')}." if skipped and step.is_whole else ""
        by = "by its return" if many.startswith("1 ") else "each by its return"
        known = plural(step.move.time + 1, "return")
        return Wording(f"{many}, {by}", f"The episode is over, with {known} now known.{repeats}")

    def when_cut(self, step: Step, visits: str) -> Wording:
        if step.goes_on or step.p.weighted:
            return super().when_cut(step, visits)
        return Wording(
            f"ρ=0: target 0 for {visits}",
            f"π would never make a move with ρ=0, so for {visits} the target W×G is 0.",
        )

    def signal(self, step: Step) -> Signal:
        if not step.goes_on:
            known = np.where(step.updated, step.V.targets, np.nan)
            values = np.where(step.any_by_state(step.updated), step.latest_by_state(known), np.nan)
            if step.corrects and not step.p.weighted:
                return Signal("target W×G", "W×G", values)
            return Signal(self.signal_name, self.signal_symbol, values)
        so_far, visited = self._returns_so_far(step)
        values, waiting = step.latest_by_state(so_far), step.any_by_state(visited)
        return Signal("return so far", "G", values, waiting=waiting)

    def _returns_so_far(self, step: Step) -> tuple[Floats, Flags]:
        """By entry: from the visit that will be used last, and whether there is one."""
        first, pairs, returns = step.recent()
        span, discount = 1, step.gamma.number
        while span < len(returns):  # each pass doubles the rewards that a return covers
            returns[:-span] += discount * returns[span:]
            span, discount = span * 2, discount * discount
        entries, found = step.entries_of(pairs), np.full(len(step.before), np.nan)
        if getattr(step.p, "every", True):
            found[entries] = returns
        elif first == 0:  # else a first visit may be too far back to add up
            found[entries[::-1]] = returns[::-1]
        return found, np.bincount(entries, minlength=len(found)) > 0

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        G = Term(self.target_symbol, float(step.own.G[update.time]), Role.RESULT)
        found = Equation(G, (step.reward_at(update.time), "+", step.gamma, "×", *self.onward(step, update)))
        if update.kind == Kind.SKIPPED:
            return (found,)
        name = step.names.entry(update.entry)
        if math.isnan(update.ratio) or step.p.weighted:
            return found, self.short_sum(update, name, step.p)
        alpha, W = alpha_of(update, averages(step.p)), Term("W", update.ratio, Role.FACTOR)
        return found, moved_toward(update, name, (alpha,), W, "×", G)

    def short_sum(self, update: Update, name: str, p: Any) -> Equation:
        if update.kind == Kind.SHARED:
            return super().short_sum(update, name, p)
        size, symbol = alpha_of(update, averages(p)), self.target_symbol
        if not math.isnan(update.ratio) and p.weighted:
            size = Term("W/C", update.alpha, Role.FACTOR)
        elif not math.isnan(update.ratio):
            symbol = "W×G"
        return moved_toward(update, name, (size,), Term(symbol, update.target, Role.RESULT))

    def onward(self, step: Step, update: Update) -> tuple[Term | str, ...]:
        """What follows the first reward."""
        if update.time == step.move.time:
            return (Term("G(end)", 0.0, Role.RESULT),)
        return (Term("next G", float(step.own.G[update.time + 1]), Role.RESULT),)


MC = Method(
    name="mc",
    title="MC",
    summary="Monte Carlo: wait for the return",
    section=(5, 1),
    rule=mc,
    parameters=Parameters,
    options=(VISIT, ALPHA),
    extras=(replace(RATIO, default="weighted", words=("ordinary", "weighted", "off")), *FEATURES),
    general={
        "": "w ← w + α [W G − V(S)] x(S), at the end, where W = Π ρ",
        "weighted": "w ← w + (W / C) [G − V(S)], at the end, where W = Π ρ and C = Σ W",
    },
    own=no_returns,
    whole_episodes=True,
    explainer=ByReturn(),
    drops_cut=True,
    by_hand=True,
)
METHODS = [MC, MC.on_actions("mc-control", "MC control", "Monte Carlo on actions", EPSILON_GREEDY)]
