import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import Lab
from tdlab.learning.alias_tables import make_alias_table
from tdlab.learning.chance import normal, random_bits, stream_of

weights = st.lists(st.integers(0, 1000), min_size=1, max_size=13).filter(any)


def test_bits_are_splitmix64():
    first = [random_bits(0, 0, purpose) for purpose in range(2)]
    assert first == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@given(st.lists(weights, min_size=1, max_size=5))
def test_a_table_gives_each_prize_its_chance(rows):
    chances = np.concatenate([np.array(row) / sum(row) for row in rows])
    row_of = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    shift, threshold, items = make_alias_table(len(rows), row_of, chances)
    first = threshold / 2**31
    odds = np.column_stack([first, 1 - first]).ravel() / 2**shift
    assert np.bincount(items, odds, len(chances)) == approx(chances, abs=1e-8)
    assert (row_of[items] == np.arange(len(items)) >> (shift + 1))[odds > 0].all()
    assert (chances[items[odds > 0]] > 0).all()


def test_normal_draws_have_unit_variance():
    draws = np.array([normal(stream_of(3, 0), step) for step in range(4000)])
    assert (draws.mean(), draws.var()) == approx((0, 1), abs=0.06)


def test_seeds_give_different_experience():
    assert len({tuple(Lab("walk19", "td0", seed=seed).step(40).learners[0].visits) for seed in range(8)}) == 8
