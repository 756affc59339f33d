"""What the tiles of the world map say: the states' names, the policy, the agent and its trail."""

from functools import lru_cache

import numpy as np

from tdlab.envs.world import Flags, World
from tdlab.learning.task import Task
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.glyphs import centred, fitting, width_of
from tdlab.tui.drawing.tiles import Tiles, heat_tiles
from tdlab.tui.drawing.window import Window
from tdlab.tui.pages.simulator.maps import Map, finish, put_fall
from tdlab.tui.pages.simulator.policy_arrows import likeliest_actions
from tdlab.tui.pages.simulator.scene import Panel, Scene
from tdlab.tui.pages.simulator.terrain import landmark_label, put_landmarks, terrain_of
from tdlab.tui.wording import name_on_map

TRAIL = 24  # The number of recent moves that are drawn.
TRAIL_COLOUR = s.GLOW + 2
TRAIL_MARK = "•"
MOST_NAMED_CELLS = 1000


def world_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """Return the map of the world itself, as `panel`'s agent has travelled through it."""
    world = scene.world
    tiles = Tiles.plain(window)
    is_state = window.has_state
    tiles.colours[is_state & ~world.nonterminal[window.states]] = s.END
    tiles.inks[:] = s.DIM
    has_names = _names_fit(world, window)

    signs = _policy_signs(scene, window, panel, _room_for_signs(window, has_names))
    shows_policy = any(signs)
    visits = panel.explanation.visits[-TRAIL:]
    for visit in visits:
        cell = window.cell_of(visit.state)
        if cell is not None:
            tiles.colours[cell] = TRAIL_COLOUR
            tiles.inks[cell] = s.BOLD
            if not has_names and not signs[cell]:
                signs[cell] = TRAIL_MARK
    if visits and (cell := window.cell_of(visits[-1].state)) is not None:
        tiles.colours[cell] = s.CREDIT

    if has_names:
        for cell in np.flatnonzero(is_state).tolist():
            _put_name(world, window, tiles, cell, signs[cell])
    else:
        tiles.lines[window.middle] = [centred(sign, window.tile_width) for sign in signs]
    finish(scene, window, tiles, labelled=True)
    put_fall(scene, window, tiles, panel)
    agent_cell = None if scene.travelling else window.cell_of(panel.agent)
    if has_names and window.has_feet and window.tile_height == 1:
        _put_second_rows(world, window, tiles, signs, agent_cell)
    else:
        if agent_cell is not None:
            _put_agent(world, window, tiles, agent_cell, has_names, signs[agent_cell].strip(TRAIL_MARK))
        put_landmarks(world, window, tiles)
    return Map(_captions(scene, window, panel, has_names, shows_policy), tiles)


def world_and_truth_map(scene: Scene, window: Window, panel: Panel) -> Map:
    """Return the world's map with its floor coloured by the true values, where there is room for one map."""
    world = scene.world
    content = world_map(scene, window, panel)
    tiles = content.tiles
    truth = heat_tiles(window, panel.learner.task.truth, world.nonterminal, scene.colour_scale)
    is_live = (window.states >= 0) & world.nonterminal[window.states]
    is_floor = is_live & np.isin(tiles.colours, (s.TILE, TRAIL_COLOUR))
    tiles.colours[is_floor] = truth.colours[is_floor]
    tiles.inks[is_floor] = s.TEXT
    tiles.shades = np.where(is_floor, 0 if truth.shades is None else truth.shades, 0)
    if world.layout.row_labels and window.tile_height == 1:
        _name_rows_of_one_action(scene, window, panel, tiles, is_floor)
    return content


def _name_rows_of_one_action(
    scene: Scene, window: Window, panel: Panel, tiles: Tiles, is_floor: Flags
) -> None:
    """Where the policy has one action for a whole row, write its name once in place of the letters."""
    width = window.tile_width
    count = len(window.columns)
    actions = _policy_signs(scene, window, panel, room=window.width)
    for first in range(0, len(actions), count):
        if not actions[first] or len(set(actions[first : first + count])) > 1:
            continue
        text = centred(actions[first], window.width)
        for slot in np.flatnonzero(is_floor[first : first + count]).tolist():
            tiles.lines[window.middle][first + slot] = text[slot * width : (slot + 1) * width]


def _put_second_rows(
    world: World, window: Window, tiles: Tiles, signs: list[str], agent_cell: int | None
) -> None:
    """Give each tile its foot as a second row, for any landmark, the agent and the policy."""
    width = window.tile_width
    landmarks = terrain_of(world).landmarks
    # The tiles now touch above and below, so two greys alternate.
    tiles.colours[window.odd_cells & (tiles.colours == s.TILE)] = s.BAND
    for cell in np.flatnonzero(tiles.colours != s.BACK).tolist():
        mark = landmarks.get(int(window.states[cell]))
        parts = [landmark_label(mark, width - 2) if mark else "", "@" * (cell == agent_cell), signs[cell]]
        parts = [part for part in parts if part]
        choices = (
            " ".join(parts),
            " ".join(parts).replace(" ", "", 1),
            " ".join(parts[:2]),
            "".join(parts[:2]),
        )
        tiles.foot_labels[cell] = fitting(width, *choices)
    if agent_cell is not None:
        tiles.colours[agent_cell] = s.AGENT
        tiles.inks[agent_cell] = s.BOLD


