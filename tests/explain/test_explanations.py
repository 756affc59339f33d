"""Whatever any method would show is true."""

import ast
from pathlib import Path

import numpy as np
import pytest
from helpers import added_up, driven, table_world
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
    *(
        "mc:visit=every,alpha=1/n",
        "nstep:n=7",
        "sarsa-lambda:trace=replacing,alpha=1/n",
        "q-lambda:epsilon=.5",
    ),
]


def terms(working, role):
    return [
        part for one in working.sums for part in one.parts if isinstance(part, Term) and part.role is role
    ]


def estimates(learner):
    return learner.q if learner.method.estimates.are_per_action else learner.values


def check_step(lab):
    """Takes a step, and holds its Explanation to what was seen from outside. Returns the sums checked."""
    learner, world = lab.learners[0], lab.world
    before, state = estimates(learner), learner.state
    told = lab.step().learners[0].explain(every=True)
    after, move, visit = estimates(learner), learner.report.move, told.visits[-1]
    assert (visit.state, visit.pair, visit.reward, visit.landed) == (
        state,
        move.pair,
        move.reward,
        learner.position,
    )

    explained, sharing = (
        before.copy(),
        world.alias if not learner.method.schedule.uses_model else np.arange(len(world.states)),
    )
    for working in told.workings:
        own = sharing == sharing[working.state]
        if working.pair is not None:
            own = own[world.state_of] & (world.action_of == world.action_of[working.pair])
        assert explained[own] == approx(working.old)
        explained[own] += working.new - working.old
        assert working.sums
        for one in working.sums:
            assert added_up(one) == approx(one.result.number, abs=1e-9), one
        assert working.origin == "skipped" or working.new in [one.result.number for one in working.sums]

        # It is about the transition just taken, or a visit of this episode that has waited for it.
        rewards = {v.time: v.reward for v in told.visits}
        if working.origin != "planned" and working.time in rewards:
            first = terms(working, Role.REWARD)[0]
            assert first.number == rewards[working.time] or "rewards" in first.symbol
            if working.origin in ("real", "skipped", "derived"):
                (visited,) = (v.state for v in told.visits if v.time == working.time)
                assert sharing[visited] == sharing[working.state]
    assert explained == approx(after, abs=1e-9)

    moved = (
        after - before
        if not learner.method.estimates.are_per_action
        else np.bincount(world.state_of, after - before, len(sharing))
    )
    assert np.nan_to_num(told.change) == approx(moved, abs=1e-9)
    assert {w.state for w in told.workings if w.origin != "skipped"} == set(sharing[np.isfinite(told.change)])
    assert all(np.isfinite(told.change[v.state]) for v in told.visits if v.standing == "credited")

    shown = learner.explain()
    assert set(map(str, shown.workings)) <= set(map(str, told.workings))
    if (
        shown.workings
        and shown.workings[0].origin != "planned"
        and not learner.method.schedule.waits_for_episode
    ):
        assert [source.state for source in shown.sources][:1] == (
            [] if told.ending == "ends" else [sharing[visit.landed]]
        )
    return sum(len(working.sums) for working in told.workings)


@pytest.mark.parametrize("method", VARIANTS)
def test_every_sum_is_true_and_the_updates_add_up_to_the_change(method):
    checked, known = 0, METHODS[method.partition(":")[0]]
    for world, settings in SETUPS:
        if world != "Blackjack-v1" or not (known.schedule.uses_model or known.rule.max_states < 300):
            lab = Lab(world, method, seed=2, **settings)
            checked += sum(check_step(lab) for _ in range(6 if known.schedule.uses_model else 40))
            checked += check_step(lab.tune(gamma=0.7, from_now=True))
            for working in list(latest_updates(lab.learners[0], lab.learners[0].departed, 10))[-1]:
                assert added_up(working.sums[0]) == approx(working.new, abs=1e-9)
    assert checked > 100


