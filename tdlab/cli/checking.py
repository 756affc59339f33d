"""The commands for a method of one's own: start one, and check it."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tdlab import shell
from tdlab.cli.shared import Csv, Json, check_one_format, text_option
from tdlab.errors import InputError, quote
from tdlab.files import write_csv, write_text
from tdlab.options import spell
from tdlab.tui.drawing.glyphs import harmless
from tdlab.tui.drawing.sums import in_line

if TYPE_CHECKING:
    from tdlab.checking.finding import Submission
    from tdlab.checking.verdict import Verdict

FIELDS = (
    *("file", "agrees", "method", "mistake", "error"),
    *("episodes", "step", "state", "action", "got", "expected", "command", "convention"),
)


def starter(
    method: Annotated[str, typer.Argument(help="Such as td0, mc or q-learning.", show_default=False)],
    out: Annotated[Path | None, text_option(help="The file to write (my_METHOD.py).", metavar="FILE")] = None,
) -> None:
    """Write a file for a method of your own, with the update left to fill in."""
    from tdlab.checking.starter import starter
    from tdlab.checking.verdict import read_against

    spec = read_against(method).spec
    path = out or Path(f"my_{spec.method.name.replace('-', '_')}.py")
    if path.suffix != ".py":
        raise InputError(f"A method's file must end in .py, and {quote(str(path))} does not.")
    if path.exists():
        raise InputError(f"{quote(str(path))} already exists. Name another with --out.")
    file = harmless(shell.command([path]))
    write_text(path, starter(spec, file))
    print(f"Wrote {file}. Fill in update, and then run:\n\n    tdlab check {file} --against {spec}")


def check(
    files: Annotated[list[str], typer.Argument(help="Python files, or folders of them.", metavar="FILE...")],
    against: Annotated[
        str | None, text_option(help="The method that it is meant to be, such as td0.", metavar="METHOD")
    ] = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Find where a method of your own first goes wrong. This RUNS the files, with all your rights."""
    from tdlab.checking.finding import submissions_in
    from tdlab.checking.running import judge_all
    from tdlab.checking.verdict import read_against
    from tdlab.cli import output

    check_one_format(json, csv)
    if against:
        read_against(against)
    submissions = submissions_in(files)
    paths = [one.file for one in submissions if not one.why_not_checked]
    unchecked = [one for one in submissions if one.why_not_checked]
    verdicts = []
    with output.progress("checking") as show:
        for verdict in judge_all(paths, against):
            verdicts.append(verdict)
            show(len(verdicts) / len(paths))
    rows = [*map(_row, verdicts), *map(_unchecked_row, unchecked)]
    if json:
        output.print_json({"files": rows})
    elif csv:
        flat = (row | {"episodes": "; ".join(row["episodes"] or ())} for row in rows)
        write_csv(sys.stdout, [FIELDS, *([row[name] for name in FIELDS] for row in flat)])
    else:
        print(*map(harmless, _report(verdicts, unchecked, bool(against))), sep="\n")
    all_checked = bool(verdicts) and all(one.is_hidden for one in unchecked)
    raise typer.Exit(0 if all_checked and all(verdict.agrees for verdict in verdicts) else 1)


def _row(verdict: Verdict) -> dict[str, Any]:
    return {name: getattr(verdict, name) for name in (*FIELDS, "settings", "first")}


def _unchecked_row(submission: Submission) -> dict[str, Any]:
    """Return a row in which `agrees` is None, since the file is not known to be right or wrong."""
    from tdlab.checking.verdict import Verdict

    verdict = Verdict(submission.file, error=f"Not checked. {submission.why_not_checked}")
    return _row(verdict) | {"agrees": None}


def _report(verdicts: list[Verdict], unchecked: list[Submission], named: bool) -> Iterator[str]:
    if len(verdicts) == 1:
        yield from _in_full(verdicts[0], named)
    elif verdicts:
        yield from _listed(verdicts, named)
    else:
        yield "There are no .py files to check."
    if unchecked:
        width = max(len(one.file) for one in unchecked)
        yield from ("", f"{len(unchecked)} not checked:")
        yield from (f"{one.file:<{width}}  {one.why_not_checked}" for one in unchecked)


def _outcome(verdict: Verdict, named: bool) -> str:
    if verdict.error:
        return f"fails: {verdict.error.removeprefix(verdict.file + ': ')}"
    if verdict.agrees:
        agreement = f"agrees with {verdict.method}" if named else f"is {verdict.method}"
        return agreement + (f" (by another convention: {verdict.convention})" if verdict.convention else "")
    likeness = f"differs from {verdict.method}" if named else f"is nearest to {verdict.method}, but differs"
    return likeness + (f": {verdict.mistake}" if verdict.mistake else "")


def _listed(verdicts: list[Verdict], named: bool) -> Iterator[str]:
    width = max(len(verdict.file) for verdict in verdicts)
    yield from (f"{verdict.file:<{width}}  {_outcome(verdict, named)}" for verdict in verdicts)
    right = sum(verdict.agrees for verdict in verdicts)
    hint = " Check a file alone to see where it goes wrong." if right < len(verdicts) else ""
    yield from ("", f"{right} of {len(verdicts)} {'agree' if named else 'are a known method'}.{hint}")


def _in_full(verdict: Verdict, named: bool) -> Iterator[str]:
    from tdlab.checking.cases import COUNT
    from tdlab.checking.verdict import SYMBOLS

    outcome = f"{verdict.file} {_outcome(verdict, named)}".removesuffix(".")
    yield outcome + (f". All {COUNT} cases give the right numbers." if verdict.agrees else ".")
    if verdict.advice:
        yield verdict.advice
    if not verdict.episodes:
        return
    settings = ", ".join(f"{SYMBOLS[name]}={spell(value)}" for name, value in verdict.settings.items())
    first = ", ".join(f"{name}={spell(value)}" for name, value in verdict.first.items())
    start = f"At first {first}, and the rest are 0." if first else "Every estimate starts at 0."
    yield from ("", f"The smallest case found has {settings}. {start}")
    for number, episode in enumerate(verdict.episodes, 1):
        yield f"    episode {number}:  {episode}, {'cut short' if episode[-1].isalpha() else 'end'}"
    parts = "a state, an action and a reward" if "epsilon" in verdict.settings else "a state and a reward"
    yield f"    (each step is {parts})"
    if verdict.entry:
        right, wrong = f"{verdict.expected:.8g}", f"{verdict.got:.8g}"
        yield from (
            "",
            f"After step {verdict.step}, {verdict.entry} should be {right}, but yours is {wrong}.",
        )
        for one in verdict.sums:
            yield from (f"    {line}".rstrip() for line in in_line(one, 4))
        if not verdict.sums:
            yield f"    {verdict.method} leaves it alone at that step."
    yield from ("", "To see that step:", f"    {verdict.command}")
