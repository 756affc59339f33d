"""The built-in worlds, methods, lessons and figures, as rows for their pickers and for the search."""

from tdlab.envs.catalogue import TOPICS as WORLD_TOPICS
from tdlab.envs.catalogue import WORLDS
from tdlab.methods import METHODS
from tdlab.tui.asking import Choice
lazy from tdlab.experiments.figures import FIGURES, topic_of
lazy from tdlab.lessons.script import TOPICS as LESSON_TOPICS
lazy from tdlab.lessons.script import titles as lesson_titles
lazy from tdlab.tui.keywords import FIGURE_KEYWORDS, LESSON_KEYWORDS, METHOD_KEYWORDS, WORLD_KEYWORDS


def world_choices() -> list[Choice]:
    return [
        Choice(
            name, name, WORLDS[name].summary, topic=topic, name=name, keywords=WORLD_KEYWORDS.get(name, "")
        )
        for topic, names in WORLD_TOPICS.items()
        for name in names
    ]


def method_choices() -> list[Choice]:
    return [
        Choice(
            name,
            method.title,
            method.summary,
            topic=method.topic,
            name=name,
            keywords=METHOD_KEYWORDS.get(name, ""),
        )
        for name, method in METHODS.items()
    ]


def lesson_choices() -> list[Choice]:
    titles = lesson_titles()
    return [
        Choice(
            name, titles[name], f"({name})", topic=topic, name=name, keywords=LESSON_KEYWORDS.get(name, "")
        )
        for topic, names in LESSON_TOPICS.items()
        for name in names
    ]


def figure_choices() -> list[Choice]:
    """Return the experiments that are not in the book, which a long list would hide, and then the book's."""
    figures = sorted(FIGURES.items(), key=lambda item: bool(_figure_number(item[0])))
    return [
        Choice(
            name,
            f"{_figure_heading(name)}: {figure.title}",
            topic=topic_of(name),
            name=name,
            keywords=f"experiment {figure.world} {FIGURE_KEYWORDS.get(name, '')}",
        )
        for name, figure in figures
    ]


def _figure_number(name: str) -> str:
    """Return "6.2" for "figure-6.2", or "" for an experiment that is not in the book."""
    return name.partition("-")[2]


def _figure_heading(name: str) -> str:
    """Return "Figure 6.2" for "figure-6.2", or "FrozenLake experiment" for "frozenlake"."""
    if _figure_number(name):
        return name.replace("-", " ").capitalize()
    return f"{WORLDS[FIGURES[name].world].gymnasium_name} experiment"
