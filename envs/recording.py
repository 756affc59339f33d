"""Recorded episodes, tied to a world's states and actions; or to a world made of their own names."""

import io
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.readers.episodes import OVER, UNSAID, Written
from tdlab.envs.unmodelled import END
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Flags, Floats, Ints, World
from tdlab.errors import InputError, at_line, quote, unknown
from tdlab.files import write_csv

COMPASS = {"west": "left", "south": "down", "east": "right", "north": "up"}


@dataclass(frozen=True, eq=False)
class Recording:
    world: World
    pair: Ints
    reward: Floats
    next_state: Ints
    ending: Ints
    has_actions: bool  # if not, each pair's action is only the likeliest
    source: str = ""

    def __len__(self) -> int:
        return len(self.pair)

    @cached_property
    def episodes(self) -> int:
        return int((self.ending != GOES_ON).sum())

    @property
    def note(self) -> str:
        cut = int((self.ending == CUT).sum())
        facts = f"{self.episodes:,} episode{'s' * (self.episodes != 1)} of {len(self):,} steps in all"
        return f"Read {facts}" + (f"; MC skips the {cut:,} cut short." if cut else ".")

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


def own_world(written: Written, name: str) -> Unmodelled:
    """The states are the names in the file, and every action named in it is open in every state."""
    left = np.zeros(len(written.names), np.bool_)
    left[written.state] = True
    left[written.next_state[(written.ending == CUT) & (written.next_state != UNSAID)]] = True
    states = [state for state, live in zip(written.names, left.tolist(), strict=True) if live]
    if all(state.isascii() and state.isdigit() and len(state) < 19 for state in states):
        states.sort(key=int)
    return Unmodelled(name=name, states=tuple(states), actions=tuple(written.action_names or ["go"]))


def record(written: Written, world: World, source: str = "") -> Recording:
    def first_line(where: Flags) -> int:
        return int(written.line[where.argmax()])

    found = np.array(
        [*(world.state_called(name) for name in written.names), None], float
    )  # NaN: not of this world
    live = np.append(world.live, False)[np.nan_to_num(found, nan=-1).astype(np.int64)]
    ending = np.where(
        written.ending == OVER, np.where(live[written.next_state], CUT, TERMINAL), written.ending
    )
    for codes, needed in ((written.state, True), (written.next_state, ending != TERMINAL)):
        if (wrong := ~live[codes] & needed).any():
            code = codes[wrong.argmax()]
            if code == UNSAID:
                raise at_line(first_line(wrong), "an episode that is cut short needs its next state.")
            stranger = unknown("state", written.names[code], world.states)
            ended = (
                f"{quote(written.names[code])} is a wall or an end in {world.name}, but the episode goes on."
            )
            raise at_line(first_line(wrong), str(stranger) if np.isnan(found[code]) else ended)

    state, landed = (
        found[written.state].astype(np.int64),
        np.nan_to_num(found[written.next_state], nan=-1).astype(np.int64),
    )
    actions = [
        _action(world, name, first_line(written.action == code))
        for code, name in enumerate(written.action_names)
    ]
    action = np.array([*actions, -1])[written.action]
    keys = world.state_of * len(world.actions) + world.action_of
    pair = np.searchsorted(keys, state * len(world.actions) + action).clip(max=len(keys) - 1)
    # Where the file leaves something out or gets it wrong, each distinct kind of move is looked at once.
    unclear = np.flatnonzero(
        (world.state_of[pair] != state) | (world.action_of[pair] != action) | (landed < 0)
    )
    kinds = (
        (state * (len(world.actions) + 1) + action + 1) * (len(world.states) + 1)
        + landed * world.modelled
        + 1
    )
    _, firsts, kind_of = np.unique(kinds[unclear], return_index=True, return_inverse=True)
    resolved = np.zeros((len(firsts), 2), np.int64)
    for kind, at in enumerate(unclear[firsts].tolist()):
        try:
            resolved[kind] = _resolve(
                world, int(state[at]), int(action[at]), int(landed[at]), written.reward[at]
            )
        except InputError as error:
            raise at_line(int(written.line[at]), str(error)) from error
    pair[unclear] = resolved[kind_of, 0]
    next_state = landed.copy()
    next_state[unclear] = np.where(landed[unclear] < 0, resolved[kind_of, 1], landed[unclear])
    return Recording(
        world, pair, written.reward, next_state, ending, bool(actions) or len(world.actions) == 1, source
    )


def _action(world: World, name: str, line: int) -> int:
    known = {action.casefold(): index for index, action in enumerate(world.actions)}
    known = {str(index): index for index in range(len(world.actions))} | known
    wanted = name.casefold() if name.casefold() in known else COMPASS.get(name.casefold(), "")
    if name not in world.actions and wanted not in known:
        raise at_line(line, str(unknown("action", name, world.actions)))
    return world.actions.index(name) if name in world.actions else known[wanted]


def _resolve(world: World, state: int, action: int, landed: int, reward: float) -> tuple[int, int]:
    """The likeliest pair, and where it would leave the agent if it ended the episode."""
    pairs = world.pairs(state)
    if action >= 0:
        if (pair := world.pair(state, action)) is None:
            raise InputError(f"{quote(world.actions[action])} is not open in {world.label(state)}.")
        pairs = range(pair, pair + 1)
    if not world.modelled:
        return pairs.start, world.index[END]

    def fit(o: int) -> tuple[bool, bool, float]:
        reaches = world.next_state[o] == landed if landed >= 0 else world.terminal[o]
        return bool(reaches), bool(world.reward[o] == reward), float(world.probability[o])

    best = max(range(world.first_outcome[pairs.start], world.first_outcome[pairs.stop]), key=fit)
    ended = int(world.next_state[best]) if world.terminal[best] else state
    return int(world.pair_of[best]), ended
