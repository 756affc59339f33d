"""`python -m tdlab.methods NAME...` fills the compiler's cache, so that no job stalls to do it."""

import sys

from tdlab.learning.engine import Engine
from tdlab.methods import algorithm_for

if __name__ == "__main__":
    for key in sys.argv[1:]:
        Engine().compile(algorithm_for(key))
        print(key, flush=True)
