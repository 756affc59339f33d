"""TD(0), and SARSA, which is the same rule with Q(S,A) for V(S)."""

from typing import NamedTuple

from tdlab.explain.explainer import Explainer, averages
from tdlab.explain.explanation import NEXT_MOVE, Equation, Role, Signal, Term, Wording
from tdlab.explain.step import Step, alpha_of, factors_of, moved, ratio_of
from tdlab.learning.compilable import compilable
from tdlab.learning.limits import Backup
from tdlab.learning.records import Update
from tdlab.learning.values import StepSize, Transition, Values, move_toward, value_after
from tdlab.methods.method import ALPHA, FEATURES, RATIO, Method


class Parameters(NamedTuple):
    gamma: float
    alpha: StepSize


@compilable
def td0(V: Values, step: Transition, p: Parameters) -> None:
    """V(S) ← V(S) + α [R + γ V(S′) − V(S)]   (6.2)

    Off-policy, the step is α ρ (7.9). With features, w ← w + α ρ δ x(S) (11.2).
    """
    target = step.reward + p.gamma * value_after(V, step)
    move_toward(V, step.entry, target, p.alpha, step.time, step.rho)


class OneStep(Explainer):
    """One error, for the entry just left."""

    signal_name, signal_symbol, ratio_symbol = "TD error δ", "δ", "ρ"

    def who(self, step: Step) -> Wording:
        name = step.names.entry(step.entry)
        subject = name if step.names.on_pairs else step.names.state(step.state)
        return Wording(
            f"{subject} alone", f"Only {name} learns, and at once: it moves α of the way to its target."
        )

    def signal(self, step: Step) -> Signal:
        latest, fresh = step.latest_by_state(step.V.errors), step.any_by_state(step.updated)
        return Signal(self.signal_name, self.signal_symbol, latest, fresh=fresh)

    def sums(self, step: Step, update: Update) -> tuple[Equation, ...]:
        name, delta = step.names.entry(update.entry), Term("δ", update.error, Role.RESULT)
        by = alpha_of(update, averages(step.p)), *ratio_of(update, "ρ"), "×", delta
        return (
            step.td_error(
                self.reward(step, update), self.borrowed(step, update), name, update.old, update.error
            ),
            moved(update, name, *by, *factors_of(update)),
            *step.weight_moved(update, *by),
        )

    def reward(self, step: Step, update: Update) -> Term:
        return step.reward_at(step.move.time)

    def borrowed(self, step: Step, update: Update) -> Term:
        return step.borrowed(update)

    def why_borrowed(self, step: Step) -> str:
        return next_move(step)


def next_move(step: Step) -> str:
    """Why a method that is on-policy borrowed from the action that it did."""
    if not step.names.on_pairs:
        return ""
    return NEXT_MOVE if step.workspace.place["next_is_greedy"] else f"{NEXT_MOVE}, exploring"


TD0 = Method(
    name="td0",
    title="TD(0)",
    summary="One reward, then trust the next estimate",
    section=(6, 1),
    rule=td0,
    parameters=Parameters,
    options=(ALPHA,),
    extras=(RATIO, *FEATURES),
    general={"": "w ← w + α ρ [R + γ V(S′) − V(S)] x(S)"},
    backup=lambda p: Backup(),
    explainer=OneStep(),
    by_hand=True,
)
METHODS = [TD0, TD0.on_actions("sarsa", "SARSA", "TD(0) on actions: trusts the one it takes next")]
