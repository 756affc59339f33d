"""Looking up what a table held at any step."""

import numpy as np

from tdlab.envs.world import Floats, Ints
from tdlab.watching.run import Table


class PastValues:
    """Answers for many steps at once. An entry is `state * width + action`, as in the flattened table."""

    def __init__(self, table: Table, step_count: int, max_changes: int | None = None) -> None:
        self.width = int(table.first.shape[1])
        self._span = step_count + 2
        changes = table.changes
        kept = slice(max_changes)
        changed_entries = changes.state[kept] * self.width + changes.action[kept]
        # Every value that an entry had is sorted by the entry, and then by the first step that saw it.
        first_keys = np.arange(table.first.size) * self._span
        keys = np.concatenate([first_keys, changed_entries * self._span + changes.step[kept] + 1])
        order = np.argsort(keys, kind="stable")
        self._keys = keys[order]
        self._values = np.concatenate([table.first.ravel(), changes.new[kept]])[order]

    def at(self, step: Ints, entry: Ints) -> Floats:
        """Return each entry's value as its step was taken, which is before that step's updates."""
        return self._values[np.searchsorted(self._keys, entry * self._span + step, side="right") - 1]

    def rows(self, step: Ints, state: Ints) -> Floats:
        """Return the values of all of each state's actions, as each step was taken."""
        return self.at(step[:, None], state[:, None] * self.width + np.arange(self.width))
