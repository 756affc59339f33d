"""A method together with a value for each of its options, as `-m NAME:KEY=VALUE,...` gives it."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from tdlab.envs.world import World
from tdlab.errors import InputError, quote, unknown
from tdlab.learning.basis import Basis, basis_of
from tdlab.learning.method import Method
from tdlab.learning.parameters import FEATURE_COUNT, FEATURE_KIND, FEATURES, RATIO, TILINGS
from tdlab.learning.recorded_program import RECORDED_TABLES
from tdlab.learning.task import Task
from tdlab.learning.workspace import Tuning
from tdlab.methods import METHODS
from tdlab.options import Option, Value, assignments, read_options, spell
from tdlab.words import plural
lazy from tdlab.user_methods.loading import (
    METHOD_FILE,
    method_from_file,
    method_from_function,
    method_from_text,
)

# The further options that each kind of features needs.
OPTIONS_OF_FEATURES = {
    "table": (),
    "own": (),
    "groups": (FEATURE_COUNT.name,),
    "tiles": (FEATURE_COUNT.name, TILINGS.name),
    "fourier": (FEATURE_COUNT.name,),
}
AMERICAN_SPELLINGS = {"prioritized-sweeping": "prioritised-sweeping"}


class NotAllowedError(InputError):
    """A file of code was named by something other than the user at this machine."""


@dataclass(frozen=True)
class Spec:
    method: Method
    values: tuple[Value, ...]  # one for each of `method.options`
    extras: tuple[tuple[str, Value], ...] = ()  # the options for features and ratios that are in use, by name
    named_by_user: frozenset[str] = field(default=frozenset(), compare=False)  # the options that were given

    @classmethod
    def with_defaults(cls, method: Method) -> Spec:
        return cls(method, tuple(option.default for option in method.options))

    # Its settings.

    @cached_property
    def chosen(self) -> list[tuple[Option, Value]]:
        """Each option that is in use, with its value."""
        extras = dict(self.extras)
        options = list(zip(self.method.options, self.values, strict=True))
        extra_options = self.method.purpose.extra_options
        return options + [(option, extras[option.name]) for option in extra_options if option.name in extras]

    @property
    def settings(self) -> dict[str, Value]:
        return {option.name: value for option, value in self.chosen}

    @property
    def features(self) -> str:
        """The kind of features, such as "table" or "tiles"."""
        return str(dict(self.extras).get(FEATURE_KIND.name, FEATURE_KIND.default))

    @property
    def feature_settings(self) -> dict[str, Value]:
        """The kind of features, with the counts that this kind needs."""
        counts = {name: self.settings[name] for name in OPTIONS_OF_FEATURES[self.features]}
        return {FEATURE_KIND.name: self.features} | counts

    @property
    def ratio(self) -> str:
        """How it would correct for a behaviour policy, or "" if the method cannot."""
        for option in self.method.purpose.extra_options:
            if option.name == RATIO.name:
                # Weighted sampling needs a table, so with features the first word is the default.
                default = option.default if self.features == "table" else option.words[0]
                return str(dict(self.extras).get(RATIO.name, default))
        return ""

    def parameters(self, task: Task) -> dict[str, Value]:
        """Return its settings as reports give them, with the ratio wherever one is in force."""
        if task.behaviour and self.ratio:
            return self.settings | {RATIO.name: self.ratio}
        return self.settings

    def accepts(self, name: str) -> bool:
        """Return whether this setting can be tuned now. A count can be only once its features are chosen."""
        can_be_added = name in (RATIO.name, FEATURE_KIND.name) and self.method.takes(name)
        return can_be_added or name in self.settings

    def with_settings(self, given: Mapping[str, object]) -> Spec:
        """Return a copy with these settings changed.

        An option that the new features have no use for is dropped, or if it is one of those given, refused.
        """
        method = self.method
        given = {name.lower(): value for name, value in given.items()}
        for name, ability in (
            (RATIO.name, "correct for a behaviour policy"),
            (FEATURE_KIND.name, "use features"),
        ):
            if name in given and not method.takes(name):
                raise InputError(f"{method.name} cannot {ability}; leave out {name}=.")

        named = {**self.settings, **given}
        values = read_options(method.name, method.all_options, named)
        features = str(values.get(FEATURE_KIND.name, FEATURE_KIND.default))
        extras = []
        for option in method.purpose.extra_options:
            if _is_in_use(option, features, named):
                extras.append((option.name, values[option.name]))
            elif option.name in given:
                raise InputError(f"{method.name} has no use for {option.name} with features={features}.")
        main_values = tuple(values[option.name] for option in method.options)
        return Spec(method, main_values, tuple(extras), self.named_by_user | given.keys())

    # In a world.

    def in_world(self, world: World) -> Spec:
        """Return a copy that uses the world's own features, if it has some and this spec names no others."""
        can_use_them = world.features is not None and self.method.takes(FEATURE_KIND.name)
        if can_use_them and FEATURE_KIND.name not in self.settings:
            return self.with_settings({FEATURE_KIND.name: "own"})
        return self

    def basis(self, world: World) -> Basis | None:
        """Return the features of every state, or None for a table."""
        if self.features == "table":
            return None
        counts = [int(self.settings[name]) for name in OPTIONS_OF_FEATURES[self.features]]
        return basis_of(world, self.features, *counts)

    def check(self, world: World) -> None:
        """Refuse settings that cannot go with its features in this world."""
        basis = self.basis(world)
        name = self.method.name
        if basis and self.ratio == "weighted":
            raise InputError(f"{name} with ratio=weighted needs a table. With features, use ratio=ordinary.")
        if basis and self.settings.get("alpha") == "1/n" and not basis.is_grouping:
            raise InputError(
                f"{name} can take alpha=1/n only where each state has one feature, as with groups."
            )

    def tuning(self, gamma: float, is_off_policy: bool = False) -> Tuning:
        """Return the rule that these settings select, with its parameters."""
        settings = self._rule_settings(is_off_policy) | {"gamma": gamma}
        rule = self.method.rule_for(settings)
        return Tuning(rule, rule.parameters_from(settings), settings)

    def _rule_settings(self, is_off_policy: bool) -> dict[str, Value]:
        """Return the settings for choosing a rule: always with `features`, and off-policy with `ratio`."""
        settings = self.settings | {FEATURE_KIND.name: self.features, RATIO.name: self.ratio}
        if not (is_off_policy and self.ratio):
            del settings[RATIO.name]
        return settings

    # In words.

    def equation(self, corrects: bool = False) -> str:
        """Return the equation of its rule, for when it does or does not correct for a behaviour policy."""
        rule = self.method.rule_for(self._rule_settings(corrects))
        if self.features != "table" and rule.equation_with_features:
            return rule.equation_with_features
        return rule.equation

    @property
    def kinds(self) -> list[str]:
        """Short descriptions of its features and its ratio, where it names them: ["10 groups", "no ρ"]."""
        settings = self.settings
        count = settings.get(FEATURE_COUNT.name)
        feature_words = {
            "table": "table",
            "own": "features",
            "groups": plural(int(count or 0), "group"),
            "tiles": f"{settings.get(TILINGS.name)}×{count} tiles",
            "fourier": f"{count} cosines",
        }
        words = [feature_words[self.features]] if FEATURE_KIND.name in settings else []
        ratio = settings.get(RATIO.name, "on")
        if ratio != "on":
            words.append("no ρ" if ratio == "off" else str(ratio))
        return words

    @property
    def small_print(self) -> list[str]:
        """Sentences that settle what the method's equation leaves open, as a worksheet needs."""
        entry = "state and action" if self.method.estimates.are_per_action else "state"
        sentences: dict[Value, str] = {
            "first": f"First-visit: only the first visit to each {entry} in an episode is updated.",
            "every": "Every-visit: each visit is updated, from the earliest on.",
            "replacing": "Replacing traces: a visit sets its trace to 1, and does not add 1.",
        }
        return [sentences[value] for value in self.values if value in sentences]

    @property
    def in_full(self) -> str:
        """The text for `-m` with every setting in it, so that a saved lab does not depend on defaults."""
        return self.text(also=self.settings)

    def text(self, also: Collection[str] = ()) -> str:
        """Return the text for `-m`. A setting at its default is left out, unless it is in `also`."""
        always_shown = {FEATURE_KIND.name, RATIO.name, *also}
        settings = ",".join(
            f"{option.name}={spell(value)}"
            for option, value in self.chosen
            if value != option.default or option.name in always_shown
        )
        return f"{self.method.name}:{settings}" if settings else self.method.name

    def __str__(self) -> str:
        return self.text()


