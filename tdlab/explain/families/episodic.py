"""Explainers for the methods that learn only when an episode is over."""

import math

import numpy as np

from tdlab.envs.world import Floats
from tdlab.explain import equations
from tdlab.explain.equations import Parts
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Equation, Role, Signal, Source, Term, Wording
from tdlab.explain.step import Step
from tdlab.learning.method import Settings
from tdlab.learning.records import Update, UpdateKind
from tdlab.methods.importance_sampling import WeightedReturns
from tdlab.words import plural

SMALLEST_COEFFICIENT = 1e-9  # Anything smaller is left over from rounding.


class EndOfEpisodeExplainer(Explainer):
    def first_waiting_time(self, step: Step) -> int:
        return 0 if step.goes_on else step.move.time + 1

    def who_learns(self, step: Step) -> Wording:
        visits = step.move.time + 1
        if step.goes_on and step.workspace.never_ends_from(step.move.landed):
            return Wording(
                "waits, but the end never comes",
                "It waits for an end that will never come, and never learns.",
            )
        if step.goes_on:
            sentence = f"No change yet: {plural(visits, 'visit')} must wait for the episode to end."
            return Wording("waits for the episode to end", sentence)
        if visits > len(step.workspace.runs.episode.rewards):
            return Wording(
                "skips this overlong episode", f"An episode of {visits:,} steps is too long to remember."
            )
        return self.who_learns_at_the_end(step)

    def who_learns_at_the_end(self, step: Step) -> Wording:
        return super().who_learns(step)


class MonteCarloExplainer(EndOfEpisodeExplainer):
    signal_name = "return G"
    signal_symbol = "G"
    target_symbol = "G"

    def who_learns_at_the_end(self, step: Step) -> Wording:
        if not len(step.rows):
            return Wording(
                "has no return to learn from",
                "The episode was cut short, so there is no return to learn from.",
            )
        if not step.changed_count:
            return super().who_learns_at_the_end(step)
        changed = step.describe_changed_states()
        sentence = f"The episode is over, so it {step.verb} {changed}."
        skipped = int((step.rows["kind"] == UpdateKind.SKIPPED).sum())
        if skipped and step.has_every_row:
            sentence += f" It skips {plural(skipped, 'repeat visit')}."
        return Wording(f"{step.verb} {changed} it visited", sentence, counts_states=True)

    def who_is_cut_off(self, step: Step, visits: str) -> Wording:
        if step.goes_on:
            return super().who_is_cut_off(step, visits)
        cause = "W, the product of the ratios ρ, is 0"
        if _is_weighted(step.settings):
            gist = (
                f"ignores the return of {visits}" if step.changed_count else "changes nothing: not π's path"
            )
            return Wording(gist, f"{cause}, so it ignores the return of {visits}.")
        return Wording(
            f"return counts as 0 for {visits}", f"{cause}, so the return counts as 0 for {visits}."
        )

    def signal(self, step: Step) -> Signal:
        """Return the returns so far while the episode goes on, and the targets once it is over."""
        if step.goes_on:
            was_visited = np.bincount(step.recent_entries(), minlength=len(step.before)) > 0
            returns = step.latest_by_state(_returns_so_far(step))
            return Signal("return so far", "G", returns, waiting=step.any_by_state(was_visited))

        targets = np.where(step.was_updated, step.workspace.values.targets, np.nan)
        by_state = np.where(step.updated_states, step.latest_by_state(targets), np.nan)
        if step.corrects and not _is_weighted(step.settings):
            return Signal("target W×G", "W×G", by_state)
        return Signal(self.signal_name, self.signal_symbol, by_state)

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return G = R + γ × next G, and then the update, unless the visit was skipped."""
        G = Term(self.target_symbol, _return_at(step, update.time), Role.RESULT)
        reward = step.reward_term(update.time)
        return_equation = Equation(G, (reward, "+", step.gamma, "×", *self.rest_of_return(step, update)))
        if update.kind == UpdateKind.SKIPPED:
            return (return_equation,)

        name = step.names.entry(update.entry)
        if math.isnan(update.ratio) or _is_weighted(step.settings):
            return return_equation, self.update_equation(update, name, step.settings)
        alpha = equations.alpha_term(update, step.settings)
        W = Term("W", update.ratio, Role.FACTOR)
        return return_equation, equations.toward_target(update, name, (alpha,), W, "×", G)

    def update_equation(self, update: Update, name: str, settings: Settings) -> Equation:
        if update.kind == UpdateKind.SHARED:
            return super().update_equation(update, name, settings)
        step_size = equations.alpha_term(update, settings)
        target_symbol = self.target_symbol
        was_corrected = not math.isnan(update.ratio)
        if was_corrected and _is_weighted(settings):
            step_size = Term("W/C", update.alpha, Role.FACTOR)
        elif was_corrected:
            target_symbol = "W×G"
        return equations.toward_target(
            update, name, (step_size,), Term(target_symbol, update.target, Role.RESULT)
        )

    def rest_of_return(self, step: Step, update: Update) -> Parts:
        """Return the part of the visit's return that follows its first reward, before discounting."""
        if update.time == step.move.time:
            return (Term("G(end)", 0.0, Role.RESULT),)
        return (Term("next G", _return_at(step, update.time + 1), Role.RESULT),)


