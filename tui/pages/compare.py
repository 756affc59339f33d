"""The page for many runs: a comparison of the lab's setup, or a figure from the book."""

from dataclasses import replace
from time import perf_counter
from typing import Any

from tdlab.errors import EndlessError, InputError, PrivateError
from tdlab.experiments.charts import Spread
from tdlab.experiments.experiment import RUN_EPISODES, RUN_STEPS, RUNS, SWEEPABLE_OPTIONS, Experiment, plan
from tdlab.experiments.figures import FIGURES, Study, find_figure, topic_of
from tdlab.lab.setup import Setup
from tdlab.tui.actions import tuning
from tdlab.tui.asking import Choice, Field
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.drawing.charts import draw_chart
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.keys import Key, arrows
from tdlab.tui.look import MAX_PANELS
from tdlab.tui.pages.page import Page
from tdlab.tui.pages.selecting import neighbour
from tdlab.tui.playback import FRAME
from tdlab.tui.session import Session
from tdlab.tui.wording import title
from tdlab.words import plural

STEP_SIZES, DOUBLINGS = (
    "0.002,0.005,0.01,0.02,0.05,0.1,0.15,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1",
    "1,2,4,8,16,32,64",
)
USUAL_SWEEPS = {
    "lambda": "0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95,0.99,1",
    "gamma": "0.5,0.6,0.7,0.8,0.9,0.95,0.99",
    "epsilon": "0,0.01,0.02,0.05,0.1,0.2,0.3,0.5",
}


def _typed(experiment: Experiment) -> dict[str, str]:
    return {
        "runs": str(experiment.runs),
        f"{experiment.unit}s": str(experiment.length),
        "state": experiment.setup.world.states[experiment.state],
        "sweep": experiment.sweep.text if experiment.sweep else "",
    }


def _changed(old: Experiment, setup: Setup | None = None, **changes: str) -> Experiment:
    typed: dict[str, Any] = {key: text or None for key, text in (_typed(old) | changes).items()}
    return plan(setup or old.setup, **typed, log_spaced=old.log_spaced, keeps_first_runs=old.keeps_first_runs)


