"""The `worksheet` command: its sheets and keys, a class's folder of them, and blind sheets."""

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

# These worlds need something that a worksheet cannot give.
UNSUPPORTED_WORLDS = {"oneloop": "ratios", "doubling": "ratios", "baird": "ratios", "walk1000": "features"}


def final_estimates(key):
    """Return the last row of the table in an answer key, as a value for each entry's name."""
    table_lines = [line for line in key.splitlines() if line.startswith("|")]
    # The slice leaves out the episode's number, and the empty text outside the table's borders.
    names = table_lines[0].split("|")[2:-1]
    values = table_lines[-1].split("|")[2:-1]
    return {name.strip(): float(value) for name, value in zip(names, values, strict=True)}


def state_in_json(entry, world):
    """Return the name that the JSON of `tdlab run` has for the state of an entry such as V(s3) or Q(A,up)."""
    if world == "blackjack":
        return entry[1:]  # Its states are tuples, and their names include the brackets.
    return re.match(r".\((?:s(?=\d))?(\w+)", entry)[1]


def episode_seed(key):
    """Return the seed in the command at the end of an answer key."""
    return int(re.search(r"--seed (\d+)", key)[1])


@pytest.mark.parametrize(("world", "cause"), UNSUPPORTED_WORLDS.items())
def test_a_worksheet_says_what_it_cannot_give(tdlab, world, cause):
    assert cause in tdlab(f"worksheet {world}", status=2)


@pytest.mark.parametrize("world", [world for world in WORLDS if world not in UNSUPPORTED_WORLDS])
def test_a_worksheet_is_short_and_its_command_gives_its_key(tdlab, world):
    sheet = tdlab(f"worksheet {world} --seed 3")
    key = tdlab(f"worksheet {world} --seed 3 --key")
    assert 4 <= sheet.count("- t=") <= 20
    empty_first_row = r"\| 1 \|( +\|)+\n"
    assert re.search(empty_first_row, sheet)

    arguments = shlex.split(sheet.split("tdlab open ")[1])
    method_sections = key.split("\n## ")[1:]
    episode_count = method_sections[0].count("**Episode")
    result = tdlab(["run", *arguments, "--episodes", str(episode_count), "--json"])
    for section, learner in zip(method_sections, result["learners"], strict=True):
        for entry, value in final_estimates(section).items():
            state = state_in_json(entry, world)
            estimates = learner["q"][state].values() if "q" in learner else [learner["values"][state]]
            assert any(value == approx(estimate, abs=6e-3) for estimate in estimates)


def test_the_key_is_what_the_sheet_gives_by_hand(tdlab):
    alpha = 0.5
    gamma = 0.9
    line = f"worksheet walk --seed 5 -m td0 --alpha {alpha} --gamma {gamma} --init 1"
    values = {f"V({state})": 1.0 for state in "ABCDE"}
    for episode in tdlab(line).split("**Episode")[1:]:
        moves = re.findall(r"t=\d+: (\w), \w+, reward (\S+?)(?:;|\n)", episode)
        entries = [f"V({state})" for state, _ in moves]
        for t, (_, reward) in enumerate(moves):
            is_last = t == len(moves) - 1
            next_value = 0.0 if is_last else values[entries[t + 1]]
            values[entries[t]] += alpha * (float(reward) + gamma * next_value - values[entries[t]])

    answers = final_estimates(tdlab(line + " --key"))
    assert answers == approx({entry: values[entry] for entry in answers}, abs=1e-4)


def test_each_seed_gives_a_different_exercise(tdlab):
    exercises = set()
    for seed in range(12):
        sheet = tdlab(f"worksheet corridor --seed {seed}")
        # The heading and the closing command name the seed, so they would always differ.
        _, body = sheet.split("\n", 1)
        exercises.add(body.split("To step")[0])
    assert len(exercises) == 12


def test_a_method_that_cannot_be_worked_by_hand_is_refused(tdlab):
    assert "by hand" in tdlab("worksheet walk -m dp", status=2)


