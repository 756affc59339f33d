"""An ambiguous file makes tdlab ask, and each option or piece of advice that it gives is correct."""

import json
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest
from pytest import approx
from student import Student

from tdlab import InputError, Lab, open_lab
from tdlab.cli.main import main
from tdlab.envs.readers.readings import AmbiguousError
from tdlab.lab.saving import command_line
from tdlab.lessons.script import load_lesson

UNLABELLED_STEPS = "(0, 2, 0.0, 1)\n(1, 2, 0.0, 2)\n(2, 2, 1.0, 3)\n"
ZERO_ONE_MAZE = "maze = [['S', 0, 0],\n        [1, 1, 0],\n        ['G', 0, 0]]\n"
RUN_MC = "run -m mc:alpha=1/n --gamma 1 --json"
SOLVE = "solve --policy optimal --gamma 0.9 --json"


class CommandResult(NamedTuple):
    status: int
    stdout: str
    stderr: str


@pytest.fixture
def run_tdlab(capsys):
    """Return a function that runs a tdlab command line in this process and captures its output."""

    def run(arguments):
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(arguments))
        output = capsys.readouterr()
        return CommandResult(exit_info.value.code, output.out, output.err)

    return run


def state_values_in(json_output):
    """Return the values by state that `tdlab solve` printed, or those of the first learner in `tdlab run`."""
    data = json.loads(json_output)
    return data["values"] if "values" in data else data["learners"][0]["values"]


def options_offered_in(error_message):
    """Return the command-line option that begins each line under an "ambiguous file" question."""
    _question, *offers = error_message.splitlines()
    return [offer.strip().split("   ")[0] for offer in offers]


@pytest.mark.parametrize(
    ("text", "command", "intended_option", "expected_values"),
    [
        (
            UNLABELLED_STEPS,
            RUN_MC + " --from",
            "--columns state,action,reward,next_state",
            {"0": 1, "1": 1, "2": 1},
        ),
        (UNLABELLED_STEPS, RUN_MC, "--columns state,action,reward,next_state", {"0": 1}),
        ("0\t1\t4\n1\t0\t2\n2\t1\t6\n", RUN_MC + " --from", "--columns state,action,reward", {"0": 12}),
        ("3,0,4,0,5,1\n3,0,2,0,1,0\n", RUN_MC + " --from", "--columns state,reward,...", {"3": 0.5}),
        ("s,r,then\n1,2,2\n2,3,9\n2,5,9\n", RUN_MC, "--columns state,reward,next_state", {"1": 5, "2": 4}),
        ("game,s,r\ng1,A,1\ng1,B,1\ng2,A,4\n", RUN_MC, "--columns episode,state,reward", {"A": 3}),
        ("s,r,t\nA,1,0\nB,1,1\nA,4,1\n", RUN_MC, "--columns state,reward,done", {"A": 3}),
        (
            "where,move,payoff\n0,1,2\n1,1,5\n",
            RUN_MC + " --from",
            "--columns state,action,reward",
            {"0": 7},
        ),
        ("ep,place,a,r\n1,0,1,-1\n1,1,2,5", RUN_MC, "--columns episode,state,action,reward", {"0": 4}),
        ("was,r,state,done\nA,1,B,0\nB,2,T,1", RUN_MC, "--columns state,reward,next_state,done", {"A": 3}),
        (
            "[[ 0.  1. -1.  4.  0.]\n [ 4.  2.  5.  5.  1.]]",
            RUN_MC,
            "--columns state,action,reward,next_state,done",
            {"0": 4},
        ),
        (
            "A,go,A,.5,1\nA,go,B,.5,3\n",
            "solve --json",
            "--columns state,action,next_state,probability,reward",
            {"A": 4},
        ),
        (
            "s,sp,p,r,over\nA,B,1,1,False\nB,A,1,2,True",
            "solve --json",
            "--columns state,next_state,probability,reward,done",
            {"A": 3},
        ),
        ("%%%%%%\n%P  .%\n% %%G%\n%%%%%%", SOLVE, "--legend '%=wall P=start .=goal G=hole'", {"7": 0.81}),
        ("o  o  o\nx  C  T", SOLVE, "--legend 'o=floor x=start T=goal'", {"3": 0.729}),
        (ZERO_ONE_MAZE, SOLVE, "--legend '0=floor 1=wall'", {"0": 0.59049}),
        ("S 1 0\n0 1 0\n0 1 G\n", SOLVE, "--legend '1=floor 0=wall'", {"0": 0.729}),
        ("1111\n1203\n1111\n", SOLVE, "--legend '1=wall 2=start 0=floor 3=goal'", {"5": 0.9}),
        ("[[S, -0.2, -0.2, 2]]", SOLVE, "--legend=-0.2=floor --set step=-0.2", {"0": 1.078}),
        ("[[-1, -1, 10], [-1, None, -1]]", SOLVE, "--legend=-1=floor --set step=-1", {"0": 7.1}),
        ("#####\n#S.F#\n#####\n", SOLVE, "--legend F=goal", {"6": 0.9}),
        ("%%%%%\n%P .%\n%%%%%\n", SOLVE, "--legend '%=wall P=start .=goal'", {"6": 0.9}),
        ("WWWWW\nWA-EW\nWWWWW\n", SOLVE, "--legend 'W=wall A=start -=floor E=goal'", {"6": 0.9}),
        (
            "s,sp,p,r,done\nA,B,1,2,0\nB,C,1,3,1\n",
            "solve --json",
            "--columns state,next_state,probability,reward,done",
            {"A": 5},
        ),
    ],
    ids=lambda value: repr(str(value)[:16]),
)
def test_every_offered_option_runs_and_the_intended_one_gives_the_right_values(
    run_tdlab, text, command, intended_option, expected_values
):
    Path("mine.txt").write_text(text)
    question = run_tdlab(f"{command} mine.txt")
    assert question.status == 2
    assert question.stdout == ""

    offered_options = options_offered_in(question.stderr)
    assert intended_option in offered_options
    for option in offered_options:
        assert run_tdlab(f"run mine.txt --steps 1 {option}").status == 0

    result = run_tdlab(f"{command} mine.txt {intended_option}")
    values = state_values_in(result.stdout)
    assert {state: values[state] for state in expected_values} == approx(expected_values)
    assert result.stderr.startswith("Read ")


