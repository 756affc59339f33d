"""The explainer for Double Q-learning, whose log has a row for one table and then one for the mean."""

from tdlab.explain import equations
from tdlab.explain.explanation import Equation, Role, Term, Wording
from tdlab.explain.families.one_step import OneStepExplainer
from tdlab.explain.step import Step
from tdlab.learning.records import Update, as_update


class DoubleQExplainer(OneStepExplainer):
    essential_equations = 3

    def who_learns(self, step: Step) -> Wording:
        learner, _ = _table_names(step)
        name = step.names.entry(step.entry, learner)
        return Wording(
            f"{step.verb} only {name}",
            f"A coin toss picks {learner}, so it {step.verb} only {name}. Q is the mean of Q1 and Q2.",
        )

    def equations(self, step: Step, update: Update) -> tuple[Equation, ...]:
        """Return the TD error, the update of the table that the coin picked, and the new mean."""
        learner, judge = _table_names(step)
        row = as_update(step.rows[0])
        name = step.names.entry(row.entry, learner)
        next_value = step.bootstrap_term(row, step.names.entry(row.bootstrap_entry, judge))
        value = Term(name, row.old, Role.UPDATED)
        error = equations.td_error(step.reward_term(row.time), step.gamma, next_value, value, row.error)

        alpha = equations.alpha_term(row, step.settings)
        new_value = equations.old_plus(row, name, alpha, "×", equations.delta_term(row))

        Q1 = Term("Q1", step.memory.Q1.at(row.entry), Role.UPDATED)
        Q2 = Term("Q2", step.memory.Q2.at(row.entry), Role.UPDATED)
        mean = equations.new_value_term(update, step.names.entry(row.entry))
        return error, new_value, Equation(mean, ("(", Q1, "+", Q2, ")", "÷", Term("2", 2, Role.PARAMETER)))

    def describe_approach(self, step: Step) -> str:
        learner, judge = _table_names(step)
        return f"lets {learner} pick and {judge} judge"


def _table_names(step: Step) -> tuple[str, str]:
    """Return the name of the table that learned in this step, and then that of the other one."""
    return ("Q1", "Q2") if step.rows[0]["table"] == 1 else ("Q2", "Q1")
