"""How the result of learning compares with the exact answer."""

from tdlab.watching.findings import Identification
from tdlab.watching.run import Run


def describe_result(run: Run, identification: Identification | None) -> str | None:
    """Return a sentence on how good the greedy policy or the predictions are, or None if that is unknown."""
    return None
