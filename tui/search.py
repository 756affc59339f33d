"""The search, which finds any command, world, method, lesson or figure, and carries out the chosen one."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from tdlab.tui import catalogue, dispatch, keymap
from tdlab.tui.actions.lessons import open_lesson
from tdlab.tui.actions.panels import use_method
from tdlab.tui.actions.worlds import open_world
from tdlab.tui.asking import Choice
from tdlab.tui.bindings import Binding, find_key
from tdlab.tui.keys import Key
from tdlab.tui.pages.compare import open_figure
from tdlab.tui.session import Session

TITLE = "Search commands, worlds, methods, lessons and figures"
# Before anything is typed, the list has the shared commands with these keys, and then the tour.
STARTING_KEYS = ("w", "m", "s", "i", "c", "B", "H", "p", "?", "q")
STARTING_LESSON = "tour"


class Result(NamedTuple):
    """A row of the search, with what choosing it does."""

    choice: Choice
    carry_out: Callable[[], object]


class Category(NamedTuple):
    """A kind of thing, other than a command, that the search finds."""

    kind: str
    keywords: str  # These find every thing of this kind.
    list_choices: Callable[[], list[Choice]]
    open_by_name: Callable[[Session, str], None]


# Among equally good matches, the earlier category comes first.
CATEGORIES = (
    Category("world", "open environment", catalogue.world_choices, open_world),
    Category("method", "switch panel use algorithm", catalogue.method_choices, use_method),
    Category("lesson", "open tutorial", catalogue.lesson_choices, open_lesson),
    Category("figure", "open textbook", catalogue.figure_choices, open_figure),
)


def open_search(session: Session) -> None:
    results = [*_command_results(session), *_catalogue_results(session)]
    choices = [result.choice._replace(value=str(index)) for index, result in enumerate(results)]
    session.dialogs.pick(TITLE, choices, lambda index: results[int(index)].carry_out())


def _catalogue_results(session: Session) -> Iterator[Result]:
    for category in CATEGORIES:
        for choice in category.list_choices():
            row = choice._replace(
                kind=category.kind,
                topic="",
                keywords=f"{choice.keywords}, {category.keywords}",
                is_listed_at_first=choice.name == STARTING_LESSON,
            )
            yield Result(row, partial(_open_from_simulator, session, category, choice.name))


def _open_from_simulator(session: Session, category: Category, name: str) -> None:
    session.pages.return_to_first()
    dispatch.act(session, partial(category.open_by_name, session, name))


def _command_results(session: Session) -> list[Result]:
    """Return a result for each command of the modes, the open pages and the shared keys."""
    owners = [*session.modes, *reversed(list(session.pages))]
    bindings = [Binding(key, owner) for owner in owners for key in owner.KEYS]
    bindings += [Binding(key, session) for section in keymap.SHARED for key in section.keys]

    results = []
    for binding in bindings:
        key = binding.key
        if not key.is_available(session) or keymap.open_search in key.actions.values():
            continue
        for key_name, title in _commands_of(key):
            choice = Choice(
                key_name,
                title,
                name=key.hint,
                keywords=key.keywords,
                kind="command",
                key=key_name,
                is_listed_at_first=binding.owner is session and key_name in STARTING_KEYS,
            )
            results.append(Result(choice, partial(_run_command, session, binding, key_name)))
    return sorted(results, key=_place_in_starting_list)


def _commands_of(key: Key) -> list[tuple[str, str]]:
    """Return the key's name and the title of each different thing that a row of the key table does."""
    if key.variants:
        titles = [f"{key.meaning}: {variant}" for variant in key.variants]
        return list(zip(key.actions, titles, strict=True))
    first_name_of_action: dict[object, str] = {}
    for name, action in key.actions.items():
        first_name_of_action.setdefault(action, name)
    return [(name, key.meaning) for name in first_name_of_action.values()]


def _place_in_starting_list(result: Result) -> int:
    choice = result.choice
    return STARTING_KEYS.index(choice.key) if choice.is_listed_at_first else len(STARTING_KEYS)


def _run_command(session: Session, binding: Binding, key_name: str) -> None:
    """Go back through the open pages to the first one on which the command works, and carry it out there."""
    while not session.pages.shows_first and not _works_here(session, binding):
        session.pages.close_top()
    dispatch.run_binding(session, binding, key_name)


def _works_here(session: Session, binding: Binding) -> bool:
    """Return whether the top page has this command, and has given none of its keys another meaning."""
    return all(find_key(session, name) == binding for name in binding.key.actions)
