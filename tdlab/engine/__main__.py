"""`python -m tdlab.engine KEY...` compiles algorithms into the cache, so that no job has to stop to do it."""

import sys
from contextlib import suppress

from tdlab.engine.engine import Engine
from tdlab.engine.keys import algorithm_for
from tdlab.errors import MethodError

if __name__ == "__main__":
    for key in sys.argv[1:]:
        with suppress(MethodError):  # The process that wants this algorithm will report the error.
            Engine().compile(algorithm_for(key))
        print(key, flush=True)
