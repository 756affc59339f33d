"""Reading environments in the style of Gymnasium's toy-text ones, which have a transition table `P`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import gymnasium as gym
from gymnasium.envs.toy_text import BlackjackEnv, CliffWalkingEnv, FrozenLakeEnv, TaxiEnv
from msgspec import structs

from tdlab.envs.adapters.toy_text_pictures import NO_STATE, draw_blackjack, draw_map, lake_letters
from tdlab.envs.description import Outcome, Table, Unmodelled
from tdlab.envs.grid import cells_of
from tdlab.envs.world import check_size
from tdlab.errors import InputError, quote

DEFAULT_GAMMA = 0.99
ACTION_NAMES = {
    FrozenLakeEnv: ("left", "down", "right", "up"),
    CliffWalkingEnv: ("up", "right", "down", "left"),
    BlackjackEnv: ("stick", "hit"),
    TaxiEnv: ("down", "up", "right", "left", "pickup", "dropoff"),
}


def is_toy_text(unwrapped: object) -> bool:
    """Return whether an environment is one of Gymnasium's toy-text ones, or a subclass of one."""
    return isinstance(unwrapped, tuple(ACTION_NAMES))


def has_standard_dynamics(unwrapped: Any) -> bool:
    """Return whether `step` and `reset` are Gymnasium's toy-text ones, which do just what `P` says."""
    methods = (type(unwrapped).step, type(unwrapped).reset)
    return all(method.__module__.startswith("gymnasium.envs.toy_text") for method in methods)


def action_names(env: gym.Env[Any, Any]) -> tuple[str, ...]:
    """Return a name for each action: its toy-text name where that is certain, or else its number."""
    space: Any = env.action_space
    names: tuple[str, ...] = ()
    for env_class, standard_names in ACTION_NAMES.items():
        if isinstance(env.unwrapped, env_class):
            names = standard_names
            break
    if len(names) > space.n or _may_renumber_actions(env):
        names = ()
    numbers = (str(action) for action in range(len(names), space.n))
    return (*names, *numbers)


def _may_renumber_actions(env: gym.Env[Any, Any]) -> bool:
    """Return whether any of the environment's wrappers transforms actions or changes the action space."""
    layer = env
    while isinstance(layer, gym.Wrapper):
        if isinstance(layer, gym.ActionWrapper) or layer.env.action_space != env.action_space:
            return True
        layer = layer.env
    return False


def read_table(
    env: gym.Env[Any, Any],
    name: str,
    start_distribution: Iterable[float],
    masks: Mapping[str, Sequence[bool]] = frozendict(),
) -> Table:
    """Convert the environment's `P` to a `Table`, without masked actions or unreachable states' transitions.

    `masks` says which actions are available, by the state's name. A state with no mask has every action.
    """
    unwrapped: Any = env.unwrapped
    check_size(len(unwrapped.P))
    if isinstance(unwrapped, FrozenLakeEnv):
        _check_lake_letters(unwrapped)
    start = {state: float(p) for state, p in enumerate(start_distribution) if p > 0}
    if not start:
        raise InputError(f"{name} has no state to start in: a map needs an S.")
    model = {state: unwrapped.P[state] for state in range(len(unwrapped.P))}
    actions = action_names(unwrapped)

    # Follow the transitions from the starts, to find every nonterminal state that can be reached.
    outcomes: dict[int, list[Outcome]] = {}
    frontier = list(start)
    while frontier:
        state = frontier.pop()
        if state not in outcomes:
            outcomes[state] = _read_outcomes(model, state, actions, masks)
            # A user's table may write a state's number as a float.
            frontier.extend(int(float(outcome.to)) for outcome in outcomes[state] if not outcome.ends)
    if isinstance(unwrapped, FrozenLakeEnv):
        # Ice that is cut off by holes still has a value.
        for state, letter in enumerate(lake_letters(unwrapped)):
            if letter not in "GH" and state not in outcomes:
                outcomes[state] = _read_outcomes(model, state, actions, masks)

    return Table(
        name=name,
        gamma=_default_gamma(unwrapped),
        states=tuple(map(str, model)),
        start={str(state): p for state, p in start.items()},
        transitions=tuple(outcome for state in sorted(outcomes) for outcome in outcomes[state]),
        picture=draw_map(unwrapped),
    )


def _read_outcomes(
    model: Mapping[int, Any], state: int, actions: Sequence[str], masks: Mapping[str, Sequence[bool]]
) -> list[Outcome]:
    """Return the possible outcomes of each available action in one state of a table `P`."""
    mask = masks.get(str(state))
    outcomes = []
    for action, action_name in enumerate(actions):
        if mask is not None and not mask[action]:
            continue
        for probability, next_state, reward, terminated in model[state][action]:
            if probability > 0:
                outcome = Outcome(
                    origin=str(state),
                    action=action_name,
                    to=str(next_state),
                    p=float(probability),
                    reward=float(reward),
                    ends=bool(terminated),
                )
                outcomes.append(outcome)
    return outcomes


def _check_lake_letters(lake: FrozenLakeEnv) -> None:
    invalid_letters = set(lake_letters(lake)) - set("SFHG")
    if invalid_letters:
        raise InputError(
            f"A lake is made of S, F, H and G, and {quote(min(invalid_letters))} is none of them."
        )


def _default_gamma(unwrapped: object) -> float:
    """Return the discount to use unless the user sets one. The book's cliff walk is undiscounted."""
    return 1.0 if isinstance(unwrapped, CliffWalkingEnv) else DEFAULT_GAMMA


def add_details(description: Unmodelled, env: gym.Env[Any, Any]) -> Unmodelled:
    """Add what is known of a toy-text environment that is stepped live: its map, discount and states.

    The description is returned unchanged for any other environment, or if a wrapper changes the observations.
    """
    unwrapped: Any = env.unwrapped
    if env.observation_space != unwrapped.observation_space or not is_toy_text(unwrapped):
        return description
    if isinstance(unwrapped, BlackjackEnv):
        return _add_blackjack_details(description)
    description = structs.replace(description, picture=draw_map(unwrapped), gamma=_default_gamma(unwrapped))
    if not has_standard_dynamics(unwrapped):
        return description  # A subclass's `step` may reach states that the table does not.
    table = read_table(env, "", env.get_wrapper_attr("initial_state_distrib"))
    nonterminal_states = dict.fromkeys(outcome.origin for outcome in table.transitions)
    ends = tuple(state for state in table.states if state not in nonterminal_states)
    return structs.replace(description, states=tuple(nonterminal_states), ends=ends)


def _add_blackjack_details(description: Unmodelled) -> Unmodelled:
    """Add Blackjack's possible hands and their picture, and the policy of Sutton and Barto's example 5.1."""
    picture = draw_blackjack()
    cells = [cell for page in picture.pages for row in cells_of(page.rows) for cell in row]
    states = tuple(cell for cell in cells if cell != NO_STATE)
    # A state's name begins with the player's sum.
    stick_on_20 = {state: "stick" if state.startswith(("(20", "(21")) else "hit" for state in states}
    return structs.replace(
        description,
        states=states,
        gamma=1.0,
        methods=("mc:alpha=1/n", "td0:alpha=0.05"),
        policy="stick-on-20",
        policies={"stick-on-20": stick_on_20},
        picture=picture,
    )
