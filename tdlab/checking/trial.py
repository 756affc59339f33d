"""Deciding whether a user's method is right, and if it is not, which mistake it makes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tdlab.checking.cases import SETTING_SYMBOLS, SETTING_VALUES, Case
from tdlab.checking.counterexamples import add_case, add_difference
from tdlab.checking.imitations import imitate
from tdlab.checking.random_cases import generate_cases
from tdlab.checking.reference import Reference, built_in_specs, full_title
from tdlab.checking.shrinking import shrink
from tdlab.checking.variants import Variant, variants_of
from tdlab.checking.verdict import Verdict
from tdlab.envs.world import Floats
from tdlab.errors import InputError
from tdlab.lab.spec import Spec, read_spec
from tdlab.lab.twins import differ
from tdlab.learning.method import Settings
from tdlab.user_methods.function import SECONDS_PER_CALL
from tdlab.user_methods.method import UserMethod
from tdlab.user_methods.repeatability import HiddenStateError
from tdlab.watching import families
from tdlab.watching.mistakes import possible_mistakes

NUMBER_IN_CODE = re.compile(r"(?<![\w.])\d*\.?\d+")
MAX_NUMBERS_TRIED = 12  # as the hard-coded value of a setting
PLAUSIBLE_N = range(1, 100)
CASES_FOR_DISTANCE = 12  # This many are enough to tell which method a file is nearest to.


def judge(file: str, reference: Reference | None) -> Verdict:
    """Run the file, and compare it with the reference, or with every built-in method if there is none."""
    try:
        submitted = read_spec(file, may_run=True)
    except HiddenStateError as error:
        return Verdict(file, mistake="state outside memory", error=str(error))
    except InputError as error:
        return Verdict(file, error=str(error))

    if reference:
        method = reference.spec.method
        table = submitted.method.estimates.letter
        if table != method.estimates.letter:
            cause = f"It learns {table}, and {method.name} learns {method.estimates.letter}."
            return Verdict(file, method=str(reference.spec), error=cause)
    return Trial(file, submitted, reference).run()


class Sample(NamedTuple):
    """A case, with the tables that the user's function gave for it."""

    case: Case
    tables: Floats


class Diagnosis(NamedTuple):
    """The method that a wrong file was meant to be, and its mistake if that is a known one."""

    variant: Variant
    mistake: str | None = None
    advice: str = ""


