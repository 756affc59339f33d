"""A file that could be read in several ways is asked about, and every offer or advice comes out right."""

import json
import shlex
from pathlib import Path

import pytest
from pytest import approx
from student import Student

from tdlab import InputError, Lab, open_lab
from tdlab.cli.main import main
from tdlab.envs.readers.readings import AmbiguousError
from tdlab.lab.saving import command_line
from tdlab.lessons.script import load_lesson

TUPLES = "(0, 2, 0.0, 1)\n(1, 2, 0.0, 2)\n(2, 2, 1.0, 3)\n"
ZERO_ONE = "maze = [['S', 0, 0],\n        [1, 1, 0],\n        ['G', 0, 0]]\n"
AVERAGED = "run -m mc:alpha=1/n --gamma 1 --json"
SOLVED = "solve --policy optimal --gamma 0.9 --json"


@pytest.fixture
def tdlab(capsys):
    def run(line):
        with pytest.raises(SystemExit) as ended:
            main(shlex.split(line))
        return ended.value.code, *capsys.readouterr()

    return run


def values_in(printed):

    data = json.loads(printed)
    return data["values"] if "values" in data else data["learners"][0]["values"]


@pytest.mark.parametrize(
    ("text", "command", "option", "right"),
    [
        (TUPLES, AVERAGED + " --from", "--columns state,action,reward,next_state", {"0": 1, "1": 1, "2": 1}),
        (TUPLES, AVERAGED, "--columns state,action,reward,next_state", {"0": 1}),
        ("0\t1\t4\n1\t0\t2\n2\t1\t6\n", AVERAGED + " --from", "--columns state,action,reward", {"0": 12}),
        ("3,0,4,0,5,1\n3,0,2,0,1,0\n", AVERAGED + " --from", "--columns state,reward,...", {"3": 0.5}),
        ("s,r,then\n1,2,2\n2,3,9\n2,5,9\n", AVERAGED, "--columns state,reward,next_state", {"1": 5, "2": 4}),
        ("game,s,r\ng1,A,1\ng1,B,1\ng2,A,4\n", AVERAGED, "--columns episode,state,reward", {"A": 3}),
        ("s,r,t\nA,1,0\nB,1,1\nA,4,1\n", AVERAGED, "--columns state,reward,done", {"A": 3}),
        (
            "where,move,payoff\n0,1,2\n1,1,5\n",
            AVERAGED + " --from",
            "--columns state,action,reward",
            {"0": 7},
        ),
        ("ep,place,a,r\n1,0,1,-1\n1,1,2,5", AVERAGED, "--columns episode,state,action,reward", {"0": 4}),
        ("was,r,state,done\nA,1,B,0\nB,2,T,1", AVERAGED, "--columns state,reward,next_state,done", {"A": 3}),
        (
            "[[ 0.  1. -1.  4.  0.]\n [ 4.  2.  5.  5.  1.]]",
            AVERAGED,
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
        ("%%%%%%\n%P  .%\n% %%G%\n%%%%%%", SOLVED, "--legend '%=wall P=start .=goal G=hole'", {"7": 0.81}),
        ("o  o  o\nx  C  T", SOLVED, "--legend 'o=floor x=start T=goal'", {"3": 0.729}),
        (ZERO_ONE, SOLVED, "--legend '0=floor 1=wall'", {"0": 0.59049}),
        ("S 1 0\n0 1 0\n0 1 G\n", SOLVED, "--legend '1=floor 0=wall'", {"0": 0.729}),
        ("1111\n1203\n1111\n", SOLVED, "--legend '1=wall 2=start 0=floor 3=goal'", {"5": 0.9}),
        ("[[S, -0.2, -0.2, 2]]", SOLVED, "--legend=-0.2=floor --set step=-0.2", {"0": 1.078}),
        ("[[-1, -1, 10], [-1, None, -1]]", SOLVED, "--legend=-1=floor --set step=-1", {"0": 7.1}),
        ("#####\n#S.F#\n#####\n", SOLVED, "--legend F=goal", {"6": 0.9}),
        ("%%%%%\n%P .%\n%%%%%\n", SOLVED, "--legend '%=wall P=start .=goal'", {"6": 0.9}),
        ("WWWWW\nWA-EW\nWWWWW\n", SOLVED, "--legend 'W=wall A=start -=floor E=goal'", {"6": 0.9}),
        (
            "s,sp,p,r,done\nA,B,1,2,0\nB,C,1,3,1\n",
            "solve --json",
            "--columns state,next_state,probability,reward,done",
            {"A": 5},
        ),
    ],
    ids=lambda value: repr(str(value)[:16]),
)
def test_each_offer_works_and_the_meant_one_is_right(tdlab, text, command, option, right):
    Path("mine.txt").write_text(text)
    status, printed, said = tdlab(f"{command} mine.txt")
    assert (status, printed) == (2, "")
    offers = [line.strip().split("   ")[0] for line in said.splitlines()[1:]]
    assert option in offers
    for offer in offers:
        assert tdlab(f"run mine.txt --steps 1 {offer}")[0] == 0
    _, printed, said = tdlab(f"{command} mine.txt {option}")
    assert {name: values_in(printed)[name] for name in right} == approx(right)
    assert said.startswith("Read ")


@pytest.mark.parametrize(
    ("text", "advice", "mended", "options", "right"),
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
def test_advice_that_is_followed_gives_the_right_value(text, advice, mended, options, right):
    Path("mine.txt").write_text(text)
    with pytest.raises(InputError, match=advice):
        Lab("mine.txt")
    Path("mine.txt").write_text(mended)
    assert Lab("mine.txt", options=options, policy="optimal").true_values[0] == approx(right)


def test_samples_that_are_given_with_from_are_each_an_episode_cut_short():
    Path("mine.csv").write_text("s,a,sp,r\nA,x,B,1\nA,y,C,0\nB,x,C,2\nB,y,A,-9\nB,z,B,0\n")
    learner = Lab(None, "q-learning:alpha=1", episodes_file="mine.csv").step(5).learners[0]
    assert learner.q.tolist() == [1, 0, 0, 2, -8, 2]


def test_a_named_world_settles_the_order_of_the_columns():
    Path("log.txt").write_text(
        "(0, 1, 0.0, 4)\n(4, 1, 0.0, 8)\n(8, 2, 0.0, 9)\n(9, 1, 0.0, 13)\n(13, 2, 0, 14)\n(14, 2, 1.0, 15)"
    )
    lab = Lab("frozenlake", "mc:alpha=1", gamma=1, episodes_file="log.txt").run(episodes=1)
    assert lab.learners[0].values[[0, 4, 14]].tolist() == [1, 1, 1]
    assert "rows of state, action, reward, next state" in lab.setup.note


def test_done_at_a_time_limit_is_a_cut_where_the_world_shows_it():
    Path("log.csv").write_text("s,r,sp,done\nC,0,D,True\n")
    learner = Lab("walk", "td0:alpha=1", episodes_file="log.csv").step().learners[0]
    assert (learner.values[3], learner.cut_episodes) == (0.5, 1)


@pytest.mark.parametrize("cell", ['"(0, 1)"', "[0 1]", '"(np.int64(0), np.int64(1))"'])
def test_a_state_may_be_its_row_and_column(cell):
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
def test_a_map_that_is_rightly_mostly_ends_is_not_asked_about(text):
    Path("map.txt").write_text(text)
    assert Lab("map.txt", policy="optimal").true_values.max() > 0


def test_answers_work_in_python_world_files_lessons_and_the_printed_command():
    Path("maze.py").write_text(ZERO_ONE)
    with pytest.raises(AmbiguousError, match="--legend '0=floor 1=wall'"):
        Lab("maze.py")
    lab = Lab("maze.py", legend={0: "floor", 1: "wall"})
    assert "maze.py --legend '0=floor 1=wall'" in command_line(lab.setup)
    lab.save("lab.toml")
    Path("own.toml").write_text('legend = { 0 = "floor", 1 = "wall" }\nmap = "S00\\n110\\nG00"')
    for other in (open_lab("lab.toml"), Lab("own.toml")):
        assert other.true_values == approx(lab.true_values)
    Path("log.txt").write_text(TUPLES)
    lab = Lab(episodes_file="log.txt", columns=["s", "-", "r", "s'"])
    assert "--columns 's,-,r,s" in command_line(lab.setup)
    page = '[[pages]]\ntext = "Look."\nlab = { world = "maze.py", legend = "0=floor 1=wall" }'
    Path("lesson.toml").write_text('title = "Mine"\n' + page)
    assert load_lesson("lesson.toml").labs[0]["world"]["map"].split()[3] == "#"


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
def test_a_bad_answer_is_named(settings, message):
    Path("maze.py").write_text(ZERO_ONE)
    with pytest.raises(InputError, match=message):
        Lab(**{"world": "maze.py"} | settings)


def test_anything_else_points_to_world_files():
    Path("mine.txt").write_text("discount: 0.95\nvalues: reward\nstates: left right\nT: listen identity\n")
    with pytest.raises(InputError, match="world file"):
        Lab("mine.txt")


def test_the_app_offers_each_reading_with_a_preview():
    Path("maze.py").write_text(ZERO_ONE)
    student = Student().press("ctrl+o").choose("maze.py")
    first = student.asked[1][0]
    assert first.label == "0=floor 1=wall"
    assert "# # ." in first.preview
    assert student.choose(first.value).lab.world.layout.cells[0, 1].tolist() == [-1, -1, 5]
    Path("log.txt").write_text(TUPLES)
    assert (
        student.press("ctrl+o").choose("log.txt").choose("state,-,reward,-").lab.setup.recording.episodes == 1
    )
