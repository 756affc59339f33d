import csv
import re
import shlex
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from pytest import approx

from tdlab.envs.catalogue import WORLDS
from tdlab.lessons.blinding import secret_path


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


def test_a_class_gets_a_sheet_and_a_key_each_just_as_one_seed_gives_them(tdlab):
    tdlab("worksheet walk --seed 8-10 --out class")
    assert sorted(p.name for p in Path("class/sheets").iterdir()) == [f"sheet-{n:02}.md" for n in (8, 9, 10)]
    assert Path("class/sheets/sheet-09.md").read_text() == tdlab("worksheet walk --seed 9")
    assert Path("class/keys/key-09.md").read_text() == tdlab("worksheet walk --seed 9 --key")


def test_a_sheet_that_was_edited_is_never_overwritten(tdlab):
    tdlab("worksheet walk --seed 1-2 --out class")
    Path("class/keys/key-2.md").write_text("my notes")
    assert "nothing was written" in tdlab("worksheet walk --seed 1-3 --out class", 2)
    assert Path("class/keys/key-2.md").read_text() == "my notes"
    assert not Path("class/sheets/sheet-3.md").exists()


def test_the_answers_as_data_are_those_of_the_key(tdlab):
    answers = tdlab("worksheet walk -m td0 --seed 4,5 --json")["answers"]
    last = {one["entry"]: one["value"] for one in answers if one["seed"] == 5}
    assert last == approx(last_row(tdlab("worksheet walk -m td0 --seed 5 --key")), abs=6e-4)
    rows = list(csv.DictReader(tdlab("worksheet walk -m td0 --seed 4,5 --csv").splitlines()))
    assert rows == [{key: str(value) for key, value in one.items()} for one in answers]


def test_a_blind_sheet_has_a_code_and_neither_seed_nor_command(tdlab):
    code = tdlab("worksheet walk --seed 7777 --blind --out class --json")["answers"][0]["sheet"]
    sheet, key = (Path(f"class/{kind}s/{kind}-{code}.md").read_text() for kind in ("sheet", "key"))
    assert sheet.startswith(f"# Worksheet {code}:")
    assert "7777" not in sheet
    assert "tdlab" not in sheet
    assert "seed 7777" in key
    assert "tdlab open" in key


def episode_seed(key):
    return int(re.search(r"--seed (\d+)", key)[1])


def test_only_the_teachers_secret_gives_a_blind_key(tdlab, monkeypatch):
    line = "worksheet walk --seed 7 --blind --key"
    key, teachers = tdlab(line), secret_path()
    assert teachers.stat().st_mode & 0o777 == 0o600
    assert teachers.read_text().strip() not in key
    assert tdlab(line) == key
    assert episode_seed(tdlab("worksheet walk --seed 7 --key")) != episode_seed(key)

    monkeypatch.setenv("XDG_DATA_HOME", str(Path("elsewhere").absolute()))
    assert episode_seed(tdlab(line)) != episode_seed(key)
    shutil.copy(teachers, secret_path())
    assert tdlab(line) == key


def test_one_blind_key_does_not_lead_to_another(tdlab):
    secret_path().write_text("ab" * 32)
    lines = ("walk --seed 1", "walk --seed 2", "walk --seed 3", "corridor --seed 1", "walk -m td0 --seed 1")
    seeds = sorted(episode_seed(tdlab(f"worksheet {line} --blind --key")) for line in lines)
    assert min(later - earlier for earlier, later in pairwise(seeds)) > 10_000


def test_a_damaged_secret_is_not_used(tdlab):
    secret_path().write_text("")
    assert "damaged" in tdlab("worksheet walk --blind", 2)


@pytest.mark.parametrize(
    ("seeds", "cause"), [("1-30", "--out"), ("9-1", "backward"), ("1-999999999", "limit"), ("a-b", "seed")]
)
def test_seeds_that_cannot_be_used(tdlab, seeds, cause):
    assert cause in tdlab(f"worksheet walk --seed {seeds}", 2)


def test_a_sheet_says_which_visits_count(tdlab):
    assert "only the first visit" in tdlab("worksheet walk -m mc")
    assert "Every-visit" in tdlab("worksheet walk -m mc:visit=every")
