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


def opened(text, encoding="utf-8", **settings):
    Path("mine.toml").write_bytes(text.encode(encoding))
    return Lab("mine.toml", **settings)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_reward_chain(encoding):
    """V = 2 + V(Pause)/6, and V(Pause) = 1 + V/2."""
    lab = opened(CHAIN, encoding)
    assert lab.world.states == ("Étude", "Pause", "Fini")
    assert lab.true_values == approx([26 / 11, 24 / 11, 0], abs=1e-3)


def test_a_slip_of_case_does_not_cut_the_chain():
    rows = '[{ from = "a", to = "b ", reward = 1 }, { from = "B", to = "end" }]'
    lab = opened(
        f'start = {{ A = "1/2", b = "1/2" }}\nrewards = {{ b = "4/2" }}\ninit = "true"\ntransitions = {rows}'
    )
    assert lab.learners[0].values.tolist() == [3, 2, 0]
    assert opened('pay = "Exit"\ngamma = 1\nmap = [["S", ".", 2]]').true_values[2] == 2
    with pytest.raises(InputError, match="lists no methods"):
        opened('methods = []\nmap = "SG"')


def test_an_mdp_with_its_policy_is_drawn_as_a_list():
    assert opened(MDP).true_values[0] == approx(2 - 1 / 3)
    assert opened(MDP, policy="optimal").true_values[0] == 2
    screen = Student("mine.toml").press("e").screen
    assert re.search(r"true +1\.67", screen)
    assert re.search(r"stays \.25─+▸\.75", screen)
    assert all(words in screen for words in ("[red]=out @", "TD(0)", "trace z"))


def test_a_map_with_options_and_arrows():
    assert opened(MAP).true_values.tolist() == [3, 4, 0, 2, 0, 4]
    assert opened(MAP, options={"step": 0}).true_values[3] == 5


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
def test_a_fault_is_named_with_its_line(text, old, new, message):
    with pytest.raises(InputError, match=message):
        opened(text.replace(old, new))