# A method in any of the forms that a user may give: text for `-m`, a Spec, or their own function.
MethodArgument = str | Spec | Callable[..., object]


def read_spec(
    given: MethodArgument,
    fallbacks: Mapping[str, object] = frozendict(),
    world: World | None = None,
    may_run: bool = False,
    code: Mapping[str, str] = frozendict(),
) -> Spec:
    """Return the Spec for text such as `mc:visit=every,alpha=1/n`. `fallbacks` fills in what it leaves out.

    A Python file is run only if `may_run` is set. Its text is taken from `code`, if that has its name.
    """
    if isinstance(given, Spec):
        return given
    method, settings_text = _find_method(given, may_run, code)
    settings = {name.lower(): value for name, value in assignments(settings_text.split(",")).items()}
    spec = Spec.with_defaults(method)
    if world:
        spec = spec.in_world(world)
    spec = spec.with_settings(settings)
    left_out = spec.settings.keys() - settings.keys()
    return spec.with_settings({name: value for name, value in fallbacks.items() if name in left_out})


def _find_method(
    given: str | Callable[..., object], may_run: bool, code: Mapping[str, str]
) -> tuple[Method, str]:
    """Return the method that is named, and the text of any settings that follow its name."""
    if callable(given):
        return method_from_function(given), ""

    if match := METHOD_FILE.fullmatch(given):
        file, settings_text = match.groups(default="")
        if not may_run:
            raise NotAllowedError(
                f"It would run the Python file {quote(file)}. If you trust that, add --allow-import."
            )
        method = method_from_text(file, code[file]) if file in code else method_from_file(file)
        return method, settings_text

    typed_name, _, settings_text = given.partition(":")
    name = typed_name.strip().lower()
    name = AMERICAN_SPELLINGS.get(name, name)
    for table in RECORDED_TABLES.values():
        if name == table.name:
            return table, settings_text
    if name not in METHODS:
        raise unknown("method", typed_name, METHODS)
    return METHODS[name], settings_text


def _is_in_use(option: Option, features: str, named: Collection[str]) -> bool:
    """Return whether one of a method's extra options applies, with these features and these options named."""
    if option.name in (RATIO.name, FEATURE_KIND.name):
        return option.name in named
    if option in FEATURES:
        return option.name in OPTIONS_OF_FEATURES[features]
    return features != "table"  # Any other, such as the step size of dp, is for every kind of features.