def test_a_class_gets_a_sheet_and_a_key_each_just_as_one_seed_gives_them(tdlab):
    tdlab("worksheet walk --seed 8-10 --out class")
    file_names = sorted(path.name for path in Path("class/sheets").iterdir())
    assert file_names == ["sheet-08.md", "sheet-09.md", "sheet-10.md"]
    assert Path("class/sheets/sheet-09.md").read_text() == tdlab("worksheet walk --seed 9")
    assert Path("class/keys/key-09.md").read_text() == tdlab("worksheet walk --seed 9 --key")


def test_a_sheet_that_was_edited_is_never_overwritten(tdlab):
    tdlab("worksheet walk --seed 1-2 --out class")
    Path("class/keys/key-2.md").write_text("my notes")
    assert "nothing was written" in tdlab("worksheet walk --seed 1-3 --out class", status=2)
    assert Path("class/keys/key-2.md").read_text() == "my notes"
    assert not Path("class/sheets/sheet-3.md").exists()


def test_the_answers_as_data_are_those_of_the_key(tdlab):
    answers = tdlab("worksheet walk -m td0 --seed 4,5 --json")["answers"]
    # A later episode's answer replaces an earlier one's.
    final_answers = {answer["entry"]: answer["value"] for answer in answers if answer["seed"] == 5}
    key = tdlab("worksheet walk -m td0 --seed 5 --key")
    assert final_answers == approx(final_estimates(key), abs=6e-4)

    rows = list(csv.DictReader(tdlab("worksheet walk -m td0 --seed 4,5 --csv").splitlines()))
    assert rows == [{column: str(value) for column, value in answer.items()} for answer in answers]


def test_a_blind_sheet_has_a_code_and_neither_seed_nor_command(tdlab):
    code = tdlab("worksheet walk --seed 7777 --blind --out class --json")["answers"][0]["sheet"]
    sheet = Path(f"class/sheets/sheet-{code}.md").read_text()
    key = Path(f"class/keys/key-{code}.md").read_text()
    assert sheet.startswith(f"# Worksheet {code}:")
    assert "7777" not in sheet
    assert "tdlab" not in sheet
    assert "seed 7777" in key
    assert "tdlab open" in key


def test_only_the_teachers_secret_gives_a_blind_key(tdlab, monkeypatch):
    line = "worksheet walk --seed 7 --blind --key"
    key = tdlab(line)
    teachers_secret = secret_path()
    assert teachers_secret.stat().st_mode & 0o777 == 0o600
    assert teachers_secret.read_text().strip() not in key
    assert tdlab(line) == key
    assert episode_seed(tdlab("worksheet walk --seed 7 --key")) != episode_seed(key)

    monkeypatch.setenv("XDG_DATA_HOME", str(Path("elsewhere").absolute()))
    assert episode_seed(tdlab(line)) != episode_seed(key)
    shutil.copy(teachers_secret, secret_path())
    assert tdlab(line) == key


def test_the_seed_in_one_blind_key_is_far_from_the_seed_in_any_other(tdlab):
    secret_path().write_text("ab" * 32)
    lines = ("walk --seed 1", "walk --seed 2", "walk --seed 3", "corridor --seed 1", "walk -m td0 --seed 1")
    seeds = sorted(episode_seed(tdlab(f"worksheet {line} --blind --key")) for line in lines)
    assert min(later - earlier for earlier, later in pairwise(seeds)) > 10_000


def test_a_damaged_secret_is_not_used(tdlab):
    secret_path().write_text("")
    assert "damaged" in tdlab("worksheet walk --blind", status=2)


@pytest.mark.parametrize(
    ("seeds", "cause"), [("1-30", "--out"), ("9-1", "backward"), ("1-999999999", "limit"), ("a-b", "seed")]
)
def test_unusable_seeds_are_refused_with_the_cause(tdlab, seeds, cause):
    assert cause in tdlab(f"worksheet walk --seed {seeds}", status=2)


def test_a_sheet_says_which_visits_count(tdlab):
    assert "only the first visit" in tdlab("worksheet walk -m mc")
    assert "Every-visit" in tdlab("worksheet walk -m mc:visit=every")
