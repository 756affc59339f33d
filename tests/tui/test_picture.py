"""What a frame of the simulator says: its marks, its motion, its beats and its zoom."""

import re

import numpy as np
import pytest
from student import Student

from tdlab.envs.catalogue import WORLDS
from tdlab.methods import METHODS
from tdlab.tui import dispatch
from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.colour_scale import ColourScale
from tdlab.tui.drawing.palette import Palette, luminance
from tdlab.tui.session.animation import Beat
from tdlab.tui.session.clock import seconds_until_due


def tiles_of(student, index):
    """Yield each state of the nth map on the screen, with the characters and colours of its tile."""
    canvas = student.canvas
    target = [target for target in canvas.click_targets if target.states is not None][index]
    height = target.area.height // target.states.shape[0]
    width = target.area.width // target.states.shape[1]
    for (row, column), state in np.ndenumerate(target.states):
        y = target.area.y + row * height
        x = target.area.x + column * width
        place = np.s_[y : y + height, x : x + width]
        text = "".join(map(chr, canvas.glyphs[place].ravel()))
        papers = set(((canvas.styles[place] & s.PAPER_BITS) >> 8).ravel().tolist())
        yield int(state), text, papers


def marks_on(student, index):
    """Return the marks on each marked state of the nth map on the screen."""
    names = {s.UPDATED: "updated", s.UPDATED_INSIDE: "updated", s.BORROWED: "borrowed"}
    marks = {}
    for state, text, papers in tiles_of(student, index):
        found = {names[character] for character in text if character in names}
        if s.CREDIT in papers:  # The mark has a label written on it.
            found.add("updated")
        if found:
            marks[state] = found
    return marks


def states_coloured(student, index, colour):
    return [state for state, _, papers in tiles_of(student, index) if colour in papers]


def frames_of_a_step(student, key="space"):
    dispatch.press(student.session, key)
    motion = student.session.animation
    while motion.moment:
        yield motion.moment, student.canvas
        motion.advance(by_clock=False)


def test_marks_say_what_was_updated_and_what_was_borrowed_from():
    student = Student(steps=95)
    assert marks_on(student, 3) == {}  # MC waits
    assert marks_on(student, 5) == {1: {"updated"}, 2: {"borrowed"}}
    assert marks_on(student, 7) == {state: {"updated"} for state in (0, 1, 4, 8, 9)} | {2: {"borrowed"}}
    assert marks_on(Student(steps=1), 5) == {8: {"updated"}, 4: {"borrowed"}}


def test_an_update_from_zero_to_zero_is_not_marked():
    student = Student("maze", ["q-lambda", "dyna-q"], steps=50)
    for index, learner in enumerate(student.lab.learners):
        assert np.isfinite(learner.explain().change).any()
        assert not learner.q.any()
        assert marks_on(student, index) == {}


def test_walls_goals_and_hazards_have_their_own_colours_and_the_start_stays_marked():
    maze = Student("maze", steps=50)
    assert len(states_coloured(maze, 0, s.WALL)) == 7
    assert states_coloured(maze, 0, s.GOAL) == [8]
    cliff = Student("cliff", steps=300)
    assert states_coloured(cliff, 0, s.HAZARD) == list(range(37, 47))
    assert "the cliff: -100" in cliff.screen
    assert [state for state, text, _ in tiles_of(cliff, 0) if "S" in text] == [36]


def test_the_world_map_draws_the_policy_being_evaluated():
    student = Student("gridworld", policy="optimal")
    arrows = {state: set(text) & set("←↓→↑") for state, text, _ in tiles_of(student, 0)}
    assert [arrows[state] for state in (0, 4, 8, 9)] == [{"→"}, {"↑"}, {"↑"}, {"←"}]


def test_a_control_panel_draws_its_greedy_route_as_a_line():
    student = Student("cliff", "value-iteration", steps=20)
    on_route = {state for state, text, _ in tiles_of(student, -1) if set(text) & set("━┃┏┓╻╹")}
    assert on_route == {36, *range(24, 36)}
    assert "13 steps" in student.screen


@pytest.mark.parametrize("size", [(80, 24), (100, 30)])
@pytest.mark.parametrize("world", ["frozenlake", "frozenlake8x8", "room", "jumps", "corners"])
def test_the_signals_keep_their_place_above_the_estimates(world, size):
    student = Student(world, steps=30, size=size)
    maps = [target for target in student.canvas.click_targets if target.states is not None]
    assert len(maps) == 8
    assert all(target.states.shape == student.lab.world.layout.cells.shape[1:] for target in maps)


def test_lighter_is_better_and_a_fall_is_told_from_a_long_walk():
    scale = Student("cliff").session.lab.learners[0].task.truth
    levels = ColourScale.spanning(scale).levels(np.array([-115.0, -15.0, -8.0, -1.0]))
    assert levels[0] < 0 < levels[1] < levels[2] < levels[3]


