"""What a method says of itself. The pickers, the help, the command line and the docs follow from it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_type_hints

from tdlab.envs.world import Floats
from tdlab.explain.explainer import Explainer
from tdlab.learning.acting import CHOOSING_FIRST, Actor, Exploration
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.policies import EPSILON
from tdlab.learning.values import StepSize
from tdlab.learning.workspace import RECENT, Tuning
from tdlab.options import Option, Value, read_options, spell

# The parameters that several families share.
ALPHA = Option("alpha", 0.1, "step size", 0, 1, words=("1/n",), symbol="α")
LAMBDA = Option("lambda", 0.8, "how far back credit reaches", 0, 1, symbol="λ")
N = Option("n", 4, "rewards to see before bootstrapping", 1, RECENT // 2, whole=True, symbol="n")
EXPLORING = (
    replace(EPSILON, default=0.1),
    Option("decay", 0.0, "ε becomes ε / (1 + decay × episodes)", 0, 1000),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Method(Algorithm):
    """Its rule's docstring begins with its equation. Each field of its `parameters` is `gamma`, the name of
    an option (`lam` for lambda), or a flag that is set when an option has that word for its value."""

    title: str
    summary: str
    section: tuple[int, ...]  # of the book, by which methods are listed
    options: tuple[Option, ...] = ()
    short: str = ""  # a title for narrow places
    explainer: Explainer = field(default_factory=Explainer)
    traces: Callable[[Any], Floats] | None = None  # finds them in its own state
    drops_cut: bool = False  # it learns nothing from an episode that is cut short
    by_hand: bool = False  # a worksheet gives all that is needed to work it out

    @property
    def equation(self) -> str:
        text = (self.rule.__doc__ or "\n").splitlines()[0].split("   (")[0]
        if self.on_pairs and "Q" not in text:  # a prediction rule, on pairs
            text = re.sub(r"\b([Vz])\(S([^)]*)\)", r"\1(S\2,A\2)", text).replace("V", "Q")
        return text

    @cached_property
    def fields(self) -> dict[str, type]:
        return get_type_hints(self.parameters)

    def on_actions(
        self, name: str, title: str, summary: str, actor: Actor = CHOOSING_FIRST, short: str = ""
    ) -> "Method":
        """The same rule with a state and an action for each entry, acting ε-greedily."""
        options = (*self.options, *EXPLORING)
        return replace(
            self,
            name=name,
            title=title,
            summary=summary,
            short=short,
            options=options,
            actor=actor,
            on_pairs=True,
        )

    def caveat(self, cut: int, episodes: int) -> str:
        """What must be said beside its estimates, when `cut` of the episodes were cut short."""
        if not (cut and self.drops_cut):
            return ""
        effect = (
            "so it has learned nothing" if cut == episodes else "so it is biased toward those that end soon"
        )
        return f"{self.title} drops cut episodes ({cut:,} of {episodes:,}), {effect}."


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

    def tuning(self, gamma: float) -> Tuning:
        settings: dict[str, Value] = self.settings | {"gamma": gamma}

        def filled(name: str, kind: type) -> object:
            if kind is bool:
                return name in self.values
            value = settings["lambda" if name == "lam" else name]
            if kind is StepSize:
                return StepSize(0.0, True) if value == "1/n" else StepSize(float(value), False)
            return kind(value)

        parameters = self.method.parameters(*(filled(*field) for field in self.method.fields.items()))
        return Tuning(parameters, Exploration(*(float(settings.get(option.name, 0)) for option in EXPLORING)))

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
