"""The `init` setting: estimates start from one number, the true values, or numbers for named states."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.errors import InputError, quote, unknown
from tdlab.learning.alias_tables import Indices
from tdlab.learning.estimates import Estimates
from tdlab.learning.observations import Observations
from tdlab.learning.task import Task
from tdlab.options import LARGEST_NUMBER, Option, Value, number, spell

TRUE_VALUES = "true"
REST = "*"  # This key stands for every state that is not named.
INIT = Option("init", 0.0, "first estimates; by state, as in A=1,B=4", -LARGEST_NUMBER, words=(TRUE_VALUES,))

# Items are separated by commas or semicolons. A name may have commas only between brackets, as (0,1) does.
_ITEM = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[^,;])+")
_VALUE_WITH_COMMA = re.compile(r"=\s*(?P<value>[-+]?(?P<whole>\d+),(?P<fraction>\d+))\s*(?=[,;]|$)")
_FUNCTION_NOTATION = re.compile(r"(?P<function>[VvQq])[(\[](?P<arguments>.+)[)\]]")

type StateAndAction = tuple[int, int | None]  # The action is None where a whole state is meant.


@dataclass(frozen=True)
class FirstEstimates:
    """The initial estimates of some named states and pairs, and one setting for all the rest."""

    rest: Value = 0.0  # It is a number, or TRUE_VALUES.
    named: tuple[tuple[str, float], ...] = ()  # A name is like `A` for a state, or `A:left` for a pair.

    def __str__(self) -> str:
        """Return the text that --init takes for these estimates."""
        items = [f"{name}={spell(value)}" for name, value in self.named]
        rest_last = ",".join([*items, spell(self.rest)])
        if _find_ambiguous_comma(rest_last):
            return ",".join([spell(self.rest), *items])
        return rest_last

    @property
    def data(self) -> Value | dict[str, Value]:
        """The estimates as a file stores them: one value, or a table by name."""
        if not self.named:
            return self.rest
        return {**dict(self.named), REST: self.rest}

    @property
    def numbers(self) -> list[float]:
        """All the numbers that estimates start from, apart from any true values."""
        numbers = [float(value) for _, value in self.named]
        if self.rest != TRUE_VALUES:
            numbers.append(float(self.rest))
        return numbers

    def within(self, world: World) -> FirstEstimates:
        """Return a copy that names only the states that are nonterminal in this world, and their pairs."""
        state_names = {name for name, state in world.index.items() if world.nonterminal[state]}
        kept = []
        for name, value in self.named:
            name_without_action, _, _ = name.rpartition(":")
            if name in state_names or name_without_action in state_names:
                kept.append((name, value))
        return FirstEstimates(self.rest, tuple(kept))

    def of_entries(self, task: Task, estimates: Estimates, observations: Observations) -> Floats:
        """Return the initial value of each entry of V or Q. Any true values are those of `task`."""
        world = task.world
        entry_of_pair = estimates.entry_of_pairs(observations)
        if self.rest == TRUE_VALUES:
            initial_values = _true_values_of_entries(task, estimates, entry_of_pair)
        else:
            initial_values = np.full(estimates.count(world), float(self.rest))

        # Whole states are set first, so that a value for one action overrides its state's.
        places = [(place_of(world, name), value) for name, value in self.named]
        for (state, action), value in places:
            if action is None:
                initial_values[entry_of_pair[world.pairs(state)]] = value
        for (state, action), value in places:
            if action is not None and estimates.are_per_action:
                initial_values[entry_of_pair[world.pair(state, action)]] = value
        return initial_values


def _true_values_of_entries(task: Task, estimates: Estimates, entry_of_pair: Indices) -> Floats:
    """Return each entry's true value, or 0 if it has none. States that share an entry get their mean."""
    world = task.world
    if not world.has_true_values:
        raise InputError(f"init cannot be true: the true values of {world.name} are not known.")
    entry_count = estimates.count(world)
    pair_values = np.nan_to_num(estimates.true_values(world, task.truth, task.gamma), nan=0.0)
    sums = np.bincount(entry_of_pair, pair_values, entry_count)
    pair_counts = np.bincount(entry_of_pair, minlength=entry_count)
    means: Floats = sums / np.maximum(pair_counts, 1)
    return means


def read_init(world: World, given: object = None) -> FirstEstimates:
    """Parse an `init` setting, which is a number, text or a mapping. None means the world's default.

    States that it does not name keep the world's default, unless it gives a value for the rest.
    """
    if given is None:
        named, rest = _parse(world, _default_init(world))
        return FirstEstimates(0.0 if rest is None else rest, tuple(named.items()))

    if isinstance(given, FirstEstimates):
        given = given.data
    named, rest = _parse(world, given)
    if rest is None:
        default = read_init(world)
        named = dict(default.named) | named
        rest = default.rest
    return FirstEstimates(rest, tuple(named.items()))


def _default_init(world: World) -> object:
    """Return the world's `init` setting, or if it has initial weights, the estimates that they give."""
    description = world.description
    if world.features is None or not description.weights:
        return description.init
    values = (world.features[world.alias] @ np.array(description.weights)).tolist()
    return {world.states[state]: values[state] for state in np.flatnonzero(world.nonterminal).tolist()}


