"""The measurements of a run that several diagnoses share. Each is made once, when it is first needed."""

from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

import numpy as np

from tdlab.envs.world import Flags, Floats, Ints
from tdlab.watching.diagnoses.choices import Choices
from tdlab.watching.diagnoses.model import Model, model_of
from tdlab.watching.diagnoses.source import Source
from tdlab.watching.findings import Identification
from tdlab.watching.rules.past_values import PastValues
from tdlab.watching.run import Checkpoint, Declared, Parameter, Run, SourceLine, Table

SMALLEST_EPSILON = 1e-3  # A variable called `eps` that is always below this is a tolerance.


@dataclass(frozen=True)
class Evidence:
    run: Run
    identification: Identification | None

    @cached_property
    def model(self) -> Model | None:
        return model_of(self.run)

    @cached_property
    def source(self) -> Source:
        return Source(self.run.files)

    @cached_property
    def episode_count(self) -> int:
        """How many episodes had begun when the program was last looked at."""
        checkpoints = self.run.checkpoints
        return checkpoints[-1].episode + 1 if checkpoints else len(self.run.steps.episodes)

    @cached_property
    def has_seen_the_end(self) -> bool:
        return self.run.is_complete or self.run.is_last_checkpoint_final

    @cached_property
    def unchanged_checkpoints(self) -> list[Checkpoint]:
        """The checkpoints up to the first at which a table is no longer as the recorded steps left it."""
        last = [table.last for table in self.run.tables]
        return list(
            takewhile(lambda each: np.array_equal(each.tables, last, equal_nan=True), self.run.checkpoints)
        )

    @cached_property
    def has_action_values(self) -> bool:
        return bool(self.run.tables) and self.run.tables[0].per_action

    @cached_property
    def holds_costs(self) -> bool:
        """Whether the program negates its rewards, so that the lowest estimate is the best."""
        if self.identification is None or self.identification.rewards is None or self.identification.errors:
            return False
        products = self.identification.rewards * self.run.steps.reward
        return bool(np.any(products < 0) and not np.any(products > 0))

    @cached_property
    def is_first(self) -> Flags:
        """Whether each step is the first after a reset."""
        return np.asarray(np.diff(self.run.steps.episode, prepend=-1) != 0)

    @cached_property
    def is_learning(self) -> Flags:
        """Whether each step is in an episode of training, as far as can be told, and not of evaluation."""
        steps = self.run.steps
        has_change = np.zeros(len(steps.episodes), bool)
        for table in self.run.tables:
            has_change[steps.episode[table.changes.step]] = True
        # Until a reward is found, training changes nothing, but it does vary its actions.
        is_before_changes = np.cumsum(has_change) == 0
        has_varied = np.bincount(steps.episode, steps.action != 0) > 0
        is_learning: Flags = (has_change | (is_before_changes & has_varied))[steps.episode]
        return is_learning if is_learning.any() else ~is_learning

    @cached_property
    def choices(self) -> Choices:
        return self.choices_by(self.run.steps.state)

    def choices_by(self, states: Ints) -> Choices:
        """Return the choices, supposing that each step's action was picked from the row of this state."""
        steps = self.run.steps
        now = np.arange(len(steps))
        past_values = [PastValues(table, len(steps)) for table in self.run.tables]
        rows = []
        for moment in (now, np.maximum(now - 1, 0)):
            each_table = [past.rows(moment, states) for past in past_values]
            rows.append(np.sum(each_table, axis=0) * (-1 if self.holds_costs else 1))
        is_available = self._available_actions[steps.state] & np.isfinite(rows[0])
        return Choices(steps.action, np.where(is_available, rows, np.nan), self.is_learning)

    @cached_property
    def _available_actions(self) -> Flags:
        """For each state and action, whether it is open to the program, which may obey Taxi's mask."""
        run = self.run
        everything = np.ones((len(run.states), len(run.actions)), bool)
        action_mask = getattr(getattr(run.env, "unwrapped", None), "action_mask", None)
        if self.model is None or action_mask is None:
            return everything
        masks = np.array([action_mask(state) for state in range(len(run.states))], bool)
        is_obeyed = masks[run.steps.state, run.steps.action][self.is_learning].all()
        return masks if is_obeyed else everything

    @cached_property
    def epsilons(self) -> list[Declared]:
        """The variables that may hold ε. Any that varies comes first, as a constant may be only its start."""
        if not self.has_action_values:
            return []
        found = []
        for variable in self.run.declared_as("epsilon"):
            values = _without_gaps(variable.values)
            is_a_count = values.max() > 1 and np.all(values == values.round())
            if not is_a_count and values.max() >= SMALLEST_EPSILON:
                found.append(variable._replace(values=values))
        return sorted(found, key=lambda variable: np.ptp(variable.values[self.is_learning]) == 0)

    @cached_property
    def epsilon(self) -> Declared | None:
        """The variable whose values account for how often the program explores, if there is one."""
        return next((variable for variable in self.epsilons if self.choices.fits(variable.values)), None)

    def line_that_sets(self, parameter: Parameter) -> SourceLine | None:
        variables = self.run.declared_as(parameter)
        return self.source.line_that_sets(variables[0].name) if variables else None

    def line_that_makes(self, table: Table) -> SourceLine | None:
        return self.source.line_that_makes(table.name, next(filter(None, table.lines), None))

    def constant(self, parameter: Parameter) -> float | None:
        """Return a parameter's declared value, if it has only ever had one."""
        variables = [variable for variable in self.run.declared_as(parameter) if variable.name != "y"]
        values = np.unique([variable.values for variable in variables])
        values = values[~np.isnan(values)]
        return float(values[0]) if len(values) == 1 else None


def _without_gaps(values: Floats) -> Floats:
    """Fill each NaN with the latest number before it, or with the first number if there is none."""
    is_known = ~np.isnan(values)
    latest = np.maximum.accumulate(np.where(is_known, np.arange(len(values)), is_known.argmax()))
    return values[latest]
