"""Saving and reopening labs, and exporting their estimates and logs."""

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


def lab_with_history():
    """Return a lab at step 53 that has a driven move, and changes of a parameter, the policy and γ."""
    methods = ["mc:visit=every", "tdlambda"]
    lab = Lab("gridworld", methods, seed=3, init="true", max_steps=30, options={"slip": 0.3})
    lab.step(7).drive("down")
    lab.tune(1, alpha=0.25, from_now=True).step(5)
    lab.tune(policy="up", gamma=0.9, from_now=True)
    return lab.step(40)


def test_a_lab_with_driven_moves_and_changes_reopens_exactly():
    lab_with_history().save("lab.toml")
    assert_same(open_lab("lab.toml"), lab_with_history())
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
    """These files stand in for those that users saved with earlier releases, so they are never remade."""
    lab = open_lab(Path(__file__).parent / f"saved/format-{name}.toml")
    assert lab.steps == steps
    assert [learner.values[state] for learner in lab.learners] == values


def test_a_file_cut_short_anywhere_is_refused():
    text = lab_text(lab_with_history().setup, 53)
    for length in range(55, len(text) - 2, 7):
        Path("lab.toml").write_text(text[:length])
        with pytest.raises(InputError, match=r"lab\.toml"):
            open_lab("lab.toml")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 2", "format = 4", "newer tdlab"),
        ("seed = 3", 'seed = "x"', "seed"),
        ("seed = 3", "sead = 3", "unknown field `sead`"),
        ('"down"', '"sideways"', "Unknown action"),
        ("panel = 2", "panel = 9", "names no setting"),
        ("slip = 0.3", "slip = 7.0", "slip must be"),
        ("step = 53", "step = -1", "steps must be"),
    ],
)
def test_a_damaged_or_newer_file_gets_a_message(old, new, message):
    text = lab_text(lab_with_history().setup, 53)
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


def test_saving_in_a_folder_that_does_not_exist_is_refused():
    with pytest.raises(InputError, match="Cannot write"):
        Lab().save("nowhere/lab.toml")


def test_the_command_line_gives_only_the_settings_that_are_not_defaults():
    setup = Lab("room", "nstep:n=2", options={"size": 5}, gamma=0.5, seed=2).setup
    expected = "tdlab open room --set size=5 -m nstep:n=2 --gamma 0.5 --seed 2 --steps 9"
    assert shlex.split(command_line(setup, 9)) == expected.split()


def read_rows(path):
    """Return the rows of a CSV file as dictionaries."""
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


def test_the_log_holds_every_update_and_each_adds_up():
    lab = Lab("gridworld", ["mc", "nstep", "true-online"]).drive("right").step(300)
    list(write_log(lab.learners, Path("log.csv")))
    for panel, learner in enumerate(lab.learners, 1):
        rows = [row for row in read_rows("log.csv") if row["panel"] == str(panel)]
        assert {int(row["step"]) for row in rows} == set(range(1, 302))
        assert [row["step"] for row in rows if row["driven"] == "True"] == ["1"]

        # Applying the logged updates in order must give the learner's estimates.
        estimates = [0.0] * 12
        updates = [row for row in rows if row["new"]]
        for update in updates:
            state = int(update["updated_state"])
            old = float(update["old"])
            new = float(update["new"])
            increment = float(update["alpha"]) * float(update["error"]) * float(update["trace"])
            assert old == estimates[state]
            assert new == approx(old + increment)
            estimates[state] = new
        assert estimates == learner.values.tolist()


def test_names_are_not_formulas_in_a_spreadsheet():
    world = table_world(("=1+1", "@x", "end", 1, -2), start="=1+1")
    lab = Lab(world, "td0").step()

    write_estimates(lab.learners, Path("values.csv"))
    estimate = read_rows("values.csv")[0]
    assert (estimate["state"], estimate["estimate"]) == ("'=1+1", "-0.2")

    list(write_log(lab.learners, Path("log.csv")))
    update = read_rows("log.csv")[0]
    assert (update["state"], update["action"], update["updated_state"]) == ("'=1+1", "'@x", "'=1+1")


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
    if name == "ties":
        # Q-learning's first estimates differ only by the solver's rounding, which decides its actions.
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


def test_a_file_appears_only_when_complete_so_a_killed_process_leaves_nothing():
    writing = write_log(Lab().step(2000).learners, Path("log.csv"))
    next(writing)
    assert not list(Path().iterdir())
    list(writing)
    assert [path.name for path in Path().iterdir()] == ["log.csv"]
