"""Textbook experiments, as data. Numbers are those of Sutton and Barto, 2nd edition."""

import re
from dataclasses import dataclass, field
from typing import Any

from tdlab.engine.engine import Engine
from tdlab.errors import unknown
from tdlab.experiments import book_charts as book
from tdlab.experiments.charts import (
    Chart,
    Maker,
    episode_lengths,
    episodes_finished,
    error_curves,
    return_curves,
    share_going_left,
    spread,
    sweep_curves,
    usual_charts,
    values_after,
)
from tdlab.experiments.comparison import Comparison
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
# Closer together near 0, where long returns and long traces have their best.
ALPHAS = "0,0.004,0.008,0.013,0.02,0.03,0.04,0.06,0.08,0.11,0.15,0.2,0.25,0.3,0.35,0.4,0.5,0.6,0.7,0.8,0.9,1"


class Study:
    """A comparison with the charts to show of it."""

    def __init__(
        self,
        experiment: Experiment,
        engine: Engine | None = None,
        title: str = "",
        makers: tuple[Maker, ...] = (),
    ) -> None:
        self.experiment, self.title = experiment, title
        self.comparison = Comparison(experiment, engine)
        self.makers = makers or usual_charts(self.comparison)
        self._made: dict[int, tuple[int, Chart]] = {}

    def chart(self, index: int) -> Chart:
        runs = sum(result.runs for result in self.comparison.results)
        if index not in self._made or self._made[index][0] != runs:
            self._made[index] = runs, self.makers[index](self.comparison)
        return self._made[index][1]

    @property
    def charts(self) -> list[Chart]:
        return [self.chart(index) for index in range(len(self.makers))]


@dataclass(frozen=True)
class Figure:
    title: str
    world: str
    methods: list[str]
    charts: tuple[Maker, ...]
    runs: int = 100
    episodes: int | None = 100
    steps: int | None = None
    sweep: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    spaced: bool = False
    detailed: bool = False

    def start(
        self, runs: int | str | None = None, seed: int | str = 0, engine: Engine | None = None
    ) -> Study:
        setup = make_setup(self.world, self.methods, seed=seed, **self.settings)
        experiment = plan(
            setup,
            self.runs if runs is None else runs,
            self.episodes,
            self.steps,
            sweep=self.sweep,
            spaced=self.spaced,
            detailed=self.detailed,
        )
        return Study(experiment, engine, self.title, self.charts)


def _walk19(title: str, methods: list[str]) -> Figure:
    return Figure(title, "walk19", methods, (sweep_curves,), episodes=10, sweep=f"alpha={ALPHAS}")


def _walk1000(title: str, method: str, *more: Maker) -> Figure:
    charts, settings = (book.against_truth, *more), {"weighting": "visits"}
    return Figure(
        title, "walk1000", [method], charts, 1, 100_000, settings=settings, spaced=True, detailed=True
    )


def _baird(title: str, methods: list[str], *charts: Maker) -> Figure:
    return Figure(title, "baird", methods, charts, runs=1, episodes=None, steps=1000, detailed=True)


