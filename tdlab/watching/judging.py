"""From a recorded run to a report: identifying the rule, diagnosing the rest, and weighing the evidence."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tdlab.errors import InputError
from tdlab.options import Value
from tdlab.watching.diagnoses import describe_result, diagnose, root_cause
from tdlab.watching.diagnoses.planning import check_planning
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.recording.assembling import run_of
from tdlab.watching.recording.tables import key_of
from tdlab.watching.report import Report, place_of
from tdlab.watching.rules import identify
from tdlab.watching.run import Run
from tdlab.watching.running import program as running
from tdlab.watching.running.program import Execution, Program, execute
from tdlab.watching.running.source import only_defines
from tdlab.watching.running.suggestions import suggest_call
from tdlab.watching.wording import short, title_of
from tdlab.words import plural

MIN_CONFIRMED = 20  # Fewer updates than this may all have missed the case that is wrong.
MIN_SHARE_CONFIRMED = 0.95
STEPS_WITH_OTHER_REWARDS = 5_000
OTHER_REWARDS_NOTE = (
    "The real rewards were too rare to show the rule, so the program was run a second time with others."
)
RESTART_NOTE = "It starts again with a new table. Only its first run was checked."
# These say in words what a method's options mean. Each is filled in with the option's value.
_OPTIONS_IN_WORDS = {"visit": "{}-visit returns", "trace": "{} traces", "ratio": "{} importance sampling"}
_USES_MODEL = re.compile(r"""\.P\b|["']P["']""")


class Expected(NamedTuple):
    """The method that a program is meant to be, with any settings that were named."""

    method: str
    settings: Mapping[str, Value]


class Judgement(NamedTuple):
    """A report, with the run that best shows what it says, and the method that was found in that run."""

    report: Report
    run: Run | None = None
    identification: Identification | None = None


def judge_program(program: Program, table: str | None = None, expected: Expected | None = None) -> Judgement:
    """Run a program and judge it. If rare rewards hide its rule, run it again with others."""
    execution = execute(program)
    try:
        judgement = _judge_execution(program, execution, table, expected)
    except InputError as error:  # It asks which table holds the estimates.
        judgement = Judgement(Report(doubt=str(error)))

    report = judgement.report
    if execution.crash:
        report = replace(report, findings=(execution.crash, *report.findings))
    if execution.ran_out_of_time:
        where = f", at {place_of(execution.last_line)}" if execution.last_line else ""
        note = f"It was stopped after {running.SECONDS_PER_RUN} s{where}."
        report = replace(report, notes=(*report.notes, note))
    return judgement._replace(report=report)


def judge_run(run: Run, expected: Expected | None = None) -> Judgement:
    identification = identify(run, expected.method if expected else None)
    findings = [*diagnose(run, identification), *_unexpected(identification, expected)]
    return Judgement(_report(run, identification, findings), run, identification)


def _judge_execution(
    program: Program, execution: Execution, table: str | None, expected: Expected | None
) -> Judgement:
    has_ended = not execution.crash and not execution.ran_out_of_time
    run = run_of(execution.recorder, table) if execution.recorder.transitions else None
    if run is None or not any(len(each.changes) for each in run.tables):
        report = _judge_planning(execution, expected) if has_ended or run else None
        if report:
            return Judgement(report)
    if run is None:
        return Judgement(Report(doubt=_why_no_steps(program, execution)))

    run = replace(run, files=_files_of(execution))
    if not has_ended:
        run = replace(run, is_complete=False, is_last_checkpoint_final=False)
    first = judge_run(run, expected)
    # With rare rewards, a table that is remade for each episode also seems never to change.
    has_clear_error = any(error.kind != "table-never-changes" for error in first.report.errors)
    is_ambiguous = first.identification is not None and first.identification.is_ambiguous
    is_settled = first.report.is_confirmed or (has_clear_error and not is_ambiguous)
    if is_settled or not has_ended or not run.steps.has_sparse_rewards:
        return first
    recorder = execute(program, _other_reward, STEPS_WITH_OTHER_REWARDS).recorder
    if not recorder.transitions:
        return first
    second = replace(run_of(recorder, table), files=run.files, is_complete=False)
    return _combine(first, judge_run(second, expected))


def _files_of(execution: Execution) -> tuple[str, ...]:
    """Return all the program's files and cells, including those that never call the environment."""
    return tuple(cell.name for cell in execution.code)


def _other_reward(state: Any, action: Any, reward: float, next_state: Any) -> float:
    """Return a reward from -0.9 to 0.9, which is always the same for one transition, and never 0."""
    transition = repr((key_of(state), key_of(action), key_of(next_state)))
    return (zlib.crc32(transition.encode()) % 180 - 89.5) / 100


def _combine(real: Judgement, other: Judgement) -> Judgement:
    """Take the verdict on the rule from the run with other rewards, and the rest from the real run."""
    assert real.run
    assert other.run
    rule = other.identification
    errors = other.report.errors
    causes = {cause.kind for cause in root_cause(other.run)}
    if real.report.errors and not (causes or (rule and rule.errors)):
        return real
    if rule and not rule.errors:  # An error of any other kind may be an effect of the other rewards.
        kinds = {"other-method", "other-setting", *causes}
        errors = [error for error in errors if error.kind in kinds]
    if not errors and not other.report.is_confirmed:
        return real

    evidence = _evidence(other.run, rule, " of a second run") if rule else ""
    if rule:  # Its step sizes and rewards belong to the steps of the other run.
        known = np.unique(rule.alpha[~np.isnan(rule.alpha)].round(6))
        alpha = np.full(len(real.run.steps), known[0] if len(known) == 1 else np.nan)
        rule = replace(rule, alpha=alpha, rewards=None, errors=())
    kinds = {"table-never-changes", *(error.kind for error in errors)}
    behaviour = [finding for finding in diagnose(real.run, rule) if finding.kind not in kinds]
    result = describe_result(real.run, rule)
    report = replace(
        other.report,
        evidence=evidence,
        findings=(*errors, *behaviour),
        from_second_run=tuple(errors),
        result=result and f"This is from the real run. {result}",
        notes=(*real.report.notes, OTHER_REWARDS_NOTE),
    )
    return other._replace(report=report) if errors else Judgement(report, real.run, rule)


def _judge_planning(execution: Execution, expected: Expected | None) -> Report | None:
    """Judge a program that reads the model. If it made several environments, it may have solved any one."""
    if not any(_USES_MODEL.search(cell.text) for cell in execution.code):
        return None
    files = _files_of(execution)
    checks = (check_planning(env, execution.variables, files) for env in execution.recorder.envs)
    verdicts = list(filter(None, checks))
    if not verdicts:
        return None
    verdict = next((each for each in verdicts if each.agrees), verdicts[-1])
    findings = verdict.findings
    if expected:
        message = f"It plans from the model, but {title_of(expected.method)} learns from steps."
        findings += (Finding("error", "other-method", message),)
    if verdict.agrees or findings:
        return Report(is_confirmed=verdict.agrees, evidence=verdict.summary, findings=findings)
    return Report(doubt=verdict.summary)


def _why_no_steps(program: Program, execution: Execution) -> str:
    if execution.ran_out_of_time:
        return "It ran out of time before it took a step in an environment."
    if not program.call and only_defines(execution.code):
        return f"It only defines things. {suggest_call(execution.code)}"
    if not execution.recorder.envs:
        return (
            "It made no environment with gymnasium.make. "
            "If it has one of its own, add the line `env = tdlab.watch(env)` where that is made."
        )
    return (
        "It took no steps, and left no values or policy to compare with the exact answer. "
        "Start its training with --call."
    )


def _report(run: Run, identification: Identification | None, findings: list[Finding]) -> Report:
    notes = (RESTART_NOTE,) if run.is_restarted and len(run.steps.episodes) > 1 else ()
    report = Report(findings=tuple(findings), result=describe_result(run, identification), notes=notes)
    if identification is None:
        return replace(report, doubt=_why_not_identified(run))

    tested, confirmed = identification.tested, identification.confirmed
    report = replace(report, method=identification.method, evidence=_evidence(run, identification))
    if confirmed < MIN_SHARE_CONFIRMED * tested:
        return replace(
            report, doubt="Too many of its updates fit neither that method nor any mistake that tdlab knows."
        )
    if confirmed < MIN_CONFIRMED:
        return replace(report, doubt="Too few updates could be tested. Let it train for longer.")
    return replace(report, is_confirmed=True)


def _evidence(run: Run, found: Identification, which_run: str = "") -> str:
    parameters = [f"α {found.alpha_in_words}", f"γ {short(found.gamma)}"]
    if found.lam is not None:
        parameters.append(f"λ {short(found.lam)}")
    if found.n is not None:
        parameters.append(f"n {found.n}")
    parameters += [_OPTIONS_IN_WORDS[name].format(word) for name, word in found.options]
    tables = " and ".join(f"`{table.name}`" for table in run.tables)
    shaping = "" if found.rewards is None else " It learns from rewards of its own."
    tested = plural(found.tested, "tested update")
    return (
        f"In {plural(len(run.steps), 'step')}{which_run}, {found.confirmed:,} of {tested} to {tables} "
        f"matched {title_of(found.method)}, with {', '.join(parameters[:-1])} and {parameters[-1]}.{shaping}"
    )


def _why_not_identified(run: Run) -> str:
    steps = plural(len(run.steps), "step")
    if not run.tables:
        return run.why_no_table or f"No table of estimates was found in {steps}."
    name = f"`{run.tables[0].name}`"
    if not any(len(table.changes) for table in run.tables):
        return f"{name} never changed in {steps}. If the estimates are elsewhere, name them with --table."
    return (
        f"The changes to {name} in {steps} fit no method or mistake that tdlab knows. It may be a correct "
        "variant. Try it without extras such as a bonus, a target table or batched updates. If the "
        "estimates are in another variable, name it with --table."
    )


def _unexpected(found: Identification | None, expected: Expected | None) -> list[Finding]:
    """Return an error for each way in which a program is not the method that it is meant to be."""
    if not found or not expected:
        return []
    if found.method != expected.method:
        message = (
            f"Its updates are those of {title_of(found.method)}, but it is meant to be "
            f"{title_of(expected.method)}."
        )
        return [Finding("error", "other-method", message)]

    used: dict[str, Any] = {"alpha": found.alpha_in_words.lower(), "lambda": found.lam, "n": found.n}
    used |= dict(found.options)
    numbers = used | {"alpha": found.alpha}
    return [
        Finding("error", "other-setting", f"Its {name} is {_written(used[name])}, not {_written(value)}.")
        for name, value in expected.settings.items()
        if used.get(name) is not None and not _is_same(numbers[name], used[name], value)
    ]


def _written(value: Value) -> str:
    return short(value) if isinstance(value, float) else str(value)


def _is_same(numbers: Any, in_words: Any, meant: Value) -> bool:
    """Return whether a setting has the value that was meant, at every step if it can vary."""
    if isinstance(meant, str):
        return bool(in_words == meant)
    numbers = np.atleast_1d(numbers)
    return bool(np.allclose(numbers[~np.isnan(numbers)], meant, rtol=1e-3))
