"""Prioritised sweeping, which is also the built-in example of a method that is not compiled."""

import numpy as np
from helpers import assert_same, driven, fresh
from pytest import approx

from tdlab import Lab, compare, open_lab
from tdlab.lab.greedy import greedy_route
from tdlab.methods.prioritised_sweeping import PriorityQueue


def test_a_reward_is_swept_back_along_the_route_by_hand():
    """The door pays 10. With α .5 and γ .9, the pairs before it get 5, then 2.25, then 1.0125."""
    method = "prioritised-sweeping:alpha=0.5,planning=3"
    learner = driven("corridor", method, "right right right right", gamma=0.9, options={"length": 5})
    assert learner.values == approx([0, 1.0125, 2.25, 5, 0])
    assert len(learner.workspace.memory.queue) == 1  # The first pair is still waiting.


def test_an_error_below_the_threshold_is_left_alone():
    method = "prioritised-sweeping:alpha=0.5,threshold=3"
    learner = driven("corridor", method, "right right right right", gamma=0.9, options={"length": 5})
    assert learner.values == approx([0, 0, 2.25, 5, 0])


def test_the_queue_keeps_each_pair_once_at_its_highest_priority():
    queue = PriorityQueue()
    for pair, priority in [(1, 0.2), (2, 0.5), (1, 0.9), (2, 0.1), (3, 0.3), (3, 0.31), (3, 0.32), (3, 0.33)]:
        queue.push(pair, priority)
    popped = [queue.pop() for _ in range(len(queue))]
    assert popped == [1, 2, 3]


def updates_until_a_short_route(method, seed):
    """Count updates until the greedy route is within 20% of the maze's shortest, as Example 8.4 does."""
    shortest_route = 14
    lab = Lab("maze", method, alpha=0.5, seed=seed)
    while True:
        (learner,) = lab.run(episodes=1).learners
        route = greedy_route(learner)
        if route.ending == "ends" and len(route.pairs) <= 1.2 * shortest_route:
            return learner.workspace.values.counts.sum()


def test_prioritised_sweeping_needs_several_times_fewer_updates_than_dyna_q(never_compile):
    sweeping_updates = [updates_until_a_short_route("prioritised-sweeping", seed) for seed in range(5)]
    dyna_updates = [updates_until_a_short_route("dyna-q", seed) for seed in range(5)]
    assert 3 * np.median(sweeping_updates) < np.median(dyna_updates)


def test_prioritised_sweeping_can_be_rewound_and_saved():
    lab = Lab("gridworld", "prioritized-sweeping").step(2000).back(777)
    assert_same(lab, fresh(lab))
    lab.save("lab.toml")
    assert_same(lab, open_lab("lab.toml"))


def test_the_first_run_of_a_comparison_matches_a_lab():
    (result,) = compare("gridworld", ["prioritised-sweeping"], runs=3, episodes=5, state=8).results
    learner = Lab("gridworld", "prioritised-sweeping").run(episodes=5).learners[0]
    assert result.estimates[0] == learner.values[8]
