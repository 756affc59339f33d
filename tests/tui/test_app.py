"""The Textual app, through Pilot."""

import asyncio

from tdlab import Lab
from tdlab.tui.app import TdlabApp
from tdlab.tui.desk import Desk


def drive(script, *arguments, **settings):
    async def run():
        app = TdlabApp(Desk(Lab(*arguments, **settings)))
        async with app.run_test(size=(80, 24)) as pilot:
            await script(pilot, app.desk)
        return app

    return asyncio.run(run())


async def until(pilot, condition):
    for _ in range(600):
        if condition():
            return
        await pilot.pause(0.05)
    raise AssertionError("it never happened")


def test_keys_step_play_and_resize():
    async def script(pilot, desk):
        await pilot.press("space", "space", "b")
        assert "step 1" in str(pilot.app.board.canvas)
        await pilot.press("plus", "plus", "p")
        await until(pilot, lambda: desk.lab.steps > 5)
        await pilot.press("p")
        await pilot.resize_terminal(120, 40)
        await until(pilot, lambda: pilot.app.board.canvas.width == 120)

    assert drive(script).desk.view.motion == "paused"


def test_the_picker_narrows_as_you_type_and_text_stays_text():
    async def script(pilot, desk):
        await pilot.press("w", *"corr", "enter")
        await until(pilot, lambda: desk.lab.world.name == "corridor")
        await pilot.press("w", *"[/x]", "enter")
        await until(pilot, lambda: "Cannot read [/x]" in str(pilot.app.board.canvas))

    drive(script)


def test_the_form_stays_open_on_a_mistake():
    async def script(pilot, desk):
        await pilot.press("s", "7", "enter")
        assert "alpha must be" in str(pilot.app.screen.query_one("#hint").content)
        await pilot.press("backspace", *".25", "enter")
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1)

    assert str(drive(script, "walk", "td0").desk.lab.setup.specs[0]) == "td0:alpha=0.25"


def test_the_palette_and_the_mouse_run_commands():
    async def script(pilot, desk):
        await pilot.click("Board", offset=(3, 23))
        assert desk.lab.steps == 1
        await pilot.press("ctrl+p", *"new seed")
        await pilot.pause(0.4)
        await pilot.press("enter")
        await until(pilot, lambda: desk.lab.setup.seed == 1)

    drive(script)
