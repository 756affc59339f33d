"""What each map shows: the agent, the truth, a method's own signal, and its estimates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tdlab.envs.world import Floats, World
from tdlab.lab.greedy import greedy_route
from tdlab.lab.learner import Learner
from tdlab.learning.memory import RECENT
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import spaced
from tdlab.tui.drawing.maps import Content, Window, centred, corner_labels, heat_content
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.pages.actions_map import add_arrows
from tdlab.tui.pages.arithmetic import cut_traces
from tdlab.tui.pages.story import ARROWS, DRIVEN, mishap, route_words

TRAIL = 48
PENDING = "~"
GROUP_MARKS = "abcdefghijklmnopqrstuvwxyz"


@dataclass
class Map:
    captions: tuple[str, ...]  # longest first
    content: Content
    symbol: str = ""
    reading: str = ""  # the number of the state in question, for when cells hold none
    numbered: bool = True


class Panels:
    """One frame's maps, on one heat scale."""

    def __init__(self, desk: Desk) -> None:
        self.desk, self.view, self.world = desk, desk.view, desk.lab.world

    @cached_property
    def range(self) -> tuple[float, float]:
        """The ends of the heat scale: those of the truth, or without one, of the estimates."""
        learners = self.desk.shown
        known = np.concatenate([learner.task.truth for learner in learners])
        if np.isnan(known).any():
            known = np.concatenate([known, *(learner.values for learner in learners)])
        if recording := self.desk.lab.setup.recording:
            known = np.append(known, recording.reward[:1000] * (not self.world.modelled))
        low, high = float(np.nanmin(known, initial=0.0)), float(np.nanmax(known, initial=0.0))
        high = max(high, float(self.world.noise.max()) / 2)  # where noise dwarfs the true values
        return (low, high) if low < high else (0.0, learners[0].task.scale)

    @cached_property
    def scale(self) -> float:
        return max(-self.range[0], self.range[1])

    @cached_property
    def signed(self) -> bool:
        return self.range[0] < 0 or bool(self.world.reward.min() < 0)

    def subject(self, learner: Learner) -> int:
        """The state whose numbers matter most: the selected one, or the one just left."""
        return self._moving(learner).departed if self.view.selected is None else self.view.selected

    def _moving(self, learner: Learner) -> Learner:
        """The learner as it is now, for one shown as it was: its move is never masked."""
        desk = self.desk
        return desk.lab.learners[desk.masked.index(learner)] if learner in desk.masked else learner

    def agent(self, window: Window, learner: Learner) -> Map:
        world, layout, states = self.world, self.world.layout, window.states
        content = Content(
            np.full(len(states), s.FLOOR | s.DIM), [centred("·", window.inner_width)] * len(states)
        )
        marks = {}
        for cell, state in enumerate(states.tolist()):
            if state in layout.marks or state in world.groups:
                group = f"={GROUP_MARKS[world.groups[state] % 26]}" if state in world.groups else ""
                marks[cell] = layout.marks.get(state, "") + group
                if not world.live[state]:
                    content.styles[cell] = end_paper(world, state)
        if window.cell_height > 1 and layout.cells.shape[1] > 1:
            content.extra[-(window.inner_height // 2)] = corner_labels(window, world.labels)

        content.marks = (
            {cell: _with_mark(" ", mark, window) for cell, mark in marks.items()}
            if layout.is_list
            else dict(marks)
        )
        pairs = learner.recent(TRAIL).pairs.tolist()
        for age, pair in zip(range(len(pairs), 0, -1), pairs, strict=True):
            if (spot := window.cell_of(int(world.state_of[pair]))) is not None:
                arrow = "*" if layout.is_list else ARROWS.get(learner.setup.action_name(pair), "*")
                arrow = (
                    DRIVEN + arrow
                    if learner.drove(learner.steps - age + 1, pair) and window.inner_width > 1
                    else arrow
                )
                content.marks[spot] = _with_mark(arrow, marks.get(spot, ""), window)
                content.styles[spot] = s.FLOOR | (
                    s.KEY | s.BOLD if age <= 4 else s.TEXT if age <= 12 else s.DIM
                )
        move = learner.report.move if learner.report else None
        what = mishap(learner.setup, move.pair, move.landed) if move else ""
        if (spot := window.cell_of(drawn_position(learner))) is not None:
            sign = {"": "@", "bumped": "@!"}.get(what, "@?")
            content.marks[spot], content.styles[spot] = (
                _with_mark(sign, marks.get(spot, ""), window),
                s.AGENT | s.BOLD,
            )
        self._select(window, content, keep=window.cell_of(drawn_position(learner)))
        paid = f" {brief(move.reward, sign=True)}" if move and move.reward else ""
        place = "" if window.is_whole and window.cell_width > 2 else f" {world.label(learner.position)}"
        return Map(
            (f"agent{place} {what}".strip() + paid, f"{what or 'agent' + place}{paid}", what or "agent"),
            content,
        )

    def truth(self, window: Window, learner: Learner) -> Map:
        if not self.world.modelled:
            return self._visits(
                window, learner, ("visits (no truth is known)", "visits (no truth)", "visits")
            )
        if not self.view.truth:
            content = heat_content(
                window, np.full(len(self.world.states), np.nan), self.world.live, 1.0, missing="?"
            )
            return Map(("truth hidden (t shows it)", "hidden (t)"), content)
        name = "optimal value" if learner.method.control else "true value"
        task = learner.task
        found = self._numbers(window, learner, (name, name.split()[0]), "true", task.truth, missing="none")
        if learner.method.control and not task.no_value:
            found.numbered = add_arrows(
                found.content, window, self.world, task.probabilities, learner.true_q, self.scale, None
            )
        return found

    def estimate(self, window: Window, learner: Learner) -> Map:
        if self.view.layer == "visits":
            return self._visits(window, learner, ("visits",))
        values, symbol = learner.values, "max Q" if learner.method.control else "V"
        captions: tuple[str, ...] = (f"estimate {symbol}", symbol)
        if self.view.layer == "error":
            if not self.view.truth:
                return self.truth(window, learner)
            values, captions, symbol = (
                values - learner.task.truth,
                (f"error {symbol} - true", "error"),
                "error",
            )
        if learner.diverged:
            captions = (f"{captions[0]}: diverged", "diverged")
        found = self._numbers(
            window, learner, captions, symbol, values, "diverged" if learner.diverged else "none"
        )
        changed = learner.memory.any_by_state(learner.changed)
        found.content.emphasis = changed[window.states] * (0 if self.desk.masked else s.BOLD | s.UNDERLINE)
        if learner.method.control and self.view.layer != "error":
            self._add_policy(found, window, learner)
        return found

    def _visits(self, window: Window, learner: Learner, captions: tuple[str, ...]) -> Map:
        visits = learner.visits.astype(np.float64)
        content = heat_content(
            window, visits, self.world.live, max(visits.max(), 9), signed=False, glow=True, whole=True
        )
        self._select(window, content)
        return Map(captions, content, "visits", f"{visits[self.subject(learner)]:,.0f}")

    def _add_policy(self, found: Map, window: Window, learner: Learner) -> None:
        world, content, policy = self.world, found.content, learner.greedy
        moving = self._moving(learner)
        if self.view.layer == "route" and world.modelled:
            route = greedy_route(learner)
            on_route = np.isin(window.states, [*world.state_of[route.pairs], route.last])
            paper = s.PERIL if route.ending == "loops" else s.CHOSEN
            content.styles = np.where(
                on_route, paper | s.BOLD, np.where(content.styles == s.BACK, s.BACK, s.FLOOR | s.DIM)
            )
            found.captions, found.reading = route_words(learner, route), ""
        elif not learner.diverged:
            page = world.layout.titles[window.page]  # each agent may be on a page of its own
            found.captions = (page or "best action and max Q", "best, max Q", "max Q")
        found.numbered = add_arrows(
            content, window, world, policy, learner.q, self.scale, drawn_position(moving)
        )
        for state, mark in world.layout.marks.items():
            if (
                not world.live[state]
                and state != drawn_position(moving)
                and (end := window.cell_of(state)) is not None
            ):
                content.marks[end], content.styles[end] = (
                    mark if len(world.layout.titles) == 1 else "",
                    end_paper(world, state),
                )
        if (cell := window.cell_of(drawn_position(moving))) is not None:
            content.styles[cell] = s.AGENT | s.BOLD

    def signal(self, window: Window, learner: Learner) -> Map:
        kind, tables, report = learner.method.signal, learner.memory.tables, learner.report
        fresh = np.zeros(len(tables.values), np.bool_)
        if report:
            fresh[report.rows[:, 2].astype(np.int64)] = True
        pending = np.zeros(len(tables.values), np.bool_)
        captions: tuple[str, ...]
        if kind == "trace":
            captions = ("trace z: cut by exploring", "z: cut!") if cut_traces(learner) else ("trace z", "z")
            symbol, entries = "z", tables.traces
            fresh[:] = False
        elif kind in ("error", "sweep", "batch"):
            name = {"error": "TD error δ", "sweep": "change in sweep", "batch": "last change"}[kind]
            symbol = "δ" if kind == "error" else "change"
            captions, entries = (name, symbol), tables.errors
        elif kind == "n-step":
            captions, symbol, entries = ("n-step return G", "n-step G", "G"), "G", tables.targets
            if report and not learner.just_ended:
                waiting = learner.recent(int(report.phase.spec.settings["n"]) - 1).pairs
                pending[tables.model.entry_of[waiting]] = True
                entries = np.where(pending & ~fresh, np.nan, entries)
        else:
            symbol, (entries, pending) = "G", learner.returns_so_far()
            captions = (
                f"return G so far, pending {PENDING}",
                f"G so far, pending {PENDING}",
                f"pending G {PENDING}",
                f"G {PENDING}",
            )
            if learner.just_ended and report and report.count:
                entries, captions = np.where(pending, tables.targets, np.nan), (f"{kind} G", "G")
                pending = np.zeros_like(pending)
            elif not report:
                captions = (f"{kind} G", "G")

        if kind == "trace":
            values = learner.memory.by_state(entries)
            values[values <= 0] = np.nan
        else:
            values = self._latest(learner, learner.sane(entries))
        begun = bool(self.desk.masked) and learner.just_ended  # the masked step opens a new episode
        if begun and kind in ("trace", "return", "λ-return"):
            values, pending = np.full(len(values), np.nan), np.zeros_like(pending)
        marked = np.flatnonzero(learner.memory.any_by_state(pending & ~fresh)).tolist()
        prefixes = dict.fromkeys(marked, PENDING)
        if kind == "trace":
            content = heat_content(window, values, self.world.live, 1.0, glow=True)
        else:
            content = heat_content(window, values, self.world.live, self.scale, prefixes=prefixes)
            newest = learner.memory.any_by_state(fresh)[window.states]
            content.emphasis = (newest & (not self.desk.masked)) * (
                s.BOLD | (s.UNDERLINE if newest.sum() > 1 else s.REVERSE)
            )
            if kind == "error" and content.texts and not learner.method.control:
                # Errors left over from earlier episodes step back.
                visited = self.world.alias[self.world.state_of[learner.recent(0 if begun else RECENT).pairs]]
                old = ~np.isin(self.world.alias[window.states], visited) & (content.styles != s.BACK)
                content.styles[old] = s.FLOOR | s.DIM
            if content.texts is None:
                content.emphasis = None
                content.marks |= dict.fromkeys(
                    np.flatnonzero(newest).tolist() if newest.sum() == 1 else [], "*"
                )
                cells = (window.cell_of(state) for state in marked)
                content.marks |= {cell: PENDING for cell in cells if cell is not None}
        self._select(window, content)
        subject = self.subject(learner)
        return Map(captions, content, symbol, figure(values[subject], missing="-"))

    def _latest(self, learner: Learner, entries: Floats) -> Floats:
        """By state. Where a state has an entry for each action, that of the action last taken there."""
        if not learner.method.control:
            return learner.memory.by_state(entries)
        if learner.method.plans and learner.report:
            return learner.values - learner.memory.by_state(learner.report.before)
        world, entry_of = self.world, learner.memory.tables.model.entry_of
        values = np.full(len(world.states), np.nan)
        pairs = learner.recent(1 << 14).pairs
        values[world.state_of[pairs]] = entries[entry_of[pairs]]
        return values

    def _numbers(
        self,
        window: Window,
        learner: Learner,
        captions: tuple[str, ...],
        symbol: str,
        values: Floats,
        missing: str,
    ) -> Map:
        signed = self.signed or symbol == "error"
        content = heat_content(window, values, self.world.live, self.scale, signed=signed, missing=missing)
        self._select(window, content)
        return Map(captions, content, symbol, figure(values[self.subject(learner)], missing=missing))

    def _select(self, window: Window, content: Content, keep: int | None = None) -> None:
        cell = None if self.view.selected is None else window.cell_of(self.view.selected)
        if cell is not None and cell != keep:
            content.styles[cell] = s.CHOSEN | s.BOLD


def drawn_position(learner: Learner) -> int:
    """Where the agent is, or where it last was if that is off the map."""
    return learner.position if learner.position in learner.setup.world.layout.places else learner.departed


def end_paper(world: World, state: int) -> int:
    """Green for an end that is better to enter than the usual move, and red for one that is not."""
    mark = world.layout.marks.get(state, "")
    if world.layout.is_list or len(world.layout.titles) > 1 or mark == "0":
        return s.BAR | s.BOLD
    return (s.PERIL if mark in ("H", "C") or mark.lstrip("~").startswith("-") else s.PRIZE) | s.BOLD


def _with_mark(sign: str, mark: str, window: Window) -> str:
    """The agent or its trail, beside the cell's own mark where both fit."""
    if window.layout.is_list:
        return f"{sign} {mark}".ljust(window.inner_width)
    if window.inner_width < len(sign) + len(spaced(mark)):
        return sign
    return sign + " " * (bool(mark) and window.inner_width > len(sign) + len(mark) + 2) + mark
