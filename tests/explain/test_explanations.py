"""Every method's explanation of a step is true: its equations hold, and its updates add up to the change."""

import ast
from pathlib import Path

import numpy as np
import pytest
from helpers import driven, evaluate_equation, table_world
from pytest import approx

import tdlab
from tdlab import Lab
from tdlab.explain.explanation import Role, Term
from tdlab.lab.searching import latest_updates
from tdlab.lab.spec import Spec
from tdlab.learning.method import Method, Rule
from tdlab.learning.parameters import GammaAndAlpha
from tdlab.learning.purposes import Prediction
from tdlab.methods import METHODS

SETUPS = [
    ("gridworld", {"gamma": 0.9, "init": 0.3}),
    ("walk", {"alpha": 0.4, "max_steps": 6}),
    ("maxbias", {}),
    ("aliased", {"gamma": 0.8}),
    ("cliff", {"policy": "optimal:epsilon=0.5", "max_steps": 25}),
    ("Blackjack-v1", {}),
]
VARIANTS = [
    *METHODS,
    "mc:visit=every,alpha=1/n",
    "nstep:n=7",
    "sarsa-lambda:trace=replacing,alpha=1/n",
    "q-lambda:epsilon=.5",
]


def first_reward_term(working):
    """Return the first term that stands for a reward in an update's equations."""
    parts = [part for equation in working.equations for part in equation.parts]
    return next(part for part in parts if isinstance(part, Term) and part.role is Role.REWARD)


def estimates_of(learner):
    """Return the learner's Q if it learns action values, and otherwise its V."""
    return learner.q if learner.method.estimates.are_per_action else learner.values


def representative_states(learner):
    """Return, for each state, the lowest-numbered state that shares its estimate under this method."""
    world = learner.setup.world
    if learner.method.schedule.uses_model:
        return np.arange(len(world.states))
    return world.alias


def assert_equations_hold(working):
    """Assert that the right side of each of an update's equations comes to its stated result."""
    for equation in working.equations:
        assert evaluate_equation(equation) == approx(equation.result.number, abs=1e-9), equation


def assert_refers_to_its_visit(working, visits, representatives):
    """Assert that an update for a time in this episode uses the reward and the state of that time."""
    visits_then = [visit for visit in visits if visit.time == working.time]
    if working.origin == "planned" or not visits_then:
        return
    reward_term = first_reward_term(working)
    assert reward_term.number == visits_then[-1].reward or "rewards" in reward_term.symbol
    if working.origin in ("real", "skipped", "derived"):
        (visit,) = visits_then
        assert representatives[visit.state] == representatives[working.state]


def assert_updates_add_up(learner, explanation, before):
    """Assert that applying the explained updates in order to `before` gives the learner's estimates."""
    world = learner.setup.world
    representatives = representative_states(learner)
    replayed = before.copy()
    for working in explanation.workings:
        is_updated = representatives == representatives[working.state]
        if working.pair is not None:
            has_same_action = world.action_of == world.action_of[working.pair]
            is_updated = is_updated[world.state_of] & has_same_action
        assert replayed[is_updated] == approx(working.old)
        replayed[is_updated] += working.new - working.old
    assert replayed == approx(estimates_of(learner), abs=1e-9)


def assert_change_is_reported(learner, explanation, before):
    """Assert that the explanation gives each state's real change, for just the states that were updated."""
    world = learner.setup.world
    change = estimates_of(learner) - before
    if learner.method.estimates.are_per_action:
        change = np.bincount(world.state_of, change, len(world.states))
    assert np.nan_to_num(explanation.change) == approx(change, abs=1e-9)

    has_change = np.isfinite(explanation.change)
    updated_states = {working.state for working in explanation.workings if working.origin != "skipped"}
    assert updated_states == set(representative_states(learner)[has_change])
    assert all(has_change[visit.state] for visit in explanation.visits if visit.standing == "credited")


