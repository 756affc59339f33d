"""The one loop that feeds experience to a method, for the simulator and for experiments alike.

`make_loop` specialises it to a method. It runs as it stands, or compiled, with identical results.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Floats, Ints
from tdlab.learning.acting import best_value, epsilon_greedy, exploration, is_greedy
from tdlab.learning.catalogue import Method
from tdlab.learning.chance import (
    COIN,
    OUTCOME,
    START,
    Index,
    Lottery,
    draw,
    normal,
    random_bits,
    stream_of,
)
from tdlab.learning.compilable import compilable
from tdlab.learning.tables import AHEAD, STALE, STEP, Parameters, Tables, Transition

# Places in Agent.place.
RUN, BEGUN, STEPS, EPISODES, TIME, STATE, PLANNED, PLAN_IS_GREEDY, MARKS, CUTS = range(10)
PLACES = 10
# Places in History.figures.
ERROR, EARNED, AT_STEP, AT_EPISODE, PROBE, AT_CUT = range(6)
FIGURES = 6


class Move(NamedTuple):
    """One row of the agent's diary."""

    step: int  # counted from 1
    episode: int  # counted from 1
    time: int
    pair: int
    reward: float
    landed: int
    ending: int  # GOES_ON, TERMINAL or CUT
    greedy: int


class Agent(NamedTuple):
    """Where the experience comes from, and how far it has got."""

    seed: int
    first_run: int
    max_steps: int  # an episode is cut at this length
    lottery: Lottery
    starts: Lottery
    initial: Floats
    place: Ints
    earned: Floats  # the sum of the episodes' returns so far, and the discount on the next reward
    discounts: bool  # where episodes are not counted, rewards are simply added up
    visits: Ints  # by pair
    greedy: NDArray[np.bool_]  # by time in the episode, wrapping round
    diary: Floats  # by step, wrapping round; kept only while the learner is watched


class History(NamedTuple):
    """What is measured along the way, at each of a list of episodes or steps."""

    at: Ints  # ends with one that is never reached
    by_step: bool
    judged: Index
    truth: Floats
    diverged_beyond: float
    probe: int  # the state whose value is recorded
    figures: Floats  # by run and mark
    snapshots: NDArray[np.float32]  # the values at each mark, for as many as there is room for


class Goal(NamedTuple):
    """When to stop."""

    steps: int  # in each run
    episodes: int
    longest: int  # give up on an episode of this length
    budget: int  # steps in this call
    script_from: int = 0  # take the model's outcomes from here up to `script_to`, not random ones
    script_to: int = 0


Loop = Callable[[Tables, Parameters, Agent, History, Goal], None]


@compilable
def begin_run(learner: Tables, agent: Agent) -> None:
    for entry in range(len(learner.values)):
        learner.values[entry] = agent.initial[entry]
    learner.counts.fill(0)
    learner.targets.fill(math.nan)
    learner.errors.fill(math.nan)
    learner.traces.fill(0.0)
    learner.seen.fill(0)
    learner.work.fill(0.0)
    learner.counters.fill(0)
    learner.notes.fill(0.0)
    learner.counters[AHEAD], learner.counters[STALE] = -1, 1
    agent.visits.fill(0)
    agent.earned[0], agent.earned[1] = 0.0, 1.0
    place, run = agent.place, agent.place[RUN]
    place.fill(0)
    place[RUN], place[BEGUN], place[PLANNED] = run, 1, -1
    place[STATE] = draw(agent.starts, 0, random_bits(stream_of(agent.seed, agent.first_run + run), 0, START))


@compilable
def note(diary: Floats, move: Move) -> None:
    row = (move.step - 1) % len(diary)
    diary[row, 0], diary[row, 1], diary[row, 2], diary[row, 3] = move.step, move.episode, move.time, move.pair
    diary[row, 4], diary[row, 5], diary[row, 6], diary[row, 7] = (
        move.reward,
        move.landed,
        move.ending,
        move.greedy,
    )


@compilable
def measure(learner: Tables, agent: Agent, history: History) -> None:
    """Record the next mark. The error of a diverged run is infinite, and NaN if there is no truth."""
    squares, diverged = 0.0, False
    for state in history.judged:
        estimate = best_value(learner.model, learner.values, state)
        diverged |= not abs(estimate) <= history.diverged_beyond
        squares += (estimate - history.truth[state]) * (estimate - history.truth[state])
    figures, run, mark = history.figures, agent.place[RUN], agent.place[MARKS]
    figures[run, mark, ERROR] = math.inf if diverged else math.sqrt(squares / len(history.judged))
    figures[run, mark, EARNED] = agent.earned[0]
    figures[run, mark, AT_STEP] = agent.place[STEPS]
    figures[run, mark, AT_EPISODE] = agent.place[EPISODES]
    figures[run, mark, AT_CUT] = agent.place[CUTS]
    figures[run, mark, PROBE] = best_value(learner.model, learner.values, history.probe)
    if mark < len(history.snapshots):
        for entry in range(len(learner.values)):
            history.snapshots[mark, entry] = learner.values[entry]
    agent.place[MARKS] += 1


