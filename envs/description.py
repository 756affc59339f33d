"""A world as plain data. Every world is built from one of these, and can be written back as one."""

from typing import Literal

from msgspec import Struct, field

# A number, "true", or by state, and within that by action. "*" is for the rest.
Init = float | str | dict[str, float | str | dict[str, float]]


class Record(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A table in a file: a key that is misspelt is refused, and defaults are left out."""


class Common(Record, frozen=True, kw_only=True):
    """What any world may say about itself."""

    name: str = "world"
    gamma: float = 1.0
    policy: str = "uniform"
    behaviour: str = ""  # the policy that is followed, if it is another
    init: Init = 0.0
    methods: tuple[str, ...] = ("mc", "td0", "tdlambda")
    alias: str = ""  # states that share an estimate: "1+3 5+6"
    features: dict[str, tuple[float, ...]] = {}  # x(s), by state
    weights: tuple[float, ...] = ()  # the first ones, for those


class Jump(Record, frozen=True, kw_only=True):
    """Every action in one cell leads to another."""

    origin: int = field(name="from")
    to: int
    reward: float = 0.0


class Grid(Common, frozen=True, kw_only=True):
    """A map of cells: `.` floor, `S` start, `#` wall, `C` cliff, and `G`, `H` or a number an end."""

    map: str
    goal: float = 1.0  # what G pays
    step: float = 0.0
    slip: float = 0.0
    pay: Literal["entry", "exit"] = "entry"
    bump: float = 0.0
    fall: float = -100.0
    wind: tuple[int, ...] = ()
    jumps: tuple[Jump, ...] = ()
    arrows: str = ""  # a policy, cell for cell under the map

    def __hash__(self) -> int:
        """Some of its fields are tables, which have no hash."""
        return hash(self.map)


class Outcome(Record, frozen=True, kw_only=True):
    """One thing that can follow an action."""

    origin: str = field(name="from")
    action: str = "go"
    to: str
    p: float = 1.0
    reward: float = 0.0
    noise: float = 0.0  # the standard deviation of a normally distributed reward
    ends: bool = False  # implied when `to` has no transitions of its own


class Page(Record, frozen=True, kw_only=True):
    """Where states are drawn: rows of state names, with `#` for a wall and `-` for nothing."""

    rows: str
    title: str = ""
    row_labels: tuple[str, ...] = ()


class Picture(Record, frozen=True, kw_only=True):
    """How a table of states is laid out."""

    pages: tuple[Page, ...]
    marks: dict[str, str] = {}  # a state's label in the world's panel
    fences: str = ""  # `|` where a thin wall stands to the right of a cell, else `.`
    column_labels: tuple[str, ...] = ()


class Table(Common, frozen=True, kw_only=True):
    """Named states and what follows each action in each."""

    start: str | tuple[str, ...] | dict[str, float] = ()  # with none, any state may
    transitions: tuple[Outcome, ...]
    states: tuple[str, ...] = ()  # their order, where it is not that of first mention
    policies: dict[str, dict[str, str | dict[str, float]]] = {}
    picture: Picture | None = None
    is_sample: bool = False  # it is one observed episode, so the true values are not known


class LongWalk(Common, frozen=True, kw_only=True):
    """States in a row, between ends that pay -1 and +1. A move jumps up to `reach` of them."""

    length: int
    reach: int


class Unmodelled(Common, frozen=True, kw_only=True):
    """States and actions with no table: those of recorded episodes, or of an environment stepped live."""

    states: tuple[str, ...]
    actions: tuple[str, ...]
    ends: tuple[str, ...] = ()
    start: str = ""  # a typical one
    policies: dict[str, dict[str, str | dict[str, float]]] = {}
    picture: Picture | None = None
    environment: str = ""  # a Gymnasium id
    arguments: dict[str, str] = {}
    global_chance: bool = False  # it draws from `random` or `np.random`, so those are seeded for it
    masked: bool = False  # it says which actions are open in each state, as the state is reached


Description = Grid | Table | LongWalk | Unmodelled
