"""The top line: the world and its rules, any unusual settings, how far the lab has run, and the help key."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from tdlab.envs.rules import rules_of
from tdlab.lab.setup import Setup
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Parameter, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import clip
from tdlab.tui.drawing.numbers import setting
from tdlab.tui.pages.parameters import TUNABLE
from tdlab.tui.session import Session
from tdlab.tui.wording import policy_words
from tdlab.words import plural

BAR = s.on(s.BAR)
STATUS = s.CHOSEN | s.BOLD
MAX_NAME_WIDTH = 24
MARGIN = 1
GAP = 2


class Item(NamedTuple):
    """A piece of the header. A click on it presses `key`, or asks for a new value of `parameter`."""

    runs: tuple[Run, ...]
    key: str = ""
    parameter: Parameter | None = None


HELP = Item((("?", s.KEY), (" help", s.DIM)), "?")
PREDICTING = Item((("predicting", STATUS),), "h")
FROM_NOW = Item((("from now on", STATUS),), "k")
FIRST_DIFFERENCE = Item((("!", s.KEY), (" first difference", s.DIM)), "!")


class Settings(NamedTuple):
    """All that the left of the header may show. It seldom changes, so it is drawn once and then copied."""

    world_name: str
    rules: tuple[str, ...]  # These are ever shorter phrases for the world's rules.
    policy: str  # This is empty if the policy is the world's usual one, or plays no part.
    behaviour: str
    gamma: float
    is_tunable: bool
    seed: int
    recorded_steps: int
    statuses: tuple[Item, ...]


@dataclass(frozen=True)
class Contents:
    """Which of the optional pieces the header shows."""

    rules: str  # A phrase for the world's rules, or "" to leave them out.
    source: bool = True  # A seed that was chosen, or the length of the recording.
    policy_in_words: bool = True  # Otherwise the policies are labelled π and b.
    policy: bool = True
    episode_label: str = "episode "  # This is "" if the episode is left out.
    discount: bool = True
    statuses: bool = True
    name: bool = True


def draw_header(canvas: Canvas, area: Rect, session: Session, audience: bool) -> Rect:
    """Draw the fullest header that fits, and return the part of it that a notice may cover."""
    if heading := session.page.heading:
        return _draw_heading(canvas, area, heading, audience)
    progress = []
    if session.page.SHOWS_PROGRESS:
        progress.append(Item((("step ", s.DIM), (f"{session.lab.steps:,}", s.BOLD))))
    if activity := _activity(session):
        progress.append(Item(((activity, s.BOLD),), "p"))
    if not audience:
        progress.append(HELP)

    progress_x = max(0, area.right - MARGIN + GAP - _width_of(progress))
    episode = f"{session.lead.episode:,}"
    settings = _settings(session, audience)
    row, episode_label = _settings_row(settings, area.width, progress_x - MARGIN, len(episode))
    canvas.paste_canvas(area.y, row)
    if episode_label and session.page.SHOWS_PROGRESS:
        progress.insert(0, Item(((episode_label, s.DIM), (episode, s.BOLD))))
        progress_x -= _width_of(progress[:1])
    _draw_items(canvas, progress_x, area.y, progress)
    return area._replace(width=max(0, progress_x - MARGIN))


def _draw_heading(canvas: Canvas, area: Rect, heading: str, audience: bool) -> Rect:
    """Draw the header of a page that is not about the lab, and return the part that a notice may cover."""
    items = [] if audience else [HELP]
    help_x = max(0, area.right - MARGIN + GAP - _width_of(items))
    canvas.fill(area, style=BAR)
    canvas.write(area.x + MARGIN, area.y, heading, s.BOLD | BAR, help_x - GAP)
    _draw_items(canvas, help_x, area.y, items)
    return area._replace(width=min(help_x, area.width))


def _settings(session: Session, audience: bool) -> Settings:
    """Return what there is to say about the settings of the page on the screen."""
    page = session.page
    setup = page.setup
    policy, behaviour = _unusual_policies(setup)
    return Settings(
        world_name=setup.world.name,
        rules=tuple(rules_of(setup.world, setup.recording).phrases),
        policy=policy,
        behaviour=behaviour,
        gamma=setup.gamma,
        is_tunable=page.is_tunable and not audience,
        seed=setup.seed,
        recorded_steps=len(setup.recording) if setup.recording else 0,
        statuses=_statuses(session, audience),
    )


def _unusual_policies(setup: Setup) -> tuple[str, str]:
    """Return the evaluated policy and the behaviour policy in words, each "" if it needs no mention."""
    if setup.behaviour and not setup.all_control:
        return policy_words(setup.policy), policy_words(setup.behaviour)
    world = setup.world
    if setup.all_control or str(setup.policy) == world.description.policy:
        return "", ""
    is_only_a_recording = setup.recording and not world.has_model
    if is_only_a_recording or world.action_counts.max() <= 1:
        return "", ""
    return policy_words(setup.policy), ""


def _statuses(session: Session, audience: bool) -> tuple[Item, ...]:
    """Return a reminder of each thing that changes what keys do. A click on one turns it off."""
    options = session.options
    items = []
    if options.hides_updates:
        items.append(PREDICTING)
    if options.from_now:
        items.append(FROM_NOW)
    if audience or not session.page.is_tunable:
        return tuple(items)
    if options.focus is not None:
        items.append(Item(((f"tuning panel {options.focus + 1}", STATUS),), "0"))
    if session.pages.shows_first and session.lab.setup.has_own_panel:
        items.append(FIRST_DIFFERENCE)
    return tuple(items)


@lru_cache(maxsize=16)
def _settings_row(settings: Settings, width: int, room: int, episode_width: int) -> tuple[Canvas, str]:
    """Return a row with the settings that fit in `room` columns, and the episode's label that fits too."""
    for contents in _ever_shorter_contents(settings.rules):
        items = _setting_items(settings, contents)
        needed_width = _width_of(items)
        if contents.episode_label:
            needed_width += len(contents.episode_label) + episode_width + GAP
        if needed_width <= room:
            break
    row = Canvas(width, 1)
    row.fill(row.area, style=BAR)
    _draw_items(row, MARGIN, 0, items)
    return row, contents.episode_label


