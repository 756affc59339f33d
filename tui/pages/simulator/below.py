"""What stands under the maps: a heading with the legend, then who learns and the sums, or a question."""

from tdlab.explain.explanation import Role, Term
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import fitting, wrap
from tdlab.tui.drawing.numbers import brief, figure
from tdlab.tui.drawing.sums import places_to_show
from tdlab.tui.drawing.tiles import draw_scale
from tdlab.tui.motion import Beat, runs_back
from tdlab.tui.pages.polls import choice_lines
from tdlab.tui.pages.simulator import backup
from tdlab.tui.pages.simulator.opening import draw_opening
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.pages.simulator.working import draw_workings
from tdlab.tui.questions import answer_box
from tdlab.tui.wording import move_words


def draw_below(canvas: Canvas, area: Rect, scene: Scene, placement: Placement) -> None:
    below, with_bars = placement.below, placement.has_bars
    with_scale = placement.needs_colour_key and scene.look.truth  # The ends of the scale are true values.
    heading, rest = area.cut_top(1)
    rest, panels = rest.inset(1) if area.width > 90 else rest, scene.worked
    panels = [scene.lead] if scene.display.zoomed else panels
    if question := scene.session.guessing.question:
        panels = [scene.panels[question.panel]]
    if not scene.lead.explanation.visits:
        draw_opening(canvas, area, scene)
        return
    diagram, workings = rest.cut_top(below.diagram)
    has_diagram = below.diagram >= 2 and not scene.hidden
    title = (
        [("Who learns from this step", s.BOLD)]
        if has_diagram
        else move_words(scene.world, panels[0].explanation, area.width - 38)
    )
    _draw_heading(
        canvas,
        heading,
        scene,
        title,
        [] if scene.hidden else backup.legend(scene, has_diagram, with_bars),
        with_scale,
    )
    if scene.hidden:
        _draw_question(canvas, rest, scene)
        return
    if has_diagram:
        every = not scene.display.zoomed and below.diagram >= backup.rows_needed(scene.panels)
        backup.draw_backups(canvas, diagram, scene, scene.panels if every else panels[:1])
    if scene.held:
        panels = sorted(panels, key=lambda panel: panel is not _narrated(scene))
        _draw_beat(canvas, heading, scene)
    draw_workings(canvas, workings, scene, panels)


def _draw_heading(
    canvas: Canvas, area: Rect, scene: Scene, title: list[Run], legend: list[list[Run]], with_scale: bool
) -> None:
    scale = 20 if with_scale else 0
    if (
        title[0][0].startswith("Who")
        and length_of(title) + sum(length_of(item) + 2 for item in legend[:3]) + scale + 4 > area.width
    ):
        title = [("Who learns", s.BOLD)]
    canvas.rule(area, *title)
    room, runs = area.width - length_of(title) - 5 - scale, list[Run]()
    for item in legend:
        if length_of(runs) + length_of(item) + 2 <= room:
            runs += [(" ", s.TEXT), *item, (" ", s.TEXT)]
    x = area.right - 1 - length_of(runs) - scale
    if x > length_of(title) + 2:
        x = canvas.spans(x, area.y, runs)
        if with_scale:
            canvas.fill(Rect(x, area.y, scale + 1, 1))
            draw_scale(canvas, x + 1, area.y, *scene.range, cells=8)


def _draw_question(canvas: Canvas, area: Rect, scene: Scene) -> None:
    guessing = scene.session.guessing
    question = guessing.question
    assert question
    asking: list[Run] = [(question.prompt + " ", s.BOLD)]
    if question.choices:
        given = choice_lines(question, area.width, guessing.typed)
    else:
        given = [[(line, s.TEXT)] for line in wrap(question.given, area.width)]
        if not (scene.audience or scene.session.open_poll):  # a class types on a line of its own
            asking.append(answer_box(guessing.typed))
    canvas.lines(area.cut_top(1 if area.height > len(given) + 2 else 0)[1], [asking, *given])


def _narrated(scene: Scene) -> Panel:
    """Whose beat it is: a method whose return is running back, or else the one whose sums come first."""
    assert scene.moment
    running = [p for p in scene.panels if runs_back(p.learner) and p.marks.flash is not None]
    if scene.display.zoomed:
        return scene.lead
    return running[0] if running and scene.look.focus is None else scene.worked[0]


def _draw_beat(canvas: Canvas, area: Rect, scene: Scene) -> None:
    motion = scene.session.motion
    count = f" {motion.index + 1}/{len(motion.moments)} "
    canvas.fill(area, style=s.on(s.BAR))
    x = canvas.write(area.x, area.y, count, s.on(s.CHOSEN) | s.BOLD) + 1
    canvas.write(x, area.y, fitting(area.right - x, *_sentences(scene)), s.on(s.BAR) | s.BOLD)


def _sentences(scene: Scene) -> list[str]:
    """For the beat in hand, longest first."""
    assert scene.moment
    panel, beat = _narrated(scene), scene.moment.beat
    explanation, name, visit = panel.explanation, backup.name_of(scene, panel), panel.explanation.visits[-1]
    if beat == Beat.MOVE:
        return [
            "The agent in " + "".join(text for text, _ in move_words(scene.world, explanation, room)) + "."
            for room in (99, 0)
        ]
    if beat == Beat.REWARD:
        return [f"The move pays a reward of R = {brief(visit.reward)}."]
    working = explanation.workings[0] if explanation.workings and explanation.workings[0].sums else None
    if beat == Beat.TARGET:
        parts = working.sums[0].parts if working else ()
        borrowed = next(
            (part for part in parts if isinstance(part, Term) and part.role is Role.BORROWED), None
        )
        if borrowed and explanation.sources:
            looked = f"{name} looks up {borrowed.symbol} = {figure(borrowed.number)}"
            return [f"{looked}, and borrows it for its target.", f"{looked}."]
        return [
            f"Nothing follows the end, so {name} borrows no estimate."
            if explanation.ending == "ends"
            else f"{name} has no target yet."
        ]
    if beat == Beat.FLOW and working and runs_back(panel.learner) and panel.marks.flash is not None:
        value = figure(working.target)
        state = scene.world.label(panel.marks.flash)
        return [f"{name}'s return runs back to {state}: {explanation.signal.symbol} = {value}."]
    if beat == Beat.FLOW:
        return [f"{name}: {explanation.who.sentence}", f"Who learns? For {name}, {explanation.who.gist}."]
    if not working:
        return [f"No estimate of {name} changes."]
    places = places_to_show(working.old, working.new)
    old, new = figure(working.old, places), figure(working.new, places)
    return [f"The estimates change: {name}'s {working.name} goes from {old} to {new}."]
