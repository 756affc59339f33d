"""The textbook's experiments, as data. They are numbered as in Sutton and Barto, 2nd edition."""

import re
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tdlab.engine.engine import Engine
from tdlab.errors import unknown
from tdlab.experiments import book_charts as book
from tdlab.experiments.charts import Chart, ChartMaker, Spread
from tdlab.experiments.comparison import Comparison
from tdlab.experiments.comparison_charts import (
    default_charts,
    error_curves,
    return_curves,
    spread,
    sweep_curves,
)
from tdlab.experiments.experiment import Experiment, plan
from tdlab.lab.setup import make_setup

CHAPTERS = {
    "5": "Monte Carlo",
    "6": "temporal differences",
    "7": "n steps",
    "8": "planning",
    "9": "approximation",
    "11": "off-policy, with approximation",
    "12": "traces",
}
LAMBDAS = (0, 0.4, 0.8, 0.9, 0.95, 0.975, 0.99, 1)
# These are closer together near 0, where long returns and long traces have their best step size.
ALPHAS = "0,0.004,0.008,0.013,0.02,0.03,0.04,0.06,0.08,0.11,0.15,0.2,0.25,0.3,0.35,0.4,0.5,0.6,0.7,0.8,0.9,1"
# This matches "7.2", "Fig 7.2", "example_6-2" and the like, once they are in lower case.
NUMBERED_NAME = re.compile(r"(?P<prefix>ex|fig)?[a-z]*[-_ .]*(?P<chapter>\d+)[.\-_](?P<number>\d+)")
KINDS_BY_PREFIX = {"ex": ["example"], "fig": ["figure"], None: ["figure", "example"]}
FROZENLAKE_EPISODES = 500
FROZENLAKE_EXPLANATION = (
    "A variance ratio in the hundreds is not a mistake. "
    f"TD(0) starts at 0, and in {FROZENLAKE_EPISODES} episodes it reaches only about a tenth of "
    "the true value, so its estimates are all small and close together. "
    "After 10,000 episodes it has caught up, and MC's variance is about 30 times TD's."
)


class _CachedChart(NamedTuple):
    finished_runs: int  # how many runs had finished when the chart was made
    chart: Chart


class Study:
    """A comparison, with the charts to show of it. Its runs start as soon as it is made."""

    def __init__(
        self,
        experiment: Experiment,
        engine: Engine | None = None,
        title: str = "",
        chart_makers: tuple[ChartMaker, ...] = (),
    ) -> None:
        self.experiment = experiment
        self.title = title
        self.comparison = Comparison(experiment, engine)
        self.chart_makers = chart_makers or default_charts(self.comparison)
        self._cache: dict[int, _CachedChart] = {}

    def chart(self, index: int) -> Chart:
        """Return the chart with this index. It is made again only if more runs have finished."""
        finished_runs = sum(result.runs for result in self.comparison.results)
        if index not in self._cache or self._cache[index].finished_runs != finished_runs:
            make_chart = self.chart_makers[index]
            self._cache[index] = _CachedChart(finished_runs, make_chart(self.comparison))
        return self._cache[index].chart

    @property
    def charts(self) -> list[Chart]:
        return [self.chart(index) for index in range(len(self.chart_makers))]


@dataclass(frozen=True)
class Figure:
    """The recipe for a textbook figure: an experiment, and the charts to make from it."""

    title: str
    world: str
    methods: list[str]
    charts: tuple[ChartMaker, ...]
    runs: int = 100
    episodes: int | None = 100
    steps: int | None = None
    sweep: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)  # more keywords for `make_setup`
    log_spaced: bool = False  # See Experiment for this field and the next.
    keeps_first_runs: bool = False

    def start(
        self, runs: int | str | None = None, seed: int | str = 0, engine: Engine | None = None
    ) -> Study:
        """Start the figure's experiment, and return without waiting for it to finish."""
        return Study(self.plan(runs, seed), engine, self.title, self.charts)

    def plan(self, runs: int | str | None = None, seed: int | str = 0) -> Experiment:
        """Return the figure's experiment, without starting it."""
        setup = make_setup(self.world, self.methods, seed=seed, **self.settings)
        return plan(
            setup,
            runs=self.runs if runs is None else runs,
            episodes=self.episodes,
            steps=self.steps,
            sweep=self.sweep,
            log_spaced=self.log_spaced,
            keeps_first_runs=self.keeps_first_runs,
        )