def assert_short_explanation_agrees(learner, full_explanation):
    """Assert that the short explanation is part of the full one, and bootstraps from the next state."""
    short = learner.explain()
    assert set(map(str, short.workings)) <= set(map(str, full_explanation.workings))

    shows_real_update = short.workings and short.workings[0].origin != "planned"
    if not shows_real_update or learner.method.schedule.waits_for_episode:
        return
    if full_explanation.ending == "ends":
        assert not short.sources
    else:
        next_state = full_explanation.visits[-1].landed
        assert short.sources[0].state == representative_states(learner)[next_state]


def step_and_check_explanation(lab):
    """Take a step, check its explanation against what really changed, and return the number of equations."""
    learner = lab.learners[0]
    before = estimates_of(learner)
    state = learner.state
    explanation = lab.step().learners[0].explain(every=True)

    visit = explanation.visits[-1]
    assert visit.state == state
    assert visit.pair == learner.report.move.pair
    assert visit.reward == learner.report.move.reward
    assert visit.landed == learner.position

    for working in explanation.workings:
        assert working.equations
        assert_equations_hold(working)
        if working.origin != "skipped":
            assert working.new in [equation.result.number for equation in working.equations]
        assert_refers_to_its_visit(working, explanation.visits, representative_states(learner))
    assert_updates_add_up(learner, explanation, before)
    assert_change_is_reported(learner, explanation, before)
    assert_short_explanation_agrees(learner, explanation)
    return sum(len(working.equations) for working in explanation.workings)


@pytest.mark.parametrize("method_text", VARIANTS)
def test_every_equation_holds_and_the_updates_add_up_to_the_change(method_text):
    method_name, _, _ = method_text.partition(":")
    method = METHODS[method_name]
    can_run_blackjack = not method.schedule.uses_model and method.rule.max_states >= 300
    steps = 6 if method.schedule.uses_model else 40

    equations_checked = 0
    for world, settings in SETUPS:
        if world == "Blackjack-v1" and not can_run_blackjack:
            continue
        lab = Lab(world, method_text, seed=2, **settings)
        for _ in range(steps):
            equations_checked += step_and_check_explanation(lab)
        lab.tune(gamma=0.7, from_now=True)
        equations_checked += step_and_check_explanation(lab)

        learner = lab.learners[0]
        *_, past_updates = latest_updates(learner, learner.departed, 10)
        for working in past_updates:
            assert evaluate_equation(working.equations[0]) == approx(working.new, abs=1e-9)
    assert equations_checked > 100


@pytest.mark.parametrize("features", ["table", "groups,count=2", "tiles,count=2", "fourier,count=2"])
@pytest.mark.parametrize(
    "method",
    ["mc:visit=every", "mc:ratio=ordinary", "td0:", "td0:ratio=off", "nstep:n=3", "tdlambda:", "tdc:", "dp:"],
)
def test_every_equation_holds_off_policy_and_with_features(method, features):
    method_text = f"{method},features={features}"
    lab = Lab("gridworld", method_text, policy="optimal", behaviour="optimal:epsilon=.4", init=0.3)
    learner = lab.learners[0]
    learns_despite_zero_ratio = method in ("mc:ratio=ordinary", "tdc:")
    ratios = set()
    for _ in range(45):
        values_before = learner.values
        weights_before = learner.weights
        explanation = lab.step().learners[0].explain(every=True)
        change = np.nan_to_num(explanation.change)
        assert change == approx(learner.values - values_before, abs=1e-12)
        for working in explanation.workings:
            assert_equations_hold(working)
        if weights_before is not None:
            assert explanation.weight_change == approx(learner.weights - weights_before)
        elif not learns_despite_zero_ratio:
            cut_states = {visit.state for visit in explanation.visits if visit.standing == "cut"}
            credited_states = {visit.state for visit in explanation.credited}
            assert not change[list(cut_states - credited_states)].any()
        ratios.add(round(explanation.visits[-1].ratio, 4))
    assert ratios == {0, 1.4286}
    assert_history_adds_up(learner, state=8)


def assert_history_adds_up(learner, state):
    """Assert that all of a state's past updates are true, and lead from its first estimate to its latest."""
    *_, history = latest_updates(learner, state, 10_000)
    updates = [working for working in history if working.origin != "skipped"]
    first_estimate = Lab(learner.setup).learners[0].values[state]
    total_change = sum(working.new - working.old for working in updates)
    assert first_estimate + total_change == approx(learner.values[state])
    for working in updates:
        assert evaluate_equation(working.equations[0]) == approx(working.new, abs=1e-9)


