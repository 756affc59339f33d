"""The page for many runs: a comparison of the lab's setup, or a figure from the book."""

from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Any

from tdlab.errors import EndlessError, InputError, PrivateError
from tdlab.lab.setup import Setup
from tdlab.options import Option
from tdlab.tui.asking import Choice, Field
from tdlab.tui.catalogue import figure_choices
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Rect
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.keys import Key, Timing, arrows
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.selecting import neighbour
from tdlab.tui.session import Session
from tdlab.tui.session.options import MAX_PANELS
from tdlab.tui.session.playback import FRAME
from tdlab.tui.wording import title
from tdlab.words import plural
lazy from tdlab.experiments.experiment import (
    RUN_EPISODES,
    RUN_STEPS,
    RUNS,
    SWEEPABLE_OPTIONS,
    Experiment,
    plan,
)
lazy from tdlab.experiments.figures import Study, find_figure
lazy from tdlab.tui.drawing.charts import draw_chart

# The values that a sweep tries, unless the user types others.
SWEEP_VALUES = {
    "lambda": "0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95,0.99,1",
    "gamma": "0.5,0.6,0.7,0.8,0.9,0.95,0.99",
    "epsilon": "0,0.01,0.02,0.05,0.1,0.2,0.3,0.5",
}
WHOLE_NUMBER_SWEEP_VALUES = "1,2,4,8,16,32,64"
STEP_SIZE_SWEEP_VALUES = "0.002,0.005,0.01,0.02,0.05,0.1,0.15,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1"

POLL_INTERVAL = 2 * FRAME  # The seconds between looks at the runs' progress.
CHART_GAP = 2


def _settings_as_text(experiment: Experiment) -> dict[str, str]:
    """Return an experiment's settings as they would be typed into the form that edits them."""
    return {
        "runs": str(experiment.runs),
        f"{experiment.unit}s": str(experiment.length),
        "state": experiment.setup.world.states[experiment.state],
        "sweep": experiment.sweep.text if experiment.sweep else "",
    }


def _replan(experiment: Experiment, setup: Setup | None = None, **changes: str) -> Experiment:
    """Return an experiment like this one, but for another setup, or with some settings typed differently."""
    texts = _settings_as_text(experiment) | changes
    settings: dict[str, Any] = {name: text or None for name, text in texts.items()}
    return plan(
        setup or experiment.setup,
        **settings,
        log_spaced=experiment.log_spaced,
        keeps_first_runs=experiment.keeps_first_runs,
    )


def _has_parameter(setup: Setup, name: str) -> bool:
    return name == "gamma" or any(name in spec.settings for spec in setup.specs)


def _best_setup(study: Study) -> Setup:
    """Return a study's setup with each method at its best swept value.

    If the simulator has too few panels for them all, only the best method is kept.
    """
    setup = study.experiment.setup
    best_overall = study.comparison.best()
    if not best_overall:
        raise InputError("There is no best setting yet. Press S to sweep a parameter.")
    sweep = study.experiment.sweep
    if sweep and sweep.option.name == "gamma":
        setup = replace(setup, gamma=best_overall.setting.task.gamma)
    else:
        specs = []
        for index, spec in enumerate(setup.specs):
            best_result = study.comparison.best(index)
            specs.append(best_result.setting.spec if best_result else spec)
        setup = replace(setup, specs=tuple(specs))
    if len(setup.specs) > MAX_PANELS:
        return replace(setup, specs=(best_overall.setting.spec,))
    return setup


def _chart_areas(area: Rect, rows: int, columns: int, count: int) -> list[Rect]:
    """Divide an area into a grid of `count` charts. If the last row is short, its charts are wider."""
    height = area.height // rows
    areas = []
    for row in range(rows):
        charts_in_row = min(columns, count - row * columns)
        for column in range(charts_in_row):
            width = area.width // charts_in_row
            gap = CHART_GAP if column + 1 < charts_in_row else 0
            areas.append(Rect(area.x + column * width, area.y + row * height, width - gap, height))
    return areas


