"""A recorded run in the simulator: the twin agrees with a correct program, and the saved lab is only data."""

import base64
import shlex
import tomllib
import zlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from watching.programs import run_program

from tdlab import open_lab
from tdlab.api.lab import Lab, lab_of_run
from tdlab.classroom.work import handout_of, open_handout
from tdlab.envs.documents import toml_of
from tdlab.errors import InputError
from tdlab.lab.saving import lab_text
from tdlab.lab.twins import differing_pairs, first_parting
from tdlab.tui.frame import draw_frame
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session
from tdlab.watching import showing
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.showing import save_run, stage_run, staging, stretches

STEPS = 200
PROGRAM = """
env = gym.make({env})
Q = {table}
gamma = 0.9
def choose(state):
    return env.action_space.sample() if random.random() < epsilon else int(np.argmax(Q[state]))
for episode in range(1000):
    alpha = {alpha}
    epsilon = 0.9 * 0.95**episode
    state, _ = env.reset()
    action = choose(state)
    for t in range(20):
        next_state, reward, terminated, truncated, _ = env.step(action)
        next_action = choose(next_state)
        target = {target}
        if {learns}:
            Q[state][action] += alpha * (target - Q[state][action])
        state, action = next_state, next_action
        if terminated or truncated:
            break
"""
DEFAULTS = {
    "env": "'CliffWalking-v1'",
    "table": "np.zeros((48, 4))",
    "alpha": "0.5",
    "target": "reward + gamma * Q[next_state].max() * (not terminated)",
    "learns": "True",
}
MEAN = "(1 - epsilon) * Q[next_state].max() + epsilon * Q[next_state].mean()"


@cache
def run_with(**parts):
    return run_program(PROGRAM.format(**DEFAULTS | parts), STEPS)


def identified(run, method="q-learning", alpha=0.5, words=".5", **fields):
    return Identification(method, 0.9, np.full(len(run.steps), alpha), words, 100, 100, **fields)


def saved_and_opened(run, identification):
    return open_lab(shlex.split(save_run(run, identification))[-1])


def assert_twin_agrees(run, identification):
    lab = saved_and_opened(run, identification)
    assert lab.steps == 0
    assert lab.setup.last_step > 0.85 * len(run.steps)
    table, twin = lab.go_to(len(run.steps)).learners
    assert twin.method.name == identification.method
    assert len(set(table.q)) > 2
    assert not differing_pairs(table, twin).any()
    return lab


@pytest.mark.parametrize(
    ("method", "parts"),
    [
        ("q-learning", {"table": "np.random.rand(48, 4).astype(np.float32)"}),
        ("q-learning", {"learns": "episode % 3"}),
        ("q-learning", {"env": "'FrozenLake-v1'", "table": "np.ones((16, 4))"}),
        (
            "q-learning",
            {
                "env": "'CliffWalking-v1', max_episode_steps=9",
                "target": "reward + gamma * Q[next_state].max() * (not truncated)",
            },
        ),
        ("sarsa", {"target": "reward + gamma * Q[next_state][next_action]"}),
        ("expected-sarsa", {"target": f"reward + gamma * ({MEAN})"}),
    ],
)
def test_the_twin_agrees_with_a_correct_program(method, parts):
    run = run_with(**parts)
    assert_twin_agrees(run, identified(run, method))


def test_the_twin_takes_decaying_step_sizes_and_shaped_rewards_and_can_be_tuned():
    run = run_with(alpha="0.5 / (1 + episode)", target="reward - 2 + gamma * Q[next_state].max()")
    alpha = 0.5 / (1 + run.steps.episode)
    lab = assert_twin_agrees(run, identified(run, alpha=alpha, words="falling", rewards=run.steps.reward - 2))
    assert "takes the program's α (falling)" in lab.setup.note
    recorded = lab.learners[0].q
    assert differing_pairs(*lab.tune(alpha=0.25).learners).any()
    assert np.array_equal(lab.learners[0].q, recorded)


def test_a_first_value_that_was_never_stored_is_inferred():
    text = """
    env = gym.make("CliffWalking-v1")
    Q = {}
    state, _ = env.reset()
    while True:
        action = random.randrange(4)
        next_state, reward, *_ = env.step(action)
        target = reward + 0.9 * max(Q.get((next_state, other), 5.0) for other in range(4))
        Q[state, action] = (Q.get((state, action), 5.0) + target) / 2
        state = next_state
    """
    run = run_program(text, STEPS)
    assert set(assert_twin_agrees(run, identified(run)).go_to(0).learners[0].q) == {5.0}


def test_double_q_takes_the_programs_coin():
    text = """
    env = gym.make("CliffWalking-v1")
    Q1, Q2 = np.zeros((48, 4)), np.zeros((48, 4))
    state, _ = env.reset()
    while True:
        action = env.action_space.sample()
        next_state, reward, *_ = env.step(action)
        if random.random() < 0.5:
            Q1[state, action] += 0.5 * (reward + 0.9 * Q2[next_state, Q1[next_state].argmax()] - Q1[state, action])
        else:
            Q2[state, action] += 0.5 * (reward + 0.9 * Q1[next_state, Q2[next_state].argmax()] - Q2[state, action])
        state = next_state
    """  # noqa: E501
    run = run_program(text, STEPS)
    assert_twin_agrees(run, identified(run, "double-q"))


