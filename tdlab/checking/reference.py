"""The built-in methods that a file can be checked against."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from tdlab.errors import InputError
from tdlab.lab.by_hand import METHODS_BY_HAND
from tdlab.lab.spec import Spec, read_spec
from tdlab.learning.method import Settings
from tdlab.methods import METHODS
from tdlab.options import assignments


class Reference(NamedTuple):
    """The method that `--against` names."""

    spec: Spec
    named_settings: Settings

    @property
    def fixed_settings(self) -> Settings:
        """The numbers that were named with it, which the cases do not vary."""
        return {name: value for name, value in self.named_settings.items() if not isinstance(value, str)}


def read_reference(text: str) -> Reference:
    """Return the reference for text such as `td0:alpha=0.1`, or refuse a method that cannot be one."""
    typed_name, _, settings_text = text.partition(":")
    name = typed_name.strip().lower()
    is_method_or_file = name in METHODS or ".py" in name
    if is_method_or_file and name not in METHODS_BY_HAND:
        choices = ", ".join(METHODS_BY_HAND)
        raise InputError(f"A file cannot be checked against {name}. Choose from {choices}.")

    spec = read_spec(text)
    if spec.extras:
        raise InputError("A file is checked with a table and no ratios, so leave out features= and ratio=.")
    named = {setting.lower() for setting in assignments(settings_text.split(","))}
    return Reference(spec, {setting: value for setting, value in spec.settings.items() if setting in named})


def built_in_specs(per_action: bool) -> Iterator[Spec]:
    """Yield each method that learns Q if `per_action` is set, or else V. Those with fewer options come first.

    A method with a choice of forms, such as first-visit and every-visit, is yielded once in each form.
    """
    methods = [METHODS[name] for name in METHODS_BY_HAND]
    for method in sorted(methods, key=lambda method: len(method.options)):
        if method.estimates.are_per_action != per_action:
            continue
        choices = {option.name: option.words for option in method.options if option.default in option.words}
        for words in product(*choices.values()):
            yield Spec.with_defaults(method).with_settings(dict(zip(choices, words, strict=True)))


def full_title(spec: Spec) -> str:
    """Return the method's title with the form that it takes, such as `every-visit MC`."""
    if "visit" in spec.settings:
        return f"{spec.settings['visit']}-visit {spec.method.title}"
    if "trace" in spec.settings:
        return f"{spec.settings['trace']} {spec.method.title}"
    return spec.method.title
