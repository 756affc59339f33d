import shlex
from pathlib import Path

import pytest
from pytest import approx
from solutions import RIGHT

from tdlab import Lab
from tdlab.checking.mistakes import SLIPS, WORDS
from tdlab.checking.starter import NEEDS, starter
from tdlab.checking.verdict import CHECKED, judge, read_against
from tdlab.lab.spec import read_spec


def judged(text, against=None):
    Path("mine.py").write_text(text)
    return judge("mine.py", against and read_against(against))


@pytest.mark.parametrize(("method", "way"), [(m, i) for m, ways in RIGHT.items() for i in range(len(ways))])
def test_a_right_answer_passes_however_it_is_written_and_is_known_unnamed(method, way):
    verdict = judged(RIGHT[method][way], method if way else None)
    assert (verdict.agrees, verdict.method, verdict.error) == (True, method, None)


SPOILT = [
    ("td0", "gamma * V", "V", "missing γ"),
    ("td0", "+= alpha *", "+= 0.05 *", "hard-coded α"),
    ("td0", "gamma * V", ".99 * V", "hard-coded γ"),
    ("td0", "alpha * (target - V[state])", "alpha * target - V[state]", "misplaced bracket"),
    ("td0", "+=", "=", "old estimate dropped"),
    ("td0", "target - V[state]", "V[state] - target", "wrong sign"),
    ("td0", " - V[state]", "", "old estimate not subtracted"),
    ("td0", "if terminated", "if terminated or truncated", "time limit taken as terminal"),
    ("td0", "= reward if", "= V[state] if", "last step skipped"),
    ("td0", "V[state] +=", "V = V +", "no update"),
    ("td0", "reward if", "-reward if", None),
    ("mc", "states[:t]", "states[t + 1 :]", "last visit for first"),
    ("mc", "states[t] not in states[:t]", "True", "every-visit MC for first-visit MC"),
    ("mc", "+ gamma * G", "+ G", "missing γ"),
    (
        "nstep",
        "= terminated or truncated",
        "= (terminated or truncated) and T >= n",
        "episode shorter than n",
    ),
    ("nstep", "= terminated or truncated", "= False", "last visits dropped"),
    ("nstep", "gamma ** (T - t)", "gamma", "γ for γ^n"),
    ("tdlambda", "if terminated or truncated", "if False", "traces carried over"),
    ("tdlambda", " or truncated:", ":", "traces carried over"),
    ("tdlambda", "z *= gamma * lam", "z *= gamma * lam * (not terminated)", "traces cleared early"),
    ("tdlambda", "alpha * delta", "alpha * (delta + V[state] - V)", "no shared δ"),
    ("tdlambda", "z *= gamma * lam", "z *= lam", "missing γ"),
    ("tdlambda", "z *= gamma * lam", "z *= gamma * 0.9", "hard-coded λ"),
    ("tdlambda", "+= 1", "= 1", "replacing TD(λ) for accumulating TD(λ)"),
    ("q-learning", ".max()", ".argmax()", "argmax for max"),
    ("q-learning", "].max()", ", next_action]", "SARSA for Q-learning"),
    ("expected-sarsa", " / best.sum()", "", "ties"),
    ("mc-control", "key = s, a", "key = s", "first visit by state"),
    ("q-lambda", "Q[state, action] == Q[state].max()", "action == Q[state].argmax()", "ties"),
    ("q-lambda", "z *= greedy", "lam *= greedy", "cut on the wrong action"),
    ("q-lambda", "z *= greedy", "pass", "traces never cut"),
]


@pytest.mark.parametrize(("method", "right", "wrong", "mistake"), SPOILT)
def test_a_mistake_is_named_and_its_command_opens_on_both_numbers(method, right, wrong, mistake):
    verdict = judged(RIGHT[method][0].replace(right, wrong), method)
    assert (verdict.agrees, verdict.mistake, verdict.error) == (False, mistake, None)
    assert sum(episode.count(",") + 1 for episode in verdict.episodes) <= 10
    _, _, case, _, own, _, twin, _, step = shlex.split(verdict.command)
    lab = Lab(case, [own, twin]).go_to(int(step))
    state = lab.world.index[verdict.state]
    pair = lab.world.pair(state, lab.world.actions.index(verdict.action or "go"))
    assert [learner.q[pair] for learner in lab.learners] == [verdict.got, verdict.expected]
    assert verdict.got != approx(verdict.expected)


