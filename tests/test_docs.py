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
README = ROOT / "README.md"
PAGES = [README, ROOT / "screenshots/README.md", *sorted(ROOT.glob("docs/*.md"))]
RELATIVE_LINK = re.compile(r"\]\((?!https:)([^)#]+)")
CODE_BLOCK = re.compile(r"```(\w+)(?: title=(\S+))?\n(.*?)```", re.DOTALL)
INLINE_CODE = re.compile("`(.*?)`")


def exit_code_of(arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(arguments)
    return exit_info.value.code


def check_command(line, capsys):
    """Assert that a command from the docs succeeds, or fails only for want of a terminal."""
    arguments = shlex.split(line)[1:]
    if arguments[:1] == ["host"]:
        arguments += ["--port", "0"]
    # A command that opens the screen checks everything else before it looks for a terminal.
    assert exit_code_of(arguments) == 0 or "needs a terminal" in capsys.readouterr().err, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_pages_tables_links_and_examples_work(page, capsys):
    text = page.read_text("utf-8")
    assert text == refreshed(text), "run tools/make_docs.py"
    for link in RELATIVE_LINK.findall(text):
        assert (page.parent / link).exists(), link

    for language, file_name, code in CODE_BLOCK.findall(text):
        if file_name:  # A block with a title is a file that later examples use.
            Path(file_name).write_text(code, "utf-8")
        elif language == "python":
            exec(code, {})
        if language == "console":
            for line in code.splitlines():
                check_command(line, capsys)


def test_the_readme_gives_the_right_numbers_of_methods_and_worlds():
    assert f"{len(METHODS)} methods and {len(WORLDS)} worlds" in README.read_text("utf-8")


def test_the_examples_open():
    examples = ROOT / "examples"
    assert Lab(examples / "student.toml").true_values[:6].round(1).tolist() == [-5.0, 0.9, 4.1, -7.6, 1.9, 10]
    assert Lab(examples / "homework.txt").run(episodes=2).steps == 7
    assert Lab(examples / "lake.txt").world.nonterminal.sum() == 10


def course_rows():
    """Yield the command, lessons and figures cells of each row in the tables of docs/course.md."""
    for line in (ROOT / "docs/course.md").read_text("utf-8").splitlines():
        cells = line.split("|")[3:6]
        if cells and "`" in cells[0]:
            yield cells


def test_the_courses_commands_run_and_it_names_exactly_the_built_in_lessons_and_figures():
    lessons = set()
    figures = set()
    for command, lessons_cell, figures_cell in course_rows():
        arguments = shlex.split(command.strip(" `"))[1:]
        if arguments[0] == "open":  # This needs a terminal, and `run` takes the same options.
            arguments = ["run", *arguments[1:], "--steps", "1"]
        assert exit_code_of(arguments) == 0, command
        lessons.update(INLINE_CODE.findall(lessons_cell))
        figures.update(find_figure(name).title for name in INLINE_CODE.findall(figures_cell))
    assert lessons == set(BUILT_IN)
    assert figures == {figure.title for figure in FIGURES.values()}


def test_the_readme_shows_what_check_really_prints(capsys, monkeypatch):
    shown = re.search(r"\$ tdlab check (\S+)\n(.*?)```", README.read_text("utf-8"), re.DOTALL)
    monkeypatch.chdir(ROOT)
    assert exit_code_of(["check", shown[1]]) == 1
    assert capsys.readouterr().out.startswith(shown[2])
