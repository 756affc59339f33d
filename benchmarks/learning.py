"""Steps a second through the Python interface, beside a Gymnasium loop and a JAX scan."""

from functools import partial
from itertools import product

import gymnasium
import numpy as np
from timing import command, gymnasium_rate, seconds, show

from tdlab import Lab
from tdlab.methods import METHODS

STEPS = 20_000_000
PLAIN_STEPS = 20_000


def rate(world, method, steps=STEPS, **settings):
    lab = Lab(world, method, **settings)
    lab.engine.compile(lab.learners[0].algorithm)
    return steps / seconds(lambda: lab.step(steps))


def jax_rate(control):
    """TD(0) or Q-learning in one jitted scan, written for this world, at the best of several unrollings.

    Its draws are raw bits, made in bulk. An end's value stays 0, so nothing tests for an ending.
    """
    import jax
    import jax.numpy as jnp

    table = gymnasium.make("FrozenLake-v1").unwrapped.P
    rows = np.array([[(table[s][a] * 3)[:3] for a in range(4)] for s in range(16)], float).reshape(192, 4)
    after, reward = jnp.array(rows[:, 1], jnp.int32), jnp.array(rows[:, 2], jnp.float32)
    onward = jnp.array(np.where(rows[:, 3], 0, rows[:, 1]), jnp.int32)
    unchecked = {"mode": "promise_in_bounds"}

    def below(count, bits):
        return (((bits & 0xFFFF) * count) >> 16).astype(jnp.int32)

    def get(array, index):
        return array.at[index].get(**unchecked)

    def td(carry, bits):
        values, s = carry
        o = s * 12 + below(12, bits)
        error = get(reward, o) + 0.99 * get(values, get(after, o)) - get(values, s)
        return (values.at[s].add(0.1 * error, **unchecked), get(onward, o)), None

    def q_learning(carry, bits):
        q, s = carry
        noise = ((bits >> jnp.array([16, 19, 22, 25], jnp.uint32)) & 7) * 1e-30  # breaks ties
        draw = below(120, bits)
        a = jnp.where(draw < 12, draw // 3, jnp.argmax(get(q, s) + noise))
        o = s * 12 + a * 3 + draw % 3
        error = get(reward, o) + 0.99 * get(q, get(after, o)).max() - get(q, (s, a))
        return (q.at[s, a].add(0.1 * error, **unchecked), get(onward, o)), None

    def run(key, unroll):
        start = jnp.zeros((16, 4) if control else 16), jnp.int32(0)
        bits = jax.random.bits(key, (STEPS // 4,), jnp.uint32)
        return jax.lax.scan(q_learning if control else td, start, bits, unroll=unroll)[0][0]

    rates = []
    for unroll, generator in product((1, 2, 4), ("threefry2x32", "rbg")):
        scan, key = jax.jit(partial(run, unroll=unroll)), jax.random.key(1, impl=generator)
        learned = scan(key).block_until_ready()
        assert 0.1 < learned.max() <= 1
        rates.append(STEPS // 4 / seconds(lambda scan=scan, key=key: scan(key).block_until_ready()))
        if max(rates) > 5 * rates[-1]:  # unrolled further, it falls off XLA's fast path for small loops
            break
    return max(rates)


def main():
    gym = gymnasium_rate()
    show("Gymnasium step loop on FrozenLake", f"{gym / 1e6:.3f}M steps a second")
    for name, method in METHODS.items():
        if not Lab("frozenlake", name).learners[0].algorithm.is_compilable:
            plain = PLAIN_STEPS / seconds(lambda name=name: Lab("frozenlake", name).step(PLAIN_STEPS))
            show(f"`{name}`, which is not compiled", f"{plain / 1e6:.3f}M")
        elif not method.schedule.uses_model:
            ours = rate("frozenlake", name)
            result = f"{ours / 1e6:.0f}M, {ours / gym:.0f}× that loop"
            if name in ("td0", "q-learning"):
                scan = jax_rate(method.purpose.chooses_actions)
                result += f"; JAX {scan / 1e6:.0f}M ({ours / scan:.1f}×)"
            show(f"`{name}` on `frozenlake`", result)
    show("`td0` on `walk19`, where episodes seldom end", f"{rate('walk19', 'td0') / 1e6:.0f}M")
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
