"""Where to draw the states of Gymnasium's toy-text environments."""

import numpy as np
from gymnasium.envs.toy_text import CliffWalkingEnv, FrozenLakeEnv, TaxiEnv

from tdlab.envs.description import Page, Picture
from tdlab.envs.grid import text_of
from tdlab.envs.world import Ints

NO_STATE = "-"  # An empty cell of a page.
CLIFF_SHAPE = (4, 12)
CLIFF_START = 36
CLIFF_GOAL = 47
TAXI_STOPS = "RGYB"
TAXI_SHAPE = (5, 5, 5, 4)  # A state is numbered by its row, column, passenger's place and destination.
LOWEST_BLACKJACK_SUM = 4
DEALER_CARDS = range(1, 11)  # An ace is 1.


def draw_map(unwrapped: object) -> Picture | None:
    """Return the map of a FrozenLake, CliffWalking or Taxi environment, or None for any other."""
    if isinstance(unwrapped, FrozenLakeEnv):
        return _draw_lake(unwrapped)
    if isinstance(unwrapped, CliffWalkingEnv):
        return _draw_cliff()
    if isinstance(unwrapped, TaxiEnv):
        return _draw_taxi(unwrapped)
    return None


def lake_letters(lake: FrozenLakeEnv) -> str:
    """Return the letter (S, F, H or G) of each of a lake's cells, in the order of their state numbers."""
    return np.asarray(lake.desc).tobytes().decode()


def draw_blackjack() -> Picture:
    """Lay out Blackjack by the player's sum and the dealer's card, as in Sutton and Barto's figure 5.1."""
    pages = (
        _draw_blackjack_page("your hands, no ace", highest_sum=21, usable_ace=False),
        _draw_blackjack_page("your hands, usable ace", highest_sum=21, usable_ace=True),
        _draw_blackjack_page("your hands, under 12", highest_sum=11, usable_ace=False),
    )
    return Picture(pages=pages, column_labels=tuple("A23456789T"))


def _draw_blackjack_page(title: str, highest_sum: int, usable_ace: bool) -> Page:
    """Return a page of ten sums, from the highest down. Impossible sums are blank, to keep pages one size."""
    rows = []
    row_labels = []
    for total in range(highest_sum, highest_sum - 10, -1):
        if total >= LOWEST_BLACKJACK_SUM:
            rows.append([f"({total},{card},{int(usable_ace)})" for card in DEALER_CARDS])
            row_labels.append(str(total))
        else:
            rows.append([NO_STATE] * len(DEALER_CARDS))
            row_labels.append("")
    return Page(rows=text_of(rows), title=title, row_labels=tuple(row_labels))


def _draw_lake(lake: FrozenLakeEnv) -> Picture:
    """Return a lake's grid, with its starts, goals and holes marked."""
    states = np.arange(lake.nrow * lake.ncol).reshape(lake.nrow, lake.ncol)
    marks = {str(state): letter for state, letter in enumerate(lake_letters(lake)) if letter in "SGH"}
    return Picture(pages=(_make_page(states),), marks=marks)


def _draw_cliff() -> Picture:
    """Return CliffWalking's grid, with the cliff marked between its start and its goal."""
    states = np.arange(np.prod(CLIFF_SHAPE)).reshape(CLIFF_SHAPE)
    marks = {str(CLIFF_START): "S", str(CLIFF_GOAL): "G"}
    marks |= {str(state): "C" for state in range(CLIFF_START + 1, CLIFF_GOAL)}
    return Picture(pages=(_make_page(states),), marks=marks)


def _draw_taxi(taxi: TaxiEnv) -> Picture:
    """Return Taxi's map, with a page for each place of the passenger and each destination."""
    states = np.arange(np.prod(TAXI_SHAPE)).reshape(TAXI_SHAPE)
    passenger_places = [*(f"at {stop}" for stop in TAXI_STOPS), "aboard"]
    pages = []
    marks = {}
    for passenger, place in enumerate(passenger_places):
        for destination, destination_stop in enumerate(TAXI_STOPS):
            page_states = states[:, :, passenger, destination]
            pages.append(_make_page(page_states, f"passenger {place}, going to {destination_stop}"))
            for location, stop in zip(taxi.locs, TAXI_STOPS, strict=True):
                marks[str(page_states[location])] = stop

    # Inside its border, a row of Taxi's map alternates cells with separators, as in `|R: | : :G|`.
    fences = []
    for row in taxi.desc[1:-1]:
        separators = row[2:-1:2]
        fences.append("".join("|" if separator == b"|" else "." for separator in separators))
    return Picture(pages=tuple(pages), marks=marks, fences=" ".join(fences))


def _make_page(states: Ints, title: str = "") -> Page:
    """Return a page that shows a two-dimensional array of state numbers."""
    return Page(rows=text_of(states.astype(str).tolist()), title=title)
