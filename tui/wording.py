"""Puts moves, methods, policies and routes into words."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import Formatter
from typing import NamedTuple

from tdlab.envs.description import Grid
from tdlab.envs.rules import rules_of
from tdlab.envs.world import World
from tdlab.exact.fixed_points import Fit
from tdlab.explain.explanation import ARROWS, Explanation, Visit
from tdlab.lab.greedy import Route
from tdlab.lab.learner import Learner
from tdlab.lab.spec import Spec
from tdlab.learning.policies import Policy
from tdlab.options import Option, Value
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Run, length_of
from tdlab.tui.drawing.numbers import brief, setting, statistic
from tdlab.words import plural


class _Phrase(NamedTuple):
    """The same words in two lengths."""

    long: str
    short: str


class _MoveTemplates(NamedTuple):
    """Format strings that describe one move."""

    long: str  # It follows "The agent" or "It".
    short: str
    shortest: str = "{origin} to {destination}"


# How a control method chose its action. A plainly greedy choice needs no remark.
CHOICE_REMARKS = {
    "exploring": _Phrase("exploring", "exploring"),
    "exploring when picked": _Phrase("exploring when picked", "exploring"),
    "greedy when picked": _Phrase("greedy when picked", ""),
}


def first_that_fits(width: int, wordings: Sequence[list[Run]]) -> list[Run]:
    """Return the first of these styled wordings that fits, or else the last."""
    return next((wording for wording in wordings if length_of(wording) <= width), wordings[-1])


def join_what_fits(items: Sequence[list[Run]], width: int) -> list[Run]:
    """Put items side by side, leaving out each that no longer fits."""
    runs: list[Run] = []
    for item in items:
        longer = [*runs, ("  ", s.TEXT), *item] if runs else list(item)
        if length_of(longer) <= width:
            runs = longer
    return runs


def choice_in_words(option_name: str, value: object) -> str:
    """Return the value of an option that is chosen by a word, so that it can be read without a label."""
    return f"{value}-visit" if option_name == "visit" else str(value)


def symbol_and_value(option: Option, value: Value) -> str:
    """Return a parameter as a heading shows it, such as `α=.1`."""
    return f"{option.symbol}={setting(value)}"


def settings_of(spec: Spec, every: bool = True, kinds: bool = True) -> list[str]:
    """Return a method's settings in short forms such as `α=.1`.

    Options that have no symbol are listed only if they were changed. So is ε, unless `every` is set.
    With `kinds`, the list begins with the method's variant, such as its features.
    """
    words = list(spec.kinds) if kinds else []
    for option, value in spec.chosen:
        is_default = value == option.default
        if option.symbol:
            if every or not is_default or option.name != "epsilon":
                words.append(symbol_and_value(option, value))
        elif not is_default and option in spec.method.options:
            words.append(
                choice_in_words(option.name, value) if option.words else f"{option.name}={setting(value)}"
            )
    return words


def current_spec(learner: Learner) -> Spec:
    """Return a learner's settings as a heading should show them, with ε as far as it has decayed."""
    spec = learner.spec
    if not spec.settings.get("decay") or not learner.episodes:
        return spec
    settings = spec.settings | {"epsilon": float(f"{learner.epsilon:.2g}")}
    return replace(spec, values=tuple(settings[option.name] for option in spec.method.options))


def kind_words(learner: Learner) -> tuple[str, ...]:
    """Say whether a learner uses features, and whether it corrects for a behaviour policy, longest first."""
    spec = learner.spec
    representation = spec.kinds[0] if "features" in spec.settings else "table"
    if not (learner.task.behaviour and spec.ratio):
        return (representation,)
    if not learner.corrects:
        return f"{representation}, not corrected", f"{representation}, no ρ"
    shortest = f"{representation}, with ρ"
    if spec.ratio == "on":
        return f"{representation}, corrected by ρ", shortest, shortest
    return f"{representation}, corrected by ρ ({spec.ratio})", f"{representation}, ρ ({spec.ratio})", shortest


def diverged_words(learner: Learner) -> str:
    """Say that a learner has diverged, and advise smaller steps only where they would help."""
    if not learner.smaller_steps_would_help:
        return "diverged"
    return "diverged: lower α or λ" if "lambda" in learner.spec.settings else "diverged: lower α"