class Compare(Page):
    """The charts of a study, which fill in while its runs go on in the background."""

    TITLE = "Many runs"
    SCOPE = "settings"
    SHOWS_PROGRESS = False
    FOOTER = "[ s"
    WIDE_FOOTER = "/ S u * left B"

    def __init__(self, session: Session, study: Study, chart: int = 0) -> None:
        super().__init__(session)
        self.study = study
        self.chart = chart  # The index of the first chart on view. It wraps around.
        self.log_scale = False
        self._lab_setup = session.lab.now  # This is the lab's setup as the page last saw it.
        self.due = 0.0
        session.playback.pause()

    @property
    def setup(self) -> Setup:
        return self.study.experiment.setup

    def tick(self) -> None:
        """Collect the runs that have finished, and ask to be called again if more are to come."""
        self.due = None
        try:
            has_ended = self.study.comparison.wait(0)
        except EndlessError:
            raise
        except InputError as error:  # It comes from the user's own method or environment.
            raise PrivateError(str(error), "One of the runs has failed.") from error
        if not has_ended:
            self.due = perf_counter() + POLL_INTERVAL

    def close(self) -> None:
        self.study.comparison.stop()

    def escape(self) -> None:
        """Stop the runs if they are still going, or else leave the page."""
        comparison = self.study.comparison
        if comparison.running and not comparison.stopped:
            comparison.stop()
        else:
            self.session.pages.close_top()

    def rerun(self, setup: Setup | None = None, **changes: str) -> None:
        """Start again with another setup or other settings. A figure keeps its charts if its sweep stays."""
        old_study = self.study
        engine = self.session.lab.engine
        experiment = _replan(old_study.experiment, setup, **changes)
        has_same_sweep = experiment.sweep == old_study.experiment.sweep
        self.close()
        if old_study.title and has_same_sweep:
            self.study = Study(experiment, engine, old_study.title, old_study.chart_makers)
        else:
            self.study = Study(experiment, engine)
        if not has_same_sweep:
            self.chart = 0
        self.due = 0.0

    @property
    def is_tunable(self) -> bool:
        return not self.study.title

    def tune(self, name: str, up: bool) -> bool:
        """Refuse to tune a figure. A comparison leaves tuning to the lab, and then follows its setup."""
        if not self.is_tunable:
            raise InputError("A figure keeps the book's settings. Press esc to tune the simulator.")
        return False

    def follow_setup(self) -> None:
        """Compare the lab's new setup. If this is a figure, or the world is new, show the simulator."""
        now = self.session.lab.now
        if self not in self.session.pages or now == self._lab_setup:
            return
        self._lab_setup = now
        if self.is_tunable and now.world is self.setup.world:
            self._follow_methods(now)
        else:
            self.session.pages.return_to_first()

    def _follow_methods(self, setup: Setup) -> None:
        """Run again with a new setup, and without the sweep if no method has its parameter any more."""
        sweep = self.study.experiment.sweep
        if sweep and not _has_parameter(setup, sweep.option.name):
            self.rerun(setup, sweep="")
        else:
            self.rerun(setup)

    def edit_settings(self) -> None:
        """Open a form of the experiment's settings, and run again with what is typed into it."""
        hints = {
            option.name: f"{option.meaning}: {option.allowed}" for option in (RUNS, RUN_EPISODES, RUN_STEPS)
        }
        hints["state"] = "whose bias and variance to show"
        hints["sweep"] = "alpha=0:1:21 (first, last, how many), n=1,2,4,8, or nothing"
        settings = _settings_as_text(self.study.experiment)
        fields = [Field(name, name, text, hints[name]) for name, text in settings.items()]
        self.session.dialogs.form("Experiment", fields, lambda typed: self.rerun(None, **typed))

    def move_state(self, direction: str) -> None:
        """Choose the neighbouring state for the chart of bias and variance. The charts on view stay."""
        world = self.setup.world
        state = neighbour(world, self.study.experiment.state, direction)
        if state != self.study.experiment.state:
            self.rerun(state=world.states[state])
        self.session.tell(f"Bias and variance are now for {world.label(state)}.", public=True)

    def turn_chart(self, by: int) -> None:
        self.chart += by

    def toggle_log_scale(self) -> None:
        self.log_scale = not self.log_scale

    def use_best(self) -> None:
        """Go back to the simulator, with each method at its best value."""
        session = self.session
        lab = session.lab
        best = _best_setup(self.study)
        can_keep_lab = best.world is lab.world and len(best.specs) == len(lab.learners)
        if can_keep_lab:
            lab.adopt(replace(best, moves=lab.setup.moves))
        else:
            session.open(best)
        session.pages.return_to_first()
        methods = ", ".join(title(spec, short=True) for spec in best.specs)
        session.tell(f"Now using {methods}, with γ={best.gamma:g}.")

    KEYS = [  # noqa: RUF012
        Key(
            {"[": partial(turn_chart, by=-1), "]": partial(turn_chart, by=1)},
            "Choose a chart",
            "chart",
            variants=("the previous one", "the next one"),
            timing=Timing.AT_ONCE,
        ),
        Key({"s": edit_settings}, "Settings: runs, episodes, state, sweep", "runs"),
        arrows(move_state, "Choose the state whose bias and variance show", "state"),
        Key({"*": toggle_log_scale}, "Log scale on or off", "log", timing=Timing.AT_ONCE),
        Key({"u": use_best}, "Use the best setting in the simulator", "use best"),
    ]

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        comparison = self.study.comparison
        chart_count = len(self.study.chart_makers)
        columns = min(chart_count, 2 if area.width >= sizes.MIN_COLUMNS_FOR_TWO_CHARTS else 1)
        rows = 2 if area.height >= sizes.MIN_ROWS_FOR_TWO_CHARTS and chart_count > columns else 1
        charts_on_view = min(chart_count, rows * columns)

        heading, body = area.cut_top(1)
        self._draw_heading(canvas, heading, self._status(charts_on_view))
        if comparison.caveat:
            body = canvas.paragraph(body.inset(1), comparison.caveat, s.WARNING).inset(-1)
        if comparison.running and not self._finished_runs:
            _, below_blank_row = canvas.rule(body).inset(2).cut_top(1)
            canvas.paragraph(below_blank_row, "Running the first runs...")
            return
        for index, chart_area in enumerate(_chart_areas(body, rows, columns, charts_on_view), self.chart):
            draw_chart(canvas, chart_area, self.study.chart(index % chart_count), self.log_scale)

    @property
    def _finished_runs(self) -> int:
        """The number of runs that every setting has finished."""
        return min(result.runs for result in self.study.comparison.results)

    def _status(self, charts_on_view: int) -> str:
        """Return how far the runs have got, or once they are complete, which chart is on view."""
        comparison = self.study.comparison
        chart_count = len(self.study.chart_makers)
        if comparison.running:
            return f"{comparison.progress:.0%} done, esc stops"
        if not comparison.complete:
            return f"stopped after {plural(self._finished_runs, 'run')}"
        if charts_on_view < chart_count:
            return f"chart {self.chart % chart_count + 1} of {chart_count}"
        return ""

    def _draw_heading(self, canvas: Canvas, area: Rect, status: str) -> None:
        """Write the study's title and size on the left, and `status` on the right. A click acts as ]."""
        study = self.study
        extent = study.experiment.extent
        wordings = f"{study.title or 'Compare'}: {extent}", study.title or extent, extent
        canvas.write(area.x + 1, area.y, fitting(area.width - len(status) - 4, *wordings), s.BOLD)
        canvas.write(area.right - len(status) - 1, area.y, status, s.DIM)
        canvas.click_targets.append(ClickTarget(area, "]"))


