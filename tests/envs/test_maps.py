import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tdlab import InputError, Lab
from tdlab.envs.grid import cells_of
from tdlab.envs.readers.maps import Map
from tdlab.envs.readers.readings import Hints, choose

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


def read_map(text):
    return choose(*Map(text, Hints()).readings(deliberate=True))


def opened(text, encoding="utf-8", **settings):
    Path("map.txt").write_bytes(text.encode(encoding))
    return Lab("map.txt", gamma=0.9, policy="optimal", **settings)


@pytest.mark.parametrize("text", LAKES)
def test_a_lake_in_any_form_is_gymnasiums(text):
    theirs = Lab("FrozenLake-v1", options={"desc": ["SFF", "FHG"]}, gamma=0.9, policy="optimal")
    assert opened(text).true_values == approx(theirs.true_values)
    assert opened(text, options={"slip": 0}).true_values[[0, 3]] == approx([0.81, 0.729])


@pytest.mark.parametrize("text", GRIDS)
def test_a_grid_in_any_form(text):
    assert opened(text).true_values[8] == approx(3.2805)
    assert opened(text, options={"pay": "exit"}).true_values[8] == approx(2.95245)


@pytest.mark.parametrize(
    "text", ["|  X G|\n|S X  |\n|     |\n", "+-----+\n|  x g|\n|s x  |\n|     |\n+-----+"]
)
def test_a_maze_between_pipes(text):
    assert opened(text).true_values[5] == approx(0.531441)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_spreadsheets_encodings(encoding):
    lab = opened("Café\r\n_;_;_;5\r\n_;#;_;–5\r\nS;_;_;_\r\n", encoding)
    assert lab.true_values[8] == approx(3.2805)
    assert "3×4 map: slip 0" in lab.world.note


@pytest.mark.parametrize("text", ["S,,G\n,,\n,H,", "S\t\t1\n\t\t\n\t#\t-1", "S G\n   \n ##"])
def test_an_empty_row_is_floor_where_floor_has_no_symbol(text):
    assert opened(text).world.layout.cells.shape == (1, 3, 3)


def test_several_starts_are_equally_likely():
    assert opened("S . S\n. 1 .").world.start[[0, 2]].tolist() == [0.5, 0.5]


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
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(InputError, match=message):
        opened(text)
    assert not Path("ran").exists()


cells = st.sampled_from([".", ".", "#", "S", "+2", "-0.5", "G"])
maps = st.integers(2, 4).flatmap(
    lambda width: st.lists(st.lists(cells, min_size=width, max_size=width), min_size=1, max_size=4)
)


@given(maps, st.sampled_from([" ", "\t", ";", ",", ", "]), st.booleans(), st.booleans(), st.booleans())
def test_every_spelling_of_a_map_reads_alike(rows, separator, lower, titled, typeset):
    rows[0][0] = "S"
    text = "\n\n".join(separator.join(row) for row in rows)
    if typeset:
        text = text.replace("-", "−").replace("0.5", "0.5" if "," in separator else "0,5")
    text = "Homework number two\n" * titled + (text.lower() if lower else text)
    assert cells_of(read_map(text).map) == rows == cells_of(read_map(json.dumps(rows)).map)


@given(st.text("SFHG#_.,;|[]'\" \t\n-15eX", max_size=30), st.sampled_from([".txt", ".toml"]))
def test_any_text_is_a_world_or_a_message(text, suffix):
    Path("any" + suffix).write_text(text)
    try:
        assert np.isclose(Lab("any" + suffix).world.start.sum(), 1)
    except InputError as error:
        assert str(error).startswith("any.")


def test_a_stray_bracket_among_walls_is_named():
    Path("maze.txt").write_text(f"S{' .' * 60}\n#[{'# ' * 60}\n{'. ' * 60}G")
    with pytest.raises(InputError, match="Line 2"):
        Lab("maze.txt")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_empty_file_gets_one_message(encoding, caplog):
    Path("map.txt").write_bytes("".encode(encoding))
    with pytest.raises(InputError, match="It is empty"):
        Lab("map.txt")
    assert not caplog.records
