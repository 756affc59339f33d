"""What a method is for: predicting the values of a given policy, or finding the best policy."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

from tdlab.exact.fixed_points import Backup
from tdlab.learning.agents import Agent, EpsilonGreedy
from tdlab.learning.estimates import ACTION_VALUES, STATE_VALUES, Estimates
from tdlab.options import Option


@dataclass(frozen=True, kw_only=True)
class Purpose:
    description: ClassVar[str]
    truth_name: ClassVar[str]  # what the exact values that it is scored against are called
    chooses_actions: ClassVar[bool]

    estimates: Estimates
    agent: type[Agent]
    extra_options: tuple[
        Option, ...
    ] = ()  # those for features and ratios, which apply only when they are used

    def backup(self, parameters: Any) -> Backup | None:
        """Return how far its targets reach, from which its fixed point with features is worked out.

        It is None if the method does not bootstrap, or if no formula is known.
        """
        return None

    @property
    def bootstraps_with_features(self) -> bool:
        """Whether it has two parts of the deadly triad when it is given features."""
        return False

    @property
    def learns_exploring_policy(self) -> bool:
        """Whether it is on-policy control, which learns the values of the policy that explores."""
        return False


@dataclass(frozen=True, kw_only=True)
class Prediction(Purpose):
    """The agent follows a given policy, and the method learns that policy's state values."""

    description = "Prediction: learn a policy's values"
    truth_name = "true value"
    chooses_actions = False

    estimates: Estimates = STATE_VALUES
    agent: type[Agent] = Agent
    backup_for: Callable[[Any], Backup | None] | None = None  # It is given the rule's parameters.

    def backup(self, parameters: Any) -> Backup | None:
        return self.backup_for(parameters) if self.backup_for else None

    @property
    def bootstraps_with_features(self) -> bool:
        return self.backup_for is not None


@dataclass(frozen=True, kw_only=True)
class Control(Purpose):
    """The agent chooses its own actions, and the method seeks the optimal policy."""

    description = "Control: find the best policy"
    truth_name = "optimal value"
    chooses_actions = True

    estimates: Estimates = ACTION_VALUES
    agent: type[Agent] = EpsilonGreedy


@dataclass(frozen=True, kw_only=True)
class OnPolicyControl(Control):
    """Control that learns about the policy which it follows, exploration included."""

    @property
    def learns_exploring_policy(self) -> bool:
        return True