def test_an_outlier_does_not_flatten_the_colour_scale():
    values = np.append(np.linspace(0.1, 1, 30), 1000)
    scale = ColourScale.spanning(values)
    assert len(set(scale.levels(values).tolist())) > 4
    assert scale.largest == 1000


@pytest.mark.parametrize("depth", ["full", "256"])
def test_each_ramp_rises_steadily_in_lightness(depth):
    palette = Palette(depth)
    for zero, step in ((s.HEAT, 1), (s.HEAT, -1), (s.GLOW, 1), (s.GREY, 1)):
        ramp = [luminance(palette.colour(zero + step * level)) for level in range(s.LEVELS + 1)]
        assert ramp == sorted(ramp)
        assert len(set(ramp)) >= 5


def test_each_method_reaches_back_as_far_as_its_rule():
    student = Student("corridor", ["mc", "td0", "nstep:n=3", "tdlambda"], size=(120, 50), steps=6)
    rows = {line.split()[0]: line for line in student.explanation.splitlines()[2:6]}
    assert {name: re.findall("[●○]", line) for name, line in rows.items()} == {
        "MC": ["○"] * 6,
        "TD(0)": ["●"],
        "n-step": ["●", "○", "○"],
        "TD(λ)": ["●"] * 6,
    }


@pytest.mark.parametrize("method", METHODS)
def test_every_method_says_who_learns_and_walks_through_its_beats(method):
    student = Student("gridworld", method, steps=200)
    before, after = student.screen, Student("gridworld", method, steps=201).screen
    assert re.search(r"(?m)^─ (The agent|It|Aimed|This step) .* (updated|main change)", before)
    headings = [student.press(">").screen for _ in range(5)]
    assert all(re.search(rf"(?m)^ {beat}/\d+  \S+ \S+", screen) for beat, screen in enumerate(headings, 1))
    assert student.press("escape").screen == after


def test_beats_hold_back_the_new_estimate_until_the_last():
    student = Student(steps=94)
    screens = [student.press(">").screen for _ in range(5)]
    assert [".306" in screen for screen in screens] == [False, False, False, False, True]
    assert "TD(0) looks up V(s2) = .639" in screens[2]
    assert "V(s1) goes from .273 to .306" in screens[4]
    assert student.press(">").lab.steps == 96


def test_a_return_runs_back_one_visit_at_a_time():
    student = Student("corridor", "mc", steps=8, gamma=0.5).press("> > >")
    told = [re.search(r"runs back to (\w+): G = ([\d.]+)\.", student.press(">").screen) for _ in range(3)]
    assert [(found[1], float(found[2])) for found in told] == [("s8", 10), ("s7", 5), ("s6", 2.5)]
    assert "2.500 = 0 + .5 × 5.000" in student.words


def test_each_visit_to_a_state_has_its_own_return():
    student = Student("walk", "mc:visit=every", gamma=0.5).press("right left right right right b > > >")
    told = [re.search(r"back to (\w+): G = ([\d.]+)\.", student.press(">").screen) for _ in range(5)]
    returns = [("E", 1), ("D", 0.5), ("C", 0.25), ("D", 0.125), ("C", 0.062)]
    assert [(found[1], float(found[2])) for found in told] == returns


@pytest.mark.parametrize("size", [(80, 24), (160, 24)])
def test_true_onlines_sums_end_on_the_number_in_the_tile(size):
    student = Student("walk", "true-online:alpha=0.5", size=size, steps=32)
    assert student.lab.learners[0].values[2] == pytest.approx(0.119, abs=5e-4)
    assert re.search(r"\.119 += +\.129 +- +\.5", student.screen)


def test_an_arrow_stands_only_beside_the_action_whose_value_moved():
    student = Student("gridworld", "dyna-q", size=(100, 30), steps=203)
    before = student.lab.learners[0].values[0]
    assert student.press("space").lab.learners[0].values[0] == before
    assert re.search(r"▲\.04→ +\.30 ", student.screen)


def test_a_map_with_no_room_for_numbers_gives_one_in_its_caption():
    student = Student("frozenlake8x8", steps=5000)
    student.options.select(62)
    assert f"s62: {student.lab.true_values[62]:.2f}".replace("0.", ".") in student.screen


def test_motion_has_the_new_numbers_from_its_first_frame_and_any_key_cuts_it():
    student, rest = Student(steps=94), Student(steps=95).canvas
    frames = list(frames_of_a_step(student))
    assert all(".306" in str(canvas) and " .31 " in str(canvas) for _, canvas in frames)
    assert len({(canvas.glyphs.tobytes(), canvas.styles.tobytes()) for _, canvas in frames}) > 5
    dispatch.press(student.session, "ctrl+l")
    assert (seconds_until_due(student.session), student.screen) == (None, str(rest))
    assert not list(frames_of_a_step(student.press("P")))


