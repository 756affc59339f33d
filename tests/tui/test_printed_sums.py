"""Every equation that a view prints is true as it is printed."""

import io
import json
import re
from contextlib import redirect_stdout, suppress
from pathlib import Path

import pytest
from printed import EQUATION, NUMBER, Printed, agree, check_equations, holds, read
from solutions import RIGHT
from student import Student

from tdlab import Lab
from tdlab.cli.main import main
from tdlab.notebook import describe_last_step

pytestmark = pytest.mark.usefixtures("never_compile")


def printed_by(command):
    output = io.TextIOWrapper(io.BytesIO(), encoding="utf-8")
    with redirect_stdout(output), suppress(SystemExit):
        main(command.split())
    output.seek(0)
    return output.read()


METHODS = [method["name"] for method in json.loads(printed_by("list --json"))["methods"]]
PLANNERS = ("dp", "policy-iteration", "value-iteration")
OFF_POLICY = {"policy": "optimal", "behaviour": "optimal:epsilon=.4", "init": 0.3}
LABS = [
    *(("gridworld", method, {"gamma": 0.9, "init": 0.3}) for method in METHODS),
    *(
        ("windy", method, {"init": -12.5, "max_steps": 6})
        for method in ("sarsa", "expected-sarsa", "q-lambda")
    ),
    *(("walk", method, {"init": -123.4}) for method in ("mc", "true-online", "lambda-return")),
    *(("walk", method, {}) for method in ("mc:visit=every,alpha=1/n", "nstep:n=7", "td0:alpha=.001")),
    *(("walk", method, {"init": size}) for method in ("td0", "tdlambda") for size in (3e-6, 4e8)),
    *(("gridworld", method, OFF_POLICY) for method in ("mc", "mc:ratio=ordinary", "nstep", "tdlambda")),
    *(("gridworld", f"{method}:features=tiles,count=2", OFF_POLICY) for method in ("mc", "td0", "tdc", "dp")),
]
# At the step that is checked, their arithmetic is all zeros or in powers of ten.
LABS_EXPLAINED_IN_WORDS = [
    ("walk", "mc:visit=every,alpha=1/n", {}),
    ("walk", "td0", {"init": 3e-6}),
    ("walk", "tdlambda", {"init": 3e-6}),
]
every_lab = pytest.mark.parametrize(("world", "method", "settings"), LABS, ids=str)
SIZES = [(80, 24), (150, 40)]


def check_screen(student, sizes=SIZES):
    count = 0
    for student.size in sizes:
        count += check_equations(student.screen)
    return count


def near_an_episodes_end(world, method, settings):
    """A student whose next step ends the second episode, so that every method learns from it."""
    lab = Lab(world, method, seed=2, **settings)
    steps = 3 if method.startswith(PLANNERS) else lab.run(episodes=2).steps
    return Student(world, method, seed=2, steps=steps - 1, **settings)


@pytest.mark.parametrize(
    "false",
    ["0.1 = 0 + 1 × 0", ".082 = 0 + .1 × (.800 - 0)", "6.3e-4 = 0 + 1 × .500 - .600", ".500 = .500 + .1 ×"],
)
def test_the_check_itself_finds_a_false_sum(false):
    assert check_equations("G = R + γ×V   .080 = 0 + 1/10×(.800 - 0 )   -.5 = -1 - (-.5)") == 2
    with pytest.raises(AssertionError):
        check_equations(false)


def test_the_inspector_gives_mcs_return_for_the_latest_step():
    assert ".800 = -.04 + 1 × .840 .080 = 0 + .1 × (.800 - 0 )" in Student().press("e i").words


@every_lab
def test_the_simulator_its_beats_the_zoom_and_the_inspector(world, method, settings, capsys):
    student = near_an_episodes_end(world, method, settings)
    for _ in range(5):
        check_screen(student.press(">"), SIZES[:1])
    equation_count = check_screen(student.press("b space"))
    if (world, method, settings) in LABS_EXPLAINED_IN_WORDS:
        check_that_the_words_are_true(student)
    else:
        assert equation_count
    check_screen(student.press("z"))
    print(describe_last_step(student.lab))
    assert check_equations(capsys.readouterr().out)

    student.press("z i")
    for _ in range(2):
        assert check_screen(student)
        check_that_a_return_is_the_one_used(student.screen)
        student.press("]")


