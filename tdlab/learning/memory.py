"""Laying out the arrays that the loop works on, for one method in one world."""

import mmap
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.description import Unmodelled
from tdlab.envs.recording import Recording
from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.errors import EndlessError, InputError
from tdlab.learning import exact
from tdlab.learning.catalogue import MOST_N, Method, Spec
from tdlab.learning.chance import Lottery, make_lottery
from tdlab.learning.feeds import Environment, Feed, Tape
from tdlab.learning.loop import FIGURES, PLACES, TIME, Agent, Goal, History, Move
from tdlab.learning.tables import COUNTERS, STALE, Model, Parameters, Tables, Update
from tdlab.learning.task import Task

LONGEST_EPISODE = 1 << 21  # what a method that waits can remember
RECENT = 2 * MOST_N  # what every other method remembers of the episode
NEVER = 1 << 62
REPORT_ROWS = 256


def _untouched(length: int, kind: type[np.generic]) -> NDArray[Any]:
    """Zeros that take memory only as they are used. From `np.zeros` that is up to the allocator."""
    return np.frombuffer(mmap.mmap(-1, length * np.dtype(kind).itemsize, access=mmap.ACCESS_COPY), kind)


def check_fits(world: World, method: Method) -> None:
    if method.plans and not world.modelled:
        raise InputError(f"{method.name} works from a table of the world, and {world.name} has none.")
    if len(world.states) > method.most_states:
        raise InputError(
            f"{method.name} takes up to {method.most_states} states; {world.name} has {len(world.states):,}."
        )


def too_long(method: Method) -> EndlessError:
    return EndlessError(f"An episode of {method.name} has run for {LONGEST_EPISODE:,} steps without an end.")


@lru_cache(maxsize=8)
def _model(world: World, on_pairs: bool, aliased: bool) -> Model:
    alias = world.alias if aliased else np.arange(len(world.states))
    if on_pairs:
        first_entry, entry_count = world.first_pair[alias], world.choices
        entry_of = (
            first_entry[world.state_of] + np.arange(len(world.state_of)) - world.first_pair[world.state_of]
        )
    else:
        first_entry, entry_count, entry_of = alias, world.live.astype(np.int64), alias[world.state_of]
    return Model(
        first_pair=world.first_pair.astype(np.uint32),
        state_of=world.state_of.astype(np.uint32),
        first_outcome=world.first_outcome.astype(np.uint32),
        probability=world.probability,
        pair_of=world.pair_of.astype(np.uint32),
        next_state=world.next_state.astype(np.uint32),
        reward=world.reward,
        noise=world.noise if world.noise.any() else np.zeros(0),
        ending=world.terminal.astype(np.uint8),
        policy=np.zeros(0),
        first_entry=first_entry.astype(np.uint32),
        entry_count=entry_count.astype(np.uint32),
        entry_of=entry_of.astype(np.uint32),
        closed=world.closed if getattr(world.description, "masked", False) else np.zeros(0, np.bool_),
    )


@lru_cache(maxsize=3)
def _taped(recording: Recording, on_pairs: bool, aliased: bool) -> Model:
    return Tape(recording).extend(_model(recording.world, on_pairs, aliased))


@lru_cache(maxsize=4)
def _starts(world: World) -> Lottery:
    return make_lottery(1, np.zeros(len(world.states), np.int64), world.start)


