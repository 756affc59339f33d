import re
import shlex

import pytest
from pytest import approx

from tdlab.envs.catalogue import WORLDS


def last_row(section):
    head, *_, last = (
        [cell.strip() for cell in line.split("|")[2:-1]] for line in section.splitlines() if line[:1] == "|"
    )
    return dict(zip(head, map(float, last), strict=True))


REFUSED = {"oneloop": "ratios", "doubling": "ratios", "baird": "ratios", "walk1000": "features"}


@pytest.mark.parametrize(("world", "why"), REFUSED.items())
def test_a_worksheet_says_what_it_cannot_give(tdlab, world, why):
    assert why in tdlab(f"worksheet {world}", 2)


@pytest.mark.parametrize("world", [world for world in WORLDS if world not in REFUSED])
def test_a_worksheet_is_short_and_its_command_gives_its_key(tdlab, world):
    sheet, key = tdlab(f"worksheet {world} --seed 3"), tdlab(f"worksheet {world} --seed 3 --key")
    assert 4 <= sheet.count("- t=") <= 20
    assert re.search(r"\| 1 \|( +\|)+\n", sheet)
    command = shlex.split(sheet.split("tdlab open ")[1])
    sections = key.split("\n## ")[1:]
    learners = tdlab(["run", *command, "--episodes", str(sections[0].count("**Episode")), "--json"])[
        "learners"
    ]
    for section, learner in zip(sections, learners, strict=True):
        for name, value in last_row(section).items():
            state = re.match(r".\((?:s(?=\d))?(\w+)", name)[1]
            state = name[1:] if world == "blackjack" else state
            known = learner["q"][state].values() if "q" in learner else [learner["values"][state]]
            assert any(value == approx(other, abs=6e-3) for other in known)


def test_the_key_is_what_the_sheet_gives_by_hand(tdlab):
    line = "worksheet walk --seed 5 -m td0 --alpha 0.5 --gamma 0.9 --init 1"
    values = dict.fromkeys("ABCDE", 1.0)
    for episode in tdlab(line).split("**Episode")[1:]:
        moves = re.findall(r"t=\d+: (\w), \w+, reward (\S+?)(?:;|\n)", episode)
        for (state, reward), (onward, _) in zip(moves, [*moves[1:], (None, 0)], strict=True):
            values[state] += 0.5 * (float(reward) + 0.9 * values.get(onward, 0) - values[state])
    answers = last_row(tdlab(line + " --key"))
    assert answers == approx({name: values[name[2]] for name in answers}, abs=1e-4)


def test_each_seed_gives_another(tdlab):
    sheets = {
        tdlab(f"worksheet corridor --seed {seed}").split("\n", 1)[1].split("To step")[0] for seed in range(12)
    }
    assert len(sheets) == 12
    assert "by hand" in tdlab("worksheet walk -m dp", status=2)
