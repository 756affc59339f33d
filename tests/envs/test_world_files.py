"""World files in TOML give the right values, and errors name their line."""

import re
from pathlib import Path

import pytest
from pytest import approx
from student import Student

from tdlab import InputError, Lab

CHAIN = """# A reward chain.
gamma = 0.5
start = "Étude"
rewards = { "Étude" = −2, Pause = 1 }
transitions = [
  { from = "Étude", to = "Pause", p = "1/3" },
  { from = "Étude", to = "Fini", p = 0.6667, reward = 6 },
  { From = "Pause", To = "Étude" },
]
"""
MDP = """start = 1
policy = { 1 = { wait = 0.25, go = 0.75 } }
[[transitions]]
from = 1
action = "wait"
to = 1
reward = -1
[[transitions]]
from = 1
action = "go"
to = "[red]=out"
reward = 2
"""
MAP = 'step = -1\ngamma = 1\nmap = """\nS . 5\n. # .\n"""\narrows = """\n> > .\n^ . ^\n"""\n'


def open_world_file(text, encoding="utf-8", **settings):
    """Save the text as a world file, and open a lab on it."""
    Path("mine.toml").write_bytes(text.encode(encoding))
    return Lab("mine.toml", **settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_markov_reward_process_has_the_values_worked_by_hand(encoding):
    """The Bellman equations are V(Étude) = 2 + V(Pause)/6 and V(Pause) = 1 + V(Étude)/2."""
    lab = open_world_file(CHAIN, encoding)
    assert lab.world.states == ("Étude", "Pause", "Fini")
    assert lab.true_values == approx([26 / 11, 24 / 11, 0], abs=1e-3)


def test_state_names_that_differ_in_case_or_spacing_are_the_same_state():
    lab = open_world_file(
        'start = { A = "1/2", b = "1/2" }\n'
        'rewards = { b = "4/2" }\n'
        'init = "true"\n'
        'transitions = [{ from = "a", to = "b ", reward = 1 }, { from = "B", to = "end" }]'
    )
    assert lab.learners[0].values.tolist() == [3, 2, 0]


def test_a_map_may_be_a_list_of_rows_and_pay_may_be_capitalised():
    lab = open_world_file('pay = "Exit"\ngamma = 1\nmap = [["S", ".", 2]]')
    assert lab.true_values[2] == 2


def test_an_empty_list_of_methods_is_refused():
    with pytest.raises(InputError, match="lists no methods"):
        open_world_file('methods = []\nmap = "SG"')


def test_an_mdp_follows_the_files_policy_unless_it_is_overridden():
    assert open_world_file(MDP).true_values[0] == approx(2 - 1 / 3)
    assert open_world_file(MDP, policy="optimal").true_values[0] == 2


def test_the_app_draws_an_mdp_as_a_diagram():
    Path("mine.toml").write_text(MDP, encoding="utf-8")
    screen = Student("mine.toml").press("e").screen
    assert re.search(r"true value +1\.67", screen)
    assert "wait 25%, go 75%" in screen
    assert "wait, pays -1" in screen
    assert re.search(r"s1 +━+ go ━+▸ \[red\]=out\n.*pays \+2 +end @", screen)
    assert "TD(0)" in screen
    assert "trace z" in screen


def test_a_map_uses_the_files_options_and_arrows_unless_they_are_overridden():
    assert open_world_file(MAP).true_values.tolist() == [3, 4, 0, 2, 0, 4]
    assert open_world_file(MAP, options={"step": 0}).true_values[3] == 5


@pytest.mark.parametrize(
    ("text", "old", "new", "message"),
    [
        (CHAIN, "0.6667", "0.5", r"Line 6: The probabilities from 'Étude' sum to 0\.83"),
        (CHAIN, "reward = 6", "reward = nan", "Line 7: A reward must be a finite"),
        (CHAIN, "reward = 6", "rewad = 6", "Line 7: .*unknown field `rewad`"),
        (CHAIN, 'start = "Étude"', 'start = "Etude"', "Line 3: .*Did you mean 'Étude'"),
        (CHAIN, "gamma = 0.5", "gamma = 0,5", "line 2"),
        (CHAIN, "gamma = 0.5", "gamma = 5", "Line 2: gamma must be"),
        (CHAIN, "gamma = 0.5", "x = " + "[" * 9000, "nested too deeply"),
        (MDP, "0.25", "0.5", "Line 2: .*sum to 1.25"),
        (MDP, "reward = 2", "reward = inf", "Line 9"),
        (MAP, ". # .", ". #", "Line 5: this row has 2 cells"),
        (MAP, "step = -1", "step = inf", "Line 1: step must be"),
        (MAP, "^ . ^", "^ .", "Line 7: arrows"),
    ],
    ids=lambda value: repr(value[:14]),
)
def test_an_error_in_a_world_file_gives_its_cause_and_line(text, old, new, message):
    with pytest.raises(InputError, match=message):
        open_world_file(text.replace(old, new))