@pytest.mark.parametrize(
    ("text", "advice", "corrected_text", "options", "expected_value"),
    [
        (",A,B\nA,.5,.5\nB,0,1", "no reward column.*Add one", ",A,B,reward\nA,.5,.5,3\nB,0,1,0", {}, 6),
        (
            ".5,.5\n0,1",
            "Name its states .* add a column named reward",
            ",0,1,reward\n0,.5,.5,3\n1,0,1,0",
            {},
            6,
        ),
        (
            ",A,B,reward\nA,.5,0,3\nB,.5,1,0",
            "Give each state a row",
            ",A,B,reward\nA,.5,.5,3\nB,0,1,0",
            {},
            6,
        ),
        ("s,sp,p\nA,A,.5\nA,B,.5", "no reward column", "s,sp,p,reward\nA,A,.5,3\nA,B,.5,3", {}, 6),
        ("P = [[[.5, .5], [0, 1]]]", "Add R", "P = [[[.5, .5], [0, 1]]]\nR = [[3], [0]]", {}, 6),
        ("S . H", "--set step=-1", "S . H", {"step": -1}, -1.9),
        ("S . H", "Mark a goal with G", "S . G", {}, 0.9),
        (
            "s,a,sp,r\nA,x,B,1\nA,y,C,0\nB,x,C,2\nB,y,A,-9\n",
            "add a column named probability",
            "s,a,sp,r,probability\nA,x,B,1,1\nA,y,C,0,1\nB,x,C,2,1\nB,y,A,-9,1\n",
            {},
            3,
        ),
    ],
    ids=lambda value: repr(str(value)[:16]),
)
def test_following_an_errors_advice_gives_the_right_value(
    text, advice, corrected_text, options, expected_value
):
    Path("mine.txt").write_text(text)
    with pytest.raises(InputError, match=advice):
        Lab("mine.txt")
    Path("mine.txt").write_text(corrected_text)
    assert Lab("mine.txt", options=options, policy="optimal").true_values[0] == approx(expected_value)


def test_unconnected_transitions_given_as_episodes_are_each_cut_short():
    Path("mine.csv").write_text("s,a,sp,r\nA,x,B,1\nA,y,C,0\nB,x,C,2\nB,y,A,-9\nB,z,B,0\n")
    lab = Lab(None, "q-learning:alpha=1", episodes_file="mine.csv").step(5)
    assert lab.learners[0].q.tolist() == [1, 0, 0, 2, -8, 2]


def test_a_named_world_determines_the_order_of_the_columns():
    Path("log.txt").write_text(
        "(0, 1, 0.0, 4)\n(4, 1, 0.0, 8)\n(8, 2, 0.0, 9)\n(9, 1, 0.0, 13)\n(13, 2, 0, 14)\n(14, 2, 1.0, 15)"
    )
    lab = Lab("frozenlake", "mc:alpha=1", gamma=1, episodes_file="log.txt").run(episodes=1)
    assert lab.learners[0].values[[0, 4, 14]].tolist() == [1, 1, 1]
    assert "rows of state, action, reward, next state" in lab.setup.note