def halve_and_add_reward(V, step, p):
    """Change an estimate directly, so that the update is not logged."""
    V.weights[step.state] = V.weights[step.state] / 2 + step.reward


def move_toward_reward(V, step, p):
    """Make a logged update whose target is the reward alone."""
    V.move_toward(step.state, step.reward, p.alpha)


@pytest.mark.parametrize(("rule", "expected"), [(halve_and_add_reward, 1), (move_toward_reward, 1.5)])
def test_a_method_with_no_explainer_still_gets_a_true_explanation(rule, expected):
    method = Method(
        name="mute",
        title="Mute",
        summary="",
        section=(),
        options=METHODS["td0"].options,
        purpose=Prediction(),
        rule=Rule(function=rule, parameters=GammaAndAlpha, equation=""),
    )
    spec = Spec.with_defaults(method).with_settings({"alpha": 0.5})
    lab = Lab("corridor", "td0", init=4, options={"step": -1})
    (learner,) = lab.adopt(lab.setup.with_learner(0, spec)).step().learners

    (working,) = learner.explain().workings
    assert working.name == "V(s0)"
    assert working.old == 4
    assert working.new == expected
    assert evaluate_equation(working.equations[-1]) == expected
    assert learner.values[0] == expected
    assert learner.explain().who.gist == "lowers 1 square"


@pytest.mark.parametrize(
    ("method", "standings", "shares"),
    [
        ("mc", "wwww", [0, 0, 0, 0]),
        ("td0", "lllc", [0, 0, 0, 1]),
        ("nstep:n=3", "lcww", [0, 1, 0, 0]),
        ("tdlambda:lambda=.5", "cccc", [0.125, 0.25, 0.5, 1]),
        ("tdlambda:lambda=.5,trace=replacing", "lccc", [0, 0.25, 0.5, 1]),
    ],
)
def test_each_visit_has_the_right_standing_and_share_of_the_update(method, standings, shares):
    """`standings` has the first letter of each visit's standing, such as c for credited and w for waiting."""
    visits = driven("walk", method, "left right right right").explain().visits
    assert "".join(visit.standing[0] for visit in visits) == standings
    assert [visit.share for visit in visits] == shares


def test_first_visit_mc_shows_the_visit_that_it_skipped():
    visits = driven("walk", "mc", "left right right right right").explain().visits
    assert [visit.standing for visit in visits] == ["credited", "credited", "skipped", "credited", "credited"]


def visit_after(world, method, action, **settings):
    """Return the explained visit of a new learner that is made to take one action."""
    (visit,) = driven(world, method, action, **settings).explain().visits
    return visit


def test_a_fall_a_bump_and_a_slip_are_told_apart():
    assert visit_after("cliff", "sarsa", "right").mishap == "fell"
    assert visit_after("cliff", "sarsa", "left").mishap == "bumped"
    assert visit_after("cliff", "sarsa", "up").mishap == ""

    slippery_visits = [
        visit_after("cliff", "sarsa", "up", options={"slip": 0.9}, seed=seed) for seed in range(40)
    ]
    mishaps_and_rewards = {(visit.mishap, visit.reward) for visit in slippery_visits}
    assert mishaps_and_rewards == {("", -1), ("slipped", -1), ("fell", -100)}

    world_without_map = table_world(("A", "left", "end", 1, 0))
    assert visit_after(world_without_map, "td0", "left").mishap == ""


def source_files_above_the_lab():
    """Yield the path of each module in the packages that show a lab to the user."""
    root = Path(tdlab.__file__).parent
    for package in ("tui", "lessons", "cli", "classroom"):
        yield from (root / package).rglob("*.py")


def test_code_above_the_lab_reads_no_learner_internals_and_tests_no_method_name():
    """import-linter checks the imports. This checks what can be reached without an import."""
    for path in source_files_above_the_lab():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Attribute):
                assert node.attr not in ("workspace", "report", "explainer"), path
            if isinstance(node, ast.Compare):
                constants = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
                assert not any(constant in METHODS for constant in constants), path
