"""Where all randomness comes from.

Each draw is a hash (SplitMix64) of the seed, the step and the draw's purpose. So there is no
generator to save or restore, learners never disturb each other's draws, and a lab replays alike on
every machine. Saved labs depend on every detail here.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import Floats, Ints
from tdlab.errors import InputError
from tdlab.learning.compilable import compilable, signed, unsigned

OUTCOME, START, EXPLORE, ACTION, COIN, RADIUS, ANGLE, ENVIRONMENT = range(8)
PURPOSES = 8
MAX_SLOTS = 8_000_000

Index = NDArray[np.uint32]  # unsigned, so that compiled lookups skip the test for a negative index


@compilable
def scramble(bits: int) -> int:
    bits = unsigned((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9)
    bits = unsigned((bits ^ (bits >> 27)) * 0x94D049BB133111EB)
    return bits ^ (bits >> 31)


@compilable
def stream_of(seed: int, run: int) -> int:
    """The key to one run's draws. Run 0 of an experiment is the lab with the same seed."""
    return scramble(unsigned(seed + (run << 32)))


@compilable
def random_bits(stream: int, step: int, purpose: int) -> int:
    return scramble(unsigned(stream + unsigned(step * PURPOSES + purpose + 1) * 0x9E3779B97F4A7C15))


@compilable
def substream(bits: int, index: int) -> int:
    """More draws from one. All the purposes are taken, and a ninth would change every saved lab."""
    return random_bits(bits, index, 0)


@compilable
def uniform(bits: int) -> float:
    """A number in [0, 1)."""
    return float(signed(bits >> 11)) * (1.0 / (1 << 53))


@compilable
def below(count: int, bits: int) -> int:
    """A whole number in [0, count)."""
    return signed(((bits >> 32) * unsigned(count)) >> 32)


@compilable
def normal(stream: int, step: int) -> float:
    """N(0, 1) by Box and Muller, rounded so that maths libraries cannot differ in the last bit."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(random_bits(stream, step, RADIUS))))
    angle = 2.0 * math.pi * uniform(random_bits(stream, step, ANGLE))
    return math.floor(radius * math.cos(angle) * 1e6 + 0.5) / 1e6


class AliasTable(NamedTuple):
    """Rows of weighted choices, each drawn in constant time by Walker's alias method."""

    shift: int  # a row has 2 ** shift slots
    threshold: Index  # by slot: the chance, out of 2 ** 31, of its first item
    items: Index  # two a slot


@compilable
def draw(table: AliasTable, row: int, bits: int) -> int:
    slot, second = _place(table, row, bits)
    return signed(table.items[unsigned(2 * slot + second)])


@compilable
def draw_other(table: AliasTable, items: Index, row: int, bits: int) -> int:
    """With other items in the same places. Both of a slot's are read, so neither waits for the test."""
    slot, second = _place(table, row, bits)
    first, other = signed(items[unsigned(2 * slot)]), signed(items[unsigned(2 * slot + 1)])
    return first + (other - first) * second


@compilable
def _place(table: AliasTable, row: int, bits: int) -> tuple[int, bool]:
    """A slot of the row, and whether to take its second item."""
    slot = (signed(row) << table.shift) + signed(bits >> (64 - table.shift))
    return slot, signed(bits & 0x7FFFFFFF) >= table.threshold[unsigned(slot)]


def make_alias_table(rows: int, row_of: Ints, chances: Floats) -> AliasTable:
    """An alias table whose items are indexes into `chances`. `row_of` gives each one's row, ascending."""
    possible = np.flatnonzero(chances > 0)
    row_of = row_of[possible]
    columns = np.arange(len(possible)) - np.searchsorted(row_of, row_of)
    shift = max(1, int(columns.max(initial=0)).bit_length())
    slots = 1 << shift
    if rows * slots > MAX_SLOTS:
        raise InputError(
            f"This world branches too widely: states × outcomes of one state is over {MAX_SLOTS:,}."
        )

    items = np.zeros((rows, slots, 2), np.uint32)
    items[row_of, columns] = possible[:, None]
    # Whole numbers of tickets keep the construction exact. The likeliest item takes the remainder.
    full = 1 << 31
    tickets = np.zeros((rows, slots), np.int64)
    tickets[row_of, columns] = np.rint(chances[possible] * slots * full)
    everywhere = np.arange(rows)
    tickets[everywhere, tickets.argmax(axis=1)] += slots * full - tickets.sum(axis=1)

    # Lay the poor slots' shortfalls end to end, and the rich slots' surpluses likewise. A poor slot
    # borrows from the rich one beside which it starts; a rich one left short borrows from the next.
    flat, pairs = tickets.ravel(), items.reshape(-1, 2)
    poor, rich = np.flatnonzero(flat < full), np.flatnonzero(flat > full)
    owed, spare = np.cumsum(full - flat[poor]), np.cumsum(flat[rich] - full)
    pairs[poor, 1] = pairs[rich[np.searchsorted(spare, owed - (full - flat[poor]), side="right")], 0]
    overdrawn = owed[np.searchsorted(owed, spare)] - spare
    flat[rich] = full - overdrawn
    pairs[rich[:-1], 1] = pairs[rich[1:], 0]
    return AliasTable(shift, flat.astype(np.uint32), items.ravel())
