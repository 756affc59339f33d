"""The one loop that feeds experience to every method: act, observe, learn.

It runs as ordinary Python or compiled, with identical results. `make_loop` makes a copy of it for one
algorithm, so that the compiler can inline the rule and leave out whatever that algorithm does not need.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tdlab.compilable import compilable, non_negative, signed
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Floats, Ints
from tdlab.learning.agents import NO_ACTION, UNDECIDED, Agent, Choice
from tdlab.learning.alias_tables import Indices
from tdlab.learning.chance import Chance, stream_of
from tdlab.learning.curves import Curves
from tdlab.learning.environment import NO_SCRIPT, Environment, Outcome, Script
from tdlab.learning.episodes import RECENT_STEPS, Episode, Transition
from tdlab.learning.memory import Memory
from tdlab.learning.method import Algorithm
from tdlab.learning.records import NO_ENTRY, Move
from tdlab.learning.values import ValueFunction

NEVER = 1 << 62
SMALLEST_DISCOUNT = 1e-200  # Below this it counts as 0, since arithmetic on subnormal numbers is slow.


class Limits(NamedTuple):
    """When a call of the loop stops: as soon as any one of these is reached."""

    steps: int = NEVER  # in each run
    episodes: int = NEVER  # in each run
    episode_length: int = NEVER  # for giving up on an episode that does not end
    steps_in_call: int = NEVER // 2


@compilable
class Runs(NamedTuple):
    """One or more runs of an agent in an environment, and how far they have got."""

    agent: Agent
    environment: Environment
    episode: Episode
    observed_state: Indices  # by real state
    has_lookalikes: bool  # If it is False, every state is observed as itself.
    ratios: Floats  # ρ, by real pair
    seed: int
    first_run: int
    max_steps: int  # An episode is cut short at this length.
    gamma: float  # for the returns that are plotted
    progress: np.void  # a Progress record
    visits: Ints  # by real pair
    block: Ints  # the memory that holds the progress, the visits and all that is learned
    initial_block: Ints

    def stream(self) -> int:
        """Return the key to the present run's random draws."""
        return stream_of(self.seed, self.first_run + int(self.progress["run"]))

    def observe(self, outcome: Outcome) -> tuple[int, int, int]:
        """Return the state, the pair and the next state as the learner sees them."""
        if not self.has_lookalikes:
            return outcome.state, outcome.pair, outcome.next_state
        return (
            signed(self.observed_state[outcome.state]),
            signed(self.episode.observed_pair[outcome.pair]),
            signed(self.observed_state[outcome.next_state]),
        )

    def reset(self) -> None:
        """Forget all that has been learned, and begin the run that `progress` names."""
        run = int(self.progress["run"])
        for word in range(len(self.block)):
            self.block[word] = self.initial_block[word]
        self.place_agent(run)

    def place_agent(self, run: int) -> None:
        """Put the agent at the start of a run, just after the block has been reset."""
        progress = self.progress
        progress["run"] = run
        progress["begun"] = 1
        progress["next_action"] = NO_ACTION
        progress["discount"] = 1.0
        progress["state"] = self.environment.start_state(Chance(self.stream(), 0))


type Loop = Callable[[ValueFunction, Memory, Any, Runs, Curves, Limits, Script], None]


@compilable
def act(
    runs: Runs,
    scores: ValueFunction,
    script: Script,
    state: int,
    earlier: Choice,
    epsilon: float,
    chance: Chance,
) -> Choice:
    """Return the action to take: the script's, or else one chosen `earlier`, or else a new choice."""
    if script.covers(chance.step):
        state, action = runs.environment.scripted_move(script, chance.step)
        if action == earlier.action:
            return earlier
        return Choice(action, scores.is_greedy(state, action))
    if earlier.action != NO_ACTION:
        return earlier
    return runs.agent.choose(scores, state, epsilon, chance)


@compilable
def log_move(V: ValueFunction, step: Transition, outcome: Outcome, episodes_over: int) -> None:
    ending = CUT if step.is_last and not step.is_terminal else outcome.ending
    move = Move(
        step=step.chance.step,
        episode=episodes_over + 1,
        time=step.time,
        pair=outcome.pair,
        reward=outcome.reward,
        landed=outcome.next_state,
        ending=ending,
        greedy=step.is_greedy,
    )
    V.log.write_move(move)
    V.log.note_ratio(step.rho)