def limit_words(learner: Learner, best: Fit | None, settled: Fit | None) -> list[str]:
    """Describe the least error that a learner's features allow, and the error at its fixed point."""

    def error(fit: Fit) -> str:
        return statistic(round(learner.error_of(fit.values), 9))

    words = [f"best fit by visits: error {error(best)}"] if best else []
    if settled and settled.stable:
        words.append(f"fixed point: error {error(settled)}, which it nears as α shrinks")
    elif settled:
        words.append("it diverges for every α")
    return words


def title(spec: Spec, short: bool = False) -> str:
    """Return a method's name with its parameters, such as `TD(λ) α=.1 λ=.8`."""
    name = short_name(spec) if short else spec.method.title
    return " ".join([name, *settings_of(spec, every=not short)])


def short_name(spec: Spec) -> str:
    return spec.method.short_title or spec.method.title


def policy_words(policy: Policy) -> str:
    return policy.name + (f", ε={setting(policy.epsilon)}" if policy.epsilon else "")


def sign_of(action: str) -> str:
    """Return the arrow for an action that is a direction, and otherwise its name."""
    return ARROWS.get(action, action)


def reached(world: World, explanation: Explanation) -> str:
    """Return the name of the state that the step reached. A map's terminal states are all called `end`."""
    return "end" if _reaches_unnamed_end(world, explanation) else world.label(explanation.visits[-1].landed)


def _reaches_unnamed_end(world: World, explanation: Explanation) -> bool:
    name = world.label(explanation.visits[-1].landed)
    is_unnamed = not world.layout.is_list or name in ("end", "(end)")
    return explanation.ending == "ends" and is_unnamed


def move_words(world: World, explanation: Explanation, width: int, with_reward: bool = True) -> list[Run]:
    """Say where the agent went and what it was paid, as fully as there is room for.

    The state that it left is violet and the state that it reached is white, as on the maps.
    """
    visit = explanation.visits[-1]
    is_unnamed_end = _reaches_unnamed_end(world, explanation)
    destination = "the end" if is_unnamed_end else name_on_map(world, visit.landed)
    unit = rules_of(world, None).reward_unit
    reward = f"{brief(visit.reward)} {unit}" if unit else brief(visit.reward, sign=True)
    fields = {
        "origin": (name_on_map(world, visit.state), s.CREDIT_TEXT | s.BOLD),
        "destination": (destination, s.on(s.AGENT) | s.BOLD),
        "action": (visit.action, s.TEXT),
        "arrow": (sign_of(visit.action), s.TEXT),
        "reward": (reward, s.REWARD | s.BOLD),
    }
    move = _move_templates(world, visit, is_unnamed_end)
    remarks = _remarks_on_move(explanation, mention_end=not is_unnamed_end)
    payment = "took {reward}" if unit else "got {reward}"
    and_got = f" and {payment}" if with_reward else ""
    got = f", {payment}" if with_reward else ""
    short_with_arrow = move.short.replace("Aimed {action}", "Aimed {arrow}")
    templates = [
        f"The agent {move.long}{and_got}{remarks.long}",
        f"The agent {move.long}{got}{remarks.short}",
        f"It {move.long}{got}{remarks.short}",
        f"{move.short}{got}{remarks.short}",
        f"{short_with_arrow}{got}{remarks.short}",
        f"{move.shortest}{got}{remarks.short}",
        f"{move.shortest}{got}",
    ]
    for template in templates:
        runs = _fill_in(template, fields)
        if length_of(runs) <= width:
            break
    return runs


def name_on_map(world: World, state: int) -> str:
    """Name a state. A grid with jumps draws letters in place of some names, so give both: `B' (s13)`."""
    has_jumps = isinstance(world.description, Grid) and world.description.jumps
    if has_jumps and world.nonterminal[state] and state in world.layout.marks:
        return f"{world.layout.marks[state]} ({world.label(state)})"
    return world.label(state)


