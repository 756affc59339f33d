"""The names and advice for the mistakes that span steps. Some are shared with `update` functions."""

from typing import Literal, NamedTuple

from tdlab.watching.mistakes import Mistake


class Fault(NamedTuple):
    label: str
    explanation: str
    severity: Literal["error", "warning"] = "error"


def _shared(mistake: Mistake, advice: str = "") -> Fault:
    return Fault(mistake.label, f"{mistake.explanation} {advice}".strip())


# In a return.
REWARD_DISCOUNTED = _shared(
    Mistake.REWARD_DISCOUNTED, "A return is R₁ + γ R₂ + γ² R₃ + …, so R₁ counts in full."
)
ONE_RETURN_FOR_ALL = _shared(Mistake.ONE_RETURN_FOR_ALL, "Sum only the rewards that follow each visit.")
RETURN_FORWARDS = Fault(
    "return accumulated forwards",
    "The return is accumulated forwards, so G holds the rewards before a visit and not those after it. "
    "Go through the episode from its last step to its first.",
)
REWARDS_UNDISCOUNTED = Fault(
    "rewards not discounted",
    "The rewards are added up without γ. The reward k steps after the first should be multiplied by γ^k.",
)
WRONG_EXPONENT = Fault(
    "wrong power of γ",
    "The rewards are discounted by the wrong powers of γ. "
    "Count from the visit that is being updated: G = R₁ + γ R₂ + γ² R₃ + ….",
)
REWARD_FOR_RETURN = Fault(
    "reward for return",
    "Each visit learns from its own reward alone, so later rewards never reach it. Write G = reward + γ G.",
)
REWARDS_OFF_BY_ONE = Fault(
    "rewards off by one",
    "The rewards are one step out of line with the states. "
    "A visit's return starts with the reward for the action that was taken there.",
)
LAST_REWARD_DROPPED = Fault(
    "last reward dropped",
    "The episode's last reward is left out of the returns. "
    "Unless you mean to replace it with 0, check where the sum or the list of rewards stops.",
    severity="warning",
)
RETURN_NOT_RESET = Fault(
    "return not reset",
    "G starts from the previous episode's return, so one episode's rewards count in the next. "
    "Set G = 0 for each episode.",
)

# In the visits that are updated.
LAST_VISIT_FOR_FIRST = _shared(
    Mistake.LAST_VISIT_FOR_FIRST,
    "Returns from last visits never include coming back, so their average is biased. "
    "Update a visit only if it does not occur earlier in the episode.",
)
FIRST_VISIT_BY_STATE = _shared(Mistake.FIRST_VISIT_BY_STATE, "Test whether the pair has occurred before.")
LAST_STEP_SKIPPED = _shared(Mistake.LAST_STEP_SKIPPED, "Check the bounds of the loop over the episode.")
FIRST_STEP_SKIPPED = Fault(
    "first step skipped",
    "An episode's first visit is never updated. Check that the updates include time 0.",
)
EPISODE_NOT_RESET = Fault(
    "episode not reset",
    "The list of steps still holds the earlier episodes, so their returns include later episodes' rewards. "
    "Start a new list for each episode.",
)
UPDATED_IN_MID_EPISODE = Fault(
    "updated in mid-episode",
    "It updates after every step, from returns that lack the rewards still to come. "
    "Move the updates after the loop that plays the episode.",
)
WRONG_COUNT = Fault(
    "wrong count",
    "The sum of an entry's returns is not divided by the number of those returns. "
    "For their average, add 1 to an entry's count exactly when a return is added to its sum.",
)
COUNT_OF_SOMETHING_ELSE = Fault(
    "wrong count",
    "The step size is 1 over {}, so an estimate is not the average of its returns, and one that is "
    "seldom updated hardly moves. For the average, count the returns of each entry separately.",
    severity="warning",
)

