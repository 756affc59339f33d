"""Recorded episodes, tied to a world's states and actions; or to a world made of their own names."""

import io
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from msgspec import structs

from tdlab.envs.description import Unmodelled
from tdlab.envs.readers.columns import columns_in
from tdlab.envs.readers.rows import exact_sheet
from tdlab.envs.readers.written import DONE, OVER, UNSAID, Written, transitions
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Flags, Floats, Ints, World
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.files import write_csv
from tdlab.words import plural

ROUNDING = 0.011  # how far a reward may be from the world's, so that a third may be typed as .33
ONLY_ACTION = "go"  # of episodes that name none
COMPASS = {"west": "left", "south": "down", "east": "right", "north": "up"}


@dataclass(frozen=True, eq=False)
class Recording:
    world: World
    pair: Ints
    reward: Floats
    next_state: Ints
    ending: Ints
    has_actions: bool  # if not, each pair's action is only the likeliest
    how: str = ""  # it was read, in words
    source: str = ""
    columns: str = ""  # as they were given

    def __len__(self) -> int:
        return len(self.pair)

    @cached_property
    def episodes(self) -> int:
        return int((self.ending != GOES_ON).sum())

    @property
    def note(self) -> str:
        if not self.how:  # from a saved lab, so there was nothing to decide
            return ""
        cut = int((self.ending == CUT).sum())
        facts = f"{plural(self.episodes, 'episode')} of {plural(len(self), 'step')} in all, as {self.how}"
        skipped = f"; MC skips the {cut:,} cut short" if cut else ""
        return f"Read {facts}{skipped}. {self._assumed_actions}".rstrip()

    @property
    def _assumed_actions(self) -> str:
        """Say which actions the states were given, if the episodes came with no world."""
        known = self.world.description
        if not isinstance(known, Unmodelled) or known.environment:
            return ""
        if known.actions == (ONLY_ACTION,):
            return "With no world, each state is assumed to have one action."
        return f"With no world, each state is assumed to have just these actions: {', '.join(known.actions)}."

    def as_csv(self) -> str:
        w, text = self.world, io.StringIO()
        columns = {
            "state": [w.states[state] for state in w.state_of[self.pair].tolist()],
            **(
                {"action": [w.actions[a] for a in w.action_of[self.pair].tolist()]}
                if self.has_actions
                else {}
            ),
            "reward": self.reward.tolist(),
            "next_state": [w.states[state] for state in self.next_state.tolist()],
            "terminated": (self.ending == TERMINAL).astype(int).tolist(),
            "truncated": (self.ending == CUT).astype(int).tolist(),
        }
        write_csv(text, [list(columns), *zip(*columns.values(), strict=True)])
        return text.getvalue()


def from_csv(text: str, world: World) -> Recording:
    """What `as_csv` wrote. It was accepted then, so it is not held to the world's table again."""
    sheet = exact_sheet(text)
    columns = columns_in(sheet.header.names if sheet.header else [])
    if not {"state", "reward"} <= set(columns):
        raise InputError("Its episodes need columns named state and reward.")
    return replace(record(transitions(sheet, columns), world, checked=False), how="")


def own_world(written: Written, name: str) -> Unmodelled:
    """The states are the names in the file, and every action named in it is open in every state."""
    left = np.zeros(len(written.names), np.bool_)
    left[written.state] = True
    left[written.next_state[(written.ending == CUT) & (written.next_state != UNSAID)]] = True
    states = [state for state, live in zip(written.names, left.tolist(), strict=True) if live]
    if all(state.isascii() and state.isdigit() and len(state) < 19 for state in states):
        states.sort(key=int)
    return Unmodelled(name=name, states=tuple(states), actions=tuple(written.action_names or [ONLY_ACTION]))


def with_estimated_states(known: Unmodelled, written: Written, estimates: Mapping[str, float]) -> Unmodelled:
    """Add the states that no episode leaves, but that are given first estimates, by `A` or by `A:left`.

    An end is worth 0, so a state with another estimate is one where the episodes were cut short.
    It remains an end if the file says that it is one.
    """
    flagged = written.next_state[np.isin(written.ending, (TERMINAL, DONE))]
    states, ends = list(known.states), []
    for code, name in enumerate(written.names):
        by_action = any(f"{name}:{action}" in estimates for action in known.actions)
        if not (name in estimates or by_action) or name in known.states:
            continue
        if (by_action or estimates[name]) and code not in flagged:
            states.append(name)
        else:
            ends.append(name)
    return structs.replace(known, states=tuple(states), ends=tuple(ends))


