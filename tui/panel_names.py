"""The name and the colour of each panel, which its curves and sums share.

Both depend on which other methods are in the scene, so each function takes all the specs at once.
"""

from collections import Counter
from functools import lru_cache

from tdlab.lab.colours import METHOD_COLOURS, distinct_colours
from tdlab.lab.spec import Spec
from tdlab.learning.parameters import FEATURES, RATIO
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.wording import choice_in_words, short_name

CACHED_SCENES = 32


def method_colour(method_name: str) -> int:
    """Return the usual colour of a built-in method."""
    return s.series(METHOD_COLOURS[method_name])


@lru_cache(maxsize=CACHED_SCENES)
def panel_colours(specs: tuple[Spec, ...]) -> tuple[int, ...]:
    """Return a different colour for each panel: its method's usual one, unless an earlier panel has that."""
    return tuple(s.series(colour) for colour in distinct_colours(specs))


@lru_cache(maxsize=CACHED_SCENES)
def panel_names(specs: tuple[Spec, ...], short: bool = True) -> tuple[str, ...]:
    """Return a different name for each panel, such as "MC", "TD(0) α=.1" and "TD(0) α=.5".

    Panels that are alike in every setting are told apart by their numbers. If `short` is set, a method with a
    long title goes by its abbreviation.
    """
    names = []
    for spec, difference in zip(specs, panel_differences(specs), strict=True):
        method_name = short_name(spec) if short else spec.method.title
        names.append(f"{method_name} {difference}".rstrip())
    uses = Counter(names)
    return tuple(name if uses[name] == 1 else f"{number} {name}" for number, name in enumerate(names, 1))


@lru_cache(maxsize=CACHED_SCENES)
def panel_differences(specs: tuple[Spec, ...]) -> tuple[str, ...]:
    """Return the settings that set each panel apart from others with the same method, such as "α=.5".

    The text is empty for a panel whose method appears only once.
    """
    differences = []
    for spec in specs:
        namesakes = [_setting_phrases(other) for other in specs if other.method.title == spec.method.title]
        phrases = [
            phrase
            for name, phrase in _setting_phrases(spec).items()
            if any(namesake.get(name, phrase) != phrase for namesake in namesakes)
        ]
        differences.append(" ".join(phrases))
    return tuple(differences)


def _setting_phrases(spec: Spec) -> dict[str, str]:
    """Return a short phrase for each of a spec's settings, by the name of the setting."""
    has_features = spec.features != "table"
    phrases = {"features": spec.kinds[0] if has_features else "table"}
    if spec.ratio:
        phrases[RATIO.name] = {"on": "with ρ", "off": "no ρ"}.get(spec.ratio, spec.ratio)
    for option, value in spec.chosen:
        if option in FEATURES or option.name == RATIO.name:
            continue
        if option.low is None:  # Its values are words, such as "replacing", which need no label.
            phrases[option.name] = choice_in_words(option.name, value)
        else:
            phrases[option.name] = f"{option.symbol or option.name}={setting(value)}"
    return phrases
