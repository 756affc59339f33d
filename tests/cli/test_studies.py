import csv
import re
from pathlib import Path

import pytest
from pytest import approx

from tdlab import Lab
from tdlab.cli.main import main
from tdlab.envs.world import CUT


def test_json_has_an_entry_for_each_method_and_value(tdlab):
    learners = tdlab("compare walk -m td0 -m mc --runs 5 --episodes 7 --sweep alpha=0:1:3 --json")["learners"]
    assert [(x["method"], x["parameters"]["alpha"]) for x in learners[2:4]] == [("td0", 1), ("mc", 0)]
    assert all(len(x["rms"]) == len(x["returns"]) == 7 for x in learners)
    assert learners[1]["mse"] == approx(learners[1]["bias"] ** 2 + learners[1]["variance"])


def test_csv_is_tidy_and_agrees_with_json(tdlab):
    line = "compare walk -m td0 -m nstep --runs 5 --episodes 3"
    rows = list(csv.DictReader(tdlab(line + " --csv").splitlines()))
    last = tdlab(line + " --json")["learners"][1]
    assert [(row["method"], row["episode"], row["n"]) for row in rows[2:4]] == [
        ("td0", "3", ""),
        ("nstep", "1", "4"),
    ]
    assert [float(rows[-1][key]) for key in ("rms", "mse")] == approx([last["rms"][-1], last["mse"]])


def test_the_terminal_gets_charts_with_bias_beside_variance(tdlab):
    text = tdlab("compare walk --runs 20 --episodes 10 --sweep lambda=0:1:3 --ascii")
    assert text.isascii()
    assert all(words in text for words in ("Best: ", "ratio 1 / 2", "true .500"))
    assert re.search("bias +variance", text)
    assert "figure-12.8" in tdlab("figure")


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")])
def test_plots_are_saved(tdlab, suffix, start):
    tdlab(f"compare walk -m td0 --runs 3 --episodes 5 --sweep alpha=.1,.2 --log-scale --plot out.{suffix}")
    assert Path(f"out.{suffix}").read_bytes().startswith(start)


def test_a_plot_that_cannot_be_made_is_refused_before_the_work(tdlab):
    assert "no such folder" in tdlab("run --steps 1e11 --plot no/out.png", status=2)
    assert ".png, .svg or .pdf" in tdlab("figure 7.2 --plot out.gif", status=2)


def test_a_sweep_does_not_pass_off_a_poor_setting_as_best(tdlab):
    line = "compare walk19 -m nstep:n=256 --episodes 10 --sweep "
    assert re.search(
        r"(?s)learning nothing, which scores 0.548.*Best: n-step n=256 at α=0.5", tdlab(line + "alpha=0:1:3")
    )
    assert "may lie beyond" in tdlab(line + "alpha=0,.001,.002")
    assert "Best:" not in tdlab(line + "gamma=.5,1")


@pytest.mark.parametrize("command", ["run", "compare --runs 1"])
@pytest.mark.parametrize("form", ["", "--json", "--csv"])
def test_mc_says_how_many_episodes_it_dropped(capsys, command, form):
    setup = "frozenlake -m mc -m td0 --policy optimal --max-steps 100 --episodes 300"
    with pytest.raises(SystemExit):
        main(f"{command} {setup} {form}".split())
    out, error = capsys.readouterr()
    lab, cut = Lab("frozenlake", "td0", policy="optimal", max_steps=100), 0
    for _ in range(300):
        cut += lab.run(episodes=1).learners[0].report.move.ending == CUT
    assert cut > 10
    assert f"MC drops cut episodes ({cut} of 300), so it is biased" in (error if form else out)
    assert (out + error).count("drops cut") == 1
