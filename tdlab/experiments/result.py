"""The statistics of one setting over its runs, which are merged batch by batch as the runs finish."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tdlab.envs.world import Floats
from tdlab.experiments.experiment import Experiment, Setting
from tdlab.experiments.uncertainty import ROUNDING, differs_from, standard_error, with_error
from tdlab.lab.on_policy import best_epsilon_greedy_values, learns_exploring_policy
from tdlab.learning.records import MEASUREMENT, Rows
from tdlab.options import Value

# These are the indices of the quantities that each measurement of a run gives.
RMS = 0  # the RMS error over all states
RETURN = 1  # the reward earned since the previous measurement
LENGTH = 2  # the steps since the previous measurement, or the episodes if the experiment counts steps
ESTIMATE = 3  # the estimate of the experiment's chosen state
MAX_KEPT_CURVES = 10


@dataclass(frozen=True)
class Result:
    """What the runs of one setting gave. Curves are means over the runs; a diverged run makes a mean NaN."""

    experiment: Experiment
    setting: Setting
    runs: int
    diverged: int  # how many runs diverged
    means: Floats  # by measurement and quantity
    sums_of_squares: Floats  # of the deviations from those means
    estimate_batches: tuple[Floats, ...]  # `estimates`, with an array for each batch of runs
    score_batches: tuple[Floats, ...]  # `scores`, likewise
    episodes: int  # the total over all runs
    cut_episodes: int
    # These two are empty unless the experiment `keeps_first_runs`.
    estimate_curves: Floats  # the chosen state's estimate in the first few runs, by run and measurement
    snapshots: Floats  # the first run's weights or estimates, by measurement

    @classmethod
    def empty(cls, experiment: Experiment, setting: Setting) -> Result:
        """Return a result with no runs, whose statistics are all NaN."""
        no_measurements = np.zeros((0, len(experiment.measurement_points)), MEASUREMENT)
        return cls.from_measurements(experiment, setting, no_measurements, np.zeros((0, 0), np.float32))

    @classmethod
    def from_measurements(
        cls, experiment: Experiment, setting: Setting, measurements: Rows, snapshots: NDArray[np.float32]
    ) -> Result:
        """Return the statistics of a batch of runs. `measurements` has a row for each run."""
        # The loop records an infinite error when a run diverges, and nothing after that can be trusted.
        has_diverged = np.logical_or.accumulate(np.isinf(measurements["error"]), axis=1)
        quantities = _quantities_from(measurements, experiment.by_step)
        quantities[has_diverged, RMS] = np.nan
        quantities[has_diverged, ESTIMATE] = np.nan

        runs = len(quantities)
        means = quantities.sum(axis=0) / runs if runs else np.full(quantities.shape[1:], np.nan)
        final_estimates = quantities[:, -1, ESTIMATE].copy()
        curves_to_keep = MAX_KEPT_CURVES if experiment.keeps_first_runs else 0
        estimate_curves = quantities[:curves_to_keep, :, ESTIMATE].copy()
        scores = _score_runs(experiment, quantities)
        deviations = np.subtract(quantities, means, out=quantities)  # This reuses the large array.
        return cls(
            experiment,
            setting,
            runs=runs,
            diverged=int(has_diverged[:, -1].sum()),
            means=means,
            sums_of_squares=np.einsum("rmq,rmq->mq", deviations, deviations),  # The sum is over the runs.
            estimate_batches=(final_estimates,),
            score_batches=(scores,),
            episodes=int(measurements["episodes"][:, -1].sum()),
            cut_episodes=int(measurements["cut_episodes"][:, -1].sum()),
            estimate_curves=estimate_curves,
            snapshots=snapshots.astype(np.float64),
        )

    def merged_with(self, later: Result) -> Result:
        """Return the statistics of both sets of runs, by the pairwise update of Chan, Golub and LeVeque."""
        if not self.runs:
            return later
        runs = self.runs + later.runs
        mean_difference = later.means - self.means
        squares_between_sets = mean_difference * mean_difference * (self.runs * later.runs / runs)
        return replace(
            self,
            runs=runs,
            diverged=self.diverged + later.diverged,
            means=self.means + mean_difference * (later.runs / runs),
            sums_of_squares=self.sums_of_squares + later.sums_of_squares + squares_between_sets,
            estimate_batches=self.estimate_batches + later.estimate_batches,
            score_batches=self.score_batches + later.score_batches,
            episodes=self.episodes + later.episodes,
            cut_episodes=self.cut_episodes + later.cut_episodes,
            estimate_curves=np.concatenate([self.estimate_curves, later.estimate_curves])[:MAX_KEPT_CURVES],
        )

    def __repr__(self) -> str:
        if self.diverged:
            return f"<Result of {self.setting.spec}: {self.diverged:,} diverged>"
        rms = with_error(self.rms[-1], self.standard_error(RMS)[-1])
        bias = with_error(self.bias, self.bias_standard_error)
        variance = with_error(self.variance, self.variance_standard_error)
        return f"<Result of {self.setting.spec}: final rms {rms}, bias {bias}, variance {variance}>"

    @property
    def method(self) -> str:
        return self.setting.spec.method.name

    @property
    def parameters(self) -> dict[str, Value]:
        """The method's parameters in this setting, including γ."""
        return self.setting.spec.parameters(self.setting.task) | {"gamma": self.setting.task.gamma}

    @property
    def caveat(self) -> str:
        """A warning if episodes that were cut short have biased the estimates, and otherwise ""."""
        return self.setting.spec.method.caveat(self.cut_episodes, self.episodes)

    @property
    def rms(self) -> Floats:
        """The mean RMS error at each measurement after the start."""
        return self.means[1:, RMS]

    @property
    def returns(self) -> Floats:
        """The mean discounted return per episode. If steps are counted, the reward between measurements."""
        return self.means[1:, RETURN] / _return_divisors(self.experiment)

    @property
    def scores(self) -> Floats:
        """Each run's RMS error, averaged over the run; or its mean return, if every method is for control."""
        return np.concatenate(self.score_batches)

    @property
    def lengths(self) -> Floats:
        """The mean number of steps per episode, between each measurement and the one before it."""
        intervals = np.diff(self.experiment.measurement_points)
        if not self.experiment.by_step:
            steps = self.means[1:, LENGTH]
            return steps / intervals
        episodes = self.means[1:, LENGTH]
        lengths: Floats = intervals / np.where(episodes > 0, episodes, np.nan)
        return lengths

    def standard_error(self, quantity: int) -> Floats:
        """Return the standard error of a quantity's mean at every measurement, including the start.

        `quantity` is RMS, RETURN, LENGTH or ESTIMATE. With fewer than two runs, the errors are NaN.
        """
        divisor = self.runs * (self.runs - 1) if self.runs > 1 else math.nan
        return np.sqrt(self.sums_of_squares[:, quantity] / divisor)

    @property
    def estimates(self) -> Floats:
        """Each run's final estimate of the chosen state."""
        return np.concatenate(self.estimate_batches)

    @property
    def truth(self) -> float:
        """The true value of the chosen state."""
        return float(self.setting.task.truth[self.experiment.state])

    @property
    def on_policy_value(self) -> float | None:
        """The chosen state's best ε-greedy value, if this is on-policy control with a constant ε."""
        spec = self.setting.spec
        task = self.setting.task
        has_constant_epsilon = spec.settings.get("decay") == 0
        if not (task.world.has_model and has_constant_epsilon and learns_exploring_policy(spec)):
            return None
        values = best_epsilon_greedy_values(task, float(spec.settings["epsilon"]))
        return float(values[self.experiment.state])

    @property
    def mean(self) -> float:
        """The mean over the runs of the chosen state's final estimate."""
        return float(self.means[-1, ESTIMATE])

    @property
    def bias(self) -> float:
        return self.mean - self.truth

    @property
    def variance(self) -> float:
        """The variance of the final estimates. It divides by n, so that mse = bias² + variance exactly."""
        if not self.runs:
            return math.nan
        return float(self.sums_of_squares[-1, ESTIMATE]) / self.runs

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


