"""What can be wrong around the update rule: in the table, the exploration, the loop and the parameters.

`diagnose` gives the findings, and `describe_result` compares what was learned with the exact answer. A
program that plans from the model is judged by `planning.check_planning`.
"""

from collections.abc import Callable, Iterable

from tdlab.watching.diagnoses import exploration, loop, schedule, table
from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.diagnoses.result import describe_result
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.run import Run

__all__ = ["describe_result", "diagnose", "root_cause"]

type Diagnosis = Callable[[Evidence], Finding | None]

# Each of these makes a right rule look wrong, so the first that is found is reported alone.
ROOT_CAUSES: list[Diagnosis] = [
    table.holds_integers,
    table.rows_are_shared,
    table.two_tables_are_one,
    table.is_reset_each_episode,
    loop.steps_after_the_end,
    exploration.action_is_not_advanced,
]
# Each of these may cause those that follow it.
DIAGNOSES: list[Diagnosis] = [
    loop.alpha_is_out_of_range,
    loop.gamma_is_out_of_range,
    table.never_changes,
    table.overflows,
    exploration.epsilon_is_reversed,
    exploration.takes_the_worst_action,
    exploration.acts_on_the_previous_state,
    exploration.never_explores_an_action,
    schedule.epsilon_is_badly_scheduled,
    schedule.alpha_is_badly_scheduled,
    exploration.epsilon_is_not_followed,
    loop.episodes_stop_at_once,
    loop.has_only_one_episode,
    loop.ignores_truncation,
    loop.reward_is_not_found,
    loop.alpha_is_too_large,
]


def diagnose(run: Run, identification: Identification | None) -> list[Finding]:
    """Return the findings, with those of `identification`, but none that may only follow from an error."""
    evidence = Evidence(run, identification)
    if causes := _up_to_first_error(ROOT_CAUSES, evidence):
        return causes
    in_rule = list(identification.errors) if identification else []
    if any(finding.severity == "error" for finding in in_rule):
        return in_rule
    return in_rule + _up_to_first_error(DIAGNOSES, evidence)


def root_cause(run: Run) -> list[Finding]:
    """Return the fault, if there is one, that would spoil any rule with any rewards."""
    return _up_to_first_error(ROOT_CAUSES, Evidence(run, None))


def _up_to_first_error(diagnoses: Iterable[Diagnosis], evidence: Evidence) -> list[Finding]:
    findings = []
    for diagnosis in diagnoses:
        if finding := diagnosis(evidence):
            findings.append(finding)
            if finding.severity == "error":
                break
    return findings