def _room_for_signs(window: Window, has_names: bool) -> int:
    """Return how many characters of a tile the policy's actions may take."""
    if has_names and window.pitch_y == 1:
        return 1
    if window.tile_width <= 4:
        return max(1, min(window.tile_width - 1, 2))
    return window.tile_width


def _policy_signs(scene: Scene, window: Window, panel: Panel, room: int) -> list[str]:
    """Return, for each cell, the likeliest actions of the policy that is being evaluated, if there is one."""
    world = scene.world
    learner = panel.learner
    if learner.method.purpose.chooses_actions or not world.has_model or world.layout.is_list:
        return [""] * len(window.states)
    return list(_actions_of_policy(learner.task, window, room))


@lru_cache(maxsize=4)
def _actions_of_policy(task: Task, window: Window, room: int) -> tuple[str, ...]:
    return tuple(likeliest_actions(task.world, window, task.probabilities, room))


def _put_name(world: World, window: Window, tiles: Tiles, cell: int, sign: str) -> None:
    """Write a state's name on its tile, and a short sign beside or under it if there is room."""
    state = int(window.states[cell])
    if not world.nonterminal[state]:
        return
    name = world.label(state)
    if window.tile_height > 1:
        tiles.put(window, cell, name, row=window.middle - 1)
        tiles.put(window, cell, sign)
    elif window.has_feet:
        tiles.put(window, cell, name)  # The sign goes in the foot.
    else:
        tiles.put(window, cell, fitting(window.tile_width, f"{name} {sign}".strip(), name + sign, name))


def _put_agent(world: World, window: Window, tiles: Tiles, cell: int, has_names: bool, sign: str) -> None:
    """Draw the agent on a white tile, keeping as much of the tile's text as fits."""
    state = int(window.states[cell])
    if not world.nonterminal[state]:
        label = tiles.text(window, cell)
        choices = [f"@ {label}", f"@{label}"]
    elif has_names and window.tile_height == 1:
        name = world.label(state)
        choices = [f"{name} @{sign}", f"{name}@{sign}", f"{name}@"]
    else:
        choices = [f"@ {sign}".strip(), f"@{sign}"]
    tiles.colours[cell] = s.AGENT
    tiles.put(window, cell, fitting(window.tile_width, *choices, "@"), s.BOLD)


def _captions(
    scene: Scene, window: Window, panel: Panel, has_names: bool, shows_policy: bool
) -> tuple[str, ...]:
    """Return what the map's caption may say, longest first."""
    world = scene.world
    if page := world.layout.titles[window.page]:
        return page, page.removeprefix("passenger "), page.rpartition(", ")[2]
    # The caption names the states that the sums mention, if their tiles cannot.
    states = (panel.agent, panel.learner.departed)
    is_covered = not window.has_feet and any(state in terrain_of(world).landmarks for state in states)
    has_room_for_agent = window.has_feet or width_of(world.label(panel.agent)) < window.tile_width
    if (is_covered or not has_names or not has_room_for_agent) and panel.explanation.visits:
        here, there = (name_on_map(world, state) for state in states)
        with_policy = [f"agent @ in {here}, from {there}; policy →", f"@ {here} from {there}; policy →"]
        return (
            *(with_policy if shows_policy else []),
            f"agent @ in {here}, from {there}",
            f"@ in {here}, from {there}",
            f"{there} → @ {here}",
            f"{world.label(panel.learner.departed)} → @ {world.label(panel.agent)}",
            "@",
        )
    if world.groups:
        return _look_alike_captions(world)
    if shows_policy:
        return "agent @; arrows are its policy", "agent @, policy →", "agent @"
    if _moves_at_random(world, panel):
        return "agent @ moves at random", "@ moves at random", "agent @"
    return "agent @ and its trail", "agent @ and trail", "agent @"


def _look_alike_captions(world: World) -> tuple[str, ...]:
    """Return ways to say which states look alike, longest first. They are named if they form one group."""
    by_mark = ("squares marked =a look alike", "=a ones look alike", "=a look alike")
    if len(set(world.groups.values())) > 1:
        return by_mark
    names = ", ".join(world.label(state) for state in sorted(world.groups))
    return f"agent @; {names} (=a) look alike", f"{names} (=a) look alike", f"{names} look alike", *by_mark


def _moves_at_random(world: World, panel: Panel) -> bool:
    """Return whether the agent has a choice of actions, and always picks evenly among them."""
    learner = panel.learner
    if learner.method.purpose.chooses_actions or not world.has_model or learner.task.behaviour:
        return False
    counts = world.action_counts[world.state_of]
    return bool(counts.max() > 1 and np.abs(learner.task.probabilities * counts - 1).max() < 1e-9)


@lru_cache(maxsize=4)
def _names_fit(world: World, window: Window) -> bool:
    """Return whether every state on view has room for its name."""
    if window.touching or len(window.states) > MOST_NAMED_CELLS:
        return False
    if world.layout.is_list:
        return True
    states = [state for state in window.states.tolist() if state >= 0 and world.nonterminal[state]]
    return all(width_of(world.label(state)) <= window.tile_width for state in states)
