"""Every key, in one table. The help, the footer, the palette and the docs are made from it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal

from tdlab.envs.grid import ARROWS
from tdlab.envs.world import DIRECTIONS
from tdlab.errors import InputError
from tdlab.lab.setup import GAMMA
from tdlab.learning.catalogue import ALPHA, LAMBDA, N
from tdlab.learning.policies import EPSILON
from tdlab.options import Option
from tdlab.tui.actions import (
    choosing,
    comparing,
    editing,
    inspecting,
    keeping,
    lessons,
    looking,
    moving,
    opening,
    predicting,
    teaching,
    tuning,
)
from tdlab.tui.desk import Desk
from tdlab.tui.draft import BRUSHES
from tdlab.tui.view import Page

Action = Callable[[Desk], None]
MAIN: tuple[Page, ...] = ("simulator",)
LAB: tuple[Page, ...] = (*MAIN, "inspector", "targets", "forward")
COMPARE: tuple[Page, ...] = ("compare",)
EDITOR: tuple[Page, ...] = ("editor",)
ANYWHERE: tuple[Page, ...] = (*LAB, *COMPARE, *EDITOR, "code", "help")


@dataclass(frozen=True)
class Key:
    """One line of the help: a key or a few, each with its action."""

    actions: dict[str, Action]
    meaning: str
    pages: tuple[Page, ...] = LAB
    label: str = ""
    variants: tuple[str, ...] = ()  # tells the keys apart in the palette
    when: Callable[[Desk], object] = lambda desk: True
    discreet: bool = False  # it leaves masked updates masked
    # Most keys wait for the lab to catch up. One that tunes cuts a replay short, to start another.
    turn: Literal["waits", "replays", "at once"] = "waits"

    @property
    def name(self) -> str:
        return self.label or " ".join(self.actions)


def _down_up(keys: str, option: Option, meaning: str) -> Key:
    def nudge(desk: Desk, up: bool) -> None:
        if desk.study and desk.study.title:
            raise InputError("A figure keeps the book's settings. Press esc to tune the simulator.")
        tuning.nudge(desk, option, up)
        comparing.follow_lab(desk)

    actions: dict[str, Action] = {key: partial(nudge, up=key.isupper()) for key in keys}
    return Key(actions, meaning, (*LAB, *COMPARE), variants=("down", "up"), turn="replays")


def _trusted(desk: Desk) -> bool:
    return desk.trusted


def _in_lesson(desk: Desk) -> bool:
    return desk.course is not None


def _teaching(desk: Desk) -> bool:
    return desk.room is not None


def _arrows(action: Callable[..., None]) -> dict[str, Action]:
    return {direction: partial(action, direction=direction) for direction in DIRECTIONS}


_SCROLLS = {"up": -1, "down": 1, "pageup": -20, "pagedown": 20, "space": 20, "home": -999, "end": 999}

KEYS: dict[str, list[Key]] = {
    "Lessons": [
        Key({"H": lessons.pick_lesson}, "Take the tour or a lesson", (*LAB, *COMPARE)),
        Key(
            {"enter": lessons.go_on},
            "Next page, or back to the script after experimenting",
            (*LAB, *COMPARE),
            when=_in_lesson,
        ),
        Key({"backspace": lessons.go_back}, "The page before", (*LAB, *COMPARE), when=_in_lesson),
    ],
    "Time": [
        Key({"space": moving.step}, "Step: one transition"),
        Key({"b": moving.back}, "Step back"),
        Key({"e": moving.finish_episode}, "Go to the end of the episode"),
        Key({"p": partial(moving.toggle, motion="playing")}, "Play or pause", turn="at once"),
        Key(
            {"-": partial(moving.change_speed, by=-1), "+": partial(moving.change_speed, by=1)},
            "Playing speed",
            variants=("slower", "faster"),
            turn="at once",
        ),
        Key({"f": partial(moving.toggle, motion="fast")}, "Fast-forward on or off", turn="at once"),
        Key({"j": moving.pick_destination}, "Jump to a step, an episode or the next event"),
        Key(
            {"r": moving.restart, "R": partial(moving.restart, new_seed=True)},
            "Restart",
            variants=("with the same seed", "with a new seed"),
        ),
    ],
    "Staging": [
        Key(_arrows(moving.drive), "Drive: choose the agent's move yourself", MAIN, "arrows"),
        Key({".": moving.pick_action}, "Drive with any action, from a list"),
        Key(
            {"h": predicting.toggle_predicting},
            "Hide each step's updates until you have predicted them",
            MAIN,
        ),
        Key(
            {"ctrl+z": moving.undo}, "Undo a restart, a branch, a jump, a stopped replay or a change of world"
        ),
    ],
    "Tuning": [
        _down_up("aA", ALPHA, "Step size α (alpha)"),
        _down_up("lL", LAMBDA, "Trace decay λ (lambda)"),
        _down_up("nN", N, "Rewards n of an n-step return"),
        _down_up("gG", GAMMA, "Discount γ (gamma)"),
        _down_up("xX", EPSILON, "Exploration ε (epsilon)"),
        Key({"s": tuning.settings_form}, "Settings: exact values, seed, first or every visit, kind of trace"),
        Key({"k": tuning.toggle_from_now}, "Keep what is learned: changes apply from now on, or replay"),
    ],
    "Setting up": [
        Key({"m": choosing.pick_method}, "Pick a panel's method"),
        Key({"M": choosing.add_panel}, "Add a panel"),
        Key({"D": choosing.remove_panel}, "Remove the focused panel, or the last"),
        Key({"w": choosing.pick_world}, "Pick a world"),
        Key({"W": choosing.world_options}, "Set this world's options"),
        Key({"o": choosing.pick_policy}, "Pick the policy"),
        Key({"u": choosing.use_greedy}, "Use a panel's greedy policy as the policy to evaluate"),
    ],
    "Looking": [
        Key(
            {str(panel + 1): partial(looking.focus, panel=panel) for panel in range(4)},
            "Focus a panel, so that tuning acts on it alone",
            label="1-4",
            turn="at once",
        ),
        Key({"0": partial(looking.focus, panel=None)}, "Focus all panels", turn="at once"),
        Key(
            {"tab": looking.focus_next, "shift+tab": partial(looking.focus_next, by=-1)},
            "Focus the next panel",
            label="tab",
            turn="at once",
        ),
        Key(
            {"v": looking.next_layer},
            "Next layer: estimates, greedy route, errors, visits",
            MAIN,
            discreet=True,
        ),
        Key({"t": looking.toggle_truth}, "Hide or show the truth", turn="at once", discreet=True),
        Key({"d": looking.toggle_dark}, "Dark or light", ANYWHERE, turn="at once", discreet=True),
    ],
    "Looking inside": [
        Key(
            {"i": partial(inspecting.show, page="inspector")},
            "Inspect a state: its history and latest updates",
        ),
        Key({"T": partial(inspecting.show, page="targets")}, "Targets from a state: their bias and variance"),
        Key({"F": partial(inspecting.show, page="forward")}, "Forward and backward views of this episode"),
        Key(_arrows(inspecting.move_selection), "Choose the state", ("inspector", "targets"), "arrows"),
        Key(
            _arrows(inspecting.move_time),
            "Choose the time; up and down go ten at once",
            ("forward",),
            "arrows",
        ),
        Key(
            {"[": partial(inspecting.move_cursor, by=-1), "]": partial(inspecting.move_cursor, by=1)},
            "Choose an update",
            ("inspector",),
            variants=("the one above", "the one below"),
        ),
        Key({"enter": inspecting.go_to_update}, "Go to the step that made the chosen update", ("inspector",)),
    ],
    "Files": [
        Key(
            {"ctrl+o": opening.pick_file},
            "Open a map, a world file, a saved lab or recorded episodes",
            when=_trusted,
        ),
        Key({"K": keeping.pick_kept}, "Open work that was left unsaved, and kept", when=_trusted),
        Key({"ctrl+s": keeping.save}, "Save this lab", when=_trusted),
        Key({"ctrl+e": keeping.pick_export}, "Export the estimates or every update as CSV", when=_trusted),
        Key({"C": keeping.show_command}, "Show the command line that opens this setup", when=_trusted),
    ],
    "Many runs": [
        Key({"c": comparing.compare}, "Compare over many runs, or go back", (*LAB, *COMPARE)),
        Key({"S": comparing.pick_sweep}, "Sweep a parameter", (*LAB, *COMPARE)),
        Key({"B": comparing.pick_figure}, "Compute a figure from the textbook", (*LAB, *COMPARE)),
        Key({"v": comparing.next_chart}, "Next chart", COMPARE),
        Key({"s": comparing.experiment_form}, "Settings: runs, episodes, state, sweep", COMPARE),
        Key(
            _arrows(comparing.move_state), "Choose the state whose bias and variance show", COMPARE, "arrows"
        ),
        Key({"z": comparing.toggle_log}, "Log scale on or off", COMPARE),
        Key({"u": comparing.use_best}, "Use the best setting in the simulator", COMPARE),
    ],
    "Editing a map": [
        Key({"E": editing.open_editor}, "Edit this map, or go back", (*LAB, *EDITOR)),
        Key(_arrows(editing.move), "Move the cursor", EDITOR, "arrows"),
        Key(
            {key: partial(editing.paint, brush=key) for key in BRUSHES},
            "Paint",
            EDITOR,
            variants=tuple(BRUSHES.values()),
        ),
        Key({"$": editing.paint_reward}, "Paint an end with any reward", EDITOR),
        Key(
            {key: partial(editing.paint, brush=key) for key in ARROWS},
            "Add or remove the policy's arrow",
            EDITOR,
            variants=tuple(DIRECTIONS),
        ),
        Key({"space": editing.paint}, "Paint the same again; the mouse paints too", EDITOR),
        Key(
            {
                "[": partial(editing.resize, columns=-1),
                "]": partial(editing.resize, columns=1),
                "{": partial(editing.resize, rows=-1),
                "}": partial(editing.resize, rows=1),
            },
            "Resize",
            EDITOR,
            variants=("narrower", "wider", "shorter", "taller"),
        ),
        Key({"s": editing.settings_form}, "Settings: size, step reward, slip, γ", EDITOR),
        Key({"o": editing.pick_policy}, "Pick the policy", EDITOR),
        Key({"ctrl+z": editing.undo}, "Undo an edit", EDITOR),
        Key({"ctrl+s": editing.save}, "Save as a world file", EDITOR, when=_trusted),
        Key({"enter": editing.use}, "Learn in this map", EDITOR),
    ],
    "Class": [
        Key(
            {"J": teaching.toggle_code},
            "Show the join code, large",
            (*LAB, *COMPARE, "code"),
            when=_teaching,
            discreet=True,
        ),
        Key(
            {"Q": teaching.ask_class},
            "Ask the class for the next value; space reveals it",
            when=_teaching,
            discreet=True,
        ),
        Key(
            {"Y": teaching.call_back},
            "Call everyone back from their own copies",
            ANYWHERE,
            when=_teaching,
            discreet=True,
        ),
        Key({"y": teaching.rejoin}, "Follow the teacher again", ANYWHERE, when=lambda desk: desk.rejoin),
    ],
    "General": [
        Key({"?": looking.toggle_help}, "Help", ANYWHERE, turn="at once", discreet=True),
        Key(
            {key: partial(looking.scroll, by=by) for key, by in _SCROLLS.items()},
            "Scroll the help",
            ("help",),
            "up down",
            turn="at once",
        ),
        Key({"ctrl+p": lambda desk: desk.dialogs.palette()}, "Find any command by name", ANYWHERE),
        Key({"escape": looking.escape}, "Stop what is running, or go back", ANYWHERE, "esc", turn="at once"),
        Key(dict.fromkeys(("q", "ctrl+c", "ctrl+q"), keeping.quit_), "Quit", ANYWHERE, turn="at once"),
    ],
}

# What the bottom line offers, as `key word`. Those at the end give way, but for the last.
FOOTERS: dict[Page, str] = {
    "simulator": "space step, b back, e episode, p play, f fast, m method, w world, "
    "c compare, i inspect, o policy, s settings, v layer, t truth, r restart, q quit, ? help",
    "compare": "escape back, v next chart, S sweep, u use best, z log, s settings, B figures, ? help",
    "inspector": "escape back, arrows state, ] next update, enter go to it, tab panel, T targets, ? help",
    "targets": "escape back, arrows state, tab panel, n/N n, l/L λ, i inspect, space step, ? help",
    "forward": "escape back, arrows time, l/L λ, e next episode, tab panel, space step, ? help",
    "editor": (
        "enter use it, ctrl+s save, ctrl+z undo, s settings, escape back, ] wider, } taller, o policy, ? help"
    ),
    "code": "escape back, ? help",
    "help": "down scroll, space next page, escape close",
}


def keys_on(desk: Desk, page: Page, among: Iterable[Key] | None = None) -> Iterator[Key]:
    for key in (key for keys in KEYS.values() for key in keys) if among is None else among:
        if page in key.pages and key.when(desk):
            yield key


def footer_keys(desk: Desk) -> list[tuple[str, str, str]]:
    """Label, word and key."""
    page = desk.view.page
    footer = (
        "space reveal, 0-9 type a guess, b back, h stop hiding, ? help"
        if desk.masked and page != "help"
        else FOOTERS[page]
    )
    footer = footer if desk.trusted else footer.replace("ctrl+s save, ", "")
    if desk.course and page in (*LAB, *COMPARE) and not desk.masked:
        own = [hint for hint in footer.split(", ") if not hint.startswith(("enter", "escape"))]
        footer = ", ".join(["enter go on", "backspace page before", "H lessons", *own])
    if desk.rejoin:
        footer = f"y follow, {footer}"
    elif desk.room and page == "simulator":
        footer = footer.replace(
            "b back", "b back, Q ask, Y call back" if desk.room.exploring else "b back, Q ask"
        )
    hints = (hint.split(" ", 1) for hint in footer.split(", "))
    return [({"escape": "esc"}.get(key, key), word, key) for key, word in hints]


def key_sections(desk: Desk, page: Page) -> list[tuple[str, list[tuple[str, str]]]]:
    """The help's lines for a page, under their headings."""
    sections = [
        (f"Keys: {heading.lower()}", [(key.name, described(key)) for key in keys_on(desk, page, keys)])
        for heading, keys in KEYS.items()
    ]
    return [section for section in sections if section[1]]


def described(key: Key) -> str:
    return f"{key.meaning}: {', '.join(key.variants)}" if key.variants else key.meaning


def commands(desk: Desk) -> Iterator[tuple[str, str]]:
    """Title and key, for the palette."""
    for key in keys_on(desk, desk.view.page):
        if key.variants:
            yield from (
                (f"{key.meaning}: {what}", name) for what, name in zip(key.variants, key.actions, strict=True)
            )
        elif not key.label and "ctrl+p" not in key.actions:
            yield key.meaning, next(iter(key.actions))
