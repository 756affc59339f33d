"""Every method, one row each. The pickers, the help, the command line and the docs follow from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from tdlab.envs.world import MOST_STATES
from tdlab.errors import unknown
from tdlab.learning import batch, control, planning, prediction
from tdlab.learning.policies import EPSILON
from tdlab.learning.tables import Parameters, Tables, Transition
from tdlab.options import Option, Value, assignments, read_options, spell

MOST_N = 1024
ALPHA = Option("alpha", 0.1, "step size", 0, 1, words=("1/n",), symbol="α")
LAMBDA = Option("lambda", 0.8, "how far back credit reaches", 0, 1, symbol="λ")
N = Option("n", 4, "rewards to see before bootstrapping", 1, MOST_N, whole=True, symbol="n")
VISIT = Option("visit", "first", "which visits in an episode count", words=("first", "every"))
TRACE = Option("trace", "accumulating", "what a repeat visit does", words=("accumulating", "replacing"))
EXPLORING = replace(EPSILON, default=0.1)
DECAY = Option("decay", 0.0, "ε becomes ε / (1 + decay × episodes)", 0, 1000)
SWEEPS = Option("sweeps", 5, "of evaluation, at most, between improvements", 1, 1_000_000, whole=True)

Rule = Callable[[Tables, Transition, Parameters], None]
# What a method's panel shows above its estimates.
Signal = Literal["return", "error", "n-step", "λ-return", "trace", "sweep", "batch"]


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    title: str
    summary: str
    rule: Rule
    signal: Signal
    options: tuple[Option, ...] = ()
    short: str = ""  # a title for narrow places
    control: bool = False  # its entries are state-action pairs, and it acts for itself
    plans_ahead: bool = False  # it chooses A′ before it updates
    keeps_policy: bool = False  # its policy is in Tables.work, apart from its values
    most_states: int = MOST_STATES
    work: Callable[[int, int], int] = lambda states, entries: 0  # the size of Tables.work

    @property
    def waits(self) -> bool:
        """Whether it learns only when an episode is over."""
        return self.signal in ("return", "λ-return", "batch")

    def caveat(self, cut: int, episodes: int) -> str:
        """What must be said beside its estimates, when `cut` of the episodes were cut short."""
        if not cut or self.signal != "return":
            return ""
        effect = (
            "so it has learned nothing" if cut == episodes else "so it is biased toward those that end soon"
        )
        return f"{self.title} drops cut episodes ({cut:,} of {episodes:,}), {effect}."

    @property
    def plans(self) -> bool:
        """Whether it learns from the model, not from experience."""
        return self.signal == "sweep"

    @property
    def equation(self) -> str:
        text = (self.rule.__doc__ or "").splitlines()[0].split("   (")[0]
        if self.control and self.rule.__module__ == prediction.__name__:  # the same rule, on pairs
            text = re.sub(r"\b([Vz])\(S([^)]*)\)", r"\1(S\2,A\2)", text).replace("V", "Q")
        return text


def _acting(
    name: str, title: str, summary: str, rule: Rule, signal: Signal, *options: Option, **more: Any
) -> Method:
    """A method that acts ε-greedily on its own action values."""
    return Method(name, title, summary, rule, signal, (*options, EXPLORING, DECAY), control=True, **more)


METHODS = {
    method.name: method
    for method in (
        Method("mc", "MC", "Monte Carlo: wait for the return", prediction.mc, "return", (VISIT, ALPHA)),
        Method("td0", "TD(0)", "One reward, then trust the next estimate", prediction.td0, "error", (ALPHA,)),
        Method(
            "nstep", "n-step", "n rewards, then trust an estimate", prediction.nstep, "n-step", (ALPHA, N)
        ),
        Method(
            "lambda-return",
            "λ-return",
            "Forward view: a blend of all n-step returns",
            prediction.lambda_return,
            "λ-return",
            (ALPHA, LAMBDA),
            short="λ-ret",
        ),
        Method(
            "tdlambda",
            "TD(λ)",
            "Backward view: traces share out each error",
            prediction.tdlambda,
            "trace",
            (ALPHA, LAMBDA, TRACE),
        ),
        Method(
            "true-online",
            "True TD(λ)",
            "Dutch traces: the online λ-return, exactly",
            prediction.true_online,
            "trace",
            (replace(ALPHA, words=()), LAMBDA),
            short="True",
        ),
        Method(
            "batch-td",
            "Batch TD",
            "Where TD(0) settles on all the data so far",
            batch.batch_td,
            "batch",
            short="Batch",
            most_states=batch.MOST_BATCH_STATES,
            work=batch.batch_room,
        ),
        Method(
            "dp",
            "DP",
            "Dynamic programming: a sweep of the model each step",
            planning.dp,
            "sweep",
            work=lambda states, entries: states,
        ),
        _acting(
            "mc-control",
            "MC control",
            "Monte Carlo on actions",
            prediction.mc,
            "return",
            VISIT,
            ALPHA,
            short="MC Q",
        ),
        _acting(
            "sarsa",
            "SARSA",
            "TD(0) on actions: trusts the one it takes next",
            prediction.td0,
            "error",
            ALPHA,
            plans_ahead=True,
        ),
        _acting(
            "nstep-sarsa",
            "n-SARSA",
            "n-step TD on actions",
            prediction.nstep,
            "n-step",
            ALPHA,
            N,
            plans_ahead=True,
        ),
        _acting(
            "sarsa-lambda",
            "SARSA(λ)",
            "TD(λ) on actions",
            prediction.tdlambda,
            "trace",
            ALPHA,
            LAMBDA,
            TRACE,
            plans_ahead=True,
            short="Sλ",
        ),
        _acting(
            "expected-sarsa",
            "Exp. SARSA",
            "Trusts the mean over what it might do next",
            control.expected_sarsa,
            "error",
            ALPHA,
            short="Exp.",
        ),
        _acting(
            "q-learning",
            "Q-learning",
            "Trusts the best next action, whatever it takes",
            control.q_learning,
            "error",
            ALPHA,
            short="Q-learn",
        ),
        _acting(
            "double-q",
            "Double Q",
            "One table picks the action, the other values it",
            control.double_q,
            "error",
            ALPHA,
            short="2Q",
            work=lambda states, entries: 2 * entries,
        ),
        _acting(
            "q-lambda",
            "Q(λ)",
            "Watkins: Q-learning with traces, cut by exploring",
            control.q_lambda,
            "trace",
            ALPHA,
            LAMBDA,
            TRACE,
            plans_ahead=True,
        ),
        Method(
            "value-iteration",
            "Value iteration",
            "A sweep toward the optimal values each step",
            planning.value_iteration,
            "sweep",
            short="VI",
            control=True,
            work=lambda states, entries: states,
        ),
        Method(
            "policy-iteration",
            "Policy iteration",
            "Evaluation and improvement take turns",
            planning.policy_iteration,
            "sweep",
            (SWEEPS,),
            short="PI",
            control=True,
            keeps_policy=True,
            work=lambda states, entries: entries + states,
        ),
    )
}


@dataclass(frozen=True)
class Spec:
    """A method with a value for each of its parameters."""

    method: Method
    values: tuple[Value, ...]

    @property
    def settings(self) -> dict[str, Value]:
        return {option.name: value for option, value in zip(self.method.options, self.values, strict=True)}

    def with_settings(self, given: Mapping[str, object]) -> "Spec":
        values = read_options(self.method.name, self.method.options, {**self.settings, **given})
        return Spec(self.method, tuple(values.values()))

    def parameters(self, gamma: float) -> Parameters:
        settings = self.settings
        averaging = settings.get("alpha") == "1/n"
        return Parameters(
            gamma=float(gamma),
            alpha=0.0 if averaging else float(settings.get("alpha", 0)),
            averaging=averaging,
            lam=float(settings.get("lambda", 0)),
            n=int(settings.get("n", 1)),
            every_visit=settings.get("visit") == "every",
            replacing=settings.get("trace") == "replacing",
            epsilon=float(settings.get("epsilon", 0)),
            decay=float(settings.get("decay", 0)),
            sweeps=int(settings.get("sweeps", 1)),
        )

    @property
    def in_full(self) -> str:
        """With every parameter spelled out, so that a saved lab does not depend on the defaults."""
        given = ",".join(f"{name}={spell(value)}" for name, value in self.settings.items())
        return f"{self.method.name}:{given}".rstrip(":")

    def __str__(self) -> str:
        """As `-m` takes it, without the defaults."""
        pairs = zip(self.method.options, self.values, strict=True)
        changed = ",".join(
            f"{option.name}={spell(value)}" for option, value in pairs if value != option.default
        )
        return f"{self.method.name}:{changed}" if changed else self.method.name


def read_spec(text: str, shared: Mapping[str, object] | None = None) -> Spec:
    """A Spec from text such as `mc:visit=every,alpha=1/n`. `shared` fills in what the text leaves out."""
    name, _, settings = text.partition(":")
    method = METHODS.get(name.strip().lower())
    if method is None:
        raise unknown("method", name, METHODS)
    spec = Spec(method, tuple(option.default for option in method.options))
    inherited = {key: value for key, value in (shared or {}).items() if key in spec.settings}
    given = {key.lower(): value for key, value in assignments(settings.split(",")).items()}
    return spec.with_settings(inherited | given)
