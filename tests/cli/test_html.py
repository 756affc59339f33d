"""Lessons' handouts and worksheets as self-contained HTML."""

import re
from pathlib import Path

import pytest
from bs4 import BeautifulSoup

from tdlab.cli.blocks import AnswerTable

LESSON = """
title = "<b>One</b> & all"

[[pages]]
view = "text"
text = "<script>alert(1)</script>\\n\\nThe reward is R_{t+1}."
notes = "PRIVATE"

[[pages]]
lab = { world = "walk", methods = ["td0"] }
do = ["drive left left"]
text = "V(A) is {V(1, 'A')}. What will it be?"
ask = "V(1, 'A')"
notes = "PRIVATE"

[[pages]]
do = ["drive left"]
text = "It is now {V(1, 'A')}. Which others moved?"
choices = ["<i>all</i>", "none"]
ask = 2

[[pages]]
text = "The same step, with no sums."
hide = ["sums"]

[[pages]]
text = "The same step, dimmed."
spotlight = ["world"]

[[pages]]
text = "Many runs."
compare = { runs = 4, episodes = 2 }
"""


def parse(text):
    """Parse a document, and check that it runs nothing and fetches nothing."""
    document = BeautifulSoup(text, "html.parser")
    assert not document.select("script, link, [src], [href]")
    assert not re.search(r"url\(|@import", document.style.string)
    return document


def texts(element, selector):
    return [match.text.replace("\N{NO-BREAK SPACE}", " ") for match in element.select(selector)]


@pytest.fixture
def handout(tdlab):
    Path("lesson.toml").write_text(LESSON)
    tdlab("lesson lesson.toml --out handout.html")
    return parse(Path("handout.html").read_text("utf-8"))


def test_a_handout_has_each_pages_text_as_text_and_no_notes(handout):
    assert texts(handout, "title, h1") == ["<b>One</b> & all"] * 2
    first, second, third, *_ = handout.select(".page")
    assert texts(first, "p") == ["<script>alert(1)</script>", "The reward is Rₜ₊₁."]
    assert texts(second, "p")[0] == "V(A) is .5. What will it be?"
    assert texts(third, "li") == ["<i>all</i>", "none"]
    assert "PRIVATE" not in str(handout)


def test_a_handouts_pictures_show_the_lab_alone_as_each_page_asks(handout):
    text_only, *pictures = [page.select_one("[role=img]") for page in handout.select(".page")]
    _, plain, without_sums, dimmed, chart = pictures
    assert text_only is None
    assert plain["aria-label"] == "The simulator at step 3. World: walk. Methods: TD(0) α=.1."
    assert plain.rect["fill"] == "#ffffff"
    assert not re.search("Which others|help", plain.text)
    assert "new V(A)" in plain.text
    assert "new V(A)" not in without_sums.text
    assert "new V(A)" in dimmed.text
    assert str(dimmed) != str(plain)
    assert "4 runs" in chart.text


def test_an_answer_is_folded_above_the_page_that_states_it_and_is_listed_for_print(handout):
    assert texts(handout, ".question + details:not([open]) p") == [".45", "Choice 2, none"]
    assert texts(handout, "details:not([open]) + .page h2") == ["Page 3: a question", "Page 4"]
    assert texts(handout, ".answers.print-only li") == ["Page 2: .45", "Page 3: Choice 2, none"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out old.html", "Name the lesson"),
        ("td --out td.pdf", "must end in .html"),
        ("td --out missing/td.html", "no such folder"),
        ("old.html --out old.html", "write over an input"),
        ("false.toml --out old.html", "Page 1 claims"),
    ],
)
def test_a_handout_that_cannot_be_made_replaces_nothing(tdlab, arguments, message):
    lesson = 'title = "T"\n[[pages]]\nlab = { world = "walk" }\ntext = "x"\nclaims = ["1 > 2"]\n'
    Path("false.toml").write_text(lesson)
    Path("old.html").write_text(lesson)
    assert message in tdlab(f"lesson {arguments}", status=2)
    assert Path("old.html").read_text() == lesson


def test_an_html_worksheet_has_a_name_line_and_empty_cells_that_its_key_fills(tdlab):
    command = "worksheet gridworld --seed 7"
    sheet = parse(tdlab(f"{command} --html"))
    key = parse(tdlab(f"{command} --html --key"))
    answers = [answer["value"] for answer in tdlab(f"{command} --json")["answers"]]
    assert texts(sheet, ".name-line") == ["Name:"]
    assert not key.select(".name-line")
    assert texts(sheet, "li") == re.findall(r"^- (.*)", tdlab(command), re.MULTILINE)
    assert texts(sheet, ".answer-table td + td") == [""] * len(answers)
    assert list(map(float, texts(key, ".answer-table td + td"))) == pytest.approx(answers, abs=1e-4)


def test_html_worksheets_for_a_class_go_in_one_document_or_in_a_folder(tdlab):
    document = parse(tdlab("worksheet walk --seed 1-2 --html"))
    assert texts(document, ".sheet h1") == ["Worksheet 1: walk", "Worksheet 2: walk"]
    tdlab("worksheet walk --seed 1-2 --html --out week")
    assert parse(Path("week/sheets/sheet-2.html").read_text("utf-8")).article == document.select(".sheet")[1]
    assert parse(Path("week/keys/key-2.html").read_text("utf-8")).h1.text == "Answer key 2: walk"
    assert "Choose one of" in tdlab("worksheet walk --html --csv", status=2)


def test_a_states_name_stays_text_in_an_html_worksheet(tdlab):
    Path("log.csv").write_text("state,reward,next_state,done\n<script>&x,1,end,1\n")
    for option in ("", "--key"):
        assert "V(<script>&x)" in texts(parse(tdlab(f"worksheet log.csv --html {option}")), "th")


def test_a_wide_table_is_divided_so_that_its_cells_have_room():
    table = AnswerTable(["episode", *"ABCDEFGHIJKL"], [["1", *"abcdefghijkl"]])
    tables = BeautifulSoup(table.html(), "html.parser").select("table")
    assert [texts(part, "td") for part in tables] == [list("1abcdef"), list("1ghijkl")]
