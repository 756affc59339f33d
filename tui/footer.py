"""The bottom line: the keys that are worth offering just now."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect, Spot
from tdlab.tui.keymap import sections_on
from tdlab.tui.keys import Key
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session

BAR = s.on(s.BAR)
FIRST_KEYS = "space b ! p H q"  # with ?, all that a newcomer needs


def _wanted(session: Session) -> dict[str, str]:
    """In order of need, with any word that differs from the key's own. A lesson or a question urges one."""
    page, usual = session.page, dict.fromkeys(session.page.FOOTER.split(), "")
    if page.SCOPE == "general":
        return usual
    if session.open_poll:
        return {"enter" if session.course else "space": "reveal"}
    if session.guessing.question:
        return {"space": "reveal (type a guess first, if you like)", "b": "", "h": ""}
    if session.motion.held:
        return {">": "next beat", "space": "", "b": ""}
    if session.course:
        return {"enter": "back to the page" if session.off_script else "go on"}
    if isinstance(page, Simulator) and page.display.zoomed:
        return {"z": "", "tab": ""} | usual | {"z": "all panels"}
    if isinstance(page, Simulator) and not session.lab.steps:
        return dict.fromkeys(FIRST_KEYS.split(), "")
    return usual


def _for_a_class(session: Session) -> list[str]:
    if session.open_poll:
        return []
    if isinstance(session.page, Simulator):
        return ["Q", "#", "U", "I", "Y"]
    return ["Q"] if session.question else []


def _label(key: Key) -> str:
    first, *others = key.actions
    pair = [first, *(name for name in others[:1] if len(name) == len(first))]
    return key.label or (" " if first == "[" else "/").join(pair)


def _hints(session: Session) -> list[tuple[str, str, str]]:
    """Label, word and key. The speed stands as the word for the keys that set it."""
    words = _wanted(session)
    names, hints = list(words), []
    words["-"] = f"{session.playback.speed:,}/s"
    keys: dict[str, Key] = {}
    for _, section, _ in sections_on(session):
        keys = {name: key for key in section for name in key.actions} | keys
    for name in ("y", *names[:2], *_for_a_class(session), *names[2:], "?"):
        if (key := keys.get(name)) and key.useful(session):
            hints.append((_label(key), words.get(name) or key.hint, name))
    return hints


def draw_footer(canvas: Canvas, area: Rect, session: Session) -> None:
    """As many as fit, and always the last."""
    canvas.fill(area, style=BAR)
    *hints, last = _hints(session)
    while hints and sum(len(label) + len(word) + 3 for label, word, _ in (*hints, last)) > area.width:
        hints.pop()
    x = area.x + 1
    for hint in (*hints, last):
        label, word, name = hint
        x = area.right - len(label) - len(word) - 2 if hint is last else x
        end = canvas.spans(x, area.y, [(label, s.KEY | BAR), (f" {word}", s.DIM | BAR)])
        canvas.spots.append(Spot(Rect(x, area.y, end - x, 1), name))
        x = end + 2
