"""What the user can be in the middle of. Each mode has its own state, keys and footer.

`tui/session/mode.py` has the base class, and says how modes nest.
"""
