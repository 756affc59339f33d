"""Fixing the random draws that an environment makes while it is built, so that all its copies are alike."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest.mock import patch

import numpy as np

CONSTRUCTION_SEED = 0
_LOCK = threading.RLock()  # what is replaced belongs to the whole process


@contextmanager
def fixed_randomness() -> Iterator[None]:
    """Seed the global generators, and any generator that is created or reseeded without a seed.

    The global generators get their former state back afterwards.
    """
    with _LOCK:
        python_state, numpy_state = random.getstate(), np.random.get_state()
        random.seed(CONSTRUCTION_SEED)
        np.random.seed(CONSTRUCTION_SEED)
        entropy = random.Random(CONSTRUCTION_SEED)
        seed_instance, seed_global = random.Random.seed, random.seed

        def or_fixed(seed: Any) -> Any:
            return entropy.getrandbits(128) if seed is None else seed

        try:
            with (
                # Every unseeded numpy generator, Gymnasium's included, takes its entropy from this function.
                patch("numpy.random.bit_generator.randbits", entropy.getrandbits),
                patch(
                    "random.Random.seed",
                    lambda self, a=None, version=2: seed_instance(self, or_fixed(a), version),
                ),
                patch("random.seed", lambda a=None, version=2: seed_global(or_fixed(a), version)),
            ):
                yield
        finally:
            random.setstate(python_state)
            np.random.set_state(numpy_state)
