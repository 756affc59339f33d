"""An explainer for each family of methods. A method that is not listed here gets the default one."""

from tdlab.explain.explainer import Explainer
from tdlab.explain.families import (
    actor_critic,
    double_q,
    dyna,
    episodic,
    n_step,
    one_step,
    planning,
    tdc,
    traces,
    user,
)
from tdlab.learning.method import Method
from tdlab.learning.recorded_program import RecordedTable
from tdlab.user_methods.method import UserMethod

EXPLAINERS: dict[str, Explainer] = {
    "mc": episodic.MonteCarloExplainer(),
    "mc-control": episodic.MonteCarloExplainer(),
    "lambda-return": episodic.LambdaReturnExplainer(),
    "batch-td": episodic.BatchExplainer(),
    "td0": one_step.OneStepExplainer(),
    "sarsa": one_step.SarsaExplainer(),
    "q-learning": one_step.QLearningExplainer(),
    "expected-sarsa": one_step.ExpectedSarsaExplainer(),
    "double-q": double_q.DoubleQExplainer(),
    "dyna-q": dyna.DynaExplainer(),
    "tdc": tdc.TDCExplainer(),
    "actor-critic": actor_critic.ActorCriticExplainer(),
    "nstep": n_step.NStepExplainer(),
    "nstep-sarsa": n_step.NStepSarsaExplainer(),
    "tdlambda": traces.TraceExplainer(),
    "sarsa-lambda": traces.SarsaLambdaExplainer(),
    "q-lambda": traces.WatkinsExplainer(),
    "true-online": traces.DutchTraceExplainer(),
    "dp": planning.SweepExplainer("mean V(next)"),
    "value-iteration": planning.SweepExplainer("mean max Q(next)"),
    "policy-iteration": planning.PolicyIterationExplainer("mean Q(next,π)"),
}


def explainer_for(method: Method) -> Explainer:
    if isinstance(method, UserMethod):
        return user.UserTraceExplainer() if method.rule.traces else user.UserExplainer()
    if isinstance(method, RecordedTable):
        return user.RecordedTableExplainer()
    return EXPLAINERS.get(method.name, Explainer())