def _quantities_from(measurements: Rows, by_step: bool) -> Floats:
    """Return the loop's measurements as one array, indexed by run, by measurement and by quantity."""
    length_field = "episodes" if by_step else "steps"
    fields = ("error", "earned", length_field, "probe")  # These are RMS, RETURN, LENGTH and ESTIMATE.
    quantities = np.stack([measurements[field] for field in fields], axis=-1)
    # The loop keeps running totals of these two, and the curves need the change since the last measurement.
    running_totals = quantities[..., RETURN : LENGTH + 1]
    running_totals[:, 1:] = np.diff(running_totals, axis=1)
    return quantities


def _score_runs(experiment: Experiment, quantities: Floats) -> Floats:
    """Return each run's average return if every method is for control, or else its average RMS error."""
    if experiment.setup.all_control:
        curves = quantities[:, 1:, RETURN] / _return_divisors(experiment)
    else:
        curves = quantities[:, 1:, RMS]
    scores: Floats = curves.mean(axis=1)
    return scores


def _return_divisors(experiment: Experiment) -> Floats:
    """Return what to divide the reward between measurements by: their episodes, or 1 if steps are counted."""
    intervals = np.diff(experiment.measurement_points).astype(np.float64)
    return np.ones_like(intervals) if experiment.by_step else intervals
