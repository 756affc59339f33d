"""The verdicts on correct solutions, and on copies of them with a mistake edited in."""

import shlex
from pathlib import Path

import pytest
from pytest import approx
from solutions import RIGHT

from tdlab import Lab
from tdlab.checking.imitations import imitate
from tdlab.checking.random_cases import generate_cases
from tdlab.checking.reference import read_reference
from tdlab.checking.starter import ARGUMENTS_OF_METHOD, starter_text
from tdlab.checking.trial import judge
from tdlab.checking.variants import Variant
from tdlab.lab.by_hand import METHODS_BY_HAND
from tdlab.lab.spec import read_spec
from tdlab.watching.mistakes import Mistake


def judge_source(source, against=None):
    """Write the source to a file, and return the verdict on that file."""
    Path("mine.py").write_text(source)
    reference = read_reference(against) if against else None
    return judge("mine.py", reference)


def edited(method, old, new):
    """Return the first correct solution for the method, with some of its text replaced."""
    source = RIGHT[method][0]
    assert old in source
    return source.replace(old, new)


def with_one_over_n(source, entry):
    """Return the source changed to count the updates of `entry`, and to use 1/N in place of alpha."""
    table = "Q" if "Q" in source else "V"
    update = f"{table}[{entry}] +="
    assert update in source
    counting = f"memory[{entry}] = memory.get(({entry}), 0) + 1; alpha = 1 / memory[{entry}]; "
    source = source.replace("alpha, gamma", "memory, alpha, gamma")
    return source.replace(update, counting + update)


def is_cut_short(episode):
    """Return whether an episode's text stops at a state, and not at a reward."""
    return episode[-1].isalpha()


@pytest.mark.parametrize("method", RIGHT)
def test_a_correct_solution_is_recognised_without_naming_its_method(method):
    verdict = judge_source(RIGHT[method][0])
    assert (verdict.agrees, verdict.method, verdict.error) == (True, method, None)


OTHER_SOLUTIONS = [(method, index) for method in RIGHT for index in range(1, len(RIGHT[method]))]


@pytest.mark.parametrize(("method", "index"), OTHER_SOLUTIONS)
def test_a_correct_solution_agrees_however_it_is_written(method, index):
    verdict = judge_source(RIGHT[method][index], against=method)
    assert (verdict.agrees, verdict.method, verdict.error) == (True, method, None)


