"""The expressions in a lesson, which read numbers from the running lab, as in `{V(1, 'A')}`."""

import ast
import math
import re
from collections.abc import Callable, Sequence
from inspect import cleandoc, signature

lazy from simpleeval import InvalidExpression, SimpleEval

from tdlab.errors import InputError, quote, unknown
from tdlab.lab.greedy import greedy_route, policy_value
from tdlab.lab.held_episode import HeldEpisode
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.on_policy import best_epsilon_greedy_q
from tdlab.lab.searching import held_episode
from tdlab.lab.setup import Setup
from tdlab.lessons.typesetting import typeset
lazy from tdlab.experiments.comparison import Comparison
lazy from tdlab.experiments.result import Result

type State = int | str  # A lesson gives a state by its number or its name.

MAX_EXPRESSION_LENGTH = 10_000
MAX_EXPRESSION_DEPTH = 200
MAX_EXACT_INTEGER = 1e15  # A larger result is shown as a float.
# Braces after _ or ^ hold an index, as in R_{t+1}, unless they call a function.
PLACEHOLDER = re.compile(r"(?:(?<![_^])|(?=\{[^{}]*\())\{([^{}]*)\}")


class Facts:
    """The functions that a lesson's expressions may call. A `panel` is a learner's number, counting from 1.

    The docstring of each public method is also its row in docs/lessons.md, so it must be a single line.
    """

    def __init__(self, lab: Lab, comparison: Comparison | None = None) -> None:
        self._lab = lab
        self._comparison = comparison

    def V(self, panel: int, state: State) -> float:
        """Return the panel's estimate of V(state), which is max Q if it learns Q."""
        return float(self._learner(panel).values[self._state(state)])

    def Q(self, panel: int, state: State, action: str) -> float:
        """Return the panel's estimate of Q(state, action)."""
        return float(self._learner(panel).q[self._pair(state, action)])

    def epsilon_greedy_Q(self, panel: int, state: State, action: str) -> float:
        """Return the exact action value under the best ε-greedy policy, with the panel's ε."""
        learner = self._learner(panel)
        if not (learner.method.estimates.are_per_action and self._lab.world.has_model):
            raise InputError("epsilon_greedy_Q needs a method that learns Q, in a world with a table.")
        action_values = best_epsilon_greedy_q(learner.task, learner.epsilon)
        return float(action_values[self._pair(state, action)])

    def true(self, state: State) -> float:
        """Return the exact value of the state, for the first panel's task."""
        return float(self._lab.true_values[self._state(state)])

    def rms(self, panel: int) -> float:
        """Return the RMS error of the panel's estimates."""
        return self._learner(panel).rms

    def first_rms(self, panel: int) -> float:
        """Return the RMS error of the panel's first estimates, before any learning."""
        learner = self._learner(panel)
        learner_at_start = Learner(learner.setup, panel - 1, learner.engine)
        return learner_at_start.rms

    def target(self, panel: int, state: State) -> float:
        """Return the target of the state's latest update, which for MC is the return."""
        return float(self._learner(panel).targets[self._state(state)])

    def delta(self, panel: int, state: State) -> float:
        """Return the error δ of the state's latest update."""
        return float(self._learner(panel).errors[self._state(state)])

    def trace(self, panel: int, state: State) -> float:
        """Return the state's eligibility trace."""
        return float(self._learner(panel).traces[self._state(state)])

    def ratio(self, state: State, action: str) -> float:
        """Return the importance-sampling ratio ρ of the action, given a behaviour policy."""
        return float(self._lab.now.task().ratios[self._pair(state, action)])

    def w(self, panel: int, feature: int) -> float:
        """Return the weight of a feature, counting the features from 1."""
        weights = self._learner(panel).weights
        if weights is None or not 1 <= feature <= len(weights):
            raise InputError(f"Panel {panel} has no weight {feature}.")
        return float(weights[feature - 1])

    def best_error(self, panel: int) -> float:
        """Return the RMS error of the best fit that the panel's features allow."""
        learner = self._learner(panel)
        best_fit = learner.best_fit
        return learner.error_of(best_fit.values) if best_fit else math.nan

    def settled_error(self, panel: int) -> float:
        """Return the RMS error at the fixed point to which the panel's method converges, if it does."""
        learner = self._learner(panel)
        fixed_point = learner.fixed_point
        if fixed_point and fixed_point.stable:
            return learner.error_of(fixed_point.values)
        return math.nan

    def visits(self, state: State) -> int:
        """Return how many times the first panel's agent has left the state."""
        return int(self._learner(1).visits[self._state(state)])

    def updates(self, panel: int, state: State) -> int:
        """Return how many times the state has been updated, which is the n of α = 1/n."""
        return self._learner(panel).updates_of(self._state(state))

    def setting(self, panel: int, name: str) -> float:
        """Return the value of one of the panel's parameters, such as 'alpha'."""
        return float(self._learner(panel).spec.settings[name])

    def gamma(self) -> float:
        """Return the discount γ."""
        return self._lab.now.gamma

    def steps(self) -> int:
        """Return the number of transitions so far."""
        return self._lab.steps

    def episodes(self, panel: int = 1) -> int:
        """Return the number of episodes that the panel has finished."""
        return self._learner(panel).episodes

    def reward(self) -> float:
        """Return the first panel's latest reward."""
        return self._learner(1).explain().visits[-1].reward

    def diverged(self, panel: int) -> bool:
        """Return whether the panel's estimates have diverged."""
        return self._learner(panel).diverged

    def route(self, panel: int) -> float:
        """Return the number of steps in which the panel's greedy policy reaches an end, if it does."""
        route = greedy_route(self._learner(panel))
        return len(route.pairs) if route.ending == "ends" else math.nan

    def greedy(self, panel: int) -> float:
        """Return the exact value of the panel's greedy policy, from the start."""
        learner = self._learner(panel)
        return policy_value(learner.task, learner.greedy)

    def improvements(self, panel: int) -> int:
        """Return how many times policy iteration has improved the policy."""
        return int(self._learner(panel).explain().figures.get("improvements", 0))

    def target_bias(self, panel: int, state: State, lam: float) -> float:
        """Return the bias of the λ-return under the panel's V. λ = 0 gives TD(0)'s target, and 1 MC's."""
        mean, _variance = self._target_moments(panel, state, lam)
        return mean - self.true(state)

    def target_variance(self, panel: int, state: State, lam: float) -> float:
        """Return the variance of the λ-return under the panel's V."""
        _mean, variance = self._target_moments(panel, state, lam)
        return variance

    def weight(self, panel: int, n: int) -> float:
        """Return the weight of the n-step return in the λ-return from the start of this episode."""
        return float(self._episode(panel).weights(0)[n - 1])

    def lambda_return(self, panel: int) -> float:
        """Return the λ-return from the start of this episode."""
        return self._episode(panel).lambda_return(0)

    def forward(self, panel: int, state: State) -> float:
        """Return the forward view's total for the state, Σ (Gλ − V), over this episode."""
        episode = self._episode(panel)
        return episode.forward_total(self._entry(panel, state))

    def backward(self, panel: int, state: State) -> float:
        """Return the backward view's total for the state, Σ δ z, over this episode."""
        episode = self._episode(panel)
        return float(episode.credits(self._entry(panel, state)).sum())

    def runs(self) -> int:
        """Return the number of runs in the page's `compare`."""
        return self._result(1).runs

    def mean(self, panel: int) -> float:
        """Return the mean of the highlighted state's final estimate, over the runs of `compare`."""
        return self._result(panel).mean

    def bias(self, panel: int) -> float:
        """Return the bias of the highlighted state's final estimate, over the runs of `compare`."""
        return self._result(panel).bias

    def variance(self, panel: int) -> float:
        """Return the variance of the highlighted state's final estimate, over the runs of `compare`."""
        return self._result(panel).variance

    def mse(self, panel: int) -> float:
        """Return the mean squared error of the highlighted state's final estimate, in `compare`."""
        return self._result(panel).mse

    def standard_error(self, panel: int) -> float:
        """Return the standard error of `mean(panel)`, which is also that of `bias(panel)`."""
        return self._result(panel).bias_standard_error

    def final_rms(self, panel: int) -> float:
        """Return the RMS error at the end, averaged over the runs of `compare`."""
        return float(self._result(panel).rms[-1])

    def rms_after(self, panel: int, episodes: int) -> float:
        """Return the RMS error after this many episodes, averaged over the runs of `compare`."""
        return float(self._result(panel).rms[episodes - 1])

    def mean_rms(self, panel: int) -> float:
        """Return the RMS error averaged over all of `compare`, at the best value if it is a sweep."""
        return float(self._result(panel).rms.mean())

    def earned(self, panel: int) -> float:
        """Return the mean return of the last fifth of the episodes in `compare`."""
        returns = self._result(panel).returns
        last_fifth = returns[len(returns) * 4 // 5 :]
        return float(last_fifth.mean())

    def best(self, panel: int) -> float:
        """Return the best value of the parameter that `compare` sweeps."""
        return float(self._result(panel).setting.value or 0)

    def ties(self, panel: int) -> int:
        """Return how many other swept values score within sampling noise of the best."""
        learner = self._result(panel).setting.learner
        assert self._comparison
        return len(self._comparison.tied_with_best(learner))

    def _learner(self, panel: int) -> Learner:
        return _item_for_panel(self._lab.learners, panel)

    def _state(self, state: State) -> int:
        """Return the index of the state that a lesson names."""
        return self._lab.world.find_state(str(state))

    def _pair(self, state: State, action: str) -> int:
        """Return the index of a state-action pair. An action that the state lacks raises KeyError."""
        world = self._lab.world
        pair_by_action = {world.action_name(pair): pair for pair in world.pairs(self._state(state))}
        return pair_by_action[action]

    def _entry(self, panel: int, state: State) -> int:
        """Return the index of the state's estimate in the panel's table. For Q, it is the first action's."""
        return self._learner(panel).first_entry(self._state(state))

    def _target_moments(self, panel: int, state: State, lam: float) -> tuple[float, float]:
        """Return the exact mean and variance of the λ-return from a state, under the panel's estimates."""
        targets = self._learner(panel).targets_from(self._state(state))
        return targets.return_moments() if lam == 1 else targets.lambda_moments(lam)

    def _episode(self, panel: int) -> HeldEpisode:
        """Return the panel's current episode, with the estimates that it had when the episode began."""
        if not self._lab.steps:
            raise InputError("There is no episode yet.")
        search = held_episode(self._learner(panel), self.setting(panel, "lambda"))
        return next(episode for episode in search if episode)

    def _result(self, panel: int) -> Result:
        """Return the panel's result in the page's comparison. In a sweep, that is its best result."""
        if not self._comparison:
            raise InputError("That figure needs a page with compare.")
        return _item_for_panel(self._comparison.leaders, panel)


FUNCTIONS = [name for name in vars(Facts) if not name.startswith("_")]


def _item_for_panel[Item](items: Sequence[Item], panel: int) -> Item:
    """Return the item for a panel, counting from 1, or raise InputError if there is no such panel."""
    if not 1 <= panel <= len(items):
        raise InputError(f"There is no panel {panel}.")
    return items[panel - 1]


def placeholders(text: str) -> list[str]:
    """Return the expressions that stand in braces in a text."""
    return PLACEHOLDER.findall(text)


def fill(text: str, facts: Facts, format_number: Callable[[float], str]) -> str:
    """Return the text typeset, with each `{expression}` replaced by its value and no common indent."""
    filled = PLACEHOLDER.sub(lambda match: format_number(evaluate(facts, match[1])), text)
    return typeset(cleandoc(filled).strip())


def without_numbers(text: str) -> str:
    """Return the text with a blank in place of each `{expression}`, for use until they are known."""
    return typeset(cleandoc(PLACEHOLDER.sub("___", text)).strip())


def uses_lab(expression: str) -> bool:
    """Return whether an expression names any fact about the lab."""
    return not set(re.findall(r"\w+", expression)).isdisjoint(FUNCTIONS)


def evaluate(facts: Facts, expression: str) -> float:
    """Return the value of an expression, which may use only arithmetic, comparisons, `abs` and the facts."""
    functions = {name: getattr(facts, name) for name in FUNCTIONS} | {"abs": abs}
    try:
        value = SimpleEval(functions=functions, names={}, allowed_attrs={}).eval(expression)
        if isinstance(value, int) and abs(value) < MAX_EXACT_INTEGER:
            return value
        return float(value)
    except (InvalidExpression, ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{quote(expression)} cannot be worked out: {error}") from error


def check_expression(expression: str, setup: Setup) -> None:
    """Raise InputError if an expression is malformed, or names an unknown function, panel or state."""
    for node in ast.walk(_parse(expression)):
        match node:
            case ast.Name(id=name) if name not in FUNCTIONS and name != "abs":
                raise unknown("function", name, FUNCTIONS)
            case ast.Call(func=ast.Name(id=name), args=arguments) if name in FUNCTIONS:
                _check_literal_arguments(name, arguments, setup)


def _parse(expression: str) -> ast.Expression:
    """Return the syntax tree of an expression, or raise InputError if it is invalid, too long or too deep."""
    if len(expression) > MAX_EXPRESSION_LENGTH:
        raise InputError(
            f"{quote(expression)} is not an expression of up to {MAX_EXPRESSION_LENGTH:,} characters."
        )
    try:
        tree = ast.parse(expression.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{quote(expression)} is not an expression.") from error

    nodes_at_depth: list[ast.AST] = [tree]
    for _ in range(MAX_EXPRESSION_DEPTH):
        nodes_at_depth = [child for node in nodes_at_depth for child in ast.iter_child_nodes(node)]
    if nodes_at_depth:
        raise InputError(
            f"{quote(expression)} is not an expression that can be read: it is nested too deeply."
        )
    return tree


def _check_literal_arguments(function_name: str, arguments: list[ast.expr], setup: Setup) -> None:
    """Raise InputError if a call to one of the facts has a literal state or panel that the setup lacks."""
    _self, *parameters = signature(getattr(Facts, function_name)).parameters
    for parameter, argument in zip(parameters, arguments, strict=False):
        if not isinstance(argument, ast.Constant):
            continue
        if parameter == "state":
            setup.world.find_state(str(argument.value))
        elif parameter == "panel" and isinstance(argument.value, int):
            _item_for_panel(setup.specs, argument.value)