def check_that_the_words_are_true(student):
    working = student.lab.learners[0].explain().workings[0]
    if working.new == working.old:
        assert working.new == working.target == 0
        assert re.search(
            rf"{re.escape(working.name)} (stays at|and its target are both still) 0", student.words
        )
    else:
        assert 0 < working.old - working.new < 0.001
        assert f"{working.name} falls by less than .001" in student.words


def check_that_a_return_is_the_one_used(screen):
    """A sum can be true and yet belong to another update, as `0 = 0 + 1 × 0` can."""
    symbols, numbers = screen.splitlines()[-3:-1]
    if re.match(r" +Gλ? += .*\( *Gλ? +- ", symbols):
        found = read(re.search(NUMBER, numbers)[0])
        used = read(re.findall(rf"× *\( *({NUMBER}) +- ", numbers)[-1])
        assert agree(found, used), screen


@every_lab
def test_a_questions_numbers_and_answer_are_those_of_the_sums(world, method, settings, capsys):
    student = near_an_episodes_end(world, method, settings).press("h space")
    if "too small to see" in student.notice:
        assert "What is" not in student.screen
        return
    student.size = 400, 24
    givens = student.screen.partition("What is")[2].splitlines()[1]
    answer = re.search(rf"it is ({NUMBER})", student.press("7 space").notice)[1]

    print(describe_last_step(student.lab))
    equations = list(EQUATION.finditer(student.screen + capsys.readouterr().out))
    operands = [read(text) for equation in equations for text in re.findall(NUMBER, equation[2])]
    numbers = re.findall(rf" = ({NUMBER})", givens)
    assert numbers
    for given in numbers:
        assert any(agree(read(given), operand) for operand in operands), givens
    assert any(agree(read(answer), read(equation[1])) for equation in equations)
    assert student.press("b space").press(" ".join(answer) + " space").notice.startswith("Right")


@pytest.mark.parametrize("method", METHODS)
def test_the_forward_view_adds_up(method):
    student = near_an_episodes_end("gridworld", method, {"gamma": 0.9, "init": 0.3})
    student.size = 150, 24
    lines = student.press("space F").screen.splitlines()
    middle = next(line.index("─ Backward") for line in lines if "─ Backward" in line)
    left = "\n".join(line[:middle] for line in lines)
    right = "\n".join(line[middle:] for line in lines)

    returns = re.findall(rf"^ +\d[-\d]*(?: full| last)? +({NUMBER}) +({NUMBER})", left, re.MULTILINE)
    blend = read(re.search(rf"Gλ +({NUMBER}) +=", left)[1])
    operands = [read(text) for row in returns for text in row]
    assert holds(
        blend, lambda *v: sum(G * weight for G, weight in zip(v[::2], v[1::2], strict=True)), operands
    )

    rows = re.findall(rf"^ +(?:\d+ +{NUMBER}|earlier|later)((?: +(?:{NUMBER}|·))+) *$", right, re.MULTILINE)
    backward = re.search(r"Σ δ × z(.*)", right)[1].split()
    assert backward == re.search(r"Σ \(Gλ - V\)(.*)", right)[1].split()
    for total, *column in zip(backward, *map(str.split, rows), strict=True):
        assert holds(read(total), lambda *v: sum(v), [read(text) for text in column if text != "·"])


@pytest.mark.parametrize("method", METHODS)
def test_the_targets_bias_and_error_add_up(method):
    screen = Student("gridworld", method, gamma=0.9, steps=95).press("T").screen
    truth = read(re.search(rf"true ({NUMBER})", screen)[1])
    rows = re.findall(
        rf"({NUMBER}) +({NUMBER}) +({NUMBER}) +({NUMBER}) *$", screen.split("MSE")[1], re.MULTILINE
    )
    assert len(rows) == 4
    for row in rows:
        mean, bias, variance, error = (Printed(0, 0) if text == "0" else read(text) for text in row)
        assert holds(bias, lambda mean, truth: mean - truth, [mean, truth])
        assert holds(error, lambda bias, variance: bias**2 + variance, [bias, variance])


@pytest.mark.parametrize("method", RIGHT)
def test_a_worksheets_key(method):
    assert (
        check_equations(printed_by(f"worksheet walk -m {method} --gamma 0.9 --init 0.3 --seed 3 --key")) >= 2
    )


@pytest.mark.parametrize("method", RIGHT)
def test_the_sums_that_check_gives_for_a_wrong_method(method):
    table = "Q" if "update(Q" in RIGHT[method][0] else "V"
    Path("mine.py").write_text(f"def update({table}):\n    pass\n")
    assert check_equations(printed_by(f"check mine.py --against {method}"))