FIGURES = {
    "figure-5.1": Figure(
        "Monte Carlo on Blackjack, sticking on 20",
        "blackjack",
        ["mc:alpha=1/n"],
        (book.surfaces(10_000), book.surfaces(500_000), book.surfaces(None)),
        runs=1,
        episodes=500_000,
        spaced=True,
        detailed=True,
    ),
    "figure-5.3": Figure(
        "Ordinary and weighted importance sampling",
        "blackjack",
        ["mc:alpha=1/n,ratio=ordinary", "mc:alpha=1/n,ratio=weighted"],
        (book.squared_errors,),
        episodes=10_000,
        settings={"behaviour": "uniform", "options": {"start": "13,2,1"}},
        spaced=True,
    ),
    "figure-5.4": Figure(
        "Infinite variance",
        "oneloop",
        ["mc:alpha=1/n,ratio=ordinary"],
        (book.single_runs,),
        runs=10,
        episodes=1_000_000,
        spaced=True,
        detailed=True,
    ),
    "figure-6.1": Figure(
        "Driving home: MC against TD(0)",
        "driving",
        ["mc:alpha=1", "td0:alpha=1"],
        (book.trip_predictions(0), book.trip_predictions(1)),
        runs=1,
        episodes=1,
        detailed=True,
    ),
    "example-6.2": Figure(
        "TD(0) and every-visit MC on the random walk",
        "walk",
        [f"td0:alpha={a}" for a in (0.1, 0.05, 0.15)]
        + [f"mc:visit=every,alpha={a}" for a in (0.01, 0.02, 0.03, 0.04)],
        (values_after(0, 1, 10, 100), error_curves),
    ),
    "figure-6.2": Figure(
        "Batch TD and batch MC", "walk", ["batch-td", "mc:visit=every,alpha=1/n"], (error_curves,)
    ),
    "example-6.5": Figure(
        "SARSA in the wind", "windy", ["sarsa:alpha=0.5"], (episodes_finished,), 200, None, 8000
    ),
    "example-6.6": Figure(
        "SARSA and Q-learning on the cliff",
        "cliff",
        ["sarsa:alpha=0.5", "q-learning:alpha=0.5"],
        (return_curves,),
        200,
        500,
    ),
    "figure-6.5": Figure(
        "Maximisation bias", "maxbias", ["q-learning", "double-q"], (share_going_left,), 10_000, 300
    ),
    "figure-7.2": _walk19("n-step TD, by n and α", [f"nstep:n={2**power}" for power in range(10)]),
    "figure-8.2": Figure(
        "Dyna-Q in the maze, by planning steps",
        "maze",
        [f"dyna-q:alpha=0.1,planning={steps}" for steps in (0, 5, 50)],
        (episode_lengths,),
        runs=30,
        episodes=50,
    ),
    "figure-9.1": _walk1000(
        "Gradient MC with ten groups", "mc:visit=every,alpha=0.00002,features=groups", book.visit_shares
    ),
    "figure-9.2": _walk1000("Semi-gradient TD(0) with ten groups", "td0:alpha=0.0002,features=groups"),
    "figure-11.2": _baird(
        "Baird's counterexample diverges",
        ["td0:alpha=0.01", "dp"],
        book.weight_curves(0),
        book.weight_curves(1),
    ),
    "figure-11.5": _baird(
        "TDC on Baird's counterexample", ["tdc:alpha=0.005"], book.weight_curves(0, with_errors=True)
    ),
    "figure-12.3": _walk19("The λ-return, by λ and α", [f"lambda-return:lambda={lam}" for lam in LAMBDAS]),
    "figure-12.6": _walk19("TD(λ), by λ and α", [f"tdlambda:lambda={lam}" for lam in LAMBDAS]),
    "figure-12.8": _walk19("True online TD(λ), by λ and α", [f"true-online:lambda={lam}" for lam in LAMBDAS]),
    "frozenlake": Figure(
        "MC against TD(0): bias and variance",
        "frozenlake",
        ["mc:alpha=0.05", "td0:alpha=0.05"],
        (spread, error_curves),
        runs=2000,
        episodes=500,
    ),
    "corridor": Figure(
        "MC against dynamic programming",
        "corridor",
        ["mc:alpha=1/n", "dp"],
        (values_after(2000), error_curves),
        episodes=2000,
        settings={"policy": "uniform"},
    ),
}


def find_figure(name: str) -> Figure:
    """By its name, or by a number alone: `7.2`."""
    wanted = name.strip().lower()
    if numbered := re.fullmatch(r"(ex|fig)?[a-z]*[-_ .]*(\d+)[.\-_](\d+)", wanted):
        kinds = {"ex": ["example"], "fig": ["figure"], None: ["figure", "example"]}[numbered[1]]
        wanted = next(
            (n for n in (f"{kind}-{numbered[2]}.{numbered[3]}" for kind in kinds) if n in FIGURES), wanted
        )
    if wanted not in FIGURES:
        raise unknown("figure", name, FIGURES)
    return FIGURES[wanted]


def topic_of(name: str) -> str:
    chapter = name.partition("-")[2].partition(".")[0]
    return f"Chapter {chapter}: {CHAPTERS[chapter]}" if chapter else "Beyond the book"
