"""How a method describes itself. The pickers, the help, the commands and the docs follow from this."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, get_type_hints

from tdlab.compilable import is_compilable
from tdlab.envs.world import MAX_STATES, Floats, World
from tdlab.errors import InputError, MethodError
from tdlab.learning.estimates import Estimates
from tdlab.learning.memory import MemoryBuilder
from tdlab.learning.purposes import Purpose
from tdlab.learning.schedules import EACH_STEP, Schedule
from tdlab.learning.values import StepSize
from tdlab.options import Option, Value

type Settings = Mapping[str, Value]


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule:
    """A function that learns from one transition, with what it needs and the equation that it stands for."""

    # It is called as function(V, step, p), or as function(V, memory, step, p) if there is a `memory`.
    function: Callable[..., None]
    parameters: type[Any]  # the named tuple that `p` is; see `parameters_from`
    equation: str
    equation_with_features: str = ""
    memory: Callable[[MemoryBuilder], Any] | None = None  # It makes the memory as a run begins.
    traces: Callable[[Any], Floats] | None = None  # It finds z in the memory, so that z can be drawn.
    max_states: int = MAX_STATES

    @cached_property
    def parameter_types(self) -> dict[str, type]:
        return get_type_hints(self.parameters)

    def parameters_from(self, settings: Settings) -> Any:
        """Fill in the rule's parameters.

        A field takes the setting of the same name, or `gamma`. Since `lambda` is a keyword, its field is
        `lam`. A field of type bool is True if some setting has the field's name as its value, so `replacing`
        is True for trace=replacing.
        """
        values: list[object] = []
        for field, kind in self.parameter_types.items():
            name = "lambda" if field == "lam" else field
            if kind is bool:
                values.append(field in settings.values())
            elif name not in settings and field in self.parameters._field_defaults:
                values.append(self.parameters._field_defaults[field])
            elif name not in settings:
                raise MethodError(
                    f"{self.function.__name__} has the parameter {field}, but no option sets it."
                )
            elif kind is StepSize and settings[name] == "1/n":
                values.append(StepSize(0.0, is_sample_average=True))
            elif kind is StepSize:
                values.append(StepSize(float(settings[name])))
            else:
                values.append(kind(settings[name]))
        return self.parameters(*values)


class Variant(NamedTuple):
    """Another rule that a method uses in place of its usual one, under some settings."""

    applies: Callable[[Settings], bool]  # It is given the method's settings, which always include `features`.
    rule: Rule


def has_behaviour_policy(settings: Settings) -> bool:
    """The settings include `ratio` only if there is a behaviour policy. With ratio=off, every ρ is 1."""
    return "ratio" in settings


class Failure(NamedTuple):
    """Why a user's function has stopped."""

    step: int
    message: str


class Caller(Protocol):
    """What a workspace needs from the object that calls a user's function (see tdlab.user_methods)."""

    failure: Failure | None
    printed: str

    def loop_parameters(self, parameters: Any) -> Any:
        """Take up these parameters, and return what the loop should pass to the rule in their place."""

    def running(self, quietly: bool) -> AbstractContextManager[None]:
        """Return the context that each call of the loop must be made in."""

    def save(self) -> object: ...

    def restore(self, saved: Any) -> None: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Method:
    name: str  # as `-m` takes it
    title: str
    short_title: str = ""  # for narrow places, if the title is long
    summary: str
    section: tuple[int, ...]  # of Sutton and Barto, by which methods are listed
    purpose: Purpose
    schedule: Schedule = EACH_STEP
    options: tuple[Option, ...] = ()
    rule: Rule
    variants: tuple[Variant, ...] = ()  # The first that applies is used.
    has_gradient_correction: bool = False  # This keeps it stable off-policy with features (section 11.7).

    @property
    def estimates(self) -> Estimates:
        return self.purpose.estimates

    @property
    def topic(self) -> str:
        """The heading that it is listed under."""
        return f"{self.purpose.description}, from {self.schedule.source}"

    @property
    def all_options(self) -> tuple[Option, ...]:
        return (*self.options, *self.purpose.extra_options)

    @property
    def rules(self) -> list[Rule]:
        return [self.rule, *(variant.rule for variant in self.variants)]

    @property
    def is_built_in(self) -> bool:
        """False for a function that a user has written."""
        return True

    def takes(self, option_name: str) -> bool:
        return any(option.name == option_name for option in self.all_options)

    def rule_for(self, settings: Settings) -> Rule:
        for variant in self.variants:
            if variant.applies(settings):
                return variant.rule
        return self.rule

    def algorithm(
        self, rule: Rule | None = None, has_features: bool = False, is_off_policy: bool = False
    ) -> Algorithm:
        return Algorithm(self, rule or self.rule, has_features, is_off_policy)

    def check_world(self, world: World) -> None:
        """Refuse a world that the method cannot learn in."""
        self.schedule.check_world(self.name, world)
        if len(world.states) > self.rule.max_states:
            raise InputError(
                f"{self.name} takes up to {self.rule.max_states} states; "
                f"{world.name} has {len(world.states):,}."
            )

    def caveat(self, cut_episodes: int, episodes: int) -> str:
        """Return the warning that its estimates need when some episodes were cut short, or ""."""
        return self.schedule.caveat(self.title, cut_episodes, episodes)

    def make_caller(self, world: World, estimates: Floats, memory: Any) -> Caller | None:
        """Return the object that calls a user's function. A built-in method needs none."""
        return None


@dataclass(frozen=True)
class Algorithm:
    """One rule of a method, in one form. Each algorithm has its own loop, which is compiled separately."""

    method: Method
    rule: Rule
    has_features: bool
    is_off_policy: bool  # True if the loop must work out importance-sampling ratios

    @property
    def key(self) -> str:
        """A name by which another process can find this algorithm."""
        parts = [self.method.name, self.rule.function.__name__]
        if self.has_features:
            parts.append("features")
        if self.is_off_policy:
            parts.append("ratios")
        return "+".join(parts)

    @property
    def is_compilable(self) -> bool:
        return is_compilable(self.rule.function)
