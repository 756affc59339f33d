"""Working through an exercise, to get the moves, the arithmetic and the estimates for its worksheet."""

from collections.abc import Iterator
from dataclasses import dataclass

from tdlab.envs.world import Floats, World
from tdlab.explain.explanation import Equation, Explanation
from tdlab.explain.names import JOINED_AS_OPTION
from tdlab.lab.lab import Lab
from tdlab.lab.spec import Spec
from tdlab.lessons.worksheets import Exercise
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.drawing.sums import in_line

DECIMALS = 4
TIME_COLUMN_WIDTH = 6
GAP_BETWEEN_EQUATIONS = 4

type Lines = tuple[str, ...]


@dataclass
class Solution:
    """One method, worked through the episodes of an exercise."""

    spec: Spec
    moves: list[list[str]]  # by episode: a description of each move
    arithmetic: list[list[Lines]]  # by episode and update: the lines of the answer key
    entries: list[str]  # the names of the estimates that are asked for, such as V(A)
    values: list[list[float]]  # by episode and entry: the estimate after that episode


def solve(exercise: Exercise, index: int) -> Solution:
    """Run the exercise's method at this index, and record its moves, its arithmetic and its estimates."""
    lab = Lab(exercise.setup.only(index))
    learner = lab.learners[0]
    moves: list[list[str]] = []
    arithmetic: list[list[Lines]] = []
    tables: list[Floats] = []
    pair_of_entry: dict[str, int] = {}
    while learner.episodes < exercise.episodes:
        explanations = _run_episode(lab)
        moves.append([_describe_move(lab.world, explanation) for explanation in explanations])
        arithmetic.append([lines for explanation in explanations for lines in _arithmetic(explanation)])
        tables.append(learner.q)
        for explanation in explanations:
            pair = explanation.visits[-1].pair
            pair_of_entry[learner.name_of(pair, JOINED_AS_OPTION)] = pair

    entries = sorted(pair_of_entry, key=lambda entry: pair_of_entry[entry])
    values = [[float(table[pair_of_entry[entry]]) for entry in entries] for table in tables]
    return Solution(exercise.setup.specs[index], moves, arithmetic, entries, values)


def _run_episode(lab: Lab) -> list[Explanation]:
    """Step a lab that has one learner to the end of an episode, and return each step's explanation."""
    explanations = []
    while True:
        explanation = lab.step().learners[0].explain(every=True, joiner=JOINED_AS_OPTION)
        explanations.append(explanation)
        if explanation.ending:
            return explanations


def _describe_move(world: World, explanation: Explanation) -> str:
    """Return the move that was just made, such as "E, right, reward +1; ends in G"."""
    visit = explanation.visits[-1]
    parts = [world.label(visit.state)]
    if visit.action and len(world.actions) > 1:
        parts.append(visit.action)
    parts.append(f"reward {brief(visit.reward, sign=True)}")
    description = ", ".join(parts)

    if explanation.ending == "ends":
        description += f"; ends in {world.label(visit.landed)}"
    elif explanation.ending == "cut":
        description += f"; cut short in {world.label(visit.landed)}"
        # SARSA bootstraps from the next action, which no later move will show.
        if explanation.uses_next_action and explanation.sources:
            next_pair = explanation.sources[0].pair
            if next_pair is not None:
                description += f", about to go {world.action_name(next_pair)}"
    return description


def _arithmetic(explanation: Explanation) -> Iterator[Lines]:
    """Yield the key's lines for each update of one step: a line of symbols above a line of numbers."""
    if explanation.ending == "cut" and not explanation.workings:
        yield (explanation.who.sentence,)

    already_shown: set[Equation] = set()
    for working in explanation.workings:
        equations = list(working.equations)
        if working.origin == "by trace":  # These updates share one δ, which is worked out only once.
            equations = [equation for equation in equations if equation not in already_shown]
        already_shown.update(equations)

        columns = [in_line(equation, DECIMALS) for equation in equations]
        if working.origin == "skipped":
            columns.append(("", f"not the first visit, so {working.name} stays"))
        yield _side_by_side(columns, working.time)


def _side_by_side(columns: list[tuple[str, str]], time: int) -> tuple[str, str]:
    """Join equations, each given as its symbols and its numbers, into two lines labelled with the time."""
    upper_line = " " * TIME_COLUMN_WIDTH
    lower_line = f"t={time}".ljust(TIME_COLUMN_WIDTH)
    for symbols, numbers in columns:
        width = max(len(symbols), len(numbers)) + GAP_BETWEEN_EQUATIONS
        upper_line += symbols.ljust(width)
        lower_line += numbers.ljust(width)
    return upper_line.rstrip(), lower_line.rstrip()
