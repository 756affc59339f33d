"""Experience from a live Gymnasium environment.

Compiled code cannot step an environment. So the feed chooses the actions itself, collects a batch of
transitions, and then has the loop replay them as a script.
"""

from collections.abc import Callable
from time import perf_counter
from typing import TYPE_CHECKING

import numpy as np

from tdlab.envs.description import Unmodelled
from tdlab.envs.world import GOES_ON, Ints, World
from tdlab.learning.agents import NO_ACTION
from tdlab.learning.chance import ACTION, Chance, random_bits
from tdlab.learning.environment import Script, outcome_table
from tdlab.learning.live_episodes import LiveEpisode, Player, episode_cache
from tdlab.learning.loop import Limits, Runs
from tdlab.learning.workspace import Workspace

if TYPE_CHECKING:
    from tdlab.envs.adapters.live import Mask

BATCH_SIZE = 256
# A call returns after this long. A learner that has been reading cached episodes may suddenly have to play.
SECONDS_PER_CALL = 0.01


class LiveFeed:
    """One learner's feed. Its place in the environment is given by the actions of its episode so far."""

    def __init__(self, world: World, description: Unmodelled) -> None:
        self._world = world
        self._description = description
        self._cache = episode_cache(world)
        self._first_pair: list[int] = world.first_pair.tolist()
        self._actions: list[int] = []
        self._episode: LiveEpisode | None = None  # one that begins with those actions, once it is found
        self._player: Player | None = None
        blank = np.zeros(BATCH_SIZE, np.int64)
        self.outcomes = outcome_table(world).extended(blank, np.zeros(BATCH_SIZE), blank, blank)

    def save(self) -> Ints:
        return np.array(self._actions, np.int64)

    def restore(self, saved: Ints) -> None:
        self._actions = saved.tolist()
        self._episode = None

    def run(
        self, workspace: Workspace, limits: Limits, script: Script, loop: Callable[[Limits, Script], None]
    ) -> None:
        """If there is a `script`, it holds a move that the user is driving."""
        progress = workspace.progress
        steps_left = limits.steps_in_call
        deadline = perf_counter() + SECONDS_PER_CALL
        # A control method's next action depends on what it has just learned, so it goes a step at a time.
        batch_size = 1 if workspace.method.purpose.chooses_actions else BATCH_SIZE
        while True:
            if not progress["begun"]:
                workspace.begin()
                self.restore(np.zeros(0, np.int64))

            actions_before = self._actions
            with self._cache.lock:
                try:
                    count, state = self._collect(
                        workspace, limits, script, min(steps_left, batch_size), deadline
                    )
                except BaseException:  # The environment has failed, or the user has pressed ctrl+c.
                    self.restore(np.array(actions_before[: progress["time"]], np.int64))
                    raise

            batch = Script(int(progress["steps"]), len(self._world.pair_of), count)
            loop(Limits(limits.steps, limits.episodes, limits.episode_length, count), batch)
            progress["state"] = state
            steps_left -= count
            has_reached_limit = count == 0 and progress["begun"]
            if has_reached_limit or steps_left <= 0 or perf_counter() > deadline:
                return

    def _collect(
        self, workspace: Workspace, limits: Limits, script: Script, most: int, deadline: float
    ) -> tuple[int, int]:
        """Write up to `most` transitions into the outcome table. Return their count and the last state."""
        _, _, _, runs, _ = workspace.plain_arguments()
        outcomes = runs.environment.outcomes
        first_row = len(self._world.pair_of)
        stream = runs.stream()
        steps = int(workspace.progress["steps"])
        episodes = int(workspace.progress["episodes"])
        most = min(most, limits.steps - steps)
        # Learners that follow one policy draw the same actions, so the later ones can skip the draws.
        has_own_draws = workspace.method.purpose.chooses_actions or script.length or self._description.masked
        policy = None if has_own_draws else workspace.task

        actions = self._actions
        episode = self._episode or self._find(stream, steps - len(actions), actions)
        state, mask = episode.state_and_mask_at(len(actions))
        _note_mask(workspace, state, mask)

        count = 0
        while count < most and episodes < limits.episodes and len(actions) < limits.episode_length:
            time = len(actions)
            is_cached = time < len(episode.actions)
            if is_cached and policy and episode.policy is policy:
                action = episode.actions[time]
            else:
                action = self._choose(workspace, runs, script, state, Chance(stream, steps))
            actions.append(action)

            if not is_cached and episode.player.at_end_of is episode:
                if time == 0:
                    episode.policy = policy
                elif episode.policy is not policy:
                    episode.policy = None
                episode.player.step(episode, action)
                if perf_counter() > deadline:
                    most = 0
            elif not is_cached or episode.actions[time] != action:
                episode = self._find(stream, episode.first_step, actions)

            row = first_row + count
            outcomes.pair[row] = self._first_pair[state] + action
            reward, state, ending, mask = episode.responses[time]
            outcomes.reward[row] = reward
            outcomes.next_state[row] = state
            outcomes.ending[row] = ending
            _note_mask(workspace, state, mask)
            steps += 1
            count += 1

            if ending != GOES_ON or time + 1 == runs.max_steps:
                episodes += 1
                actions = []
                episode = self._find(stream, steps, actions)
                state = episode.start_state
                _note_mask(workspace, state, episode.start_mask)

        self._actions = actions
        self._episode = episode
        return count, state

    def _choose(self, workspace: Workspace, runs: Runs, script: Script, state: int, chance: Chance) -> int:
        """Return the action that the learner's agent takes in this state."""
        first_pair = self._first_pair[state]
        if script.covers(chance.step):
            driven_pair = int(self._world.pair_of[script.outcome_at(chance.step)])
            if driven_pair in workspace.open_pairs(state):
                return driven_pair - first_pair

        if not workspace.method.purpose.chooses_actions:
            bits = random_bits(chance.stream, chance.step, ACTION)
            if self._description.masked:
                return workspace.task.draw_among(workspace.open_pairs(state), bits) - first_pair
            # A world with no table has one placeholder outcome for each pair, so this draws a pair.
            return runs.environment.sampler.draw(state, bits) - first_pair

        progress = workspace.progress
        if progress["next_action"] != NO_ACTION:
            return int(progress["next_action"])
        values, memory, _, _, _ = workspace.plain_arguments()
        scores = runs.agent.scores(values, memory.contents)
        epsilon = runs.agent.epsilon_after(int(progress["episodes"]))
        return runs.agent.choose(scores, state, epsilon, chance).action

    def _find(self, stream: int, first_step: int, actions: list[int]) -> LiveEpisode:
        """Return an episode that begins with these actions: one from the cache, or else a new one."""
        episode = self._cache.episodes.get((stream, first_step))
        if episode and episode.actions[: len(actions)] == actions:
            return episode
        self._player = self._player or Player(self._world, self._description)
        return self._player.play(stream, first_step, actions)


def _note_mask(workspace: Workspace, state: int, mask: Mask | None) -> None:
    """Rule out the actions that the environment masked when this learner reached the state."""
    if mask:
        actions = workspace.values.actions
        actions.masked[actions.pairs(state)] = np.logical_not(mask)
