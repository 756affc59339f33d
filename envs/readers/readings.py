"""Choosing among the readings of a file, or asking the user which one is meant.

A reading is one way to interpret a file, such as one order of its columns or one legend for its symbols.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tdlab import shell
from tdlab.errors import InputError

MAX_READINGS_OFFERED = 5
WORLD_FILES = "Any world can be written as a world file, in TOML: see docs/files.md."


@dataclass(frozen=True)
class Hints:
    """What the user has said about how to read a file, with --columns, --legend and --set."""

    columns: str = ""
    legend: str = ""
    options: Mapping[str, object] = field(default_factory=dict)

    def joined(self, overrides: Hints) -> Hints:
        """Return these hints combined with others, which win wherever both have a value."""
        return Hints(
            columns=overrides.columns or self.columns,
            legend=overrides.legend or self.legend,
            options={**self.options, **overrides.options},
        )

    @property
    def in_words(self) -> str:
        """Return a label for a menu, such as `-1=floor, with step=-1`."""
        subject = self.legend or self.columns.replace(",", ", ")
        settings = [f"{key}={value}" for key, value in self.options.items()]
        return ", with ".join([subject, *settings])

    @property
    def words(self) -> list[str]:
        """Return the command-line arguments that give these hints."""
        flags_and_values = [("--columns", self.columns), ("--legend", self.legend)]
        flags_and_values += [("--set", f"{key}={value}") for key, value in self.options.items()]
        arguments = []
        for flag, value in flags_and_values:
            if value.startswith("-"):  # As a separate argument, it would be taken for a flag.
                arguments.append(f"{flag}={value}")
            elif value:
                arguments += [flag, value]
        return arguments


@dataclass(frozen=True)
class Reading[Result]:
    """One interpretation of a file, with the hints that select it and a description for the user."""

    result: Result
    hints: Hints
    summary: str
    preview: Sequence[str]
    is_confident: bool = True  # Any other reading is a guess, which is offered but never used unasked.


class AmbiguousError(InputError):
    """The user must say how to read a file. The message lists the options that select each reading."""

    def __init__(self, reason: str, readings: Sequence[Reading[object]]) -> None:
        super().__init__(reason)
        self.readings = readings[:MAX_READINGS_OFFERED]

    @property
    def lines(self) -> list[str]:
        """Return the lines of the message: the question, and then the option and summary of each reading."""
        reason = self.args[0]
        options = [shell.command(reading.hints.words) for reading in self.readings]
        flags = dict.fromkeys(reading.hints.words[0].partition("=")[0] for reading in self.readings)
        which = "the one that you mean" if len(options) > 1 else "this if it is what you mean"
        lines = [f"{reason} Add {which}, or a {' or '.join(flags)} of your own:"]

        width = max(map(len, options))
        for option, reading in zip(options, self.readings, strict=True):
            lines.append(f"  {option:{width}}   {reading.summary}")
        return lines

    def __str__(self) -> str:
        return "\n".join(self.lines)


def choose_reading[Result](readings: Sequence[Reading[Result]], reason_to_ask: str) -> Result:
    """Return the result of the only confident reading. If there are none or several, ask the user."""
    confident = [reading for reading in readings if reading.is_confident]
    if len(confident) == 1:
        return confident[0].result
    raise AmbiguousError(reason_to_ask, confident or readings)