MC_TO_THE_LIMIT = RIGHT["mc"][0].replace("if terminated", "if terminated or truncated")
REPLACING = "sarsa-lambda:trace=replacing"
CLEARING = RIGHT[REPLACING][0].replace("z[state, action] = 1", "z[state] = 0; z[state, action] = 1")


def with_one_over_n(text, key):
    """Count the updates, and put 1/N in place of the argument alpha."""
    count = f"memory[{key}] = memory.get(({key}), 0) + 1; alpha = 1 / memory[{key}]; "
    update = f"{'Q' if 'Q' in text else 'V'}[{key}] +="
    assert update in text
    return text.replace("alpha, gamma", "memory, alpha, gamma").replace(update, count + update)


@pytest.mark.parametrize(
    ("method", "text", "convention"),
    [
        ("mc", RIGHT["mc"][0], None),
        ("mc", MC_TO_THE_LIMIT, "treats a time limit as the end"),
        (
            "mc",
            MC_TO_THE_LIMIT.replace("= 0,", "= V[next_state],").replace("(V,", "(V, next_state,"),
            "bootstraps at a time limit",
        ),
        (
            "mc",
            with_one_over_n(MC_TO_THE_LIMIT, "states[t]"),
            "uses a step size of 1/N; treats a time limit as the end",
        ),
        (
            "mc-control",
            RIGHT["mc-control"][0]
            .replace("if terminated", "if terminated or truncated")
            .replace("(Q,", "(Q, truncated,"),
            "treats a time limit as the end",
        ),
        ("td0", with_one_over_n(RIGHT["td0"][0], "state"), "uses a step size of 1/N"),
        ("nstep", with_one_over_n(RIGHT["nstep"][0], "episode[t][0]"), "uses a step size of 1/N"),
        ("q-learning", with_one_over_n(RIGHT["q-learning"][0], "state, action"), "uses a step size of 1/N"),
        (REPLACING, CLEARING, "clears the traces of a state's other actions"),
        (
            "q-lambda:trace=replacing",
            RIGHT["q-lambda"][1].replace("z[state, action] += 1", "z[state] = 0; z[state, action] = 1"),
            "clears the traces of a state's other actions",
        ),
    ],
)
def test_another_convention_agrees_and_is_named(method, text, convention):
    for verdict in (judged(text, method), judged(text)):
        assert (verdict.agrees, verdict.method, verdict.convention) == (True, method, convention)


@pytest.mark.parametrize(
    ("method", "text", "mistake"),
    [
        ("mc", MC_TO_THE_LIMIT.replace("states[:t]", "states[t + 1 :]"), "last visit for first"),
        ("mc", MC_TO_THE_LIMIT.replace("+ gamma * G", "+ G"), "missing γ"),
        ("mc", MC_TO_THE_LIMIT.replace("+ gamma * G", "- gamma * G"), None),
        (
            "td0",
            RIGHT["td0"][0].replace("if terminated", "if terminated or truncated").replace("+=", "="),
            "old estimate dropped",
        ),
        (
            "td0",
            with_one_over_n(RIGHT["td0"][0], "state").replace(" - V[state]", ""),
            "old estimate not subtracted",
        ),
        (REPLACING, CLEARING.replace("gamma * lam", "lam"), "missing γ"),
    ],
)
def test_a_convention_or_a_time_limit_does_not_hide_a_mistake(method, text, mistake):
    verdict = judged(text, method)
    assert (verdict.agrees, verdict.mistake, verdict.error) == (False, mistake, None)
    assert not any(episode[-1].isalpha() for episode in verdict.episodes)  # none is cut short


