"""The last step's update, written out with its actual numbers."""

import math

import numpy as np

from tdlab.envs.world import CUT, GOES_ON
from tdlab.lab.learner import Learner
from tdlab.lab.timeline import Report, as_update
from tdlab.learning.loop import PLAN_IS_GREEDY
from tdlab.learning.tables import CHANGE, ROUNDS, STABLE, SWEEPS, TABLE, UPDATED, Update
from tdlab.tui.drawing.numbers import brief, figure, plural
from tdlab.tui.pages.story import entry_name

# Wordings of why an update was made, longest first, and the update to write out.
Account = tuple[list[str], Update | None]


def _term(text: str) -> str:
    return f"({text})" if text.startswith("-") else text


def _minus(value: float, decimals: int) -> str:
    return f"{'+' if value < 0 else '-'} {figure(abs(value), decimals)}"


def equation(learner: Learner, update: Update, decimals: int = 3, by_error: bool = False) -> str:
    """`V(s2) = .000 + .1 × (.960 - .000) = .096`"""
    name = entry_name(learner, update.entry)
    old, new = learner.sane(np.array([update.old, update.new])).tolist()
    if math.isnan(new) or not abs(update.error) < 1e15:
        return f"{name} has diverged"
    if learner.method.signal in ("sweep", "batch"):
        return f"{name} was {figure(old, decimals)}, now {figure(new, decimals)}"
    averaging = learner.spec.settings.get("alpha") == "1/n" and 0 < update.alpha < 1
    alpha = (
        f"1/{1 / update.alpha:.0f}"
        if averaging and abs(1 / update.alpha % 1 - 0.5) > 0.49
        else brief(update.alpha)
    )
    if update.trace == 0.5 and not math.isnan(update.target):  # Double Q reports the mean of its tables
        table = learner.memory.tables.counters[TABLE] + 1 if update.step == learner.steps else "i"
        name, old = f"Q{table}{name[1:]}", update.target - update.error
        new = old + update.alpha * update.error
    if math.isnan(update.target):
        move = f"{_term(figure(update.error, decimals))} × {figure(update.trace, decimals - 1)}"
    elif by_error:
        move = _term(figure(update.error, decimals))
    else:
        move = f"({figure(update.target, decimals)} {_minus(old, decimals)})"
    return f"{name} = {figure(old, decimals)} + {alpha} × {move} = {figure(new, decimals)}"


def account(learner: Learner, selected: int | None, decimals: int = 3) -> Account:
    """What the last step did, about the selected state if it moved that."""
    report = learner.report
    if report is None:
        return [learner.method.equation, learner.method.summary], None
    own = learner.last_entry
    chosen = (report.update_of(entry) for entry in ([] if selected is None else learner.entries_of(selected)))
    update = next(filter(None, chosen), None)
    signal = learner.method.signal
    if signal in ("error", "trace"):
        return _bootstrapped(learner, report, own, update, decimals)
    update = update or report.update_of(own) or (as_update(report.rows[-1]) if report.count else None)
    if signal == "sweep":
        tables = learner.memory.tables
        if learner.method.keeps_policy:
            return _policy_iteration(learner, decimals), update
        sweep, change = f"sweep {tables.counters[SWEEPS]:,}", figure(tables.notes[CHANGE], decimals)
        return [f"{sweep}: largest change {change}", sweep], update
    if signal == "n-step":
        return _n_step(learner, report, update, decimals)
    return _waiting(learner, report, update)


def _policy_iteration(learner: Learner, decimals: int) -> list[str]:
    counters, change = learner.memory.tables.counters, figure(learner.memory.tables.notes[CHANGE], decimals)
    rounds, sweeps = int(counters[ROUNDS]), counters[SWEEPS]
    if counters[STABLE]:
        return [f"stable after {plural(rounds, 'improvement')}: this policy is optimal", "stable: optimal"]
    if sweeps:
        turn = f"evaluate π{rounds}, sweep {sweeps}"
        return [f"{turn}: largest change {change}", turn, f"evaluate π{rounds}"]
    return [
        f"improve: π{rounds} is greedy for Q; it changes in {plural(int(counters[UPDATED]), 'state')}",
        "improve",
    ]


def cut_traces(learner: Learner) -> bool:
    """Whether this step was Watkins's cut."""
    move = learner.report.move if learner.report else None
    return bool(move and learner.method.name == "q-lambda" and move.time and not move.greedy)


