"""Choosing the policy that is evaluated, and the policy that the agent follows."""

from dataclasses import replace

from tdlab.errors import InputError
from tdlab.lab.lab import Lab
from tdlab.lab.setup import ON_POLICY
from tdlab.lab.spec import read_spec
from tdlab.learning.policies import frozen, policy_names
from tdlab.options import spell
from tdlab.tui.asking import Choice
from tdlab.tui.session import Session
from tdlab.tui.wording import policy_words

OFFERED_EPSILON = 0.2  # The ε-greedy choice has this, unless the present policy has an ε already.
POLICY_SUMMARIES = {"uniform": "every action equally likely", "optimal": "always the best action"}


def _policy_choices(lab: Lab) -> list[Choice]:
    choices = []
    for name in policy_names(lab.world):
        summary = "this world's own" if name in lab.world.policies else f"always {name}"
        choices.append(Choice(name, name, POLICY_SUMMARIES.get(name, summary)))
        if name == "optimal" and lab.world.has_model:
            epsilon = spell(lab.now.policy.epsilon or OFFERED_EPSILON)
            summary = f"optimal, but random with chance {epsilon}"
            choices.append(Choice(f"optimal:epsilon={epsilon}", "ε-greedy", summary))
    return choices


def pick_policy(session: Session) -> None:
    lab = session.lab

    def set_policy(policy: str) -> None:
        session.change(lab.tuned(lab.setup, {"policy": policy}, None, session.options.from_now))

    session.dialogs.pick(
        "Choose the policy to evaluate",
        _policy_choices(lab),
        set_policy,
        current=str(lab.now.policy),
        free_text_hint="or right:epsilon=0.1",
    )


def pick_behaviour(session: Session) -> None:
    """Ask which policy the agent should follow. Learning is off-policy if it is not the evaluated one."""
    lab = session.lab

    def set_behaviour(name: str) -> None:
        setup = lab.tuned(lab.setup, {"behaviour": name}, None, session.options.from_now)
        notice = ""
        if behaviour := setup.at(lab.steps).behaviour:
            notice = (
                f"The agent follows {policy_words(behaviour)}; the panels learn "
                f"{policy_words(lab.now.policy)}. ρ corrects for that, and s turns it off."
            )
        session.change(setup, notice)

    session.dialogs.pick(
        "Choose the policy for the agent to follow",
        [Choice(ON_POLICY, ON_POLICY, "follow the policy that is evaluated"), *_policy_choices(lab)],
        set_behaviour,
        current=str(lab.now.behaviour or ON_POLICY),
        free_text_hint="or right:epsilon=0.5",
    )


def use_greedy(session: Session) -> None:
    """Make a control method's greedy policy the one that MC and TD evaluate."""
    lab = session.lab
    control_learners = [
        learner for learner in (session.lead, *lab.learners) if learner.method.purpose.chooses_actions
    ]
    if not control_learners:
        raise InputError(
            "No panel here has a greedy policy. Press m for a control method, such as q-learning."
        )
    if lab.setup.recording:
        raise InputError("Recorded episodes cannot follow another policy.")

    learner = control_learners[0]
    policy = frozen(lab.world, learner.greedy)
    if lab.setup.all_control:
        session.open(replace(lab.now, policy=policy, specs=(read_spec("mc"), read_spec("td0"))))
    else:
        lab.tune(policy=str(policy), from_now=session.options.from_now)
    session.tell(
        f"Now evaluating the greedy policy of {learner.method.title}. X adds ε; ctrl+z goes back.",
        public=True,
    )