class Trial:
    """Runs a user's function on the cases, and looks for a method, right or wrong, with the same numbers."""

    def __init__(self, file: str, submitted: Spec, reference: Reference | None) -> None:
        assert isinstance(submitted.method, UserMethod)
        self.file = file
        self.submitted = submitted
        self.function = submitted.method.function
        self.per_action = submitted.method.estimates.are_per_action
        self.reference = reference
        self.fixed_settings: Settings = reference.fixed_settings if reference else {}
        self.samples: list[Sample] = []

    def run(self) -> Verdict:
        """Return the verdict on the function.

        Finished episodes are tried first, so that what it does at a time limit cannot hide a mistake.
        """
        cases = [case.with_settings(self.fixed_settings) for case in generate_cases(self.per_action)]
        finished_cases = [case.without_time_limits() for case in cases]
        truncated_cases = [case for case in cases if case.has_time_limit]
        candidates = [self.reference.spec] if self.reference else list(built_in_specs(self.per_action))

        for stage in (finished_cases, truncated_cases):
            if failing_case := self._collect_samples(stage):
                return self._report_failure(failing_case, candidates[0])
            variant = self._find_matching_variant(candidates)
            if variant is None:
                return self._report_difference(self._diagnose(candidates))
            candidates = [variant.spec]
        assert variant
        return Verdict(self.file, agrees=True, method=str(variant.spec), convention=variant.convention)

    def _collect_samples(self, cases: list[Case]) -> Case | None:
        """Record the function's tables for these cases, or return the first case in which it fails."""
        new_samples = []
        for case in cases:
            result = case.run(self.submitted)
            if result.failure:
                return case
            new_samples.append(Sample(case, result.tables))
        # The newest go first, since they are the likeliest to rule a candidate out.
        self.samples = new_samples + self.samples
        return None

    # Comparing the function with other methods.

    def _variants_of(self, spec: Spec) -> list[Variant]:
        """Return the correct forms of this method that the samples so far could tell apart."""
        return variants_of(
            spec,
            alpha_is_fixed="alpha" in self.fixed_settings,
            with_time_limits=any(sample.case.has_time_limit for sample in self.samples),
        )

    def _find_matching_variant(self, candidates: list[Spec]) -> Variant | None:
        """Return the first correct form of any candidate that gives the function's numbers, if one does."""
        for spec in candidates:
            for variant in self._variants_of(spec):
                if self._matches(imitate(variant)):
                    return variant
        return None

    def _matches(self, spec: Spec, forced: Settings = frozendict(), ignore_time_limits: bool = False) -> bool:
        """Return whether this method gives the function's numbers in every sample.

        The `forced` settings replace those of each case. With `ignore_time_limits`, the method is told that
        every episode reached the terminal state.
        """
        for sample in self.samples:
            case = sample.case.with_settings(forced)
            if ignore_time_limits:
                case = case.without_time_limits()
            if differ(sample.tables, case.run(spec).tables).any():
                return False
        return True

    def _find_nearest_variant(self, candidates: list[Spec]) -> Variant:
        """Return the built-in form of a candidate whose numbers are closest to the function's."""
        variants = [variant for spec in candidates for variant in self._variants_of(spec)]
        built_in_variants = [variant for variant in variants if variant.is_built_in]
        return min(built_in_variants, key=lambda variant: self._distance_to(variant.built_in))

    def _distance_to(self, spec: Spec) -> float:
        """Return how far the function's estimates are from this method's, summed over some of the cases."""
        distance = 0.0
        for sample in self.samples[:CASES_FOR_DISTANCE]:
            gaps = np.abs(sample.tables - sample.case.run(spec).tables)
            distance += np.fmin(gaps, 1.0).mean()  # A huge gap or a NaN counts as 1.
        return distance

    # Naming the mistake.

    def _diagnose(self, candidates: list[Spec]) -> Diagnosis:
        """Explain why the function is none of the methods that it may be meant to be."""
        if all((sample.tables == sample.case.first_estimates.ravel()).all() for sample in self.samples):
            advice = "It never changes its table. Change it in place, as in V[state] += ..., and return δ."
            return Diagnosis(Variant(candidates[0]), "no update", advice)

        if other := self._find_matching_variant(list(built_in_specs(self.per_action))):
            return self._diagnose_other_method(intended=candidates[0], actual=other.spec)

        for spec in candidates:
            if diagnosis := next(self._matching_mistakes(spec), None):
                return diagnosis
        return Diagnosis(self._find_nearest_variant(candidates))

    def _diagnose_other_method(self, intended: Spec, actual: Spec) -> Diagnosis:
        """Describe a function that is a correct form of another method than the one it was meant to be."""
        advice = f"It gives the numbers of {full_title(actual)}, and not of {full_title(intended)}."
        if "z" in self.function.names and not actual.method.rule.traces:
            advice += " Change z in place, as in z *= gamma * lam: z = ... is forgotten."
        mistake = f"{full_title(actual)} for {full_title(intended)}"
        return Diagnosis(self._find_nearest_variant([intended]), mistake, advice)

    def _matching_mistakes(self, spec: Spec) -> Iterator[Diagnosis]:
        """Yield each known mistake in this method that gives the function's numbers."""
        variants = self._variants_of(spec)
        must_bootstrap_at_time_limit = spec.method.name not in families.MONTE_CARLO
        for variant in variants:
            correct = imitate(variant)
            if self._matches(correct, forced={"gamma": 1.0}):
                yield Diagnosis(variant, "missing γ", "What follows a reward is not discounted.")
            if must_bootstrap_at_time_limit and self._matches(correct, ignore_time_limits=True):
                advice = "An episode that is truncated has not reached an end."
                yield Diagnosis(variant, "time limit taken as terminal", advice)

        for variant in variants:
            for mistake in possible_mistakes(spec.method.name):
                if self._matches(imitate(variant, mistake)):
                    yield Diagnosis(variant, mistake.label, mistake.explanation)

        for variant in variants:
            yield from self._matching_hard_coded_settings(variant)

    def _matching_hard_coded_settings(self, variant: Variant) -> Iterator[Diagnosis]:
        """Yield each setting that gives the function's numbers when it is held at a number from the file."""
        correct = imitate(variant)
        numbers = [float(text) for text in NUMBER_IN_CODE.findall(self.function.text)]
        numbers.append(1.0)  # A factor that is left out acts as 1.
        distinct_numbers = list(dict.fromkeys(numbers))[:MAX_NUMBERS_TRIED]

        for name in SETTING_VALUES:
            if name != "gamma" and name not in variant.spec.settings:
                continue
            symbol = SETTING_SYMBOLS[name]
            argument = "lam" if name == "lambda" else name
            for value in distinct_numbers:
                is_plausible = value in PLAUSIBLE_N if name == "n" else value <= 1
                if is_plausible and self._matches(correct, forced={name: value}):
                    advice = f"It always uses {symbol} = {value:g}, and not the argument {argument}."
                    yield Diagnosis(variant, f"hard-coded {symbol}", advice)

    # Reporting a wrong function, with the smallest case that shows its fault.

    def _report_difference(self, diagnosis: Diagnosis) -> Verdict:
        """Return the verdict on a function that runs, but gives wrong numbers."""
        variant = diagnosis.variant
        correct_variants = self._variants_of(variant.spec)
        if diagnosis.mistake:  # Then it is known whether the function uses α or 1/N.
            correct_variants = [
                other for other in correct_variants if other.sample_average == variant.sample_average
            ]

        # A case that no correct form agrees with is the most convincing, but there may not be one.
        case = self._find_counterexample([imitate(other) for other in correct_variants])
        if case is None:
            case = self._find_counterexample([variant.built_in])
        if case is None:
            raise RuntimeError("it gave other numbers when it was run again on the same episodes")

        advice = diagnosis.advice
        if not diagnosis.mistake and case.has_time_limit:
            advice = "This case is cut short of an end, so truncated is True at its last step."
        verdict = Verdict(self.file, method=str(variant.spec), mistake=diagnosis.mistake, advice=advice)
        return add_difference(verdict, case, self.submitted, variant.built_in)

    def _find_counterexample(self, correct_specs: list[Spec]) -> Case | None:
        """Return the smallest case found in which the function differs from every one of these methods."""

        def differs_from_all(case: Case) -> bool:
            result = case.run(self.submitted)
            if result.failure:
                return False
            return all(differ(result.tables, case.run(spec).tables).any() for spec in correct_specs)

        cases = [sample.case for sample in self.samples]
        for case in sorted(cases, key=lambda case: case.step_count):
            if differs_from_all(case):
                return shrink(case, self.fixed_settings, differs_from_all)
        return None

    def _report_failure(self, failing_case: Case, built_in: Spec) -> Verdict:
        """Return the verdict on a function that raised an exception or hung in this case."""

        def fails(case: Case) -> bool:
            return case.run(self.submitted).failure is not None

        # A hang shortens the function's time limit. Even so, shrinking its case would take too long.
        has_hung = self.function.seconds_per_call < SECONDS_PER_CALL
        if not has_hung:
            failing_case = shrink(failing_case, self.fixed_settings, fails)
        failure = failing_case.run(self.submitted).failure
        if not failure:
            return Verdict(self.file, error="It failed once, and then not again on the same episodes.")

        verdict = Verdict(self.file, method=str(built_in) if self.reference else None, error=failure.message)
        if IndexError.__name__ in failure.message:  # A failure keeps the exception only as text.
            verdict = replace(verdict, advice="Worlds differ in size, so ask the table for its shape.")
        return add_case(verdict, failing_case, self.submitted, built_in, failure.step)