def make_loop(method: Method, sources: str = "", compile_inner: Callable[..., object] | None = None) -> Loop:
    """The loop for one method. `sources` is a hash that makes the compiler's cache follow edits."""
    rule, acts, plans_ahead = method.rule, method.control, method.plans_ahead
    keeps_policy = method.keeps_policy

    def experience(learner: Tables, p: Parameters, agent: Agent, goal: Goal) -> None:
        """Step until the goal is met. The agent's place is held in locals meanwhile, for speed."""
        model, place = learner.model, agent.place
        values = learner.work if keeps_policy else learner.values  # what the agent acts on
        stream = stream_of(agent.seed, agent.first_run + place[RUN])
        steps, episodes, time = int(place[STEPS]), int(place[EPISODES]), int(place[TIME])
        state, planned, plan_is_greedy = int(place[STATE]), int(place[PLANNED]), place[PLAN_IS_GREEDY] > 0
        earned, epsilon, cue = agent.earned[0], exploration(p, episodes), goal.script_from
        discount, gamma = agent.earned[1], p.gamma if agent.discounts else 1.0

        while steps < goal.steps and episodes < goal.episodes and time < goal.longest:
            if goal.script_to:
                outcome, cue = cue, cue + 1
            elif acts:
                if planned < 0:
                    planned, plan_is_greedy = epsilon_greedy(model, values, state, epsilon, stream, steps)
                outcome = draw(agent.lottery, planned, random_bits(stream, steps, OUTCOME))
            else:
                outcome = draw(agent.lottery, state, random_bits(stream, steps, OUTCOME))
            taken, arrival = model.pair_of[np.uint64(outcome)], model.next_state[np.uint64(outcome)]
            reward, ending = model.reward[np.uint64(outcome)], int(model.ending[np.uint64(outcome)])
            if len(model.noise):
                reward += model.noise[outcome] * normal(stream, steps)
            terminal, last = ending == TERMINAL, ending != GOES_ON or time + 1 == agent.max_steps
            entry, next_entry, greedy = model.entry_of[taken], model.first_entry[arrival], True
            steps += 1

            if acts:
                greedy = plan_is_greedy if taken == planned else is_greedy(model, values, taken)
                agent.greedy[np.uint64(time & (len(agent.greedy) - 1))] = greedy
                planned = -1
                if plans_ahead and not terminal:  # choose A′ before the update, as SARSA does
                    if cue < goal.script_to and ending == GOES_ON:
                        planned = int(model.pair_of[cue])
                        plan_is_greedy = is_greedy(model, values, planned)
                    else:
                        planned, plan_is_greedy = epsilon_greedy(
                            model, values, arrival, epsilon, stream, steps
                        )
                    next_entry = model.entry_of[planned]

            slot = np.uint64(time & (len(learner.pairs) - 1))
            learner.pairs[slot], learner.rewards[slot], learner.counters[STEP] = taken, reward, steps
            agent.visits[taken] += 1
            earned += discount * reward
            discount = discount * gamma if discount > 1e-200 else 0.0  # tinier numbers are slow
            bits = random_bits(stream, steps, COIN) if acts else stream
            step = Transition(time, entry, reward, next_entry, arrival, terminal, last, greedy, epsilon, bits)
            rule(learner, step, p)

            if learner.watch_to:
                ending = CUT if last and not terminal else ending
                note(
                    agent.diary,
                    Move(steps, episodes + 1, time, taken, reward, arrival, ending, 1 if greedy else 0),
                )
            state, time = int(arrival), time + 1
            if last:
                if not terminal:
                    place[CUTS] += 1
                episodes, time, planned, discount = episodes + 1, 0, -1, 1.0
                state = draw(agent.starts, 0, random_bits(stream, steps, START))
                epsilon = exploration(p, episodes) if acts else 0.0

        place[STEPS], place[EPISODES], place[TIME], place[STATE] = steps, episodes, time, state
        place[PLANNED], place[PLAN_IS_GREEDY] = planned, 1 if plan_is_greedy else 0
        agent.earned[0], agent.earned[1] = earned, discount

    if compile_inner:
        compile_inner(experience)

    def loop(learner: Tables, p: Parameters, agent: Agent, history: History, goal: Goal) -> None:
        """Go on with each run in turn, pausing at each mark to measure, until the budget is spent."""
        _ = sources
        place, budget, cue = agent.place, goal.budget, goal.script_from
        while True:
            if not place[BEGUN]:
                begin_run(learner, agent)
            mark, began = history.at[place[MARKS]], place[STEPS]
            steps = min(goal.steps, began + budget, mark if history.by_step else goal.steps)
            episodes = goal.episodes if history.by_step else min(goal.episodes, mark)
            experience(learner, p, agent, Goal(steps, episodes, goal.longest, 0, cue, goal.script_to))
            budget, cue = budget - (place[STEPS] - began), cue + (place[STEPS] - began)
            if place[STEPS if history.by_step else EPISODES] == mark:
                measure(learner, agent, history)
            if place[STEPS] >= goal.steps or place[EPISODES] >= goal.episodes:
                if place[RUN] + 1 == len(history.figures):
                    return
                place[RUN], place[BEGUN] = place[RUN] + 1, 0
            if budget <= 0 or (place[BEGUN] and place[TIME] >= goal.longest):
                return

    return loop
