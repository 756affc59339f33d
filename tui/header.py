"""The top line: the world and its rules, the settings, and how far the lab has run."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from tdlab.envs.rules import rules_of
from tdlab.lab.setup import Setup
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.session import Session
from tdlab.tui.wording import policy_words
from tdlab.words import plural

BAR = s.on(s.BAR)
MAX_NAME_WIDTH = 24
MARGIN = 1
NARROW_GAP = 2
WIDE_GAP = 3


class Item(NamedTuple):
    """A piece of the header, with the key that a click on it presses."""

    runs: list[Run]
    key: str = ""


@dataclass(frozen=True)
class Contents:
    """Which of the optional pieces the header shows."""

    rules: str  # A phrase for the world's rules, or "" to leave them out.
    source: bool = True  # The seed, or the length of the recording.
    paused: bool = True
    policy_in_words: bool = True  # Otherwise the policies are labelled π and b.
    policy: bool = True
    episode: bool = True
    discount: bool = True
    modes: bool = True
    name: bool = True


def draw_header(canvas: Canvas, area: Rect, session: Session) -> None:
    """Draw the fullest header that fits, with the settings on the left and the progress on the right."""
    if heading := session.page.heading:
        canvas.fill(area, style=BAR)
        canvas.write(area.x + MARGIN, area.y, heading, s.BOLD | BAR)
        return
    setup = session.page.setup
    activity = _activity(session)
    phrases = tuple(rules_of(setup.world, setup.recording).phrases)
    has_usual_policy = str(setup.policy) == setup.world.description.policy and not setup.behaviour
    for contents in _ever_shorter_contents(phrases, has_usual_policy):
        left = _settings(session, setup, contents)
        right = _progress(session, activity, contents)
        spare_width = area.width - _width_of([*left, *right], NARROW_GAP) - 2 * MARGIN
        if spare_width >= 0:
            break

    canvas.fill(area, style=BAR)
    gap_count = len(left) + len(right) - 1
    has_room = spare_width >= gap_count * (WIDE_GAP - NARROW_GAP)
    _draw_items(canvas, area.x + MARGIN, area.y, left, WIDE_GAP if has_room else NARROW_GAP)
    right_x = max(0, area.right - MARGIN - _width_of(right, NARROW_GAP))
    _draw_items(canvas, right_x, area.y, right, NARROW_GAP)


@lru_cache(maxsize=8)
def _ever_shorter_contents(phrases: tuple[str, ...], has_usual_policy: bool) -> list[Contents]:
    """Return what the header may show, leaving out or shortening one more thing each time.

    The rules outlast the world's usual policy. A policy that the user chose, or a pair of policies for
    off-policy learning, outlasts all but the shortest phrase for the rules.
    """
    fullest_phrase, *shorter_phrases = phrases
    changes: list[dict[str, Any]] = [{"source": False}, {"paused": False}, {"policy_in_words": False}]
    if has_usual_policy:
        changes.append({"policy": False})
    changes += [{"rules": phrase} for phrase in shorter_phrases]
    changes += [{"episode": False}, {"policy": False}, {"rules": ""}]
    changes += [{"discount": False}, {"modes": False}, {"name": False}]

    choices = [Contents(fullest_phrase)]
    for change in changes:
        choices.append(replace(choices[-1], **change))
    return choices


def _settings(session: Session, setup: Setup, contents: Contents) -> list[Item]:
    """Return the pieces on the left: the world, its rules, and the settings that apply to every method."""
    items = []
    if contents.name:
        items.append(Item([(clip(setup.world.name, MAX_NAME_WIDTH), s.BOLD)], "w"))
    if contents.rules:
        items.append(Item([(contents.rules, s.TEXT)]))
    if contents.policy:
        items += _policies(setup, contents.policy_in_words)
    if contents.discount:
        items.append(Item([("γ=", s.DIM), (setting(setup.gamma), s.TEXT)], "s"))
    if contents.source and setup.recording:
        items.append(Item([(plural(len(setup.recording), "recorded step"), s.DIM)], "j"))
    elif contents.source:
        items.append(Item([(f"seed {setup.seed}", s.DIM)], "s"))
    if contents.modes and session.options.hides_updates:
        items.append(Item([("predicting", s.CHOSEN | s.BOLD)], "h"))
    if contents.modes and session.options.from_now:
        items.append(Item([("from now on", s.CHOSEN | s.BOLD)], "k"))
    return items


def _policies(setup: Setup, in_words: bool) -> list[Item]:
    """Return the policy that is evaluated and any behaviour policy, or nothing if they play no part."""
    is_only_a_recording = setup.recording and not setup.world.has_model and not setup.behaviour
    has_no_choice = setup.world.action_counts.max() <= 1
    if setup.all_control or is_only_a_recording or has_no_choice:
        return []
    label = "policy " if in_words else "π "
    items = [Item([(label, s.DIM), (policy_words(setup.policy), s.TEXT)], "o")]
    if setup.behaviour:
        label = "behaviour " if in_words else "b "
        items.append(Item([(label, s.DIM), (policy_words(setup.behaviour), s.TEXT)], "O"))
    return items


def _progress(session: Session, activity: str, contents: Contents) -> list[Item]:
    """Return the pieces on the right: the episode, the step, and what the app is doing."""
    items = []
    if contents.episode:
        items.append(Item([("episode ", s.DIM), (f"{session.lead.episode:,}", s.BOLD)]))
    items.append(Item([("step ", s.DIM), (f"{session.lab.steps:,}", s.BOLD)]))
    if activity:
        items.append(Item([(activity, s.BOLD)], "p"))
    elif contents.paused:
        items.append(Item([("paused", s.DIM)], "p"))
    return items


def _activity(session: Session) -> str:
    """Say what the app is doing, or return "" if it is paused."""
    playback = session.playback
    lab = session.lab
    if playback.state == "fast":
        awaits_compiler = any(lab.engine.can_be_compiled(learner.algorithm) for learner in lab.learners)
        return "warming up" if awaits_compiler else "fast"
    if playback.state == "playing":
        return f"playing {playback.speed:,}/s"
    if job := session.jobs.current:
        progress = f" {job.latest:.0%}" if job.latest else "..."
        return job.kind.activity + progress
    if lab.busy:
        waiting_keys = session.jobs.waiting_keys
        queued = f", {plural(waiting_keys, 'key')} to go" if waiting_keys else ""
        return f"working {lab.progress:.0%}{queued}"
    return ""


def _width_of(items: list[Item], gap: int) -> int:
    """Return the columns that the items take side by side, with `gap` columns between them."""
    return length_of([run for item in items for run in item.runs]) + gap * (len(items) - 1)


def _draw_items(canvas: Canvas, x: int, y: int, items: list[Item], gap: int) -> None:
    for item in items:
        end = canvas.spans(x, y, [(text, style | BAR) for text, style in item.runs])
        if item.key:
            canvas.click_targets.append(ClickTarget(Rect(x, y, end - x, 1), item.key))
        x = end + gap