def _walk19_figure(title: str, methods: list[str]) -> Figure:
    """Return a figure that sweeps α over the first ten episodes of the 19-state random walk."""
    return Figure(title, "walk19", methods, (sweep_curves,), episodes=10, sweep=f"alpha={ALPHAS}")


def _walk1000_figure(title: str, method: str, *extra_charts: ChartMaker) -> Figure:
    """Return a figure of one long run with function approximation on the 1000-state random walk."""
    return Figure(
        title,
        "walk1000",
        [method],
        (book.estimates_beside_truth, *extra_charts),
        runs=1,
        episodes=100_000,
        settings={"weighting": "visits"},
        log_spaced=True,
        keeps_first_runs=True,
    )


def _baird_figure(title: str, methods: list[str], *charts: ChartMaker) -> Figure:
    """Return a figure of one run of 1,000 steps on Baird's counterexample."""
    return Figure(title, "baird", methods, charts, runs=1, episodes=None, steps=1000, keeps_first_runs=True)


def _frozenlake_spread(comparison: Comparison) -> Spread:
    """Return the spread of the final estimates, with the reason why TD(0)'s variance is so much smaller.

    The app can rerun a figure with another length or state, and the reason is then left out.
    """
    chart = spread(comparison)
    experiment = comparison.experiment
    is_about_start = experiment.state == plan(experiment.setup).state
    if is_about_start and experiment.length == FROZENLAKE_EPISODES:
        return replace(chart, explanation=FROZENLAKE_EXPLANATION)
    return chart


