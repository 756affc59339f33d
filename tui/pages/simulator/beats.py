"""Narrates a step that is being shown slowly, with one sentence for each beat."""

from tdlab.explain.explanation import Role, Term, Working
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import NOTHING, brief, figure
from tdlab.tui.pages.simulator.outcome import describe_update
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.session.animation import Beat, runs_back
from tdlab.tui.wording import move_words


def narrated_panel(scene: Scene) -> Panel:
    """Return the panel to speak of: one whose return is running back, or else the first to be worked out."""
    if scene.display.zoomed:
        return scene.lead
    if scene.options.focus is None:
        for panel in scene.panels:
            if runs_back(panel.learner) and panel.marks.flash is not None:
                return panel
    return scene.worked[0]


def draw_beat(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Draw a bar with the number of the beat and its sentence."""
    assert scene.withheld
    counter = f" {scene.withheld.position + 1}/{len(scene.withheld.moments)} "
    canvas.fill(area, style=s.on(s.BAR))
    x = canvas.write(area.x, area.y, counter, s.on(s.CHOSEN) | s.BOLD) + 1
    width = area.right - x
    canvas.write(x, area.y, fitting(width, *_sentences(scene, width)), s.on(s.BAR) | s.BOLD)


def _sentences(scene: Scene, width: int) -> list[str]:
    """Return the wordings of the present beat, longest first."""
    assert scene.moment
    panel = narrated_panel(scene)
    explanation = panel.explanation
    name = panel.name
    working = explanation.workings[0] if explanation.workings else None

    match scene.moment.beat:
        case Beat.MOVE:
            runs = move_words(scene.world, explanation, width - 1, with_reward=False)
            return ["".join(text for text, _ in runs) + "."]
        case Beat.REWARD:
            return [f"The move pays a reward of R = {brief(explanation.visits[-1].reward)}."]
        case Beat.TARGET:
            return _describe_target(panel, name, working)
        case Beat.FLOW:
            if working and working.equations and runs_back(panel.learner) and panel.marks.flash is not None:
                state = scene.world.label(panel.marks.flash)
                target = f"{explanation.signal.symbol} = {figure(working.target)}"
                return [f"{name}'s return runs back to {state}: {target}."]
            return [f"{name}: {explanation.who.sentence}", f"{name} {explanation.who.gist}."]
        case Beat.CHANGE:
            if not working:
                return [f"None of {name}'s estimates change."]
            return [f"{name}: {sentence}" for sentence in describe_update(panel, working)]


def _describe_target(panel: Panel, name: str, working: Working | None) -> list[str]:
    """Say which estimate the target bootstraps from, if any."""
    parts = working.equations[0].parts if working and working.equations else ()
    estimates = [part for part in parts if isinstance(part, Term) and part.role is Role.BOOTSTRAP]
    if estimates and panel.explanation.sources:
        estimate = estimates[0]
        value = "0" if abs(estimate.number) < NOTHING else figure(estimate.number)
        lookup = f"{name} looks up {estimate.symbol} = {value}"
        return [f"{lookup}, its estimate of the rewards still to come.", f"{lookup}."]
    if panel.explanation.ending == "ends":
        return [f"The episode is over, so {name} needs no estimate of what comes next."]
    return [f"{name} has no target yet."]
