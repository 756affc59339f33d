"""The state of the running app: its lab, the history for undo, playback and background jobs.

Nothing here imports Textual. Code outside this package reads the state freely, but changes it only by calling
methods, so that each rule about the state is written in one place.
"""

from tdlab.tui.session.session import Session

__all__ = ["Session"]
