"""`python -m tdlab.methods NAME...` fills the compiler's cache, so that the app never stalls to do it."""

import sys
from typing import cast

from tdlab.learning.algorithm import Form
from tdlab.learning.calling import CALLING
from tdlab.learning.engine import Engine
from tdlab.methods import METHODS

if __name__ == "__main__":
    for key in sys.argv[1:]:
        name, _, form = key.partition("+")
        Engine(owns_process=True).compile((METHODS.get(name) or CALLING[name]).in_form(cast(Form, form)))
        print(key, flush=True)
