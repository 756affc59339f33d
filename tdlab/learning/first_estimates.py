"""What estimates start from: one number, the truth, or a number for each of some states and pairs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.errors import InputError, quote, unknown
from tdlab.learning.estimates import Estimates
from tdlab.learning.observations import Observations
from tdlab.learning.task import Task
from tdlab.options import LARGEST_NUMBER, Option, Value, number, spell

INIT = Option("init", 0.0, "first estimates; by state, as in A=1,B=4", -LARGEST_NUMBER, words=("true",))
REST = "*"
# A name may have commas in it only between brackets, as (0,1) does.
_ITEM = re.compile(r"(?:\([^()]*\)|\[[^\[\]]*\]|[^,;])+")


@dataclass(frozen=True)
class FirstEstimates:
    rest: Value = 0.0  # a number, or "true"
    named: tuple[tuple[str, float], ...] = ()  # by `A`, or by `A:left`

    def __str__(self) -> str:
        """As --init takes it."""
        named = [f"{name}={spell(value)}" for name, value in self.named]
        text = ",".join([*named, spell(self.rest)])
        return ",".join([spell(self.rest), *named]) if _decimal_comma(text) else text

    @property
    def data(self) -> Value | dict[str, Value]:
        """As a file holds it."""
        return {**dict(self.named), REST: self.rest} if self.named else self.rest

    @property
    def numbers(self) -> list[float]:
        return [float(value) for _, value in (*self.named, (REST, self.rest)) if value != "true"]

    def within(self, world: World) -> FirstEstimates:
        """Without the states that a changed world no longer has."""
        live = {name for name, state in world.index.items() if world.nonterminal[state]}
        kept = (item for item in self.named if item[0] in live or item[0].rpartition(":")[0] in live)
        return FirstEstimates(self.rest, tuple(kept))

    def of_entries(self, task: Task, estimates: Estimates, observations: Observations) -> Floats:
        """`task` is the one whose truth "true" means. States that share an estimate start at their mean."""
        world = task.world
        size = estimates.count(world)
        entry_of_pair = estimates.entry_of_pairs(observations)
        if self.rest != "true":
            first = np.full(size, float(self.rest))
        elif world.has_true_values:
            true = estimates.true_values(world, task.truth, task.gamma)
            sums = np.bincount(entry_of_pair, np.nan_to_num(true, nan=0.0), size)
            first = sums / np.maximum(np.bincount(entry_of_pair, minlength=size), 1)
        else:
            raise InputError(f"init cannot be true: the true values of {world.name} are not known.")
        places = [(*place_of(world, name), value) for name, value in self.named]
        for state, action, value in sorted(places, key=lambda place: place[1] is not None):
            pairs = [pair for pair in world.pairs(state) if action in (None, world.action_of[pair])]
            if estimates.are_per_action or action is None:
                first[entry_of_pair[pairs]] = value
        return first


def read_init(world: World, given: object = None) -> FirstEstimates:
    """The world's own first estimates, under those given. A number for the rest replaces all of its own."""
    if isinstance(given, FirstEstimates):
        given = given.data
    named, rest = _read(world, _own(world) if given is None else given)
    if rest is None and given is not None:
        own = read_init(world)
        named, rest = dict(own.named) | named, own.rest
    return FirstEstimates(0.0 if rest is None else rest, tuple(named.items()))


def _own(world: World) -> object:
    """A table starts from the estimates that the world's first weights give."""
    usual = world.description
    if world.features is None or not usual.weights:
        return usual.init
    values = (world.features[world.alias] @ np.array(usual.weights)).tolist()
    return {world.states[state]: values[state] for state in np.flatnonzero(world.nonterminal).tolist()}


def _read(world: World, given: object) -> tuple[dict[str, float], Value | None]:
    named: dict[str, float] = {}
    shared: dict[tuple[int, int | None], tuple[str, float]] = {}
    rest = None
    for name, text in _items(given):
        if name == REST:
            if rest is not None:
                raise InputError(
                    f"init has two numbers for the rest: {spell(rest)} and {text}. Write 0,5 as 0.5."
                )
            rest = INIT.read(text)
            continue
        state, action = place_of(world, name)
        value = float(Option(f"init for {quote(name)}", 0.0, "", -LARGEST_NUMBER).read(text))
        if not world.nonterminal[state]:
            if value:
                raise InputError(f"init: {quote(name)} is a wall or an end, and so is always worth 0.")
            continue
        other, its = shared.setdefault((int(world.alias[state]), action), (name, value))
        if its != value:
            raise InputError(f"init gives one estimate two values: {other}={spell(its)} and {name}={text}.")
        spelt = world.states[state] + ("" if action is None else f":{world.actions[action]}")
        named[f"V({spelt})" if spelt == REST else spelt] = value
    return named, rest


def _items(given: object) -> Iterator[tuple[str, object]]:
    if isinstance(given, Mapping):
        for key, value in given.items():
            name = f"({','.join(map(str, key))})" if isinstance(key, tuple) else str(key)
            if isinstance(value, Mapping):
                yield from ((f"{name}:{action}", each) for action, each in value.items())
            else:
                yield name, value
    elif not isinstance(given, str) or "=" not in given:
        yield REST, given
    elif doubtful := _decimal_comma(given):
        raise InputError(
            f"In init, {doubtful} may be one number or two. Write {doubtful.replace(',', '.')}, "
            "or put the number for the rest first, as in 5,A=0."
        )
    else:
        for item in filter(str.strip, _ITEM.findall(given)):
            name, equals, value = item.rpartition("=")
            if not equals and number(value) is None and value.strip().lower() != "true":
                raise InputError(f"init is written as A=1,B=4 or A:left=2, unlike {quote(item.strip())}.")
            yield name.strip() if equals else REST, value


def _decimal_comma(text: str) -> str | None:
    """A value whose comma may be a decimal point: the 0,5 of A=0,5, or the 1,5 of A=1,5;B=2."""
    for found in re.finditer(r"=\s*([-+]?(\d+),(\d+))\s*(?=[,;]|$)", text):
        value, whole, fraction = found.groups()
        if fraction.strip("0") and (not whole.strip("0") or ";" in text):
            return value
    return None


def place_of(world: World, name: str) -> tuple[int, int | None]:
    """The state, and any action, that `A` or `A:left` names. `V(A)` and `Q(A,left)` do too."""
    if (state := world.state_called(name)) is not None:
        return state, None
    if called := re.fullmatch(r"[VvQq][(\[](.+)[)\]]", name):
        return place_of(world, called[1] if name[0] in "Vv" else ":".join(called[1].rsplit(",", 1)))
    before, colon, after = name.rpartition(":")
    state = world.find_state(before if colon else name)
    open_here = {world.action_name(pair): int(world.action_of[pair]) for pair in world.pairs(state)}
    spellings = {action.casefold(): index for action, index in open_here.items()} | open_here
    if (action := spellings.get(after.strip(), spellings.get(after.strip().casefold()))) is None:
        raise unknown(f"action in {world.label(state)}:", after, open_here)
    return state, action
