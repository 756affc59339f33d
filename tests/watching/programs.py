"""Running a student's program, given as text, in this process.

from watching.programs import run_program

run = run_program(text, steps=300)
"""

import random
import textwrap
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from tempfile import mkdtemp
from unittest.mock import patch

import gymnasium
import numpy as np

from tdlab.watching.recording.assembling import run_of
from tdlab.watching.recording.recorder import Recorder
from tdlab.watching.recording.wrapper import Recorded


class Stopped(BaseException):
    pass


def stop():
    raise Stopped


def run_program(text, steps=500, *, table=None, **options):
    """Return the Run of a program's first steps. See `record_program` for the options."""
    return run_of(record_program(text, steps, **options), table)


def record_program(text, steps=500, *, rewards=None, seed=0, variables=None, **limits):
    """Run a program until it ends or has taken this many steps, and return its Recorder.

    The program starts with `gym`, `np` and `random` imported and seeded. Environments from `gym.make` are
    recorded, and so is any that it passes to `watch`. Its variables are left in any `variables` given.
    """
    recorder = Recorder(stop, max_steps=steps, **limits)
    real_make = gymnasium.make

    def watch(env):
        return Recorded(env, recorder, rewards)

    def make(*arguments, **options):
        env = real_make(*arguments, **options)
        env.reset(seed=seed)
        env.action_space.seed(seed)
        return watch(env)

    path = Path(mkdtemp(dir=".")).resolve() / "program.py"  # Each test runs in a folder of its own.
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    code = compile(path.read_text(encoding="utf-8"), path, "exec")
    variables = {} if variables is None else variables
    variables.update(__name__="__main__", gym=gymnasium, np=np, random=random, watch=watch)
    random.seed(seed)
    np.random.seed(seed)

    # A thread has a stack of its own, so the test's variables are not taken for the program's.
    with patch("gymnasium.make", make), ThreadPoolExecutor(1) as thread, suppress(Stopped):
        thread.submit(exec, code, variables).result()
    recorder.finish()
    return recorder
