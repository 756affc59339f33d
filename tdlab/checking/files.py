"""Judging one file, as an `update` function or as a whole program, whichever its text shows it to be."""

import traceback
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from tdlab.checking.reference import read_reference
from tdlab.checking.trial import judge
from tdlab.checking.verdict import Verdict
from tdlab.errors import InputError
from tdlab.files import reading
from tdlab.watching.judging import Expected, Judgement, judge_program
from tdlab.watching.report import Report, describe_crash
from tdlab.watching.running.program import Program
from tdlab.watching.running.source import NOTEBOOK_SUFFIX, is_update_function, read_cells
from tdlab.watching.showing import save_run


class CheckOptions(NamedTuple):
    against: str | None = None
    call: str | None = None
    env_id: str | None = None
    table: str | None = None


def is_program(file: str, options: CheckOptions) -> bool:
    """Return whether to run the file as it stands. One that cannot be read is refused either way."""
    if options.call or Path(file).suffix.lower() == NOTEBOOK_SUFFIX:
        return True
    try:
        return not is_update_function(read_cells(file))
    except InputError, OSError:
        return False


def judge_function(file: str, options: CheckOptions) -> Verdict:
    return judge(file, read_reference(options.against) if options.against else None)


def judge_whole_program(file: str, options: CheckOptions) -> Verdict:
    expected = None
    if options.against:
        reference = read_reference(options.against)
        expected = Expected(reference.spec.method.name, reference.named_settings)
    try:
        with reading(Path(file)):
            read_cells(file)
    except InputError as error:
        return Verdict(file, error=str(error))

    try:
        judgement = judge_program(Program(file, options.call, options.env_id), options.table, expected)
    except Exception as error:  # The program's own errors are in the report, so this is not one of them.
        judgement = Judgement(Report(doubt=_describe_failure(error)))
    report = _with_saved_run(judgement, options.against or "")
    mistake = next((error for error in report.errors if error is not report.crash), None)
    error_text = None
    if report.crash:
        error_text = describe_crash(report.crash)
    elif report.outcome == "cannot tell":
        error_text = f"Cannot tell. {report.doubt}"
    return Verdict(
        file,
        agrees=report.agrees,
        method=report.method,
        mistake=mistake.kind if mistake else None,
        error=error_text,
        step=int(mistake.step) + 1 if mistake and mistake.step is not None else None,
        command=report.command,
        program_report=report,
    )


def _with_saved_run(judgement: Judgement, against: str) -> Report:
    """Return the report with a command that opens its run, or else with the reason why there is none."""
    report = judgement.report
    if not judgement.run or not judgement.run.tables:
        return report
    try:
        command = save_run(judgement.run, judgement.identification, report.findings, against)
    except Exception as error:  # The verdict stands without it.
        note = f"The run cannot be opened in the simulator. {_describe_failure(error)}"
        return replace(report, notes=(*report.notes, note))
    return replace(report, command=command)


def _describe_failure(error: Exception) -> str:
    """Say what went wrong in tdlab's own work, with the place if it was not foreseen."""
    if isinstance(error, InputError | OSError):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    place = f"{Path(frame.filename).name} line {frame.lineno}"
    return f"tdlab itself failed, which does not mean that the program is wrong: {error!r}, at {place}."