class LambdaReturnExplainer(MonteCarloExplainer):
    signal_name = "λ-return Gλ"
    signal_symbol = "Gλ"
    target_symbol = "Gλ"

    def rest_of_return(self, step: Step, update: Update) -> Parts:
        """Return ((1-λ) × V(next) + λ × next Gλ), or for the last visit, the estimate that follows it."""
        if update.time == step.move.time:
            return (step.bootstrap_term(update),)
        next_state = step.workspace.runs.episode.state(update.time + 1)
        next_value = Term(step.names.entry(next_state), float(step.before[next_state]), Role.BOOTSTRAP)
        next_return = Term("next Gλ", _return_at(step, update.time + 1), Role.RESULT)
        lam = Term("λ", float(step.settings["lambda"]), Role.PARAMETER)
        one_minus_lam = Term("(1-λ)", 1 - lam.number, Role.PARAMETER)
        return "(", one_minus_lam, "×", next_value, "+", lam, "×", next_return, ")"

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        if update.time == step.move.time:
            return super().sources(step, update)
        return (Source(step.workspace.runs.episode.state(update.time + 1)),)


class BatchExplainer(EndOfEpisodeExplainer):
    def who_learns_at_the_end(self, step: Step) -> Wording:
        if not step.changed_count:
            return super().who_learns_at_the_end(step)
        changed = step.describe_changed_states()
        episodes = plural(step.move.episode, "episode")
        return Wording(
            f"solves again: {step.verb} {changed}",
            f"It solves again from the {episodes} so far, which {step.verb} {changed}.",
            counts_states=True,
        )

    def shares(self, step: Step, times: range) -> Floats:
        return np.full(len(times), 1.0 if len(step.rows) else 0.0)

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return new V = mean R + mean γ V(next), with the means over all of the state's visits so far."""
        state = update.entry
        visits = int(step.workspace.values.counts[state])
        mean_reward = Term("mean R", float(step.memory.rows[state, -1]) / visits, Role.REWARD)
        successors = _discounted_successor_counts(step, state)
        was_reached = successors != 0
        total = float(successors[was_reached] @ step.after[was_reached])
        mean_next_value = Term("mean γ V(next)", total / visits, Role.BOOTSTRAP)
        new_value = equations.new_value_term(update, step.names.entry(state))
        return (Equation(new_value, (mean_reward, "+", mean_next_value)),)

    def update_equation(self, update: Update, name: str, settings: Settings) -> Equation:
        return equations.plain_change(update, name)

    def sources(self, step: Step, update: Update) -> tuple[Source, ...]:
        successors = np.flatnonzero(_discounted_successor_counts(step, update.entry) > SMALLEST_COEFFICIENT)
        return tuple(Source(state) for state in successors.tolist())


def _is_weighted(settings: Settings) -> bool:
    """Return whether these settings ask for weighted importance sampling."""
    return settings.get("ratio") == "weighted"


def _return_at(step: Step, time: int) -> float:
    """Return the G that the rule worked out for this time of the episode that has just ended."""
    returns = step.memory.G if isinstance(step.memory, WeightedReturns) else step.memory
    return float(returns[time])


def _returns_so_far(step: Step) -> Floats:
    """Return, for each entry, the rewards so far since the visit that will be used last. Others get NaN."""
    moves = step.recent_moves()
    returns = moves.rewards.copy()
    span = 1
    discount = step.gamma.number
    while span < len(returns):  # Each pass doubles the number of rewards that each return covers.
        returns[:-span] += discount * returns[span:]
        span *= 2
        discount *= discount

    entries = step.recent_entries()
    by_entry = np.full(len(step.before), np.nan)
    if step.settings.get("visit") != "first":
        by_entry[entries] = returns  # Where an entry is repeated, its last visit is the one that stays.
    elif moves.first_time == 0:  # Otherwise a first visit may be too far back to add up.
        by_entry[entries[::-1]] = returns[::-1]
    return by_entry


def _discounted_successor_counts(step: Step, state: int) -> Floats:
    """Return γ × how often this state has led to each state, from its row of batch TD's equations."""
    counts: Floats = -step.memory.rows[state, :-1]
    counts[state] += step.workspace.values.counts[state]
    return counts