def record(written: Written, world: World, checked: bool = True) -> Recording:
    """Unless it is not to be `checked`, every transition must be one that the world can make."""

    def first_line(where: Flags) -> int:
        return int(written.line[where.argmax()])

    found = np.array([*(world.state_called(name) for name in written.names), None], float)
    index = np.nan_to_num(found, nan=-1).astype(np.int64)  # -1: not of this world
    live = np.append(world.nonterminal, False)[index]
    ending = np.where(
        written.ending == OVER, np.where(live[written.next_state], CUT, TERMINAL), written.ending
    )
    for codes, needed in ((written.state, True), (written.next_state, np.isin(ending, (GOES_ON, CUT)))):
        if (wrong := ~live[codes] & needed).any():
            code = codes[wrong.argmax()]
            if code == UNSAID:
                raise at_line(first_line(wrong), "an episode that is cut short needs its next state.")
            stranger = unknown("state", written.names[code], world.states)
            ended = (
                f"{quote(written.names[code])} is a wall or an end in {world.name}, but the episode goes on."
            )
            raise at_line(first_line(wrong), str(stranger) if index[code] < 0 else ended)

    actions = [
        _action(world, name, first_line(written.action == code))
        for code, name in enumerate(written.action_names)
    ]
    state, action, landed = (
        index[written.state],
        np.array([*actions, -1])[written.action],
        index[written.next_state],
    )
    # Each distinct move is looked at once. Where rewards are noisy or unknown, they do not make it distinct.
    exact = world.has_model & (
        np.bincount(world.state_of[world.pair_of], world.noise, len(world.states)) == 0
    )
    rewards, paid = np.unique(np.where(exact[state], written.reward, 0.0), return_inverse=True)
    kinds = np.ravel_multi_index(
        (state, action + 1, landed + 1 if world.has_model else np.minimum(landed + 1, 1), ending, paid),
        (len(world.states), len(world.actions) + 1, len(world.states) + 1, DONE + 1, len(rewards)),
    )
    _, firsts, kind_of = np.unique(kinds, return_index=True, return_inverse=True)
    resolved = np.zeros((len(firsts), 3), np.int64)
    for kind in np.argsort(firsts).tolist():
        at = firsts[kind]
        move = _Move(
            int(state[at]), int(action[at]), int(landed[at]), float(written.reward[at]), int(ending[at])
        )
        try:
            resolved[kind] = _resolve(world, move, checked)
        except InputError as error:
            raise at_line(int(written.line[at]), str(error)) from error
    pair, stand_in, ending = resolved[kind_of].T.copy()
    has_actions = bool(actions) or len(world.actions) == 1
    return Recording(
        world, pair, written.reward, np.where(landed < 0, stand_in, landed), ending, has_actions, written.how
    )


class _Move(NamedTuple):
    state: int
    action: int  # this, and where it landed, are -1 if the file does not say
    landed: int
    reward: float
    ending: int


def _action(world: World, name: str, line: int) -> int:
    known = {action.casefold(): index for index, action in enumerate(world.actions)}
    known = {str(index): index for index in range(len(world.actions))} | known
    wanted = name.casefold() if name.casefold() in known else COMPASS.get(name.casefold(), "")
    if name not in world.actions and wanted not in known:
        raise at_line(line, str(unknown("action", name, world.actions)))
    return world.actions.index(name) if name in world.actions else known[wanted]


def _resolve(world: World, move: _Move, checked: bool) -> tuple[int, int, int]:
    """The likeliest pair, where it would leave the agent if it ended the episode, and how it does end."""
    pairs, ending = world.pairs(move.state), TERMINAL if move.ending == DONE else move.ending
    if move.action >= 0:
        if (pair := world.pair(move.state, move.action)) is None:
            raise InputError(f"{quote(world.actions[move.action])} is not open in {world.label(move.state)}.")
        pairs = range(pair, pair + 1)
    if not world.has_model:
        return pairs.start, world.index[END], ending

    def fit(o: int) -> tuple[bool, bool, bool, float]:
        to, ends = world.alias[world.next_state[o]], bool(world.terminal[o])
        reaches = bool(to == world.alias[move.landed]) if move.landed >= 0 else ends
        pays = world.noise[o] > 0 or math.isclose(
            world.reward[o], move.reward, rel_tol=ROUNDING, abs_tol=1e-6
        )
        return reaches, bool(pays), ends == (ending == TERMINAL), float(world.probability[o])

    best = max(range(world.first_outcome[pairs.start], world.first_outcome[pairs.stop]), key=fit)
    reaches, pays, ends_alike, _ = fit(best)
    if checked and not (reaches and pays and (ends_alike or move.ending in (DONE, CUT))):
        raise InputError(_impossible(world, move, best, reaches, pays))
    if checked and not ends_alike:  # `done` also stands for a time limit
        ending = TERMINAL if world.terminal[best] else CUT
    return (
        int(world.pair_of[best]),
        int(world.next_state[best]) if world.terminal[best] else move.state,
        ending,
    )


def _impossible(world: World, move: _Move, nearest: int, reaches: bool, pays: bool) -> str:
    by = f" by {quote(world.actions[move.action])}" if move.action >= 0 and len(world.actions) > 1 else ""
    to = world.label(move.landed) if move.landed >= 0 else "an end"
    way = f"from {world.label(move.state)} to {to}{by}"
    if not reaches:
        return f"{world.name} cannot go {way}."
    if not pays:
        return f"{world.name} pays {world.reward[nearest]:g} for going {way}, and not {move.reward:g}."
    return (
        f"in {world.name}, going {way} {'ends' if world.terminal[nearest] else 'does not end'} the episode."
    )
