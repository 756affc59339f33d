import csv
import shlex
from pathlib import Path

import pytest
from helpers import assert_same, table_world
from pytest import approx

from tdlab import InputError, Lab, open_lab
from tdlab.envs.catalogue import WORLDS
from tdlab.lab.export import write_estimates
from tdlab.lab.log import write_log
from tdlab.lab.saving import command_line, lab_text


def staged():
    lab = Lab(
        "gridworld", ["mc:visit=every", "tdlambda"], seed=3, init="true", max_steps=30, options={"slip": 0.3}
    )
    lab.step(7).drive("down").tune(1, alpha=0.25, from_now=True).step(5).tune(
        policy="up", gamma=0.9, from_now=True
    )
    return lab.step(40)


def test_a_staged_lab_comes_back_exactly():
    staged().save("lab.toml")
    assert_same(open_lab("lab.toml"), staged())
    assert open_lab("lab.toml").world.options == {"slip": "0.3"}
    assert Path("lab.toml").stat().st_size < 1000


@pytest.mark.parametrize("world", [*WORLDS, "CliffWalking-v1"])
def test_the_file_holds_the_world_itself(world):
    lab = Lab(world).step(60)
    lab.save("lab.toml")
    assert_same(open_lab("lab.toml"), lab)
    assert open_lab("lab.toml").world.description == lab.world.description


@pytest.mark.parametrize(
    ("name", "steps", "state", "values"),
    [
        (
            "1-grid",
            248,
            8,
            [0.07457108191815814, 0.08907280572561106, -0.03257815206922417, -0.04776401935268035],
        ),
        ("1-table", 60, 0, [0.0636000653872413]),
        ("1-recorded", 7, 0, [0.45]),
    ],
)
def test_a_file_of_each_format_opens_as_it_was_saved(name, steps, state, values):
    """These files stand for users' own. They are never remade."""
    lab = open_lab(Path(__file__).parent / f"saved/format-{name}.toml")
    assert (lab.steps, [learner.values[state] for learner in lab.learners]) == (steps, values)


def test_a_file_cut_short_anywhere_is_refused():
    text = lab_text(staged().setup, 53)
    for length in range(55, len(text) - 2, 7):
        Path("lab.toml").write_text(text[:length])
        with pytest.raises(InputError, match=r"lab\.toml"):
            open_lab("lab.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = 3", "newer tdlab"),
        ("seed = 3", 'seed = "x"', "seed"),
        ("seed = 3", "sead = 3", "unknown field `sead`"),
        ('"down"', '"sideways"', "Unknown action"),
        ("panel = 2", "panel = 9", "names no setting"),
        ("slip = 0.3", "slip = 7.0", "slip must be"),
        ("step = 53", "step = -1", "steps must be"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(old, new, message):
    text = lab_text(staged().setup, 53)
    assert old in text
    Path("lab.toml").write_text(text.replace(old, new))
    with pytest.raises(InputError, match=message):
        open_lab("lab.toml")


def test_a_write_that_is_stopped_leaves_the_old_file():
    Path("log.csv").write_text("old")
    writing = write_log(Lab().step(2000).learners, Path("log.csv"))
    next(writing)
    writing.close()
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("log.csv", "old")]
    with pytest.raises(InputError, match="Cannot write"):
        Lab().save("nowhere/lab.toml")


def test_the_command_line_names_only_what_differs():
    setup = Lab("room", "nstep:n=2", options={"size": 5}, gamma=0.5, seed=2).setup
    expected = "tdlab open room --set size=5 -m nstep:n=2 --gamma 0.5 --seed 2 --steps 9"
    assert shlex.split(command_line(setup, 9)) == expected.split()


def table(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_the_log_holds_every_update_and_each_adds_up():
    lab = Lab("gridworld", ["mc", "nstep", "true-online"]).drive("right").step(300)
    list(write_log(lab.learners, Path("log.csv")))
    for panel, learner in enumerate(lab.learners, 1):
        rows, values = [row for row in table("log.csv") if row["panel"] == str(panel)], [0.0] * 12
        assert {int(row["step"]) for row in rows} == set(range(1, 302))
        assert [row["step"] for row in rows if row["driven"] == "True"] == ["1"]
        for row in (row for row in rows if row["new"]):
            old, error, alpha, trace, new = (
                float(row[key]) for key in ("old", "error", "alpha", "trace", "new")
            )
            assert old == values[int(row["updated_state"])]
            assert new == approx(old + alpha * error * trace)
            values[int(row["updated_state"])] = new
        assert values == learner.values.tolist()


def test_names_are_not_formulas_in_a_spreadsheet():
    lab = Lab(table_world(("=1+1", "@x", "end", 1, -2), start="=1+1"), "td0").step()
    write_estimates(lab.learners, Path("values.csv"))
    list(write_log(lab.learners, Path("log.csv")))
    assert [table("values.csv")[0][key] for key in ("state", "estimate")] == ["'=1+1", "-0.2"]
    assert [table("log.csv")[0][key] for key in ("state", "action", "updated_state")] == [
        "'=1+1",
        "'@x",
        "'=1+1",
    ]


@pytest.mark.parametrize(
    ("name", "state", "episodes", "values"),
    [
        ("ties", 0, [7, 7], [0.8155730779073364, 0.9628533319145354]),
        ("prizes", 1, [30], [0.9576088417247839]),
    ],
)
def test_a_format_1_lab_keeps_the_policy_that_optimal_meant(name, state, episodes, values):
    lab = open_lab(Path(__file__).parent / f"saved/format-1-{name}.toml")
    assert [learner.episodes for learner in lab.learners][:2] == episodes
    assert [learner.values[state] for learner in lab.learners][:2] == approx(values, rel=1e-12)
    if name == "ties":  # Q-learning's first estimates tie but for the solver's last bits, which steer it
        assert str(lab.setup.init_policy).startswith("greedy:choices=f.f.f")
    assert "not today's optimal" in lab.setup.note
    lab.save("again.toml")
    assert_same(open_lab("again.toml"), lab)


def test_a_read_only_file_is_not_replaced():
    Path("lab.toml").write_text("old")
    Path("lab.toml").chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        Lab().save("lab.toml")
    assert Path("lab.toml").read_text() == "old"


def test_a_file_being_written_has_no_name_for_a_killed_process_to_leave():
    writing = write_log(Lab().step(2000).learners, Path("log.csv"))
    next(writing)
    assert not list(Path().iterdir())
    list(writing)
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
