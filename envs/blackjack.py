"""Blackjack as a table (Sutton and Barto, example 5.1): an endless deck, and no bonus for a natural."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from tdlab.envs.description import Outcome, Page, Picture, Table
from tdlab.envs.grid import text_of
from tdlab.envs.world import loosely
from tdlab.errors import InputError, quote

CARDS = {card: (4 if card == 10 else 1) / 13 for card in range(1, 11)}  # an ace is 1
BUST = 22
RESULTS = {1: "(win)", 0: "(draw)", -1: "(lose)"}
Hand = tuple[int, bool]  # the sum, and whether an ace in it counts as 11


def _hit(hand: Hand, card: int) -> Hand:
    total, usable = hand[0] + card, hand[1]
    if card == 1 and total + 10 <= 21:
        return total + 10, True
    return (total - 10, False) if total > 21 and usable else (min(total, BUST), usable)


@cache
def _drawn_to(least: int, hand: Hand) -> dict[Hand, float]:
    """The chance of each hand, on hitting until the sum is at least this."""
    if hand[0] >= least:
        return {hand: 1.0}
    chances: dict[Hand, float] = {}
    for card, p in CARDS.items():
        for final, q in _drawn_to(least, _hit(hand, card)).items():
            chances[final] = chances.get(final, 0.0) + p * q
    return chances


def _name(hand: Hand, showing: int) -> str:
    return f"({hand[0]},{showing},{int(hand[1])})"


def _outcomes(hand: Hand, showing: int) -> Iterable[Outcome]:
    chances: dict[tuple[str, str, int], float] = Counter()  # type: ignore[assignment]
    for (dealer, _), p in _drawn_to(17, _hit((0, False), showing)).items():
        reward = 1 if dealer == BUST or hand[0] > dealer else 0 if hand[0] == dealer else -1
        chances["stick", RESULTS[reward], reward] += p
    for card, p in CARDS.items():
        after = _hit(hand, card)
        chances[("hit", RESULTS[-1], -1) if after[0] == BUST else ("hit", _name(after, showing), 0)] += p
    for (action, to, reward), p in chances.items():
        yield Outcome(origin=_name(hand, showing), action=action, to=to, p=p, reward=float(reward))


def blackjack(start: str) -> Table:
    """Blackjack as an exact table, from a sum of 12 (example 5.1)."""
    hands = [(total, usable) for usable in (False, True) for total in range(12, 22)]
    names = {_name(hand, showing): (hand, showing) for hand in hands for showing in CARDS}
    dealt = {
        _name(hand, showing): p * q
        for hand, p in _drawn_to(12, (0, False)).items()
        for showing, q in CARDS.items()
    }
    fixed = loosely(f"({start.strip(' ()')})")
    if start != "deal" and fixed not in names:
        raise InputError(
            f"start must be deal, or sum, dealer's card and usable ace, as 13,2,1; not {quote(start)}."
        )
    pages = (
        Page(
            rows=text_of([[_name((total, usable), card) for card in CARDS] for total in range(21, 11, -1)]),
            title=f"sum by dealer, {'usable ace' if usable else 'no ace'}",
            row_labels=tuple(str(total) for total in range(21, 11, -1)),
        )
        for usable in (False, True)
    )
    return Table(
        start=dealt if start == "deal" else fixed,
        transitions=tuple(outcome for state in names.values() for outcome in _outcomes(*state)),
        policies={
            "stick-on-20": {name: "stick" if hand[0] >= 20 else "hit" for name, (hand, _) in names.items()}
        },
        policy="stick-on-20",
        picture=Picture(pages=tuple(pages), column_labels=tuple("A23456789T")),
        methods=("mc:alpha=1/n", "td0:alpha=0.05"),
    )
