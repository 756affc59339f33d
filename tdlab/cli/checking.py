"""The `starter` and `check` commands, for a method or a program that a user writes."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from tdlab import shell
from tdlab.cli.shared import Csv, Json, check_one_format, text_option
from tdlab.errors import InputError, quote
from tdlab.files import read_text, reading, write_csv, write_text
from tdlab.options import spell
from tdlab.tui.drawing.glyphs import printable
from tdlab.tui.drawing.sums import in_line
lazy from tdlab.checking.cases import SETTING_SYMBOLS
lazy from tdlab.checking.files import CheckOptions
lazy from tdlab.checking.random_cases import CASE_COUNT
lazy from tdlab.checking.reference import read_reference
lazy from tdlab.checking.starter import starter_text
lazy from tdlab.checking.submissions import Submission, find_submissions
lazy from tdlab.checking.verdict import Verdict
lazy from tdlab.checking.workers import judge_all
lazy from tdlab.cli import output
lazy from tdlab.watching.findings import Finding
lazy from tdlab.watching.report import finding_as_json
lazy from tdlab.watching.running.environments import check_env_id

# Each of these is an attribute of a Verdict.
CSV_COLUMNS = (
    "file",
    "agrees",
    "method",
    "mistake",
    "error",
    "episodes",
    "step",
    "state",
    "action",
    "got",
    "expected",
    "command",
    "convention",
)
DECIMALS = 4  # in an equation


def starter(
    method: Annotated[str, typer.Argument(help="Such as td0, mc or q-learning.", show_default=False)],
    out: Annotated[Path | None, text_option(help="The file to write (my_METHOD.py).", metavar="FILE")] = None,
) -> None:
    """Write a file for a method of your own, with the update left to fill in."""
    spec = read_reference(method).spec
    path = out or Path(f"my_{spec.method.name.replace('-', '_')}.py")
    if path.suffix != ".py":
        raise InputError(f"A method's file must end in .py, and {quote(str(path))} does not.")
    if path.exists():
        raise InputError(f"{quote(str(path))} already exists. Name another with --out.")
    quoted_path = printable(shell.command([path]))
    write_text(path, starter_text(spec, quoted_path))
    print(f"Wrote {quoted_path}. Fill in update, and then run:\n")
    print(f"    tdlab check {quoted_path} --against {spec}")


def check(
    files: Annotated[list[str], typer.Argument(help="Programs, notebooks or folders.", metavar="FILE...")],
    against: Annotated[
        str | None, text_option(help="The method that it is meant to be, such as td0.", metavar="METHOD")
    ] = None,
    call: Annotated[
        str | None, text_option(help="Code, or a .py driver, to run after each file.", metavar="CODE")
    ] = None,
    env: Annotated[
        str | None, text_option(help="The Gymnasium id of the call's variable env.", metavar="ID")
    ] = None,
    table: Annotated[
        str | None, text_option(help="The variable that holds a program's estimates.", metavar="NAME")
    ] = None,
    json: Json = False,
    csv: Csv = False,
) -> None:
    """Find what is wrong with your own program or method. This RUNS the files, with all your rights."""
    check_one_format(json, csv)
    if against:
        read_reference(against)  # This refuses a bad method before any file is run.
    options = CheckOptions(against, call, env, table)
    _check_call(options)
    submissions = find_submissions(files)
    files_to_check = [submission.file for submission in submissions if not submission.why_not_checked]
    unchecked = [submission for submission in submissions if submission.why_not_checked]

    verdicts = []
    with output.progress("checking") as show_progress:
        for verdict in judge_all(files_to_check, options):
            verdicts.append(verdict)
            show_progress(len(verdicts) / len(files_to_check))
    verdicts.sort(key=lambda verdict: files_to_check.index(verdict.file))

    rows = [*map(_verdict_row, verdicts), *map(_unchecked_row, unchecked)]
    if json:
        output.print_json({"files": rows})
    elif csv:
        write_csv(sys.stdout, [CSV_COLUMNS, *map(_csv_cells, rows)])
    else:
        for line in _report_lines(verdicts, unchecked, has_reference=bool(against)):
            print(printable(line))

    all_were_checked = bool(verdicts) and all(submission.is_hidden for submission in unchecked)
    all_agree = all(verdict.agrees for verdict in verdicts)
    raise typer.Exit(0 if all_were_checked and all_agree else 1)


def _check_call(options: CheckOptions) -> None:
    """Refuse a bad --call or --env before any file is run."""
    if options.env_id:
        if not options.call:
            raise InputError("--env makes the variable env for --call, so give --call too.")
        check_env_id(options.env_id)
    if options.call and options.call.endswith(".py"):
        with reading(Path(options.call)):
            read_text(Path(options.call))


# The verdicts as data.


def _verdict_row(verdict: Verdict) -> dict[str, Any]:
    """Return the verdict's fields under their names in the JSON."""
    row = {name: getattr(verdict, name) for name in CSV_COLUMNS}
    findings = [finding_as_json(finding) for finding in _findings(verdict)]
    return row | {"settings": verdict.settings, "first": verdict.first_estimates, "findings": findings}


def _findings(verdict: Verdict) -> tuple[Finding, ...]:
    """Return a program's findings, or else one for the way in which the file fails or differs."""
    if verdict.program_report:
        return verdict.program_report.findings
    if verdict.agrees:
        return ()
    kind = "-".join((verdict.mistake or ("failure" if verdict.error else "wrong update")).split())
    message = verdict.error or verdict.advice or f"It differs from {verdict.method}."
    return (Finding("error", kind, message, verdict.step - 1 if verdict.step else None),)


