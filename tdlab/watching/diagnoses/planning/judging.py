"""Comparing a planning program's results with the exact answer, and with what the usual mistakes give."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

import numpy as np

from tdlab import exact
from tdlab.envs.world import Floats, Ints, World
from tdlab.exact.optimal import optimal_policy
from tdlab.watching.diagnoses.planning.backups import Backup, Outcomes, mistakes_in
from tdlab.watching.diagnoses.planning.reading import Results
from tdlab.watching.findings import Finding
from tdlab.words import plural

USUAL_GAMMAS = (1.0, 0.99, 0.95, 0.9, 0.8, 0.5, 0.999, 0.98)
USUAL_THRESHOLD = 1e-4
LARGEST_UNNAMED_THRESHOLD = 1e-3
ROUNDING = 1e-6  # This share of a value allows for float32.
MAX_SWEEPS = 30
MAX_STATES_SWEPT = 3000  # This bounds the work of imitating a program that stops early.
HUGE = 1e12


class PlanningVerdict(NamedTuple):
    agrees: bool  # If this is false and there are no findings, then `summary` says why tdlab cannot tell.
    summary: str  # These sentences say what was compared with what, and how close it was.
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class Judge:
    world: World
    outcomes: Outcomes
    results: Results

    def verdict(self) -> PlanningVerdict:
        """Return the first verdict that there is evidence for. Any right answer outweighs working values."""
        return next(self._verdicts())

    def _verdicts(self) -> Iterator[PlanningVerdict]:
        values = self.results.values
        for (name, v), backup in product(values, self._backups):
            if self._is_solution(v, backup) and self._is_wanted(backup):
                yield self._wrong_policy(v, backup) or PlanningVerdict(True, self._compare(name, v, backup))
        suspects = [(name, v) for name, v in values if not self._is_baseline(v)]
        for find in (self._wrong_backup, self._early_stop, self._unfinished):
            for (name, v), backup in product(suspects, self._backups):
                if finding := find(v, backup):
                    yield PlanningVerdict(False, self._compare(name, v, backup), (finding,))
        if not suspects and self._optimal_policy_in_words:
            yield PlanningVerdict(True, self._optimal_policy_in_words)
        if not values:
            yield PlanningVerdict(False, "No values were found, and no policy that is optimal.")
        summary = self._compare(*values[0], self._backups[0])
        yield PlanningVerdict(False, f"{summary} No usual mistake gives its numbers, and it may mean others.")

    @cached_property
    def _states(self) -> Ints:
        """The states that are compared. Those that are terminal or cannot be reached may hold anything."""
        return np.flatnonzero(self.world.nonterminal)

    @cached_property
    def _threshold(self) -> float:
        small_constants = [number for number in self.results.constants if number <= LARGEST_UNNAMED_THRESHOLD]
        return max(self.results.thresholds or [*small_constants, USUAL_THRESHOLD])

    def _mentions(self, pattern: str) -> bool:
        return any(re.search(pattern, name) for name in self.results.names)

    @cached_property
    def _seeks_optimum(self) -> bool:
        return self._mentions(r"(value|policy)_?iter|improve")

    @cached_property
    def _backups(self) -> list[Backup]:
        """The right backups for each problem that the program may be solving, the likeliest first."""
        results = self.results
        undeclared = [*USUAL_GAMMAS, *(number for number in results.constants if number >= 0.5)]
        action_count = self.outcomes.reward.shape[1]
        uniform = np.full(self.outcomes.reward.shape[:2], 1 / action_count)
        policies = [None, *(policy for _, policy in results.policies), uniform]
        if self._mentions("eval") and not self._seeks_optimum:
            policies = [*policies[1:], None]
        gammas = dict.fromkeys(results.gammas or undeclared)
        return [Backup(self.outcomes, gamma, policy) for policy in policies for gamma in gammas]

    @cached_property
    def _optimal_policy_in_words(self) -> str | None:
        """A sentence that names one of the program's policies as optimal, if any is."""
        for backup in self._backups:
            if backup.policy is None and self.results.policies:
                truth = self._exact(backup)
                for name, policy in self.results.policies:
                    if self._shortfall(policy, truth, backup) <= self._threshold:
                        return f"`{name}` is an optimal policy for γ = {backup.gamma:g}."
        return None

    def _is_baseline(self, values: Floats) -> bool:
        """Return whether these are the right values of a random policy that the program means to evaluate."""
        random = [backup for backup in self._backups if backup.policy is not None and backup.policy.max() < 1]
        # It may have been evaluated with a function's default γ, which no variable holds any longer.
        random += [replace(random[-1], gamma=number) for number in self.results.constants if number >= 0.5]
        return self._mentions("eval") and any(self._is_solution(values, backup) for backup in random)

    def _is_wanted(self, backup: Backup) -> bool:
        """Return whether solving this problem is success. Evaluating is not, if the aim is the optimum."""
        if backup.policy is None or not self._seeks_optimum:
            return True
        is_random = bool(backup.policy.max() < 1)
        has_only_evaluated = is_random and self._mentions("eval") and len(self.results.policies) <= 1
        return has_only_evaluated and len({v.tobytes() for _, v in self.results.values}) == 1

    def _residual(self, values: Floats, backup: Backup) -> float:
        with np.errstate(all="ignore"):
            return float(np.abs(backup(values) - values)[self._states].max())

    def _tolerance(self, values: Floats) -> float:
        return 2 * self._threshold + ROUNDING * float(np.abs(values[self._states]).max())

    def _is_solution(self, values: Floats, backup: Backup) -> bool:
        """Return whether another sweep would change no value by more than the stopping threshold allows."""
        return self._residual(values, backup) <= self._tolerance(values) < np.inf

    def _exact(self, backup: Backup) -> Floats:
        world = self.world
        if backup.policy is None:
            return exact.evaluate(world, optimal_policy(world, backup.gamma), backup.gamma)
        return exact.evaluate(world, backup.policy[world.state_of, world.action_of], backup.gamma)

    def _compare(self, name: str, values: Floats, backup: Backup) -> str:
        if not self._is_wanted(backup):
            backup = replace(backup, policy=None)
        truth = self._exact(backup)
        starts = np.flatnonzero(self.world.start)
        found, right = (self.world.start[starts] @ each[starts] for each in (values, truth))
        error = np.abs(values - truth)[self._states].max()
        problem = "the optimal values" if backup.policy is None else "the exact values of the policy"
        if np.isnan(error):
            return (
                f"`{name}` cannot be compared with {problem}, which are not finite for γ = {backup.gamma:g}."
            )
        return (
            f"`{name}` differs by at most {error:.2g} from {problem} for γ = {backup.gamma:g}. "
            f"At the start it has {found:.4g}, and the exact value is {right:.4g}."
        )

    def _shortfall(self, policy: Floats, values: Floats, backup: Backup) -> float:
        """Return the most that the policy loses in any state, against acting greedily on these values."""
        q = backup.action_values(values)
        return float((q.max(axis=1) - (policy * q).sum(axis=1))[self._states].max())

    def _wrong_policy(self, values: Floats, backup: Backup) -> PlanningVerdict | None:
        """Return a verdict if the values are optimal, but no policy that was made from them is."""
        made = [
            (name, policy)
            for name, policy in self.results.policies
            if policy.max() == 1 and not re.search("rand|init|old|base|always|fixed|hand", name.lower())
        ]
        limit = 10 * self._tolerance(values)
        if backup.policy is not None or not made:
            return None
        if any(self._shortfall(policy, values, backup) <= limit for _, policy in made):
            return None
        message = (
            f"The values are optimal, but `{made[0][0]}` is not greedy for them. In each state, take the "
            "action with the highest Σ p (r + γ V(s′))."
        )
        finding = Finding("error" if self._seeks_optimum else "warning", "policy-not-greedy", message)
        return PlanningVerdict(False, f"Its values are optimal for γ = {backup.gamma:g}.", (finding,))

    def _wrong_backup(self, values: Floats, backup: Backup) -> Finding | None:
        """Return the mistake of which these values are the fixed point, if it is far from the right one's."""
        for mistake in mistakes_in(backup):
            is_clear = self._residual(values, mistake.backup) < self._residual(values, backup) / 10
            if (
                is_clear
                and self._is_solution(values, mistake.backup)
                and not self._is_solution(values, backup)
            ):
                return Finding("error", mistake.kind, mistake.message)
        return None

    def _early_stop(self, values: Floats, backup: Backup) -> Finding | None:
        """Return why the program stopped, if its values are exactly those of one of the first sweeps."""
        if not self.results.gammas or self._is_solution(values, backup):
            return None
        limit = min(MAX_SWEEPS, MAX_STATES_SWEPT // len(values))
        for in_place in (False, True):
            for count, (swept, change) in enumerate(islice(backup.sweeps(in_place), limit), start=1):
                if np.allclose(swept[self._states], values[self._states], rtol=ROUNDING, atol=0):
                    return self._why_it_stopped(count, change)
        return None

    def _why_it_stopped(self, count: int, change: Floats) -> Finding:
        seen = (
            f"It stops after {plural(count, 'sweep')}, while values still change by {abs(change).max():.2g}."
        )
        causes = []
        if min(change.max(), -change.min()) < self._threshold:
            causes.append("takes the absolute value of each change")
        if abs(change[-1]) < self._threshold:
            causes.append("is the largest change over all states, not the last state's")
        if count == 1:
            causes.append("compares with a copy of the old values, and ends the loop only when it is small")
        if not (causes and self.results.thresholds):
            return Finding("warning", "stops-early", f"{seen} Sweep until the largest change is tiny.")
        return Finding("error", "stops-early", f"{seen} Check that delta {'; that it '.join(causes)}.")

    def _unfinished(self, values: Floats, backup: Backup) -> Finding | None:
        if not np.all(np.abs(values[self._states]) < HUGE):
            message = (
                "Its values overflow. Check that each outcome is weighted by its probability, that the sum "
                "starts from 0 for each action, and that the actions' values are not added together."
            )
            return Finding("error", "overflow", message)
        if self._is_solution(values, backup) and not self._optimal_policy_in_words:
            message = (
                "It ends with the values of a policy that can still be improved. Go on evaluating and "
                "improving until no state's action changes, and compare with a copy of the old policy."
            )
            return Finding("error", "policy-not-optimal", message)
        return None
