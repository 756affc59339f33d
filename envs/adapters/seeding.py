"""Fixing the random draws that an environment makes while it is built, so that all its copies are alike."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

CONSTRUCTION_SEED = 0
SEED_BITS = 128
_LOCK = threading.RLock()  # The generators and functions that are replaced are shared by every thread.


@contextmanager
def fixed_randomness() -> Iterator[None]:
    """Seed the global generators, and any generator that is created or reseeded without a seed.

    The global generators get their former state back afterwards.
    """
    with _LOCK:
        python_state = random.getstate()
        numpy_state = np.random.get_state()
        random.seed(CONSTRUCTION_SEED)
        np.random.seed(CONSTRUCTION_SEED)
        try:
            with fixed_entropy(CONSTRUCTION_SEED):
                yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)


@contextmanager
def fixed_entropy(entropy_seed: int) -> Iterator[None]:
    """Make unseeded generators take their seeds from a fixed sequence, and not from the operating system."""
    entropy = random.Random(entropy_seed)
    original_seed_method = random.Random.seed
    original_seed_function = random.seed

    def fill_in_seed(seed: Any) -> Any:
        return entropy.getrandbits(SEED_BITS) if seed is None else seed

    # The parameters of these two have the standard library's names, since callers may pass them by keyword.
    def seed_method(self: random.Random, a: Any = None, version: int = 2) -> None:
        original_seed_method(self, fill_in_seed(a), version)

    def seed_function(a: Any = None, version: int = 2) -> None:
        original_seed_function(fill_in_seed(a), version)

    with (
        # Every unseeded numpy generator, Gymnasium's included, takes its entropy from this function.
        patch("numpy.random.bit_generator.randbits", entropy.getrandbits),
        patch("random.Random.seed", seed_method),
        patch("random.seed", seed_function),
    ):
        yield
