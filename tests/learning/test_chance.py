"""Random draws have the right distributions, and depend on the seed."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import Lab
from tdlab.learning.alias_tables import make_alias_table
from tdlab.learning.chance import normal, random_bits, stream_of

item_weights = st.lists(st.integers(0, 1000), min_size=1, max_size=13).filter(any)


def test_bits_are_splitmix64():
    first_outputs = [random_bits(0, 0, purpose) for purpose in range(2)]
    assert first_outputs == [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]


@given(st.lists(item_weights, min_size=1, max_size=5))
def test_an_alias_table_gives_each_item_its_probability(rows):
    probabilities = np.concatenate([np.array(row) / sum(row) for row in rows])
    row_of_item = np.repeat(np.arange(len(rows)), [len(row) for row in rows])
    slot_bits, first_item_tickets, items = make_alias_table(len(rows), row_of_item, probabilities)

    # Each slot has two places for items, and a row's slots are equally likely.
    first_share = first_item_tickets / 2**31
    place_probabilities = np.column_stack([first_share, 1 - first_share]).ravel() / 2**slot_bits
    assert np.bincount(items, place_probabilities, len(probabilities)) == approx(probabilities, abs=1e-8)

    can_be_drawn = place_probabilities > 0
    row_of_place = np.arange(len(items)) >> (slot_bits + 1)
    assert (row_of_item[items] == row_of_place)[can_be_drawn].all()
    assert (probabilities[items[can_be_drawn]] > 0).all()


def test_normal_draws_have_unit_variance():
    draws = np.array([normal(stream_of(3, 0), step) for step in range(4000)])
    assert (draws.mean(), draws.var()) == approx((0, 1), abs=0.06)


def test_seeds_give_different_experience():
    visit_counts = set()
    for seed in range(8):
        learner = Lab("walk19", "td0", seed=seed).step(40).learners[0]
        visit_counts.add(tuple(learner.visits))
    assert len(visit_counts) == 8
