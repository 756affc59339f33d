"""The transitions of recorded episodes, as arrays."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from tdlab.envs.description import DEFAULT_ACTION, Unmodelled
from tdlab.envs.recording.program import RecordedProgram
from tdlab.envs.world import CUT, GOES_ON, TERMINAL, Floats, Ints, World
from tdlab.files import write_csv
from tdlab.words import plural


@dataclass(frozen=True, eq=False)
class Recording:
    """Episodes in one world, end to end. Each array has an element for each transition."""

    world: World
    pair: Ints  # The state and the action, as one of the world's pair indices.
    reward: Floats
    next_state: Ints
    ending: Ints  # GOES_ON, TERMINAL or CUT.
    has_actions: bool  # If the file named no actions, each pair has the likeliest one.
    input_format: str = ""  # A phrase for how the file was read. It is empty for a saved lab's episodes.
    source: str = ""  # The file's path.
    columns: str = ""  # The value of --columns, if it was given.
    program: RecordedProgram | None = None  # The table of a program that was watched as it took these steps.

    def __len__(self) -> int:
        return len(self.pair)

    @cached_property
    def episodes(self) -> int:
        """The number of episodes, including those that were cut short."""
        return int((self.ending != GOES_ON).sum())

    def first_steps(self, count: int) -> Recording:
        """Return just this many steps. An episode that they leave unfinished is cut short."""
        ending = self.ending[:count].copy()
        if ending[-1] == GOES_ON:
            ending[-1] = CUT
        return replace(
            self,
            pair=self.pair[:count],
            reward=self.reward[:count],
            next_state=self.next_state[:count],
            ending=ending,
            program=self.program.first_steps(count) if self.program else None,
        )

    @property
    def note(self) -> str:
        """A message that tells the user where the episodes came from or how they were read, or ""."""
        if self.program:
            return self.program.note
        if not self.input_format:
            return ""
        size = f"{plural(self.episodes, 'episode')} of {plural(len(self), 'step')} in all"
        cut_count = int((self.ending == CUT).sum())
        skipped = f"; MC skips the {cut_count:,} cut short" if cut_count else ""
        return f"Read {size}, as {self.input_format}{skipped}. {self._describe_assumed_actions()}".rstrip()

    def _describe_assumed_actions(self) -> str:
        """Say which actions the states were given, if the episodes came with no world."""
        description = self.world.description
        if not isinstance(description, Unmodelled) or description.environment:
            return ""
        if description.actions == (DEFAULT_ACTION,):
            return "With no world, each state is assumed to have one action."
        actions = ", ".join(description.actions)
        return f"With no world, each state is assumed to have just these actions: {actions}."

    def as_csv(self) -> str:
        """Return the episodes as CSV text, with a header and then a row for each transition."""
        world = self.world
        columns: dict[str, Sequence[object]] = {}
        columns["state"] = [world.states[state] for state in world.state_of[self.pair].tolist()]
        if self.has_actions:
            columns["action"] = [world.actions[action] for action in world.action_of[self.pair].tolist()]
        columns["reward"] = self.reward.tolist()
        columns["next_state"] = [world.states[state] for state in self.next_state.tolist()]
        columns["terminated"] = (self.ending == TERMINAL).astype(int).tolist()
        columns["truncated"] = (self.ending == CUT).astype(int).tolist()

        header = list(columns)
        rows = zip(*columns.values(), strict=True)
        text = io.StringIO()
        write_csv(text, [header, *rows])
        return text.getvalue()