def test_mc_that_is_wrong_only_at_a_time_limit_still_differs():
    verdict = judged(MC_TO_THE_LIMIT.replace("= 0,", "= 5 * truncated,"), "mc")
    assert (verdict.agrees, verdict.error) == (False, None)
    assert "cut short" in verdict.advice


def test_the_smallest_case_is_the_one_that_a_teacher_would_choose():
    verdict = judged(RIGHT["mc"][0].replace("states[:t]", "states[t + 1 :]"), "mc")
    assert verdict.episodes == ["A, 0, A, 1"]
    assert (verdict.settings["gamma"], verdict.settings["alpha"]) == (0.5, 0.5)  # so G is .5, and then 1
    assert (verdict.step, verdict.state, verdict.got, verdict.expected) == (2, "A", 0.5, 0.25)


def test_with_no_method_named_the_nearest_is_found():
    assert judged(RIGHT["sarsa"][0].replace("(reward", "(1.01 * reward")).method == "sarsa"
    verdict = judged(RIGHT["tdlambda"][0].replace("if terminated or truncated", "if False"))
    assert (verdict.method, verdict.mistake) == ("tdlambda", "traces carried over")


def test_a_setting_that_is_named_is_not_varied():
    assert judged(RIGHT["td0"][0].replace("+= alpha", "+= 0.1"), "td0:alpha=0.1").agrees
    assert judged(RIGHT["td0"][0], "nstep:n=1").agrees


def test_an_average_is_not_a_constant_step_that_was_asked_for():
    verdict = judged(RIGHT["mc"][1], "mc:alpha=0.5")
    assert (verdict.agrees, verdict.error) == (False, None)
    assert not judged(RIGHT["mc"][0], "mc:alpha=1/n").agrees


def test_an_exception_gives_its_line_and_the_smallest_case():
    verdict = judged(RIGHT["td0"][0].replace("= reward if", "= 1 / reward if"), "td0")
    assert "mine.py line 2" in verdict.error
    assert "ZeroDivisionError" in verdict.error
    assert verdict.episodes == ["A, 0"]


def test_state_in_a_global_is_pointed_to_memory():
    text = "seen = []\n" + RIGHT["td0"][0].replace("+= alpha", "+= (seen.append(1) or 1 / len(seen))")
    assert "in seen. Name the argument memory" in judged(text, "td0").error


def test_the_wrong_table_is_said():
    assert judged(RIGHT["td0"][0], "sarsa").error == "It learns V, and sarsa learns Q."


def test_every_slip_has_words_and_every_method_a_starter():
    assert {slip for _, slips in SLIPS.values() for slip in slips} == set(WORDS)
    assert set(NEEDS) == set(CHECKED)


@pytest.mark.parametrize("method", ["td0", "true-online", "sarsa-lambda"])
def test_a_starter_runs_and_is_told_that_it_learns_nothing_yet(method):
    assert judged(starter(read_spec(method), "mine.py"), method).mistake == "no update"


@pytest.mark.parametrize(
    ("method", "right", "wrong"),
    [
        ("expected-sarsa", "len(best) +", "3 +"),
        ("q-learning", "Q[next_state].max()", "Q[next_state, :4].max()"),
        ("q-learning", "Q[next_state].max()", "max(0, *Q[next_state])"),
        ("td0", "if terminated", "if next_state == 6"),
        ("td0", "+= alpha", "+= (abs(target - V[state]) > 1e-3) * alpha"),
        ("mc", "        G, states", "        episode = episode[-10:]\n        G, states"),
    ],
)
def test_code_that_fits_only_some_worlds_does_not_pass(method, right, wrong):
    verdict = judged(RIGHT[method][0].replace(right, wrong), method)
    assert (verdict.agrees, verdict.error) == (False, None)


def test_a_file_may_import_one_beside_it():
    Path("rules_beside.py").write_text(RIGHT["td0"][0])
    assert judged("from rules_beside import update", "td0").agrees
