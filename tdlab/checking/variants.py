"""The conventions in which correct implementations of one method differ from each other."""

from dataclasses import dataclass, replace
from enum import Enum

from tdlab.lab.spec import Spec
from tdlab.watching import families


class TimeLimit(Enum):
    """What Monte Carlo does with an episode that a time limit has cut short."""

    DISCARD = "discard"
    TREAT_AS_END = "treat as end"
    BOOTSTRAP = "bootstrap"


@dataclass(frozen=True)
class Variant:
    """A correct form of a method. The defaults are the conventions of the built-in method."""

    spec: Spec
    sample_average: bool = False  # Its step size is 1/N, although the spec has a constant α.
    backward: bool = False  # It updates an episode's visits from last to first.
    clears_other_actions: bool = False  # A replacing trace also clears those of the state's other actions.
    cuts_when_taken: bool = False  # Q(λ) judges whether an action is greedy when it is taken, not chosen.
    time_limit: TimeLimit = TimeLimit.DISCARD

    @property
    def built_in(self) -> Spec:
        """The built-in method that is nearest to this variant."""
        return self.spec.with_settings({"alpha": "1/n"}) if self.sample_average else self.spec

    @property
    def is_built_in(self) -> bool:
        """Whether `built_in` gives exactly this variant's numbers."""
        return self == Variant(self.spec, self.sample_average)

    @property
    def convention(self) -> str | None:
        """How it differs from the method that was asked for, in words, or None if it does not."""
        differences = {
            "uses a step size of 1/N": self.sample_average,
            "updates an episode's visits from last to first": self.backward,
            "clears the traces of a state's other actions": self.clears_other_actions,
            "judges whether an action is greedy when it is taken": self.cuts_when_taken,
            "treats a time limit as the end": self.time_limit is TimeLimit.TREAT_AS_END,
            "bootstraps at a time limit": self.time_limit is TimeLimit.BOOTSTRAP,
        }
        return "; ".join(words for words, applies in differences.items() if applies) or None


def variants_of(spec: Spec, alpha_is_fixed: bool, with_time_limits: bool) -> list[Variant]:
    """Return the correct forms of a method, starting with the built-in one.

    A step size of 1/N is left out if `alpha_is_fixed`, which means that the user named a value for α.
    The forms that differ only at a time limit are included if `with_time_limits` is set.
    """
    method = spec.method
    variants = [Variant(spec)]
    if method.name in families.MONTE_CARLO | families.LAMBDA_RETURN:
        variants += [replace(variant, backward=True) for variant in variants]
    if method.name in families.WATKINS:
        variants += [replace(variant, cuts_when_taken=True) for variant in variants]
    if method.estimates.are_per_action and spec.settings.get("trace") == "replacing":
        variants += [replace(variant, clears_other_actions=True) for variant in variants]
    can_average = any(option.name == "alpha" and "1/n" in option.words for option in method.options)
    if can_average and not alpha_is_fixed and spec.settings["alpha"] != "1/n":
        # An average does not depend on the order of its terms, so it needs no backward form.
        variants.append(Variant(spec, sample_average=True))
    if with_time_limits and method.name in families.MONTE_CARLO:
        variants = [replace(variant, time_limit=rule) for rule in TimeLimit for variant in variants]
    return variants