def test_monte_carlo_with_sample_averages_is_drawn_on_blackjacks_map():
    text = """
    env = gym.make("Blackjack-v1")
    V, N = {}, {}
    while True:
        state, _ = env.reset()
        visited, done = [], False
        while not done:
            visited.append(state)
            state, reward, done, *_ = env.step(int(state[0] < 18))
        for t, state in enumerate(visited):
            N[state] = N.get(state, 0) + 1
            V[state] = V.get(state, 0) + (reward * 0.9 ** (len(visited) - t - 1) - V.get(state, 0)) / N[state]
    """
    run = run_program(text, STEPS)
    lab = assert_twin_agrees(run, identified(run, "mc", np.nan, "1/N"))
    assert not lab.world.layout.is_list


def test_a_mistake_opens_at_its_step_with_the_line_that_made_it():
    run = run_with(target="reward + gamma * Q[next_state].max() + (episode == 2 and t == 3)")
    identification = identified(run, errors=(Finding("error", "wrong", "", step=43),))
    lab = saved_and_opened(run, identification)
    assert lab.steps == 44
    assert next(step for step, differs in first_parting(*lab.learners) if differs) == 44
    explanation = lab.learners[0].explain()
    assert "→" in explanation.who.sentence
    assert "line 17: Q[state][action] += alpha" in explanation.approach
    assert lab.world.has_true_values


def test_a_long_run_is_shown_for_a_while_after_its_start_or_its_mistake(monkeypatch):
    monkeypatch.setattr(stretches, "MAX_LATER_STEPS", 50)
    run = run_with()
    setup, _ = stage_run(run, identified(run))
    assert (setup.last_step, setup.note) == (40, "These are the program's first 40 steps.")
    setup, step = stage_run(run, identified(run), [Finding("error", "wrong", "", step=99)])
    assert (setup.last_step, step) == (140, 100)


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
def test_neither_a_notice_nor_the_agent_hides_a_difference(size):
    run = run_with(target="reward + gamma * Q[next_state].max() + (next_state == state)")
    step = int(np.argmax(run.steps.state == run.steps.next_state))
    lab = lab_of_run(run, identified(run, errors=(Finding("error", "wrong", "", step=step),)))
    session = Session(lab, Simulator, Exploring)
    session.tell("A long notice. " * 12)
    canvas = draw_frame(session, *size)
    rows = [canvas.text_at(canvas.area._replace(y=y)) for y in range(canvas.height)]
    assert "differs from" in rows[-2]
    assert "A long notice." in rows[-3]
    assert "✗" in "".join(rows[:-3])


def test_a_variant_is_shown_only_as_far_as_the_twin_can_follow():
    run = run_with(target="reward + gamma * Q[next_state].max() + (episode > 6)")
    lab = lab_of_run(run, identified(run))
    assert lab.setup.last_step == 140
    assert "cannot follow" in lab.setup.note

    alone = lab_of_run(run, identified(run, alpha=0.4))
    assert [learner.method.name for learner in alone.learners] == ["program-q"]


def test_with_no_method_the_table_is_alone_or_beside_the_one_asked_for():
    run = run_with()
    lab = lab_of_run(run, None).go_to(STEPS)
    assert lab.steps == 180  # The unfinished episode is left out.
    recorded = next(Q for step, (Q, _) in enumerate(run.tables[0].replay(STEPS)) if step == lab.steps)
    assert np.array_equal(lab.learners[0].q, recorded[lab.world.nonterminal].ravel())
    setup, _ = stage_run(run, None, against="sarsa")
    assert [spec.method.name for spec in setup.specs] == ["program-q", "sarsa"]
    assert (setup.gamma, setup.specs[1].settings["alpha"]) == (0.9, 0.5)


def test_the_table_needs_its_own_steps():
    with pytest.raises(InputError, match="only on the steps that the program took"):
        Lab("cliff", "program-q")


def test_saved_runs_are_limited_in_number_and_size(monkeypatch):
    run = run_with()
    monkeypatch.setattr(showing, "MAX_SAVED_RUNS", 1)
    whole = Path(shlex.split(save_run(run, None))[-1])
    limit = len(whole.read_text(encoding="utf-8")) - 1000
    monkeypatch.setattr(staging, "MAX_TOML", limit)
    monkeypatch.setattr(staging, "SPARE_CHARACTERS", 100)
    shortened = Path(shlex.split(save_run(run, None))[-1])
    assert list(whole.parent.iterdir()) == [shortened]
    assert len(shortened.read_text(encoding="utf-8")) <= limit


def test_only_a_lab_with_a_table_is_in_format_3():
    setup, _ = stage_run(run_with(), identified(run_with()))
    assert "tdlab_lab_format = 3" in lab_text(setup, 0)
    without = replace(setup.only(1), recording=replace(setup.recording, program=None))
    assert "tdlab_lab_format = 2" in lab_text(without, 0)


def packed(numbers):
    return base64.b64encode(zlib.compress(np.array(numbers, "<i4").tobytes())).decode()


def test_a_damaged_table_is_refused():
    text = lab_text(*stage_run(run_with(), None))
    for key, value in [
        ("first", "not base 64"),
        ("first", ""),
        ("change_entry", packed([10**6])),
        ("change_step", packed([0] * 200_000)),
        ("line", packed([0])),
        ("next_action", packed([0] * 180)),
        ("note", "\x1b[2J"),
    ]:
        data = tomllib.loads(text)
        data["program"][key] = value
        Path("lab.toml").write_text(toml_of(data), encoding="utf-8")
        with pytest.raises(InputError, match=f"Its program's {key}"):
            open_lab("lab.toml")


def test_a_class_gets_the_table_with_its_materials():
    run = run_with()
    lab = lab_of_run(run, identified(run)).go_to(50)
    opened = open_handout(handout_of(Session(lab, Simulator, Exploring)))
    students_lab = Lab(opened.setup).go_to(opened.work.step)
    assert students_lab.steps == 50
    assert np.array_equal(students_lab.learners[0].q, lab.learners[0].q)
