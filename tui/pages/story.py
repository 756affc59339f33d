"""Moves, states and learners in words."""

from tdlab.envs.world import CUT, TERMINAL, WALL
from tdlab.lab.greedy import Route, greedy_route
from tdlab.lab.learner import Learner
from tdlab.lab.setup import Setup
from tdlab.learning.acting import is_greedy
from tdlab.learning.catalogue import Spec
from tdlab.learning.loop import Move
from tdlab.learning.policies import Policy
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Span
from tdlab.tui.drawing.numbers import brief, plural, setting

DRIVEN = "»"
ARROWS = {"left": "◂", "down": "▾", "right": "▸", "up": "▴"}


def title(spec: Spec, short: bool = False) -> str:
    """A method with its parameters: `MC first α.1`."""
    words = [spec.method.title]
    for option, value in zip(spec.method.options, spec.values, strict=True):
        if option.symbol and not (short and option.name == "epsilon" and value == option.default):
            words.append(f"{option.symbol}{'=' * (value == '1/n' or option.name == 'n')}{setting(value)}")
        elif value != option.default or (option.name == "visit" and not short):
            words.append(
                f"{option.name} {setting(value)}" if not option.words else str(value)[: 5 if short else None]
            )
    return " ".join(words)


def policy_words(policy: Policy) -> str:
    return policy.name + (f" ε {setting(policy.epsilon)}" if policy.epsilon else "")


def _inner(label: str) -> str:
    return label[1:-1] if label.startswith("(") and label.endswith(")") else label


def entry_name(learner: Learner, entry: int) -> str:
    """`V(s2)` or `Q(s2,▸)`."""
    world = learner.setup.world
    if not learner.method.control:
        return f"V({_inner(world.label(entry))}{'+' * (entry in world.groups and not learner.method.plans)})"
    action = world.action_name(entry)
    return f"Q({_inner(world.label(world.state_of[entry]))},{ARROWS.get(action, action)})"


def mishap(setup: Setup, pair: int, landed: int) -> str:
    """`bumped` or `slipped`, if a move on a map did not go as it was aimed."""
    world = setup.world
    aimed = world.aimed_at(pair) if setup.action_name(pair) else None
    if aimed is None or landed == aimed:
        return ""
    if landed == world.state_of[pair] and aimed == WALL:
        return "bumped"
    outcomes = world.outcomes(pair)
    if world.layout.marks.get(aimed) == "C" and world.start[landed]:
        return "fell"
    if len(set(world.next_state[outcomes].tolist())) > 1:
        return "slipped"
    if setup.recording:
        return "slipped"
    return "blown" if getattr(world.description, "wind", ()) else "jumped"


def move_words(learner: Learner, move: Move, width: int) -> list[Span]:
    """`s2 ─right▸ s3   reward +.96   the episode ends`"""
    world = learner.setup.world
    spans = [
        (world.label(world.state_of[move.pair]), s.BOLD),
        (f" ─{learner.setup.action_name(move.pair) * (len(world.actions) > 1)}▸ ", s.TEXT),
        (world.label(move.landed), s.BOLD),
        ("   reward ", s.TEXT),
        (brief(move.reward, sign=True), s.BOLD),
    ]
    if learner.was_driven:
        spans.append((f"   {DRIVEN} driven, not the policy's", s.KEY | s.BOLD))
    elif learner.method.control:
        word = "greedy" if move.greedy else "exploring"
        report, model = learner.report, learner.memory.tables.model
        # SARSA picks its move before the update ahead of it, which may change what looks best.
        if (
            report
            and learner.method.plans_ahead
            and is_greedy(model, report.before, move.pair) != move.greedy
        ):
            word += " when picked"
        spans.append((f"   {word}", s.TEXT if move.greedy else s.KEY | s.BOLD))
    if what := mishap(learner.setup, move.pair, move.landed):
        spans.append((f"   {what}", s.KEY | s.BOLD))
    if move.ending:
        spans.append(
            ({TERMINAL: "   the episode ends", CUT: "   the episode is cut short"}[move.ending], s.KEY)
        )
    for long, short in (("   ", "  "), ("the episode", "episode"), (", not the policy's", "")):
        if sum(len(text) for text, _ in spans) > width:
            spans = [(text.replace(long, short), style) for text, style in spans]
    return spans


def route_words(learner: Learner, route: Route | None = None) -> tuple[str, ...]:
    """Longest first."""
    route = route or greedy_route(learner)
    where = learner.setup.world.label(route.last)
    if route.ending == "ends":
        steps = plural(len(route.pairs), "step")
        return f"route: {steps} to {where}", f"route: {steps}", steps
    return f"route {route.ending} at {where}", f"route {route.ending}", route.ending
