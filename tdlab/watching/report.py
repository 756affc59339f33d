"""The report on a program: its outcome, what was confirmed and what was found, as text and as data."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from tdlab.watching.findings import Finding
from tdlab.watching.run import SourceLine
from tdlab.watching.wording import title_of
from tdlab.words import plural

WIDTH = 100
INDENT = "    "
_UNBREAKABLE = re.compile(
    r"`[^`]+`|[αγλ] [\d.]"
)  # Code stays on one line, and so does a symbol with its value.
_UNBREAKABLE_CODE = re.compile(r"[-+*/] \S|\[[^]]*\]")  # These are an operator and a subscript.
_TIE = "\N{NO-BREAK SPACE}"


@dataclass(frozen=True, repr=False)
class Report:
    method: str | None = None  # This is the built-in method that the program follows, or is meant to.
    is_confirmed: bool = False  # Enough of its updates, or its result, were seen to be right.
    evidence: str = ""  # These sentences say what was compared, and how much of it matched.
    doubt: str = ""  # If nothing was confirmed, these say why, and what to try.
    findings: tuple[Finding, ...] = ()
    result: str | None = None  # This compares what was learned with the exact answer.
    notes: tuple[str, ...] = ()  # These are about how the program was run.
    # If rare rewards called for a second run, these findings come from it. Otherwise this is None.
    from_second_run: tuple[Finding, ...] | None = None
    command: str | None = None  # This opens the recorded run in the simulator.

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]

    @property
    def crash(self) -> Finding | None:
        return next((error for error in self.errors if error.kind == "crash"), None)

    @property
    def agrees(self) -> bool:
        return self.is_confirmed and not self.errors

    @property
    def outcome(self) -> Literal["agrees", "differs", "fails", "cannot tell"]:
        if self.crash:
            return "fails"
        if self.errors:
            return "differs"
        return "agrees" if self.is_confirmed else "cannot tell"

    def headline(self) -> str:
        """Return the verdict as a phrase that can follow the program's name."""
        warnings = [_in_words(finding) for finding in self.findings if finding.severity == "warning"]
        errors = [_in_words(error) for error in self.errors if error is not self.crash]
        if self.crash:
            phrase = f"fails: {describe_crash(self.crash).removesuffix('.')}"
            return f"{phrase}; also {', '.join(errors)}" if errors else phrase
        if errors:
            return f"has {plural(len(errors), 'error')}: {', '.join(errors)}"
        reference = title_of(self.method) if self.method else "the exact answer"
        phrase = f"agrees with {reference}" if self.agrees else "cannot be judged"
        if warnings:
            return f"{phrase}, with {plural(len(warnings), 'warning')}: {', '.join(warnings)}"
        return phrase

    def lines(self, name: str) -> Iterator[str]:
        """Yield the whole report on the program of this name."""
        yield f"{name} {'fails' if self.crash else self.headline()}."  # A crash is described below.
        yield from _wrap(self.evidence)
        if self.outcome == "cannot tell":
            yield from _wrap(self.doubt)
        for finding in self.findings:
            yield ""
            yield from _finding_lines(finding, self._run_of(finding))
        for paragraph in filter(None, (self.result, *self.notes)):
            yield ""
            yield from _wrap(paragraph)
        if self.command:
            yield from ("", "To see the run:", f"{INDENT}{self.command}")

    def _run_of(self, finding: Finding) -> str:
        if self.from_second_run is None:
            return ""
        return " in the second run" if finding in self.from_second_run else " in the real run"

    def __repr__(self) -> str:
        return "\n".join(self.lines("The program"))


def finding_as_json(finding: Finding) -> dict[str, Any]:
    line = finding.line
    return {
        "severity": finding.severity,
        "kind": finding.kind,
        "message": finding.message,
        "step": None if finding.step is None else int(finding.step) + 1,
        "line": line.number if line else None,
        "source": line.file if line else None,
        "sums": list(finding.sums),
    }


def describe_crash(crash: Finding) -> str:
    return f"{place_of(crash.line)}: {crash.message}" if crash.line else crash.message


def place_of(line: SourceLine) -> str:
    return f"{line.file} line {line.number}"


def _in_words(finding: Finding) -> str:
    return finding.kind.replace("-", " ")


def _finding_lines(finding: Finding, which_run: str) -> Iterator[str]:
    when = "" if finding.step is None else f", first at step {finding.step + 1:,}"
    yield from _wrap(f"{finding.severity.capitalize()}{which_run}{when}: {finding.message}")
    if finding.line:
        yield from _source_lines(finding.line)
    for line in finding.sums:
        yield f"{INDENT}{line}"


def _source_lines(line: SourceLine) -> list[str]:
    """Return a line of the program after its place, or below it if the two are too long together."""
    place = f"{INDENT}{place_of(line)}:"
    if len(together := f"{place}  {line.text}") <= WIDTH:
        return [together]
    parts = _break_lines(line.text, _UNBREAKABLE_CODE, WIDTH - 2 * len(INDENT))
    return [place, *(2 * INDENT + part for part in parts)]


def _break_lines(text: str, unbreakable: re.Pattern[str], width: int) -> list[str]:
    """Break text at spaces, except those inside a match of the pattern."""
    tied = unbreakable.sub(lambda match: match[0].replace(" ", _TIE), text)
    lines = textwrap.wrap(tied, width, break_long_words=False, break_on_hyphens=False)
    return [line.replace(_TIE, " ") for line in lines]


def _wrap(text: str) -> Iterator[str]:
    """Yield the text in lines that fit. An indented line is something to copy, and is never broken."""
    for line in text.splitlines():
        if line.startswith(INDENT):
            yield line
        else:
            yield from _break_lines(line, _UNBREAKABLE, WIDTH)
