"""A map is read the same way however it is laid out, and errors name their line."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import InputError, Lab
from tdlab.envs.grid import cells_of
from tdlab.envs.readers.maps import read_map
from tdlab.envs.readers.readings import Hints

# Each of these is the same 2×3 FrozenLake map.
LAKES = [
    ",0,1,2\n0,S,F,F\n1,F,H,G\n",
    "0,1,2\nS,F,F\nF,H,G\n",
    "['SFF'\n 'FHG']",
    "[[b'S' b'F' b'F']\n [b'F' b'H' b'G']]",
    '"SFF",\n"FHG",\n',
    "2x3\nSFF  # the start\nFHG",
    "SFF\nFHG\n",
    "sff\r\n\r\nfhg",
    "My lake\n\nS F F\nF H G\n",
    "S,F,F\nF,H,G\n",
    "Week 3;;;\n;;;\nS;F;F;\nF;H;G;\n;;;\n",
    "S\tF\tF\nF\tH\tG\n",
    'my_map = [\n    "SFF",  # top [row]\n    "FHG",\n]\n',
    'env = gym.make("FrozenLake-v1", desc=[“SFF”, “FHG”])',
    '{"map": [["S", "F", "F"], ["F", "H", "G"]]}',
    'lake = """\nSFF\nFHG\n"""',
    "```\nSFF\nFHG\n```",
]
# Each of these is the same 3×4 grid, with one wall and terminal rewards of +5 and -5.
GRIDS = [
    "\t\t\t5\n\t#\t\t-5\nS\t\t\t\n",
    "Map 1\n_, _, _, 5,0\n_, #, _, -5,0\nS, _, _, _\n",
    "  _   _   _   5\n  _   #   _  -5\n  S   _   _   _\n",
    "[[' ',' ',' ',+5],\n [' ','#',' ',-5],\n ['S',' ',' ',' ']]",
    "[['', '', '', 5.0], ['', None, '', −5], ['s', '', '', '']]",
    ",,,5\n,#,,-5\nS,,,\n",
    "Grille été;;;\n.;.;.;5,0\n.;#;.;−5,0\nS;.;.;.\n",
    ". . . 5,0\n. x . -5,0\nS . . .\n",
]


def cells_read_from(text):
    """Return the standard cells of a map, read as in a world file, where it needs no reward."""
    return cells_of(read_map(text, Hints(), in_world_file=True).map)


def open_map(text, encoding="utf-8", **settings):
    """Save the text as a map file, and open a lab on it with the optimal policy."""
    Path("map.txt").write_bytes(text.encode(encoding))
    return Lab("map.txt", gamma=0.9, policy="optimal", **settings)


@pytest.mark.parametrize("text", LAKES)
def test_a_lake_in_any_form_has_the_values_of_gymnasiums_frozen_lake(text):
    gymnasium_lab = Lab("FrozenLake-v1", options={"desc": ["SFF", "FHG"]}, gamma=0.9, policy="optimal")
    assert open_map(text).true_values == approx(gymnasium_lab.true_values)
    assert open_map(text, options={"slip": 0}).true_values[[0, 3]] == approx([0.81, 0.729])


@pytest.mark.parametrize("text", GRIDS)
def test_a_grid_in_any_form_has_the_same_start_value(text):
    assert open_map(text).true_values[8] == approx(3.2805)
    assert open_map(text, options={"pay": "exit"}).true_values[8] == approx(2.95245)


@pytest.mark.parametrize(
    "text", ["|  X G|\n|S X  |\n|     |\n", "+-----+\n|  x g|\n|s x  |\n|     |\n+-----+"]
)
def test_a_maze_may_have_pipes_for_borders_and_spaces_for_floor(text):
    assert open_map(text).true_values[5] == approx(0.531441)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_map_is_read_in_each_encoding_that_spreadsheets_use(encoding):
    lab = open_map("Café\r\n_;_;_;5\r\n_;#;_;–5\r\nS;_;_;_\r\n", encoding)
    assert lab.true_values[8] == approx(3.2805)
    assert "3×4 map: slip 0" in lab.world.note


@pytest.mark.parametrize("text", ["S,,G\n,,\n,H,", "S\t\t1\n\t\t\n\t#\t-1", "S G\n   \n ##"])
def test_an_empty_row_is_floor_where_floor_has_no_symbol(text):
    assert open_map(text).world.layout.cells.shape == (1, 3, 3)


def test_several_starts_are_equally_likely():
    assert open_map("S . S\n. 1 .").world.start[[0, 2]].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SFF\nFH\nFFG", "Line 2: this row has 2 cells"),
        (". . .\n. C G", "Lines 1-2: the map has no start"),
        ("SFF\nFHF", "Nothing in it pays. Mark a goal with G"),
        ("SFQ\nFHG", "Line 1: 'Q' is not a map symbol"),
        ("S _\n\n_ inf", "Line 3: 'inf'"),
        ("[['S', __import__('os').mkdir('ran')]]", "never run"),
        ("a = ['SG']\nb = ['GS']", "Line 2: this is a second map"),
        ("[" * 100_000, "nested"),
        (",,\nS,,5", "all empty"),
        (("S" + "F" * 300 + "\n") * 300, "limit is 40,000"),
        ("WWWW\nS..G\n....", "Line 1: 'W'"),
        ("", "It is empty"),
        ("\n \n", "no map"),
        ("S\0G", "not a text file"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_an_error_in_a_map_gives_its_cause_and_line_and_runs_no_code(text, message):
    with pytest.raises(InputError, match=message):
        open_map(text)
    assert not Path("ran").exists()


CELLS = st.sampled_from([".", ".", "#", "S", "+2", "-0.5", "G"])


@st.composite
def rectangular_maps(draw):
    """Generate the rows of a small map that has a start at its top left."""
    width = draw(st.integers(2, 4))
    row = st.lists(CELLS, min_size=width, max_size=width)
    rows = draw(st.lists(row, min_size=1, max_size=4))
    rows[0][0] = "S"
    return rows


@given(
    rectangular_maps(),
    st.sampled_from([" ", "\t", ";", ",", ", "]),
    st.booleans(),
    st.booleans(),
    st.booleans(),
)
def test_every_spelling_of_a_map_gives_the_same_cells(rows, separator, lower_case, has_title, european):
    text = "\n\n".join(separator.join(row) for row in rows)
    if european:
        text = text.replace("-", "−")
        if "," not in separator:
            text = text.replace("0.5", "0,5")
    if lower_case:
        text = text.lower()
    if has_title:
        text = "Homework number two\n" + text
    assert cells_read_from(text) == rows
    assert cells_read_from(json.dumps(rows)) == rows


@given(st.text("SFHG#_.,;|[]'\" \t\n-15eX", max_size=30), st.sampled_from([".txt", ".toml"]))
def test_any_text_is_read_as_a_world_or_refused_with_a_message(text, suffix):
    Path("any" + suffix).write_text(text)
    try:
        assert np.isclose(Lab("any" + suffix).world.start.sum(), 1)
    except InputError as error:
        assert str(error).startswith("any.")


def test_a_stray_bracket_among_walls_is_reported_at_its_line():
    rows = ["S" + " ." * 60, "#[" + "# " * 60, ". " * 60 + "G"]
    Path("maze.txt").write_text("\n".join(rows))
    with pytest.raises(InputError, match="Line 2"):
        Lab("maze.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_gets_one_message_and_logs_nothing(encoding, caplog):
    Path("map.txt").write_bytes("".encode(encoding))
    with pytest.raises(InputError, match="It is empty"):
        Lab("map.txt")
    assert not caplog.records
