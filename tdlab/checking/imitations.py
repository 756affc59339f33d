"""Built-in methods, altered to follow another convention or to make a known mistake.

A user's function has made a mistake if it gives the same numbers as the imitation that makes it. An imitation
keeps its built-in method's options, parameters and memory, and only the rule's function is replaced.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

from tdlab.checking.variants import TimeLimit, Variant
from tdlab.envs.world import Floats
from tdlab.lab.spec import Spec
from tdlab.learning.agents import EpsilonGreedyAhead
from tdlab.learning.episodes import Transition
from tdlab.learning.parameters import GammaAndAlpha
from tdlab.learning.purposes import Control
from tdlab.learning.table import Table
from tdlab.learning.traces import Traces
from tdlab.methods.lambda_return import LambdaParameters
from tdlab.methods.n_step_td import NStepParameters, Waiting, n_step_return
from tdlab.methods.td_lambda import TraceParameters
from tdlab.watching import families
from tdlab.watching.mistakes import Mistake


def imitate(variant: Variant, mistake: Mistake | None = None) -> Spec:
    """Return a method that follows the variant's conventions, and makes the mistake if one is given."""
    spec = variant.built_in
    if variant.is_built_in and mistake is None:
        return spec

    rule = replace(spec.method.rule, function=Imitation(variant, mistake).rule_function())
    method = replace(spec.method, rule=rule, variants=())
    if method.estimates.are_per_action:
        # MC control needs A′ to bootstrap at a time limit, though the built-in method never does that.
        method = replace(method, purpose=Control(agent=EpsilonGreedyAhead))
    return replace(spec, method=method)


