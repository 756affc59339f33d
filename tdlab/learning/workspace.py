"""Laying out the arrays that the loop works on, for one method in one world."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.description import Unmodelled
from tdlab.envs.recording import Recording
from tdlab.envs.world import Flags, Floats, Ints, World
from tdlab.errors import EndlessError, InputError
from tdlab.learning import exact
from tdlab.learning.acting import Exploration
from tdlab.learning.algorithm import Algorithm, Sizes, untouched
from tdlab.learning.calling import Caller
from tdlab.learning.chance import AliasTable, make_alias_table
from tdlab.learning.dynamics import Dynamics, dynamics_of
from tdlab.learning.features import Basis
from tdlab.learning.feeds import Feed, Tape
from tdlab.learning.function import Function
from tdlab.learning.live_feed import Environment
from tdlab.learning.loop import Agent, Goal, History, place_agent
from tdlab.learning.ratios import Ratios
from tdlab.learning.records import CURSOR, MARK, MOVE, PLACE, UPDATE, Log
from tdlab.learning.task import Task
from tdlab.learning.values import Episode, Values

LONGEST_EPISODE = 1 << 21  # what a method that waits can remember
RECENT = 2048  # what every other method remembers of the episode
NEVER = 1 << 62
LOG_ROWS = 1 << 14  # beyond one for each entry


class Tuning(NamedTuple):
    """A method's settings, as the loop takes them."""

    parameters: Any  # the rule's own named tuple
    exploration: Exploration
    corrects: bool = True  # for a behaviour policy, if there is one


class Recent(NamedTuple):
    """The latest part of an episode."""

    first: int  # the time of its first move here
    pairs: Ints
    rewards: Floats


class Saved(NamedTuple):
    """A copy of all that changes as the loop runs. Marks are only ever added, so they need none."""

    episodes: int
    changing: Ints
    episode: list[NDArray[Any]]
    fed: Ints
    called: object  # what a user's function keeps

    @property
    def size(self) -> int:
        return sum(array.nbytes for array in (self.changing, *self.episode, self.fed))


def check_fits(world: World, algorithm: Algorithm) -> None:
    name, most = algorithm.name, algorithm.most_states
    if algorithm.needs_model and not world.has_model:
        raise InputError(f"{name} works from a table of the world, and {world.name} has none.")
    if len(world.states) > most:
        raise InputError(f"{name} takes up to {most} states; {world.name} has {len(world.states):,}.")


def too_long(algorithm: Algorithm) -> EndlessError:
    name = "your method" if algorithm.calls_out else algorithm.name
    return EndlessError(f"An episode of {name} has run for {LONGEST_EPISODE:,} steps without an end.")


@lru_cache(maxsize=2)
def _taped(recording: Recording, aliased: bool) -> Dynamics:
    return Tape(recording).extend(dynamics_of(recording.world, aliased))


@lru_cache(maxsize=4)
def _starts(world: World) -> AliasTable:
    return make_alias_table(1, np.zeros(len(world.states), np.int64), world.start)


