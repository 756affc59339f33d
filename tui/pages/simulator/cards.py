"""The view of blackjack: the hand that is being played, above the usual maps.

A state holds only sums, so the only faces shown are the dealer's and that of a card which a step implies.
"""

from tdlab.envs.catalogue.blackjack import ACE, BEST_SUM, Hand, card_drawn, parse_state
from tdlab.lessons.spotlight import Part
from tdlab.tui.drawing import sizes
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Run, length_of
from tdlab.tui.drawing.glyphs import fitting
from tdlab.tui.drawing.numbers import brief
from tdlab.tui.pages.simulator.layout import Needs
from tdlab.tui.pages.simulator.map_view import draw_map_view
from tdlab.tui.pages.simulator.scene import Scene
from tdlab.tui.pages.simulator.view import Placement
from tdlab.tui.session.animation import Beat

FACE_UP = s.on(s.AGENT) | s.BOLD
FACE_DOWN = s.on(s.WALL)
UNKNOWN_CARD: Run = ("[?]", FACE_DOWN)
CARD_ROWS = 3  # The height of a card where there is room. Otherwise it has one row.
CARD_PADDING = 2  # A tall card is this much wider than a card in one row.
STATE_KEY = (
    "A state is written as (your sum, dealer's card, usable ace). A usable ace counts as 11.",
    "A state is (your sum, dealer's card, usable ace).",
    "(your sum, dealer's card, usable ace)",
)
AXES = (
    "Each row is your sum, and each column the card that the dealer shows. H is hit, and S is stick.",
    "Each row is your sum, each column what the dealer shows. H is hit, S stick.",
    "↓ your sum   → dealer shows",
)
STATE_KEY_AND_AXES = (
    "A state is (your sum ↓, dealer's card →, ace that counts 11). H hit, S stick.",
    "(your sum ↓, dealer's card →, usable ace)",
    AXES[-1],
)
ACE_DROPS = (", as the ace now counts 1, not 11", ", as A now counts 1, not 11", ", as A is now 1", "")


def draw_cards_view(canvas: Canvas, area: Rect, scene: Scene, needs: Needs) -> Placement:
    """Draw the hand and a key to the states and the axes, and then the maps in the rest of the area."""
    if area.height < sizes.MIN_ROWS_FOR_CARDS:
        return draw_map_view(canvas, area, scene, needs)
    card_rows = CARD_ROWS if area.height >= sizes.MIN_ROWS_FOR_TALL_CARDS else 1
    keys = [STATE_KEY, AXES] if card_rows > 1 else [STATE_KEY_AND_AXES]
    strip, rest = area.cut_top(card_rows + len(keys))
    table, caption = strip.inset(1).cut_top(card_rows)
    _draw_hands(canvas, table, scene)
    scene.spotlight.mark(strip, Part.WORLD)
    canvas.lines(caption, [[(fitting(caption.width, *wordings), s.DIM)] for wordings in keys])
    placement = draw_map_view(canvas, rest, scene, needs)
    return placement._replace(height=placement.height + strip.height)


def _draw_hands(canvas: Canvas, area: Rect, scene: Scene) -> None:
    """Write the hands along the middle row of the area, with each card as tall as the area."""
    wordings = [
        _hands(scene, dealer, reason) for reason in ACE_DROPS for dealer in ("Dealer shows ", "Dealer ")
    ]
    runs = next((runs for runs in wordings if _drawn_width(runs, area) <= area.width), wordings[-1])
    if scene.session.lab.setup.any_control and len(scene.panels) > 1:
        owner: Run = (f"   (panel {scene.lead.index + 1})", s.DIM)  # Each panel plays its own game.
        if _drawn_width([*runs, owner], area) <= area.width:
            runs.append(owner)

    x = area.x
    for text, style in runs:
        if style in (FACE_UP, FACE_DOWN) and area.height > 1:
            text = f" {text.strip('[]')} ".center(len(text) + CARD_PADDING)
            canvas.fill(Rect(x, area.y, min(len(text), area.right - x), area.height), style=style)
        x = canvas.write(x, area.y + area.height // 2, text, style, area.right)


def _drawn_width(runs: list[Run], area: Rect) -> int:
    cards = sum(style in (FACE_UP, FACE_DOWN) for _, style in runs)
    return length_of(runs) + (cards * CARD_PADDING if area.height > 1 else 0)


def _hands(scene: Scene, dealer: str, ace_drops: str) -> list[Run]:
    """Describe the dealer's cards, the player's hand, and what the latest step did to it.

    `dealer` introduces the dealer's cards, and `ace_drops` explains a hit that leaves no usable ace.
    """
    visits = scene.lead.explanation.visits
    state = visits[-1].state if visits else scene.lead.learner.state
    hand, dealer_card = parse_state(scene.world.states[state])
    runs: list[Run] = [(dealer, s.DIM), _face(dealer_card), (" ", s.TEXT), UNKNOWN_CARD]
    if not visits:
        return [*runs, ("   You have ", s.DIM), *_sum_of(hand)]
    return [*runs, ("   You had ", s.DIM), *_sum_of(hand), *_latest_step(scene, hand, ace_drops)]


def _latest_step(scene: Scene, hand: Hand, ace_drops: str) -> list[Run]:
    """Describe the action that was taken with `hand`, and the new hand or the end of the game."""
    explanation = scene.lead.explanation
    visit = explanation.visits[-1]
    if explanation.ending != "ends":
        if not scene.world.nonterminal[visit.landed]:
            return []  # A recording was cut short here, without its next state.
        next_hand, _ = parse_state(scene.world.states[visit.landed])
        card = _face(card_drawn(hand, next_hand))
        if hand.usable_ace and not next_hand.usable_ace:
            return [(", hit ", s.DIM), card, (": ", s.DIM), *_sum_of(next_hand), (ace_drops, s.DIM)]
        return [(", hit ", s.DIM), card, (" and have ", s.DIM), *_sum_of(next_hand)]

    runs: list[Run] = []
    if visit.action == "hit":
        runs = [(", hit ", s.DIM), _face(card_drawn(hand, None)), (f" and passed {BEST_SUM}", s.DIM)]
    elif visit.action == "stick":
        runs = [(" and stuck", s.DIM)]
    if scene.has_come(Beat.REWARD):
        runs += [(": ", s.DIM), _result(visit.reward)]
    return runs


def _face(card: int | None) -> Run:
    """Return a card's face, or the back of a card if it is None."""
    if card is None:
        return UNKNOWN_CARD
    return f"[{'A' if card == ACE else card}]", FACE_UP


def _sum_of(hand: Hand) -> list[Run]:
    runs: list[Run] = [(str(hand.total), s.BOLD)]
    if hand.usable_ace:
        runs += [(" with ", s.DIM), _face(ACE)]
    return runs


def _result(reward: float) -> Run:
    if reward > 0:
        return f"you win {brief(reward, sign=True)}", s.REWARD | s.BOLD
    if reward < 0:
        return f"you lose {brief(reward)}", s.NEGATIVE | s.BOLD
    return "a draw, 0", s.BOLD