def next_action(learner: Learner) -> list[str]:
    """Which next action a control learner's target used, longest wording first."""
    report = learner.report
    if (
        not report
        or not report.count
        or learner.method.plans
        or (ahead := as_update(report.rows[-1]).ahead) < 0
    ):
        return [""]
    name, method = entry_name(learner, ahead), learner.method.name
    if method == "expected-sarsa":
        return [f"uses the ε-greedy mean of {name.rpartition(',')[0]},a)", "uses the mean"]
    why = (
        "the other table's"
        if method == "double-q"
        else "the best"
        if method.startswith("q-")
        else "its next move"
    )
    if why == "its next move" and not learner.memory.agent.place[PLAN_IS_GREEDY]:
        why = "its next move, exploring"
    return [
        f"target uses {name}, {why}",
        f"uses {name}, {why}",
        f"{name}, {why.split(',')[0]}",
        f"uses {name}",
    ]


def _bootstrapped(
    learner: Learner, report: Report, own: int, update: Update | None, decimals: int
) -> Account:
    tables, first = learner.memory.tables, as_update(report.rows[-1])
    delta, old = tables.errors[own], report.before[own]
    old = first.target - delta if learner.method.name == "double-q" else old
    if not max(abs(delta), abs(old), abs(first.ahead_value)) <= learner.memory.history.diverged_beyond:
        return ["diverged: α is too large for these traces; lower α or λ"], None
    ahead = "0" if first.ahead < 0 else _term(figure(first.ahead_value, decimals))
    sum_ = f"δ = {brief(report.move.reward)} + {brief(report.phase.gamma)} × {ahead} {_minus(old, decimals)}"
    result = figure(delta, decimals)
    if learner.method.signal == "error":
        return [f"{sum_} = {result}", sum_, f"δ = {result}"], first

    lit = np.flatnonzero(tables.traces)
    if update is None:  # the brightest other trace shows best what traces are for
        others = lit[lit != own]
        update = report.update_of(int(others[tables.traces[others].argmax()]) if len(others) else own)
    shared = f"to {plural(len(lit), 'pair' if learner.method.control else 'state')}"
    if cut_traces(learner):
        return [
            f"exploring cuts the traces; {sum_} = {result}",
            f"traces cut; δ = {result}",
            "traces cut",
        ], update
    if learner.method.name == "true-online":
        drift = -first.error if report.count > len(lit) else 0.0
        if drift:
            both = f"δ + Δ = {figure(delta + drift, decimals)}"
            return [f"{sum_} = {result}, {both} {shared}", f"{both} {shared}", both], update
    return [f"{sum_} = {result} {shared}", f"δ = {result} {shared}", f"δ = {result}"], update


def _n_step(learner: Learner, report: Report, update: Update | None, decimals: int) -> Account:
    seen, n = report.move.time + 1, report.phase.spec.settings["n"]
    if update is None:
        return [
            f"waits for {n} rewards before the first update; it has {seen}",
            f"has {seen} of {n} rewards",
        ], None
    span, gamma = seen - update.time, report.phase.gamma
    ahead = (
        "" if update.ahead < 0 else f" + {brief(gamma**span)} × {_term(figure(update.ahead_value, decimals))}"
    )
    rewards = learner.recent(span).rewards.tolist()
    weights = ["" if gamma**k == 1 else f"{brief(gamma**k)} × " for k in range(span)]
    terms = " + ".join(
        w + (_term(brief(r)) if k else brief(r))
        for k, (w, r) in enumerate(zip(weights, rewards, strict=False))
    )
    total = brief(round(update.target - gamma**span * update.ahead_value, 9))
    more = f"{report.count} updates; " if report.count > 1 else ""
    target = figure(update.target, decimals)
    return [
        f"{more}G = {terms}{ahead}",
        f"{more}G = {total}{ahead}",
        f"{more}G = {target}",
        f"G = {target}",
    ], update


def _waiting(learner: Learner, report: Report, update: Update | None) -> Account:
    move, signal = report.move, learner.method.signal
    visits = move.time + 1
    if move.ending == GOES_ON:
        if (
            learner.task.trap is not None
            and not (learner.setup.max_steps or learner.setup.recording)
            and learner.task.chain.trapped()[move.landed]
        ):
            return ["waits for an end that will never come, and so never learns", "waits for ever"], None
        return [
            f"waits for the episode to end, with {plural(visits, 'visit')} pending",
            "waits for the end",
        ], None
    if move.ending == CUT and signal == "return":
        return ["the episode was cut short: there is no return, so no update", "cut short: no update"], None
    if visits > len(learner.memory.tables.returns):
        return [
            f"an episode of {visits:,} steps is too long to remember: no update",
            "too long: no update",
        ], None
    if signal == "batch":
        return [f"solved again on all {plural(move.episode, 'episode')}", "solved again"], update
    skipped = int((report.rows[:, 7] == 0).sum()) if report.count == len(report.rows) else 0
    known = f"{plural(visits, signal)} now known"
    if update and update.trace == 0:
        update = report.update_of(update.entry)
    return [
        *([f"{known}, {plural(skipped, 'repeat')} skipped"] if skipped else []),
        known,
        plural(visits, signal),
    ], update