class Compare(Page):
    TITLE, SCOPE = "Many runs", "settings"
    FOOTER = "escape v S u z s B"

    def __init__(self, session: Session, study: Study, chart: int = 0) -> None:
        super().__init__(session)
        self.study, self.chart, self.log, self.due = study, chart, False, 0.0
        session.playback.pause()

    @property
    def setup(self) -> Setup:
        return self.study.experiment.setup

    def tick(self) -> None:
        self.due = None
        try:
            has_ended = self.study.comparison.wait(0)
        except EndlessError:
            raise
        except InputError as error:  # It comes from the user's own method or environment.
            raise PrivateError(str(error), "One of the runs has failed.") from error
        if not has_ended:
            self.due = perf_counter() + 2 * FRAME

    def close(self) -> None:
        self.study.comparison.stop()

    def escape(self) -> None:
        comparison = self.study.comparison
        if comparison.running and not comparison.stopped:
            comparison.stop()
        else:
            self.session.pop()

    def rerun(self, setup: Setup | None = None, **changes: str) -> None:
        old, engine = self.study, self.session.lab.engine
        experiment = _changed(old.experiment, setup, **changes)
        same_sweep = experiment.sweep == old.experiment.sweep
        self.close()
        self.study = (
            Study(experiment, engine, old.title, old.chart_makers)
            if old.title and same_sweep
            else Study(experiment, engine)
        )
        self.chart, self.due = self.chart if same_sweep else 0, 0.0

    def tune(self, name: str, up: bool) -> bool:
        """A comparison of the lab's own setup runs again."""
        if self.study.title:
            raise InputError("A figure keeps the book's settings. Press esc to tune the simulator.")
        tuning.nudge(self.session, name, up, then=self._follow_lab)
        return True

    def _follow_lab(self) -> None:
        if self in self.session.pages and self.setup != self.session.lab.now:
            self.rerun(self.session.lab.now)

    def edit_settings(self) -> None:
        hints = {o.name: f"{o.meaning}: {o.allowed}" for o in (RUNS, RUN_EPISODES, RUN_STEPS)}
        hints["state"] = "whose bias and variance to show"
        hints["sweep"] = "alpha=0:1:21 (first, last, how many), n=1,2,4,8, or nothing"
        fields = [
            Field(name, name, text, hints[name]) for name, text in _typed(self.study.experiment).items()
        ]
        self.session.dialogs.form("Experiment", fields, lambda typed: self.rerun(None, **typed))

    def move_state(self, direction: str) -> None:
        """Choose the state whose spread is shown."""
        world, old = self.setup.world, self.study.experiment.state
        if (state := neighbour(world, old, direction)) != old:
            self.rerun(state=world.states[state])
        self.chart = next(
            (i for i, chart in enumerate(self.study.charts) if isinstance(chart, Spread)), self.chart
        )

    def next_chart(self) -> None:
        self.chart += 1

    def toggle_log(self) -> None:
        self.log = not self.log

    def use_best(self) -> None:
        """Back to the simulator, with each method at its best value."""
        session, comparison, setup = self.session, self.study.comparison, self.setup
        if not (overall := comparison.best()):
            raise InputError("There is no best setting yet. Press S to sweep a parameter.")
        if (sweep := self.study.experiment.sweep) and sweep.option.name == "gamma":
            best = replace(setup, gamma=overall.setting.task.gamma)
        else:
            found = (comparison.best(index) for index in range(len(setup.specs)))
            specs = (
                result.setting.spec if result else spec
                for result, spec in zip(found, setup.specs, strict=True)
            )
            best = replace(setup, specs=tuple(specs))
        if len(best.specs) > MAX_PANELS:
            best = replace(best, specs=(overall.setting.spec,))
        lab = session.lab
        if setup.world is lab.world and len(best.specs) == len(lab.learners):
            lab.adopt(replace(best, moves=lab.setup.moves))
        else:
            session.open(best)
        session.pop(down_to=1)
        session.tell(
            f"Now using {', '.join(title(spec, short=True) for spec in best.specs)}, with γ={best.gamma:g}."
        )

    KEYS = [  # noqa: RUF012
        Key({"v": next_chart}, "Next chart", "next chart", turn="at once"),
        Key({"s": edit_settings}, "Settings: runs, episodes, state, sweep", "settings"),
        arrows(move_state, "Choose the state whose bias and variance show"),
        Key({"z": toggle_log}, "Log scale on or off", "log", turn="at once"),
        Key({"u": use_best}, "Use the best setting in the simulator", "use best"),
    ]

    def draw(self, canvas: Canvas, area: Rect, audience: bool) -> None:
        study = self.study
        comparison, count = study.comparison, len(study.chart_makers)
        across = min(count, 2 if area.width >= 150 else 1)
        down = 2 if area.height >= 44 and count > across else 1
        shown, done = min(count, across * down), min(result.runs for result in comparison.results)
        if comparison.running:
            state = f"{comparison.progress:.0%} done, esc stops"
        elif not comparison.complete:
            state = f"stopped after {plural(done, 'run')}"
        else:
            state = f"chart {self.chart % count + 1} of {count}" if shown < count else ""
        top, body = area.cut_top(1)
        extent = study.experiment.extent
        titles = f"{study.title or 'Compare'}: {extent}", study.title or extent, extent
        canvas.write(top.x + 1, top.y, fitting(top.width - len(state) - 4, *titles), s.BOLD)
        canvas.write(top.right - len(state) - 1, top.y, state, s.DIM)
        canvas.spots.append(Spot(top, "v"))
        if comparison.caveat:
            body = canvas.paragraph(body.inset(1), comparison.caveat, s.WARNING).inset(-1)
        if not done and comparison.running:
            canvas.paragraph(canvas.rule(body).inset(2).cut_top(1)[1], "Running the first runs...")
            return
        for slot in range(shown):
            row, column = divmod(slot, across)
            columns = min(across, shown - row * across)
            width, height = body.width // columns, body.height // down
            place = Rect(
                body.x + column * width,
                body.y + row * height,
                width - (2 if column + 1 < columns else 0),
                height,
            )
            draw_chart(canvas, place, study.chart((self.chart + slot) % count), self.log)


def show_study(session: Session, study: Study, chart: int = 0) -> None:
    if isinstance(session.page, Compare):
        session.pop()
    session.push(Compare(session, study, chart))


def toggle_compare(session: Session) -> None:
    """The present setup, over many seeds."""
    if isinstance(session.page, Compare):
        session.pop()
        return
    setup, selected = session.lab.now, session.look.selected
    state = (
        setup.world.states[selected] if selected is not None and setup.world.nonterminal[selected] else None
    )
    show_study(session, Study(plan(setup, state=state), session.lab.engine))


def pick_sweep(session: Session) -> None:
    page = session.page
    experiment = page.study.experiment if isinstance(page, Compare) else plan(session.lab.now)

    def chosen(text: str) -> None:
        if isinstance(page, Compare):
            page.rerun(sweep=text)
        else:
            show_study(session, Study(_changed(experiment, sweep=text), session.lab.engine))

    choices = [
        Choice(
            f"{name}={USUAL_SWEEPS.get(name, DOUBLINGS if option.whole else STEP_SIZES)}",
            name,
            f"{option.symbol}: {option.meaning}",
        )
        for name, option in SWEEPABLE_OPTIONS.items()
        if name == "gamma" or any(name in spec.settings for spec in experiment.setup.specs)
    ]
    choices.append(Choice("", "none", "only the present settings"))
    session.dialogs.pick("Parameter to sweep", choices, chosen, "?", "or alpha=0:0.5:11")


def pick_figure(session: Session) -> None:
    def chosen(name: str) -> None:
        show_study(session, find_figure(name).start(engine=session.lab.engine))

    choices = [Choice(name, name, figure.title, topic=topic_of(name)) for name, figure in FIGURES.items()]
    session.dialogs.pick("Textbook figure", choices, chosen)
