"""What `solve`, `run` and `list` print, and how commands report bad input."""

import gymnasium.envs.toy_text
import pytest
from pytest import approx

from tdlab import Lab


def test_solve_keys_states_by_name(tdlab):
    walk_values = {"A": 1 / 6, "B": 2 / 6, "C": 3 / 6, "D": 4 / 6, "E": 5 / 6}
    assert tdlab("solve walk --json") == {"values": approx(walk_values)}
    grid_values = tdlab("solve gridworld --json")["values"]
    assert "5" not in grid_values  # It is a wall.
    assert grid_values["3"] == 0  # It is terminal.
    assert ".6060" in tdlab("solve gridworld")


def test_run_gives_each_learner_beside_the_truth(tdlab):
    result = tdlab("run corridor --episodes 1 --alpha 0.5 -m td0 -m mc:alpha=1/n --json")
    td, mc = result["learners"]
    assert td["method"] == "td0"
    assert td["steps"] == 9
    assert td["episodes"] == 1
    assert td["values"]["8"] == 5
    assert td["values"]["7"] == 0
    assert mc["values"] == approx(result["true_values"])
    assert mc["rms"] == approx(0, abs=1e-12)
    assert "RMS error" in tdlab("run corridor --steps 5")


def test_a_number_that_is_not_finite_is_null_in_json_and_explained_in_text(tdlab):
    assert set(tdlab("solve jumps --gamma 1 --json")["values"].values()) == {None}
    assert "no finite value" in tdlab("solve jumps --gamma 1")
    line = "run walk19 -m tdlambda:alpha=1,lambda=1 --episodes 40"
    assert tdlab(line + " --json")["learners"][0]["rms"] is None
    assert "diverged" in tdlab(line)


def test_list_names_everything_and_can_be_ascii(tdlab):
    text = tdlab("list --ascii")
    assert text.isascii()
    assert "true-online" in text
    assert tdlab("list --json")["worlds"][1]["options"]["length"]["default"] == 10


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run -m td --steps 1", "Did you mean 'td0'?"),
        ("run -m td0:lambda=1 --steps 1", "Choose from: alpha"),
        ("run -m nstep:n=0 --steps 1", "n must be a whole number from 1 to 1,024"),
        ("run --alpha 2 --steps 1", "alpha must be a number from 0 to 1 or 1/n"),
        ("run --gamma 1.5 --steps 1", "gamma must be"),
        ("run --seed -1 --steps 1", "seed must be"),
        ("run --steps -4", "steps must be"),
        ("run --init lots --steps 1", "init must be"),
        ("run", "--episodes N or --steps N"),
        ("run jumps --episodes 5", "may never finish"),
        ("solve corridor --policy rigth", "Did you mean 'right'?"),
        ("solve room --set size", "KEY=VALUE"),
        ("open", "needs a terminal"),
        ("solve \x1b[2J", "\\x1b"),
    ],
)
def test_bad_input_gets_a_message_of_one_line(tdlab, line, message):
    error = tdlab(line, status=2)
    assert message in error
    assert error.count("\n") == 1


def test_run_replays_a_saved_lab_and_exports_csv_and_a_log(tdlab, tmp_path):
    lab = Lab("walk", ["mc", "td0"])
    lab.drive("left").drive("left")
    lab.tune(1, alpha=0.5, from_now=True)
    lab.drive("left").save("a.toml")

    mc, td = tdlab("run a.toml --json")["learners"]
    assert mc["values"]["A"] == 0.45
    assert td["values"]["A"] == 0.25
    estimates_csv = tdlab("run a.toml --alpha 0.2 --csv --log b.csv")
    assert "2,td0,A,,0.4," in estimates_csv.replace(":alpha=0.2", "")
    assert len((tmp_path / "b.csv").read_text().splitlines()) == 1 + 5 + 3
    assert "Cannot read missing.toml" in tdlab("run missing.toml", status=2)


def test_control_runs_report_action_values_and_each_finishes_its_episodes(tdlab):
    result = tdlab("run cliff -m q-learning:alpha=.5 -m sarsa -m td0 --policy uniform --episodes 400 --json")
    q_learning, sarsa, td = result["learners"]
    start = "36"
    assert q_learning["episodes"] == 400
    assert sarsa["episodes"] == 400
    assert result["true_values"][start] == -13
    assert q_learning["q"][start]["up"] == approx(-13)
    assert q_learning["values"][start] == approx(-13)
    assert "q" not in td
    assert td["true_values"][start] < -60_000
    assert tdlab("run cliff --alpha 0.3 --steps 1 --json")["learners"][0]["parameters"]["alpha"] == 0.3
    assert "route: 13 steps" in tdlab("run cliff --episodes 500")


def test_a_log_is_refused_over_the_input_or_past_its_limit(tdlab, tmp_path):
    (tmp_path / "hw.txt").write_text("A, 1")
    assert "would write over" in tdlab("run --from hw.txt --log ./hw.txt", status=2)
    assert (tmp_path / "hw.txt").read_text() == "A, 1"
    assert "limit for a log" in tdlab("run walk --steps 1e9 --log z.csv", status=2)
    assert "limit for a run" in tdlab("run walk --episodes 1e12", status=2)


def test_an_environments_prints_stay_out_of_the_results(tdlab, monkeypatch):
    original_step = gymnasium.envs.toy_text.BlackjackEnv.step

    def print_and_step(env, action):
        print("hello")
        return original_step(env, action)

    monkeypatch.setattr("gymnasium.envs.toy_text.BlackjackEnv.step", print_and_step)
    assert tdlab("run Blackjack-v1 --episodes 3 --json")["true_values"] is None
    assert tdlab("compare Blackjack-v1 --runs 2 --episodes 3 --json")["runs"] == 2
    assert "hello" not in tdlab("worksheet Blackjack-v1")
