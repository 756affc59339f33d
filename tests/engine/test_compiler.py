import os
import subprocess
import sys
import time
from unittest.mock import Mock

import numpy as np
import pytest
from student import Student

from tdlab import Lab
from tdlab.engine import cache
from tdlab.engine.engine import Engine, Loops
from tdlab.lab.setup import make_setup
from tdlab.learning.loop import Limits
from tdlab.learning.workspace import Measuring
from tdlab.methods import METHODS

FORMS = [(name, None) for name, method in METHODS.items() if method.algorithm().is_compilable]
FORMS += [("mc:visit=every", None), ("mc:ratio=ordinary", "uniform"), ("td0", "uniform")]
FORMS += [("mc", "uniform"), ("tdlambda", "uniform"), ("tdc:features=fourier,count=2", "uniform")]
FORMS += [(f"{name}:features=tiles,count=2", "uniform") for name in ("nstep", "tdlambda", "dp")]


@pytest.mark.parametrize(("name", "behaviour"), FORMS)
def test_compiled_and_plain_agree_to_the_bit(name, behaviour):
    setup = make_setup("gridworld", name, gamma=0.97, init=0.3, seed=5, max_steps=14, behaviour=behaviour)
    compiling, plain = Engine(), Engine(loops=Loops())
    compiling.compile(setup.algorithm(0))
    assert setup.algorithm(0) in compiling.loops.compiled, compiling.loops.failures
    spec, results = setup.specs[0], []
    for engine in (plain, compiling):
        workspace = setup.workspace(0, spec, setup.task(spec), Measuring(at=np.arange(9), runs=range(2)))
        engine.run(workspace, Limits(steps=400, steps_in_call=700))
        workspace.watch(range(5))
        engine.run(workspace, Limits(steps=400, steps_in_call=10_000))
        saved, log = workspace.save(), workspace.values.log
        results.append([saved.block, *saved.episode, workspace.curves.measurements, log.updates, log.moves])
    assert workspace.runs.visits.sum() == 400
    assert [array.tobytes() for array in results[0]] == [array.tobytes() for array in results[1]]


def test_the_compiled_loop_counts_no_references():
    """This is what numba's private `_nrt` option is for."""
    import numba

    from tdlab.engine.compiler import OPTIONS

    with pytest.raises(Exception, match="NRT"):
        numba.njit(lambda: np.zeros(1), **OPTIONS)()


def python(code, folder):
    variables = os.environ | {"NUMBA_CACHE_DIR": str(folder)}
    done = subprocess.run([sys.executable, "-c", code], env=variables, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def run_with_cache(folder, before=""):
    """Whether TD(0) came from the cache, in a process of its own."""
    code = f"{before}\nfrom tdlab import methods; from tdlab.engine import compiler\n"
    code += "print(len(compiler.compile_loop(methods.METHODS['td0'].algorithm()).stats.cache_hits))"
    return python(code, folder) == ["1"]


CHANGING_OVER = """
import sys, time, tdlab
lab = tdlab.Lab("walk", "td0").step(1000)
print("numba" in sys.modules, bool(lab.engine.loops.processes))
lab.patience = 0.05
lab.step(10**11)
print("numba" in sys.modules, bool(lab.engine.loops.processes), lab.learners[0].steps > 1000)
while not lab.engine.is_compiled(lab.learners[0].algorithm):
    lab.work(0.01)
    time.sleep(0.1)
lab.work(0.01)
lab.stop()
lab.work()
compiled = tdlab.Lab("walk", "td0").step(lab.steps)
print(lab.learners[0].values.tobytes() == compiled.learners[0].values.tobytes())
print(len(lab.engine.loops.compiled[lab.learners[0].algorithm].stats.cache_hits))
"""


def test_a_job_starts_plain_and_changes_over_and_a_damaged_cache_with_no_room_is_done_without(tmp_path):
    small, begun, finished = ["False", "False"], ["False", "True", "True"], ["True", "1"]
    assert python(CHANGING_OVER, tmp_path) == [*small, *begun, *finished]
    # A process that reads the loop from its source finds what one that read its bytecode has cached.
    from_source = (
        "import sys, tdlab.methods; sys.dont_write_bytecode = True; sys.pycache_prefix = 'nowhere'\n"
        "import tdlab.learning.loop; sys.pycache_prefix = None"
    )
    assert run_with_cache(tmp_path, from_source)

    (code,) = tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes().replace(b"\x48\x8b", b"\x0f\x0b"))  # still a sound pickle
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    assert not run_with_cache(tmp_path, no_room)
    assert not [*tmp_path.rglob("checksum"), *tmp_path.rglob("*.nbc")]  # so the next use builds it again


def test_with_no_numba_everything_runs_plain_and_says_nothing(tmp_path):
    code = "import sys; sys.modules['numba'] = None; import tdlab, logging; logging.lastResort = None\n"
    code += "lab = tdlab.Lab('walk', 'td0').step(100_000)\n"
    code += "print(lab.learners[0].values[3], len(lab.engine.loops.failures | lab.engine.loops.processes))"
    assert python(code, tmp_path) == [str(Lab("walk", "td0").step(100_000).learners[0].values[3]), "0"]


@pytest.mark.helpers
def test_a_lesson_is_warmed_once_at_low_priority_and_only_where_the_cache_lacks_it(monkeypatch):
    started = []
    monkeypatch.setattr(cache, "has", lambda algorithm: algorithm.method.name == "mc")
    monkeypatch.setattr(
        "tdlab.engine.engine.start_compiler_process",
        lambda *given: started.append(given) or Mock(poll=lambda: 0),
    )
    student = Student("walk", "dp", engine=Engine(in_background=True, loops=Loops()))
    for _ in range(2):
        student.press("H").choose("td").session.compile_ahead()
    assert started == [([METHODS["td0"].algorithm(), METHODS["batch-td"].algorithm()], True)]


@pytest.mark.parametrize("in_background", [False, True])
def test_one_failed_compile_does_not_stop_the_next(monkeypatch, in_background):
    from tdlab.engine import compiler

    monkeypatch.setattr(compiler, "compile_loop", lambda algorithm: 1 / (algorithm.method.name != "mc"))
    engine = Engine(in_background, uses_compiler_process=False, loops=Loops())
    for name in ("mc", "td0"):
        engine.request([METHODS[name].algorithm()])
        for _ in range(1000):
            time.sleep(0.01 * engine.is_loading)
    assert (list(engine.loops.failures), list(engine.loops.compiled)) == (
        [METHODS["mc"].algorithm()],
        [METHODS["td0"].algorithm()],
    )
    assert not engine.is_loading


def test_no_two_methods_have_tuples_that_numba_would_take_for_each_other():
    """It tells named tuples apart only by their names and fields."""
    kinds = {rule.parameters for method in METHODS.values() for rule in method.rules}
    assert len({(kind.__name__, kind._fields) for kind in kinds}) == len(kinds)


def test_a_process_that_stops_while_it_compiles_holds_nobody_up(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "folder", lambda: tmp_path)
    with cache.opened(METHODS["td0"].algorithm()) as stopped:
        with cache.opened(METHODS["td0"].algorithm()) as other:
            assert other != stopped
        assert cache.has(METHODS["td0"].algorithm())
    assert list(tmp_path.iterdir()) == [cache.entry_for(METHODS["td0"].algorithm())]
