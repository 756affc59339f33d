"""The docs' examples run, their tables are current, and their links lead somewhere."""

import re
import shlex
from pathlib import Path

import pytest
from make_docs import refreshed

from tdlab import Lab
from tdlab.cli.main import main
from tdlab.envs.catalogue import WORLDS
from tdlab.experiments.figures import FIGURES, find_figure
from tdlab.lessons.script import BUILT_IN
from tdlab.methods import METHODS

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "screenshots/README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page(page, capsys):
    text = page.read_text("utf-8")
    assert text == refreshed(text), "run tools/make_docs.py"
    for link in re.findall(r"\]\((?!https:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for language, name, body in re.findall(r"(?s)```(\w+)(?: title=(\S+))?\n(.*?)```", text):
        if name:
            Path(name).write_text(body, "utf-8")
        elif language == "python":
            exec(body, {})
        for line in body.splitlines() if language == "console" else ():
            words = shlex.split(line)[1:]
            with pytest.raises(SystemExit) as ended:
                main([*words, *["--port", "0"] * (words[:1] == ["host"])])
            # A command that opens the screen checks all else first.
            assert ended.value.code == 0 or "needs a terminal" in capsys.readouterr().err, line


def test_the_readme_counts_right():
    assert f"{len(METHODS)} methods and {len(WORLDS)} worlds" in PAGES[0].read_text("utf-8")


def test_the_examples_open():
    examples = ROOT / "examples"
    assert Lab(examples / "student.toml").true_values[:6].round(1).tolist() == [-5.0, 0.9, 4.1, -7.6, 1.9, 10]
    assert Lab(examples / "homework.txt").run(episodes=2).steps == 7
    assert Lab(examples / "lake.txt").world.nonterminal.sum() == 10


def test_the_course_names_only_what_exists():
    rows = [line.split("|")[3:6] for line in (ROOT / "docs/course.md").read_text("utf-8").splitlines()]
    lessons, figures = set(), set()
    for command, *names in (row for row in rows if row and "`" in row[0]):
        words = shlex.split(command.strip(" `"))[1:]
        with pytest.raises(SystemExit) as ended:
            main(["run", *words[1:], "--steps", "1"] if words[0] == "open" else words)
        assert ended.value.code == 0, command
        lessons.update(re.findall("`(.*?)`", names[0]))
        figures.update(find_figure(name).title for name in re.findall("`(.*?)`", names[1]))
    assert (lessons, figures) == (set(BUILT_IN), {figure.title for figure in FIGURES.values()})