def _unchecked_row(submission: Submission) -> dict[str, Any]:
    """Return a row in which `agrees` is None, since the file is not known to be right or wrong."""
    verdict = Verdict(submission.file, error=f"Not checked. {submission.why_not_checked}")
    return _verdict_row(verdict) | {"agrees": None, "findings": []}


def _csv_cells(row: dict[str, Any]) -> list[Any]:
    """Return a row's values in the order of the columns, with all its episodes in one cell."""
    flat_row = row | {"episodes": "; ".join(row["episodes"] or ())}
    return [flat_row[name] for name in CSV_COLUMNS]


# The verdicts as text. `has_reference` says whether --against named a method.


def _report_lines(verdicts: list[Verdict], unchecked: list[Submission], has_reference: bool) -> Iterator[str]:
    """Yield the details of a single file or a summary of several, and then list what was not checked."""
    if len(verdicts) == 1:
        yield from _detail_lines(verdicts[0], has_reference)
    elif verdicts:
        yield from _summary_lines(verdicts, has_reference)
    else:
        yield "There are no .py files or notebooks to check."

    if unchecked:
        yield ""
        yield f"{len(unchecked)} not checked:"
        width = max(len(submission.file) for submission in unchecked)
        for submission in unchecked:
            yield f"{submission.file:<{width}}  {submission.why_not_checked}"


def _describe_outcome(verdict: Verdict, has_reference: bool) -> str:
    """Return the phrase that follows a file's name, such as "differs from td0: wrong sign"."""
    if verdict.program_report:
        return verdict.program_report.headline()
    if verdict.error:
        return f"fails: {verdict.error.removeprefix(verdict.file + ': ')}"

    method = verdict.method
    if verdict.agrees:
        outcome = f"agrees with {method}" if has_reference else f"is {method}"
        if verdict.convention:
            outcome += f" (by another convention: {verdict.convention})"
    else:
        outcome = f"differs from {method}" if has_reference else f"is nearest to {method}, but differs"
        if verdict.mistake:
            outcome += f": {verdict.mistake}"
    return outcome


def _summary_lines(verdicts: list[Verdict], has_reference: bool) -> Iterator[str]:
    """Yield a line for each file, and then say how many are right."""
    width = max(len(verdict.file) for verdict in verdicts)
    for verdict in verdicts:
        outcome = _describe_outcome(verdict, has_reference)
        if verdict.program_report and verdict.program_report.outcome == "cannot tell":
            first_sentence = verdict.program_report.doubt.partition(". ")[0]
            outcome += f". {first_sentence.removesuffix('.')}."
        yield f"{verdict.file:<{width}}  {outcome}"

    agreeing = sum(verdict.agrees for verdict in verdicts)
    has_programs = any(verdict.program_report for verdict in verdicts)
    predicate = "agree" if has_reference or has_programs else "are a known method"
    total = f"{agreeing} of {len(verdicts)} {predicate}."
    if agreeing < len(verdicts):
        total += " Check a file alone to see where it goes wrong."
    yield ""
    yield total


def _detail_lines(verdict: Verdict, has_reference: bool) -> Iterator[str]:
    """Yield the full report on one file: the outcome, and any case in which it goes wrong."""
    if verdict.program_report:
        yield from verdict.program_report.lines(verdict.file)
        return
    outcome = _describe_outcome(verdict, has_reference).removesuffix(".")
    headline = f"{verdict.file} {outcome}."
    if verdict.agrees:
        headline += f" All {CASE_COUNT} cases give the right numbers."
    yield headline
    if verdict.advice:
        yield verdict.advice
    if not verdict.episodes:
        return

    yield ""
    yield from _case_lines(verdict, verdict.episodes)
    if verdict.entry:
        yield ""
        yield from _difference_lines(verdict)
    yield ""
    yield "To see that step:"
    yield f"    {verdict.command}"


def _case_lines(verdict: Verdict, episodes: list[str]) -> Iterator[str]:
    """Yield the settings, the first estimates and the episodes of the verdict's smallest case."""
    settings = [f"{SETTING_SYMBOLS[name]}={spell(value)}" for name, value in verdict.settings.items()]
    estimates = [f"{name}={spell(value)}" for name, value in verdict.first_estimates.items()]
    if estimates:
        start = f"At first {', '.join(estimates)}, and the rest are 0."
    else:
        start = "Every estimate starts at 0."
    yield f"The smallest case found has {', '.join(settings)}. {start}"

    for number, episode in enumerate(episodes, 1):
        stops_at_state = episode[-1].isalpha()  # One that reaches the terminal state stops at a reward.
        ending = "cut short" if stops_at_state else "end"
        yield f"    episode {number}:  {episode}, {ending}"
    has_actions = "epsilon" in verdict.settings  # Only a method that learns Q has ε.
    parts = "a state, an action and a reward" if has_actions else "a state and a reward"
    yield f"    (each step is {parts})"


def _difference_lines(verdict: Verdict) -> Iterator[str]:
    """Yield both values of the estimate that goes wrong, and the arithmetic that gives the right one."""
    yield (
        f"After step {verdict.step}, {verdict.entry} should be {verdict.expected:.8g}, "
        f"but yours is {verdict.got:.8g}."
    )
    for equation in verdict.equations:
        for line in in_line(equation, DECIMALS):
            yield f"    {line}".rstrip()
    if not verdict.equations:
        yield f"    {verdict.method} leaves it alone at that step."
