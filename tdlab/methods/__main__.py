"""`python -m tdlab.methods NAME...` fills the compiler's cache, so that the app never stalls to do it."""

import sys

from tdlab.learning.engine import Engine
from tdlab.methods import METHODS

if __name__ == "__main__":
    for name in sys.argv[1:]:
        Engine(owns_process=True).compile(METHODS[name])
        print(name, flush=True)
