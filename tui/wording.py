"""Moves, methods and routes in words."""

from tdlab.envs.world import World
from tdlab.explain.explanation import ARROWS, Explanation
from tdlab.lab.greedy import Route
from tdlab.learning.policies import Policy
from tdlab.methods import Spec
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run, length_of
from tdlab.tui.drawing.numbers import setting
from tdlab.words import plural


def settings_of(spec: Spec, every: bool = True) -> list[str]:
    """Such as `α=.1`. Unless `every`, an ε that is the usual one is left out."""
    words = []
    for option, value in zip(spec.method.options, spec.values, strict=True):
        usual = value == option.default
        if option.symbol and (every or not usual or option.name != "epsilon"):
            words.append(f"{option.symbol}={setting(value)}")
        elif not usual and not option.symbol:
            words.append(f"{option.name}={setting(value)}" if not option.words else str(value))
    return words


def title(spec: Spec, short: bool = False) -> str:
    """A method with its parameters: `TD(λ) α=.1 λ=.8`."""
    return " ".join([short_name(spec) if short else spec.method.title, *settings_of(spec, not short)])


def short_name(spec: Spec) -> str:
    return spec.method.short or spec.method.title


def policy_words(policy: Policy) -> str:
    return policy.name + (f", ε={setting(policy.epsilon)}" if policy.epsilon else "")


def sign_of(action: str) -> str:
    return ARROWS.get(action, action)


def reached(world: World, told: Explanation) -> str:
    """Where the step landed. On a map the ends have no names, and the sums call them all `end`."""
    name = world.label(told.visits[-1].landed)
    return "end" if told.ending == "ends" and (not world.layout.is_list or name == "(end)") else name


def move_words(world: World, told: Explanation, width: int) -> list[Run]:
    """`s2 aimed up, but slipped to s1: exploring`, as fully as there is room for."""
    visit, named = told.visits[-1], len(world.actions) > 1
    here, there = (
        (world.label(visit.state), s.CREDIT_TEXT | s.BOLD),
        (reached(world, told), s.AGENT | s.BOLD),
    )
    did = (
        f"went {visit.action}"
        if visit.action in ARROWS
        else f"chose {visit.action}, and went"
        if named and visit.action
        else "went"
    )
    verbs = {
        "": (f"{did} to", "to"),
        "bumped": (f"went {visit.action}, bumped, and stayed in", "bumped, still"),
        "slipped": (f"aimed {visit.action}, but slipped to", "slipped to")
        if visit.landed != visit.state
        else (f"aimed {visit.action}, slipped, and stayed in", "slipped, still"),
        "fell": (f"{did} and fell off the cliff, back to", "fell, back to"),
        "blown": (
            f"{did}, and was blown to",
            "blown to" if visit.landed != visit.state else "held by wind in",
        ),
        "jumped": ("jumped to", "jumped to"),
    }[visit.mishap]
    how = "driven by you" if visit.driven else told.choice if told.choice != "greedy" else ""
    short = "" if how.startswith("greedy") else how.split(" ")[0]
    endings = {
        "": ("", ""),
        "ends": ("", "") if there[0] == "end" else ("the episode ends", "the end"),
        "cut": ("the episode is cut short", "cut short"),
    }[told.ending]
    there = ("the end", there[1]) if there[0] == "end" else there
    ways: list[list[Run]] = []
    for verb, manner, ending in (
        (verbs[0], how, endings[0]),
        (verbs[0], short, endings[1]),
        (verbs[1], short, endings[1]),
        ("to", short, endings[1]),
    ):
        remarks = ", ".join(filter(None, (manner, ending)))
        ways.append([here, (f" {verb} ", s.TEXT), there, (f": {remarks}" if remarks else "", s.BOLD)])
    return next((way for way in ways if length_of(way) <= width), ways[-1])


def route_words(world: World, route: Route) -> tuple[str, ...]:
    """Longest first."""
    where = world.label(route.last)
    if route.ending == "ends":
        steps = plural(len(route.pairs), "step")
        return f"route: {steps} to {where}", f"route: {steps}", steps
    return f"route {route.ending} at {where}", f"route {route.ending}", route.ending
