"""Every character that the app draws has a form for terminals that show only ASCII."""

import ast
from pathlib import Path

import pytest

from tdlab.tui.drawing.glyphs import IN_COLOUR, NARROW
from tdlab.tui.drawing.palette import Palette

ROOT = Path(__file__).parents[2]
FOLDERS_OF_SHOWN_TEXT = ["tui", "tdlab/explain", "tdlab/methods", "envs/rules"]


def characters_in_strings(path):
    """Return the characters in a Python file's string literals, apart from its docstrings."""
    nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    literals = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    strings = [text for text in literals if isinstance(text, str) and text != NARROW.pattern]
    return set("".join(strings))


def without_ascii_form(characters, depth="256"):
    palette = Palette(depth, ascii=True)
    return {character for character in characters - {"?"} if "?" in palette.spell(character)}


@pytest.mark.parametrize("folder", FOLDERS_OF_SHOWN_TEXT)
def test_every_character_in_the_source_has_an_ascii_form(folder):
    characters = set()
    for path in (ROOT / folder).rglob("*.py"):
        characters |= characters_in_strings(path)
    assert characters
    assert not without_ascii_form(characters)


@pytest.mark.parametrize("depth", ["full", "256", "16", "none"])
def test_every_placeholder_has_an_ascii_form(depth):
    assert not without_ascii_form(set(map(chr, IN_COLOUR)), depth)
