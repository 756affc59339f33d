"""The table of the keys that pages share. `bindings` looks up which of them work just now."""

from functools import partial
from typing import NamedTuple

from tdlab.tui.actions import (
    adding_page,
    jumping,
    lessons,
    looking,
    moving,
    opening,
    own_methods,
    panels,
    pictures,
    policies,
    polling,
    quitting,
    saving,
    settings,
    teaching,
    tuning,
    worlds,
)
from tdlab.tui.keys import Action, Key, Timing, at_once
from tdlab.tui.modes.lesson.mode import TakingLesson
from tdlab.tui.modes.poll import Polling
from tdlab.tui.modes.predicting import Predicting
from tdlab.tui.modes.slow_step import SlowStep
from tdlab.tui.pages import compare
from tdlab.tui.pages.classroom import JoinCode
from tdlab.tui.pages.editor import Editor, toggle_editor
from tdlab.tui.pages.forward import Forward
from tdlab.tui.pages.help import Help, toggle_help
from tdlab.tui.pages.inspector import Inspector
from tdlab.tui.pages.page import Page, Scope
from tdlab.tui.pages.polls import Polls
from tdlab.tui.pages.roster import Roster
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.pages.targets import Targets
from tdlab.tui.session import Session
from tdlab.tui.session.mode import Mode
lazy from tdlab.tui import search

PAGES: tuple[type[Page], ...] = (
    Simulator,
    Inspector,
    Targets,
    Forward,
    compare.Compare,
    Editor,
    JoinCode,
    Roster,
    Polls,
    Help,
)
MODES: tuple[type[Mode], ...] = (TakingLesson, Predicting, SlowStep, Polling)


class Section(NamedTuple):
    """Some shared keys, with the scope that a page needs for them to work."""

    heading: str
    scope: Scope
    keys: list[Key]


def _tuning_keys(letter: str, parameter_name: str, meaning: str, keywords: str) -> Key:
    """Return a row in which a small letter lowers a parameter, and its capital raises it."""
    option = tuning.TUNED_BY_KEY[parameter_name]
    actions: dict[str, Action] = {
        letter: partial(tuning.press_tuning_key, option=option, up=False),
        letter.upper(): partial(tuning.press_tuning_key, option=option, up=True),
    }
    return Key(
        actions,
        meaning,
        option.symbol,
        variants=("down", "up"),
        keywords=keywords,
        timing=Timing.RESTARTS_REPLAY,
    )


def open_search(session: Session) -> None:
    """Open the search, which is imported only now, since it is made from this table."""
    search.open_search(session)


def _is_trusted(session: Session) -> bool:
    return session.trusted


def _is_teaching(session: Session) -> bool:
    return session.classroom is not None


def _has_teacher(session: Session) -> bool:
    return bool(session.guest and session.guest.follow)


def _toggle(page: type[Page]) -> Action:
    """Return an action that opens this kind of page, or closes it if it is on the screen."""
    return lambda session: session.pages.toggle(page)


