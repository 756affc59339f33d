"""The options that several methods share. An option that only one method has is in that method's file."""

from dataclasses import replace
from typing import NamedTuple

from tdlab.learning.episodes import RECENT_STEPS
from tdlab.learning.policies import EPSILON
from tdlab.learning.values import StepSize
from tdlab.options import Option

ALPHA = Option("alpha", 0.1, "step size", 0, 1, words=("1/n",), symbol="α")
CONSTANT_ALPHA = replace(ALPHA, words=())
BETA = Option("beta", 0.1, "the second step size", 0, 1, symbol="β")
LAMBDA = Option("lambda", 0.8, "how far back credit reaches", 0, 1, symbol="λ")
N = Option("n", 4, "rewards to see before bootstrapping", 1, RECENT_STEPS // 2, whole=True, symbol="n")
TRACE = Option("trace", "accumulating", "what a repeat visit does", words=("accumulating", "replacing"))
VISIT = Option("visit", "first", "which visits in an episode count", words=("first", "every"))
PLANNING = Option(
    "planning", 5, "updates from memory after each real one", 0, 1000, whole=True, symbol="plan"
)

DECAY = Option("decay", 0.0, "ε becomes ε / (1 + decay × episodes)", 0, 1000)
EXPLORATION = (replace(EPSILON, default=0.1), DECAY)

RATIO = Option("ratio", "on", "correction for a behaviour policy", words=("on", "off"))

FEATURE_KIND = Option(
    "features", "table", "what estimates are made of", words=("table", "own", "groups", "tiles", "fourier")
)
FEATURE_COUNT = Option("count", 10, "groups, tiles or cosines along each side", 1, 1000, whole=True)
TILINGS = Option("tilings", 4, "layers of tiles, each shifted a little", 1, 64, whole=True)
FEATURES = (FEATURE_KIND, FEATURE_COUNT, TILINGS)


class GammaOnly(NamedTuple):
    """The parameters of a rule that has no step size."""

    gamma: float


class GammaAndAlpha(NamedTuple):
    """The parameters of a rule that needs only the discount and a step size."""

    gamma: float
    alpha: StepSize
