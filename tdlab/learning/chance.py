"""The source of all randomness.

Each draw is a hash (SplitMix64) of the seed, the step and the draw's purpose. So there is no generator to
save or restore, learners never disturb each other's draws, and a lab replays alike on every machine.
Saved labs depend on every detail here.
"""

import math
from typing import NamedTuple

from tdlab.compilable import LOW_64_BITS, compilable, signed, unsigned

# The purposes of a draw. Adding one would change every saved lab.
PURPOSES = 8
OUTCOME, START, EXPLORE, ACTION, RULE, RADIUS, ANGLE, ENVIRONMENT = range(PURPOSES)


@compilable
def scramble(bits: int) -> int:
    """Hash 64 bits to 64 others, with SplitMix64's mixing function."""
    bits = ((bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9) & LOW_64_BITS
    bits = ((bits ^ (bits >> 27)) * 0x94D049BB133111EB) & LOW_64_BITS
    return bits ^ (bits >> 31)


@compilable
def stream_of(seed: int, run: int) -> int:
    """Return the key to one run's draws. Run 0 of an experiment is the lab with the same seed."""
    return scramble(unsigned(seed + (run << 32)))


@compilable
def random_bits(stream: int, step: int, purpose: int) -> int:
    """Return 64 random bits, which are always the same for these arguments."""
    counter = unsigned(step * PURPOSES + purpose + 1)
    return scramble((stream + counter * 0x9E3779B97F4A7C15) & LOW_64_BITS)


@compilable
def uniform(bits: int) -> float:
    """Turn random bits into a number in [0, 1)."""
    return float(signed(bits >> 11)) * (1.0 / (1 << 53))


@compilable
def integer_below(count: int, bits: int) -> int:
    """Turn random bits into a whole number in [0, count)."""
    return signed(((bits >> 32) * unsigned(count)) >> 32)


@compilable
def normal(stream: int, step: int) -> float:
    """Draw from N(0, 1) by the Box-Muller method, rounded so that maths libraries cannot disagree."""
    radius = math.sqrt(-2.0 * math.log(1.0 - uniform(random_bits(stream, step, RADIUS))))
    angle = 2.0 * math.pi * uniform(random_bits(stream, step, ANGLE))
    return math.floor(radius * math.cos(angle) * 1e6 + 0.5) / 1e6


@compilable
class Chance(NamedTuple):
    """The random draws of one step. A rule must use these, or going back would not repeat what it did."""

    stream: int
    step: int

    def coin(self) -> bool:
        """Toss a fair coin. There is one toss for each step."""
        return integer_below(2, random_bits(self.stream, self.step, RULE)) == 1

    def pick(self, count: int, draw: int) -> int:
        """Pick a whole number in [0, count). Each value of `draw` gives an independent pick."""
        bits = random_bits(self.stream, self.step, RULE)
        return integer_below(count, random_bits(bits, draw, 0))

    def tie_breaker(self) -> int:
        """Return random bits for `ValueFunction.greedy_pair` to break a tie with."""
        return scramble(random_bits(self.stream, self.step, RULE))
