"""The step sizes that a method gets when the user gives none.

They depend on the world and on the features. Every interface builds its methods through a Setup, and a
Setup calls this module, so they all agree.
"""

from dataclasses import replace

from tdlab.envs.world import World
from tdlab.errors import InputError
from tdlab.lab.spec import Spec, read_spec
from tdlab.learning.basis import Basis
from tdlab.learning.parameters import ALPHA
from tdlab.options import Option, Value
lazy from tdlab.user_methods.loading import METHOD_FILE

STEP_SIZES = ("alpha", "beta")


def with_default_step_sizes(spec: Spec, world: World) -> Spec:
    """Return the spec with this world's default for each step size that the user has not chosen."""
    defaults = default_step_sizes(spec, world)
    unchosen = {name: value for name, value in defaults.items() if name not in spec.named_by_user}
    return replace(spec.with_settings(unchosen), named_by_user=spec.named_by_user)


def as_a_suggestion(spec: Spec, world: World) -> Spec:
    """Return one of the world's own methods, marked so that its step sizes follow a change of features."""
    defaults = default_step_sizes(spec, world)
    usual = {name for name, value in defaults.items() if spec.settings[name] == value}
    return replace(spec, named_by_user=spec.named_by_user - usual)


def method_text(spec: Spec, world: World) -> str:
    """Return the text that `-m` takes to give exactly this spec in this world."""
    defaults = default_step_sizes(spec, world)
    return spec.text(also=[name for name, value in defaults.items() if spec.settings[name] != value])


def default_step_sizes(spec: Spec, world: World) -> dict[str, Value]:
    """Return the default of each step size that this method has."""
    options = [option for option, _ in spec.chosen if option.name in STEP_SIZES]
    return {option.name: _default(option, spec, world) for option in options}


def _default(option: Option, spec: Spec, world: World) -> Value:
    """Use the world's value for these features. Failing that, scale down the value for a table."""
    basis = spec.basis(world)
    suggested = _suggested(option, spec, world)
    if suggested is not None:
        return suggested
    if basis is None:
        return option.default

    for_a_table = _suggested(option, replace(spec, extras=()), world)
    if for_a_table is None or for_a_table == "1/n":
        for_a_table = ALPHA.default
    scaled = float(for_a_table) / _squared_length(basis)
    return min(float(f"{scaled:.3g}"), float(option.default))


def _squared_length(basis: Basis) -> float:
    """Return the mean of x·x, by which Sutton and Barto divide α (section 9.6).

    It is raised where one state's x·x is over ten times the mean, so that no single update overshoots.
    """
    lengths = basis.squared_lengths()
    return max(float(lengths.mean()), float(lengths.max()) / 10, 1.0)


def _suggested(option: Option, spec: Spec, world: World) -> Value | None:
    """Return the value that the world gives this method, or else one that learns the same kind of table."""
    candidates = [
        other
        for other in _suggested_methods(world)
        if option.name in other.named_by_user and other.feature_settings == spec.feature_settings
    ]
    for other in candidates:
        if other.method is spec.method:
            return other.settings[option.name]
    for other in candidates:
        value = other.settings[option.name]
        if option.name == ALPHA.name and value != "1/n" and _learn_alike(other, spec):
            return value
    return None


def _learn_alike(one: Spec, other: Spec) -> bool:
    kinds = [
        (m.estimates.are_per_action, m.purpose.chooses_actions, m.schedule.uses_model)
        for m in (one.method, other.method)
    ]
    return kinds[0] == kinds[1]


def _suggested_methods(world: World) -> list[Spec]:
    """Return the built-in methods that the world lists. A file that it lists is never run for this."""
    specs = []
    for text in world.description.methods:
        if METHOD_FILE.fullmatch(text):
            continue
        try:
            specs.append(read_spec(text, world=world))
        except InputError:
            continue  # The mistake is reported if the world's own methods are ever used.
    return specs
