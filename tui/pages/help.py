"""The help page, made from the tables of keys and methods."""

from collections.abc import Sequence

from tdlab.learning.catalogue import METHODS
from tdlab.tui.desk import Desk
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Span, wrap
from tdlab.tui.keys import key_sections

Section = tuple[str, Sequence[tuple[str, str]]]

SYMBOLS = (
    ("V(s)", "Value: the return to expect from state s, as a learner estimates it."),
    (
        "Q(s,a)",
        "Action value: the return to expect after action a in state s. The greedy action has the most.",
    ),
    ("π", "A policy: the chance of each action in each state."),
    ("true", "The exact value, solved from the world's table. Learners never see it."),
    ("R", "The reward for one step. S is the state left, and S′ the state reached."),
    ("G", "Return: R + γR + γ²R + ... to the end of the episode."),
    ("δ", "Delta, the TD error: R + γV(S′) - V(S). How much better a step went than expected."),
    ("z", "Eligibility trace: a state's share of the next δ. It rises on a visit and fades by γλ a step."),
    ("α", "Alpha, the step size: how far an estimate moves toward its target. 1/n makes it an average."),
    ("γ", "Gamma, the discount: what a reward one step later is worth."),
    ("λ", "Lambda: how far back credit reaches. 0 is TD(0), and 1 is like Monte Carlo."),
    ("n", "How many rewards an n-step method sees before it trusts an estimate."),
    ("ε", "Epsilon: the chance of a random action."),
    ("Δ", "In True TD(λ): how far the last step moved V(S)."),
    ("RMS", "Root mean squared error against the truth, over the states that the policy can reach."),
)
MARKS = (
    ("@", "The agent. @? it slipped or was carried off; @! it bumped into a wall."),
    ("▸ ▴ ◂ ▾", "Its trail: the action it chose in each cell, brightest for the latest."),
    (
        "┌ ┴ ·",
        "In a control panel, arrows are the best actions. "
        "A line's arms are tied ones; a dot, all tied; * some.",
    ),
    ("»", "A driven move: chosen by you, not by the policy."),
    ("=a", "States with the same letter look alike to the learners, and share one estimate."),
    ("S G H C", "Start, goal, hole and cliff. # is a wall, and a number is what an end pays."),
    ("colour", "Blue is below zero and orange above, on one scale. Purple is a trace or a count."),
    ("~", "Pending: the return so far, which the learner cannot use yet."),
    (
        "underline",
        "Changed by this step. The newest δ is in reverse, or *, and those of earlier episodes are grey.",
    ),
    ("none", "No finite true value: with γ 1, rewards that go on for ever have no sum."),
    ("div", "Diverged: the estimate has grown without bound."),
    (
        "mouse",
        "Click a cell to inspect it, a panel's title to focus it, or a word in the top or bottom line.",
    ),
)


def draw_help(canvas: Canvas, area: Rect, desk: Desk) -> None:
    methods = [(m.name, f"{m.summary}. {m.equation}") for m in METHODS.values()]
    sections: list[Section] = [
        *key_sections(desk, desk.view.under_help),
        ("Symbols", SYMBOLS),
        ("Marks", MARKS),
        ("Methods", methods),
    ]
    columns = max(1, area.width // 66)
    width = area.width // columns
    lines: list[list[Span]] = []
    for heading, rows in sections:
        lines.append([(heading, s.BOLD | s.UNDERLINE)])
        margin = max(9, *(len(name) for name, _ in rows)) + 2
        for name, meaning in rows:
            for index, part in enumerate(wrap(meaning, width - margin - 2)):
                lines.append([((name if index == 0 else "").ljust(margin), s.KEY | s.BOLD), (part, s.TEXT)])
        lines.append([])

    height = max(1, area.height - 1)
    last = max(0, len(lines) - 1 - height * columns)
    desk.view.scroll = top = max(0, min(desk.view.scroll, last))
    place = (
        f"  lines {top + 1}-{min(top + height * columns, len(lines) - 1)} of {len(lines) - 1}" if last else ""
    )
    body = canvas.rule(area, ("Help", s.BOLD), (place, s.DIM))
    for column in range(columns):
        canvas.lines(
            Rect(body.x + column * width + 1, body.y, width - 2, height), lines[top + column * height :]
        )
