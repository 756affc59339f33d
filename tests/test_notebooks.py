import csv
import io
import subprocess
import sys
from pathlib import Path

import nbclient
import nbformat
import pandas

import tdlab
from tdlab.lab.log import write_log


def test_the_example_notebook_runs_and_its_objects_show_themselves():
    notebook = nbformat.read(Path(__file__).parent.parent / "examples/tour.ipynb", 4)
    nbclient.execute(notebook)
    lab, explained, table, comparison = (
        cell.outputs[-1] for cell in notebook.cells if cell.cell_type == "code"
    )
    assert "Who learns" in lab.data["image/svg+xml"]
    assert "<Lab on walk at step" in lab.data["text/plain"]
    assert "new V(" in explained.text
    assert "td0" in table.data["text/html"]
    assert "image/png" in comparison.data
    assert "<Result of td0: final rms" in comparison.data["text/plain"]


def test_updates_are_the_logs_columns():
    lab = tdlab.Lab("gridworld", ["mc", "tdlambda", "sarsa"]).drive("up").step(40)
    list(write_log(lab.learners, Path("log.csv")))
    written = pandas.DataFrame(lab.updates()).astype({"time": "Int64"}).to_csv(index=False)

    def cells(text):
        return [
            [float(c) if c[-1:].isdigit() and c != "td0" else c for c in row]
            for row in csv.reader(io.StringIO(text))
        ]

    assert cells(written) == cells(Path("log.csv").read_text("utf-8-sig"))
    assert list(pandas.DataFrame(tdlab.Lab().updates())) == list(lab.updates())


def test_a_step_is_explained_in_print(capsys):
    tdlab.Lab("walk", "td0").drive("right").drive("right").drive("right").explain()
    words = " ".join(capsys.readouterr().out.split())
    assert "Step 3: E went right to the end" in words
    assert "new V(E) = old + α × δ .5500 = .5000 + .1 × .5000" in words


def test_showing_a_lab_leaves_it_as_it_was():
    lab = tdlab.Lab("walk").step(3)
    assert "step" in lab._repr_svg_()
    assert not lab.step(30_000).busy
    assert tdlab.Lab("walk", ["td0"] * 5)._repr_svg_() is None


def test_importing_tdlab_stays_light():
    code = "import sys, tdlab; repr(tdlab.Lab().step()); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"textual", "rich", "numba", "matplotlib", "pandas", "PIL", "scipy", "gymnasium"}
