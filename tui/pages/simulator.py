"""The main screen: panels, this step's arithmetic, the curves and the episode."""

from tdlab.learning.memory import RECENT
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, clip, fitting
from tdlab.tui.drawing.maps import draw_legend
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.pages.arithmetic import account, cut_traces, equation, next_action
from tdlab.tui.pages.boards import draw_panels, shown_learners
from tdlab.tui.pages.classroom import draw_poll
from tdlab.tui.pages.curves import draw_error_curves, draw_return_curves
from tdlab.tui.pages.panels import PENDING, Panels
from tdlab.tui.pages.story import DRIVEN, mishap, move_words

LEAST_CURVE = 4  # rows, its title included


def draw_simulator(canvas: Canvas, area: Rect, desk: Desk) -> None:
    learners = shown_learners(desk, max(1, area.height - 9))
    # Agents that act for themselves each get a line for their own move, where there is room.
    apart = desk.lab.setup.any_control and 2 * len(learners) <= max(4, area.height // 4)
    words = max(1 + 2 * len(learners), 4) if apart else max(2 + len(learners), 4 * bool(desk.masked))
    curves = LEAST_CURVE if area.height >= 20 else 0
    most = area.height - words - curves
    usual = min(most, area.height - words - max(curves + 1, area.height // 4))
    panels = Panels(desk)
    used = draw_panels(canvas, area._replace(height=most), panels, usual)

    middle, bottom = area.cut_top(used)[1].cut_top(words)
    _draw_legend(canvas, middle, panels)
    _draw_arithmetic(canvas, middle.cut_top(1)[1].inset(1), desk, learners, apart)
    if desk.room and desk.room.poll:
        draw_poll(canvas, bottom, desk.room.poll, desk.room, desk.view.audience)
    elif bottom.height >= 3:
        acting = (desk.lead.method.control and desk.view.layer != "error") or not desk.lab.world.modelled
        table = (
            0
            if bottom.width < (110 if desk.lead.method.control else 70)
            else 31
            if bottom.width < 130
            else 42
        )
        plot, episode = bottom.cut_left(bottom.width - table)
        (draw_return_curves if acting else draw_error_curves)(canvas, plot, desk)
        if episode.width:
            canvas.divider(episode.x, episode.y, episode.bottom)
            _draw_episode(canvas, episode.cut_left(1)[1], desk)


def _draw_legend(canvas: Canvas, area: Rect, panels: Panels) -> None:
    if area.height < 1:
        return
    desk, world = panels.desk, panels.world
    canvas.rule(area)
    x = (
        draw_legend(canvas, area.x + 1, area.y, -panels.scale, panels.scale, 13 if area.width < 120 else 25)
        + 2
    )
    page = world.layout.places.get(panels.subject(desk.lead), (0,))[0]
    if world.modelled and (why := desk.lead.task.no_value):
        canvas.write(
            x, area.y, f" {fitting(area.right - x - 2, why, why.split(';')[0], why.split(':')[0])} ", s.BAD
        )
    elif caveat := next((learner.caveat for learner in desk.shown if learner.caveat), ""):
        canvas.write(area.x, area.y, f" {caveat} ".ljust(x), s.BAD)
    elif world.layout.titles[page]:
        canvas.write(x, area.y, f" {world.layout.titles[page]} ", s.BOLD)
    else:
        notes = [(" ", s.DIM), ("underlined", s.UNDERLINE | s.DIM), (": just changed ", s.DIM)]
        notes += [("  =a: look alike ", s.DIM)] if world.groups else []
        notes += [(f"  {PENDING} pending ", s.DIM), ("  @? slip  @! bump ", s.DIM)]
        for text, style in notes:
            x = canvas.write(x, area.y, text, style) if x + len(text) <= area.right else area.right


def _draw_question(canvas: Canvas, area: Rect, desk: Desk) -> None:
    assert desk.question and desk.lead.report
    asking = [(desk.question.prompt + " ", s.KEY | s.BOLD), (f" {desk.view.typed}_".ljust(9), s.AGENT)]
    shown = 1 if desk.view.audience else 2  # the class types its answers on a line of its own
    given = [(desk.question.given, s.DIM)]
    canvas.lines(area, [move_words(desk.lead, desk.lead.report.move, area.width), asking[:shown], given])


def _draw_arithmetic(canvas: Canvas, area: Rect, desk: Desk, indexes: range, apart: bool) -> None:
    lead = desk.lead
    if desk.masked:
        _draw_question(canvas, area, desk)
        return
    if not lead.report:
        opening = [
            ("Press space", s.KEY | s.BOLD),
            (f" to move the agent @ from {desk.lab.world.label(lead.state)}. ", s.TEXT),
        ]
        offer = "" if desk.course or desk.view.audience else "New here? H has a one-minute tour."
        end = canvas.spans(area.x, area.y, opening, area.right) if area.height else area.right
        canvas.write(end, area.y, fitting(area.right - end, offer, offer[10:], ""), s.DIM)
        apart = False
    elif not apart:
        canvas.lines(area, [move_words(lead, lead.report.move, area.width)])

    methods = [desk.lab.learners[index].method for index in indexes]
    names = [method.title if area.width > 100 else method.short or method.title for method in methods]
    if len(set(names)) < len(names):
        names = [f"{index + 1} {name}" for index, name in zip(indexes, names, strict=True)]
    left = area.x + max(map(len, names)) + 2
    room, decimals = area.right - left, 3 if area.width < 130 else 4
    lines = range(area.y + (not apart), area.bottom - apart, 1 + apart)
    for y, index, name in zip(lines, indexes, names, strict=False):
        learner = desk.lab.learners[index]
        canvas.write(area.x, y, name, s.series(index) | s.BOLD)
        wordings, update = account(learner, desk.view.selected, decimals)
        sum_ = (
            equation(learner, update, decimals, by_error=learner.method.signal == "error") if update else ""
        )
        if learner.report and apart:
            end = canvas.spans(left, y, move_words(learner, learner.report.move, room - 30), area.right)
            used = next_action(learner) if learner.method.control else [""]
            canvas.write(end + 2, y, fitting(area.right - end - 2, *used, ""), s.KEY)
        elif learner.report and learner.method.control and not learner.method.plans:
            kind = "greedy" if learner.report.move.greedy else "exploring"
            used = ["cut" if cut_traces(learner) else next_action(learner)[-1] or wordings[-1]]
            wordings = [*(f"{kind}, {used[0]}; {why}" for why in wordings), f"{kind}, {used[0]}", kind]
        if update and learner.method.signal == "error" and len(wordings[-2:][0]) + len(sum_) + 2 > room:
            sum_ = f"{sum_.split(' = ')[0]} + αδ = {sum_.split(' = ')[-1]}"  # the sum for δ matters more
        spare = room - len(sum_) - 2 * bool(sum_)
        why = fitting(spare, *wordings) if spare >= len(wordings[-1]) or not sum_ else ""
        canvas.write(left, y + apart, why, s.TEXT if sum_ or learner.method.plans else s.DIM)
        start = max(min(max(room - 46, 24), 60, room - len(sum_)), len(why) + 2 * bool(why))
        canvas.write(left + start, y + apart, sum_, s.TEXT, area.right)


def _draw_episode(canvas: Canvas, area: Rect, desk: Desk) -> None:
    lead, world = desk.lead, desk.lab.world
    inside = canvas.rule(area, ("This episode", s.BOLD))
    headed = inside.height > 3
    first, pairs, rewards = lead.recent(inside.height - headed)
    digits = max(2, len(str(first + len(pairs))))
    room = area.width - digits - 11
    actions = max(7, min(max(map(len, world.actions)) + 1, room // 2))
    names = max(5, min(room - actions, 8 if world.labels[0][1:].isdigit() else 12))

    def columns(time: str, state: str, action: str, reward: str) -> str:
        return (
            f"{time:>{digits}}  {clip(state, names):<{names}} {clip(action, actions):<{actions}}{reward:>7}"
        )

    lines = [[(columns("t", "state", "action", "reward"), s.DIM)]] if headed else []
    landings = [*world.state_of[pairs[1:]].tolist(), lead.position]
    for t, (pair, reward, landed) in enumerate(
        zip(pairs.tolist(), rewards.tolist(), landings, strict=False), first
    ):
        action = DRIVEN * lead.drove(
            lead.steps - (first + len(pairs) - 1 - t), pair
        ) + lead.setup.action_name(pair)
        text = columns(str(t), world.label(world.state_of[pair]), action, brief(reward, sign=True))
        explored = lead.method.control and not lead.memory.agent.greedy[t % RECENT]
        note = mishap(lead.setup, pair, landed) or "exploring" * bool(explored)
        note = (
            f" {note}"
            if len(text) + 10 <= area.width
            else {"": "", "bumped": "!", "exploring": "ε"}.get(note, "?")
        )
        lines.append([(text, s.BOLD if t == first + len(pairs) - 1 else s.TEXT), (note, s.KEY)])
    canvas.lines(inside, lines)
