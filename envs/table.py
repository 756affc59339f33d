"""Building a world from named states and a list of transitions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from msgspec import structs

from tdlab.envs.description import Outcome, Policies, Table
from tdlab.envs.layouts import list_layout, picture_layout
from tdlab.envs.world import PolicyTable, Row, World, check_size
from tdlab.errors import InputError, quote, unknown
from tdlab.options import LARGEST_NUMBER

SUM_TOLERANCE = 1.5e-3  # This allows thirds to be typed as .333.
FLOAT_ERROR = 1e-12  # In floating point, 1 - 0.9 - 0.1 is just below 0.


class TransitionError(InputError):
    """A mistake in the transition at `index`, from which a file's reader can work out the line."""

    def __init__(self, index: int, message: str) -> None:
        super().__init__(message)
        self.index = index


def build_table(table: Table) -> World:
    """Build the world that a table describes, or raise InputError if the description is invalid.

    A state that no transition leaves is terminal. Probabilities are rescaled to sum to exactly 1.
    """
    outcomes = table.transitions
    nonterminal = dict.fromkeys(outcome.origin for outcome in outcomes)
    states = index_names([*table.states, *nonterminal, *(outcome.to for outcome in outcomes)])
    actions = index_names(outcome.action for outcome in outcomes)
    check_size(len(states), len(outcomes), len(actions))

    totals = check_transitions(outcomes)
    rows = [
        Row(
            states[outcome.origin],
            actions[outcome.action],
            outcome.p / totals[outcome.origin, outcome.action],
            states[outcome.to],
            outcome.reward,
            outcome.ends or outcome.to not in nonterminal,
            outcome.noise,
        )
        for outcome in outcomes
        if outcome.p > 0
    ]
    start = _read_distribution(
        table.start or list(nonterminal), nonterminal, subject="start", name_kind="state to start in"
    )

    available_actions: dict[str, list[str]] = defaultdict(list)
    for state, action in totals:
        available_actions[state].append(action)
    policies = read_policies(table.policies, available_actions, states, actions)

    if table.picture:
        # A terminal state whose name is in brackets, such as `(end)`, need not be drawn.
        required_states = [state for state in states if state in nonterminal or not state.startswith("(")]
        layout = picture_layout(table.picture, states, required_states)
    else:
        layout = list_layout(list(states))
    start_by_index = {states[state]: probability for state, probability in start.items()}
    return World(table, list(states), list(actions), rows, start_by_index, layout, policies)


def index_names(names: Iterable[str]) -> dict[str, int]:
    """Number the distinct names from 0, in the order in which they first appear."""
    return {name: index for index, name in enumerate(dict.fromkeys(names))}


def check_transitions(outcomes: Sequence[Outcome]) -> dict[tuple[str, str], float]:
    """Check the outcomes' probabilities and rewards, and return the total probability by (state, action).

    Raise TransitionError if a number is out of range, or if a total is not close to 1.
    """
    if not outcomes:
        raise InputError("It has no transitions.")
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for index, outcome in enumerate(outcomes):
        if not -FLOAT_ERROR <= outcome.p <= 1 + SUM_TOLERANCE:
            raise TransitionError(index, f"A probability must be from 0 to 1, not {outcome.p:g}.")
        if not (abs(outcome.reward) <= LARGEST_NUMBER and 0 <= outcome.noise <= LARGEST_NUMBER):
            message = "A reward must be a finite number within ±1e9, and noise not negative."
            raise TransitionError(index, message)
        totals[outcome.origin, outcome.action] += outcome.p
    for (state, action), total in totals.items():
        if abs(total - 1) > SUM_TOLERANCE:
            raise _wrong_total_error(outcomes, state, action, total)
    return totals


def _wrong_total_error(outcomes: Sequence[Outcome], state: str, action: str, total: float) -> TransitionError:
    """Make the error for a state and action whose probabilities do not sum to 1, at their first outcome."""
    first_index = [(outcome.origin, outcome.action) for outcome in outcomes].index((state, action))
    has_several_actions = any(outcome.action != action for outcome in outcomes)
    by_action = f" by {quote(action)}" if has_several_actions else ""
    message = f"The probabilities from {quote(state)}{by_action} sum to {total:g}, not 1."
    return TransitionError(first_index, message)


def with_ends(table: Table) -> Table:
    """Return the table with its absorbing states made terminal, or the same table if that changes nothing.

    An absorbing state only returns to itself, with no reward. If it is also a start, it keeps its actions,
    and they end the episode at once. A table in which every state is absorbing is left as it is.
    """
    outcomes = table.transitions
    check_transitions(outcomes)
    origins = dict.fromkeys(outcome.origin for outcome in outcomes)
    active = {outcome.origin for outcome in outcomes if _has_effect(outcome)}
    absorbing = origins.keys() - active
    if not absorbing or not active:
        return table

    starts = {table.start} if isinstance(table.start, str) else set(table.start)
    transitions = []
    for outcome in outcomes:
        if outcome.origin in active:
            transitions.append(outcome)
        elif outcome.origin in starts:
            transitions.append(structs.replace(outcome, ends=True))
    policies = {
        name: {state: choice for state, choice in policy.items() if state not in absorbing}
        for name, policy in table.policies.items()
    }
    states = tuple(dict.fromkeys([*table.states, *origins]))
    return structs.replace(table, transitions=tuple(transitions), states=states, policies=policies)


def _has_effect(outcome: Outcome) -> bool:
    """Return whether an outcome is possible, and either changes the state or pays a reward."""
    return outcome.p > 0 and (outcome.to != outcome.origin or outcome.reward != 0 or outcome.noise != 0)


def read_policies(
    policies: Policies,
    available_actions: Mapping[str, Sequence[str]],
    states: Mapping[str, int],
    actions: Mapping[str, int],
) -> dict[str, PolicyTable]:
    """Check a description's policies, and convert their names to the indices in `states` and `actions`.

    `available_actions` has each nonterminal state's actions. A policy is uniform in a state that it omits.
    """
    tables: dict[str, PolicyTable] = {}
    for name, policy in policies.items():
        for state in policy:
            if state not in available_actions:
                raise unknown("state in the policy:", state, available_actions)
        table = {}
        for state, state_actions in available_actions.items():
            distribution = _read_distribution(
                policy.get(state, state_actions),
                state_actions,
                subject=f"the policy in {quote(state)}",
                name_kind=f"action in the policy for {quote(state)}:",
            )
            for action, probability in distribution.items():
                table[states[state], actions[action]] = probability
        tables[name] = table
    return tables


def _read_distribution(
    choice: str | Sequence[str] | Mapping[str, float],
    valid_names: Collection[str],
    subject: str,
    name_kind: str,
) -> dict[str, float]:
    """Return probabilities by name, given one name, several equally likely names, or their probabilities.

    For error messages, `subject` says what the distribution is, and `name_kind` what its names are.
    """
    if isinstance(choice, str):
        choice = [choice]
    if not isinstance(choice, Mapping):
        choice = dict.fromkeys(choice, 1 / len(set(choice)))
    for name in choice:
        if name not in valid_names:
            raise unknown(name_kind, name, valid_names)
    total = sum(choice.values())
    if not (abs(total - 1) <= SUM_TOLERANCE and min(choice.values()) >= 0):
        raise InputError(
            f"The probabilities of {subject} must be positive and sum to 1; they sum to {total:g}."
        )
    return {name: probability / total for name, probability in choice.items()}