def _fill_in(template: str, fields: Mapping[str, Run]) -> list[Run]:
    """Turn a format string into styled text, with each field in its own style."""
    runs = []
    for text, field, _, _ in Formatter().parse(template):
        runs.append((text, s.TEXT))
        if field:
            runs.append(fields[field])
    return runs


def _move_templates(world: World, visit: Visit, is_unnamed_end: bool) -> _MoveTemplates:
    path = "from {origin} to {destination}"
    if visit.mishap == "jumped":
        return _MoveTemplates(f"jumped {path}", f"Jumped {path}")
    if visit.mishap:
        return _mishap_templates(visit)
    if visit.action in ARROWS:
        return _MoveTemplates(f"went {{action}} {path}", f"{visit.action.capitalize()} {path}")
    if not visit.action or len(world.actions) == 1:
        return _MoveTemplates(f"went {path}", f"Went {path}")

    if is_unnamed_end:
        return _MoveTemplates(
            long="chose {action} in {origin}, ended the episode",
            short="Chose {action} in {origin} and finished",
            shortest="Chose {action} in {origin}",
        )
    result = "stayed there" if visit.landed == visit.state else "reached {destination}"
    return _MoveTemplates(f"chose {{action}} in {{origin}}, {result}", "{action}: {origin} to {destination}")


def _mishap_templates(visit: Visit) -> _MoveTemplates:
    """Describe a move that did not go where it was aimed. Every length says which move was chosen."""
    has_stayed = visit.landed == visit.state
    match visit.mishap:
        case "bumped":
            return _MoveTemplates(
                long="aimed {action}, bumped, stayed in {destination}",
                short="Aimed {action}, bumped in {destination}",
                shortest="Aimed {arrow}, bumped",
            )
        case "fell":
            return _MoveTemplates(
                long="aimed {action} from {origin}, fell off the cliff, went back to {destination}",
                short="Aimed {action} from {origin}, fell off the cliff",
                shortest="Aimed {arrow}, fell off",
            )
        case "blown" if has_stayed:
            return _MoveTemplates(
                long="aimed {action} but was held in {destination} by the wind",
                short="Aimed {action}, wind held it in {destination}",
                shortest="Aimed {arrow}, held by wind",
            )
        case "blown":
            return _MoveTemplates(
                long="aimed {action} but was blown from {origin} to {destination}",
                short="Aimed {action}, blown to {destination}",
                shortest="Aimed {arrow}, blown",
            )
        case _ if has_stayed:
            return _MoveTemplates(
                long="aimed {action}, slipped, stayed in {destination}",
                short="Aimed {action}, slipped in {destination}",
                shortest="Aimed {arrow}, slipped",
            )
        case _:
            return _MoveTemplates(
                long="aimed {action} but slipped from {origin} to {destination}",
                short="Aimed {action}, slipped to {destination}",
                shortest="Aimed {arrow}, slipped",
            )


def _remarks_on_move(explanation: Explanation, mention_end: bool) -> _Phrase:
    """Return what is unusual about a move, in brackets: who chose it and how, and whether it was the last."""
    remarks = []
    visit = explanation.visits[-1]
    if visit.driven and visit.scripted:
        remarks.append(_Phrase("chosen by the lesson", ""))
    elif visit.driven:
        remarks.append(_Phrase("driven by you", "driven by you"))
    elif explanation.choice in CHOICE_REMARKS:
        remarks.append(CHOICE_REMARKS[explanation.choice])
    if explanation.ending == "cut":
        remarks.append(_Phrase("the episode is cut short", "cut short"))
    elif explanation.ending == "ends" and mention_end:
        remarks.append(_Phrase("the episode ends", "the end"))

    long = ", ".join(remark.long for remark in remarks)
    short = ", ".join(remark.short for remark in remarks if remark.short)
    return _Phrase(f" ({long})" if long else "", f" ({short})" if short else "")


def route_words(world: World, route: Route) -> tuple[str, ...]:
    """Say how long a greedy route is, or why it reaches no end, longest first."""
    where = world.label(route.last)
    if route.ending == "ends":
        steps = plural(len(route.pairs), "step")
        return f"route: {steps} to {where}", f"route: {steps}", steps
    return f"route {route.ending} at {where}", f"route {route.ending}", route.ending
