"""A control learner's map: greedy arrows on the heat of max Q, with all action values where they fit."""

import numpy as np

from tdlab.envs.world import DIRECTIONS, Floats, World
from tdlab.tui.drawing.canvas import clip, spaced
from tdlab.tui.drawing.maps import Content, Window, centred
from tdlab.tui.drawing.numbers import in_width
from tdlab.tui.pages.story import ARROWS

# Where one character must do, tied directions are the arms of a line. Bits: left, down, right, up.
_ARMS = "·◂▾┐▸─┌┬▴┘│┤└┴├┼"
_BITS = {name: 1 << index for index, name in enumerate(DIRECTIONS)}


def _best(names: list[str], every: bool, room: int) -> str:
    """The best actions, in `room` cells. Where all tie there is nothing to say yet."""
    if every:
        return "·"
    if all(name in ARROWS for name in names):
        return (
            "".join(ARROWS[name] for name in names)
            if len(names) <= room
            else _ARMS[sum(map(_BITS.__getitem__, names))]
        )
    text = "/".join(ARROWS.get(name, name) for name in names)
    if room >= 3:
        return spaced(clip(text, room))
    return "*" if len(names) > 1 else spaced(clip(text[:1].upper() if len(text) > room else text, room))


def add_arrows(
    content: Content, window: Window, world: World, policy: Floats, q: Floats, scale: float, agent: int | None
) -> bool:
    """Rewrite a heat map's text. Returns whether the cells still hold numbers."""
    gap = window.trim * (window.inner_width == window.cell_width)
    width, tall = window.inner_width - gap, window.inner_height >= 3
    crossed = tall and width >= 9
    digits = len(str(int(scale))) + bool(world.reward.min() < 0) if scale > 1 else 3
    numbered = width >= digits + (not tall) + (width >= 6 and not gap)
    lines: dict[int, list[str]] = {offset: [] for offset in ((-1, 0, 1) if tall else (0,))}

    def written(value: float, room: int) -> str:
        return in_width(value, room, 3 if scale <= 10 else 1) if np.isfinite(value) else "div"[:room]

    for state in window.states.tolist():
        pairs = world.pairs(state) if state >= 0 else range(0)
        names, values = [world.action_name(pair) for pair in pairs], q[pairs.start : pairs.stop].tolist()
        chosen = [name for name, p in zip(names, policy[pairs.start : pairs.stop].tolist(), strict=True) if p]
        every, here = len(chosen) == len(names) > 1, "@" * (state == agent)
        texts = dict.fromkeys(lines, "")
        if crossed and names and set(names) <= set(DIRECTIONS):
            side = min((width - 1) // 2, 5)
            each = {name: written(value, min(side, 5)) for name, value in zip(names, values, strict=True)}
            centre = (here or _best(chosen, every, 1)).center(width - 2 * side)
            middle = each.get("left", "").rjust(side) + centre + each.get("right", "")
            texts = {
                -1: centred(each.get("up", ""), width),
                0: middle,
                1: centred(each.get("down", ""), width),
            }
        elif names and numbered and tall:
            texts |= {
                -1: centred(here + _best(chosen, every, width - 1), width),
                0: centred(written(max(values), min(width, 6)), width),
            }
        elif names and numbered:
            number = written(max(values), min(width - 1 - (width >= 6 and not gap), 6))
            texts[0] = (
                (here or ("" if every else _best(chosen, every, max(1, width - len(number) - 1)))) + number
            ).rjust(width)
        elif names or here:
            texts[0] = centred(
                (here + (_best(chosen, every, max(width - 1, 1)) if names else ""))[:width], width
            )
        for offset, text in texts.items():
            lines[offset].append(" " * gap + text)
    content.texts, content.shades, content.marks = lines.pop(0), None, {}
    content.extra = lines
    return numbered
