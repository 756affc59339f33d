"""What a method says of itself. The pickers, the help, the command line and the docs follow from it."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, get_type_hints

from tdlab.envs.world import Floats, World
from tdlab.errors import InputError
from tdlab.explain.explainer import Explainer
from tdlab.learning.acting import CHOOSING_FIRST, Actor, Exploration
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.features import Basis, basis_of
from tdlab.learning.function import Function
from tdlab.learning.policies import EPSILON
from tdlab.learning.task import Task
from tdlab.learning.values import StepSize
from tdlab.learning.workspace import RECENT, Tuning
from tdlab.options import Option, Value, read_options, spell
from tdlab.words import plural

# The parameters that several families share.
ALPHA = Option("alpha", 0.1, "step size", 0, 1, words=("1/n",), symbol="α")
LAMBDA = Option("lambda", 0.8, "how far back credit reaches", 0, 1, symbol="λ")
N = Option("n", 4, "rewards to see before bootstrapping", 1, RECENT // 2, whole=True, symbol="n")
EXPLORING = (
    replace(EPSILON, default=0.1),
    Option("decay", 0.0, "ε becomes ε / (1 + decay × episodes)", 0, 1000),
)
# Extras, which a method has only where they are given or needed.
RATIO = Option("ratio", "on", "correction for a behaviour policy", words=("on", "off"))
KIND = Option(
    "features", "table", "what estimates are made of", words=("table", "own", "groups", "tiles", "fourier")
)
COUNT = Option("count", 10, "groups, tiles or cosines along each side", 1, 1000, whole=True)
TILINGS = Option("tilings", 4, "layers of tiles, each shifted a little", 1, 64, whole=True)
FEATURES = (KIND, COUNT, TILINGS)
_NEEDED = {"table": (), "own": (), "groups": ("count",), "tiles": ("count", "tilings"), "fourier": ("count",)}


@dataclass(frozen=True, eq=False, kw_only=True)
class Method(Algorithm):
    """Its rule's docstring begins with its equation. Each field of its `parameters` is `gamma`, the name of
    an option (`lam` for lambda), or a flag that is set when an option has that word for its value."""

    title: str
    summary: str
    section: tuple[int, ...]  # of the book, by which methods are listed
    options: tuple[Option, ...] = ()
    extras: tuple[Option, ...] = ()
    general: Mapping[str, str] | None = (
        None  # its equation with features and ratios; by `ratio`, or for "" any
    )
    short: str = ""  # a title for narrow places
    explainer: Explainer = field(default_factory=Explainer)
    traces: Callable[[Any], Floats] | None = None  # finds them in its own state
    drops_cut: bool = False  # it learns nothing from an episode that is cut short
    by_hand: bool = False  # a worksheet gives all that is needed to work it out
    # For a method of one's own: its function, the algorithm that calls it, and what stands for its equation.
    function: Function | None = None
    runs_as: Algorithm | None = None
    written_as: str = ""

    @property
    def equation(self) -> str:
        if self.written_as:
            return self.written_as
        text = (self.rule.__doc__ or "\n").splitlines()[0].split("   (")[0]
        if self.on_pairs and "Q" not in text:  # a prediction rule, on pairs
            text = re.sub(r"\b([Vz])\(S([^)]*)\)", r"\1(S\2,A\2)", text).replace("V", "Q")
        return text

    @property
    def topic(self) -> str:
        job = "Control: find the best policy" if self.control else "Prediction: learn a policy's values"
        return f"{job}, from {'a model' if self.needs_model else 'experience'}"

    def equation_with(self, ratio: str, features: bool) -> str:
        """`ratio` is how it corrects, if it does."""
        if not (self.general and (ratio or features)):
            return self.equation
        rule = self.general.get(ratio, self.general[""])
        if not ratio:
            rule = re.sub(r", where W.*|\b[ρW] ", "", rule)
        return rule if features else re.sub(r"w ← w(?=.*\[)", "V(S) ← V(S)", rule).replace("] x(S)", "]")

    @cached_property
    def fields(self) -> dict[str, type]:
        return get_type_hints(self.parameters)

    def on_actions(
        self, name: str, title: str, summary: str, actor: Actor = CHOOSING_FIRST, short: str = ""
    ) -> Method:
        """The same rule with a state and an action for each entry, acting ε-greedily."""
        options = (*self.options, *EXPLORING)
        return replace(
            self,
            name=name,
            title=title,
            summary=summary,
            short=short,
            options=options,
            extras=(),
            backup=None,
            actor=actor,
            on_pairs=True,
        )

    def takes(self, name: str) -> bool:
        return any(option.name == name for option in (*self.options, *self.extras))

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
    extras: tuple[tuple[str, Value], ...] = ()
    named_by_user: frozenset[str] = field(default=frozenset(), compare=False)  # the settings that were given

    @cached_property
    def chosen(self) -> list[tuple[Option, Value]]:
        extras = dict(self.extras)
        given = ((option, extras[option.name]) for option in self.method.extras if option.name in extras)
        return [*zip(self.method.options, self.values, strict=True), *given]

    @property
    def settings(self) -> dict[str, Value]:
        return {option.name: value for option, value in self.chosen}

    @property
    def features(self) -> str:
        return str(dict(self.extras).get(KIND.name, KIND.default))

    @property
    def feature_settings(self) -> dict[str, Value]:
        """The kind of features, with the counts that this kind needs."""
        return {KIND.name: self.features} | {name: self.settings[name] for name in _NEEDED[self.features]}

    @property
    def ratio(self) -> str:
        """How it corrects for a behaviour policy, or nothing if it takes no ratio."""
        if not (option := next((o for o in self.method.extras if o.name == RATIO.name), None)):
            return ""
        usual = option.default if self.features == KIND.default else option.words[0]
        return str(dict(self.extras).get(RATIO.name, usual))

    @property
    def kinds(self) -> list[str]:
        """Its features and its ratio in words, where it names them."""
        known = self.settings
        count, ratio = known.get(COUNT.name), known.get(RATIO.name)
        features = {
            "table": "table",
            "own": "features",
            "groups": plural(int(count or 0), "group"),
            "tiles": f"{known.get(TILINGS.name)}×{count} tiles",
            "fourier": f"{count} cosines",
        }
        words = [features[self.features]] if KIND.name in known else []
        return words + ([] if ratio in (None, "on") else ["no ρ" if ratio == "off" else str(ratio)])

    @property
    def small_print(self) -> list[str]:
        """What its method's equation leaves open."""
        thing = "state and action" if self.method.on_pairs else "state"
        said = {
            "first": f"First-visit: only the first visit to each {thing} in an episode is updated.",
            "every": "Every-visit: each visit is updated, from the earliest on.",
            "replacing": "Replacing traces: a visit sets its trace to 1, and does not add 1.",
        }
        return [said[value] for value in self.values if isinstance(value, str) and value in said]

    def parameters(self, task: Task) -> dict[str, Value]:
        """Its settings, with the ratio wherever one is in force."""
        return self.settings | ({RATIO.name: self.ratio} if task.behaviour and self.ratio else {})

    def accepts(self, name: str) -> bool:
        return name in self.settings or (name in (RATIO.name, KIND.name) and self.method.takes(name))

    def basis(self, world: World) -> Basis | None:
        if self.features == KIND.default:
            return None
        return basis_of(world, self.features, *(int(self.settings[name]) for name in _NEEDED[self.features]))

    def with_settings(self, given: Mapping[str, object]) -> Spec:
        """An extra that is left with nothing to do is dropped; or if it is one of those given, refused."""
        method, given = self.method, {key.lower(): value for key, value in given.items()}
        for key in given.keys() & {RATIO.name, KIND.name}:
            if not method.takes(key):
                cannot = "correct for a behaviour policy" if key == RATIO.name else "use features"
                raise InputError(f"{method.name} cannot {cannot}; leave out {key}=.")
        known = {**self.settings, **given}
        values = read_options(method.name, (*method.options, *method.extras), known)
        kind = str(values.get(KIND.name, KIND.default))
        # Any other extra, such as dp's step size, is for features of every kind.
        needed = {
            o.name for o in method.extras if o not in FEATURES and o.name != RATIO.name and kind != "table"
        }
        kept = {*needed, *_NEEDED[kind], *(known.keys() & {RATIO.name, KIND.name})}
        for option in method.extras:
            if option.name in given.keys() - kept:
                raise InputError(f"{method.name} has no use for {option.name} with features={kind}.")
        extras = tuple((o.name, values[o.name]) for o in method.extras if o.name in kept)
        chosen = tuple(values[option.name] for option in method.options)
        return Spec(method, chosen, extras, self.named_by_user | given.keys())

    def in_world(self, world: World) -> Spec:
        """With the world's own features, unless it names others."""
        usual = world.features is not None and self.method.takes(KIND.name) and KIND.name not in self.settings
        return self.with_settings({KIND.name: "own"}) if usual else self

    def check(self, world: World) -> None:
        if not (basis := self.basis(world)):
            return
        name = self.method.name
        if self.ratio == "weighted":
            raise InputError(f"{name} with ratio=weighted needs a table. With features, use ratio=ordinary.")
        if self.settings.get("alpha") == "1/n" and not basis.is_grouping:
            raise InputError(
                f"{name} can take alpha=1/n only where each state has one feature, as with groups."
            )

    def tuning(self, gamma: float) -> Tuning:
        usual = {option.name: option.default for option in (ALPHA, LAMBDA, N, *self.method.extras)}
        settings: dict[str, Value] = usual | self.settings | {"gamma": gamma}

        def filled(name: str, kind: type) -> object:
            if kind is bool:
                return name in (*self.values, self.ratio)
            value = settings["lambda" if name == "lam" else name]
            if kind is StepSize:
                return StepSize(0.0, True) if value == "1/n" else StepSize(float(value), False)
            return kind(value)

        parameters = self.method.parameters(*(filled(*field) for field in self.method.fields.items()))
        exploration = Exploration(*(float(settings.get(option.name, 0)) for option in EXPLORING))
        return Tuning(parameters, exploration, self.ratio != "off")

    @property
    def in_full(self) -> str:
        """With every parameter spelled out, so that a saved lab does not depend on the defaults."""
        given = ",".join(f"{name}={spell(value)}" for name, value in self.settings.items())
        return f"{self.method.name}:{given}".rstrip(":")

    def text(self, also: Collection[str] = ()) -> str:
        """As `-m` takes it. A setting that has its usual value is left out, unless it is in `also`."""
        changed = ",".join(
            f"{option.name}={spell(value)}"
            for option, value in self.chosen
            if value != option.default or option.name in (KIND.name, RATIO.name, *also)
        )
        return f"{self.method.name}:{changed}" if changed else self.method.name

    def __str__(self) -> str:
        return self.text()
