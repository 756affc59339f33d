"""The help: first what the picture means and the keys that matter most, and then the rest."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from tdlab.methods import METHODS
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import wrap
from tdlab.tui.keys import Key, Timing
from tdlab.tui.pages.page import Page
from tdlab.tui.session import Session
lazy from tdlab.tui.bindings import sections_on

Section = tuple[str, Sequence[tuple[str, str]]]  # A heading, and rows of a name with its meaning.
type Lines = list[list[Run]]

HEADING = s.BOLD | s.UNDERLINE
MAX_TEXT_WIDTH = 110
NAME_WIDTH = 9  # The columns for a sample of the picture, and the fewest for a name in a section.
KEY_NAME_WIDTH = 9
MIN_LEGEND_WIDTH = 38
MAX_LEGEND_WIDTH = 46
KEY_COLUMN_WIDTH = 37
MIN_ROWS_FOR_REFERENCE = 12  # With fewer rows left under the introduction, the rest begins off the screen.

PICTURE: tuple[tuple[list[Run], str], ...] = (
    ([(" @ ", s.on(s.AGENT) | s.BOLD), (" →↑", s.BOLD)], "The agent, and its policy"),
    ([(" +1", s.on(s.GOAL)), (" ", 0), (" -1", s.on(s.HAZARD))], "A goal; a hole or a cliff"),
    ([(" .8", s.on(s.HEAT + 9)), (" ", 0), ("-.8", s.on(s.HEAT - 9))], "A value above zero; below"),
    ([("-.04 ━━", s.REWARD | s.BOLD)], "A reward; the best route"),
    ([(s.UPDATED * 3, s.CREDIT)], "An estimate just updated"),
    ([(s.BORROWED * 3, s.AGENT)], "An estimate used in a target"),
    ([(" .6", s.on(s.GLOW + 8))], "A trace: its share of δ"),
    ([("●◂──", s.CREDIT), ("╯", s.AGENT)], "A visit that learns now"),
    ([("○", s.CREDIT_TEXT), ("┄┄┄┄", s.LINE)], "A visit that has to wait"),
    ([("▐", s.CHOSEN), ("s8", s.on(s.TILE)), ("▌", s.CHOSEN)], "The state in question"),
)
FIRST_KEYS = (
    ("space b", "Step forward, back"),
    ("p", "Play, or pause"),
    ("w m", "Pick a world, a method"),
    ("i", "Why a state has its value"),
    ("c", "Compare over many runs"),
    ("H /", "Lessons; find anything"),
    ("esc q", "Go back; quit"),
)
TUNING_KEYS = (
    ("s", "Type any panel's α, λ or n"),
    ("a A", "α down, up, where underlined"),
    ("1-4 0", "Tune one panel; all panels"),
    ("ctrl+z", "Undo any change"),
)
ABOUT = (
    "Each panel is one method, learning what each state is worth. If it has two maps, the lower one is "
    "its estimates, and the upper one what it learns by. Below are the agent's move, what each method "
    "changed, and the sums."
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
    ("S G H C", "Start, goal, hole and cliff, where words do not fit. A number is what an end pays."),
    ("grey", "A δ from an earlier step, or an estimate that is still 0."),
    ("none", "No finite true value: with γ 1, rewards that go on for ever have no sum."),
    ("?", "Hidden, or diverged: the estimate has grown without bound."),
    (
        "mouse",
        "Click a tile to see why it has its value, a panel's title to focus it, or a word in the top or "
        "bottom line. Click a parameter, such as α=.1, to type a value, or turn the wheel over it.",
    ),
)
LINES_SCROLLED_BY_KEY = {
    "up": -1,
    "down": 1,
    "pageup": -20,
    "pagedown": 20,
    "home": -999,
    "end": 999,
}


class Help(Page):
    """A scrolling page, with a one-screen introduction and then a reference."""

    TITLE = "The help"
    SCOPE = "general"
    OVERLAY = True
    FOOTER = "down"

    def __init__(self, session: Session, keys: Sequence[Section]) -> None:
        super().__init__(session)
        self.key_sections = keys
        self.first_line = 0

    def scroll(self, by: int) -> None:
        self.first_line = max(0, self.first_line + by)

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        width = min(area.width - 2, MAX_TEXT_WIDTH)
        height = max(1, area.height - 1)
        lines = _introduction(width)
        spare_rows = height - len(lines)
        blank_rows = 1 if spare_rows >= MIN_ROWS_FOR_REFERENCE else spare_rows
        lines += [[] for _ in range(blank_rows)]
        lines += self._reference(width)

        hidden_rows = max(0, len(lines) - height)
        first_line = min(self.first_line, hidden_rows)
        if not audience:  # A student's terminal, which may be taller, must not limit the teacher's scrolling.
            self.first_line = first_line
        last_line = min(first_line + height, len(lines))
        position = f"  lines {first_line + 1}-{last_line} of {len(lines)}" if hidden_rows else ""
        body = canvas.rule(area, ("Help", s.BOLD), (position, s.DIM))
        canvas.lines(body.inset(1), lines[first_line:])

    def _reference(self, width: int) -> Lines:
        """Return the sections that list every key, symbol, mark and method."""
        methods = [(method.name, f"{method.summary}. {method.rule.equation}") for method in METHODS.values()]
        sections = (*self.key_sections, ("Symbols", SYMBOLS), ("More marks", MARKS), ("Methods", methods))
        lines: Lines = []
        for section in sections:
            if lines:
                lines.append([])
            lines += _section_lines(section, width)
        return lines


Help.KEYS = [
    Key(
        {key: partial(Help.scroll, by=lines) for key, lines in LINES_SCROLLED_BY_KEY.items()},
        "Scroll the help",
        "more",
        "↑ ↓",
        timing=Timing.AT_ONCE,
    )
]


def toggle_help(session: Session) -> None:
    """Open the help with the keys that work on the present page, or close it if it is open."""
    if isinstance(session.page, Help):
        session.pages.close_top()
        return
    sections: list[Section] = []
    for heading, keys, _ in sections_on(session):
        if keys:
            sections.append((f"Keys: {heading.lower()}", [(key.name, key.described) for key in keys]))
    session.pages.open(Help(session, sections))


def _section_lines(section: Section, width: int) -> Lines:
    """Return a section's heading, and then each name with its meaning wrapped beside it."""
    heading, rows = section
    margin = max(NAME_WIDTH, *(len(name) for name, _ in rows)) + 2
    lines: Lines = [[(heading, HEADING)]]
    for name, meaning in rows:
        for index, text in enumerate(wrap(meaning, width - margin)):
            label = name if index == 0 else ""
            lines.append([(label.ljust(margin), s.KEY), (text, s.DIM)])
    return lines


