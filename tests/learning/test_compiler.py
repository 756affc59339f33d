import os
import subprocess
import sys
import time

import numpy as np
import pytest

from tdlab.lab.setup import make_setup
from tdlab.learning.engine import Compiled, Engine
from tdlab.learning.loop import Goal
from tdlab.learning.workspace import NEVER
from tdlab.methods import METHODS

FORMS = [(name, None) for name in METHODS]
FORMS += [("mc", "uniform"), ("tdlambda", "uniform"), ("tdc:features=fourier,count=2", "uniform")]
FORMS += [(f"{name}:features=tiles,count=2", "uniform") for name in ("nstep", "tdlambda", "dp")]


@pytest.mark.parametrize(("name", "behaviour"), FORMS)
def test_compiled_and_plain_agree_to_the_bit(name, behaviour):
    setup = make_setup("gridworld", name, gamma=0.97, init=0.3, seed=5, max_steps=14, behaviour=behaviour)
    compiling, plain = Engine(), Engine(compiled=Compiled())
    compiling.compile(setup.algorithm(0))
    assert setup.algorithm(0) in compiling.compiled.loops, compiling.compiled.failures
    spec, results = setup.specs[0], []
    for engine in (plain, compiling):
        workspace = setup.workspace(0, spec, setup.task(spec), marks=np.arange(9), runs=range(2))
        engine.run(workspace, Goal(400, NEVER, NEVER, 700))
        workspace.watch(range(5))
        engine.run(workspace, Goal(400, NEVER, NEVER, 10_000))
        saved, log = workspace.save(), workspace.values.log
        results.append([saved.changing, *saved.episode, workspace.history.marks, log.updates, log.moves])
    assert workspace.agent.visits.sum() == 400
    assert [array.tobytes() for array in results[0]] == [array.tobytes() for array in results[1]]


def test_the_compiled_loop_counts_no_references():
    """This is what numba's private `_nrt` option is for."""
    import numba

    from tdlab.learning.compiler import OPTIONS

    with pytest.raises(Exception, match="NRT"):
        numba.njit(lambda: np.zeros(1), **OPTIONS)()


def run_with_cache(folder, before=""):
    """Whether TD(0) came from the cache, in a process of its own."""
    code = f"{before}\nfrom tdlab import methods; from tdlab.learning import compiler\n"
    code += "print(len(compiler.compile_loop(methods.METHODS['td0']).stats.cache_hits))"
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    return (
        subprocess.run([sys.executable, "-c", code], env=variables, check=True, capture_output=True).stdout
        == b"1\n"
    )


def test_a_cache_with_no_room_is_done_without_and_a_damaged_one_is_rebuilt(tmp_path):
    assert not run_with_cache(
        tmp_path, "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    )
    assert not run_with_cache(tmp_path)
    (code,) = tmp_path.glob("*/*/*.nbc")
    code.write_bytes(code.read_bytes().replace(b"\x48\x8b", b"\x0f\x0b"))  # still a sound pickle
    assert not run_with_cache(tmp_path)
    assert run_with_cache(tmp_path)


@pytest.mark.parametrize("in_background", [False, True])
def test_one_failed_compile_does_not_stop_the_next(monkeypatch, in_background):
    from tdlab.learning import compiler

    monkeypatch.setattr(compiler, "compile_loop", lambda method: 1 / (method.name != "mc"))
    engine = Engine(in_background, uses_helper=False, compiled=Compiled())
    for name in ("mc", "td0"):
        engine.request([METHODS[name]])
        for _ in range(1000):
            time.sleep(0.01 * engine.loading)
    assert (list(engine.compiled.failures), list(engine.compiled.loops)) == (
        [METHODS["mc"]],
        [METHODS["td0"]],
    )
    assert not engine.loading


def test_no_two_methods_have_tuples_that_numba_would_take_for_each_other():
    """It tells named tuples apart only by their names and fields."""
    kinds = {method.parameters for method in METHODS.values()}
    assert len({(kind.__name__, kind._fields) for kind in kinds}) == len(kinds)
