"""A watched program's table in a saved lab. It is only numbers and text, and is checked as it is read."""

import base64
import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.description import Record
from tdlab.envs.world import CUT
from tdlab.errors import InputError
from tdlab.options import LARGEST_NUMBER
lazy from tdlab.envs.recording import Recording
lazy from tdlab.envs.recording.program import NOT_RECORDED, RecordedProgram

MAX_CHANGES = 100_000
MAX_TEXT_LENGTH = 400  # This applies to the note, and to each line of the program.
FLOAT = np.dtype("<f8")
INTEGER = np.dtype("<i4")


class SavedProgram(Record, frozen=True, kw_only=True):
    """The fields of a RecordedProgram. Each array is compressed with zlib, and written in base 64."""

    per_action: bool
    is_single_precision: bool = False
    note: str = ""
    lines: tuple[str, ...] = ()
    first: str
    change_step: str
    change_entry: str
    change_value: str
    line: str = ""
    alpha_factor: str = ""
    epsilon_factor: str = ""
    next_action: str = ""
    coin: str = ""


def as_saved_program(program: RecordedProgram) -> SavedProgram:
    fields: dict[str, Any] = {
        name: _encode(value) if isinstance(value, np.ndarray) else value
        for name, value in vars(program).items()
    }
    return SavedProgram(**fields)


def _encode(array: NDArray[Any]) -> str:
    if not len(array):
        return ""
    stored = array.astype(FLOAT if array.dtype.kind == "f" else INTEGER)
    return base64.b64encode(zlib.compress(stored.tobytes(), level=1)).decode()


def read_program(saved: SavedProgram, recording: Recording) -> RecordedProgram:
    """Return a saved program, or raise InputError unless it fits these episodes and their world."""
    world = recording.world
    steps = len(recording)
    entries = len(world.state_of if saved.per_action else world.states)
    if not all(text.isprintable() and len(text) <= MAX_TEXT_LENGTH for text in (saved.note, *saved.lines)):
        raise InputError(
            f"Its program's note and lines must be plain text of up to {MAX_TEXT_LENGTH} characters."
        )

    def read(name: str, kind: np.dtype[Any], size: int, bounds: tuple[float, float] | None) -> NDArray[Any]:
        array = _decode(name, getattr(saved, name), kind, size)
        _require(bounds is None or ((bounds[0] <= array) & (array <= bounds[1])).all(), name)
        return array

    def read_by_step(name: str, kind: np.dtype[Any], bounds: tuple[float, float]) -> NDArray[Any]:
        array = read(name, kind, steps, bounds)
        _require(len(array) in (0, steps), name)
        return array

    program = RecordedProgram(
        per_action=saved.per_action,
        is_single_precision=saved.is_single_precision,
        note=saved.note,
        lines=saved.lines,
        first=read("first", FLOAT, entries, (-LARGEST_NUMBER, LARGEST_NUMBER)),
        change_step=read("change_step", INTEGER, MAX_CHANGES, (0, steps - 1)),
        change_entry=read("change_entry", INTEGER, MAX_CHANGES, (0, entries - 1)),
        change_value=read("change_value", FLOAT, MAX_CHANGES, None),  # A program may diverge.
        line=read_by_step("line", INTEGER, (NOT_RECORDED, len(saved.lines) - 1)),
        alpha_factor=read_by_step("alpha_factor", FLOAT, (0, LARGEST_NUMBER)),
        epsilon_factor=read_by_step("epsilon_factor", FLOAT, (0, 1)),
        next_action=read_by_step("next_action", INTEGER, (NOT_RECORDED, len(world.actions) - 1)),
        coin=read_by_step("coin", INTEGER, (0, 1)),
    )
    _require(len(program.first) == entries, "first")
    _require((np.diff(program.change_step) >= 0).all(), "change_step")
    _require(len(program.change_entry) == len(program.change_step), "change_entry")
    _require(len(program.change_value) == len(program.change_step), "change_value")
    given = np.flatnonzero(program.next_action != NOT_RECORDED)
    is_open = program.next_action[given] < world.action_counts[recording.next_state[given]]
    _require((is_open & (recording.ending[given] == CUT)).all(), "next_action")
    return program


def _decode(name: str, text: str, kind: np.dtype[Any], max_size: int) -> NDArray[Any]:
    """Return the array that some text holds. No more than `max_size` elements are ever decompressed."""
    decompressor = zlib.decompressobj()
    try:
        data = decompressor.decompress(base64.b64decode(text, validate=True), max_size * kind.itemsize + 1)
        array = np.frombuffer(data, kind)
    except (ValueError, zlib.error) as error:
        raise _damaged(name) from error
    _require(decompressor.eof or not text, name)
    return array.astype(np.float64 if kind == FLOAT else np.int64)


def _require(is_valid: bool | np.bool_, name: str) -> None:
    if not is_valid:
        raise _damaged(name)


def _damaged(name: str) -> InputError:
    return InputError(f"Its program's {name} is damaged, too long, or does not fit its episodes.")
