"""The Textual app, through Pilot."""

import asyncio

from textual import constants, events

from tdlab import Lab
from tdlab.tui.app import TdlabApp
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session


def drive(script, *arguments, **settings):
    async def run():
        app = TdlabApp(Session(Lab(*arguments, **settings), Simulator, Exploring))
        async with app.run_test(size=(80, 24)) as pilot:
            await script(pilot, app.session)
        return app

    return asyncio.run(run())


async def until(pilot, condition):
    for _ in range(600):
        if condition():
            return
        await pilot.pause(0.05)
    raise AssertionError("it never happened")


def test_keys_step_play_and_resize():
    async def script(pilot, session):
        await pilot.press("space", "space", "b")
        assert "step 1" in str(pilot.app.view.canvas)
        await pilot.press("plus", "plus", "p")
        await until(pilot, lambda: session.lab.steps > 5)
        await pilot.press("p")
        await pilot.resize_terminal(120, 40)
        await until(pilot, lambda: pilot.app.view.canvas.width == 120)

    assert drive(script).session.playback.is_paused


def test_the_picker_narrows_as_you_type_and_text_stays_text():
    async def script(pilot, session):
        await pilot.press("w", *"corr", "enter")
        await until(pilot, lambda: session.lab.world.name == "corridor")
        await pilot.press("w", *"[/x]", "enter")
        await until(pilot, lambda: "Cannot read [/x]" in str(pilot.app.view.canvas))

    drive(script)


def test_the_form_stays_open_on_a_mistake():
    async def script(pilot, session):
        await pilot.press("s", "7", "enter")
        assert "alpha must be" in str(pilot.app.screen.query_one("#hint").content)
        await pilot.press("backspace", *".25", "enter")
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1)

    assert str(drive(script, "walk", "td0").session.lab.setup.specs[0]) == "td0:alpha=0.25"


def test_the_search_and_the_mouse_run_commands():
    async def script(pilot, session):
        await pilot.click("CanvasWidget", offset=(3, 23))
        assert session.lab.steps == 1
        await pilot.press("slash", *"new seed", "enter")
        await until(pilot, lambda: session.lab.setup.seed == 1)

    drive(script)


def test_textuals_own_choice_of_driver_stands(monkeypatch):
    monkeypatch.setattr(constants, "DRIVER", "textual.drivers.headless_driver:HeadlessDriver")
    assert TdlabApp(Session(Lab(), Simulator, Exploring)).driver_class.__name__ == "HeadlessDriver"


def test_the_mouse_tunes_the_parameter_under_it():
    async def script(pilot, session):
        app = pilot.app
        x, y, _, _ = next(target.area for target in app.view.canvas.click_targets if target.parameter)
        app.post_message(events.MouseScrollUp(None, x, y, 0, 0, 0, False, False, False))
        await until(pilot, lambda: session.lab.now.specs[0].settings["alpha"] == 0.2)
        await pilot.click("CanvasWidget", offset=(x, y))
        await until(pilot, lambda: app.shows_dialog)
        await pilot.press("1", "enter")
        await until(pilot, lambda: not app.shows_dialog)

    lab = drive(script, "gridworld", ["mc:alpha=0.1", "td0:alpha=0.1"]).session.lab
    assert [spec.settings["alpha"] for spec in lab.now.specs] == [1, 0.1]
