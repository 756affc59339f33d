"""Steps a second through the Python interface, beside a Gymnasium loop and a JAX scan."""

import gymnasium
import numpy as np
from timing import command, gymnasium_rate, seconds, show

from tdlab import Lab
from tdlab.methods import METHODS

STEPS = 20_000_000


def rate(world, method, steps=STEPS, **settings):
    lab = Lab(world, method, **settings)
    lab.engine.compile(lab.learners[0].algorithm)
    return steps / seconds(lambda: lab.step(steps))


def jax_rate(control):
    """TD(0) or Q-learning in one jitted scan, written for this world, with its draws made in bulk."""
    import jax
    import jax.numpy as jnp

    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    rows = np.array([[(table[s][a] * 3)[:3] for a in range(4)] for s in range(16)], float).reshape(16, 12, 4)
    after, reward, ends = (jnp.array(rows[..., i], kind) for i, kind in ((1, int), (2, float), (3, bool)))

    def td(carry, draw):
        values, s = carry
        target = reward[s, draw] + jnp.where(ends[s, draw], 0, 0.99 * values[after[s, draw]])
        return (
            values.at[s].add(0.1 * (target - values[s])),
            jnp.where(ends[s, draw], 0, after[s, draw]),
        ), None

    def q_learning(carry, draw):
        q, s = carry
        noise = (draw * jnp.array([3, 5, 7, 11]) % 13) * 1e-30  # breaks ties
        a = jnp.where(draw // 12 == 0, draw % 4, jnp.argmax(q[s] + noise))
        o = a * 3 + draw % 3
        target = reward[s, o] + jnp.where(ends[s, o], 0, 0.99 * q[after[s, o]].max())
        return (q.at[s, a].add(0.1 * (target - q[s, a])), jnp.where(ends[s, o], 0, after[s, o])), None

    @jax.jit
    def run(key):
        draws = jax.random.randint(key, (STEPS // 4,), 0, 120 if control else 12)
        start = jnp.zeros((16, 4) if control else 16), jnp.array(0)
        return jax.lax.scan(q_learning if control else td, start, draws)[0][0]

    run(jax.random.key(0)).block_until_ready()
    return STEPS // 4 / seconds(lambda: run(jax.random.key(1)).block_until_ready())


def main():
    gym = gymnasium_rate()
    show("Gymnasium step loop on FrozenLake", f"{gym / 1e6:.3f}M steps a second")
    for name, method in METHODS.items():
        if not method.needs_model:
            ours = rate("frozenlake", name)
            result = f"{ours / 1e6:.0f}M, {ours / gym:.0f}× that loop"
            if name in ("td0", "q-learning"):
                scan = jax_rate(method.control)
                result += f"; JAX {scan / 1e6:.0f}M ({ours / scan:.1f}×)"
            show(f"`{name}` on `frozenlake`", result)
    for name in (name for name, method in METHODS.items() if method.takes("ratio")):
        plain = rate("frozenlake", name)
        off = rate("frozenlake", name, policy="optimal:epsilon=0.5", behaviour="uniform")
        groups = rate("walk1000", f"{name}:features=groups")
        result = f"{off / plain:.0%} of its speed; {groups / 1e6:.0f}M, {groups / gym:.0f}× that loop"
        show(f"`{name}` off-policy; on `walk1000` with ten groups", result)
    big = {"options": {"size": 100}}
    show("`room` at size 100: built and solved", f"{seconds(lambda: Lab('room', 'td0', **big)):.2f} s")
    show("`tdlambda` there", f"{rate('room', 'tdlambda', 3_000_000, **big) / 1e6:.1f}M steps a second")
    for line in (
        "solve gridworld",
        "solve room --set size=100 --json",
        "run gridworld --episodes 100",
        "run jumps -m mc -m td0 --steps 1e8",
        "run jumps -m mc -m td0 --steps 1e9",
        "run frozenlake -m mc --steps 1e9",
        "run walk1000 --steps 1e7",
        *(f"figure {name}" for name in ("5.1", "5.3", "5.4", "9.1", "9.2", "11.2", "11.5")),
    ):
        took, peak = command(line)
        show(f"`tdlab {line}`", f"{took:.2f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