def show_study(session: Session, study: Study, chart: int = 0) -> None:
    """Open a study at one of its charts, in place of any study that is already open."""
    if isinstance(session.page, Compare):
        session.pages.close_top()
    session.pages.open(Compare(session, study, chart))


def toggle_compare(session: Session) -> None:
    """Compare the lab's methods over many runs, or close the comparison if it is open."""
    if isinstance(session.page, Compare):
        session.pages.close_top()
        return
    setup = session.lab.now
    selected = session.options.selected
    state_name = None
    if selected is not None and setup.world.nonterminal[selected]:
        state_name = setup.world.states[selected]
    show_study(session, Study(plan(setup, state=state_name), session.lab.engine))


def _default_sweep(option: Option) -> str:
    """Return the sweep that is offered for a parameter, as in "n=1,2,4"."""
    fallback = WHOLE_NUMBER_SWEEP_VALUES if option.whole else STEP_SIZE_SWEEP_VALUES
    return f"{option.name}={SWEEP_VALUES.get(option.name, fallback)}"


def pick_sweep(session: Session) -> None:
    """Ask which parameter to sweep, and then run that sweep."""
    page = session.page
    experiment = page.study.experiment if isinstance(page, Compare) else plan(session.lab.now)

    def start_sweep(text: str) -> None:
        if isinstance(page, Compare):
            page.rerun(sweep=text)
        else:
            show_study(session, Study(_replan(experiment, sweep=text), session.lab.engine))

    choices = []
    for name, option in SWEEPABLE_OPTIONS.items():
        if _has_parameter(experiment.setup, name):
            choices.append(Choice(_default_sweep(option), name, f"{option.symbol}: {option.meaning}"))
    choices.append(Choice("", "none", "only the present settings"))
    session.dialogs.pick("Parameter to sweep", choices, start_sweep, "?", "or alpha=0:0.5:11")


def pick_figure(session: Session) -> None:
    """Ask which of the textbook's figures to reproduce, and then run it."""
    session.dialogs.pick("Choose a figure or an experiment", figure_choices(), partial(open_figure, session))


def open_figure(session: Session, name: str) -> None:
    show_study(session, find_figure(name).start(engine=session.lab.engine))
