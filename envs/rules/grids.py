"""The rules of a world that is described by a map."""

from typing import NamedTuple

from tdlab.envs.description import Grid
from tdlab.envs.grid import JUMP_LETTERS, cells_of
from tdlab.envs.rules.wording import Rules, amounts, pays, percentage, sentence, signed
from tdlab.envs.world import World
from tdlab.options import number

MIN_WALLS_IN_A_MAZE = 5
MAX_NAMED_JUMPS = 2


class Clause(NamedTuple):
    """One rule, worded for a sentence, for a header, and for a header that is short of room."""

    full: str
    phrase: str
    short: str


def grid_rules(grid: Grid, world: World) -> Rules:
    """Describe a map's floor, the rewards of moving on it, and its terminal cells."""
    cells = [cell for row in cells_of(grid.map) for cell in row]
    move_rewards = _move_rewards(grid, cells)
    endings = _endings(grid, cells)

    sentences = [_place_sentence(grid, cells, world)]
    if move_rewards:
        sentences.append(sentence("; ".join(clause.full for clause in move_rewards)))
    sentences.append(_ending_sentence(grid, endings))

    has_rewards = bool(world.reward.any())
    phrases = _phrases(grid, [*move_rewards, *endings]) if has_rewards else ("every reward is 0",)
    return Rules(" ".join(sentences), phrases, "square", has_aim=has_rewards)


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
        step = signed(grid.step)
        clauses.append(Clause(f"each move {pays(grid.step)}", f"each move {step}", f"move {step}"))
    if "C" in cells:
        fall = signed(grid.fall)
        full = f"a fall {pays(grid.fall)} and sends it back to the start"
        clauses.append(Clause(full, f"a fall {fall}", f"fall {fall}"))
    if grid.jumps:
        clauses.append(_jump_clause(grid))
    if grid.bump:
        bump = signed(grid.bump)
        more = " more" if grid.step else ""
        article, obstacle = ("a", "wall") if "#" in cells else ("the", "edge")
        full = f"hitting {article} {obstacle} {pays(grid.bump)}{more}"
        clauses.append(Clause(full, f"{article} {obstacle} {bump}", f"{obstacle} {bump}"))
    return clauses


def _jump_clause(grid: Grid) -> Clause:
    """Name each jump by its letter on the map, unless there are too many."""
    if len(grid.jumps) > MAX_NAMED_JUMPS:
        rewards = amounts([jump.reward for jump in grid.jumps])
        full = f"{len(grid.jumps):,} squares make it jump for {rewards}"
        return Clause(full, f"a jump {rewards}", f"jump {rewards}")
    rewards_by_letter = {
        letter: signed(jump.reward) for letter, jump in zip(JUMP_LETTERS, grid.jumps, strict=False)
    }
    jumps = [f"from {letter} to {letter}' for {reward}" for letter, reward in rewards_by_letter.items()]
    short = ", ".join(f"{letter} {reward}" for letter, reward in rewards_by_letter.items())
    return Clause(f"it jumps {' and '.join(jumps)}", f"jump from {short}", short)


def _endings(grid: Grid, cells: list[str]) -> list[Clause]:
    """Return a clause for each kind of terminal cell: the goal, exits that show a number, and holes."""
    clauses = []
    if "G" in cells and grid.goal:
        goal = signed(grid.goal)
        clauses.append(
            Clause(f"at the goal, which {pays(grid.goal)}", f"reach the goal for {goal}", f"goal {goal}")
        )
    elif "G" in cells:
        clauses.append(Clause("at the goal", "ends at the goal", ""))

    exit_rewards = [reward for cell in set(cells) if (reward := number(cell)) is not None]
    if any(exit_rewards):
        rewards = amounts(exit_rewards)
        clauses.append(Clause(f"at an exit, which pays {rewards}", f"exits pay {rewards}", f"exit {rewards}"))
    elif exit_rewards:
        clauses.append(Clause("at an exit", "ends at an exit", ""))

    if "H" in cells:
        clauses.append(Clause("in a hole", "a hole ends it", ""))
    return clauses


def _ending_sentence(grid: Grid, endings: list[Clause]) -> str:
    if not endings:
        return "It never ends."
    places = ", or ".join(clause.full for clause in endings)
    delay = " one step after it arrives" if grid.pay == "exit" else ""
    return f"An episode ends{delay} {places}."


def _phrases(grid: Grid, clauses: list[Clause]) -> tuple[str, ...]:
    """Return ever shorter summaries. The clauses that mention a reward are the last to be left out."""
    wind = [f"wind pushes {_wind_direction(grid)}"] if any(grid.wind) else []
    slip = ["slippery"] if grid.slip else []
    every_clause = [clause.phrase for clause in clauses]
    reward_clauses = [clause.phrase for clause in clauses if clause.short]
    short_clauses = [clause.short for clause in clauses if clause.short]

    versions = [
        every_clause + wind + slip,
        reward_clauses + wind + slip,
        (short_clauses if slip else reward_clauses) + wind + slip,
        reward_clauses + wind,
        reward_clauses,
    ]
    versions += [short_clauses[:count] for count in range(len(short_clauses), 0, -1)]
    return tuple(dict.fromkeys(", ".join(version) for version in versions))
