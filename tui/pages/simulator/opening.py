"""What stands under the maps before the first step: the task in words, and how to begin."""

import re
from enum import IntEnum, auto
from typing import NamedTuple

from tdlab.envs.rules import Rules, rules_of
from tdlab.lab.setup import Setup
from tdlab.learning.policies import OPTIMAL, UNIFORM, Policy
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, flow, length_of
from tdlab.tui.drawing.glyphs import clip, width_of, wrap
from tdlab.tui.pages.simulator.scene import Scene

MAX_TEXT_WIDTH = 116  # Longer lines are hard to read.
MIN_ROWS_FOR_INVITATION = 4  # With fewer rows under the heading, the keys are named in the heading.
HEADING_MARGINS = 8  # The columns of line and space around the question and the invitation.
KEY_STYLE = s.CHOSEN | s.BOLD
AGENT_OR_REWARD = re.compile(r"((?<!\S)@(?!\S)|(?<!\S)[+-][\d.]*\d(?:e[+-]\d+)?|(?<=costs )[\d.]*\d)")
SIGNAL_MEANINGS = {
    "G": "rewards that followed",
    "Gλ": "a blend of returns",
    "W×G": "the return, reweighted",
    "δ": "a step's surprise",
    "z": "recent visits, fading",
    "π": "each action's chance",
}

type Lines = list[list[Run]]


class Priority(IntEnum):
    """The parts of the opening, in the order in which they are given room."""

    RULES = auto()
    INVITATION = auto()
    PANELS = auto()
    AGENT = auto()
    SIGNALS = auto()
    GAP_BEFORE_INVITATION = auto()
    EQUATIONS = auto()


class Part(NamedTuple):
    priority: Priority
    lines: Lines


