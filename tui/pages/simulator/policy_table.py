"""A table of the target policy, the behaviour policy and their ratio, where only one state has a choice."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.drawing.numbers import brief, rounded
from tdlab.tui.pages.simulator.arrows import percent
from tdlab.tui.pages.simulator.scene import Scene

ACTIONS = 2
LABELS = ("policy to learn, π", "policy followed, b", "ratio ρ = π/b")
LABEL_WIDTH = max(map(len, LABELS))
COLUMN_WIDTH = 6
POLICY_TABLE_WIDTH = LABEL_WIDTH + ACTIONS * COLUMN_WIDTH + 1
POLICY_TABLE_ROWS = 1 + len(LABELS)


def has_policy_table(scene: Scene) -> bool:
    """Return whether the two policies can differ only in one state's choice between two actions."""
    counts = scene.world.action_counts
    return scene.lead.learner.task.behaviour is not None and counts[counts > 1].tolist() == [ACTIONS]


def draw_policy_table(canvas: Canvas, left: int, top: int, scene: Scene) -> None:
    world = scene.world
    task = scene.lead.learner.task
    state = int(world.action_counts.argmax())
    for y, label in enumerate((f"In {world.label(state)}", *LABELS), top):
        canvas.write(left, y, clip(label, LABEL_WIDTH), s.DIM)
    for slot, pair in enumerate(world.pairs(state)):
        x = left + LABEL_WIDTH + slot * COLUMN_WIDTH
        target = float(task.probabilities[pair])
        behaviour = float(task.behaviour_probabilities[pair])
        ratio = brief(rounded(target / behaviour, 2)) if behaviour else "none"
        for y, text in enumerate((world.action_name(pair), percent(target), percent(behaviour), ratio), top):
            cell = clip(text, COLUMN_WIDTH - 1).rjust(COLUMN_WIDTH)
            canvas.write(x, y, cell, s.DIM if y == top else s.TEXT)
