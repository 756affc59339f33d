"""`tdlab.watch`, which checks a program from inside it."""

from typing import Any

from tdlab.api.lab import Lab, lab_of_run
from tdlab.errors import InputError
from tdlab.watching.judging import Judgement, judge_run
from tdlab.watching.recording.assembling import run_of
from tdlab.watching.recording.recorder import Recorder
from tdlab.watching.report import Report
from tdlab.watching.running.home_made import HomeMade
from tdlab.watching.running.hooks import Hooks


class Watched(HomeMade):
    """An environment that records the program that uses it."""

    def report(self, table: str | None = None) -> Report:
        """Return what `tdlab check` would say of the steps so far. `table` names the estimates."""
        return self._judge(table).report

    def lab(self, table: str | None = None) -> Lab:
        """Return a lab that replays the program's table beside the real method, on the same steps."""
        report, run, identification = self._judge(table)
        if run is None:
            raise InputError(report.doubt)
        return lab_of_run(run, identification, report.findings)

    def _judge(self, table: str | None) -> Judgement:
        if self._recorder.transitions:
            self._recorder.finish()
        if self._recorder.failure:
            return Judgement(Report(doubt=f"Its steps could not be recorded. {self._recorder.failure}"))
        if not self._recorder.transitions:
            return Judgement(Report(doubt="It has taken no steps in the environment that watch returned."))
        try:
            return judge_run(run_of(self._recorder, table))
        except InputError as error:
            return Judgement(Report(doubt=str(error).replace("--table ", "table=")))


def watch(env: Any) -> Watched:
    """Return a wrapper to train with in place of `env`, which can be any object with `reset` and `step`."""
    if not all(callable(getattr(env, name, None)) for name in ("reset", "step")):
        raise InputError(f"watch needs an environment, with reset and step, not a {type(env).__name__}.")
    if Hooks.current:
        return Watched(env, Hooks.current.recorder, Hooks.current.rewards)
    return Watched(env, Recorder())
