"""tdlab is a simulator in which you watch values being learned from experience."""

from tdlab.errors import InputError
from tdlab.registration import register_worlds

# These load on first use, so that the command can configure numpy before numpy is imported.
lazy from tdlab.api.comparison import compare
lazy from tdlab.api.lab import Lab, open_lab
lazy from tdlab.api.watch import watch
lazy from tdlab.envs.loading import load_world

__all__ = ["InputError", "Lab", "compare", "load_world", "open_lab", "watch"]

register_worlds()