def _packed(parts: tuple[Any, ...], scratches: list[Floats]) -> tuple[Ints, Any]:
    """The same arrays, however they nest, as views of one block: it can be saved or reset in one copy."""

    def words(part: Any) -> int:
        if isinstance(part, tuple):
            return sum(map(words, part))
        return 0 if part is None or any(part is scratch for scratch in scratches) else -(-part.nbytes // 8)

    def placed(part: Any, start: int) -> Any:
        if isinstance(part, tuple):
            starts = start + np.cumsum([0, *map(words, part)])
            return getattr(part, "_make", tuple)(map(placed, part, starts, strict=False))
        if not words(part):
            return part
        view = block[start:].view(np.uint8)[: part.nbytes].view(part.dtype).reshape(part.shape)
        view[...] = part
        return view

    block = np.zeros(words(parts), np.int64)
    return block, placed(parts, 0)


def _viewed(part: Any) -> Any:
    if isinstance(part, tuple):
        return getattr(part, "_make", tuple)(map(_viewed, part))
    return part.data if isinstance(part, np.ndarray) and part.ndim == 1 and not part.dtype.names else part


class Workspace:
    """Everything that the loop reads and writes."""

    def __init__(
        self,
        algorithm: Algorithm,
        task: Task,
        tuning: Tuning,
        *,
        seed: int = 0,
        init: Floats | None = None,
        basis: Basis | None = None,
        by_visits: bool = False,
        function: Function | None = None,
        max_steps: int | None = None,
        marks: Ints | None = None,
        by_step: bool = False,
        runs: range = range(1),
        probe: int = 0,
        snapshots: bool = False,
        recording: Recording | None = None,
    ) -> None:
        """`init` has the first estimates, or with a `basis`, the first weights."""
        world = self.world = task.world
        self.algorithm, self.basis, self.by_visits = algorithm, basis, by_visits
        check_fits(world, algorithm)
        dynamics = dynamics_of(world, not algorithm.needs_model)
        self.feed: Feed | None = None
        if recording:
            self.feed, dynamics = Tape(recording), _taped(recording, not algorithm.needs_model)
        elif isinstance(world.description, Unmodelled):
            self.feed = Environment(world, world.description)
            dynamics = self.feed.extend(dynamics)
        entries = dynamics.actions if algorithm.on_pairs else dynamics.states
        longest = max_steps or (LONGEST_EPISODE if recording or world.terminal.any() else RECENT)
        longest = min(max(longest, RECENT), LONGEST_EPISODE) if algorithm.whole_episodes else RECENT
        length, marks = 1 << (longest - 1).bit_length(), np.zeros(0, np.int64) if marks is None else marks

        count = len(world.state_of if algorithm.on_pairs else world.states)
        weights = np.zeros(basis.size if basis else count) if init is None else init
        self.first_weights = weights
        first = basis.values(weights) if basis else weights
        sizes = Sizes(
            len(world.states), len(world.state_of), length, first, len(weights), bool(algorithm.form)
        )
        unknown, self._first_size = np.full(len(first), np.nan), float(np.abs(first).max())
        masked = isinstance(world.description, Unmodelled) and world.description.masked
        parts = (
            np.zeros(1, PLACE),
            np.zeros(sizes.pairs if masked else 0, np.bool_),
            np.zeros(sizes.pairs, np.int64),
            (first, np.zeros(len(first), np.int64), unknown, unknown),
            (weights, np.zeros(len(weights), np.int64)) if basis else (),
            algorithm.own and algorithm.own(sizes),
        )
        changing, (places, closed, visits, learned, weighted, self.own) = _packed(parts, sizes.scratches)
        # Masks are found out by experience, so they are saved and restored with the estimates.
        self.closed: Flags = closed if masked else np.zeros(sizes.pairs, np.bool_)
        dynamics = dynamics._replace(closed=closed)
        estimates, counts, targets, errors = learned
        features = basis.with_weights(*weighted) if basis else None
        ratios = Ratios(task.ratios, untouched(length, np.float64), False) if algorithm.form else None
        self.place: np.void = places[0]

        episode = Episode(
            untouched(length, np.uint32), untouched(length, np.float64), np.ones(RECENT, np.bool_)
        )
        log = Log(np.zeros(1, MOVE), untouched(LOG_ROWS + len(first), UPDATE), np.zeros(1, CURSOR)[0], 0, 0)
        self.values = Values(
            estimates,
            counts,
            targets,
            errors,
            entries,
            episode,
            dynamics,
            task.probabilities,
            0,
            log,
            features,
            ratios,
        )
        self.agent = Agent(
            seed=seed,
            first_run=runs.start,
            max_steps=max_steps or NEVER,
            gamma=1.0,
            exploration=tuning.exploration,
            scores=algorithm.actor.scores(self.own)
            if algorithm.actor and algorithm.actor.scores
            else estimates,
            outcomes=task.outcomes,
            arrivals=task.arrivals,
            starts=_starts(world),
            only_start=int(world.start.argmax()) if np.count_nonzero(world.start) == 1 else -1,
            place=self.place,
            visits=visits,
            changing=changing,
            outset=changing.copy(),
        )
        self.history = History(
            at=np.append(marks, NEVER),
            by_step=by_step,
            on_pairs=algorithm.on_pairs,
            scored=np.zeros(0, np.uint32),
            importance=np.zeros(0),
            truth=task.truth,
            diverged_beyond=0.0,
            probe=probe,
            marks=np.zeros((len(runs), len(marks)), MARK),
            snapshots=np.zeros((len(marks) if snapshots else 0, len(weights)), np.float32),
        )
        self.caller = Caller(function, world, estimates, self.own) if function else None
        self._viewed: list[Any] = [None] * 6
        self._views: list[Any] = [None] * 6
        self.aim(task, tuning)

    def aim(self, task: Task, tuning: Tuning) -> None:
        """Use this policy, discount and parameters from here on."""
        self.task, self.parameters = task, tuning.parameters
        if self.caller:
            self.caller.arguments = tuning.parameters
        self.values = self.values._replace(policy=task.probabilities, task=task.serial)
        self.corrects = tuning.corrects and task.behaviour is not None and not self.algorithm.needs_model
        if ratios := self.values.ratios:
            by_pair = task.ratios if self.corrects else np.ones(len(task.ratios))
            self.values = self.values._replace(ratios=Ratios(by_pair, ratios.by_time, self.corrects))
        gamma = 1.0 if self.history.by_step else task.gamma  # with no episodes, rewards are simply added up
        self.agent = self.agent._replace(
            outcomes=task.outcomes, arrivals=task.arrivals, exploration=tuning.exploration, gamma=gamma
        )
        # A method that averages returns may rightly go far beyond any true value, in a long episode.
        size = max(task.scale, np.abs(self.world.reward).max(), self.world.noise.max(), self._first_size)
        unstable = self.algorithm.may_diverge or (self.basis and self.algorithm.backup)
        self.history = self.history._replace(
            scored=np.flatnonzero(task.scored).astype(np.uint32),
            importance=task.error_weights(self.by_visits),
            truth=task.truth,
            diverged_beyond=float(size * (1e4 if unstable and not self.feed else 1e12)),
        )

    @property
    def weights(self) -> Floats:
        """A table's weights are its estimates."""
        return self.values.features.weights if self.values.features else self.values.estimates

    def catch_up_estimates(self) -> None:
        """After the loop has run. It moves only the weights, so that a step costs only what is active."""
        if self.basis:
            self.values.estimates[:] = self.basis.values(self.weights)

    def over_entries(self, by_weight: Floats) -> Floats:
        """x·z by entry, from a vector z that is shaped like the weights."""
        return self.basis.values(by_weight) if self.basis else by_weight

    def begin(self) -> None:
        """Begin the run in hand, as the loop would, but with one copy in place of a loop over memory."""
        run = int(self.place["run"])
        self.agent.changing[...] = self.agent.outset
        place_agent(self.agent, run)

    def arguments(self, goal: Goal) -> tuple[Values, Any, Any, Agent, History, Goal]:
        parameters = self.caller.hook if self.caller else self.parameters
        return self.values, parameters, self.own, self.agent, self.history, goal

    def plain_arguments(self, goal: Goal) -> list[Any]:
        """The same, with memoryviews for arrays. Each is made again only when it has been replaced."""
        for place, argument in enumerate(self.arguments(goal)):
            if self._viewed[place] is not argument:
                self._viewed[place], self._views[place] = argument, _viewed(argument)
        return self._views

    def watch(self, entries: range) -> None:
        """Log the moves, and the updates of these entries, from the log's first row on."""
        log = self.values.log._replace(first=entries.start, stop=entries.stop)
        log.cursor["written"] = 0
        self.values = self.values._replace(log=log)

    def resize_log(self, moves: int, updates: int) -> None:
        log = self.values.log._replace(moves=np.zeros(moves, MOVE), updates=np.zeros(updates, UPDATE))
        self.values = self.values._replace(log=log)

    @property
    def scores(self) -> Floats:
        """By pair: what a method that acts ranks its actions by."""
        return np.where(self.closed, -np.inf, self.agent.scores[self.values.dynamics.actions.of_pair])

    def by_state(self, entries: Floats) -> Floats:
        """One number a state from one an entry: the largest, where a state has several."""
        if self.algorithm.on_pairs:
            by_pair = np.where(self.closed, -np.inf, entries[self.values.entries.of_pair])
            return exact.best_values(self.world, by_pair)
        return np.where(self.world.nonterminal, entries[self.values.entries.first], 0.0)

    def open_pairs(self, state: int) -> list[int]:
        """Return the state's pairs, without those that this learner has seen masked."""
        return [pair for pair in self.world.pairs(state) if not self.closed[pair]]

    def entries_of(self, state: int) -> range:
        first = int(self.values.entries.first[state])
        return range(first, first + int(self.values.entries.many[state]))

    def never_ends_from(self, state: int) -> bool:
        return self.agent.max_steps == NEVER and not self.feed and bool(self.task.trapped[state])

    def sane(self, estimates: Floats) -> Floats:
        """With NaN for those that have diverged."""
        return np.where(np.abs(estimates) <= self.history.diverged_beyond, estimates, np.nan)

    def recent(self, length: int, most: int) -> Recent:
        """Up to `most` of the latest moves of the episode in hand, which is `length` long."""
        episode = self.values.episode
        first = length - min(most, length if length <= len(episode.pairs) else RECENT)
        slots = np.arange(first, length) % len(episode.pairs)
        return Recent(first, episode.pairs[slots].astype(np.int64), episode.rewards[slots])

    def save(self) -> Saved:
        fed = self.feed.save() if self.feed else np.zeros(0, np.int64)
        episode = [part.copy() for part in self._episode_parts()]
        called = self.caller.save() if self.caller else None
        return Saved(int(self.place["episodes"]), self.agent.changing.copy(), episode, fed, called)

    def restore(self, saved: Saved) -> None:
        self.agent.changing[...] = saved.changing
        for part, copy in zip(self._episode_parts(), saved.episode, strict=True):
            part[...] = copy
        if self.feed:
            self.feed.restore(saved.fed)
        if self.caller:
            self.caller.restore(saved.called)

    def _episode_parts(self) -> list[NDArray[Any]]:
        episode, length = self.values.episode, int(self.place["time"])
        ring = len(episode.pairs)
        if length <= ring:
            parts = [slice(length)]
        else:  # too long to learn from, so only its recent past matters
            end = length % ring
            parts = [slice(max(end - RECENT, 0), end), slice(ring - max(RECENT - end, 0), ring)]
        ratios = self.values.ratios
        rings: list[NDArray[Any]] = [episode.pairs, episode.rewards, *([ratios.by_time] if ratios else [])]
        return [episode.greedy[:length], *(array[part] for part in parts for array in rings)]
