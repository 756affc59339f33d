"""Blackjack as an exact table of transitions (Sutton and Barto, example 5.1)."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tdlab.envs.description import Outcome, Page, Picture, Table
from tdlab.envs.grid import text_of
from tdlab.envs.world import World, loosely
from tdlab.errors import InputError, quote

ACE = 1
ACE_BONUS = 10  # A usable ace counts as 11.
BEST_SUM = 21
BUST = 22  # Every sum over 21 is recorded as this.
FIRST_DECISION_SUM = 12  # Below this a hit cannot bust, so the player always hits.
DEALER_STICKS_ON = 17
PLAYER_STICKS_ON = 20
# The ten and the three face cards all count as 10.
CARD_PROBABILITIES = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}
DEALER_CARD_LABELS = tuple("A23456789T")
WIN = 1
DRAW = 0
LOSS = -1
TERMINAL_STATES = {WIN: "(win)", DRAW: "(draw)", LOSS: "(lose)"}  # The keys are the final rewards.
STATE_NAME = re.compile(r"\(([0-9]{1,2}),([1-9]|10),([01])\)")


class Hand(NamedTuple):
    total: int
    usable_ace: bool  # Whether an ace in the hand counts as 11.


EMPTY_HAND = Hand(0, usable_ace=False)


def blackjack(start: str) -> Table:
    """Describe blackjack with an infinite deck and no bonus for a natural.

    A state is the player's sum (12 to 21), the dealer's visible card, and whether there is a usable ace.
    `start` is "deal" for a random hand, or one state such as "13,2,1".

    Actions: hit takes another card. After stick, the dealer hits until reaching 17 or more.
    Rewards: +1 for a win, -1 for a loss and 0 for a draw, all on the last step.
    Ending: the player sticks, or goes over 21 and loses.
    """
    transitions: list[Outcome] = []
    stick_on_20: dict[str, str | dict[str, float]] = {}
    for usable_ace in (False, True):
        for total in range(FIRST_DECISION_SUM, BEST_SUM + 1):
            hand = Hand(total, usable_ace)
            for dealer_card in CARD_PROBABILITIES:
                transitions.extend(_stick_outcomes(hand, dealer_card))
                transitions.extend(_hit_outcomes(hand, dealer_card))
                stick_on_20[_state_name(hand, dealer_card)] = "stick" if total >= PLAYER_STICKS_ON else "hit"

    return Table(
        start=_read_start(start, states=stick_on_20.keys()),
        transitions=tuple(transitions),
        policies={"stick-on-20": stick_on_20},
        policy="stick-on-20",
        picture=Picture(
            pages=(_draw_page(usable_ace=False), _draw_page(usable_ace=True)),
            column_labels=DEALER_CARD_LABELS,
        ),
        methods=("mc:alpha=1/n", "td0:alpha=0.05"),
    )


@lru_cache(maxsize=2)
def is_blackjack(world: World) -> bool:
    """Return whether a world has blackjack's actions and map, as this one and Gymnasium's do."""
    if set(world.actions) != {"hit", "stick"} or world.layout.column_labels != DEALER_CARD_LABELS:
        return False
    names = zip(world.states, world.nonterminal.tolist(), strict=True)
    return all(STATE_NAME.fullmatch(name) for name, is_nonterminal in names if is_nonterminal)


def parse_state(name: str) -> tuple[Hand, int]:
    """Return the player's hand and the dealer's visible card in a nonterminal state, given its name."""
    total, dealer_card, usable_ace = map(int, name.strip("()").split(","))
    return Hand(total, bool(usable_ace)), dealer_card


def card_drawn(hand: Hand, next_hand: Hand | None) -> int | None:
    """Return the card that turned one hand into the next, or None if several cards could have.

    `next_hand` is None if the player went bust.
    """
    outcome = next_hand or Hand(BUST, usable_ace=False)
    cards = [card for card in CARD_PROBABILITIES if _add_card(hand, card) == outcome]
    return cards[0] if len(cards) == 1 else None


def _state_name(hand: Hand, dealer_card: int) -> str:
    return f"({hand.total},{dealer_card},{int(hand.usable_ace)})"


def _add_card(hand: Hand, card: int) -> Hand:
    """Return the hand with one more card. An ace counts as 11 for as long as that does not bust the hand."""
    total = hand.total + card
    if card == ACE and total + ACE_BONUS <= BEST_SUM:
        return Hand(total + ACE_BONUS, usable_ace=True)
    if total > BEST_SUM and hand.usable_ace:
        return Hand(total - ACE_BONUS, usable_ace=False)
    return Hand(min(total, BUST), hand.usable_ace)


@cache
def _hit_until(target_sum: int, hand: Hand) -> dict[Hand, float]:
    """Return the probability of each final hand, when cards are added until the sum reaches `target_sum`."""
    if hand.total >= target_sum:
        return {hand: 1.0}
    probabilities: dict[Hand, float] = defaultdict(float)
    for card, card_probability in CARD_PROBABILITIES.items():
        for final_hand, probability in _hit_until(target_sum, _add_card(hand, card)).items():
            probabilities[final_hand] += card_probability * probability
    return probabilities


def _final_reward(player_sum: int, dealer_sum: int) -> int:
    """Return the reward of a player who has stuck without going bust, once the dealer has finished."""
    if dealer_sum == BUST or player_sum > dealer_sum:
        return WIN
    return DRAW if player_sum == dealer_sum else LOSS


def _stick_outcomes(hand: Hand, dealer_card: int) -> Iterator[Outcome]:
    """Yield the win, draw and loss that can follow sticking, with their probabilities."""
    dealer_hands = _hit_until(DEALER_STICKS_ON, _add_card(EMPTY_HAND, dealer_card))
    reward_probabilities: dict[int, float] = defaultdict(float)
    for dealer_hand, probability in dealer_hands.items():
        reward_probabilities[_final_reward(hand.total, dealer_hand.total)] += probability

    state = _state_name(hand, dealer_card)
    for reward, probability in reward_probabilities.items():
        yield Outcome(
            origin=state, action="stick", to=TERMINAL_STATES[reward], p=probability, reward=float(reward)
        )


def _hit_outcomes(hand: Hand, dealer_card: int) -> Iterator[Outcome]:
    """Yield each hand, or the loss by going bust, that can follow taking a card, with its probability."""
    probabilities: dict[tuple[str, int], float] = defaultdict(float)  # By next state and reward.
    for card, probability in CARD_PROBABILITIES.items():
        next_hand = _add_card(hand, card)
        if next_hand.total == BUST:
            probabilities[TERMINAL_STATES[LOSS], LOSS] += probability
        else:
            probabilities[_state_name(next_hand, dealer_card), 0] += probability

    state = _state_name(hand, dealer_card)
    for (next_state, reward), probability in probabilities.items():
        yield Outcome(origin=state, action="hit", to=next_state, p=probability, reward=float(reward))


def _read_start(start: str, states: Collection[str]) -> str | dict[str, float]:
    """Return the probability of being dealt each state if `start` is "deal", or else the state it names."""
    if start == "deal":
        return {
            _state_name(hand, dealer_card): hand_probability * card_probability
            for hand, hand_probability in _hit_until(FIRST_DECISION_SUM, EMPTY_HAND).items()
            for dealer_card, card_probability in CARD_PROBABILITIES.items()
        }
    state = loosely(f"({start.strip(' ()')})")
    if state not in states:
        raise InputError(
            f"start must be deal, or sum, dealer's card and usable ace, as 13,2,1; not {quote(start)}."
        )
    return state


def _draw_page(usable_ace: bool) -> Page:
    """Return a page with a row for each of the player's sums, and a column for each of the dealer's cards."""
    totals = range(BEST_SUM, FIRST_DECISION_SUM - 1, -1)
    rows = [[_state_name(Hand(total, usable_ace), card) for card in CARD_PROBABILITIES] for total in totals]
    title = "your hands, usable ace" if usable_ace else "your hands, no ace"
    return Page(rows=text_of(rows), title=title, row_labels=tuple(map(str, totals)))
