"""Whether a user's method is right; and if not, what its mistake is, and the smallest case that shows it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from itertools import product
from typing import NamedTuple

import numpy as np

from tdlab import shell
from tdlab.checking.cases import ACTIONS, STATES, TRIED, Case, Episode, cases, play, smallest
from tdlab.checking.mistakes import WORDS, correctly_written, miswritten
from tdlab.checking.variants import MONTE_CARLO, Variant, variants_of
from tdlab.envs.world import Flags, Floats
from tdlab.errors import InputError
from tdlab.explain.explanation import Equation, Role
from tdlab.files import data_folder
from tdlab.lab.by_hand import METHODS_BY_HAND
from tdlab.lab.lab import Lab
from tdlab.lab.saving import lab_text, save_lab
from tdlab.lab.spec import Spec, read_spec
from tdlab.lab.twins import differ
from tdlab.methods import METHODS
from tdlab.options import Value, assignments, spell
from tdlab.user_methods.function import SECONDS_PER_CALL
from tdlab.user_methods.method import UserMethod
from tdlab.user_methods.repeatability import HiddenStateError

CHECKED = METHODS_BY_HAND
SYMBOLS = {"gamma": "γ", "alpha": "α", "lambda": "λ", "n": "n", "epsilon": "ε"}


@dataclass(frozen=True)
class Verdict:
    file: str
    agrees: bool = False
    method: str | None = None  # that it was held against
    convention: str | None = None  # in which a correct file differs from that method
    mistake: str | None = None  # its name
    advice: str = ""
    error: str | None = None  # why it gave no numbers
    episodes: list[str] | None = None  # of the smallest case
    settings: Mapping[str, Value] = field(default_factory=dict)
    first: Mapping[str, float] = field(default_factory=dict)  # the estimates that do not start at 0
    step: int | None = None
    state: str | None = None
    action: str | None = None
    entry: str = ""  # such as V(A)
    got: float | None = None
    expected: float | None = None
    sums: tuple[Equation, ...] = ()  # that give what is expected
    command: str | None = None


class Against(NamedTuple):
    spec: Spec
    fixed: Mapping[str, Value]  # the numbers that were named with it, and so are not varied


def read_against(text: str) -> Against:
    if (name := text.partition(":")[0].strip().lower()) not in CHECKED and (name in METHODS or ".py" in name):
        raise InputError(f"A file cannot be checked against {name}. Choose from {', '.join(CHECKED)}.")
    spec = read_spec(text)
    if spec.extras:
        raise InputError("A file is checked with a table and no ratios, so leave out features= and ratio=.")
    given = {key.lower() for key in assignments(text.partition(":")[2].split(","))}
    return Against(spec, {k: v for k, v in spec.settings.items() if k in given and not isinstance(v, str)})


def judge(file: str, against: Against | None) -> Verdict:
    """This runs the file."""
    try:
        own = read_spec(file, may_run=True)
    except InputError as error:
        mistake = "state outside memory" if isinstance(error, HiddenStateError) else None
        return Verdict(file, mistake=mistake, error=str(error))
    if against and against.spec.method.estimates.are_per_action != own.method.estimates.are_per_action:
        ours, theirs = "QV" if own.method.estimates.are_per_action else "VQ"
        cause = f"It learns {ours}, and {against.spec.method.name} learns {theirs}."
        return Verdict(file, method=str(against.spec), error=cause)
    return Trial(file, own, against).verdict()


class Trial:
    def __init__(self, file: str, own: Spec, against: Against | None) -> None:
        assert isinstance(own.method, UserMethod)
        self.file, self.own, self.function = file, own, own.method.function
        self.against = against.spec if against else None
        self.fixed = against.fixed if against else dict[str, Value]()
        self.cases: list[Case] = []  # that have been played so far
        self.tables: list[Floats] = []  # that the file gave for each of them

    def verdict(self) -> Verdict:
        """Try finished episodes first, so that what a file does at a time limit cannot hide a mistake."""
        every_case = [
            case.with_settings(self.fixed) for case in cases(self.own.method.estimates.are_per_action)
        ]
        finished = [case.finished() for case in every_case]
        cut_short = [case for case in every_case if case.has_time_limit]
        meant = [self.against] if self.against else list(self._built_in())
        for stage in (finished, cut_short):
            if failed := self._play(stage):
                return self._failed(failed, meant[0])
            variant = next(filter(None, map(self._matching_variant, meant)), None)
            if variant is None:
                return self._diagnosis(meant)
            meant = [variant.spec]
        assert variant
        return Verdict(self.file, True, str(variant.spec), variant.convention)

    def _play(self, stage: list[Case]) -> Case | None:
        """Record the file's tables for these cases, and return the first case in which it fails, if any."""
        results = []
        for case in stage:
            tables, failure = play(case, self.own)
            if failure:
                return case
            results.append(tables)
        # The newest cases go first, since they are the likeliest to rule a candidate out.
        self.cases = stage + self.cases
        self.tables = results + self.tables
        return None

    def _diagnosis(self, meant: list[Spec]) -> Verdict:
        """Explain why the file is none of the methods that it may be meant to be."""
        if all(
            (tables == case.first.ravel()).all() for case, tables in zip(self.cases, self.tables, strict=True)
        ):
            advice = "It never changes its table. Change it in place, as in V[state] += ..., and return δ."
            return self._differs(Variant(meant[0]), "no update", advice)
        if other := next(filter(self._matching_variant, self._built_in()), None):
            advice = f"It gives the numbers of {_in_words(other)}, and not of {_in_words(meant[0])}."
            if "z" in self.function.names and not other.method.rule.traces:
                advice += " Change z in place, as in z *= gamma * lam: z = ... is forgotten."
            mistake = f"{_in_words(other)} for {_in_words(meant[0])}"
            return self._differs(self._nearest(meant[:1]), mistake, advice)
        for spec in meant:
            if found := next(self._mistakes(spec), None):
                return self._differs(*found)
        return self._differs(self._nearest(meant), None, "")

    def _built_in(self) -> Iterator[Spec]:
        """Each that learns this kind of table, in each of its forms. The plainest are first."""
        for name in sorted(CHECKED, key=lambda name: len(METHODS[name].options)):
            if METHODS[name].estimates.are_per_action == self.own.method.estimates.are_per_action:
                spec = read_spec(name)
                forms = [o for o in spec.method.options if o.default in o.words]
                for words in product(*(option.words for option in forms)):
                    yield spec.with_settings({o.name: word for o, word in zip(forms, words, strict=True)})

    def _variants(self, spec: Spec) -> list[Variant]:
        with_time_limits = any(case.has_time_limit for case in self.cases)
        return variants_of(spec, "alpha" in self.fixed, with_time_limits)

    def _matching_variant(self, spec: Spec) -> Variant | None:
        return next((one for one in self._variants(spec) if self._matches(correctly_written(one))), None)

    def _matches(self, spec: Spec, settings: Mapping[str, Value] = {}, cuts_end: bool = False) -> bool:
        for case, tables in zip(self.cases, self.tables, strict=True):
            played = case.finished() if cuts_end else case
            if differ(tables, play(played.with_settings(settings), spec).tables).any():
                return False
        return True

    def _mistakes(self, spec: Spec) -> Iterator[tuple[Variant, str, str]]:
        """Yield the variant, the name and the advice for each mistake that gives the file's numbers."""
        variants = self._variants(spec)
        for variant in variants:
            right = correctly_written(variant)
            if self._matches(right, {"gamma": 1.0}):
                yield variant, "missing γ", "What follows a reward is not discounted."
            if spec.method.name not in MONTE_CARLO and self._matches(right, cuts_end=True):
                advice = "An episode that is truncated has not reached an end."
                yield variant, "time limit taken as terminal", advice
        for variant in variants:
            for slip, wrong in miswritten(variant):
                if self._matches(wrong):
                    yield variant, slip.partition(":")[0], WORDS[slip]
        for variant in variants:
            yield from self._hard_coded(variant)

    def _hard_coded(self, variant: Variant) -> Iterator[tuple[Variant, str, str]]:
        right = correctly_written(variant)
        written = [float(number) for number in re.findall(r"(?<![\w.])\d*\.?\d+", self.function.text)]
        for name in (name for name in TRIED if name in {"gamma", *variant.spec.settings}):
            argument = "lam" if name == "lambda" else name
            for value in list(dict.fromkeys([*written, 1.0]))[:12]:
                fits = value in range(1, 100) if name == "n" else value <= 1
                if fits and self._matches(right, {name: value}):
                    advice = f"It always uses {SYMBOLS[name]} = {value:g}, and not the argument {argument}."
                    yield variant, f"hard-coded {SYMBOLS[name]}", advice

    def _nearest(self, specs: list[Spec]) -> Variant:
        variants = (variant for spec in specs for variant in self._variants(spec))
        return min((variant for variant in variants if variant.is_built_in), key=self._distance)

    def _distance(self, variant: Variant) -> float:
        spec = variant.built_in
        some = zip(self.cases[:12], self.tables, strict=False)
        return sum(np.fmin(np.abs(tables - play(case, spec).tables), 1.0).mean() for case, tables in some)

    def _is_wrong(self, case: Case, rights: list[Spec]) -> bool:
        tables, failure = play(case, self.own)
        return not failure and all(differ(tables, play(case, right).tables).any() for right in rights)

    def _differs(self, variant: Variant, mistake: str | None, advice: str) -> Verdict:
        """Find the smallest case in which the file differs from every correct form of the method."""
        variants = self._variants(variant.spec)
        if mistake:  # then it is known whether the file uses α or 1/N
            variants = [one for one in variants if one.sample_average == variant.sample_average]
        rights = [correctly_written(one) for one in variants]
        method, spec = str(variant.spec), variant.built_in
        by_size = sorted(self.cases, key=lambda case: sum(len(one.moves) for one in case.episodes))
        ways = ((case, some) for some in (rights, [spec]) for case in by_size)
        case, rights = next((case, some) for case, some in ways if self._is_wrong(case, some))
        case = smallest(case, self.fixed, lambda other: self._is_wrong(other, rights))
        if not mistake and case.has_time_limit:
            advice = "This case is cut short of an end, so truncated is True at its last step."
        lab, history = Lab(case.setup(self.own, spec)), list[Flags]()
        ours, theirs = lab.learners
        ends = np.cumsum([len(episode.moves) for episode in case.episodes])
        while not (lab.steps in ends and history[-1].any()):
            history.append(differ(lab.step().learners[0].q, theirs.q))
        # A right method may lag within an episode, so the step is the one from which an entry stays wrong.
        lasting = np.logical_and.accumulate(history[::-1])[::-1]
        step, pair = (int(index) for index in np.argwhere(lasting)[0])
        lab.go_to(step + 1)
        ours, theirs = lab.learners
        entry, (state, action) = theirs.name_of(pair), divmod(pair, len(lab.world.actions))
        workings = theirs.explain(every=True).workings
        return replace(
            self._shown(case, spec, step + 1),
            method=method,
            mistake=mistake,
            advice=advice,
            state=STATES[state],
            action=ACTIONS[action] if spec.method.estimates.are_per_action else None,
            entry=entry,
            got=float(ours.q[pair]),
            expected=float(theirs.q[pair]),
            sums=tuple(
                one
                for working in workings
                if working.name == entry
                for one in sorted(working.sums, key=lambda one: one.result.role is Role.UPDATED)
            ),
        )

    def _failed(self, case: Case, spec: Spec) -> Verdict:
        if self.function.seconds_per_call == SECONDS_PER_CALL:  # each try at one that hangs would take long
            case = smallest(case, self.fixed, lambda other: play(other, self.own).failure)
        failure = play(case, self.own).failure
        if not failure:
            return Verdict(self.file, error="It failed once, and then not again on the same episodes.")
        shown = self._shown(case, spec, failure.step)
        is_out_of_range = "IndexError" in failure.message
        advice = "Worlds differ in size, so ask the table for its shape." if is_out_of_range else ""
        return replace(
            shown, method=str(spec) if self.against else None, error=failure.message, advice=advice
        )

    def _shown(self, case: Case, spec: Spec, step: int) -> Verdict:
        """The case is saved as a lab, which holds only the built-in method."""
        setup, both = case.setup(spec), case.setup(self.own, spec)
        path = data_folder() / "cases" / f"{sha256(lab_text(setup, 0).encode()).hexdigest()[:8]}.toml"
        path.parent.mkdir(parents=True, exist_ok=True)
        save_lab(setup, 0, path)
        methods = [word for one in both.specs for word in ("-m", str(one))]
        table = spec.method.estimates.letter
        return Verdict(
            self.file,
            episodes=[_written(episode, spec.method.estimates.are_per_action) for episode in case.episodes],
            settings={
                name: value
                for name, value in {
                    "gamma": setup.gamma,
                    **both.specs[0].settings,
                    **setup.specs[0].settings,
                }.items()
                if name in SYMBOLS
            },
            first={f"{table}({name.replace(':', ',')})": value for name, value in setup.init.named},
            step=step,
            command=shell.command(["tdlab", "open", str(path), *methods, "--steps", str(step)]),
        )


def _in_words(spec: Spec) -> str:
    """`every-visit MC`"""
    visit, trace = spec.settings.get("visit"), spec.settings.get("trace")
    return f"{f'{visit}-visit ' if visit else f'{trace} ' if trace else ''}{spec.method.title}"


def _written(episode: Episode, with_actions: bool) -> str:
    """As the book writes one: `A, 0, B, 1`. One that is cut short stops at a state."""
    words = []
    for state, action, reward in episode.moves:
        words += [STATES[state], *([ACTIONS[action]] if with_actions else []), spell(reward)]
    return ", ".join(words + ([] if episode.cut_in is None else [STATES[episode.cut_in]]))
