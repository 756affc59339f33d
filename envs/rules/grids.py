"""The rules of a world that is described by a map."""

from typing import NamedTuple

from tdlab.envs.description import Grid
from tdlab.envs.grid import JUMP_LETTERS, cells_of
from tdlab.envs.rules.wording import SQUARE, Rules, amounts, pays, percentage, sentence, signed
from tdlab.envs.world import World
from tdlab.options import number

MIN_WALLS_IN_A_MAZE = 5
MAX_NAMED_JUMPS = 2


class Clause(NamedTuple):
    """One rule, worded in three lengths."""

    in_sentence: str  # Part of a sentence on the opening screen, such as "each move costs 1".
    in_header: str  # Such as "each move -1".
    in_narrow_header: str = ""  # Such as "move -1". A rule that has no reward is left out of a narrow header.


def grid_rules(grid: Grid, world: World) -> Rules:
    """Describe a map's floor, the rewards of moving on it, and its terminal cells."""
    cells = [cell for row in cells_of(grid.map) for cell in row]
    move_rewards = _move_rewards(grid, cells)
    endings = _endings(grid, cells)

    sentences = [_place_sentence(grid, cells, world)]
    if move_rewards:
        sentences.append(sentence("; ".join(clause.in_sentence for clause in move_rewards)))
    sentences.append(_ending_sentence(grid, endings))

    has_rewards = bool(world.reward.any())
    phrases = _phrases(grid, [*move_rewards, *endings]) if has_rewards else ("every reward is 0",)
    return Rules(" ".join(sentences), phrases, SQUARE, has_aim=has_rewards)


def _place_sentence(grid: Grid, cells: list[str], world: World) -> str:
    """Say what kind of map it is, and what can push a move off its course."""
    _, rows, columns = world.layout.cells.shape
    place = f"a grid of {rows}×{columns} squares"
    if "C" in cells:
        place = "beside a cliff"
    elif cells.count("#") >= MIN_WALLS_IN_A_MAZE:
        place = "through a maze"

    text = f"The agent @ walks {place}"
    if grid.slip:
        text += f", and {percentage(grid.slip)} of its moves slip sideways"
    if any(grid.wind):
        text += f". Wind pushes it {_wind_direction(grid)} by the number over its column"
    return f"{text}."


def _wind_direction(grid: Grid) -> str:
    if min(grid.wind) >= 0:
        return "up"
    return "down" if max(grid.wind) <= 0 else "up or down"


def _move_rewards(grid: Grid, cells: list[str]) -> list[Clause]:
    """Return a clause for each kind of move that has a reward of its own."""
    clauses = []
    if grid.step:
        clauses.append(_step_clause(grid.step))
    if "C" in cells:
        clauses.append(_fall_clause(grid.fall))
    if grid.jumps:
        clauses.append(_jump_clause(grid))
    if grid.bump:
        clauses.append(_bump_clause(grid, has_walls="#" in cells))
    return clauses


def _step_clause(reward: float) -> Clause:
    return Clause(
        in_sentence=f"each move {pays(reward)}",
        in_header=f"each move {signed(reward)}",
        in_narrow_header=f"move {signed(reward)}",
    )


def _fall_clause(reward: float) -> Clause:
    return Clause(
        in_sentence=f"a fall {pays(reward)} and sends it back to the start",
        in_header=f"a fall {signed(reward)}",
        in_narrow_header=f"fall {signed(reward)}",
    )


def _bump_clause(grid: Grid, has_walls: bool) -> Clause:
    article, obstacle = ("a", "wall") if has_walls else ("the", "edge")
    more = " more" if grid.step else ""
    return Clause(
        in_sentence=f"hitting {article} {obstacle} {pays(grid.bump)}{more}",
        in_header=f"hitting {article} {obstacle} {signed(grid.bump)}",
        in_narrow_header=f"hit {obstacle} {signed(grid.bump)}",
    )


def _jump_clause(grid: Grid) -> Clause:
    """Name each jump by its letter on the map, unless there are too many."""
    if len(grid.jumps) > MAX_NAMED_JUMPS:
        rewards = amounts([jump.reward for jump in grid.jumps])
        return Clause(
            in_sentence=f"{len(grid.jumps):,} squares make it jump for {rewards}",
            in_header=f"a jump {rewards}",
            in_narrow_header=f"jump {rewards}",
        )
    rewards_by_letter = {
        letter: signed(jump.reward) for letter, jump in zip(JUMP_LETTERS, grid.jumps, strict=False)
    }
    jumps = [f"from {letter} to {letter}' for {reward}" for letter, reward in rewards_by_letter.items()]
    summary = ", ".join(f"{letter} {reward}" for letter, reward in rewards_by_letter.items())
    return Clause(
        in_sentence=f"it jumps {' and '.join(jumps)}",
        in_header=f"jump from {summary}",
        in_narrow_header=summary,
    )


def _endings(grid: Grid, cells: list[str]) -> list[Clause]:
    """Return a clause for each kind of terminal cell: the goal, exits that show a number, and holes.

    In a sentence, each clause follows the words "An episode ends".
    """
    exit_rewards = [reward for cell in set(cells) if (reward := number(cell)) is not None]
    clauses = []
    if "G" in cells:
        clauses.append(_goal_clause(grid.goal))
    if exit_rewards:
        clauses.append(_exit_clause(exit_rewards))
    if "H" in cells:
        clauses.append(Clause(in_sentence="in a hole", in_header="a hole ends it"))
    return clauses


def _goal_clause(reward: float) -> Clause:
    if not reward:
        return Clause(in_sentence="at the goal", in_header="ends at the goal")
    return Clause(
        in_sentence=f"at the goal, which {pays(reward)}",
        in_header=f"reach the goal for {signed(reward)}",
        in_narrow_header=f"goal {signed(reward)}",
    )


def _exit_clause(rewards: list[float]) -> Clause:
    if not any(rewards):
        return Clause(in_sentence="at an exit", in_header="ends at an exit")
    return Clause(
        in_sentence=f"at an exit, which pays {amounts(rewards)}",
        in_header=f"exits pay {amounts(rewards)}",
        in_narrow_header=f"exit {amounts(rewards)}",
    )


def _ending_sentence(grid: Grid, endings: list[Clause]) -> str:
    if not endings:
        return "It never ends."
    places = ", or ".join(clause.in_sentence for clause in endings)
    delay = " one step after it arrives" if grid.pay == "exit" else ""
    return f"An episode ends{delay} {places}."


def _phrases(grid: Grid, clauses: list[Clause]) -> tuple[str, ...]:
    """Return ever shorter summaries. The clauses that mention a reward are the last to be left out."""
    wind = [f"wind pushes {_wind_direction(grid)}"] if any(grid.wind) else []
    slip = ["slippery"] if grid.slip else []
    every_clause = [clause.in_header for clause in clauses]
    reward_clauses = [clause.in_header for clause in clauses if clause.in_narrow_header]
    short_clauses = [clause.in_narrow_header for clause in clauses if clause.in_narrow_header]

    versions = [
        every_clause + wind + slip,
        reward_clauses + wind + slip,
        (short_clauses if slip else reward_clauses) + wind + slip,
        reward_clauses + wind,
        reward_clauses,
    ]
    versions += [short_clauses[:count] for count in range(len(short_clauses), 0, -1)]
    return tuple(dict.fromkeys(", ".join(version) for version in versions))