def draw_opening(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Fill the rows under the maps, the heading's included, with as much as fits about the task."""
    setup = scene.session.lab.now
    rules = rules_of(setup.world, setup.recording)
    question = (
        "What is the best way to act?" if setup.all_control else f"What is each {rules.state_noun} worth?"
    )
    body = canvas.rule(area, (question, s.BOLD)).inset(1)
    width = min(body.width, MAX_TEXT_WIDTH)

    invitation: Lines = []
    is_led = scene.guidance is not None or scene.audience  # A lesson or a teacher says what to do next.
    if not is_led and body.height >= MIN_ROWS_FOR_INVITATION:
        invitation = [_invitation(width)]
    elif not is_led:
        _draw_invitation_in_heading(canvas, area, question)
    rules_rows = max(1, body.height - len(invitation))
    parts = [
        Part(Priority.RULES, _rules_lines(rules, width, rules_rows)),
        Part(Priority.AGENT, _paragraph(_agent_sentence(setup, rules), width)),
        Part(Priority.PANELS, _paragraph(_panels_sentence(scene, setup, rules), width)),
        Part(Priority.SIGNALS, _signal_lines(scene, width)),
        Part(Priority.EQUATIONS, _equation_lines(scene)),
        Part(Priority.GAP_BEFORE_INVITATION, [[]] if invitation else []),
        Part(Priority.INVITATION, invitation),
    ]
    canvas.lines(body, _lines_that_fit(parts, body.height))


def _lines_that_fit(parts: list[Part], rows: int) -> Lines:
    """Give the rows to whole parts by priority, and return those parts' lines in their original order."""
    shown = set()
    for part in sorted(parts, key=lambda part: part.priority):
        if len(part.lines) <= rows:
            shown.add(part.priority)
            rows -= len(part.lines)
    return [line for part in parts if part.priority in shown for line in part.lines]


def _paragraph(text: str, width: int) -> Lines:
    return [[(line, s.TEXT)] for line in wrap(text, width)]


def _rules_lines(rules: Rules, width: int, rows: int) -> Lines:
    """Wrap the rules' sentences, or use their summary if the sentences need more than `rows` lines."""
    lines = wrap(rules.sentences, width)
    if len(lines) > rows:
        summaries = [f"The rules: {phrase}." for phrase in rules.phrases]
        fitting = (summary for summary in summaries if len(wrap(summary, width)) <= rows)
        lines = wrap(next(fitting, clip(rules.phrases[-1], width)), width)
    return [_highlighted(line) for line in lines]


def _highlighted(line: str) -> list[Run]:
    """Colour the agent's symbol and the rewards as the maps do."""
    runs: list[Run] = []
    for index, text in enumerate(AGENT_OR_REWARD.split(line)):
        is_match = index % 2 == 1
        if not is_match:
            runs.append((text, s.TEXT))
        elif text == "@":
            runs.append((text, s.on(s.AGENT) | s.BOLD))
        else:
            runs.append((text, s.REWARD | s.BOLD))
    return runs


def _agent_sentence(setup: Setup, rules: Rules) -> str:
    """Say what the agent wants, and how it chooses its actions."""
    if setup.recording:
        return "Its moves come from a recording." if setup.world.has_model else ""
    if setup.all_control:
        return "The agent wants the most reward in total, and must find out how to get it."
    if setup.behaviour:
        return f"The agent {_policy_phrase(setup.behaviour)}, but the values are for another policy, π."
    if setup.world.action_counts.max() == 1:
        return ""
    if rules.has_aim and setup.policy.name == OPTIMAL.name:
        lapses = ", but sometimes moves at random" if setup.policy.epsilon else ", and knows the best way"
        return f"The agent heads for the most reward{lapses}."
    return f"The agent {_policy_phrase(setup.policy)}."


def _policy_phrase(policy: Policy) -> str:
    """Return a verb phrase for following a policy."""
    if policy.name == UNIFORM.name:
        return "acts at random"
    adverb = "mostly " if policy.epsilon else ""
    return f'{adverb}follows the policy "{policy.name}"'


def _panels_sentence(scene: Scene, setup: Setup, rules: Rules) -> str:
    """Say what the methods are trying to learn."""
    subject = "The method" if len(scene.panels) == 1 else "Each method"
    if setup.all_control:
        return f"{subject} learns which action is best in each {rules.state_noun}."
    if setup.any_control:
        return "Some methods estimate this policy's values, and others seek the best policy."
    if setup.gamma < 1:
        return f"{subject} estimates each {rules.state_noun}'s value V: the discounted reward to come."
    return f"{subject} estimates the total reward to come from each {rules.state_noun}: its value V."


def _signal_lines(scene: Scene, width: int) -> Lines:
    """Say in a few words what each symbol over the panels' upper maps stands for."""
    if scene.session.lab.setup.all_control or scene.display.maps == "estimates":
        return []
    symbols = dict.fromkeys(panel.signal.symbol for panel in scene.panels)
    items = [
        [(symbol, s.BOLD), (f": {SIGNAL_MEANINGS[symbol]}", s.DIM)]
        for symbol in symbols
        if symbol in SIGNAL_MEANINGS
    ]
    return flow(items, width) if items else []


def _equation_lines(scene: Scene) -> Lines:
    """Return a blank line, and then each method's update rule."""
    names = [panel.name for panel in scene.panels]
    name_width = max(map(width_of, names)) + 2
    lines: Lines = [[]]
    for name, panel in zip(names, scene.panels, strict=True):
        lines.append([(name.ljust(name_width), s.BOLD), (panel.explanation.rule, s.DIM)])
    return lines


def _invitation(width: int) -> list[Run]:
    """Say which keys begin, in the most words that fit. Return nothing if even the fewest do not."""
    step: list[Run] = [("Press ", s.TEXT), ("space", KEY_STYLE), (" to take a step", s.TEXT)]
    tour_key: list[Run] = [(", or ", s.TEXT), ("H", KEY_STYLE)]
    versions = (
        [*step, *tour_key, (" for a one-minute tour.", s.TEXT)],
        [*step, *tour_key, (" for a tour.", s.TEXT)],
        [*step, (".", s.TEXT)],
    )
    return next((runs for runs in versions if length_of(runs) <= width), [])


def _draw_invitation_in_heading(canvas: Canvas, area: Rect, question: str) -> None:
    invitation = _invitation(area.width - width_of(question) - HEADING_MARGINS)
    if invitation and area.height > 0:
        runs = [(" ", s.TEXT), *invitation, (" ", s.TEXT)]
        canvas.spans(area.right - length_of(runs) - 1, area.y, runs)