def test_done_in_a_nonterminal_state_of_the_world_means_cut_short():
    Path("log.csv").write_text("s,r,sp,done\nC,0,D,True\n")
    learner = Lab("walk", "td0:alpha=1", episodes_file="log.csv").step().learners[0]
    assert learner.values[3] == 0.5
    assert learner.cut_episodes == 1


@pytest.mark.parametrize("cell", ['"(0, 1)"', "[0 1]", '"(np.int64(0), np.int64(1))"'])
def test_a_log_may_give_a_state_as_its_row_and_column(cell):
    Path("map.txt").write_text("S . G")
    Path("log.csv").write_text(
        f'state,action,reward,next_state,done\n"(0, 0)",2,0,{cell},False\n{cell},2,1,"(0,2)",True'
    )
    lab = Lab("map.txt", "mc:alpha=1", gamma=1, episodes_file="log.csv").step(2)
    assert lab.learners[0].values.tolist() == [1, 1, 0]


@pytest.mark.parametrize(
    "text",
    ["-1 S 1", "0 S 1", "# -9 -9 #\n1 S . 5\n# -9 -9 #", "SHH\nGHH", "-9 -9 -9 -9\n1 S . 5\n-9 -9 -9 -9"],
)
def test_a_map_that_really_is_mostly_terminal_cells_is_read_without_asking(text):
    Path("map.txt").write_text(text)
    assert Lab("map.txt", policy="optimal").true_values.max() > 0


def test_a_legend_works_in_python_the_printed_command_saved_labs_and_world_files():
    Path("maze.py").write_text(ZERO_ONE_MAZE)
    with pytest.raises(AmbiguousError, match="--legend '0=floor 1=wall'"):
        Lab("maze.py")

    lab = Lab("maze.py", legend={0: "floor", 1: "wall"})
    assert "maze.py --legend '0=floor 1=wall'" in command_line(lab.setup)

    lab.save("lab.toml")
    assert open_lab("lab.toml").true_values == approx(lab.true_values)

    Path("maze.toml").write_text('legend = { 0 = "floor", 1 = "wall" }\nmap = "S00\\n110\\nG00"')
    assert Lab("maze.toml").true_values == approx(lab.true_values)


def test_columns_given_in_python_appear_in_the_printed_command():
    Path("log.txt").write_text(UNLABELLED_STEPS)
    lab = Lab(episodes_file="log.txt", columns=["s", "-", "r", "s'"])
    assert "--columns 's,-,r,s" in command_line(lab.setup)


def test_a_legend_works_in_a_lesson():
    Path("maze.py").write_text(ZERO_ONE_MAZE)
    page = '[[pages]]\ntext = "Look."\nlab = { world = "maze.py", legend = "0=floor 1=wall" }'
    Path("lesson.toml").write_text('title = "Mine"\n' + page)
    cells = load_lesson("lesson.toml").labs[0]["world"]["map"].split()
    assert cells[3] == "#"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"legend": "0=flor"}, "Did you mean 'floor'"),
        ({"legend": "floor"}, "A legend is written as"),
        ({"legend": "0=floor 0=wall"}, "two meanings"),
        ({"columns": "state,rewad"}, "Did you mean 'reward'"),
        ({"columns": "state,action"}, "must name a state and a reward"),
        ({"world": "walk", "legend": "0=floor"}, "--legend says how to read a file"),
        ({"world": "walk", "columns": "state,reward"}, "--columns says how to read a file"),
    ],
)
def test_a_bad_legend_or_columns_option_is_explained(settings, message):
    Path("maze.py").write_text(ZERO_ONE_MAZE)
    arguments = {"world": "maze.py"} | settings
    with pytest.raises(InputError, match=message):
        Lab(**arguments)


def test_a_file_in_an_unknown_form_gets_a_pointer_to_world_files():
    Path("mine.txt").write_text("discount: 0.95\nvalues: reward\nstates: left right\nT: listen identity\n")
    with pytest.raises(InputError, match="world file"):
        Lab("mine.txt")


def test_the_app_offers_each_reading_with_a_preview():
    Path("maze.py").write_text(ZERO_ONE_MAZE)
    student = Student().press("ctrl+o").choose("maze.py")
    choices = student.asked[1]
    assert choices[0].label == "0=floor 1=wall"
    assert "# # ." in choices[0].preview

    student.choose(choices[0].value)
    middle_row = student.lab.world.layout.cells[0, 1]
    assert middle_row.tolist() == [-1, -1, 5]

    Path("log.txt").write_text(UNLABELLED_STEPS)
    student.press("ctrl+o").choose("log.txt").choose("state,-,reward,-")
    assert student.lab.setup.recording.episodes == 1