SHARED = [
    Section(
        "Main keys",
        "settings",
        [
            Key({"w": worlds.pick_world}, "Pick a world", "world", keywords="open change environment map"),
            Key(
                {"m": panels.pick_method},
                "Pick a panel's method",
                "method",
                keywords="change switch algorithm",
            ),
            Key(
                {"i": _toggle(Inspector)},
                "Why a state has its value: inspect its updates",
                "why",
                keywords="why inspector explain value",
            ),
            Key(
                {"ctrl+z": moving.undo},
                "Undo any change of setup, a restart or a jump",
                keywords="revert mistake",
            ),
            Key(
                {"H": lessons.pick_lesson},
                "Take the tour or a lesson",
                "lessons",
                keywords="tutorial course learn",
            ),
        ],
    ),
    Section(
        "Time",
        "lab",
        [
            Key({"space": moving.step}, "Step: one transition", "step", keywords="next move forward"),
            Key({"b": moving.back}, "Step back", "back", keywords="previous rewind"),
            Key({"e": moving.finish_episode}, "Go to the end of the episode", "episode"),
            at_once(
                {"p": partial(moving.toggle_playback, state="playing")},
                "Play or pause",
                "play",
                keywords="run start stop animate",
            ),
            at_once(
                {"-": partial(moving.change_speed, by=-1), "+": partial(moving.change_speed, by=1)},
                "Playing speed",
                "speed",
                variants=("slower", "faster"),
            ),
            at_once(
                {"f": partial(moving.toggle_playback, state="fast")},
                "Fast-forward on or off",
                "fast",
                keywords="quick skip",
            ),
            Key(
                {"!": own_methods.go_to_first_difference},
                "Go to the first step at which your own method parts from its twin",
                "first difference",
                is_available=own_methods.has_own,
            ),
            Key(
                {"j": jumping.pick_destination},
                "Jump to a step, an episode or the next event",
                keywords="go goto skip",
            ),
            Key(
                {"r": moving.restart, "R": partial(moving.restart, new_seed=True)},
                "Restart",
                variants=("with the same seed", "with a new seed"),
                keywords="reset again random",
            ),
            Key({".": moving.pick_action}, "Drive with any action, from a list"),
        ],
    ),
    Section(
        "Tuning",
        "settings",
        [
            _tuning_keys("a", "alpha", "Step size α (alpha)", keywords="learning rate"),
            _tuning_keys("l", "lambda", "Trace decay λ (lambda)", keywords="eligibility"),
            _tuning_keys("n", "n", "Rewards n of an n-step return", keywords="steps lookahead"),
            _tuning_keys("g", "gamma", "Discount γ (gamma)", keywords="discount factor rate"),
            _tuning_keys("x", "epsilon", "Exploration ε (epsilon)", keywords="greedy random explore"),
        ],
    ),
    Section(
        "Setting up",
        "lab",
        [
            Key(
                {"s": settings.edit_settings},
                "Settings: each panel's α and other parameters, the seed, the kind of trace",
                "settings",
                keywords="options parameters preferences set alpha learning rate discount",
            ),
            Key({"k": tuning.toggle_from_now}, "Keep what is learned: changes apply from now on, or replay"),
            Key({"M": panels.add_panel}, "Add a panel", keywords="new method"),
            Key(
                {"D": panels.remove_panel},
                "Remove the focused panel, or the last",
                keywords="delete close method",
            ),
            Key({"W": worlds.world_options}, "Set this world's options"),
            Key({"o": policies.pick_policy}, "Pick the policy"),
            Key({"O": policies.pick_behaviour}, "Off-policy: pick another policy for the agent to follow"),
            Key(
                {"~": panels.pick_features},
                "Approximate: give a panel features, or a table again",
                keywords="function approximation",
            ),
            Key({"u": policies.use_greedy}, "Use a panel's greedy policy as the policy to evaluate"),
            Key({"E": toggle_editor}, "Edit this map", keywords="editor draw world"),
        ],
    ),
    Section(
        "Looking",
        "lab",
        [
            at_once(
                {str(panel + 1): partial(looking.focus, panel=panel) for panel in range(4)},
                "Focus a panel: its sums come first, and tuning acts on it alone",
                label="1-4",
            ),
            at_once({"0": partial(looking.focus, panel=None)}, "Focus all panels"),
            at_once(
                {"tab": looking.focus_next, "shift+tab": partial(looking.focus_next, by=-1)},
                "Focus the next panel",
                "panel",
                "tab",
            ),
            at_once(
                {"t": looking.toggle_truth},
                "Hide or show the truth",
                keeps_mode=True,
                keywords="true values answer",
            ),
            Key(
                {"T": _toggle(Targets)},
                "Targets from a state: their bias and variance",
                "targets",
                keywords="distribution spread",
            ),
            Key(
                {"F": _toggle(Forward)},
                "Forward and backward views of this episode",
                keywords="eligibility traces",
            ),
        ],
    ),
    Section(
        "Files",
        "lab",
        [
            Key(
                {"ctrl+o": opening.pick_file},
                "Open a map, a world file, a saved lab or recorded episodes",
                is_available=_is_trusted,
                keywords="load import",
            ),
            Key(
                {"K": opening.pick_kept},
                "Open work that was left unsaved, and kept",
                is_available=_is_trusted,
                keywords="recover autosave",
            ),
            Key({"ctrl+s": saving.save}, "Save this lab", is_available=_is_trusted, keeps_mode=True),
            Key(
                {"ctrl+e": saving.pick_export},
                "Export the estimates or every update as CSV",
                is_available=_is_trusted,
                keywords="download data spreadsheet",
            ),
            Key(
                {"C": saving.show_command},
                "Show the command line that opens this setup",
                keeps_mode=True,
                keywords="share",
            ),
        ],
    ),
    Section(
        "Lecturing",
        "settings",
        [
            Key(
                {"ctrl+n": adding_page.add_page},
                "Add this screen to a lesson file, as a new page",
                is_available=_is_trusted,
                keywords="slide scene lecture capture write",
            ),
        ],
    ),
    Section(
        "Experiments",
        "settings",
        [
            Key(
                {"c": compare.toggle_compare},
                "Compare over many runs, or go back",
                "compare",
                keywords="comparison experiment average learning curves variance",
            ),
            Key(
                {"S": compare.pick_sweep},
                "Sweep a parameter",
                "sweep",
                keywords="best learning rate alpha parameter study",
            ),
            Key(
                {"B": compare.pick_figure},
                "Run an experiment, or a figure from the textbook",
                "figures",
                keywords="figures experiments book",
            ),
        ],
    ),
    Section(
        "Class",
        "general",
        [
            at_once(
                {"J": _toggle(JoinCode)},
                "Show the join code, large",
                is_available=_is_teaching,
                keeps_mode=True,
            ),
            Key(
                {"Q": polling.ask},
                "Ask the class for the next value, or the lesson's question; space reveals it",
                "ask",
                is_available=lambda session: (
                    session.classroom and (session.page.SCOPE == "lab" or session.modes.guess)
                ),
                keeps_mode=True,
            ),
            Key(
                {"#": polling.pick_question},
                "Ask the class to choose: which state changes, which method ends lower, or your own",
                "vote",
                is_available=lambda session: session.classroom and session.page.SCOPE == "lab",
                keeps_mode=True,
            ),
            at_once(
                {"U": _toggle(Polls)},
                "Look at earlier polls",
                "polls",
                is_available=_is_teaching,
                is_useful=lambda session: session.classroom.poll,
                keeps_mode=True,
            ),
            at_once(
                {"I": _toggle(Roster)},
                "See who is exploring what, and show a lab that is offered",
                "labs",
                is_available=_is_teaching,
                is_useful=lambda session: session.classroom.explorers,
                keeps_mode=True,
            ),
            at_once(
                {"backspace": teaching.end_visit},
                "Return from a student's lab to your own",
                is_available=lambda session: session.classroom and session.classroom.visit,
            ),
            at_once(
                {"Y": teaching.call_back},
                "Teacher: call everyone back from their own copies",
                "recall",
                is_available=_is_teaching,
                is_useful=lambda session: session.classroom.exploring,
                keeps_mode=True,
            ),
            at_once(
                {"^": teaching.toggle_offer},
                "Student: offer your lab for the teacher to show, or take that back",
                "offer",
                is_available=_has_teacher,
                keeps_mode=True,
            ),
            at_once(
                {"y": teaching.follow},
                "Student: follow the teacher again; your lab is kept",
                "follow",
                is_available=_has_teacher,
                keeps_mode=True,
            ),
        ],
    ),
    Section(
        "General",
        "general",
        [
            at_once({"?": toggle_help}, "Help", "help", keeps_mode=True, keywords="keys shortcuts manual"),
            Key(
                {"ctrl+g": pictures.save_picture},
                "Save a picture of this screen, or a GIF of the next steps",
                is_available=_is_trusted,
                keeps_mode=True,
                keywords="screenshot image png svg slide",
            ),
            at_once(
                {"d": looking.toggle_dark}, "Dark or light", keeps_mode=True, keywords="theme colours colors"
            ),
            at_once(
                {"ctrl+l": lambda session: session.dialogs.repaint()},
                "Draw the whole screen again",
                keeps_mode=True,
                keywords="redraw refresh",
            ),
            Key(
                dict.fromkeys(("/", "ctrl+p"), open_search),
                "Search for a command, a world, a method, a lesson or a figure",
                "find",
                keeps_mode=True,
            ),
            at_once(
                {"escape": lambda session: session.page.escape()},
                "Stop what is running, or go back",
                "back",
                "esc",
                keywords="cancel close",
            ),
            at_once(
                dict.fromkeys(("q", "ctrl+c", "ctrl+q"), quitting.quit_app),
                "Quit",
                "quit",
                keeps_mode=True,
                keywords="exit leave close",
            ),
        ],
    ),
]