def test_a_slip_a_bump_and_a_fall_are_told_apart():
    def step(world, key, **settings):
        student = Student(world, "td0", size=(120, 36), **settings)
        moving = [canvas for moment, canvas in frames_of_a_step(student, key) if moment.beat == Beat.MOVE]
        student.wait()
        return student.screen, [np.argwhere(c.glyphs[3:] == ord("@"))[0].tolist() for c in moving]

    fall, bump = step("cliff", "right"), step("cliff", "left")
    assert "fell" in fall[0] and "slip" not in fall[0]
    assert "bumped" in bump[0]
    assert fall[1][1][1] > fall[1][0][1] > bump[1][0][1]  # on over the edge, or toward the wall
    assert "slipped" in step("room", "right", options={"slip": 1})[0]


def test_zoom_gives_each_action_its_value():
    student = Student("gridworld", "q-learning:alpha=0.2,epsilon=0.3", seed=1, steps=1465).press("z")
    learner = student.lab.learners[0]
    tiles = "\n".join(student.screen.split("\n─ ")[0].splitlines()[2:])
    shown = sorted(map(float, re.findall(r"-?\.\d\d\b", tiles)))
    assert shown == sorted(
        np.round(learner.q[learner.setup.world.nonterminal[learner.setup.world.state_of]], 2)
    )
    assert student.press("escape").screen == student.press("z z").screen


def test_one_key_shows_only_the_estimates_or_only_the_signals():
    student = Student(steps=95)
    shown = [
        ("trace z" in screen, "estimate V" in screen) for screen in (student.press("Z").screen for _ in "123")
    ]
    assert shown == [(False, True), (True, False), (True, True)]


@pytest.mark.parametrize("world", WORLDS)
def test_numbers_never_touch_and_the_sums_states_are_named(world):
    student = Student(world, steps=1500)
    for student.size in [(80, 24), (100, 30), (160, 48)] * 3:
        student.press("space")
        maps, below = re.split(r"(?m)^─ ", student.screen, maxsplit=1)
        assert not re.search(r"\d-[\d.]|\.\d*\.\d", maps), maps
        assert "…" not in below
        for name in set(re.findall(r"[VQ]\((s\d+)", below)):
            # A control map has no room for names. It shows the agent, and the text says where that is.
            # A long corridor numbers its squares without the "s".
            is_numbered = world == "walk19" and name[1:] in maps.splitlines()[1].split()
            assert name in maps or is_numbered or student.lab.setup.all_control, maps


@pytest.mark.parametrize("world", WORLDS)
def test_no_letter_is_lost_in_the_colour_under_it(world):
    student = Student(world, steps=2503)
    for student.size, keys in ((80, 24), ""), ((100, 30), ""), ((100, 30), "z"):
        canvas = student.press(keys).canvas
        written = np.vectorize(lambda code: chr(code).isalnum() or chr(code) in "←↑→↓▲▼@")(canvas.glyphs)
        for style in set(canvas.styles[written & (canvas.styles & s.INK_BITS != s.LINE)].tolist()):
            for palette in (Palette(depth, dark) for depth in ("full", "256") for dark in (True, False)):
                low, high = sorted(map(luminance, palette.colours(style)))
                assert (high + 0.05) / (low + 0.05) >= 3, (hex(style), palette)


def test_each_cue_survives_without_colour_and_in_ascii():
    canvas = Student(steps=95).canvas
    for palette, marks in (Palette("none"), "━~○●"), (Palette("none", ascii=True), "=~o*"):
        rows = [palette.spell("".join(map(chr, row))) for row in canvas.glyphs]
        assert " .31 " in rows[10]
        assert f"{marks[0] * 4} {marks[1] * 4}" in rows[11]
        assert rows[18].split()[1].count(marks[2]) == 4
        assert marks[3] in rows[19]


@pytest.mark.parametrize("world", ["room", "jumps", "corners"])
def test_the_words_count_every_square_that_changed_and_name_a_marked_one(world):
    student = Student(world, "tdlambda", steps=200, size=(100, 30))
    explanation = student.lab.learners[0].explain()
    marked = [state for state, marks in marks_on(student, -1).items() if "updated" in marks]
    moved = np.count_nonzero(np.nan_to_num(explanation.change))
    assert 0 < len(marked) <= moved
    most_changed = int(np.nanargmax(np.abs(explanation.change)))
    verb = "raises" if explanation.change[most_changed] > 0 else "lowers"
    if len(marked) == moved:
        assert f"{verb} {moved} squares, {student.lab.world.label(most_changed)} most" in student.screen
    else:
        assert re.search(rf"{verb} (the )?{len(marked)} marked\D+{moved - len(marked)} more", student.screen)
    assert most_changed in marked