class Memory:
    """Everything that the loop reads and writes."""

    def __init__(
        self,
        task: Task,
        spec: Spec,
        *,
        seed: int,
        init: float | Task,
        max_steps: int | None = None,
        marks: Ints | None = None,
        by_step: bool = False,
        runs: range = range(1),
        probe: int = 0,
        snapshots: bool = False,
        recording: Recording | None = None,
    ) -> None:
        world, method = task.world, spec.method
        check_fits(world, method)
        self.world, self.method = world, method
        model = _model(world, method.control, not method.plans)
        self.feed: Feed | None = None
        if recording:
            self.feed, model = Tape(recording), _taped(recording, method.control, not method.plans)
        elif isinstance(world.description, Unmodelled):
            self.feed = Environment(world.description)
            model = self.feed.extend(model)
        entries = len(world.state_of) if method.control else len(world.states)
        longest = max_steps or (LONGEST_EPISODE if recording or world.terminal.any() else RECENT)
        length = (
            1 << (min(max(longest, RECENT), LONGEST_EPISODE) - 1).bit_length() if method.waits else RECENT
        )
        marks = np.zeros(0, np.int64) if marks is None else marks

        self.tables = Tables(
            values=np.zeros(entries),
            counts=np.zeros(entries, np.int64),
            targets=np.zeros(entries),
            errors=np.zeros(entries),
            traces=np.zeros(entries),
            traced=np.zeros(entries, np.uint32),
            seen=np.zeros(entries, np.int64),
            work=np.zeros(method.work(len(world.states), entries)),
            pairs=_untouched(length, np.uint32),
            rewards=_untouched(length, np.float64),
            returns=_untouched(length, np.float64),
            counters=np.zeros(COUNTERS, np.int64),
            notes=np.zeros(3),
            model=model,
            report=np.zeros((REPORT_ROWS + entries, len(Update._fields))),
            watch_from=0,
            watch_to=0,
        )
        self.agent = Agent(
            seed=seed,
            first_run=runs.start,
            max_steps=max_steps or NEVER,
            lottery=task.lottery,
            starts=_starts(world),
            initial=self._initial(model, entries, init),
            place=np.zeros(PLACES, np.int64),
            earned=np.zeros(2),
            discounts=not by_step,
            visits=np.zeros(len(world.state_of), np.int64),
            greedy=np.ones(RECENT, np.bool_),
            diary=np.zeros((1, len(Move._fields))),
        )
        self.history = History(
            at=np.append(marks, NEVER),
            by_step=by_step,
            judged=np.zeros(0, np.uint32),
            truth=task.truth,
            diverged_beyond=0.0,
            probe=probe,
            figures=np.zeros((len(runs), len(marks), FIGURES)),
            snapshots=np.zeros((len(marks) if snapshots else 0, entries), np.float32),
        )
        self.aim(task, spec)

    def aim(self, task: Task, spec: Spec) -> None:
        """Use this policy, discount and parameters from here on."""
        self.task, self.spec = task, spec
        self.parameters = spec.parameters(task.gamma)
        model = self.tables.model._replace(policy=task.probabilities)
        self.tables = self.tables._replace(model=model)
        self.tables.counters[STALE] = 1
        self.agent = self.agent._replace(lottery=task.lottery)
        # Only traces can make estimates grow without cause. Other methods average returns, which
        # in a long episode may rightly be far larger than any true value.
        size = max(
            task.scale,
            np.abs(self.world.reward).max(),
            self.world.noise.max(),
            *np.abs(self.agent.initial[:1]),
        )
        self.history = self.history._replace(
            judged=np.flatnonzero(task.judged).astype(np.uint32),
            truth=task.truth,
            diverged_beyond=float(size * (1e4 if self.method.signal == "trace" and not self.feed else 1e12)),
        )

    def arguments(self, goal: Goal) -> tuple[Tables, Parameters, Agent, History, Goal]:
        return self.tables, self.parameters, self.agent, self.history, goal

    def by_state(self, entries: Floats) -> Floats:
        """One number a state from one an entry: the largest, where a state has several."""
        if self.method.control:
            by_pair = np.where(self.world.closed, -np.inf, entries[self.tables.model.entry_of])
            return exact.best_values(self.world, by_pair)
        return np.where(self.world.live, entries[self.tables.model.first_entry], 0.0)

    def any_by_state(self, entries: Flags) -> Flags:
        return self.by_state(entries.astype(np.float64)) > 0

    def save(self) -> list[NDArray[Any]]:
        """A copy of all that changes as the loop runs. Marks are only ever added, so they need none."""
        copies = [array.copy() for array in self._changing(int(self.agent.place[TIME]))]
        return [*copies, self.feed.save()] if self.feed else copies

    def restore(self, saved: list[NDArray[Any]]) -> None:
        if self.feed:
            *saved, fed = saved
            self.feed.restore(fed)
        for array, copy in zip(self._changing(int(saved[0][TIME])), saved, strict=True):
            array[...] = copy
        self.tables.counters[STALE] = 1

    def _changing(self, length: int) -> list[NDArray[Any]]:
        t, agent = self.tables, self.agent
        ring = len(t.pairs)
        if length <= ring:
            parts = [slice(length)]
        else:  # too long to learn from, so only its recent past matters
            end = length % ring
            parts = [slice(max(end - RECENT, 0), end), slice(ring - max(RECENT - end, 0), ring)]
        return [
            *(agent.place, agent.earned, agent.visits, agent.greedy[:length], t.counters, t.notes),
            *(t.values, t.counts, t.targets, t.errors, t.traces, t.traced, t.seen, t.work),
            *(array[part] for part in parts for array in (t.pairs, t.rewards)),
        ]

    def _initial(self, model: Model, entries: int, init: float | Task) -> Floats:
        world = self.world
        if not isinstance(init, Task):
            return np.full(entries, init)
        if not world.modelled:
            raise InputError(f"init cannot be true: {world.name} has no table, and so no true values.")
        true = (
            exact.action_values(world, init.truth, init.gamma)
            if self.method.control
            else init.truth[world.state_of]
        )
        # States that share an estimate start at the mean of their true values.
        sums = np.bincount(model.entry_of, np.nan_to_num(true, nan=0.0), entries)
        initial: Floats = sums / np.maximum(np.bincount(model.entry_of, minlength=entries), 1)
        return initial