@pytest.mark.parametrize("features", ["table", "groups,count=2", "tiles,count=2", "fourier,count=2"])
@pytest.mark.parametrize(
    "method",
    ["mc:visit=every", "mc:ratio=ordinary", "td0:", "td0:ratio=off", "nstep:n=3", "tdlambda:", "tdc:", "dp:"],
)
def test_every_sum_is_true_off_policy_and_with_features(method, features):
    lab = Lab(
        "gridworld",
        f"{method},features={features}",
        policy="optimal",
        behaviour="optimal:epsilon=.4",
        init=0.3,
    )
    learner, ratios = lab.learners[0], set()
    for _ in range(45):
        before, weights = learner.values, learner.weights
        told = lab.step().learners[0].explain(every=True)
        assert np.nan_to_num(told.change) == approx(learner.values - before, abs=1e-12)
        assert weights is None or told.weight_change == approx(learner.weights - weights)
        for one in (one for working in told.workings for one in working.sums):
            assert added_up(one) == approx(one.result.number, abs=1e-9), one
        if weights is None:
            cut = {v.state for v in told.visits if v.standing == "cut"} - {v.state for v in told.credited}
            assert "ordinary" in method or not np.nan_to_num(told.change)[list(cut)].any() or method == "tdc:"
        ratios.add(round(told.visits[-1].ratio, 4))
    assert ratios == {0, 1.4286}
    *_, found = latest_updates(learner, 8, 10_000)
    moves = [w.new - w.old for w in found if w.origin != "skipped"]
    assert Lab(lab.setup).learners[0].values[8] + sum(moves) == approx(learner.values[8])
    for working in found:
        assert working.origin == "skipped" or added_up(working.sums[0]) == approx(working.new, abs=1e-9)


def halving(V, step, p):
    V.weights[step.state] = V.weights[step.state] / 2 + step.reward


def greedy_for_reward(V, step, p):
    V.move_toward(step.state, step.reward, p.alpha)


@pytest.mark.parametrize("rule", [halving, greedy_for_reward])
def test_a_method_that_says_nothing_still_gets_a_true_explanation(rule):
    facts = {"title": "Mute", "summary": "", "section": (), "options": METHODS["td0"].options}
    method = Method(
        name="mute",
        purpose=Prediction(),
        rule=Rule(function=rule, parameters=GammaAndAlpha, equation=""),
        **facts,
    )
    lab = Lab("corridor", "td0", init=4, options={"step": -1})
    (learner,) = (
        lab.adopt(lab.setup.with_learner(0, Spec.with_defaults(method).with_settings({"alpha": 0.5})))
        .step()
        .learners
    )
    (working,) = learner.explain().workings
    assert (working.name, working.old) == ("V(s0)", 4)
    assert added_up(working.sums[-1]) == working.new == learner.values[0] == (1 if rule is halving else 1.5)
    assert learner.explain().who.gist == "1 state"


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
def test_who_is_credited_and_who_waits(method, standings, shares):
    visits = driven("walk", method, "left right right right").explain().visits
    assert ("".join(visit.standing[0] for visit in visits), [visit.share for visit in visits]) == (
        standings,
        shares,
    )


def test_first_visit_mc_shows_the_visit_that_it_skipped():
    visits = driven("walk", "mc", "left right right right right").explain().visits
    assert [visit.standing[0] for visit in visits] == list("ccscc")


def test_a_fall_a_bump_and_a_slip_are_told_apart():
    assert [driven("cliff", "sarsa", way).explain().visits[-1].mishap for way in ("right", "left", "up")] == [
        "fell",
        "bumped",
        "",
    ]
    found = {
        (visit.mishap, visit.reward)
        for seed in range(40)
        for visit in driven("cliff", "sarsa", "up", options={"slip": 0.9}, seed=seed).explain().visits
    }
    assert found == {("", -1), ("slipped", -1), ("fell", -100)}
    assert driven(table_world(("A", "left", "end", 1, 0)), "td0", "left").explain().visits[-1].mishap == ""


def test_nothing_above_the_lab_reaches_beneath_an_explanation():
    """import-linter holds the imports, and this holds what can be reached with none."""
    root = Path(tdlab.__file__).parent
    for path in (
        path for folder in ("tui", "lessons", "cli", "classroom") for path in (root / folder).rglob("*.py")
    ):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            assert not (
                isinstance(node, ast.Attribute) and node.attr in ("workspace", "report", "explainer")
            ), path
            if isinstance(node, ast.Compare):
                assert not any(getattr(part, "value", None) in list(METHODS) for part in ast.walk(node)), path
