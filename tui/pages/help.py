"""The help: first what the picture means and the six keys that matter, and then the rest."""

from collections.abc import Sequence
from functools import partial

from tdlab.methods import METHODS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import wrap
from tdlab.tui.keys import Key
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session

Section = tuple[str, Sequence[tuple[str, str]]]

PICTURE: tuple[tuple[list[Run], str], ...] = (
    ([(" @ ", s.on(s.AGENT) | s.BOLD), (" →↑", s.BOLD)], "The agent, and its trail"),
    ([(" .8", s.on(s.HEAT + 9)), (" ", 0), ("-.8", s.on(s.HEAT - 9))], "A value above zero; below"),
    ([("-.04", s.REWARD | s.BOLD)], "A reward"),
    ([(s.UPDATED * 3, s.CREDIT), (" ▲▼", s.CREDIT_TEXT)], "Just updated: up, or down"),
    ([(s.BORROWED * 3, s.AGENT)], "Borrowed from, for a target"),
    ([(s.PLANNED * 3, s.CREDIT | s.BOLD)], "Updated from a model"),
    ([(" .6", s.on(s.GLOW + 8))], "A trace: its share of δ"),
    ([("●◂──", s.CREDIT), ("╯", s.AGENT)], "A visit that learns now"),
    ([("○", s.CREDIT_TEXT), ("┄┄┄┄", s.LINE)], "A visit that has to wait"),
    ([("▐", s.CHOSEN), ("s8", s.on(s.TILE)), ("▌", s.CHOSEN)], "The state in question"),
)
FIRST_KEYS = (
    ("space", "Take one step"),
    ("b", "Step back"),
    ("p", "Play, or pause"),
    ("H", "The tour, and lessons"),
    ("?", "This help"),
    ("q", "Quit"),
)
NEXT_KEYS = (("a A", "Step size α: down, up"), ("m w", "Change a method; the world"))
ABOUT = (
    "Each panel is one method, learning what each state is worth. Its upper map is what it works with, "
    "and its lower one is what it believes. Below them are the episode so far, who learns from this step, "
    "and the sums."
)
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
    ("b ρ", "Off-policy, the agent follows b. Rho is π / b for one move: how much it counts for π."),
    ("W C", "W is a product of ρ over several moves, and C the sum of a state's W so far."),
    ("x w", "Features and weights: V(s) = x(s)·w. An update moves V(S) by x·x times its step."),
    ("h β", "An actor's preference for an action; and a second step size, for h or for TDC's weights u."),
    ("Δ", "In true online TD(λ): how far the last step moved V(S)."),
    (
        "RMS",
        "Root mean squared error against the truth, over the states that the agent can reach. For control, "
        "that is the optimal values, which an on-policy method such as SARSA misses while it explores.",
    ),
)
MARKS = (
    ("→ ↑→", "In a control panel: the best action, or two that tie. Blank if more tie than fit."),
    ("=a", "States with the same letter look alike to the learners, and share one estimate."),
    ("S G H C", "Start, goal, hole and cliff. A number is what an end pays."),
    ("grey", "A δ from an earlier step, or an estimate that is still 0."),
    ("none", "No finite true value: with γ 1, rewards that go on for ever have no sum."),
    ("?", "Hidden, or diverged: the estimate has grown without bound."),
    (
        "mouse",
        "Click a tile to inspect it, a panel's title to focus it, or a word in the top or bottom line.",
    ),
)
_SCROLLS = {"up": -1, "down": 1, "pageup": -20, "pagedown": 20, "space": 20, "home": -999, "end": 999}


class Help(Page):
    TITLE, SCOPE, OVERLAY = "The help", "general", True
    FOOTER = "down escape"

    def __init__(self, session: Session, keys: Sequence[Section]) -> None:
        super().__init__(session)
        self.keys, self.top = keys, 0

    def scroll(self, by: int) -> None:
        self.top = max(0, self.top + by)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        width, height = min(area.width - 2, 110), max(1, area.height - 1)
        lines = _first_screen(width)
        lines += [[]] * (height - len(lines) if height < len(lines) + 12 else 1) + self._the_rest(width)
        last = max(0, len(lines) - height)
        top = min(self.top, last)
        self.top = self.top if audience else top
        place = f"  lines {top + 1}-{min(top + height, len(lines))} of {len(lines)}" if last else ""
        canvas.lines(canvas.rule(area, ("Help", s.BOLD), (place, s.DIM)).inset(1), lines[top:])

    def _the_rest(self, width: int) -> list[list[Run]]:
        methods = [(m.name, f"{m.summary}. {m.rule.equation}") for m in METHODS.values()]
        lines: list[list[Run]] = []
        for heading, rows in (*self.keys, ("Symbols", SYMBOLS), ("More marks", MARKS), ("Methods", methods)):
            lines.append([(heading, s.BOLD | s.UNDERLINE)])
            margin = max(9, *(len(name) for name, _ in rows)) + 2
            for name, meaning in rows:
                for index, part in enumerate(wrap(meaning, width - margin)):
                    lines.append([(("" if index else name).ljust(margin), s.KEY), (part, s.DIM)])
            lines.append([])
        return lines[:-1]


Help.KEYS = [
    Key(
        {key: partial(Help.scroll, by=by) for key, by in _SCROLLS.items()},
        "Scroll the help",
        "more",
        "↑ ↓",
        turn="at once",
    )
]


def _first_screen(width: int) -> list[list[Run]]:
    half = max(38, min(width // 2, 46))
    picture: list[list[Run]] = [[("The picture", s.BOLD | s.UNDERLINE)]]
    picture += [[*sample, (" " * (9 - length_of(sample)) + meaning, s.TEXT)] for sample, meaning in PICTURE]
    keys: list[list[Run]] = [[("Six keys to start", s.BOLD | s.UNDERLINE)]]
    keys += [[(name.ljust(7), s.KEY), (meaning, s.TEXT)] for name, meaning in FIRST_KEYS]
    keys += [[], [("And then", s.BOLD | s.UNDERLINE)]]
    keys += [[(name.ljust(7), s.KEY), (meaning, s.TEXT)] for name, meaning in NEXT_KEYS]
    if width < half + 34:
        both = [*picture, [], *keys]
    else:
        both = [
            [*left, (" " * (half - length_of(left)), s.TEXT), *right]
            for left, right in zip(picture, keys, strict=True)
        ]
    about = [[(line, s.TEXT)] for line in wrap(ABOUT, width)]
    return [
        [],
        *about,
        [],
        *both,
        [],
        [("Scroll down for every key, symbol and method. ctrl+p finds any by name.", s.DIM)],
    ]
