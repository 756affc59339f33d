import os
import subprocess
import sys
import time
from unittest.mock import Mock

import numpy as np
import pytest
from student import Student

from tdlab import Lab
from tdlab.lab.setup import make_setup
from tdlab.learning import cache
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


def python(code, folder):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def run_with_cache(folder, before=""):
    """Whether TD(0) came from the cache, in a process of its own."""
    code = f"{before}\nfrom tdlab import methods; from tdlab.learning import compiler\n"
    code += "print(len(compiler.compile_loop(methods.METHODS['td0']).stats.cache_hits))"
    return python(code, folder) == ["1"]


CHANGING_OVER = """
import sys, time, tdlab
lab = tdlab.Lab("walk", "td0").step(1000)
print("numba" in sys.modules, bool(lab.engine.compiled.helpers))
lab.patience = 0.05
lab.step(10**11)
print("numba" in sys.modules, bool(lab.engine.compiled.helpers), lab.learners[0].steps > 1000)
while not lab.engine.is_fast(lab.learners[0].algorithm):
    lab.work(0.01)
    time.sleep(0.1)
lab.work(0.01)
lab.stop()
lab.work()
compiled = tdlab.Lab("walk", "td0").step(lab.steps)
print(lab.learners[0].values.tobytes() == compiled.learners[0].values.tobytes())
print(len(lab.engine.compiled.loops[lab.learners[0].algorithm].stats.cache_hits))
"""


def test_a_job_starts_plain_and_changes_over_and_a_damaged_cache_with_no_room_is_done_without(tmp_path):
    small, begun, finished = ["False", "False"], ["False", "True", "True"], ["True", "1"]
    assert python(CHANGING_OVER, tmp_path) == [*small, *begun, *finished]
    (code,) = tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes().replace(b"\x48\x8b", b"\x0f\x0b"))  # still a sound pickle
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    assert not run_with_cache(tmp_path, no_room)
    assert not [*tmp_path.rglob("checksum"), *tmp_path.rglob("*.nbc")]  # so the next use builds it again


def test_with_no_numba_everything_runs_plain_and_says_nothing(tmp_path):
    code = "import sys; sys.modules['numba'] = None; import tdlab, logging; logging.lastResort = None\n"
    code += "lab = tdlab.Lab('walk', 'td0').step(100_000)\n"
    code += (
        "print(lab.learners[0].values[3], len(lab.engine.compiled.failures | lab.engine.compiled.helpers))"
    )
    assert python(code, tmp_path) == [str(Lab("walk", "td0").step(100_000).learners[0].values[3]), "0"]


@pytest.mark.helpers
def test_a_lesson_is_warmed_once_at_low_priority_and_only_where_the_cache_lacks_it(monkeypatch):
    started = []
    monkeypatch.setattr(cache, "has", lambda algorithm: algorithm.name == "mc")
    monkeypatch.setattr(
        "tdlab.learning.engine.compiler_process", lambda *given: started.append(given) or Mock(poll=lambda: 0)
    )
    student = Student("walk", "dp", engine=Engine(in_background=True, compiled=Compiled()))
    for _ in range(2):
        student.press("H").choose("td").session.warm()
    assert started == [([METHODS["td0"], METHODS["batch-td"]], True)]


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


def test_a_process_that_stops_while_it_compiles_holds_nobody_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    with cache.opened(METHODS["td0"]) as stopped:
        with cache.opened(METHODS["td0"]) as other:
            assert other != stopped
        assert cache.has(METHODS["td0"])
    assert list(tmp_path.iterdir()) == [cache.entry_for(METHODS["td0"])]
