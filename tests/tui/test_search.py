"""The search, and the matching that it shares with every picker."""

from functools import cache

import pytest
from student import Student

from tdlab.tui import catalogue, keywords
from tdlab.tui.asking import Choice
from tdlab.tui.matching import matching_choices


@cache
def search_choices():
    return Student().press("/").asked[1]


def described(choice):
    return f"{choice.kind} {choice.key or choice.name}"


def type_and_enter(student, typed):
    best = matching_choices(typed, student.asked[1])[0]
    return student.choose(best.value)


def search(student, typed):
    return type_and_enter(student.press("/"), typed)


@pytest.mark.parametrize(
    ("typed", "first_results"),
    [
        ("frozen", ["world frozenlake", "world frozenlake8x8", "figure frozenlake"]),
        ("frozen lake", ["world frozenlake"]),
        ("frozenlake experiment", ["figure frozenlake"]),
        ("Experiment, Lake Frozen", ["figure frozenlake"]),
        ("variance", ["lesson bias-variance", "command T"]),
        ("why", ["command i"]),
        ("why does this state have its value", ["command i"]),
        ("n-step", ["method nstep", "lesson n-step"]),
        ("n step", ["method nstep"]),
        ("switch a panel to n-step", ["method nstep"]),
        ("q learning", ["method q-learning"]),
        ("qlearning", ["method q-learning"]),
        ("monte carlo", ["lesson monte-carlo", "method mc"]),
        ("lambda", ["command l", "command L", "method lambda-return"]),
        ("td(λ)", ["method tdlambda"]),
        ("learning rate", ["command a", "command A"]),
        ("discount", ["command g", "command G"]),
        ("undo", ["command ctrl+z"]),
        ("exit", ["command q"]),
        ("screenshot", ["command ctrl+g"]),
        ("corridor", ["world corridor", "figure corridor"]),
        ("open the corridor", ["world corridor"]),
        ("figure 6.2", ["figure figure-6.2"]),
        ("many runs", ["command c"]),
        ("?", ["command ?"]),
    ],
)
def test_everyday_words_find_the_right_thing_first(typed, first_results):
    results = [described(choice) for choice in matching_choices(typed, search_choices())]
    assert results[: len(first_results)] == first_results


def test_the_starting_list_is_short_and_has_the_main_commands():
    results = [described(choice) for choice in matching_choices("", search_choices())]
    assert results == [*(f"command {key}" for key in "wmsicBHp?q"), "lesson tour"]


def test_a_name_beats_a_title_which_beats_a_description():
    choices = [
        Choice("description", "third", "a red fox"),
        Choice("title", "a red fox"),
        Choice("name", "first", name="red-fox"),
        Choice("no match", "a red hen"),
    ]
    assert [choice.value for choice in matching_choices("fox red", choices)] == [
        "name",
        "title",
        "description",
    ]


@pytest.mark.parametrize(
    "list_choices",
    [catalogue.world_choices, catalogue.method_choices, catalogue.lesson_choices, catalogue.figure_choices],
)
def test_each_name_and_title_selects_its_own_row_in_a_picker(list_choices):
    choices = list_choices()
    for choice in choices:
        for typed in (choice.name, choice.label):
            assert matching_choices(typed, choices, accepts_free_text=True)[0] == choice


FILES = [Choice(name, name) for name in ("a-b.txt", "ab.txt", "maze.txt")]


@pytest.mark.parametrize(
    ("choices", "typed", "value"),
    [
        (catalogue.method_choices(), "n-step", "nstep"),
        (catalogue.method_choices(), "monte carlo", "mc"),
        (catalogue.method_choices(), "nstep:n=8", "nstep:n=8"),
        (catalogue.method_choices(), "mc:visit=every", "mc:visit=every"),
        (catalogue.method_choices(), "sarsa.py", "sarsa.py"),
        (catalogue.world_choices(), "FrozenLake-v1", "FrozenLake-v1"),
        (catalogue.world_choices(), "./maze", "./maze"),
        (FILES, "../maze.txt", "../maze.txt"),
        (FILES, "maze.t", "maze.txt"),
        (FILES, "ab.txt", "ab.txt"),
        (FILES, "a_b.txt", "a_b.txt"),
    ],
)
def test_a_picker_takes_specs_paths_and_ids_as_typed(choices, typed, value):
    assert matching_choices(typed, choices, accepts_free_text=True)[0].value == value


def test_keywords_belong_to_things_that_exist():
    for table, choices in (
        (keywords.WORLD_KEYWORDS, catalogue.world_choices()),
        (keywords.METHOD_KEYWORDS, catalogue.method_choices()),
        (keywords.LESSON_KEYWORDS, catalogue.lesson_choices()),
        (keywords.FIGURE_KEYWORDS, catalogue.figure_choices()),
    ):
        assert table.keys() <= {choice.name for choice in choices}


def test_a_world_opens_in_the_simulator_from_any_page():
    student = search(Student().press("i ?"), "corridor")
    assert (student.page, student.lab.world.name) == ("Simulator", "corridor")


def test_a_method_asks_for_a_panel_unless_one_has_the_focus():
    student = search(Student("walk", ["mc", "td0"]), "n-step")
    assert student.asked[0] == "Use n-step in which panel?"
    type_and_enter(student, "2")
    assert [learner.method.name for learner in student.lab.learners] == ["mc", "nstep"]

    search(student.press("1"), "td lambda")
    assert [learner.method.name for learner in student.lab.learners] == ["tdlambda", "nstep"]


def test_a_lesson_and_a_figure_open():
    student = search(Student(), "driving home figure")
    assert student.session.page.study.title == "Driving home: MC against TD(0)"
    search(student, "tour")
    assert (student.page, student.lesson.lesson.name) == ("Simulator", "tour")


def test_a_command_goes_back_only_as_far_as_a_page_where_it_works():
    student = search(Student().press("i ?"), "step")
    assert (student.page, student.lab.steps) == ("Inspector", 1)
    assert search(student, "zoom").page == "Simulator"


def test_a_slash_is_part_of_a_guess_only_after_its_first_character():
    student = Student("walk").press("h space /")
    student.choose(matching_choices("dark", student.asked[1])[0].value)
    student.press("1 / 2")
    assert student.session.modes.guess.typed == "1/2"


def test_an_untrusted_session_finds_no_command_that_uses_files():
    student = Student()
    student.session.distrust()
    offered_keys = {choice.key for choice in student.press("ctrl+p").asked[1]}
    assert "w" in offered_keys
    assert not offered_keys & {"ctrl+s", "ctrl+o", "ctrl+e", "ctrl+g", "K"}
