import numpy as np
import pytest

from tdlab.lab.setup import make_setup
from tdlab.learning.catalogue import METHODS
from tdlab.learning.engine import ENGINE, Engine
from tdlab.learning.loop import Goal
from tdlab.learning.memory import NEVER, Memory


@pytest.mark.parametrize("name", METHODS)
def test_compiled_and_plain_agree_to_the_bit(name):
    ENGINE.compile(METHODS[name])
    setup = make_setup("gridworld", name, gamma=0.97, max_steps=14)
    spec, results = setup.specs[0], []
    for engine in (Engine(), ENGINE):
        memory = Memory(
            setup.task(spec), spec, seed=5, init=0.3, max_steps=14, marks=np.arange(9), runs=range(2)
        )
        memory.tables = memory.tables._replace(watch_to=5)
        engine.run(memory, Goal(400, NEVER, NEVER, 10_000))
        results.append([*memory.save(), memory.history.figures, memory.tables.report, memory.agent.diary])
    assert memory.agent.visits.sum() == 400
    for plain, compiled in zip(*results, strict=True):
        np.testing.assert_array_equal(plain, compiled)


def test_the_compiled_loop_counts_no_references():
    """This is what numba's private `_nrt` option is for."""
    import numba

    from tdlab.learning.compiler import OPTIONS

    with pytest.raises(Exception, match="NRT"):
        numba.njit(lambda: np.zeros(1), **OPTIONS)()