# In n-step methods.
DISCOUNTED_ONLY_ONCE = _shared(Mistake.DISCOUNTED_ONLY_ONCE, "Multiply it by γ ** n.")
WRONG_BOOTSTRAP_EXPONENT = DISCOUNTED_ONLY_ONCE._replace(label=WRONG_EXPONENT.label)
LAST_VISITS_DROPPED = _shared(Mistake.LAST_VISITS_DROPPED, "Go on updating until no visit is waiting.")
WINDOW_CARRIED_OVER = Fault(
    "window carried over",
    "An episode's last visits wait for rewards from the next episode. "
    "When an episode is over, update them from the rewards that there are, and empty the window.",
)
REWARD_MISSING = Fault(
    "reward missing",
    "The return has only n − 1 rewards before it bootstraps. Make the sum include the nth reward.",
)
BOOTSTRAP_OFF_BY_ONE = Fault(
    "bootstrap off by one",
    "It bootstraps from n − 1 steps ahead, so the last reward counts twice. "
    "Use the state that the nth reward led to.",
)
NO_BOOTSTRAP = Fault(
    "no bootstrap",
    "The return stops after n rewards, so later ones never count. "
    "Add γ ** n times the estimate n steps ahead, unless the episode has ended.",
)
BOOTSTRAPS_PAST_END = Fault(
    "bootstraps past the end",
    "The target includes the estimate of a terminal state, which is not 0 here. "
    "Nothing follows the end, so leave it out when `terminated` is true.",
)

# In traces.
TRACES_CARRIED_OVER = _shared(Mistake.TRACES_CARRIED_OVER)
TRACES_CARRIED_OVER_TIME_LIMIT = _shared(Mistake.TRACES_CARRIED_OVER_TIME_LIMIT)
TRACES_CLEARED_EARLY = _shared(Mistake.TRACES_CLEARED_EARLY, "Clear them after the last update.")
TRACES_DECAYED_EARLY = _shared(
    Mistake.TRACES_DECAYED_EARLY, "Decay the traces before marking it, or after use."
)
TRACES_NOT_DISCOUNTED = _shared(Mistake.TRACES_NOT_DISCOUNTED)
NO_SHARED_ERROR = _shared(Mistake.NO_SHARED_ERROR)
CUT_LATE = _shared(Mistake.CUT_LATE, "Test the next action, and not the one just taken.")
TRACES_NEVER_CUT = _shared(
    Mistake.TRACES_NEVER_CUT,
    "These are never cut. That is naive Q(λ), whose values include the cost of exploring.",
)._replace(severity="warning")
CUT_WHEN_GREEDY = Fault(
    "cut on the wrong action",
    "Traces are cut when the next action is greedy, and kept when it explores. Swap the two cases.",
)
TRACES_WITHOUT_LAMBDA = Fault("missing λ", "Traces decay by γ, so λ has no effect. They should decay by γλ.")
TRACES_NEVER_DECAY = Fault(
    "traces never decay",
    "Traces never decay, so every earlier visit gets full credit. Multiply them all by γλ at each step.",
)
TRACES_ALWAYS_CLEARED = Fault(
    "traces always cleared",
    "No trace lasts until the next step, so λ has no effect. "
    "Decay the traces by γλ at each step, and clear them only between episodes.",
)
ONLY_CURRENT_UPDATED = Fault(
    "only one entry updated",
    "Only the entry just visited is updated, so no credit reaches earlier ones. "
    "Add α δ z to the whole table.",
)

# In the TD error that traces share out.
_RIGHT_ERROR = "Write δ = reward + γ × next estimate − old estimate."
OLD_ESTIMATE_NOT_SUBTRACTED = _shared(Mistake.OLD_ESTIMATE_NOT_SUBTRACTED, _RIGHT_ERROR)
OLD_ESTIMATE_DISCOUNTED = _shared(Mistake.OLD_ESTIMATE_DISCOUNTED, _RIGHT_ERROR)
WRONG_SIGN = _shared(Mistake.WRONG_SIGN, _RIGHT_ERROR)
ERROR_WITHOUT_GAMMA = Fault("missing γ", f"The next estimate is not discounted. {_RIGHT_ERROR}")
ESTIMATES_SWAPPED = Fault(
    "estimates swapped", f"The old and next estimates have changed places. {_RIGHT_ERROR}"
)
