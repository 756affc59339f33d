"""No command or action of the app writes over an input, a class's record or another output."""

import subprocess
import sys
from pathlib import Path

import pytest
from solutions import RIGHT
from student import Student

from tdlab import Lab
from tdlab.classroom.record import record_path
from tdlab.errors import InputError
from tdlab.files import data_folder, replacing


@pytest.fixture(autouse=True)
def protected_files():
    """Create one of each kind of file that must not be overwritten."""
    Path("m.py").write_text(RIGHT["td0"][0])
    Path("helper.py").write_text("SCALE = 1")
    Path("map.txt").write_text("S..G\n")
    Path("world.toml").write_text('map = "S..G"\n')
    record_path("record.csv")
    (data_folder() / "host_key").write_text("private")


@pytest.mark.parametrize("name", ["m.py", "helper.py", "map.txt", "record.csv", "data/tdlab/host_key"])
@pytest.mark.parametrize("spelling", ["plain", "roundabout", "symbolic link"])
def test_a_log_replaces_no_input_or_record(tdlab, name, spelling):
    before = Path(name).read_bytes()
    Path("link.csv").symlink_to(name)
    spellings = {"plain": name, "roundabout": f"data/../{name}", "symbolic link": "link.csv"}
    log = spellings[spelling]
    assert "would write over" in tdlab(f"run map.txt -m m.py --steps 5 --log {log}", status=2)
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["map.txt", "record.csv"])
@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
@pytest.mark.parametrize(
    "command",
    ["run map.txt --steps 5 --plot", "compare map.txt --runs 2 --episodes 2 --plot", "picture map.txt --out"],
)
def test_a_picture_replaces_no_input_or_record(tdlab, name, link, command):
    before = Path(name).read_bytes()
    link(Path("link.svg"), name)
    assert "would write over" in tdlab(f"{command} link.svg", status=2)
    assert Path("link.svg").read_bytes() == before


def test_two_outputs_cannot_share_a_file(tdlab):
    Path("link.csv").symlink_to("out.svg")
    for log in ("out.svg", "link.csv"):
        assert "another output" in tdlab(f"run walk --steps 5 --log {log} --plot out.svg", status=2)
    assert not Path("out.svg").exists()


@pytest.mark.parametrize("line", ["run walk --steps 5 --csv --log", "host --self-paced --port 0 --record"])
def test_an_output_cannot_be_where_printing_is_redirected(line):
    with open("out.csv", "w") as out:
        command = [sys.executable, "-m", "tdlab", *line.split(), "out.csv"]
        process = subprocess.run(
            command, stdout=out, stderr=subprocess.PIPE, text=True, timeout=30, check=False
        )
    assert process.returncode == 2
    assert "what this command prints" in process.stderr


def test_an_earlier_commands_output_or_input_is_replaced(tdlab):
    tdlab("run walk --steps 50 --log log.csv")
    tdlab("run walk --from log.csv")
    tdlab("run walk -m td0 --steps 5 --log log.csv")
    assert len(Path("log.csv").read_text().splitlines()) == 1 + 5


def test_a_record_is_still_protected_after_a_spreadsheet_has_saved_it():
    Path("record.csv").write_text(Path("record.csv").read_text().replace(",", ";"))
    with pytest.raises(InputError, match="class's record"):
        Lab().save("record.csv")


# Each of these opens one of the app's dialogs that ask for a file to write.
SAVE_DIALOGS = {
    "save": lambda student: student.press("ctrl+s"),
    "estimates": lambda student: student.press("ctrl+e").choose("estimates"),
    "updates": lambda student: student.press("ctrl+e").choose("updates"),
    "picture": lambda student: student.press("ctrl+g"),
    "editor": lambda student: student.press("E ctrl+s"),
}


@pytest.mark.parametrize("action", SAVE_DIALOGS)
@pytest.mark.parametrize("name", ["m.py", "map.txt", "record.csv"])
def test_the_app_does_not_offer_to_replace_an_input_or_record(action, name):
    Path("link.svg").symlink_to(name)
    open_dialog = SAVE_DIALOGS[action]
    student = open_dialog(Student("map.txt", ["m.py"], steps=3))
    with pytest.raises(InputError, match="would write over"):
        student.fill({"file": "link.svg"})


def test_a_lab_or_a_world_is_saved_back_to_its_own_file_only():
    Lab("world.toml").save("lab.toml")
    student = Student("lab.toml", steps=3)
    for action, name in (("save", "world.toml"), ("editor", "lab.toml")):
        with pytest.raises(InputError, match="an input"):
            SAVE_DIALOGS[action](student).fill({"file": name})
    student.press("ctrl+s").fill({"file": "world.toml"}).choose("yes")
    assert "gamma" in Path("world.toml").read_text()
    Student("lab.toml", steps=3).press("ctrl+s").fill({"file": "lab.toml"}).choose("yes")
    assert "step = 3" in Path("lab.toml").read_text()


def test_the_app_does_not_save_to_an_export_that_is_under_way():
    with replacing(Path("out.csv")), pytest.raises(InputError, match="another output"):
        Student().press("ctrl+s").fill({"file": "out.csv"})
