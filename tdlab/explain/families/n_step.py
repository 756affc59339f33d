"""Explainers for the methods that wait for n rewards."""

import numpy as np

from tdlab.explain.equations import Parts
from tdlab.explain.explainer import BootstrapsFromNextAction, Explainer
from tdlab.explain.explanation import Equation, Role, Signal, Term, Wording
from tdlab.explain.step import Step
from tdlab.learning.records import Update
from tdlab.words import plural

MAX_REWARDS_LISTED = 4  # More rewards than this are shown as their total.


class NStepExplainer(Explainer):
    signal_name = "n-step return G"
    signal_symbol = "G"
    target_symbol = "G"

    def first_waiting_time(self, step: Step) -> int:
        return int(step.memory.earliest[0])

    def who_learns(self, step: Step) -> Wording:
        rewards_seen = step.move.time + 1
        n = step.settings["n"]
        update_count = len(step.rows)
        if update_count == 0:
            return Wording(
                f"waits: has {rewards_seen} of {n} rewards",
                f"No change yet: it needs {n} rewards, and has {rewards_seen}.",
            )
        if update_count > 1:
            changed = step.describe_changed_states()
            return Wording(
                f"catches up: {step.verb} {changed}",
                f"The {update_count} visits that were waiting are updated now, which {step.verb} {changed}.",
                counts_states=True,
            )
        name = step.names.entry(int(step.rows[0]["entry"]))
        age = plural(rewards_seen - int(step.rows[0]["time"]), "step")
        return Wording(
            f"{step.verb} {name}, {age} back", f"It {step.verb} only {name}, for the visit {age} back."
        )

    def signal(self, step: Step) -> Signal:
        """Return the n-step returns that this step completed, and mark the states that still wait."""
        workspace = step.workspace
        is_waiting = np.zeros(len(step.before), np.bool_)
        is_waiting[step.recent_entries(step.move.time + 1 - self.first_waiting_time(step))] = True

        returns = np.where(step.was_updated, workspace.values.targets, np.nan)
        largest_returns = workspace.by_state(np.nan_to_num(returns, nan=-np.inf))
        updated = step.updated_states
        values = np.where(updated, workspace.nan_if_diverged(largest_returns), np.nan)
        return Signal(
            self.signal_name, self.signal_symbol, values, waiting=step.any_by_state(is_waiting) & ~updated
        )

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return G = R1 + γ × R2 + … + γ^n × V, and then the update."""
        gamma = step.gamma.number
        count = step.move.time + 1 - update.time
        rewards = [step.reward_term(update.time + k, f"R{k + 1}") for k in range(count)]
        if count > MAX_REWARDS_LISTED:
            total = sum(gamma**k * reward.number for k, reward in enumerate(rewards))
            symbol = f"{count} rewards, discounted" if gamma < 1 else f"{count} rewards"
            rewards = [Term(symbol, total, Role.REWARD)]

        parts: list[Term | str] = []
        for k, reward in enumerate(rewards):
            parts += [*_discounted(reward, gamma, k), "+"]
        parts += _discounted(step.bootstrap_term(update), gamma, count)
        n_step_return = Equation(Term("G", update.target, Role.RESULT), tuple(parts))
        return n_step_return, self.update_equation(update, step.names.entry(update.entry), step.settings)


class NStepSarsaExplainer(BootstrapsFromNextAction, NStepExplainer):
    pass


def _discounted(term: Term, gamma: float, power: int) -> Parts:
    """Return γ^power × term, without the factor where it is 1."""
    if power == 0 or gamma == 1:
        return (term,)
    symbol = "γ" if power == 1 else f"γ^{power}"
    return Term(symbol, gamma**power, Role.PARAMETER), "×", term
