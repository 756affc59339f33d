"""Blackjack shows the hand, and only the cards that a step determines."""

import pytest
from student import Student

from tdlab.envs.catalogue.blackjack import Hand, card_drawn


@pytest.mark.parametrize(
    ("hand", "next_hand", "card"),
    [
        (Hand(14, False), Hand(19, False), 5),
        (Hand(15, True), Hand(15, False), 10),
        (Hand(13, True), Hand(14, True), 1),
        (Hand(12, False), None, 10),
        (Hand(13, False), None, None),
    ],
)
def test_a_card_is_named_only_if_no_other_could_have_been_drawn(hand, next_hand, card):
    assert card_drawn(hand, next_hand) == card


def test_the_hand_and_the_axes_are_shown():
    student = Student("blackjack", options={"start": "13,2,1"})
    assert "Dealer shows [2] [?] You have 13 with [A]" in student.words
    assert (
        "A state is (your sum ↓, dealer's card →, ace that counts 11)"
        in Student("blackjack", size=(80, 24)).words
    )
    assert "You had 13 with [A], hit [" in student.press("space").words


@pytest.mark.parametrize("size", [(80, 24), (100, 30)])
def test_a_sum_that_falls_is_explained_by_the_ace(size):
    student = Student("blackjack", options={"start": "19,10,1"}, size=size)
    for _ in range(20):
        words = student.press("space").words
        visit = student.lab.learners[0].explain().visits[-1]
        before, after = (student.lab.setup.world.states[state] for state in (visit.state, visit.landed))
        assert ("now counts 1, not 11" in words) == (before.endswith(",1)") and after.endswith(",0)"))


@pytest.mark.parametrize("world", ["blackjack", "Blackjack-v1"])
def test_the_result_is_that_of_the_reward(world):
    student = Student(world)
    results = {1: "you win +1", 0: "a draw, 0", -1: "you lose -1"}
    for _ in range(20):
        hand_line = student.press("space").screen.splitlines()[1]
        explanation = student.lab.learners[0].explain()
        shown = [words for words in results.values() if words in hand_line]
        assert shown == ([results[explanation.visits[-1].reward]] if explanation.ending else [])


def test_the_key_says_when_an_update_reaches_the_page_that_is_not_on_view():
    assert "changed both maps" not in Student("blackjack").words
    assert "MC changed both maps" in Student("blackjack", steps=3000).press("space").words
