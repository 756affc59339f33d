"""Drawing a panel's parameters so that a click or the mouse wheel can change them."""

from collections.abc import Sequence
from functools import lru_cache

from tdlab.lab.spec import Spec
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, ClickTarget, Parameter, Rect, Run
from tdlab.tui.session import Session
from tdlab.tui.wording import symbol_and_value

TUNABLE = s.TEXT | s.UNDERLINE  # This marks each parameter that its tuning key would change.


def draw_with_parameters(
    canvas: Canvas, area: Rect, lines: Sequence[Sequence[Run]], session: Session, spec: Spec, panel: int
) -> int:
    """Write lines of text about a panel, and return the column after the last.

    Each run that is one of the parameters in `spec`, such as `α=.1`, can be clicked. It is underlined if the
    tuning keys reach this panel.
    """
    parameters = _parameters_by_text(spec, panel)
    is_in_focus = session.options.focus in (None, panel)
    x = area.x
    for y, runs in zip(range(area.y, area.bottom), lines, strict=False):
        x = area.x
        for text, style in runs:
            parameter = parameters.get(text)
            end = canvas.write(x, y, text, TUNABLE if parameter and is_in_focus else style, area.right)
            if parameter:
                canvas.click_targets.append(ClickTarget(Rect(x, y, end - x, 1), parameter=parameter))
            x = end
    return x


@lru_cache(maxsize=64)
def separate_words(text: str) -> tuple[Run, ...]:
    """Return a list of settings as dim runs, one for each word, with a space before each."""
    return tuple((piece, s.DIM) for word in text.split() for piece in (" ", word))


@lru_cache(maxsize=64)
def _parameters_by_text(spec: Spec, panel: int) -> dict[str, Parameter]:
    return {
        symbol_and_value(option, value): Parameter(option.name, panel)
        for option, value in spec.chosen
        if option.symbol
    }
