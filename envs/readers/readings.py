"""The one rule: a file is used if exactly one reading of it fits and makes sense, and else is asked about."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tdlab import shell
from tdlab.errors import InputError

MAX_OFFERED = 5
WORLD_FILES = "Any world can be written as a world file, in TOML: see docs/files.md."


@dataclass(frozen=True)
class Hints:
    """What the owner of a file has said about it."""

    columns: str = ""
    legend: str = ""
    options: Mapping[str, object] = field(default_factory=dict)  # as --set gives them

    def joined(self, more: Hints) -> Hints:
        return Hints(
            more.columns or self.columns, more.legend or self.legend, {**self.options, **more.options}
        )

    @property
    def in_words(self) -> str:
        settings = (f"{key}={value}" for key, value in self.options.items())
        return ", with ".join([self.legend or self.columns.replace(",", ", "), *settings])

    @property
    def words(self) -> list[str]:
        """As a command line has them."""
        given = [("--columns", self.columns), ("--legend", self.legend)]
        given += [("--set", f"{key}={value}") for key, value in self.options.items()]
        words = []
        for flag, value in given:
            if value.startswith("-"):
                words.append(f"{flag}={value}")
            elif value:
                words += [flag, value]
        return words


@dataclass(frozen=True)
class Reading[Read]:
    result: Read
    hints: Hints  # those that choose it
    summary: str
    preview: Sequence[str]
    sure: bool = True  # if not, it is a guess, and is only ever offered


class AmbiguousError(InputError):
    """A file that needs a word from its owner. Each reading comes with the options that choose it."""

    def __init__(self, doubt: str, readings: Sequence[Reading[object]]) -> None:
        super().__init__(doubt)
        self.readings = readings[:MAX_OFFERED]

    @property
    def lines(self) -> list[str]:
        options = [shell.command(reading.hints.words) for reading in self.readings]
        width = max(map(len, options))
        offers = (
            f"  {option:{width}}   {reading.summary}"
            for option, reading in zip(options, self.readings, strict=True)
        )
        kinds = dict.fromkeys(reading.hints.words[0].partition("=")[0] for reading in self.readings)
        which = "the one that you mean" if len(options) > 1 else "this if it is what you mean"
        return [f"{self.args[0]} Add {which}, or a {' or '.join(kinds)} of your own:", *offers]

    def __str__(self) -> str:
        return "\n".join(self.lines)


def choose[Read](readings: Sequence[Reading[Read]], doubt: str) -> Read:
    sure = [reading for reading in readings if reading.sure]
    if len(sure) == 1:
        return sure[0].result
    raise AmbiguousError(doubt, sure or readings)
