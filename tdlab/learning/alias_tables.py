"""Walker's alias method, which draws from a discrete distribution in constant time.

A distribution is cut into equally likely slots, and each slot holds at most two items. A draw picks a slot
with its high bits, and then one of the two items with its low bits. Saved labs depend on the exact layout.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tdlab.compilable import compilable, non_negative, signed
from tdlab.envs.world import Floats, Ints
from tdlab.errors import InputError

MAX_SLOTS = 8_000_000
FULL_SLOT = 1 << 31  # Probabilities are counted in whole tickets, and a slot holds this many.

Indices = NDArray[np.uint32]  # They are unsigned, so that compiled code need not test for a negative index.


@compilable
class AliasTable(NamedTuple):
    """Several distributions, one in each row."""

    slot_bits: int  # A row has 2 ** slot_bits slots.
    first_item_tickets: Indices  # by slot
    items: Indices  # two for each slot

    def draw(self, row: int, bits: int) -> int:
        """Return an item of the row, chosen by these random bits."""
        slot, takes_second = self._locate(row, bits)
        return signed(self.items[non_negative(2 * slot + takes_second)])

    def draw_from(self, stand_ins: Indices, row: int, bits: int) -> int:
        """Make the same draw as `draw`, but return what `stand_ins` holds in the item's place.

        Both of the slot's values are read before one is chosen, which saves the processor a wait.
        """
        slot, takes_second = self._locate(row, bits)
        first = signed(stand_ins[non_negative(2 * slot)])
        second = signed(stand_ins[non_negative(2 * slot + 1)])
        return first + (second - first) * takes_second

    def _locate(self, row: int, bits: int) -> tuple[int, bool]:
        """Return the slot that the bits pick, and whether they pick its second item."""
        slot = (signed(row) << self.slot_bits) + signed(bits >> (64 - self.slot_bits))
        ticket = signed(bits & 0x7FFFFFFF)
        return slot, ticket >= self.first_item_tickets[non_negative(slot)]


def make_alias_table(rows: int, row_of: Ints, probabilities: Floats) -> AliasTable:
    """Build a table whose items are indices into `probabilities`. `row_of` gives each one's row, in order."""
    possible = np.flatnonzero(probabilities > 0)
    row_of = row_of[possible]
    column_of = np.arange(len(possible)) - np.searchsorted(row_of, row_of)
    slot_bits = max(1, int(column_of.max(initial=0)).bit_length())
    slots = 1 << slot_bits
    if rows * slots > MAX_SLOTS:
        raise InputError(
            f"This world branches too widely: states × outcomes of one state is over {MAX_SLOTS:,}."
        )

    items = np.zeros((rows, slots, 2), np.uint32)
    items[row_of, column_of] = possible[:, None]
    tickets = np.zeros((rows, slots), np.int64)
    tickets[row_of, column_of] = np.rint(probabilities[possible] * slots * FULL_SLOT)
    # Rounding leaves a few tickets over or short in a row. Its likeliest item makes up the difference.
    tickets[np.arange(rows), tickets.argmax(axis=1)] += slots * FULL_SLOT - tickets.sum(axis=1)

    _fill_slots(tickets.ravel(), items.reshape(-1, 2))
    return AliasTable(slot_bits, tickets.ravel().astype(np.uint32), items.ravel())


def _fill_slots(tickets: Ints, items: Indices) -> None:
    """Give each slot that has too few tickets a second item, from a slot that has too many.

    The shortfalls are laid end to end, and so are the surpluses. A slot that is short takes from the surplus
    beside which its shortfall begins. If that overdraws the giver, the giver takes from the next one.
    """
    takers = np.flatnonzero(tickets < FULL_SLOT)
    givers = np.flatnonzero(tickets > FULL_SLOT)
    shortfalls = FULL_SLOT - tickets[takers]
    shortfall_ends = np.cumsum(shortfalls)
    surplus_ends = np.cumsum(tickets[givers] - FULL_SLOT)

    giver_of_taker = givers[np.searchsorted(surplus_ends, shortfall_ends - shortfalls, side="right")]
    items[takers, 1] = items[giver_of_taker, 0]

    overdrawn = shortfall_ends[np.searchsorted(shortfall_ends, surplus_ends)] - surplus_ends
    tickets[givers] = FULL_SLOT - overdrawn
    items[givers[:-1], 1] = items[givers[1:], 0]
