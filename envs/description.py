"""A world as plain data. Every world is built from one of these, and can be written back as one.

The fields are the keys of world files and saved labs, so renaming one changes those formats.
"""

from typing import Literal

from msgspec import Struct, field

DEFAULT_NAME = "world"
DEFAULT_ACTION = "go"  # The only action of a world, or of episodes, that name none.

# The first estimates: a number, "true", or a table by state and then by action. The key "*" is for the rest.
Init = float | str | dict[str, float | str | dict[str, float]]
# Policies by name. Each gives a state either one action, or a probability for each action.
Policies = dict[str, dict[str, str | dict[str, float]]]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A table in a TOML file. A misspelt key is refused on reading, and defaults are left out on writing."""


class Common(Record, frozen=True, kw_only=True):
    """The settings that every kind of world has."""

    name: str = DEFAULT_NAME
    gamma: float = 1.0
    policy: str = "uniform"
    behaviour: str = ""  # The policy that is followed, if it differs from the one that is evaluated.
    init: Init = 0.0
    methods: tuple[str, ...] = ("mc", "td0", "tdlambda")  # These are shown unless the user names others.
    alias: str = ""  # Groups of states that share an estimate, as in "1+3 5+6".
    features: dict[str, tuple[float, ...]] = {}  # The feature vector x(s) of each state.
    weights: tuple[float, ...] = ()  # The initial weights for those features.


class Jump(Record, frozen=True, kw_only=True):
    """A cell of a grid in which every action leads to one other cell. Cells are numbered row by row."""

    origin: int = field(name="from")
    to: int
    reward: float = 0.0


class Grid(Common, frozen=True, kw_only=True):
    """A map in which `.` is floor, `S` a start, `#` a wall, `C` a cliff, and `G`, `H` or a number an end."""

    map: str
    goal: float = 1.0  # The reward of a `G` cell.
    step: float = 0.0  # The reward for every move.
    slip: float = 0.0  # The probability of moving sideways.
    pay: Literal["entry", "exit"] = "entry"  # An end pays on being entered, or on a further exit action.
    bump: float = 0.0  # The extra reward for moving into a wall.
    fall: float = -100.0  # The reward for entering a cliff, which returns the agent to a start.
    wind: tuple[int, ...] = ()  # The number of cells by which each column pushes the agent up.
    jumps: tuple[Jump, ...] = ()
    arrows: str = ""  # A policy, drawn as arrows in the shape of the map.

    def __hash__(self) -> int:
        """Hash only the map, because some other fields are dicts, which cannot be hashed."""
        return hash(self.map)


class Outcome(Record, frozen=True, kw_only=True):
    """A next state and reward that can follow an action, with probability `p`."""

    origin: str = field(name="from")
    action: str = DEFAULT_ACTION
    to: str
    p: float = 1.0
    reward: float = 0.0
    noise: float = 0.0  # The standard deviation of a normally distributed reward.
    ends: bool = False  # This is implied when no transition leaves `to`.


class Page(Record, frozen=True, kw_only=True):
    """One rectangle of a picture: rows of state names, with `#` for a wall and `-` for nothing."""

    rows: str
    title: str = ""
    row_labels: tuple[str, ...] = ()


class Picture(Record, frozen=True, kw_only=True):
    """The places at which a world's states are drawn, on one or more pages of the same size."""

    pages: tuple[Page, ...]
    marks: dict[str, str] = {}  # The labels that are drawn on states in the world's panel.
    fences: str = ""  # A word for each row, with `|` where a thin wall is to the right of a cell, else `.`.
    column_labels: tuple[str, ...] = ()


class Table(Common, frozen=True, kw_only=True):
    """Named states, and the outcomes of each action in each of them."""

    start: str | tuple[str, ...] | dict[str, float] = ()  # If this is empty, any state may start.
    transitions: tuple[Outcome, ...]
    states: tuple[str, ...] = ()  # Their order, where it is not the order of first mention.
    policies: Policies = {}
    picture: Picture | None = None
    is_sample: bool = False  # The table is one observed episode, so the true values are not known.


class LongWalk(Common, frozen=True, kw_only=True):
    """States in a row, between ends that pay -1 and +1. A move jumps up to `reach` of them."""

    length: int
    reach: int


class Unmodelled(Common, frozen=True, kw_only=True):
    """States and actions with no model: those of recorded episodes, or of an environment stepped live."""

    states: tuple[str, ...]
    actions: tuple[str, ...]
    ends: tuple[str, ...] = ()  # The terminal states.
    start: str = ""  # A typical first state.
    policies: Policies = {}
    picture: Picture | None = None
    environment: str = ""  # A Gymnasium id.
    arguments: dict[str, str] = {}  # The environment's arguments, as `--set` gives them.
    global_chance: bool = False  # The environment draws from `random` or `np.random`, so those are seeded.
    masked: bool = False  # The environment says which actions are available in each state that it reaches.


Description = Grid | Table | LongWalk | Unmodelled