def _introduction(width: int) -> Lines:
    """Return a paragraph about the screen, then its legend and the first keys, side by side if they fit."""
    legend = _legend_lines()
    keys = [*_key_lines("Keys to start with", FIRST_KEYS), *_key_lines("Tuning", TUNING_KEYS)]
    legend_width = max(MIN_LEGEND_WIDTH, min(width // 2, MAX_LEGEND_WIDTH))
    if width < legend_width + KEY_COLUMN_WIDTH:
        legend_and_keys = [*legend, [], *keys]
    else:
        legend_and_keys = [
            [*left, (" " * (legend_width - length_of(left)), s.TEXT), *right]
            for left, right in zip_longest(legend, keys, fillvalue=list[Run]())
        ]
    about = [[(line, s.TEXT)] for line in wrap(ABOUT, width)]
    pointer = [("Scroll down for every key, symbol and method. / finds any by name.", s.DIM)]
    return [[], *about, [], *legend_and_keys, [], pointer]


def _legend_lines() -> Lines:
    """Return a heading, and a sample of each mark on the screen with its meaning."""
    lines: Lines = [[("The picture", HEADING)]]
    for sample, meaning in PICTURE:
        padding = " " * (NAME_WIDTH - length_of(sample))
        lines.append([*sample, (padding + meaning, s.TEXT)])
    return lines


def _key_lines(heading: str, keys: Sequence[tuple[str, str]]) -> Lines:
    lines: Lines = [[(heading, HEADING)]]
    for name, meaning in keys:
        lines.append([(name.ljust(KEY_NAME_WIDTH), s.KEY), (meaning, s.TEXT)])
    return lines
