"""Running statistics over the runs of one setting."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import Floats
from tdlab.experiments.experiment import Experiment, Setting
from tdlab.experiments.uncertainty import ROUNDING, differs_from, standard_error, with_error
from tdlab.lab.on_policy import best_epsilon_greedy_values, learns_exploring_policy
from tdlab.learning.records import Rows
from tdlab.options import Value

# LENGTH is the steps between marks; where marks are steps, it is the episodes between them.
RMS, RETURN, LENGTH, ESTIMATE = range(4)
KEPT_CURVES = 10


@dataclass(frozen=True)
class Result:
    """Curves are means over the runs, after each episode. One diverged run makes a mean NaN."""

    experiment: Experiment
    setting: Setting
    runs: int
    diverged: int  # how many runs did
    means: Floats  # by mark and quantity
    squares: Floats  # the sums of squared deviations from those
    batches: tuple[Floats, ...]  # final estimates
    score_batches: tuple[Floats, ...]  # each run's score: see `scores`
    episodes: int  # in all the runs
    cut_episodes: int
    curves: Floats  # in a detailed experiment: the chosen state's estimate, by run and mark
    snapshots: Floats  # and the first run's weights or estimates, by mark

    @classmethod
    def of(
        cls, experiment: Experiment, setting: Setting, marks: Rows, snapshots: NDArray[np.float32]
    ) -> Result:
        """From the loop's marks, by run."""
        lost = np.logical_or.accumulate(np.isinf(marks["error"]), axis=1)
        table = np.stack(
            [
                marks[name]
                for name in ("error", "earned", "episodes" if experiment.by_step else "steps", "probe")
            ],
            axis=-1,
        )
        table[:, 1:, RETURN : LENGTH + 1] = np.diff(table[..., RETURN : LENGTH + 1], axis=1)
        table[lost, RMS] = table[lost, ESTIMATE] = np.nan
        means = table.sum(axis=0) / max(len(table), 1) if len(table) else np.full(table.shape[1:], np.nan)
        finals = table[:, -1, ESTIMATE].copy()
        curves = table[: KEPT_CURVES if experiment.detailed else 0, :, ESTIMATE].copy()
        if experiment.setup.all_control:
            scores = (table[:, 1:, RETURN] / _episodes_between_marks(experiment)).mean(axis=1)
        else:
            scores = table[:, 1:, RMS].mean(axis=1)
        table -= means
        squares = np.einsum("rmq,rmq->mq", table, table)
        episodes, cut = (int(marks[name][:, -1].sum()) for name in ("episodes", "cut_episodes"))
        return cls(
            experiment,
            setting,
            len(table),
            int(lost[:, -1].sum()),
            means,
            squares,
            (finals,),
            (scores,),
            episodes,
            cut,
            curves,
            snapshots.astype(np.float64),
        )

    def joined(self, more: Result) -> Result:
        """With more runs, by the pairwise update of Chan, Golub and LeVeque."""
        if not self.runs:
            return more
        runs, gap = self.runs + more.runs, more.means - self.means
        return replace(
            self,
            runs=runs,
            diverged=self.diverged + more.diverged,
            means=self.means + gap * (more.runs / runs),
            squares=self.squares + more.squares + gap * gap * (self.runs * more.runs / runs),
            batches=self.batches + more.batches,
            score_batches=self.score_batches + more.score_batches,
            episodes=self.episodes + more.episodes,
            cut_episodes=self.cut_episodes + more.cut_episodes,
            curves=np.concatenate([self.curves, more.curves])[:KEPT_CURVES],
        )

    def __repr__(self) -> str:
        figures = {
            "final rms": (self.rms[-1], self.standard_error(RMS)[-1]),
            "bias": (self.bias, self.bias_standard_error),
            "variance": (self.variance, self.variance_standard_error),
        }
        said = ", ".join(f"{name} {with_error(*figure)}" for name, figure in figures.items())
        return f"<Result of {self.setting.spec}: {f'{self.diverged:,} diverged' if self.diverged else said}>"

    @property
    def method(self) -> str:
        return self.setting.spec.method.name

    @property
    def parameters(self) -> dict[str, Value]:
        return self.setting.spec.parameters(self.setting.task) | {"gamma": self.setting.task.gamma}

    @property
    def caveat(self) -> str:
        """Why its estimates will not settle on the true values, if cut episodes bias them."""
        return self.setting.spec.method.caveat(self.cut_episodes, self.episodes)

    @property
    def rms(self) -> Floats:
        return self.means[1:, RMS]

    @property
    def returns(self) -> Floats:
        """Each episode's discounted return; counting in steps, the plain sum since the mark before."""
        return self.means[1:, RETURN] / _episodes_between_marks(self.experiment)

    @property
    def scores(self) -> Floats:
        """Each run's RMS error, averaged over the run; or its mean return, if every method is for control."""
        return np.concatenate(self.score_batches)

    @property
    def lengths(self) -> Floats:
        """Steps an episode."""
        between = self.means[1:, LENGTH]
        if not self.experiment.by_step:
            return between / np.diff(self.experiment.marks)
        lengths: Floats = np.diff(self.experiment.marks) / np.where(between > 0, between, np.nan)
        return lengths

    def standard_error(self, quantity: int) -> Floats:
        """Of a mean, at every mark, the one at 0 included."""
        return np.sqrt(self.squares[:, quantity] / (self.runs * (self.runs - 1) or math.nan))

    @property
    def estimates(self) -> Floats:
        """Each run's final estimate of the chosen state."""
        return np.concatenate(self.batches)

    @property
    def truth(self) -> float:
        return float(self.setting.task.truth[self.experiment.state])

    @property
    def on_policy_value(self) -> float | None:
        """What the chosen state's estimate aims at, for an on-policy control method with a constant ε."""
        spec, task = self.setting.spec, self.setting.task
        has_constant_epsilon = spec.settings.get("decay") == 0
        if not (task.world.has_model and has_constant_epsilon and learns_exploring_policy(spec)):
            return None
        values = best_epsilon_greedy_values(task, float(spec.settings["epsilon"]))
        return float(values[self.experiment.state])

    @property
    def mean(self) -> float:
        return float(self.means[-1, ESTIMATE])

    @property
    def bias(self) -> float:
        return self.mean - self.truth

    @property
    def variance(self) -> float:
        """Over the runs themselves, so that mse = bias² + variance exactly."""
        return float(self.squares[-1, ESTIMATE]) / (self.runs or math.nan)

    @property
    def mse(self) -> float:
        return self.bias**2 + self.variance

    @property
    def errors(self) -> Floats:
        """Each run's final estimate minus the true value. Their mean is the bias."""
        errors = self.estimates - self.truth
        return np.where(np.abs(errors) <= ROUNDING * abs(self.truth), 0.0, errors)

    @property
    def squared_deviations(self) -> Floats:
        """Each run's squared distance from the mean estimate. Their mean is the variance."""
        deviations = self.estimates - self.mean
        return np.where(np.abs(deviations) <= ROUNDING * abs(self.mean), 0.0, deviations**2)

    @property
    def bias_standard_error(self) -> float:
        """The standard error of the bias, which is also that of the mean."""
        return float(self.standard_error(ESTIMATE)[-1])

    @property
    def variance_standard_error(self) -> float:
        return standard_error(self.squared_deviations)

    @property
    def mse_standard_error(self) -> float:
        return standard_error(self.errors**2)

    @property
    def bias_is_significant(self) -> bool:
        """Whether the bias is further from 0 than sampling noise can explain."""
        return differs_from(self.errors, 0.0)

    @property
    def bias_is_within_noise(self) -> bool:
        """Whether a bias was measured, and sampling noise can explain it."""
        return math.isfinite(self.bias) and bool(self.errors.any()) and not self.bias_is_significant


def _episodes_between_marks(experiment: Experiment) -> Floats:
    """Return what divides the reward between two marks. Where marks are steps, it is left as a sum."""
    gaps = np.diff(experiment.marks).astype(np.float64)
    return np.ones_like(gaps) if experiment.by_step else gaps
