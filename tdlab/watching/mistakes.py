"""The mistakes that are often made in writing a method, with the advice that a verdict gives for each."""

from enum import Enum, unique

from tdlab.watching import families


@unique
class Mistake(Enum):
    """A known mistake, with the label that a verdict gives it, its explanation, and where it can be made.

    Several forms of one mistake share a label. They are tried in the order in which they are listed here.
    """

    def __init__(self, label: str, explanation: str, method_names: frozenset[str]) -> None:
        self.label = label
        self.explanation = explanation
        self.method_names = method_names

    OLD_ESTIMATE_DISCOUNTED = (
        "misplaced bracket",
        "γ multiplies the old estimate as well as the next state's.",
        families.ONE_STEP,
    )
    REWARD_DISCOUNTED = (
        "misplaced bracket",
        "γ multiplies the reward as well as what follows it.",
        families.ONE_STEP | families.MONTE_CARLO,
    )
    OLD_ESTIMATE_OUTSIDE_BRACKET = (
        "misplaced bracket",
        "The old estimate is subtracted outside α's bracket.",
        families.ONE_STEP,
    )
    NO_BRACKET = (
        "misplaced bracket",
        "α multiplies only the reward, and not the whole error.",
        families.ONE_STEP,
    )
    OLD_ESTIMATE_NOT_SUBTRACTED = (
        "old estimate not subtracted",
        "The error should be the target minus the old estimate.",
        families.ONE_STEP,
    )
    OLD_ESTIMATE_DROPPED = (
        "old estimate dropped",
        "It sets the estimate to α δ, where it should add α δ. Write += in place of =.",
        families.ONE_STEP,
    )
    WRONG_SIGN = (
        "wrong sign",
        "It moves the estimate away from the target.",
        families.ONE_STEP,
    )
    LAST_STEP_SKIPPED = (
        "last step skipped",
        "The last state before the terminal one is never updated, as if it were terminal itself.",
        families.ONE_STEP | families.MONTE_CARLO,
    )
    LAST_VISIT_FOR_FIRST = (
        "last visit for first",
        "Walking backward, the first visit that it meets is really the last.",
        families.MONTE_CARLO,
    )
    ONE_RETURN_FOR_ALL = (
        "one return for all",
        "Every state gets the whole episode's return, and not the return from its visit.",
        families.MONTE_CARLO,
    )
    FIRST_VISIT_BY_STATE = (
        "first visit by state",
        "A first visit is of a state and an action, and not of the state alone.",
        families.MONTE_CARLO_CONTROL,
    )
    LAST_VISITS_DROPPED = (
        "last visits dropped",
        "When an episode is over, its last n − 1 visits are never learned from.",
        families.N_STEP,
    )
    SHORT_EPISODE_DROPPED = (
        "episode shorter than n",
        "An episode with fewer than n steps is never learned from.",
        families.N_STEP,
    )
    DISCOUNTED_ONLY_ONCE = (
        "γ for γ^n",
        "The estimate that it bootstraps from is n steps away, so it should be discounted n times.",
        families.N_STEP,
    )
    TRACES_CARRIED_OVER = (
        "traces carried over",
        "Traces last into the next episode. When one is over, set z[:] = 0.",
        families.TRACES,
    )
    TRACES_CARRIED_OVER_TIME_LIMIT = (
        "traces carried over",
        "Traces last into the next episode after a time limit. Clear z if truncated, too.",
        families.TRACES,
    )
    TRACES_CLEARED_EARLY = (
        "traces cleared early",
        "Traces are cleared before the last reward is shared out.",
        families.TRACES,
    )
    TRACES_DECAYED_EARLY = (
        "traces faded early",
        "The trace of the state just visited decays before it is used, so it is γλ and not 1.",
        families.TRACES,
    )
    TRACES_NOT_DISCOUNTED = (
        "missing γ",
        "Traces decay by λ, and should decay by γλ.",
        families.TRACES,
    )
    NO_SHARED_ERROR = (
        "no shared δ",
        "Each traced state moves toward the target. All should move by the one δ.",
        families.TRACES,
    )
    ARGMAX_FOR_MAX = (
        "argmax for max",
        "It bootstraps from the best action's number, and not its value.",
        families.Q_LEARNING,
    )
    TIES_NOT_SHARED = (
        "ties",
        "Each action that ties for best gets all of 1 − ε; they should share it.",
        families.EXPECTED_SARSA,
    )
    TIE_CUTS_TRACES = (
        "ties",
        "An action that ties for best is taken for exploring, and cuts the traces.",
        families.WATKINS,
    )
    CUT_LATE = (
        "cut on the wrong action",
        "Traces are cut after an exploring action's δ is shared out, and not before.",
        families.WATKINS,
    )
    CUT_LATE_BY_UPDATED_VALUES = (
        "cut on the wrong action",
        "Traces are cut after an exploring action's δ is shared out.",
        families.WATKINS,
    )
    TRACES_NEVER_CUT = (
        "traces never cut",
        "Watkins's Q(λ) cuts the traces when an action is not greedy.",
        families.WATKINS,
    )


def possible_mistakes(method_name: str) -> list[Mistake]:
    """Return the known mistakes that can be made in writing this method."""
    return [mistake for mistake in Mistake if method_name in mistake.method_names]