def _parse(world: World, given: object) -> tuple[dict[str, float], Value | None]:
    """Check an `init` setting, and return its values by canonical name, and any value for the rest."""
    named: dict[str, float] = {}
    rest = None
    first_item_by_estimate: dict[StateAndAction, tuple[str, float]] = {}
    for name, raw_value in _split_items(given):
        if name == REST:
            if rest is not None:
                raise InputError(
                    f"init has two numbers for the rest: {spell(rest)} and {raw_value}. Write 0,5 as 0.5."
                )
            rest = INIT.read(raw_value)
            continue

        state, action = place_of(world, name)
        value = float(Option(f"init for {quote(name)}", 0.0, "", -LARGEST_NUMBER).read(raw_value))
        if not world.nonterminal[state]:
            if value != 0:
                raise InputError(f"init: {quote(name)} is a wall or an end, and so is always worth 0.")
            continue

        # States that look alike share an estimate, so their values must agree.
        estimate = (int(world.alias[state]), action)
        first_name, first_value = first_item_by_estimate.setdefault(estimate, (name, value))
        if first_value != value:
            raise InputError(
                f"init gives one estimate two values: {first_name}={spell(first_value)} "
                f"and {name}={raw_value}."
            )
        named[_canonical_name(world, state, action)] = value
    return named, rest


def _canonical_name(world: World, state: int, action: int | None) -> str:
    """Return the name that a state or a pair is stored under, such as `A` or `A:left`."""
    name = world.states[state]
    if action is not None:
        return f"{name}:{world.actions[action]}"
    if name == REST:
        return f"V({name})"  # A state that is called * must not be mistaken for the rest.
    return name


def _split_items(given: object) -> Iterator[tuple[str, object]]:
    """Yield each name and unparsed value in an `init` setting. A value with no name is named REST."""
    if isinstance(given, Mapping):
        yield from _split_mapping(given)
    elif isinstance(given, str) and "=" in given:
        yield from _split_text(given)
    else:
        yield REST, given


def _split_mapping(mapping: Mapping[object, object]) -> Iterator[tuple[str, object]]:
    """Yield the names and values in a mapping by state, whose values may be mappings by action."""
    for key, value in mapping.items():
        name = f"({','.join(map(str, key))})" if isinstance(key, tuple) else str(key)
        if isinstance(value, Mapping):
            for action, action_value in value.items():
                yield f"{name}:{action}", action_value
        else:
            yield name, value


def _split_text(text: str) -> Iterator[tuple[str, str]]:
    """Yield the names and values in text such as `A=1,B:left=4,0`, or raise InputError."""
    ambiguous = _find_ambiguous_comma(text)
    if ambiguous:
        raise InputError(
            f"In init, {ambiguous} may be one number or two. Write {ambiguous.replace(',', '.')}, "
            "or put the number for the rest first, as in 5,A=0."
        )
    for item in _ITEM.findall(text):
        if not item.strip():
            continue
        name, equals_sign, value = item.rpartition("=")
        if equals_sign:
            yield name.strip(), value
        elif number(value) is not None or value.strip().lower() == TRUE_VALUES:
            yield REST, value
        else:
            raise InputError(f"init is written as A=1,B=4 or A:left=2, unlike {quote(item.strip())}.")


def _find_ambiguous_comma(text: str) -> str | None:
    """Return the first value whose comma may be a decimal point, like the 0,5 of `A=0,5`, or else None.

    That is likely if the part before the comma is zero, or if semicolons separate the items: `A=1,5;B=2`.
    """
    for match in _VALUE_WITH_COMMA.finditer(text):
        whole_is_zero = not match["whole"].strip("0")
        fraction_is_zero = not match["fraction"].strip("0")
        if not fraction_is_zero and (whole_is_zero or ";" in text):
            return match["value"]
    return None


def place_of(world: World, name: str) -> StateAndAction:
    """Return the state and any action that `A`, `A:left`, `V(A)` or `Q(A,left)` names."""
    state = world.state_called(name)
    if state is not None:
        return state, None

    notation = _FUNCTION_NOTATION.fullmatch(name)
    if notation:
        arguments = notation["arguments"]
        if notation["function"].upper() == "V":
            return place_of(world, arguments)
        state_and_action = arguments.rsplit(",", 1)
        return place_of(world, ":".join(state_and_action))

    state_name, colon, action_name = name.rpartition(":")
    state = world.find_state(state_name if colon else name)
    return state, _find_action(world, state, action_name)


def _find_action(world: World, state: int, name: str) -> int:
    """Return the index of the state's action with this name, in any case, or raise InputError."""
    actions = {world.action_name(pair): int(world.action_of[pair]) for pair in world.pairs(state)}
    caseless_actions = {action_name.casefold(): action for action_name, action in actions.items()}
    spellings = caseless_actions | actions  # An exact match wins.
    for spelling in (name.strip(), name.strip().casefold()):
        if spelling in spellings:
            return spellings[spelling]
    raise unknown(f"action in {world.label(state)}:", name, actions)