# Each row has a method, some text of its solution, the wrong text to put there, and the mistake's name.
WRONG_EDITS = [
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


@pytest.mark.parametrize(("method", "right", "wrong", "mistake"), WRONG_EDITS)
def test_a_mistake_is_named_and_its_command_reproduces_both_numbers(method, right, wrong, mistake):
    verdict = judge_source(edited(method, right, wrong), method)
    assert (verdict.agrees, verdict.mistake, verdict.error) == (False, mistake, None)
    symbol_count = sum(len(episode.split(",")) for episode in verdict.episodes)
    assert symbol_count <= 10

    # The command is `tdlab open CASE -m SUBMITTED -m BUILT_IN --steps STEP`.
    _, _, case_file, _, submitted, _, built_in, _, step = shlex.split(verdict.command)
    lab = Lab(case_file, [submitted, built_in]).go_to(int(step))
    state = lab.world.index[verdict.state]
    action = lab.world.actions.index(verdict.action or "go")
    pair = lab.world.pair(state, action)
    assert [learner.q[pair] for learner in lab.learners] == [verdict.got, verdict.expected]
    assert verdict.got != approx(verdict.expected)


MC_ENDING_AT_TIME_LIMIT = edited("mc", "if terminated", "if terminated or truncated")
REPLACING_SARSA = "sarsa-lambda:trace=replacing"
CLEARING_OTHER_ACTIONS = edited(REPLACING_SARSA, "z[state, action] = 1", "z[state] = 0; z[state, action] = 1")


@pytest.mark.parametrize(
    ("method", "source", "convention"),
    [
        ("mc", RIGHT["mc"][0], None),
        ("mc", MC_ENDING_AT_TIME_LIMIT, "treats a time limit as the end"),
        (
            "mc",
            MC_ENDING_AT_TIME_LIMIT.replace("G = 0", "G = V[next_state]").replace("(V,", "(V, next_state,"),
            "bootstraps at a time limit",
        ),
        (
            "mc",
            with_one_over_n(MC_ENDING_AT_TIME_LIMIT, "states[t]"),
            "uses a step size of 1/N; treats a time limit as the end",
        ),
        (
            "mc-control",
            edited("mc-control", "if terminated", "if terminated or truncated").replace(
                "(Q,", "(Q, truncated,"
            ),
            "treats a time limit as the end",
        ),
        ("td0", with_one_over_n(RIGHT["td0"][0], "state"), "uses a step size of 1/N"),
        ("nstep", with_one_over_n(RIGHT["nstep"][0], "episode[t][0]"), "uses a step size of 1/N"),
        ("q-learning", with_one_over_n(RIGHT["q-learning"][0], "state, action"), "uses a step size of 1/N"),
        (REPLACING_SARSA, CLEARING_OTHER_ACTIONS, "clears the traces of a state's other actions"),
        (
            "q-lambda:trace=replacing",
            RIGHT["q-lambda"][1].replace("z[state, action] += 1", "z[state] = 0; z[state, action] = 1"),
            "clears the traces of a state's other actions",
        ),
    ],
)
def test_another_convention_agrees_and_is_named(method, source, convention):
    for verdict in (judge_source(source, method), judge_source(source)):
        assert (verdict.agrees, verdict.method, verdict.convention) == (True, method, convention)


@pytest.mark.parametrize(
    ("method", "source", "mistake"),
    [
        ("mc", MC_ENDING_AT_TIME_LIMIT.replace("states[:t]", "states[t + 1 :]"), "last visit for first"),
        ("mc", MC_ENDING_AT_TIME_LIMIT.replace("+ gamma * G", "+ G"), "missing γ"),
        ("mc", MC_ENDING_AT_TIME_LIMIT.replace("+ gamma * G", "- gamma * G"), None),
        (
            "td0",
            edited("td0", "if terminated", "if terminated or truncated").replace("+=", "="),
            "old estimate dropped",
        ),
        (
            "td0",
            with_one_over_n(RIGHT["td0"][0], "state").replace(" - V[state]", ""),
            "old estimate not subtracted",
        ),
        (REPLACING_SARSA, CLEARING_OTHER_ACTIONS.replace("gamma * lam", "lam"), "missing γ"),
    ],
)
def test_a_convention_or_a_time_limit_does_not_hide_a_mistake(method, source, mistake):
    verdict = judge_source(source, method)
    assert (verdict.agrees, verdict.mistake, verdict.error) == (False, mistake, None)
    assert not any(is_cut_short(episode) for episode in verdict.episodes)


def test_mc_that_is_wrong_only_at_a_time_limit_still_differs():
    verdict = judge_source(MC_ENDING_AT_TIME_LIMIT.replace("G = 0", "G = 5 * truncated"), "mc")
    assert (verdict.agrees, verdict.error) == (False, None)
    assert "cut short" in verdict.advice


def test_the_smallest_case_is_the_one_that_a_teacher_would_choose():
    verdict = judge_source(edited("mc", "states[:t]", "states[t + 1 :]"), "mc")
    assert verdict.episodes == ["A, 0, A, 1"]
    # With these settings, the first visit has a return of 0.5 and the second has 1.
    assert (verdict.settings["gamma"], verdict.settings["alpha"]) == (0.5, 0.5)
    assert (verdict.step, verdict.state, verdict.got, verdict.expected) == (2, "A", 0.5, 0.25)


def test_with_no_method_named_the_nearest_is_found():
    verdict = judge_source(edited("sarsa", "(reward", "(1.01 * reward"))
    assert verdict.method == "sarsa"
    verdict = judge_source(edited("tdlambda", "if terminated or truncated", "if False"))
    assert (verdict.method, verdict.mistake) == ("tdlambda", "traces carried over")


def test_a_setting_that_is_named_is_not_varied():
    assert judge_source(edited("td0", "+= alpha", "+= 0.1"), "td0:alpha=0.1").agrees
    assert judge_source(RIGHT["td0"][0], "nstep:n=1").agrees


def test_a_named_step_size_must_be_used_whether_it_is_constant_or_one_over_n():
    verdict = judge_source(RIGHT["mc"][1], "mc:alpha=0.5")
    assert (verdict.agrees, verdict.error) == (False, None)
    assert not judge_source(RIGHT["mc"][0], "mc:alpha=1/n").agrees


def test_an_exception_gives_its_line_and_the_smallest_case():
    verdict = judge_source(edited("td0", "= reward if", "= 1 / reward if"), "td0")
    assert "mine.py line 2" in verdict.error
    assert "ZeroDivisionError" in verdict.error
    assert verdict.episodes == ["A, 0"]


def test_state_in_a_global_is_refused_with_advice_to_use_memory():
    source = "seen = []\n" + edited("td0", "+= alpha", "+= (seen.append(1) or 1 / len(seen))")
    assert "in seen. Name the argument memory" in judge_source(source, "td0").error


def test_a_file_that_learns_the_wrong_table_gets_an_error():
    assert judge_source(RIGHT["td0"][0], "sarsa").error == "It learns V, and sarsa learns Q."


@pytest.mark.parametrize("mistake", Mistake)
def test_every_known_mistake_changes_the_numbers_of_each_method_that_it_lists(mistake):
    assert mistake.label and mistake.explanation and mistake.method_names
    for name in mistake.method_names:
        spec = read_spec(name)
        variant = Variant(spec, cuts_when_taken=name == "q-lambda")
        correct = imitate(variant)
        wrong = imitate(variant, mistake)
        cases = generate_cases(spec.method.estimates.are_per_action)
        assert any(case.run(wrong).tables != approx(case.run(correct).tables) for case in cases), name


def test_every_method_that_can_be_checked_has_a_starter():
    assert set(ARGUMENTS_OF_METHOD) == set(METHODS_BY_HAND)


@pytest.mark.parametrize("method", ["td0", "true-online", "sarsa-lambda"])
def test_a_starter_runs_and_is_told_that_it_learns_nothing_yet(method):
    source = starter_text(read_spec(method), "mine.py")
    assert judge_source(source, method).mistake == "no update"


@pytest.mark.parametrize(
    ("method", "right", "wrong"),
    [
        ("expected-sarsa", "len(best) +", "3 +"),
        ("q-learning", "Q[next_state].max()", "Q[next_state, :4].max()"),
        ("q-learning", "Q[next_state].max()", "max(0, *Q[next_state])"),
        ("td0", "if terminated", "if next_state == 6"),
        ("td0", "+= alpha", "+= (abs(target - V[state]) > 1e-3) * alpha"),
        ("mc", "G = 0", "G = 0; episode = episode[-10:]"),
    ],
)
def test_code_that_fits_only_some_worlds_does_not_pass(method, right, wrong):
    verdict = judge_source(edited(method, right, wrong), method)
    assert (verdict.agrees, verdict.error) == (False, None)


def test_a_file_may_import_one_beside_it():
    Path("rules_beside.py").write_text(RIGHT["td0"][0])
    assert judge_source("from rules_beside import update", "td0").agrees


@pytest.mark.parametrize("solution", RIGHT["lambda-return"])
def test_a_constant_step_size_does_not_agree_with_one_over_n(solution):
    assert judge_source(solution, against="lambda-return").agrees
    assert not judge_source(solution, against="lambda-return:alpha=1/n").agrees