def _ever_shorter_contents(rules: tuple[str, ...]) -> list[Contents]:
    """Return what the header may show, leaving out or shortening one more thing each time."""
    fullest_phrase, *shorter_phrases = rules
    changes: list[dict[str, Any]] = [{"source": False}, {"policy_in_words": False}]
    changes.append({"episode_label": "ep "})
    changes += [{"rules": phrase} for phrase in shorter_phrases]
    changes += [{"episode_label": ""}, {"rules": ""}, {"policy": False}]
    changes += [{"discount": False}, {"statuses": False}, {"name": False}]

    choices = [Contents(fullest_phrase)]
    for change in changes:
        choices.append(replace(choices[-1], **change))
    return choices


def _setting_items(settings: Settings, contents: Contents) -> list[Item]:
    """Return the pieces on the left: the world, its rules, and the settings that apply to every method."""
    items = []
    if contents.name:
        items.append(Item(((clip(settings.world_name, MAX_NAME_WIDTH), s.BOLD),), "w"))
    if contents.rules:
        items.append(Item(((contents.rules, s.TEXT),)))
    if contents.policy and settings.policy:
        label = "policy " if contents.policy_in_words else "π "
        items.append(Item(((label, s.DIM), (settings.policy, s.TEXT)), "o"))
    if contents.policy and settings.behaviour:
        label = "behaviour " if contents.policy_in_words else "b "
        items.append(Item(((label, s.DIM), (settings.behaviour, s.TEXT)), "O"))
    if contents.discount:
        items.append(_discount_item(settings))
    if contents.source and settings.recorded_steps:
        items.append(Item(((plural(settings.recorded_steps, "recorded step"), s.DIM),), "j"))
    elif contents.source and settings.seed:
        items.append(Item(((f"seed {settings.seed}", s.DIM),), "s"))
    if contents.statuses:
        items += settings.statuses
    return items


def _discount_item(settings: Settings) -> Item:
    text = f"γ={setting(settings.gamma)}"
    if settings.is_tunable:
        return Item(((text, TUNABLE),), parameter=Parameter("gamma", None))
    return Item(((text, s.TEXT),))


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


def _width_of(items: list[Item]) -> int:
    """Return the columns that the items take side by side, with a gap after each."""
    return length_of([run for item in items for run in item.runs]) + GAP * len(items)


def _draw_items(canvas: Canvas, x: int, y: int, items: list[Item]) -> None:
    for item in items:
        end = canvas.spans(x, y, [(text, style | BAR) for text, style in item.runs])
        if item.key or item.parameter:
            area = Rect(x, y, end - x, 1)
            canvas.click_targets.append(ClickTarget(area, item.key, parameter=item.parameter))
        x = end + GAP
