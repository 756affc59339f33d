"""The names that programs usually give to parameters and to tables."""

import re
from functools import cache

from tdlab.watching.run import Parameter

_PARAMETER_NAMES: dict[Parameter, str] = {
    "alpha": "alpha|α|lr|eta|learn(ing)?rate|stepsize",
    "gamma": "gamma|γ|y|discount(ing)?(factor|rate)?",
    "epsilon": "epsilon|ε|eps|explore|exploration(rate|prob(a|ability)?)?",
    # These are the settings that show that ε is meant to fall: its rate of decay, and its floor.
    "epsilon_decay": "(epsilon|eps|exploration)(decay.*|dec|min|end|final)|decay(rate|factor)?"
    "|(min|final|end)(epsilon|eps|exploration(rate)?)",
    "lambda": "lambda|λ|lam|lamb|lambd|lmbda|lamda|lmb|tracedecay",
    "n": "n|nsteps?",
}
_ESTIMATES = re.compile(
    r"([qv]|.*values?|[qv](table|tab|func(tion)?|hat|sa)|table|estimates?|u|utilit.*)[12ab]?"
)
_BOOKKEEPING = re.compile(
    r"[ncez]|pi|.*(sum|total|return|count|visit|trace|elig|policy|prob|model|reward|hist).*"
)


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


@cache
def parameter_named(name: str) -> Parameter | None:
    """Return the parameter that a variable of this name usually holds, if any."""
    plain_name = _plain(name)
    return next((key for key, pattern in _PARAMETER_NAMES.items() if re.fullmatch(pattern, plain_name)), None)


def suggests_estimates(name: str) -> bool:
    """Return whether this is a usual name for estimates, such as `Q`, `values` or `V_td`."""
    has_symbol = bool({"q", "v"} & set(name.lower().split("_"))) and not suggests_bookkeeping(name)
    return has_symbol or bool(_ESTIMATES.fullmatch(_plain(name)))


def suggests_sums(name: str) -> bool:
    return bool(re.fullmatch("(?!n|.*(count|num|visit)).*(sum|total|return).*", _plain(name)))


def suggests_bookkeeping(name: str) -> bool:
    """Return whether this is the usual name of a table of counts, sums, traces or probabilities."""
    return bool(_BOOKKEEPING.fullmatch(_plain(name)))
