"""What `compare` and `figure` print and save."""

import csv
import re
from pathlib import Path

import pytest
from pytest import approx

from tdlab import Lab
from tdlab.cli.main import main
from tdlab.envs.world import CUT


def test_json_has_an_entry_for_each_method_and_swept_value(tdlab):
    learners = tdlab("compare walk -m td0 -m mc --runs 5 --episodes 7 --sweep alpha=0:1:3 --json")["learners"]
    settings = [(learner["method"], learner["parameters"]["alpha"]) for learner in learners]
    assert settings == [("td0", 0), ("td0", 0.5), ("td0", 1), ("mc", 0), ("mc", 0.5), ("mc", 1)]
    for learner in learners:
        assert len(learner["rms"]) == 7
        assert len(learner["returns"]) == 7
    td = learners[1]
    assert td["mse"] == approx(td["bias"] ** 2 + td["variance"])


def test_csv_is_tidy_and_agrees_with_json(tdlab):
    line = "compare walk -m td0 -m nstep --runs 5 --episodes 3"
    rows = list(csv.DictReader(tdlab(line + " --csv").splitlines()))
    identifiers = [(row["method"], row["episode"], row["n"]) for row in rows]
    assert identifiers[2:4] == [("td0", "3", ""), ("nstep", "1", "4")]
    nstep_json = tdlab(line + " --json")["learners"][1]
    assert float(rows[-1]["rms"]) == approx(nstep_json["rms"][-1])
    assert float(rows[-1]["mse"]) == approx(nstep_json["mse"])


def test_the_terminal_gets_charts_with_bias_beside_variance(tdlab):
    text = tdlab("compare walk --runs 20 --episodes 10 --sweep lambda=0:1:3 --ascii")
    assert text.isascii()
    assert all(words in text for words in ("Best: ", "ratio 1 / 2", "true .500"))
    assert re.search("bias +variance", text)
    assert "figure-12.8" in tdlab("figure")


@pytest.mark.parametrize(("suffix", "signature"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_saved(tdlab, suffix, signature):
    tdlab(f"compare walk -m td0 --runs 3 --episodes 5 --sweep alpha=.1,.2 --log-scale --plot out.{suffix}")
    assert Path(f"out.{suffix}").read_bytes().startswith(signature)


def test_a_plot_that_cannot_be_made_is_refused_before_the_work(tdlab):
    assert "no such folder" in tdlab("run --steps 1e11 --plot no/out.png", status=2)
    assert ".png, .svg or .pdf" in tdlab("figure 7.2 --plot out.gif", status=2)


def test_a_sweep_does_not_pass_off_a_poor_setting_as_best(tdlab):
    line = "compare walk19 -m nstep:n=256 --episodes 10 --sweep "
    coarse_sweep = tdlab(line + "alpha=0:1:3")
    assert re.search(r"(?s)learning nothing, which scores 0.548.*Best: n-step n=256 at α=0.5", coarse_sweep)
    assert "may lie beyond" in tdlab(line + "alpha=0,.001,.002")
    assert "Best:" not in tdlab(line + "gamma=.5,1")


@pytest.mark.parametrize("command", ["run", "compare --runs 1"])
@pytest.mark.parametrize("format_option", ["", "--json", "--csv"])
def test_mc_says_once_how_many_cut_episodes_it_dropped(capsys, command, format_option):
    setup = "frozenlake -m mc -m td0 --policy optimal --max-steps 100 --episodes 300"
    with pytest.raises(SystemExit):
        main(f"{command} {setup} {format_option}".split())
    stdout, stderr = capsys.readouterr()

    lab = Lab("frozenlake", "td0", policy="optimal", max_steps=100)
    cut_episodes = 0
    for _ in range(300):
        last_move = lab.run(episodes=1).learners[0].report.move
        if last_move.ending == CUT:
            cut_episodes += 1
    assert cut_episodes > 10

    messages = stderr if format_option else stdout  # JSON and CSV have standard output to themselves.
    assert f"MC drops cut episodes ({cut_episodes} of 300), so it is biased" in messages
    assert (stdout + stderr).count("drops cut") == 1
