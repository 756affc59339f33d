"""The latest visits of an episode, each with what the present step did for it."""

import math
from collections.abc import Collection

from tdlab.envs.world import WALL, World
from tdlab.explain.explainer import Explainer
from tdlab.explain.explanation import Mishap, Standing, Visit
from tdlab.explain.step import Step
from tdlab.learning.records import UpdateKind

MAX_VISITS = 64
USUAL_FALL_REWARD = -100


def latest_visits(
    explainer: Explainer, step: Step, driven_times: Collection[int], actions_known: bool
) -> tuple[Visit, ...]:
    """Return up to MAX_VISITS visits, ending with this step's. The user chose the moves at `driven_times`."""
    world = step.world
    moves = step.recent_moves(MAX_VISITS)
    times = range(moves.first_time, step.move.time + 1)
    pairs = moves.pairs.tolist()
    rewards = moves.rewards.tolist()
    states = [*world.state_of[moves.pairs].tolist(), step.move.landed]
    ratios = step.ratios(times).tolist()
    shares = explainer.shares(step, times).tolist()

    skipped_times = set(step.rows["time"][step.rows["kind"] == UpdateKind.SKIPPED][-MAX_VISITS:].tolist())
    first_waiting_time = explainer.first_waiting_time(step)
    zero_ratio_times = [time for time, ratio in zip(times, ratios, strict=True) if ratio == 0]
    last_time_cut_off = max(zero_ratio_times, default=-1) if step.corrects else -1

    visits = []
    for index, time in enumerate(times):
        share = shares[index]
        standing: Standing = "left alone"
        if share:
            standing = "credited"
        elif time in skipped_times:
            standing = "skipped"
        elif time >= first_waiting_time:
            standing = "waiting"
        if time <= last_time_cut_off and standing in ("credited", "waiting"):
            standing = "cut"
            share = 0.0

        mishap: Mishap = ""
        if actions_known and time == step.move.time:
            mishap = _mishap(world, pairs[index], rewards[index], step.move.landed)
        visit = Visit(
            time=time,
            state=states[index],
            pair=pairs[index],
            action=world.action_name(pairs[index]) if actions_known else "",
            reward=rewards[index],
            landed=states[index + 1],
            mishap=mishap,
            driven=time in driven_times,
            standing=standing,
            share=share,
            ratio=None if math.isnan(ratios[index]) else ratios[index],
        )
        visits.append(visit)
    return tuple(visits)


def _mishap(world: World, pair: int, reward: float, next_state: int) -> Mishap:
    """Return how a move on a map went otherwise than it was aimed, or "" if it did not."""
    aimed_at = world.aimed_at(pair)
    if aimed_at is None or next_state == aimed_at:
        return ""
    state = int(world.state_of[pair])
    description = world.description

    has_cliff = "C" in world.layout.marks.values()
    if has_cliff and world.start[next_state] and reward == getattr(description, "fall", USUAL_FALL_REWARD):
        return "fell"
    if next_state == state and aimed_at == WALL:
        return "bumped"
    if any(jump.origin == state for jump in getattr(description, "jumps", ())):
        return "jumped"
    wind_by_column = getattr(description, "wind", ())
    if wind_by_column and wind_by_column[state % len(wind_by_column)]:
        return "blown"
    return "slipped"
