"""Using tdlab from a notebook: displaying labs and comparisons, printing a step, and making data frames."""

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
    outputs = [cell.outputs[-1] for cell in notebook.cells if cell.cell_type == "code"]
    lab, explained, table, comparison = outputs
    assert "gets credit" in lab.data["image/svg+xml"]
    assert "<Lab on walk at step" in lab.data["text/plain"]
    assert "new V(" in explained.text
    assert "td0" in table.data["text/html"]
    assert "image/png" in comparison.data
    assert "<Result of td0: final rms" in comparison.data["text/plain"]


def parse_csv(text):
    """Return the rows of CSV text with the numbers as floats, so that 1 and 1.0 are equal."""

    def parse_cell(cell):
        is_number = cell[-1:].isdigit() and cell != "td0"
        return float(cell) if is_number else cell

    return [[parse_cell(cell) for cell in row] for row in csv.reader(io.StringIO(text))]


def test_a_data_frame_of_the_updates_matches_the_exported_log():
    lab = tdlab.Lab("gridworld", ["mc", "tdlambda", "sarsa"]).drive("up").step(40)
    list(write_log(lab.learners, Path("log.csv")))
    frame = pandas.DataFrame(lab.updates()).astype({"time": "Int64"})
    assert parse_csv(frame.to_csv(index=False)) == parse_csv(Path("log.csv").read_text("utf-8-sig"))

    frame_at_step_zero = pandas.DataFrame(tdlab.Lab().updates())
    assert list(frame_at_step_zero.columns) == list(frame.columns)


def test_every_way_of_getting_a_lab_gives_one_that_a_notebook_can_display():
    lab = tdlab.Lab("walk").run(episodes=1).back().drive("left").tune(alpha=0.5).set_method(0, "mc").restart()
    assert type(lab) is tdlab.Lab
    lab.save("lab.toml")
    assert type(tdlab.open_lab("lab.toml")) is tdlab.Lab


def test_a_step_is_explained_in_print(capsys):
    tdlab.Lab("walk", "td0").drive("right").drive("right").drive("right").explain()
    words = " ".join(capsys.readouterr().out.split())
    assert "Step 3: The agent went right from E to the end and got +1 (driven by you)." in words
    assert "new V(E) = old + α × δ .5500 = .5000 + .1 × .5000" in words


def test_showing_a_lab_leaves_it_as_it_was():
    lab = tdlab.Lab("walk").step(3)
    assert "step" in lab._repr_svg_()
    assert not lab.step(30_000).busy


def test_a_lab_with_too_many_learners_for_the_screen_has_no_picture():
    assert tdlab.Lab("walk", ["td0"] * 5)._repr_svg_() is None


def test_using_a_lab_imports_no_heavy_library():
    code = "import sys, tdlab; repr(tdlab.Lab().step()); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"textual", "rich", "numba", "matplotlib", "pandas", "PIL", "scipy", "gymnasium"}
    assert "tdlab.watching" not in loaded
