"""Faults in the loop over episodes and in the parameters, and the reasons why a reward is never found."""

import numpy as np

from tdlab.envs.world import Floats
from tdlab.watching.diagnoses.evidence import Evidence
from tdlab.watching.diagnoses.schedule import HIGH_EPSILON
from tdlab.watching.findings import Finding
from tdlab.watching.wording import short

MIN_STEPS = 20
MIN_EPISODES = 20
LONG_OVERRUN = 5000  # Passing a time limit is legal, but an agent this far past it is stuck.
LONG_SEARCH = 300  # This many episodes is a long time to go without a reward.
LARGE_ALPHA = 0.5


def steps_after_the_end(evidence: Evidence) -> Finding | None:
    steps = evidence.run.steps
    overruns = np.flatnonzero(steps.terminated[:-1] & ~steps.is_last[:-1])
    ended = np.unique(steps.episode[steps.terminated])
    if len(overruns) < MIN_STEPS or len(np.unique(steps.episode[overruns])) < len(ended) / 2:
        return None
    if len(steps.episodes) == 1:
        kind, advice = "no-reset", "Call `env.reset()` at the start of every episode, not only the first."
    else:
        kind, advice = "steps-after-end", "Leave the inner loop when `terminated` or `truncated` is true."
    message = f"It calls `env.step` after the episode has terminated, where steps mean nothing. {advice}"
    line = evidence.source.line_that_calls("step")
    return Finding("error" if evidence.run.tables else "warning", kind, message, int(overruns[0]) + 1, line)


def ignores_truncation(evidence: Evidence) -> Finding | None:
    steps = evidence.run.steps
    overruns = np.bincount(steps.episode, steps.truncated & ~steps.is_last)
    if overruns.max() < LONG_OVERRUN:
        return None
    message = (
        f"An episode goes on for {overruns.max():,.0f} steps past its time limit, and might never end. "
        "Leave the inner loop when `truncated` is true, as well as when `terminated` is."
    )
    return Finding("warning", "truncation-ignored", message)


def episodes_stop_at_once(evidence: Evidence) -> Finding | None:
    steps = evidence.run.steps
    has_ended = steps.terminated | steps.truncated
    is_one_step_each = len(steps) == len(steps.episodes) >= MIN_EPISODES and has_ended.mean() < 0.5
    if not (is_one_step_each and evidence.epsilons and len(np.unique(steps.state)) == 1):
        return None
    message = "Every episode is left after one step, before it has ended. Check the inner loop's condition."
    return Finding("warning", "one-step-episodes", message, 0)


def has_only_one_episode(evidence: Evidence) -> Finding | None:
    run = evidence.run
    if not (run.is_complete and run.tables and len(run.steps.episodes) == 1 and run.steps.is_last[-1]):
        return None
    if run.is_restarted or not run.declared_as("alpha"):
        return None
    message = (
        "Only one episode took any steps, which is too few to learn from. If there should be more, check "
        "that `done` is set back to False after each reset."
    )
    return Finding("warning", "one-episode", message)


def gamma_is_out_of_range(evidence: Evidence) -> Finding | None:
    gamma = evidence.identification.gamma if evidence.identification else evidence.constant("gamma")
    if gamma is not None and gamma > 1.001 and evidence.run.tables:
        message = (
            f"γ is {short(gamma)}. Above 1, later rewards count for more, and values can grow without limit."
        )
        return Finding("error", "gamma-above-one", message, line=evidence.line_that_sets("gamma"))
    if gamma == 0 and evidence.constant("gamma") == 0 and not evidence.is_first.all():
        message = "γ is 0, so only the next reward counts, and no value reaches earlier states. Try .9."
        return Finding("warning", "gamma-zero", message, line=evidence.line_that_sets("gamma"))
    return None


def _used_alphas(evidence: Evidence) -> Floats:
    """Return the step sizes that the updates were seen to use, in order."""
    alphas = evidence.identification.alpha if evidence.identification else np.empty(0)
    return alphas[np.isfinite(alphas)]


def alpha_is_out_of_range(evidence: Evidence) -> Finding | None:
    alphas = _used_alphas(evidence)
    if len(alphas) and np.median(alphas) > 1.001:
        message = f"α is {short(np.median(alphas), 3)}, so each update overshoots its target. Use at most 1."
        return Finding("error", "alpha-above-one", message, line=evidence.line_that_sets("alpha"))
    tables = evidence.run.tables
    if evidence.constant("alpha") == 0 and tables and not any(len(table.changes) for table in tables):
        message = "α is 0, so no update changes anything. Try .1."
        return Finding("error", "alpha-zero", message, line=evidence.line_that_sets("alpha"))
    return None


def alpha_is_too_large(evidence: Evidence) -> Finding | None:
    alphas = _used_alphas(evidence)
    if evidence.run.checkpoints:
        last = evidence.run.checkpoints[-1].declared
        if any(last[variable.name] < LARGE_ALPHA for variable in evidence.run.declared_as("alpha")):
            return None
    if len(alphas) < MIN_STEPS or np.ptp(alphas) > 1e-3 or alphas[-1] < LARGE_ALPHA or not evidence.model:
        return None
    world = evidence.model.world
    if np.all(world.probability == 1):
        return None
    message = (
        f"α stays at {short(alphas[-1], 3)} in a world with random outcomes, so each estimate mostly "
        "reflects its last few samples and never settles. Use about .1, or let α fall."
    )
    return Finding("warning", "alpha-too-large", message, line=evidence.line_that_sets("alpha"))


def reward_is_not_found(evidence: Evidence) -> Finding | None:
    run = evidence.run
    steps = run.steps
    if not evidence.has_action_values or len(steps.episodes) < MIN_EPISODES:
        return None
    rewarded = np.flatnonzero(steps.reward)
    search = slice(rewarded[0] if len(rewarded) else len(steps))
    episode_count = len(np.unique(steps.episode[search]))
    is_found = len(rewarded) > 0
    if not is_found:  # After the recorded steps, only a change to the table shows a reward.
        unchanged = evidence.unchanged_checkpoints
        is_found = len(unchanged) < len(run.checkpoints)
        episode_count = unchanged[-1].episode + 1 if unchanged else episode_count
    if is_found and episode_count < LONG_SEARCH:
        return None
    is_tied = evidence.choices.is_all_tied[search]
    share_of_first = np.mean(steps.action[search][is_tied] == 0) if is_tied.mean() > 0.5 else 0
    favours_first = share_of_first > 1 - HIGH_EPSILON * (1 - 1 / len(run.actions))
    is_whole_run = evidence.has_seen_the_end and not is_found
    seen = f"It saw no reward in {'any of its' if is_whole_run else 'its first'} {episode_count:,} episodes"
    if favours_first:
        message = (
            f"{seen}. While the values are equal, ties always go to action 0, as `np.argmax` sends them, so "
            f"{share_of_first:.0%} of its moves are the same. Break ties at random, or start with ε near 1."
        )
        return Finding("warning", "ties-go-one-way", message, line=evidence.source.line_that_calls("argmax"))
    if not is_whole_run:
        return None
    message = f"{seen}, so it had nothing to learn from. Give it more or longer episodes, or a smaller map."
    return Finding("warning", "reward-never-found", message)
