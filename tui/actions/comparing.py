"""Starting, changing and leaving an experiment."""

from dataclasses import replace

from tdlab.errors import InputError
from tdlab.experiments.charts import Spread
from tdlab.experiments.experiment import RUN_EPISODES, RUN_STEPS, RUNS, SWEPT, Experiment, plan
from tdlab.experiments.figures import FIGURES, Study, find_figure
from tdlab.lab.lab import Lab
from tdlab.lab.setup import Setup
from tdlab.tui.actions.looking import neighbour
from tdlab.tui.desk import Choice, Desk, Field
from tdlab.tui.pages.story import title
from tdlab.tui.view import MOST_PANELS

USUAL_SWEEPS = {
    "alpha": "0.002,0.005,0.01,0.02,0.05,0.1,0.15,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1",
    "lambda": "0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,0.95,0.99,1",
    "n": "1,2,4,8,16,32,64",
    "gamma": "0.5,0.6,0.7,0.8,0.9,0.95,0.99",
    "epsilon": "0,0.01,0.02,0.05,0.1,0.2,0.3,0.5",
}


def compare(desk: Desk) -> None:
    """The present setup, over many seeds."""
    if desk.view.page == "compare":
        desk.close_study()
        return
    setup, selected = desk.lab.now, desk.view.selected
    state = setup.world.states[selected] if selected is not None and setup.world.live[selected] else None
    desk.open_study(Study(plan(setup, state=state)))


def _experiment(desk: Desk) -> Experiment:
    return desk.study.experiment if desk.study else plan(desk.lab.now)


def _rerun(desk: Desk, setup: Setup | None = None, **changes: str) -> None:
    old, study = _experiment(desk), desk.study
    typed = _typed(old) | changes
    experiment = plan(setup or old.setup, **{key: text or None for key, text in typed.items()})
    if study and study.title and experiment.sweep == old.sweep:
        desk.open_study(Study(experiment, study.title, study.makers), desk.view.chart)
    else:
        desk.open_study(Study(experiment), desk.view.chart if experiment.sweep == old.sweep else 0)


def _typed(experiment: Experiment) -> dict[str, str]:
    return {
        "runs": str(experiment.runs),
        f"{experiment.unit}s": str(experiment.length),
        "state": experiment.setup.world.states[experiment.state],
        "sweep": experiment.sweep.text if experiment.sweep else "",
    }


def follow_lab(desk: Desk) -> None:
    """After tuning, a comparison of the lab's own setup runs again."""
    if desk.study and not desk.study.title and desk.study.experiment.setup != desk.lab.now:
        _rerun(desk, desk.lab.now)


def experiment_form(desk: Desk) -> None:
    hints = {o.name: f"{o.meaning}: {o.allowed}" for o in (RUNS, RUN_EPISODES, RUN_STEPS)}
    hints["state"] = "whose bias and variance to show"
    hints["sweep"] = "alpha=0:1:21 (first, last, how many), n=1,2,4,8, or nothing"
    fields = [Field(name, name, text, hints[name]) for name, text in _typed(_experiment(desk)).items()]
    desk.dialogs.form("Experiment", fields, lambda typed: _rerun(desk, None, **typed))


def pick_sweep(desk: Desk) -> None:
    specs = _experiment(desk).setup.specs
    choices = [
        Choice(f"{name}={USUAL_SWEEPS[name]}", name, f"{option.symbol}: {option.meaning}")
        for name, option in SWEPT.items()
        if name == "gamma" or any(name in spec.settings for spec in specs)
    ]
    choices.append(Choice("", "none", "only the present settings"))
    desk.dialogs.pick(
        "Parameter to sweep", choices, lambda text: _rerun(desk, sweep=text), "?", "or alpha=0:0.5:11"
    )


def pick_figure(desk: Desk) -> None:
    choices = [Choice(name, name, figure.title) for name, figure in FIGURES.items()]
    desk.dialogs.pick("Textbook figure", choices, lambda name: desk.open_study(find_figure(name).start()))


def move_state(desk: Desk, direction: str) -> None:
    """Choose the state whose spread is shown."""
    old = _experiment(desk)
    world = old.setup.world
    if (state := neighbour(world, old.state, direction)) != old.state:
        _rerun(desk, state=world.states[state])
    assert desk.study
    desk.view.chart = next(
        (i for i, c in enumerate(desk.study.charts) if isinstance(c, Spread)), desk.view.chart
    )


def next_chart(desk: Desk) -> None:
    desk.view.chart += 1


def toggle_log(desk: Desk) -> None:
    desk.view.log = not desk.view.log


def use_best(desk: Desk) -> None:
    """Back to the simulator, with each method at its best value."""
    assert desk.study
    comparison, experiment = desk.study.comparison, desk.study.experiment
    if not (overall := comparison.best()):
        raise InputError("There is no best setting yet. Press S to sweep a parameter.")
    setup = experiment.setup
    if experiment.sweep and experiment.sweep.option.name == "gamma":
        best = replace(setup, gamma=overall.setting.task.gamma)
    else:
        found = [comparison.best(index) for index in range(len(setup.specs))]
        specs = tuple(
            result.setting.spec if result else spec for result, spec in zip(found, setup.specs, strict=True)
        )
        best = replace(setup, specs=specs)
    if len(best.specs) > MOST_PANELS:
        best = replace(best, specs=(overall.setting.spec,))

    lab = desk.lab
    if setup.world is lab.world and len(best.specs) == len(lab.learners):
        lab.adopt(replace(best, moves=lab.setup.moves))
    else:
        desk.put(Lab(best))
    desk.close_study()
    desk.tell(
        f"Now using {', '.join(title(spec, short=True) for spec in best.specs)}, with γ {best.gamma:g}."
    )