@dataclass(frozen=True)
class Imitation:
    """A learning rule for each family of methods, with a variant's conventions and at most one mistake.

    In the rules, V stands for Q as well, and an entry is a state or a pair.
    """

    variant: Variant
    mistake: Mistake | None

    def rule_function(self) -> Callable[..., None]:
        """Return the rule for the family that the variant's method belongs to."""
        if self._is_in(families.ONE_STEP):
            return self.one_step
        if self._is_in(families.MONTE_CARLO):
            return self.monte_carlo
        if self._is_in(families.N_STEP):
            return self.n_step
        if self._is_in(families.LAMBDA_RETURN):
            return self.backward_lambda_return
        return self.with_traces

    # One-step methods.

    def one_step(self, V: Table, step: Transition, p: GammaAndAlpha) -> None:
        """Update the entry that was just visited, by the one-step formula as the mistake miswrites it."""
        entry = self._entry_at(step, step.time)
        V.count_visit(entry)
        alpha = p.alpha.after(V.visits(entry))
        old = V.at(entry)
        next_value = self._next_value(V, step)
        target = step.reward + p.gamma * next_value

        match self.mistake:
            case Mistake.OLD_ESTIMATE_DISCOUNTED:
                new = old + alpha * (step.reward + p.gamma * (next_value - old))
            case Mistake.REWARD_DISCOUNTED:
                new = old + alpha * (p.gamma * (step.reward + next_value) - old)
            case Mistake.OLD_ESTIMATE_OUTSIDE_BRACKET:
                new = old + alpha * target - old
            case Mistake.NO_BRACKET:
                new = old + alpha * step.reward + p.gamma * next_value - old
            case Mistake.OLD_ESTIMATE_NOT_SUBTRACTED:
                new = old + alpha * target
            case Mistake.OLD_ESTIMATE_DROPPED:
                new = alpha * (target - old)
            case Mistake.WRONG_SIGN:
                new = old - alpha * (target - old)
            case Mistake.LAST_STEP_SKIPPED if step.is_terminal:
                new = old
            case _:
                new = old + alpha * (target - old)
        V.store(entry, new)

    # Methods that wait for rewards. The unused `scratch` is the memory of the built-in rule.

    def monte_carlo(self, V: Table, scratch: Floats, step: Transition, p: GammaAndAlpha) -> None:
        """Once the episode is over, move each visit that counts toward its return."""
        time_limit = self.variant.time_limit
        if not step.is_last:
            return
        if not step.is_terminal and time_limit is TimeLimit.DISCARD:
            return

        final_value = self._next_value(V, step) if time_limit is TimeLimit.BOOTSTRAP else 0.0
        for t in self._monte_carlo_times(step):
            start = 0 if self.mistake is Mistake.ONE_RETURN_FOR_ALL else t
            discounted_rewards = n_step_return(step, start, p.gamma, next_value=0.0)
            if self.mistake is Mistake.REWARD_DISCOUNTED:
                discounted_rewards *= p.gamma
            G = discounted_rewards + p.gamma ** (step.time + 1 - start) * final_value
            V.move_toward(self._entry_at(step, t), G, p.alpha)

    def _monte_carlo_times(self, step: Transition) -> list[int]:
        """Return the times of the episode that Monte Carlo updates, in the order that it updates them."""
        times = list(range(step.time + 1))
        if self.mistake is Mistake.FIRST_VISIT_BY_STATE:
            visited = [step.episode.state(t) for t in times]
        else:
            visited = [self._entry_at(step, t) for t in times]

        if self.mistake is Mistake.LAST_STEP_SKIPPED:
            times.pop()
        if self.variant.spec.settings["visit"] == "first":
            if self.mistake is Mistake.LAST_VISIT_FOR_FIRST:
                times = [t for t in times if visited[t] not in visited[t + 1 :]]
            else:
                times = [t for t in times if visited[t] not in visited[:t]]
        if self.variant.backward:
            times.reverse()
        return times

    def n_step(self, V: Table, waiting: Waiting, step: Transition, p: NStepParameters) -> None:
        """Move each visit that is due toward its n-step return."""
        episode_is_short = step.time + 1 < p.n
        overlooks_end = self.mistake is Mistake.LAST_VISITS_DROPPED or (
            self.mistake is Mistake.SHORT_EPISODE_DROPPED and episode_is_short
        )
        if overlooks_end:
            step = step._replace(is_last=False)

        for tau in waiting.due(step, p.n):
            next_value = self._next_value(V, step)
            if self.mistake is Mistake.DISCOUNTED_ONLY_ONCE:
                G = n_step_return(step, tau, p.gamma, next_value=0.0) + p.gamma * next_value
            else:
                G = n_step_return(step, tau, p.gamma, next_value)
            V.move_toward(self._entry_at(step, tau), G, p.alpha)

    def backward_lambda_return(
        self, V: Table, scratch: Floats, step: Transition, p: LambdaParameters
    ) -> None:
        """Once the episode is over, move each visit toward its λ-return, from the last visit to the first.

        The order matters only to a state that is visited twice.
        """
        if not step.is_last:
            return
        old_estimates = V.weights.copy()
        blend = V.after(step)
        for t in reversed(range(step.time + 1)):
            state = step.episode.state(t)
            G = step.episode.reward(t + 1) + p.gamma * blend
            V.move_toward(state, G, p.alpha)
            blend = (1 - p.lam) * old_estimates[state] + p.lam * G

    # Methods with eligibility traces.

    def with_traces(self, V: Table, z: Traces, step: Transition, p: TraceParameters) -> None:
        """Mark the entry that was just visited, share out the TD error, and then decay the traces."""
        entry = self._entry_at(step, step.time)
        action_explores = self._cuts_traces(V, step.state, step.pair)
        next_action_explores = not step.is_terminal and self._cuts_traces(V, step.next_state, step.next_pair)

        if self._clears_before_update(step, action_explores):
            z.clear()
        if self.variant.clears_other_actions:
            z.z[V.actions.pairs(step.state)] = 0.0
        if p.replacing:
            z.replace(entry)
        else:
            z.add(entry)

        decay = p.lam if self.mistake is Mistake.TRACES_NOT_DISCOUNTED else p.gamma * p.lam
        target = step.reward + p.gamma * self._next_value(V, step)
        delta = target - V.at(entry)
        if self.mistake is Mistake.NO_SHARED_ERROR:
            V.weights[:] += p.alpha.after(V.visits(entry) + 1) * (target - V.weights) * z.z
        elif self.mistake is Mistake.TRACES_DECAYED_EARLY:
            V.move_along(z, p.alpha, decay * delta)
        else:
            V.move_along(z, p.alpha, delta)
        z.decay(decay)

        if self._clears_after_update(V, step, action_explores, next_action_explores):
            z.clear()

    def _cuts_traces(self, Q: Table, state: int, pair: int) -> bool:
        """Return whether the method is Watkins's Q(λ) and takes this pair's action to be exploring."""
        if not self._is_in(families.WATKINS):
            return False
        if self.mistake is Mistake.TIE_CUTS_TRACES:
            first_best_action = int(_action_values(Q, state).argmax())
            return pair != Q.actions.pair(state, first_best_action)
        return Q.at(pair) < Q.best(state)

    def _clears_before_update(self, step: Transition, action_explores: bool) -> bool:
        """Return whether the traces are cleared before this step's error is shared out."""
        if self.mistake is Mistake.TRACES_CLEARED_EARLY and step.is_terminal:
            return True
        if self.mistake in (Mistake.CUT_LATE, Mistake.CUT_LATE_BY_UPDATED_VALUES, Mistake.TRACES_NEVER_CUT):
            return False
        return action_explores and self.variant.cuts_when_taken

    def _clears_after_update(
        self, V: Table, step: Transition, action_explores: bool, next_action_explores: bool
    ) -> bool:
        """Return whether the traces are cleared after this step's error has been shared out.

        The two flags say how the actions were judged before the update.
        """
        if next_action_explores and not self.variant.cuts_when_taken:
            return True
        match self.mistake:
            case Mistake.TRACES_CARRIED_OVER:
                return False
            case Mistake.TRACES_CARRIED_OVER_TIME_LIMIT:
                return step.is_terminal
            case Mistake.CUT_LATE:
                return step.is_last or action_explores
            case Mistake.CUT_LATE_BY_UPDATED_VALUES:
                return step.is_last or self._cuts_traces(V, step.state, step.pair)
            case _:
                return step.is_last

    # What the rules share.

    def _is_in(self, family: frozenset[str]) -> bool:
        return self.variant.spec.method.name in family

    def _entry_at(self, step: Transition, t: int) -> int:
        """Return the state that was visited at time t, or the pair if the method learns Q."""
        if self.variant.spec.method.estimates.are_per_action:
            return step.episode.pair(t)
        return step.episode.state(t)

    def _next_value(self, V: Table, step: Transition) -> float:
        """Return the value of the next state that the method bootstraps from, or 0 if it is terminal."""
        if step.is_terminal:
            return 0.0
        if self.mistake is Mistake.ARGMAX_FOR_MAX:
            return float(_action_values(V, step.next_state).argmax())
        if self.mistake is Mistake.TIES_NOT_SHARED:
            values = _action_values(V, step.next_state)
            sum_of_best = values[values == values.max()].sum()
            return float((1 - step.epsilon) * sum_of_best + step.epsilon * values.mean())

        if self._is_in(families.Q_LEARNING):
            return V.best_after(step)
        if self._is_in(families.EXPECTED_SARSA):
            return V.expected_after(step, step.epsilon)
        if self.variant.spec.method.estimates.are_per_action:
            return V.chosen_after(step)
        return V.after(step)


def _action_values(Q: Table, state: int) -> Floats:
    """Return Q(state, a) for each action a."""
    return Q.weights[Q.actions.pairs(state)]
