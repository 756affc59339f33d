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
from tdlab.watching.diagnoses.planning.text import SMALLEST_GAMMA, Text
from tdlab.watching.findings import Finding
from tdlab.watching.wording import short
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
    text: Text

    def verdict(self) -> PlanningVerdict:
        """Return the first verdict that there is evidence for."""
        return next(self._verdicts())

    def _verdicts(self) -> Iterator[PlanningVerdict]:
        values = self.results.values
        right = [
            (name, v, backup)
            for (name, v), backup in product(values, self._backups)
            if self._is_solution(v, backup) and self._is_wanted(backup)
        ]
        suspects = [(name, v) for name, v in values if not self._is_baseline(name, v)]
        finders = [self._other_gamma, self._wrong_backup, self._early_stop, self._unfinished]
        if self._mentions("eval"):  # The random policy's values are then not a mean that was meant as a max.
            finders = [self._other_gamma, self._unfinished, self._wrong_backup, self._early_stop]
        if right:  # Working values may then hold anything, but every other result must be right too.
            right_names = {name for name, _, _ in right}  # Several functions may each have a `V`.
            suspects = [
                (name, v)
                for name, v in suspects
                if name not in right_names and self._is_doubtful_result(name, v)
            ]
            finders.remove(self._early_stop)  # It may be showing the first sweeps on purpose.

        for find in finders:
            for (name, v), backup in product(suspects, self._backups):
                if finding := find(name, v, backup):
                    yield PlanningVerdict(False, self._compare(name, v, backup), (finding,))
        for name in self.results.all_zero:
            if name not in dict(values) and self._comes_with_policy(name):
                summary = (
                    f"`{name}` is 0 in every state, so check that evaluation adds up each outcome's reward."
                )
                yield PlanningVerdict(False, summary, (self._not_final(name),))
        if suspects:
            yield self._cannot_tell(*suspects[0])
        for name, v, backup in right:
            yield self._wrong_policy(v, backup) or PlanningVerdict(True, self._compare(name, v, backup))
        if self._optimal_policy_in_words:
            yield PlanningVerdict(True, self._optimal_policy_in_words)
        if values:
            yield self._cannot_tell(*values[0])
        yield PlanningVerdict(False, "No values were found, and no policy that is optimal.")

    def _cannot_tell(self, name: str, values: Floats) -> PlanningVerdict:
        summary = self._compare(name, values, self._backups[0])
        doubt = (
            "No usual mistake gives these numbers. They may be right for other rewards or a finite horizon."
        )
        return PlanningVerdict(False, f"{summary} {doubt}")

    def _is_doubtful_result(self, name: str, values: Floats) -> bool:
        """Return whether a function returned these state values, and they solve none of its problems."""
        if name in self.results.action_values or not any(name in names for names in self.text.returned):
            return False
        # An earlier call may have had a γ, or a policy, that no variable holds any longer.
        gammas = {*self._gammas, *self._earlier_gammas, *self.text.global_defaults}
        backups = [replace(backup, gamma=gamma) for backup, gamma in product(self._backups, gammas)]
        if self._comes_with_policy(name):
            backups = list(filter(self._is_wanted, backups))
        else:
            backups += [self._nearest_policy(values, gamma) for gamma in gammas]
        return not any(self._is_solution(values, backup) for backup in backups)

    def _nearest_policy(self, values: Floats, gamma: float) -> Backup:
        """Return the backup of the deterministic policy that comes nearest to having these values."""
        q = Backup(self.outcomes, gamma).action_values(values)
        actions = np.abs(q - values[:, None]).argmin(axis=1)
        return Backup(self.outcomes, gamma, np.eye(q.shape[1])[actions])

    def _comes_with_policy(self, name: str) -> bool:
        """Return whether one call returned both this variable and a deterministic policy."""
        policies = {policy_name for policy_name, policy in self.results.policies if policy.max() == 1}
        return any(name in names and not policies.isdisjoint(names) for names in self.text.returned)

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
    def _declared_gammas(self) -> list[float]:
        gammas = [*self.results.gammas, *self.text.global_gammas]
        return [gamma for gamma in gammas if gamma not in self.text.stray_gammas]

    @cached_property
    def _gammas(self) -> list[float]:
        """The declared values of γ, or the likely ones if there are none."""
        constants = [number for number in self.results.constants if number >= SMALLEST_GAMMA]
        return list(dict.fromkeys(self._declared_gammas or [*self.results.gammas, *USUAL_GAMMAS, *constants]))

    @cached_property
    def _earlier_gammas(self) -> list[float]:
        numbers = {*self.results.constants, *self.text.chosen_numbers} - set(self.text.stray_gammas)
        return [number for number in numbers if number >= SMALLEST_GAMMA]

    @cached_property
    def _backups(self) -> list[Backup]:
        """The right backups for each problem that the program may be solving, the likeliest first."""
        results = self.results
        action_count = self.outcomes.reward.shape[1]
        uniform = np.full(self.outcomes.reward.shape[:2], 1 / action_count)
        policies = [None, *(policy for _, policy in results.policies), uniform]
        if self._mentions("eval") and not self._seeks_optimum:
            policies = [*policies[1:], None]
        return [Backup(self.outcomes, gamma, policy) for policy in policies for gamma in self._gammas]

    @cached_property
    def _optimal_policy_in_words(self) -> str | None:
        """A sentence that names one of the program's policies as optimal, if any is."""
        for backup in self._backups:
            if backup.policy is None and self.results.policies:
                truth = self._exact(backup)
                for name, policy in self.results.policies:
                    if self._shortfall(policy, truth, backup) <= self._threshold:
                        return f"`{name}` is an optimal policy for γ {short(backup.gamma)}."
        return None

    def _is_baseline(self, name: str, values: Floats) -> bool:
        """Return whether these are the right values of a random policy that the program means to evaluate."""
        random = [backup for backup in self._backups if backup.policy is not None and backup.policy.max() < 1]
        # It may have been evaluated with a function's default γ, which no variable holds any longer.
        gammas = [*self._earlier_gammas, *(self.text.stray_gammas if self._seeks_optimum else ())]
        random += [replace(random[-1], gamma=gamma) for gamma in gammas]
        is_evaluation = self._mentions("eval") and not self._comes_with_policy(name)
        return is_evaluation and any(self._is_solution(values, backup) for backup in random)

    def _is_wanted(self, backup: Backup) -> bool:
        """Return whether solving this problem is success. Evaluating is not, if the aim is the optimum."""
        if backup.policy is None or not self._seeks_optimum:
            return True
        is_random = bool(backup.policy.max() < 1)
        has_only_evaluated = is_random and self._mentions("eval") and len(self.results.policies) <= 1
        values = self.results.values
        is_one_result = len({v.tobytes() for _, v in values}) == 1
        return has_only_evaluated and is_one_result and not self._comes_with_policy(values[0][0])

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
        found, right = (float(self.world.start[starts] @ each[starts]) for each in (values, truth))
        error = np.abs(values - truth)[self._states].max()
        problem = "the optimal values" if backup.policy is None else "the exact values of the policy"
        if np.isnan(error):
            return (
                f"`{name}` cannot be compared with {problem}, which are not finite for γ "
                f"{short(backup.gamma)}."
            )
        return (
            f"`{name}` differs by at most {short(error, 2)} from {problem} for γ {short(backup.gamma)}. "
            f"At the start it has {short(found)}, and the exact value is {short(right)}."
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
        return PlanningVerdict(False, f"Its values are optimal for γ {short(backup.gamma)}.", (finding,))

    def _other_gamma(self, name: str, values: Floats, backup: Backup) -> Finding | None:
        for gamma, line in self.text.stray_gammas.items():
            if self._explains(replace(backup, gamma=gamma), values, backup):
                message = (
                    f"`{name}` was worked out with γ {short(gamma)}, but the program declares "
                    f"{short(backup.gamma)}. Pass γ to every function that uses it, so that no default or "
                    "constant takes its place."
                )
                return Finding("error", "other-gamma", message, line=line)
        return None

    def _explains(self, wrong: Backup, values: Floats, right: Backup) -> bool:
        """Return whether the values are the fixed point of a wrong backup, and far from the right one's."""
        is_clear = self._residual(values, wrong) < self._residual(values, right) / 10
        return is_clear and self._is_solution(values, wrong) and not self._is_solution(values, right)

    def _wrong_backup(self, name: str, values: Floats, backup: Backup) -> Finding | None:
        for mistake in mistakes_in(backup):
            if self._explains(mistake.backup, values, backup):
                return Finding("error", mistake.kind, mistake.message)
        return None

    def _early_stop(self, name: str, values: Floats, backup: Backup) -> Finding | None:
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
            f"It stops after {plural(count, 'sweep')}, while values still change by "
            f"{short(abs(change).max(), 2)}."
        )
        causes = []
        if min(change.max(), -change.min()) < self._threshold:
            causes.append("takes the absolute value of each change")
        if abs(change[-1]) < self._threshold:
            causes.append("uses the largest change over all states, not the last state's")
        if count == 1:
            causes.append("compares with a copy of the old values, and ends the loop only when it is small")
        if not (causes and self.results.thresholds):
            return Finding("warning", "stops-early", f"{seen} Sweep until the largest change is tiny.")
        return Finding(
            "error", "stops-early", f"{seen} Check that the test for stopping {'; that it '.join(causes)}."
        )

    def _unfinished(self, name: str, values: Floats, backup: Backup) -> Finding | None:
        if not np.all(np.abs(values[self._states]) < HUGE):
            message = (
                f"`{name}` overflows. Check that each outcome is weighted by its probability, that each sum "
                "starts from 0, and that the actions' values are weighted by the policy, or only the "
                "largest is kept."
            )
            return Finding("error", "overflow", message)
        is_final = self._comes_with_policy(name) or not self._optimal_policy_in_words
        return self._not_final(name) if is_final and self._is_solution(values, backup) else None

    def _not_final(self, name: str) -> Finding:
        """Return what is wrong with a program that ends with the values of a policy that is not optimal."""
        if self._optimal_policy_in_words:
            message = (
                f"The policy is optimal, but `{name}`, which is returned with it, does not hold its values. "
                "Return the result of the last evaluation, and stop only when the policy equals a copy of "
                "the old one."
            )
            return Finding("error", "stale-values", message)
        message = (
            "It ends with a policy that can still be improved. In each state, take the action with the "
            "highest Σ p (r + γ V(s′)). Compare with a copy of the old policy, and go on evaluating and "
            "improving until no action changes."
        )
        return Finding("error", "policy-not-optimal", message)
