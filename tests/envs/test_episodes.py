"""Recorded episodes are read in the many forms in which people write them, and errors name their line."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import assert_same, fresh
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from student import Student

from tdlab import InputError, Lab, open_lab
from tdlab.envs.readers.forms import read_episodes
from tdlab.envs.readers.readings import AmbiguousError
from tdlab.lab.log import write_log

TEXTBOOK_FORM = "A, 0, B, 0, A, 0, C, 1\nB, 2, A, 0, B, 1\n"
SLIDES_FORM = """Episode 1
A, east, B, 0
B, west, A, 0
A, south, C, 0
C, exit,  x, +1

Episode 2
B, west, A, +2
A, east, B, 0
B, exit,  x, +1
"""
CSV_FORM = """episode,state,action,reward,next_state,terminated,truncated
1,A,east,0,B,False,False
1,B,west,0,A,False,False
1,A,south,0,C,False,False
1,C,exit,1,end,True,False
2,B,west,2,A,False,False
2,A,east,0,B,False,False
2,B,exit,1,end,True,False
"""


def printed_episode(number, states, rewards):
    """Return an episode as a training script might print it, with labelled cells and a total."""
    steps = zip(states, rewards, strict=True)
    lines = [f"Step 0: State: {state}, Reward: {reward}\n" for state, reward in steps]
    return f"Episode {number}\n{''.join(lines)}Total reward: 9\n"


# Each of these holds the same two episodes.
FORMS = [
    TEXTBOOK_FORM,
    SLIDES_FORM,
    CSV_FORM,
    "Homework 3\nA 0 B 0 A 0 C 1\nB 2 A 0 B 1",
    "1. A,0,B,0,A,0,C,1\n# B,7\n2) B,2,A,0,B,1",
    "Ep 1: A,0,B,0,A,0,C,1\n- B,2,A,0,B,1",
    "\n".join(f"({line.replace(' ', '')})" if "," in line else line for line in SLIDES_FORM.splitlines()),
    "Episode #,States,Rewards\n1,A,0\n1,B,0\n1,A,0\n1,C,1\n2,B,2\n2,A,0\n2,B,1\n",
    "Homework 3\n\n" + TEXTBOOK_FORM.replace("2", "2,0").replace("\n", "\r\n\r\n"),
    TEXTBOOK_FORM.replace(",", "").replace(" 1\n", " 1 T\n"),
    "Episode 1: " + TEXTBOOK_FORM.replace("\nB, 2, A", "\nEpisode 2: b, 2, A"),
    SLIDES_FORM.replace("Episode 1\n", "").replace("Episode 2\n", ""),
    SLIDES_FORM.replace("\n", "\n\n").replace(", ", "\t"),
    "My log;;\n;;\n"
    + CSV_FORM.replace(",", ";").replace(";2;", ";2,0;").upper().replace("TERMINATED", "Done"),
    "Reward,State,Done\n0,A,0\n0,B,0\n0,A,0\n1,C,1\n2,B,0\n0,A,0\n1,B,1\n",
    "A,0,B,0,A,0,C,1; B,2,A,0,B,1",
    "A, e, 0, B, w, 0, A, s, 0, C, out, 1  # the first\nB, w, 2, A, e, 0, B, out, 1",
    "episodes = [\n  [('A', 0), ('B', 0), ('A', 0), ('C', 1)],\n  [('B', 2), ('A', 0), ('B', 1)],\n]",
    "Episode 1: (A, 0), (B, 0), (A, 0), (C, 1)\nEpisode 2: (B, 2), (A, 0), (B, 1)",
    "Episode 1\nA 0\nB 0\nA 0\nC 1\nEpisode 2\nB 2\nA 0\nB 1",
    '[{"states": ["A","B","A","C"], "rewards": [0,0,0,1]}, {"states": ["B","A","B"], "rewards": [2,0,1]}]',
    "t,obs,r\n0,A,0\n1,B,0\n2,A,0\n3,C,1\n0,B,2\n1,A,0\n2,B,1\n",
    "|s|r|s′|\n|---|---|---|\n|A|0|B|\n|B|0|A|\n|A|0|C|\n|C|1|x|\n|B|2|A|\n|A|0|B|\n|B|1|x|\n",
    "# state,reward,done\nA,0,0\nB,0,0\nA,0,0\nC,1,1\nB,2,0\nA,0,0\nB,1,1\n",
    "state, reward, state, reward\n" + TEXTBOOK_FORM,
    "A 0 B 0 A 0 C 1; B 2 A 0 B 1",
    "prev_state,reward,state,done\nA,0,B,0\nB,0,A,0\nA,0,C,0\nC,1,T,1\nB,2,A,0\nA,0,B,0\nB,1,T,1.\n",
    "episode,r,c,state,reward\n1,7,0,A,0\n1,7,1,B,0\n1,7,0,A,0\n1,8,0,C,1\n2,7,1,B,2\n2,7,0,A,0\n2,7,1,B,1\n",
    "episode,step,state,reward\n1,0,A,0\n2,0,B,2\n1,1,B,0\n2,1,A,0\n1,3,C,1\n1,2,A,0\n2,2,B,1\n",
    "run,episode,state,reward\n0,0,A,0\n0,0,B,0\n0,0,A,0\n0,0,C,1\n1,0,B,2\n1,0,A,0\n1,0,B,1\n",
    "   ep state reward\n0 1 A 0\n1 1 B 0\n2 1 A 0\n3 1 C 1\n4 2 B 2\n5 2 A 0\n6 2 B 1\n",
    '{"states": [["A","B","A","C"], ["B","A","B"]], "rewards": [[0,0,0,1], [2,0,1]]}',
    printed_episode(0, "ABAC", "0001") + printed_episode(1, "BAB", "201"),
    "".join(
        f"state={state} reward={reward} done={done}\n"
        for state, reward, done in zip("ABACBAB", "0001201", "0001001", strict=True)
    ),
    "episode,state,reward\n1,A,0\n,B,0\n,A,0\n,C,1\n2,B,2\n,A,0\n,B,1\n",
]


def learn_from_episodes(text, methods, world=None, encoding="utf-8", **settings):
    """Save the text as an episodes file, and return a lab whose methods have learned from all of it."""
    Path("episodes.csv").write_bytes(text.encode(encoding))
    return Lab(world, methods, episodes_file="episodes.csv", **settings).run(episodes=10**6)


@pytest.mark.parametrize("text", FORMS)
def test_every_form_gives_the_values_worked_by_hand(text):
    lab = learn_from_episodes(text, ["mc", "tdlambda:lambda=.5"], alpha=0.5, gamma=0.9)
    assert lab.steps == 7
    assert lab.world.states[:3] == ("A", "B", "C")
    assert lab.learners[0].values[:3] == approx([0.63225, 1.6075, 0.5])
    assert lab.learners[1].values[:3] == approx([0.584347, 1.139127, 0.5], abs=1e-6)
    assert np.isnan(lab.learners[0].rms)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_accented_names_and_a_typeset_minus_are_read_in_any_encoding(encoding):
    lab = learn_from_episodes("état;–1,5;Été;2\n", "mc:alpha=1", encoding=encoding)
    values = dict(zip(lab.world.states, lab.learners[0].values, strict=True))
    assert values == {"état": 0.5, "Été": 2, "(end)": 0}


def test_states_may_be_pairs_of_coordinates():
    lab = learn_from_episodes("(0,0), 0, (0, 1), 1\n(0,1), 3", "td0")
    assert lab.world.states[:2] == ("(0,0)", "(0,1)")


def test_control_learns_from_the_recorded_actions():
    text = "A, go, B, 0\nB, good, x, 4\n\nA, go, B, 0\nB, bad, x, 1\n"
    sarsa, q_learning = learn_from_episodes(text, ["sarsa:alpha=1", "q-learning:alpha=1"]).learners
    assert sarsa.q[0] == 0
    assert q_learning.q[0] == 4


def test_control_refuses_episodes_that_have_no_actions():
    with pytest.raises(InputError, match="do not give a choice"):
        learn_from_episodes(TEXTBOOK_FORM, "sarsa")


def test_a_named_world_supplies_the_states_and_their_true_values():
    lab = learn_from_episodes("C, 0, D, 0, E, 1", ["td0", "dp"], "walk")
    assert lab.learners[0].values[5] == 0.55
    assert lab.learners[0].position == 6
    assert lab.true_values[3] == approx(0.5)


def test_an_action_in_a_named_world_may_be_a_word_or_a_number():
    text = "s,a,r,s'\n8,north,-1,4\n4,3,-1,0\n"
    lab = learn_from_episodes(text, "td0", "gridworld", options={"step": -1})
    assert lab.learners[0].values[[8, 4]] == approx([-0.1, -0.1])


def test_a_truncated_episode_is_not_treated_as_terminated():
    text = "state,reward,next_state,done,truncated\nB,1,x,1,0\nA,0,B,1,1\n"
    monte_carlo, td = learn_from_episodes(text, ["mc", "td0"], alpha=1, gamma=0.9).learners
    assert monte_carlo.values[1] == 0
    assert td.values[1] == 0.9


@pytest.mark.parametrize(("world", "methods"), [("frozenlake", ["tdlambda", "mc"]), ("maxbias", ["sarsa"])])
def test_replaying_an_exported_log_gives_the_same_estimates(world, methods):
    lab = Lab(world, methods, max_steps=9).run(episodes=40)
    list(write_log(lab.learners, Path("log.csv")))  # It is a generator, and writes as it is consumed.
    replay = Lab(world, methods, episodes_file="log.csv").run(episodes=40)
    for original, replayed in zip(lab.learners, replay.learners, strict=True):
        assert np.array_equal(original.workspace.estimates, replayed.workspace.estimates)


def test_a_lab_on_recorded_episodes_can_be_rewound_tuned_and_saved():
    text = SLIDES_FORM.replace("C", "=C")  # A spreadsheet would take this name for a formula.
    lab = learn_from_episodes(text, ["nstep", "sarsa"]).back(3).tune(alpha=0.5)
    assert_same(lab, fresh(lab))
    lab.save("lab.toml")
    Path("episodes.csv").unlink()
    assert_same(open_lab("lab.toml").step(9), lab.step(9))
    assert open_lab("lab.toml").world.states == lab.world.states


def test_the_app_shows_the_arithmetic_but_no_true_values_for_recorded_episodes():
    Path("hw.txt").write_text(TEXTBOOK_FORM)
    student = Student("hw.txt", alpha=0.5, gamma=0.9).press("e")
    assert "TD(0) 1.000 = 1 + .9 × 0 - 0 .500 = 0 + .5 × 1.000" in student.words
    assert "true value" not in student.screen
    assert "last recorded step" in student.press("e space").screen
    assert "cannot be cut short or driven" in student.press("b .").choose("go").screen


@pytest.mark.parametrize(
    ("text", "world", "message"),
    [
        (
            SLIDES_FORM.replace("A, south", "B, south"),
            None,
            "Line 4: this starts in 'B', but the transition before it led to 'A'",
        ),
        (CSV_FORM.replace(",2,A", ",nan,A"), None, "Line 6: the reward 'nan' is not a finite"),
        (CSV_FORM.replace("True", "maybe", 1), None, "Line 5: 'maybe' is not true or false"),
        (CSV_FORM.replace("1,B,west,0,A,False,False", "1,B"), None, "Line 3: this row has 2 cells"),
        (CSV_FORM.replace("\n1,B", "\n#REF!,B"), None, "Line 3: '#REF!' is not an episode's number"),
        ("A,1O,B\nB,1", None, "Line 1: the reward '1O'"),
        ("round,state,reward\n1,A,0\n2,A,1", None, "'round' is not a known column"),
        ("where,move,payoff\n0,1,0\n1,1,5", None, "looks like a header"),
        ("ep,state,reward\n1,A,0\nep,state,reward\n1,B,1", None, "Line 4: the header comes again"),
        ("action,obs,reward,done\n1,4,0,0\n2,5,1,1", None, "may be the state that was reached"),
        ("episode,state,action\n1,A,go", None, "names no reward"),
        ("A, 0, B, one\n", None, "Line 1: the reward 'one'"),
        ("0,1,2,0\n2,1,3,1\n", None, "no header"),
        ("C, 0, Z, 1", "walk", "Line 1: Unknown state 'Z'"),
        ("C, jump, D, 0", "walk", "Line 1: Unknown action 'jump'"),
        ("3, 0, 2, 1", "gridworld", "'3' is a wall or an end"),
        ("C, 0, D, 0, E, 1\nC, 0, E, 1", "walk", "Line 2: walk cannot go from C to E"),
        ("C, 0, D, 0, E, 5", "walk", "Line 1: walk pays 1 for going from E to an end, and not 5"),
        ("C, 0, D, 0", "walk", "Line 1: walk cannot go from D to an end"),
        ("s,a,r,sp\nC,left,0,D", "walk", "Line 2: walk cannot go from C to D by 'left'"),
        ("s,r,sp,terminated\nC,0,D,1", "walk", "Line 2: in walk, going from C to D does not end"),
        ("state,reward\nA,1\n#N/A,2", None, "Line 3: '#N/A' is a spreadsheet's error"),
        ("states = ['A', 'B', 'C', 'D']\nrewards = [1]", None, "rewards has 1, but states has 4"),
        ("[('A', 0),\n exit(3)]", None, "Line 2: .*never run"),
        ("[('A', 0),\n ('B', 1)", None, "Line 1: this bracket is never closed"),
        ("s,a,sp,p,r\nA,go,A,.5,1\nA,go,B,.5,1", None, "It holds a world"),
        ("\n" * 5_000_001, None, "the limit"),
    ],
    ids=lambda value: repr(str(value)[:20]),
)
def test_an_error_in_the_episodes_gives_its_cause_and_line(text, world, message):
    with pytest.raises(InputError, match=message):
        learn_from_episodes(text, "td0", world)


VISITS = st.tuples(st.sampled_from(["A", "B", "Été"]), st.sampled_from([0, 1, -2.5]))
EPISODES = st.lists(st.lists(VISITS, min_size=1, max_size=4), min_size=1, max_size=3)


def format_rows(rows, separator, european):
    """Join rows of cells into text. European numbers have a decimal comma and a typeset minus."""

    def format_cell(cell):
        if european and not isinstance(cell, str):
            return str(cell).replace(".", ",").replace("-", "−")
        return str(cell)

    return "\n".join(separator.join(map(format_cell, row)) for row in rows)


def could_be_linked_transitions(episodes):
    """Return whether each episode has two visits, and one has its second where the next has its first."""
    if any(len(episode) != 2 for episode in episodes):
        return False
    routes = [[state for state, _ in episode] for episode in episodes]
    return any(route[1] == next_route[0] for route, next_route in pairwise(routes))


def test_two_step_episodes_that_could_be_linked_transitions_are_asked_about():
    with pytest.raises(AmbiguousError) as question:
        read_episodes("A, 0, B, 1\nB, 0, A, 1")
    offered_columns = {reading.hints.columns for reading in question.value.readings}
    assert offered_columns == {"state,action,next_state,reward", "state,reward,..."}


@given(EPISODES, st.sampled_from([", ", ";", "\t"]), st.booleans())
def test_the_textbook_slides_and_csv_forms_give_the_same_transitions(episodes, separator, european):
    textbook_rows = []
    slides_rows = []
    csv_rows = [["next_state", "reward", "state", "done"]]
    for number, episode in enumerate(episodes):
        textbook_rows.append([cell for visit in episode for cell in visit])
        slides_rows.append([f"Episode {number}"])
        next_states = [state for state, _ in episode[1:]] + ["end"]
        for (state, reward), next_state in zip(episode, next_states, strict=True):
            slides_rows.append([state, "go", next_state, reward])
            csv_rows.append([next_state, reward, state, str(next_state == "end")])

    expected_visits = [visit for episode in episodes for visit in episode]
    for rows in (textbook_rows, slides_rows, csv_rows):
        is_ambiguous = rows is textbook_rows and could_be_linked_transitions(episodes)
        columns = "state,reward,..." if is_ambiguous else ""
        log = read_episodes(format_rows(rows, separator, european), columns)
        states = [log.names[state] for state in log.state]
        assert list(zip(states, log.reward, strict=True)) == expected_visits
        assert (log.ending > 0).sum() == len(episodes)


FRAGMENTS = ["A", "B", "1", "", ",", ", ", ";", "\n", '"', "state", "reward", "done", "Episode 1", " "]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=14))
def test_any_text_is_read_as_episodes_or_refused_with_a_message(fragments):
    try:
        assert learn_from_episodes("".join(fragments), "td0").steps > 0
    except InputError as error:
        assert str(error).startswith("episodes.csv: ")
