"""The one loop that feeds experience to a method, for the simulator and for experiments alike.

`make_loop` specialises it to a method. It runs as it stands, or compiled, with identical results.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Floats, Ints
from tdlab.learning.acting import EPSILON_GREEDY, Exploration, best_score, epsilon_after, is_greedy
from tdlab.learning.algorithm import Algorithm
from tdlab.learning.chance import (
    COIN,
    OUTCOME,
    START,
    AliasTable,
    Index,
    draw,
    draw_other,
    normal,
    random_bits,
    stream_of,
)
from tdlab.learning.compilable import compilable, signed, unsigned
from tdlab.learning.features import Features
from tdlab.learning.ratios import keep_ratio
from tdlab.learning.records import NO_ENTRY, Move, Rows, write_move
from tdlab.learning.values import Transition, Values, note_ratio, value


class Agent(NamedTuple):
    """Where the experience comes from, and how far it has got."""

    seed: int
    first_run: int
    max_steps: int  # an episode is cut at this length
    gamma: float  # by which what it earns is discounted
    exploration: Exploration
    scores: Floats  # what it ranks actions by, if it acts for itself
    outcomes: AliasTable
    arrivals: Index  # for each of their items: 2 × the next state, + 1 if the episode ends
    starts: AliasTable
    only_start: int  # or -1, if there are several
    place: np.void  # a Place
    visits: Ints  # by pair
    changing: Ints  # the one block of memory that holds the place, the visits and all that is learned
    outset: Ints  # that block as a run begins


class History(NamedTuple):
    """What is measured along the way, at each of a list of episodes or steps."""

    at: Ints  # ends with one that is never reached
    by_step: bool
    on_pairs: bool
    scored: Index
    importance: Floats  # of each of those, in the error
    truth: Floats
    diverged_beyond: float
    probe: int  # the state whose value is recorded
    marks: Rows  # by run, then one for each of `at`
    snapshots: NDArray[np.float32]  # the estimates or weights at each mark, for as many as there is room for


class Goal(NamedTuple):
    """When to stop."""

    steps: int  # in each run
    episodes: int
    longest: int  # give up on an episode of this length
    budget: int  # steps in this call
    script_from: int = 0  # take the outcomes from here up to `script_to`, not random ones
    script_to: int = 0


Loop = Callable[[Values, Any, Any, Agent, History, Goal], None]


@compilable
def begin_run(agent: Agent) -> None:
    run = int(agent.place["run"])
    for word in range(len(agent.changing)):
        agent.changing[word] = agent.outset[word]
    place_agent(agent, run)


@compilable
def place_agent(agent: Agent, run: int) -> None:
    place = agent.place
    place["run"], place["begun"], place["next_pair"], place["discount"] = run, 1, NO_ENTRY, 1.0
    place["state"] = draw(
        agent.starts, 0, random_bits(stream_of(agent.seed, agent.first_run + run), 0, START)
    )


@compilable
def _state_value(V: Values, history: History, state: int) -> float:
    if history.on_pairs:
        return best_score(V.dynamics, V.estimates, state)
    return value(V, V.entries.first[state])


@compilable
def _snapshot(x: Features | None, estimates: Floats, snapshots: NDArray[np.float32], mark: int) -> None:
    for index in range(snapshots.shape[1]):
        snapshots[mark, index] = estimates[index] if x is None else x.weights[index]


@compilable
def measure(V: Values, agent: Agent, history: History) -> None:
    """Record the next mark."""
    squares, diverged, place = 0.0, False, agent.place
    for at, state in enumerate(history.scored):
        estimate = _state_value(V, history, state)
        diverged |= not abs(estimate) <= history.diverged_beyond
        squares += (
            history.importance[at] * (estimate - history.truth[state]) * (estimate - history.truth[state])
        )
    mark = history.marks[place["run"], place["marks"]]
    mark["error"] = math.inf if diverged else math.sqrt(squares / len(history.scored))
    mark["earned"], mark["steps"], mark["episodes"] = place["earned"], place["steps"], place["episodes"]
    mark["cut_episodes"], mark["probe"] = place["cut_episodes"], _state_value(V, history, history.probe)
    if place["marks"] < len(history.snapshots):
        _snapshot(V.features, V.estimates, history.snapshots, place["marks"])
    place["marks"] += 1


def make_loop(algorithm: Algorithm, sources: str = "", inline: Callable[..., object] | None = None) -> Loop:
    """The loop for one method. `sources` is a hash that makes the compiler's cache follow edits."""
    actor, acts, given_rule = algorithm.actor or EPSILON_GREEDY, algorithm.control, algorithm.rule
    on_pairs = algorithm.on_pairs
    by_estimates, choose, looks_ahead = actor.scores is None, actor.choose, actor.looks_ahead

    def stateless(V: Values, step: Transition, p: Any, own: None) -> None:
        given_rule(V, step, p)

    rule = given_rule if algorithm.own else stateless

    def experience(V: Values, p: Any, own: Any, agent: Agent, goal: Goal) -> None:
        """Step until the goal is met. The agent's place is held in locals meanwhile, for speed."""
        world, episode, place = V.dynamics, V.episode, agent.place
        scores = V.estimates if by_estimates else agent.scores  # the same, but the compiler can see it
        stream = stream_of(agent.seed, agent.first_run + int(place["run"]))
        steps, episodes, time = int(place["steps"]), int(place["episodes"]), int(place["time"])
        state, chosen, chose_greedily = (
            int(place["state"]),
            int(place["next_pair"]),
            place["next_is_greedy"] > 0,
        )
        earned, discount, cue = float(place["earned"]), float(place["discount"]), goal.script_from
        epsilon = epsilon_after(agent.exploration, episodes)

        while steps < goal.steps and episodes < goal.episodes and time < goal.longest:
            if goal.script_to:
                outcome, cue = cue, cue + 1
                pair, arrival = signed(world.pair_of[outcome]), signed(world.next_state[outcome])
                state, ending = signed(world.state_of[pair]), signed(world.ending[outcome])
            else:
                if acts and chosen < 0:
                    chosen, chose_greedily = choose(world, scores, state, epsilon, stream, steps)
                row, bits = chosen if acts else state, random_bits(stream, steps, OUTCOME)
                outcome = draw(agent.outcomes, row, bits)
                pair = chosen if acts else signed(world.pair_of[unsigned(outcome)])
                # The next step waits on this, so it is drawn directly and not looked up by the outcome.
                onward = draw_other(agent.outcomes, agent.arrivals, row, bits)
                arrival, ending = onward >> 1, onward & TERMINAL
            reward = world.reward[unsigned(outcome)]
            if len(world.noise):
                reward += world.noise[outcome] * normal(stream, steps)
            terminal, last = ending == TERMINAL, ending != GOES_ON or time + 1 == agent.max_steps
            entry = V.entries.of_pair[unsigned(pair)] if on_pairs else V.entries.first[unsigned(state)]
            next_entry, greedy = V.entries.first[unsigned(arrival)], True
            steps += 1

            if acts:
                greedy = chose_greedily if pair == chosen else is_greedy(world, scores, pair)
                episode.greedy[unsigned(time & (len(episode.greedy) - 1))] = greedy
                chosen = NO_ENTRY
                if looks_ahead and not terminal:
                    if cue < goal.script_to and ending == GOES_ON:
                        chosen = int(world.pair_of[cue])
                        chose_greedily = is_greedy(world, scores, chosen)
                    else:
                        chosen, chose_greedily = choose(world, scores, arrival, epsilon, stream, steps)
                    next_entry = V.entries.of_pair[chosen]

            slot = unsigned(time & (len(episode.pairs) - 1))
            episode.pairs[slot], episode.rewards[slot] = pair, reward
            rho = keep_ratio(V.ratios, pair, slot)
            agent.visits[unsigned(pair)] += 1
            earned += discount * reward
            discount = discount * agent.gamma if discount > 1e-200 else 0.0  # tinier numbers are slow
            if V.log.stop:
                ending = CUT if last and not terminal else ending
                write_move(V.log, Move(steps, episodes + 1, time, pair, reward, arrival, ending, greedy))
                note_ratio(V, rho)
            bits = random_bits(stream, steps, COIN)
            step = Transition(
                time, pair, entry, reward, next_entry, arrival, terminal, last, greedy, epsilon, bits, rho
            )
            rule(V, step, p, own)

            state, time = arrival, time + 1
            if last:
                if not terminal:
                    place["cut_episodes"] += 1
                episodes, time, chosen, discount = episodes + 1, 0, NO_ENTRY, 1.0
                state = agent.only_start
                if state < 0:
                    state = draw(agent.starts, 0, random_bits(stream, steps, START))
                epsilon = epsilon_after(agent.exploration, episodes) if acts else 0.0

        place["steps"], place["episodes"], place["time"], place["state"] = steps, episodes, time, state
        place["next_pair"], place["next_is_greedy"] = chosen, chose_greedily
        place["earned"], place["discount"] = earned, discount

    if inline:
        inline(stateless)
        inline(experience)

    def loop(V: Values, p: Any, own: Any, agent: Agent, history: History, goal: Goal) -> None:
        """Go on with each run in turn, pausing at each mark to measure, until the budget is spent."""
        _ = sources
        world, place, budget, cue = V.dynamics, agent.place, goal.budget, goal.script_from
        while True:
            if not place["begun"]:
                begin_run(agent)
            mark, began = history.at[place["marks"]], int(place["steps"])
            steps = min(goal.steps, began + budget, mark if history.by_step else goal.steps)
            episodes = goal.episodes if history.by_step else min(goal.episodes, mark)
            if V.log.stop == 0 and goal.script_to == 0 and len(world.noise) == 0 and len(world.closed) == 0:
                # The usual case gets a copy of its own, from which the compiler drops all that it rules out.
                experience(V, p, own, agent, Goal(steps, episodes, goal.longest, 0, 0, 0))
            else:
                experience(V, p, own, agent, Goal(steps, episodes, goal.longest, 0, cue, goal.script_to))
            done = int(place["steps"]) - began
            budget, cue = budget - done, cue + done
            if (place["steps"] if history.by_step else place["episodes"]) == mark:
                measure(V, agent, history)
            if place["steps"] >= goal.steps or place["episodes"] >= goal.episodes:
                if place["run"] + 1 == len(history.marks):
                    return
                place["run"], place["begun"] = place["run"] + 1, 0
            if budget <= 0 or (place["begun"] and place["time"] >= goal.longest):
                return

    return loop
