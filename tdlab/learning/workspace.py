"""The arrays that the loop works on, for one method in one world."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from tdlab.compilable import is_compilable
from tdlab.envs.world import Flags, Floats, Ints
from tdlab.errors import MethodError
from tdlab.learning.arrays import lazy_zeros, pack, read_only, rebuilt, with_memoryviews
from tdlab.learning.basis import Basis
from tdlab.learning.curves import Curves
from tdlab.learning.environment import OutcomeTable, Script, environment_of
from tdlab.learning.episodes import MAX_EPISODE_LENGTH, RECENT_STEPS, Episode
from tdlab.learning.log import Log
from tdlab.learning.loop import NEVER, Limits, Runs
from tdlab.learning.memory import ArrayMemory, Memory, MemoryBuilder, first_python_object, make_memory
from tdlab.learning.method import Method, Rule, Settings
from tdlab.learning.observations import observations_of
from tdlab.learning.recorded_program import RecordedTable, algorithm_beside
from tdlab.learning.records import LOG_CURSOR, MAIN_TABLE, MEASUREMENT, MOVE, PROGRESS, UPDATE
from tdlab.learning.sweeps import Model, model_of
from tdlab.learning.task import Task
from tdlab.learning.values import ValueFunction
lazy from tdlab.envs.recording.program import RecordedProgram

SPARE_LOG_ROWS = 1 << 14  # The log has a row for each entry, and this many more.
# An estimate has diverged once it is this many times the size of the world's own numbers.
DIVERGED_IF_UNSTABLE = 1e4
DIVERGED_OTHERWISE = 1e12

type LoopArguments = tuple[ValueFunction, Memory, Any, Runs, Curves]


class Tuning(NamedTuple):
    """The settings of a method that can change in the middle of a run."""

    rule: Rule
    parameters: Any  # the rule's own named tuple
    settings: Settings = frozendict()  # by option name, as `Variant.applies` is given them


@dataclass(frozen=True)
class Measuring:
    """Which runs to make, and when to measure their curves."""

    at: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # episodes, or steps
    counts_steps: bool = False
    runs: range = range(1)
    probe_state: int = 0
    keeps_snapshots: bool = False


class RecentMoves(NamedTuple):
    """The latest part of an episode."""

    first_time: int
    pairs: Ints
    rewards: Floats


class Saved(NamedTuple):
    """A copy of everything that changes as the loop runs. Measurements are only added to, so need none."""

    episodes: int
    block: Ints
    episode: list[NDArray[Any]]
    memories: list[bytes]
    feed: Ints
    caller: object

    @property
    def size(self) -> int:
        arrays = (self.block, *self.episode, self.feed)
        return sum(array.nbytes for array in arrays) + sum(map(len, self.memories))


class Feed(Protocol):
    """Experience that is not drawn from the world's table: a recording, or a live environment.

    A feed writes its transitions after the world's own outcomes, and gives the loop a script that reads them.
    """

    @property
    def outcomes(self) -> OutcomeTable: ...

    def run(
        self, workspace: Workspace, limits: Limits, script: Script, loop: Callable[[Limits, Script], None]
    ) -> None:
        """Go toward the limits, and leave the agent in the state that comes next."""

    def save(self) -> Ints: ...

    def restore(self, saved: Ints) -> None: ...


class Workspace:
    """Everything that the loop reads and writes, with ways to read it by state and to copy it."""

    def __init__(
        self,
        method: Method,
        task: Task,
        tuning: Tuning,
        *,
        seed: int = 0,
        first_weights: Floats | None = None,
        basis: Basis | None = None,
        is_off_policy: bool = False,
        scores_by_visits: bool = False,
        max_steps: int | None = None,
        feed: Feed | None = None,
        program: RecordedProgram | None = None,
        measuring: Measuring | None = None,
    ) -> None:
        """For a table, `first_weights` are the first estimates. They are 0 if they are not given."""
        world = task.world
        method.check_world(world)
        self.world = world
        self.method = method
        self.basis = basis
        self.feed = feed
        self.program = program  # the watched program whose steps the feed plays, if any
        self.is_off_policy = is_off_policy
        self.scores_by_visits = scores_by_visits
        self.observations = observations_of(world, sees_real_states=method.schedule.uses_model)
        self._none_masked = read_only(np.zeros(len(world.state_of), np.bool_))
        if first_weights is None:
            first_weights = np.zeros(basis.size if basis else method.estimates.count(world))
        self.first_weights = first_weights

        may_end = bool(feed or world.terminal.any())
        longest_episode = max_steps or (MAX_EPISODE_LENGTH if may_end else RECENT_STEPS)
        episode = self._new_episode(method.schedule.steps_to_remember(longest_episode))
        builder = self._memory_builder(task, len(episode.rewards))
        values = builder.value_function(MAIN_TABLE, first_weights)
        memories = self._new_memories(builder)

        # All the arrays that change go into one block.
        progress = np.zeros(1, PROGRESS)
        visits = np.zeros(len(world.state_of), np.int64)
        changing = (progress, visits, episode.first_visit_times, values, tuple(memories.values()))
        block, packed = pack(changing, left_out=builder.scratch_arrays)
        progress, visits, first_visit_times, values, packed_memories = packed
        self.progress: np.void = progress[0]
        self.values: ValueFunction = values
        self._memories: dict[object, Memory] = dict(zip(memories, packed_memories, strict=True))

        measuring = measuring or Measuring()
        self.curves = self._new_curves(measuring, task)
        self.runs = Runs(
            agent=method.purpose.agent(),
            environment=environment_of(task),
            episode=episode._replace(first_visit_times=first_visit_times),
            observed_state=self.observations.state,
            has_lookalikes=bool(world.groups),
            ratios=np.zeros(0),
            seed=seed,
            first_run=measuring.runs.start,
            max_steps=max_steps or NEVER,
            gamma=1.0,
            progress=self.progress,
            visits=visits,
            block=block,
            initial_block=block.copy(),
        )
        self.caller = method.make_caller(world, values.weights, self._memories[tuning.rule.memory].contents)
        self._linear_estimates: Floats | None = None
        self._largest_first_estimate = float(np.abs(self.estimates).max())
        self._plain_arguments: dict[int, tuple[Any, Any]] = {}
        self._by_watched_entries: dict[range | None, tuple[ValueFunction, dict[object, Memory]]] = {}
        self.configure(task, tuning)

    # Setting up.

    def _new_episode(self, length: int) -> Episode:
        method = self.method
        entry_count = method.estimates.count(self.world) if method.schedule.waits_for_episode else 0
        return Episode(
            real_pairs=lazy_zeros((length,), np.uint32),
            rewards=lazy_zeros((length,), np.float64),
            ratios=lazy_zeros((length if self.is_off_policy else 1,), np.float64),
            was_greedy=np.ones(RECENT_STEPS, np.bool_),
            first_visit_times=np.zeros(entry_count, np.int64),
            observed_state=self.observations.state_of_pair,
            observed_pair=self.observations.pair,
            entry=method.estimates.entry_of_pairs(self.observations),
        )

    def _memory_builder(self, task: Task, max_episode_length: int) -> MemoryBuilder:
        world = self.world
        entry_count = self.method.estimates.count(world)
        # Masks are found out by experience, so each learner has its own, which is saved with its estimates.
        has_masks = getattr(world.description, "masked", False)
        masked = np.zeros(len(world.state_of) if has_masks else 0, np.bool_)
        log = Log(
            moves=np.zeros(1, MOVE),
            updates=lazy_zeros((entry_count + SPARE_LOG_ROWS,), UPDATE),
            cursor=np.zeros(1, LOG_CURSOR),
        )
        return MemoryBuilder(
            task=task,
            entry_count=entry_count,
            max_episode_length=max_episode_length,
            first_weights=self.first_weights,
            features=self.basis.features if self.basis else None,
            actions=self.observations.actions._replace(masked=masked),
            log=log,
            scratch_arrays=[log.moves, log.updates, log.cursor],
        )

    def _new_memories(self, builder: MemoryBuilder) -> dict[object, Memory]:
        """Make the memory of every rule that the method may switch to. Rules can share one."""
        memories: dict[object, Memory] = {}
        for rule in self.method.rules:
            if rule.memory not in memories:
                memories[rule.memory] = make_memory(self.method.name, rule.memory, builder)
            python_object = first_python_object(memories[rule.memory].contents)
            if python_object is not None and is_compilable(rule.function):
                raise MethodError(
                    f"{rule.function.__name__} is marked @compilable, but its memory holds a "
                    f"{type(python_object).__name__}. Use only arrays, or remove the decorator."
                )
        return memories

    def _new_curves(self, measuring: Measuring, task: Task) -> Curves:
        """Make room for the measurements. `configure` fills in what they are scored against."""
        snapshot_count = len(measuring.at) if measuring.keeps_snapshots else 0
        return self.method.estimates.curves(
            measure_at=np.append(measuring.at, NEVER),
            counts_steps=measuring.counts_steps,
            scored_states=np.zeros(0, np.uint32),
            error_weights=np.zeros(0),
            true_values=task.truth,
            observed_state=self.observations.state,
            divergence_limit=0.0,
            probe_state=measuring.probe_state,
            measurements=np.zeros((len(measuring.runs), len(measuring.at)), MEASUREMENT),
            snapshots=np.zeros((snapshot_count, len(self.first_weights)), np.float32),
        )

    def configure(self, task: Task, tuning: Tuning) -> None:
        """Use this policy, discount and tuning from here on, and keep what has been learned."""
        method = self.method
        self.task = task
        self.rule = tuning.rule
        self.parameters = tuning.parameters
        self.algorithm = method.algorithm(tuning.rule, self.basis is not None, self.is_off_policy)
        if self.program:
            self.algorithm = algorithm_beside(self.program, self.algorithm)
        self.settings = tuning.settings
        self.corrects = task.behaviour is not None and tuning.settings.get("ratio", "off") != "off"
        self._loop_parameters = (
            self.caller.loop_parameters(self.parameters) if self.caller else self.parameters
        )
        self._by_watched_entries.clear()
        self._replace_log(self.values.log._replace(notes_ratios=self.corrects))
        self._replace_in_memories(Model, model_of(task))

        epsilon = float(tuning.settings.get("epsilon", 0.0))
        decay = float(tuning.settings.get("decay", 0.0))
        environment = environment_of(task)
        if self.feed:
            environment = environment._replace(outcomes=self.feed.outcomes)
        self.runs = self.runs._replace(
            agent=method.purpose.agent(epsilon, decay),
            environment=environment,
            ratios=task.ratios if self.corrects else np.ones(len(self.world.state_of)),
            gamma=1.0 if self.curves.counts_steps else task.gamma,  # With no episodes, rewards are added up.
        )
        self.curves = self.curves._replace(
            scored_states=np.flatnonzero(task.scored).astype(np.uint32),
            error_weights=task.error_weights(self.scores_by_visits),
            true_values=task.truth,
            divergence_limit=self._divergence_limit(),
        )

    def _divergence_limit(self) -> float:
        """Return the size beyond which an estimate counts as diverged.

        A method that averages returns can rightly go far beyond any true value, in a long episode. So the
        limit is close only for a method that can be unstable, in a world whose scale is known.
        """
        world = self.world
        scale = max(
            self.task.scale, np.abs(world.reward).max(), world.noise.max(), self._largest_first_estimate
        )
        has_traces = self.rule.traces is not None and not self.caller
        can_be_unstable = has_traces or (self.basis and self.method.purpose.bootstraps_with_features)
        return float(
            scale * (DIVERGED_IF_UNSTABLE if can_be_unstable and not self.feed else DIVERGED_OTHERWISE)
        )

    def _replace_in_memories(self, kind: type, replacement: object) -> None:
        memories = dict(self._memories)
        for key, memory in self._memories.items():
            if isinstance(memory, ArrayMemory) and memory.contents is not None:
                memories[key] = rebuilt(memory, lambda part: replacement if type(part) is kind else part)
        self._memories = memories

    # Calling the loop.

    def begin(self) -> None:
        """Begin the present run as the loop would. This copies the block at once, not word by word."""
        run = int(self.progress["run"])
        self.runs.block[...] = self.runs.initial_block
        self.runs.place_agent(run)
        self._memory.reset()
        self.forget_estimates()

    def arguments(self) -> LoopArguments:
        """Return the loop's arguments, apart from the limits and the script."""
        return self.values, self._memory, self._loop_parameters, self.runs, self.curves

    def plain_arguments(self) -> LoopArguments:
        """Return the arguments in the form that is fastest for a loop that is not compiled.

        Arrays become memoryviews, which can only be indexed. A rule that is not compilable may use all of
        numpy, so whatever it is given stays as it is.
        """
        arguments = []
        for position, argument in enumerate(self.arguments()):
            original, converted = self._plain_arguments.get(position, (None, None))
            if original is not argument:
                converted = self._for_plain_loop(argument)
                self._plain_arguments[position] = (argument, converted)
            arguments.append(converted)
        return cast(LoopArguments, tuple(arguments))

    def _for_plain_loop(self, argument: Any) -> Any:
        only_indexes = is_compilable(self.rule.function) or isinstance(self.method, RecordedTable)
        if only_indexes:
            return with_memoryviews(argument)
        if argument is self.runs:
            return with_memoryviews(argument)._replace(episode=self.runs.episode)
        return argument

    # The log.

    def watch(self, entries: range) -> None:
        """Log every move, and the updates of these entries, starting from the log's first row."""
        self.values.log.cursor[0]["written"] = 0
        self._switch_log(entries)

    def stop_watching(self) -> None:
        self._switch_log(None)

    def _switch_log(self, entries: range | None) -> None:
        """Turn the log on for these entries, or off for None.

        That means rebuilding every tuple that holds the log, which takes longer than a step. So they are
        kept for the next time.
        """
        if entries not in self._by_watched_entries:
            first, stop = (0, 0) if entries is None else (entries.start, entries.stop)
            log = self.values.log._replace(is_on=entries is not None, first_entry=first, stop_entry=stop)
            self._replace_log(log)
            self._by_watched_entries[entries] = (self.values, self._memories)
        self.values, self._memories = self._by_watched_entries[entries]

    def resize_log(self, moves: int, updates: int) -> None:
        self._by_watched_entries.clear()
        self._replace_log(
            self.values.log._replace(moves=np.zeros(moves, MOVE), updates=np.zeros(updates, UPDATE))
        )

    def _replace_log(self, log: Log) -> None:
        self.values = self.values._replace(log=log)
        self._replace_in_memories(Log, log)

    # Reading what has been learned.

    @property
    def _memory(self) -> Memory:
        return self._memories[self.rule.memory]

    @property
    def memory(self) -> Any:
        """The memory of the rule that is in force."""
        return self._memory.contents

    @property
    def weights(self) -> Floats:
        return self.values.weights

    @property
    def estimates(self) -> Floats:
        """The estimate of each entry. For a table, this is the very array that the loop changes."""
        if not self.basis:
            return self.weights
        if self._linear_estimates is None:
            self._linear_estimates = self.basis.values(self.weights)
        return self._linear_estimates

    def forget_estimates(self) -> None:
        """Note that the weights have changed, so that estimates made from features are worked out again."""
        self._linear_estimates = None

    @property
    def entry_of_pair(self) -> NDArray[np.uint32]:
        """The entry that a move by each real pair visits."""
        return self.runs.episode.entry

    def entries_of(self, state: int) -> range:
        return self.method.estimates.entries_of(self.world, self.observations, state)

    def by_entry(self, by_weight: Floats) -> Floats:
        """Turn a vector that is shaped like the weights, such as z, into x·z for each entry."""
        return self.basis.values(by_weight) if self.basis else by_weight

    def by_state(self, by_entry: Floats) -> Floats:
        """Turn a number for each entry into one for each state: the largest, if a state has several."""
        return self.method.estimates.by_state(self.world, self.observations, self.masked, by_entry)

    def nan_if_diverged(self, estimates: Floats) -> Floats:
        return np.where(np.abs(estimates) <= self.curves.divergence_limit, estimates, np.nan)

    @property
    def has_diverged(self) -> bool:
        """Whether any estimate is beyond the limit, or is NaN."""
        return not np.abs(self.estimates).max() <= self.curves.divergence_limit

    @property
    def masked(self) -> Flags:
        """Whether this learner has seen each real pair ruled out by the environment."""
        masked = self.values.actions.masked
        return masked[self.observations.pair] if len(masked) else self._none_masked

    def open_pairs(self, state: int) -> list[int]:
        """Return the state's real pairs, without those that this learner has seen masked."""
        is_allowed = self.values.actions.is_allowed
        return [pair for pair in self.world.pairs(state) if is_allowed(int(self.observations.pair[pair]))]

    @property
    def action_scores(self) -> Floats:
        """What a control method ranks each real pair by. It is −∞ for a masked one."""
        scores = self.runs.agent.scores(self.values, self.memory)
        by_entry = self.estimates if scores is self.values else scores.weights
        return np.where(self.masked, -np.inf, by_entry[self.observations.pair])

    def never_ends_from(self, state: int) -> bool:
        return self.runs.max_steps == NEVER and not self.feed and bool(self.task.trapped[state])

    def recent_moves(self, episode_length: int, most: int) -> RecentMoves:
        """Return up to `most` of the latest moves of the present episode, which has this length."""
        episode = self.runs.episode
        capacity = len(episode.rewards)
        remembered = episode_length if episode_length <= capacity else RECENT_STEPS
        first_time = episode_length - min(most, remembered)
        slots = np.arange(first_time, episode_length) % capacity
        return RecentMoves(first_time, episode.real_pairs[slots].astype(np.int64), episode.rewards[slots])

    # Copying.

    def save(self) -> Saved:
        return Saved(
            episodes=int(self.progress["episodes"]),
            block=self.runs.block.copy(),
            episode=[part.copy() for part in self._episode_in_use()],
            memories=[memory.save() for memory in self._memories.values()],
            feed=self.feed.save() if self.feed else np.zeros(0, np.int64),
            caller=self.caller.save() if self.caller else None,
        )

    def restore(self, saved: Saved) -> None:
        self.runs.block[...] = saved.block
        for part, copy in zip(self._episode_in_use(), saved.episode, strict=True):
            part[...] = copy
        for memory, pickled in zip(self._memories.values(), saved.memories, strict=True):
            memory.restore(pickled)
        if self.feed:
            self.feed.restore(saved.feed)
        if self.caller:
            self.caller.restore(saved.caller)
        self.forget_estimates()

    def _episode_in_use(self) -> list[NDArray[Any]]:
        """Return views of the parts of the episode's ring buffers that hold the present episode."""
        episode = self.runs.episode
        length = int(self.progress["time"])
        capacity = len(episode.rewards)
        if length <= capacity:
            spans = [slice(length)]
        else:
            # The episode is too long to learn from, so only its latest steps matter. They may wrap round.
            end = length % capacity
            wrapped = max(RECENT_STEPS - end, 0)
            spans = [slice(max(end - RECENT_STEPS, 0), end), slice(capacity - wrapped, capacity)]
        rings: list[NDArray[Any]] = [episode.real_pairs, episode.rewards]
        if self.is_off_policy:
            rings.append(episode.ratios)
        return [episode.was_greedy[:length], *(ring[span] for span in spans for ring in rings)]