def make_loop(algorithm: Algorithm, inline: Callable[[Any], Any] = lambda function: function) -> Loop:
    """Return the loop for one algorithm. The compiler passes `inline`, to mark the functions made here."""
    rule = algorithm.rule.function
    has_memory = algorithm.rule.memory is not None
    chooses_actions = algorithm.method.purpose.chooses_actions
    chooses_ahead = algorithm.method.purpose.agent().chooses_before_update()
    waits_for_episode = algorithm.method.schedule.waits_for_episode
    is_off_policy = algorithm.is_off_policy

    @inline
    def rule_without_memory(V: ValueFunction, memory: None, step: Transition, p: Any) -> None:
        rule(V, step, p)

    learn = rule if has_memory else rule_without_memory

    @inline
    def remember(runs: Runs, time: int, outcome: Outcome, choice: Choice, rho: float) -> None:
        """Add a step to the episode, with only those details that this algorithm can use."""
        episode = runs.episode
        slot = episode.slot(time)
        episode.real_pairs[slot] = outcome.pair
        episode.rewards[slot] = outcome.reward
        runs.visits[non_negative(outcome.pair)] += 1
        if chooses_actions:
            episode.was_greedy[time & (RECENT_STEPS - 1)] = choice.is_greedy
        if is_off_policy:
            episode.ratios[slot] = rho
        if waits_for_episode:
            episode.note_visit(time)

    @inline
    def take_steps(V: ValueFunction, memory: Any, p: Any, runs: Runs, limits: Limits, script: Script) -> None:
        """Act, observe and learn until a limit is reached."""
        agent = runs.agent
        environment = runs.environment
        scores = agent.scores(V, memory)
        stream = runs.stream()

        # The progress is held in local variables meanwhile, which is much faster.
        progress = runs.progress
        steps = int(progress["steps"])
        episodes = int(progress["episodes"])
        time = int(progress["time"])
        state = int(progress["state"])
        choice = UNDECIDED
        if chooses_ahead:
            choice = Choice(int(progress["next_action"]), progress["next_is_greedy"] > 0)
        earned = float(progress["earned"])
        discount = float(progress["discount"])
        epsilon = agent.epsilon_after(episodes)

        while steps < limits.steps and episodes < limits.episodes and time < limits.episode_length:
            chance = Chance(stream, steps)
            next_chance = Chance(stream, steps + 1)

            # Act.
            if chooses_actions:
                choice = act(runs, scores, script, state, choice, epsilon, chance)

            # Observe.
            if script.covers(steps):
                outcome = environment.follow_script(script, chance)
            elif chooses_actions:
                outcome = environment.take_action(state, choice.action, chance)
            else:
                outcome = environment.follow_policy(state, chance)
            is_terminal = outcome.ending == TERMINAL
            is_last = outcome.ending != GOES_ON or time + 1 == runs.max_steps
            rho = runs.ratios[outcome.pair] if is_off_policy else 1.0
            remember(runs, time, outcome, choice, rho)

            # SARSA chooses its next action before it learns. After a cut, a script has moved on elsewhere.
            next_choice = UNDECIDED
            next_pair = NO_ENTRY
            if chooses_ahead and not is_terminal:
                rest = NO_SCRIPT if is_last else script
                next_choice = act(runs, scores, rest, outcome.next_state, UNDECIDED, epsilon, next_chance)
                next_pair = V.actions.pair(outcome.next_state, next_choice.action)

            # Learn.
            seen_state, seen_pair, seen_next_state = runs.observe(outcome)
            step = Transition(
                time,
                seen_state,
                seen_pair,
                outcome.reward,
                seen_next_state,
                next_pair,
                is_terminal,
                is_last,
                choice.is_greedy,
                epsilon,
                rho,
                next_chance,
                runs.episode,
            )
            if V.log.is_on:
                log_move(V, step, outcome, episodes)
            is_too_long = waits_for_episode and time >= len(runs.episode.rewards)
            if not is_too_long:
                learn(V, memory, step, p)

            # Move on.
            earned += discount * outcome.reward
            discount = discount * runs.gamma if discount > SMALLEST_DISCOUNT else 0.0
            steps += 1
            time += 1
            state = outcome.next_state
            choice = next_choice
            if is_last:
                if not is_terminal:
                    progress["cut_episodes"] += 1
                episodes += 1
                time = 0
                state = environment.start_state(next_chance)
                choice = Choice(NO_ACTION, next_choice.is_greedy)
                discount = 1.0
                epsilon = agent.epsilon_after(episodes)

        progress["steps"] = steps
        progress["episodes"] = episodes
        progress["time"] = time
        progress["state"] = state
        progress["next_action"] = choice.action
        progress["next_is_greedy"] = choice.is_greedy
        progress["earned"] = earned
        progress["discount"] = discount

    def loop(
        V: ValueFunction, memory: Memory, p: Any, runs: Runs, curves: Curves, limits: Limits, script: Script
    ) -> None:
        """Go on with each run in turn, pausing to measure the curves, until a limit is reached."""
        progress = runs.progress
        steps_left = limits.steps_in_call
        has_noise = len(runs.environment.outcomes.noise) > 0
        has_masks = len(V.actions.masked) > 0
        while True:
            if not progress["begun"]:
                runs.reset()
                memory.reset()

            steps_before = int(progress["steps"])
            measure_at = curves.measure_at[progress["measurements"]]
            stop_step = min(limits.steps, steps_before + steps_left)
            stop_episode = limits.episodes
            if curves.counts_steps:
                stop_step = min(stop_step, measure_at)
            else:
                stop_episode = min(stop_episode, measure_at)
            until_pause = Limits(stop_step, stop_episode, limits.episode_length, steps_left)

            if V.log.is_on or script.length > 0 or has_noise or has_masks or runs.has_lookalikes:
                take_steps(V, memory.contents, p, runs, until_pause, script)
            else:
                # The usual case gets its own copy, from which the compiler drops all that cannot happen.
                take_steps(V, memory.contents, p, runs, until_pause, NO_SCRIPT)
            steps_left -= int(progress["steps"]) - steps_before

            reached = progress["steps"] if curves.counts_steps else progress["episodes"]
            if reached == measure_at:
                curves.measure(V, progress)

            if progress["steps"] >= limits.steps or progress["episodes"] >= limits.episodes:
                if progress["run"] + 1 == len(curves.measurements):
                    return
                progress["run"] += 1
                progress["begun"] = 0
            elif progress["time"] >= limits.episode_length:
                return
            if steps_left <= 0:
                return

    return loop