FIGURES = {
    "figure-5.1": Figure(
        "Monte Carlo on Blackjack, sticking on 20",
        "blackjack",
        ["mc:alpha=1/n"],
        (book.blackjack_surfaces(10_000), book.blackjack_surfaces(500_000), book.blackjack_surfaces(None)),
        runs=1,
        episodes=500_000,
        log_spaced=True,
        keeps_first_runs=True,
    ),
    "figure-5.3": Figure(
        "Ordinary and weighted importance sampling",
        "blackjack",
        ["mc:alpha=1/n,ratio=ordinary", "mc:alpha=1/n,ratio=weighted"],
        (book.squared_error_curves,),
        episodes=10_000,
        settings={"behaviour": "uniform", "options": {"start": "13,2,1"}},
        log_spaced=True,
    ),
    "figure-5.4": Figure(
        "Infinite variance",
        "oneloop",
        ["mc:alpha=1/n,ratio=ordinary"],
        (book.individual_runs,),
        runs=10,
        episodes=1_000_000,
        log_spaced=True,
        keeps_first_runs=True,
    ),
    "figure-6.1": Figure(
        "Driving home: MC against TD(0)",
        "driving",
        ["mc:alpha=1", "td0:alpha=1"],
        (book.trip_predictions(0), book.trip_predictions(1)),
        runs=1,
        episodes=1,
        keeps_first_runs=True,
    ),
    "example-6.2": Figure(
        "TD(0) and every-visit MC on the random walk",
        "walk",
        [f"td0:alpha={alpha}" for alpha in (0.1, 0.05, 0.15)]
        + [f"mc:visit=every,alpha={alpha}" for alpha in (0.01, 0.02, 0.03, 0.04)],
        (book.values_after(0, 1, 10, 100), error_curves),
    ),
    "figure-6.2": Figure(
        "Batch TD and batch MC", "walk", ["batch-td", "mc:visit=every,alpha=1/n"], (error_curves,)
    ),
    "example-6.5": Figure(
        "SARSA in the wind",
        "windy",
        ["sarsa:alpha=0.5"],
        (book.episodes_finished,),
        runs=200,
        episodes=None,
        steps=8000,
    ),
    "example-6.6": Figure(
        "SARSA and Q-learning on the cliff",
        "cliff",
        ["sarsa:alpha=0.5", "q-learning:alpha=0.5"],
        (return_curves,),
        runs=200,
        episodes=500,
    ),
    "figure-6.5": Figure(
        "Maximisation bias",
        "maxbias",
        ["q-learning", "double-q"],
        (book.percent_going_left,),
        runs=10_000,
        episodes=300,
    ),
    "figure-7.2": _walk19_figure("n-step TD, by n and α", [f"nstep:n={2**power}" for power in range(10)]),
    "figure-8.2": Figure(
        "Dyna-Q in the maze, by planning steps",
        "maze",
        [f"dyna-q:alpha=0.1,planning={steps}" for steps in (0, 5, 50)],
        (book.episode_lengths,),
        runs=30,
        episodes=50,
    ),
    "figure-9.1": _walk1000_figure(
        "Gradient MC with ten groups", "mc:visit=every,alpha=0.00002,features=groups", book.state_distribution
    ),
    "figure-9.2": _walk1000_figure("Semi-gradient TD(0) with ten groups", "td0:alpha=0.0002,features=groups"),
    "figure-11.2": _baird_figure(
        "Baird's counterexample diverges",
        ["td0:alpha=0.01", "dp"],
        book.baird_weight_curves(0),
        book.baird_weight_curves(1),
    ),
    "figure-11.5": _baird_figure(
        "TDC on Baird's counterexample", ["tdc:alpha=0.005"], book.baird_weight_curves(0, with_errors=True)
    ),
    "figure-12.3": _walk19_figure(
        "The λ-return, by λ and α", [f"lambda-return:lambda={lam}" for lam in LAMBDAS]
    ),
    "figure-12.6": _walk19_figure("TD(λ), by λ and α", [f"tdlambda:lambda={lam}" for lam in LAMBDAS]),
    "figure-12.8": _walk19_figure(
        "True online TD(λ), by λ and α", [f"true-online:lambda={lam}" for lam in LAMBDAS]
    ),
    "frozenlake": Figure(
        "MC against TD(0): bias and variance",
        "frozenlake",
        ["mc:alpha=0.05", "td0:alpha=0.05"],
        (_frozenlake_spread, error_curves),
        runs=2000,
        episodes=FROZENLAKE_EPISODES,
    ),
    "corridor": Figure(
        "MC against dynamic programming",
        "corridor",
        ["mc:alpha=1/n", "dp"],
        (book.values_after(2000), error_curves),
        episodes=2000,
        settings={"policy": "uniform"},
    ),
}


def find_figure(name: str) -> Figure:
    """Return the figure with this name, which may be typed loosely, as in "Fig 7.2" or just "7.2"."""
    typed = name.strip().lower()
    candidates = [typed]
    if match := NUMBERED_NAME.fullmatch(typed):
        kinds = KINDS_BY_PREFIX[match["prefix"]]
        candidates = [f"{kind}-{match['chapter']}.{match['number']}" for kind in kinds]
    for candidate in candidates:
        if candidate in FIGURES:
            return FIGURES[candidate]
    raise unknown("figure", name, FIGURES)


def topic_of(name: str) -> str:
    """Return the heading to list a figure under, such as "Chapter 7: n steps" for "figure-7.2"."""
    _, _, number = name.partition("-")
    if not number:
        return "Beyond the book"
    chapter = number.split(".")[0]
    return f"Chapter {chapter}: {CHAPTERS[chapter]}"
