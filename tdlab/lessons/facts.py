"""The numbers that a lesson's text may quote, read off the running lab. Panels count from 1."""

import ast
import math
import re
from collections.abc import Callable
from inspect import cleandoc, signature

from tdlab.errors import InputError, quote, unknown
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.result import Result
from tdlab.lab.greedy import greedy_route, policy_value
from tdlab.lab.held_episode import HeldEpisode
from tdlab.lab.lab import Lab
from tdlab.lab.learner import Learner
from tdlab.lab.on_policy import best_epsilon_greedy_q
from tdlab.lab.searching import held_episode
from tdlab.lab.setup import Setup

State = int | str
LONGEST_EXPRESSION, DEEPEST_EXPRESSION = 10_000, 200
_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")


def _numbered[Item](items: list[Item], panel: int) -> Item:
    if not 1 <= panel <= len(items):
        raise InputError(f"There is no panel {panel}.")
    return items[panel - 1]


class Facts:
    """Each public method is a function of the lesson language; its docstring is its documentation."""

    def __init__(self, lab: Lab, comparison: Comparison | None = None) -> None:
        self._lab, self._comparison = lab, comparison

    def V(self, panel: int, state: State) -> float:
        """The estimate, or max Q."""
        return float(self._learner(panel).values[self._state(state)])

    def Q(self, panel: int, state: State, action: str) -> float:
        """An action value."""
        return float(self._learner(panel).q[self._pair(state, action)])

    def epsilon_greedy_Q(self, panel: int, state: State, action: str) -> float:
        """The exact action value under the best ε-greedy policy, with that panel's ε."""
        learner = self._learner(panel)
        if not (learner.method.estimates.are_per_action and self._lab.world.has_model):
            raise InputError("epsilon_greedy_Q needs a method that learns Q, in a world with a table.")
        return float(best_epsilon_greedy_q(learner.task, learner.epsilon)[self._pair(state, action)])

    def true(self, state: State) -> float:
        """The true value."""
        return float(self._lab.true_values[self._state(state)])

    def rms(self, panel: int) -> float:
        """The RMS error."""
        return self._learner(panel).rms

    def first_rms(self, panel: int) -> float:
        """The RMS error of the first estimates: what learning nothing scores."""
        learner = self._learner(panel)
        return Learner(learner.setup, panel - 1, learner.engine).rms

    def target(self, panel: int, state: State) -> float:
        """The latest target: for MC, the return."""
        return float(self._learner(panel).targets[self._state(state)])

    def delta(self, panel: int, state: State) -> float:
        """The latest error."""
        return float(self._learner(panel).errors[self._state(state)])

    def trace(self, panel: int, state: State) -> float:
        """The eligibility trace."""
        return float(self._learner(panel).traces[self._state(state)])

    def ratio(self, state: State, action: str) -> float:
        """ρ, with a behaviour policy."""
        return float(self._lab.now.task().ratios[self._pair(state, action)])

    def w(self, panel: int, feature: int) -> float:
        """A weight, from 1."""
        weights = self._learner(panel).weights
        if weights is None or not 1 <= feature <= len(weights):
            raise InputError(f"Panel {panel} has no weight {feature}.")
        return float(weights[feature - 1])

    def best_error(self, panel: int) -> float:
        """The RMS error of the best fit with its features."""
        learner = self._learner(panel)
        return learner.error_of(fit.values) if (fit := learner.best_fit) else math.nan

    def settled_error(self, panel: int) -> float:
        """And where it will settle."""
        learner = self._learner(panel)
        return learner.error_of(fit.values) if (fit := learner.fixed_point) and fit.stable else math.nan

    def visits(self, state: State) -> int:
        """How often the first panel's agent has left it."""
        return int(self._learner(1).visits[self._state(state)])

    def updates(self, panel: int, state: State) -> int:
        """The n of α = 1/n."""
        return self._learner(panel).updates_of(self._state(state))

    def setting(self, panel: int, name: str) -> float:
        """A parameter, such as 'alpha'."""
        return float(self._learner(panel).spec.settings[name])

    def gamma(self) -> float:
        """The discount."""
        return self._lab.now.gamma

    def steps(self) -> int:
        """Transitions so far."""
        return self._lab.steps

    def episodes(self, panel: int = 1) -> int:
        """Episodes finished."""
        return self._learner(panel).episodes

    def reward(self) -> float:
        """The latest reward."""
        return self._learner(1).explain().visits[-1].reward

    def diverged(self, panel: int) -> bool:
        """Whether it has."""
        return self._learner(panel).diverged

    def route(self, panel: int) -> float:
        """The steps of the greedy route to an end."""
        route = greedy_route(self._learner(panel))
        return len(route.pairs) if route.ending == "ends" else math.nan

    def greedy(self, panel: int) -> float:
        """The exact value of the greedy policy, from the start."""
        return policy_value(self._learner(panel).task, self._learner(panel).greedy)

    def improvements(self, panel: int) -> int:
        """How many policy iteration has made."""
        return int(self._learner(panel).explain().figures.get("improvements", 0))

    def target_bias(self, panel: int, state: State, lam: float) -> float:
        """Of the λ-return under that panel's V: 0 gives TD(0)'s target, and 1 MC's."""
        return self._moments(panel, state, lam)[0] - self.true(state)

    def target_variance(self, panel: int, state: State, lam: float) -> float:
        """Likewise."""
        return self._moments(panel, state, lam)[1]

    def weight(self, panel: int, n: int) -> float:
        """Of the n-step return from the start of this episode."""
        return float(self._episode(panel).weights(0)[n - 1])

    def lambda_return(self, panel: int) -> float:
        """From the start of this episode."""
        return self._episode(panel).lambda_return(0)

    def forward(self, panel: int, state: State) -> float:
        """Σ (Gλ − V) over this episode."""
        return self._episode(panel).forward_total(self._learner(panel).first_entry(self._state(state)))

    def backward(self, panel: int, state: State) -> float:
        """Σ δ z over this episode."""
        return float(self._episode(panel).credits(self._learner(panel).first_entry(self._state(state))).sum())

    def runs(self) -> int:
        """On a page with `compare`: how many."""
        return self._result(1).runs

    def mean(self, panel: int) -> float:
        """There: of the highlighted state's final estimates."""
        return self._result(panel).mean

    def bias(self, panel: int) -> float:
        """Likewise."""
        return self._result(panel).bias

    def variance(self, panel: int) -> float:
        """Likewise."""
        return self._result(panel).variance

    def mse(self, panel: int) -> float:
        """Likewise."""
        return self._result(panel).mse

    def standard_error(self, panel: int) -> float:
        """There: the standard error of that mean, and of that bias."""
        return self._result(panel).bias_standard_error

    def final_rms(self, panel: int) -> float:
        """There: the mean RMS error at the end."""
        return float(self._result(panel).rms[-1])

    def rms_after(self, panel: int, episodes: int) -> float:
        """There: the mean RMS error after so many episodes."""
        return float(self._result(panel).rms[episodes - 1])

    def mean_rms(self, panel: int) -> float:
        """There: the mean RMS error throughout; in a sweep, at the best value."""
        return float(self._result(panel).rms.mean())

    def earned(self, panel: int) -> float:
        """There: the mean return of the last fifth of the episodes."""
        returns = self._result(panel).returns
        return float(returns[len(returns) * 4 // 5 :].mean())

    def best(self, panel: int) -> float:
        """There: the best swept value."""
        return float(self._result(panel).setting.value or 0)

    def ties(self, panel: int) -> int:
        """There: how many other swept values are within noise of the best."""
        learner = self._result(panel).setting.learner
        assert self._comparison
        return len(self._comparison.tied_with_best(learner))

    def _pair(self, state: State, action: str) -> int:
        world = self._lab.world
        pairs = {world.action_name(pair): pair for pair in world.pairs(self._state(state))}
        return pairs[action]

    def _learner(self, panel: int) -> Learner:
        return _numbered(self._lab.learners, panel)

    def _state(self, name: State) -> int:
        return self._lab.world.find_state(str(name))

    def _moments(self, panel: int, state: State, lam: float) -> tuple[float, float]:
        learner = self._learner(panel)
        targets = learner.targets_from(self._state(state))
        return targets.return_moments() if lam == 1 else targets.lambda_moments(lam)

    def _episode(self, panel: int) -> HeldEpisode:
        if not self._lab.steps:
            raise InputError("There is no episode yet.")
        return next(filter(None, held_episode(self._learner(panel), self.setting(panel, "lambda"))))

    def _result(self, panel: int) -> Result:
        if not self._comparison:
            raise InputError("That figure needs a page with compare.")
        return _numbered(self._comparison.leaders, panel)


FUNCTIONS = [name for name in vars(Facts) if not name.startswith("_")]


def placeholders(text: str) -> list[str]:
    return _PLACEHOLDER.findall(text)


def check_expression(expression: str, setup: Setup) -> None:
    """Its functions exist, and so do the panels and states that it names outright."""
    if len(expression) > LONGEST_EXPRESSION:
        raise InputError(
            f"{quote(expression)} is not an expression of up to {LONGEST_EXPRESSION:,} characters."
        )
    try:
        tree = ast.parse(expression.strip(), mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{quote(expression)} is not an expression.") from error
    level: list[ast.AST] = [tree]
    for _ in range(DEEPEST_EXPRESSION):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise InputError(
            f"{quote(expression)} is not an expression that can be read: it is nested too deeply."
        )
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and node.id not in (*FUNCTIONS, "abs"):
            raise unknown("function", node.id, FUNCTIONS)
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in FUNCTIONS:
            parameters = list(signature(getattr(Facts, node.func.id)).parameters)[1:]
            for name, given in zip(parameters, node.args, strict=False):
                if name == "state" and isinstance(given, ast.Constant):
                    setup.world.find_state(str(given.value))
                elif name == "panel" and isinstance(given, ast.Constant) and isinstance(given.value, int):
                    _numbered(list(setup.specs), given.value)


def evaluate(facts: Facts, expression: str) -> float:
    """Arithmetic and comparisons over the functions above, and nothing else."""
    from simpleeval import InvalidExpression, SimpleEval

    functions = {name: getattr(facts, name) for name in FUNCTIONS} | {"abs": abs}
    try:
        value = SimpleEval(functions=functions, names={}, allowed_attrs={}).eval(expression)
        return value if isinstance(value, int) and abs(value) < 1e15 else float(value)
    except (InvalidExpression, ArithmeticError, LookupError, TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{quote(expression)} cannot be worked out: {error}") from error


def fill(text: str, facts: Facts, spell: Callable[[float], str]) -> str:
    """Its line breaks stay, but not the indent that all of its lines share."""
    filled = _PLACEHOLDER.sub(lambda found: spell(evaluate(facts, found[1])), text)
    return cleandoc(filled).strip()
