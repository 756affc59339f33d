"""Moves, methods and routes in words."""

from dataclasses import replace

from tdlab.envs.world import Floats, World
from tdlab.exact.fixed_points import Fit
from tdlab.explain.explanation import ARROWS, Explanation
from tdlab.lab.greedy import Route
from tdlab.lab.learner import Learner
from tdlab.lab.spec import Spec
from tdlab.learning.policies import Policy
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run, length_of
from tdlab.tui.drawing.numbers import brief, rounded, setting, statistic
from tdlab.words import plural


def settings_of(spec: Spec, every: bool = True, kinds: bool = True) -> list[str]:
    """Such as `α=.1`. Unless `every`, an ε that is the usual one is left out."""
    words = []
    for option, value in spec.chosen:
        usual = value == option.default
        if option.symbol and (every or not usual or option.name != "epsilon"):
            words.append(f"{option.symbol}={setting(value)}")
        elif not usual and not option.symbol and option in spec.method.options:
            words.append(f"{option.name}={setting(value)}" if not option.words else str(value))
    return [*spec.kinds, *words] if kinds else words


def current_spec(learner: Learner) -> Spec:
    """Return a learner's settings as a heading should show them, with ε as far as it has decayed."""
    spec = learner.spec
    if not spec.settings.get("decay") or not learner.episodes:
        return spec
    settings = spec.settings | {"epsilon": float(f"{learner.epsilon:.2g}")}
    return replace(spec, values=tuple(settings[option.name] for option in spec.method.options))


def kind_words(learner: Learner) -> tuple[str, ...]:
    """What its estimates are made of, and what it does about a behaviour policy. Longest first."""
    spec = learner.spec
    made_of = spec.kinds[0] if "features" in spec.settings else "table"
    if not (learner.task.behaviour and spec.ratio):
        return (made_of,)
    if not learner.corrects:
        return f"{made_of}, not corrected", f"{made_of}, no ρ"
    kind = "" if spec.ratio == "on" else f" ({spec.ratio})"
    return (
        f"{made_of}, corrected by ρ{kind}",
        f"{made_of}, ρ{kind}" if kind else f"{made_of}, with ρ",
        f"{made_of}, with ρ",
    )


def policies_at(learner: Learner, state: int, width: int) -> list[Run]:
    """Both policies in one state. Where it has no choice, they are for the first state that has."""
    world, task = learner.setup.world, learner.task
    state = state if world.action_counts[state] > 1 else int((world.action_counts > 1).argmax())

    def chances(policy: Floats) -> str:
        taken = (pair for pair in world.pairs(state) if policy[pair])
        return ", ".join(f"{sign_of(world.action_name(p))} {brief(rounded(policy[p], 2))}" for p in taken)

    ways: list[list[Run]] = [
        [
            (f"in {world.label(state)}{pi}", s.DIM),
            (chances(task.probabilities), s.TEXT),
            (b, s.DIM),
            (chances(task.behaviour_probabilities), s.TEXT),
        ]
        for pi, b in ((", the policy π: ", "   the agent's behaviour b: "), (", π: ", "   behaviour b: "))
    ]
    return next((way for way in ways if length_of(way) <= width), ways[-1])


def diverged_words(learner: Learner) -> str:
    """Say that a learner has diverged, and advise smaller steps only where they would help."""
    if not learner.smaller_steps_would_help:
        return "diverged"
    return "diverged: lower α or λ" if "lambda" in learner.spec.settings else "diverged: lower α"


def limit_words(learner: Learner, best: Fit | None, settled: Fit | None) -> list[str]:
    """The errors that a learner's features allow."""

    def error(fit: Fit) -> str:
        return statistic(round(learner.error_of(fit.values), 9))

    words = [f"best fit by visits: error {error(best)}"] if best else []
    if settled and settled.stable:
        words.append(f"fixed point: error {error(settled)}, which it nears as α shrinks")
    elif settled:
        words.append("it diverges for every α")
    return words


def title(spec: Spec, short: bool = False) -> str:
    """A method with its parameters: `TD(λ) α=.1 λ=.8`."""
    return " ".join([short_name(spec) if short else spec.method.title, *settings_of(spec, not short)])


def short_name(spec: Spec) -> str:
    return spec.method.short_title or spec.method.title


def policy_words(policy: Policy) -> str:
    return policy.name + (f", ε={setting(policy.epsilon)}" if policy.epsilon else "")


def sign_of(action: str) -> str:
    return ARROWS.get(action, action)


def reached(world: World, explanation: Explanation) -> str:
    """Where the step landed. On a map the ends have no names, and the sums call them all `end`."""
    name = world.label(explanation.visits[-1].landed)
    return "end" if explanation.ending == "ends" and (not world.layout.is_list or name == "(end)") else name


def move_words(world: World, explanation: Explanation, width: int) -> list[Run]:
    """`s2 aimed up, but slipped to s1: exploring`, as fully as there is room for."""
    visit, named = explanation.visits[-1], len(world.actions) > 1
    here, there = (
        (world.label(visit.state), s.CREDIT_TEXT | s.BOLD),
        (reached(world, explanation), s.AGENT | s.BOLD),
    )
    if visit.action in ARROWS:
        did = f"went {visit.action}"
    else:
        did = f"chose {visit.action}, and went" if named and visit.action else "went"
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
    how = "driven by you" if visit.driven else explanation.choice if explanation.choice != "greedy" else ""
    short = "" if how.startswith("greedy") else how.split(" ")[0]
    endings = {
        "": ("", ""),
        "ends": ("", "") if there[0] == "end" else ("the episode ends", "the end"),
        "cut": ("the episode is cut short", "cut short"),
    }[explanation.ending]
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
