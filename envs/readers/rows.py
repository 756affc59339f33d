"""Typed or saved text as rows of cells, without the numbering, comments and titles around them."""

import csv
import io
import re
from collections.abc import Iterator

from tdlab.errors import at_line
from tdlab.options import number

Row = tuple[int, list[str]]  # with its line

# What a title with a number in it starts with, which would otherwise pass for a state and a reward.
TITLE = re.compile(
    r"(?i)\W*(homework|hw|week|exercise|problem|question|assignment|sheet|lab|lecture|map|maze|grid|lake)\s+\d"
)
_HEADING = re.compile(r"(?i)[#\s]*(episode|épisode|trial|run)\s*#?\d*\s*:?\s*")
_CLUTTER = re.compile(
    r"""(?imx) ^(?:
        ```\w*$                                             # a Markdown fence
        | \#(?!\s*(?:episode|state|ref!|n/a|value!)).*      # a comment, but not a heading or a broken cell
        | [ ]*(?:\d+[.)]|[-*•])[ ]+(?=[^\s,;])              # a list's numbering
        | [ ]*(?:episode|ep|e|trial)\.?[ ]*\d+[ ]*:[ ]*(?=[^\s,;])
    )"""
)


def rows_of(text: str, tidy: bool = True) -> Iterator[Row]:
    separator = ","
    if tidy:
        text, separator = _tidied(text)
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise at_line(reader.line_num, f"{error}.") from error


def _tidied(text: str) -> tuple[str, str]:
    """The text, and what parts its cells."""
    text = _CLUTTER.sub("", text)
    lines = text[:20_000].split("\n")[:200]
    separator = max("\t;,", key=lambda mark: sum(mark in line for line in lines) * (1 if mark == "," else 2))
    if separator not in text:
        return re.sub(r"(?<=\S) +(?=\S)", ",", re.sub(r"(?i)(episode) +", r"\1", text)), ","
    if separator == "," and '"' not in text:
        if (
            "(" in text
        ):  # brackets round a whole line go; those round a state, such as (0,1), hold it together
            text = re.sub(r"(?m)^ *\(((?:[^()\n]|\([^()\n]*\))*)\),? *$", r"\1", text)
            text = re.sub(r"\([^()\n]*,[^()\n]*\)", lambda found: f'"{found[0].replace(" ", "")}"', text)
        if sum(", " in line for line in lines) * 2 > sum("," in line for line in lines):
            text = decimal_points(text)
    return text, separator


def decimal_points(text: str) -> str:
    """Where ", " parts the cells, a comma alone between digits is a decimal one."""
    return re.sub(r"(?m)(?:^|(?<=, ))([-+−]?\d+),(\d+)(?=, | *$)", r"\1.\2", text)


def filled(cells: list[str]) -> list[str]:
    kept = [cell.strip() for cell in cells]
    while kept and not kept[-1]:
        kept.pop()
    return kept


def is_heading(cells: list[str]) -> bool:
    """`Episode 2`"""
    return len(filled(cells)) == 1 and bool(_HEADING.fullmatch(cells[0]))


def is_title(cells: list[str]) -> bool:
    """Words above the episodes, and not just an episode with a slip in it."""
    cells = filled(cells)
    if len(cells) < 2:
        return not is_heading(cells)
    if TITLE.match(" ".join(cells)) and len(cells[0].split()) + len(cells) < 4:
        return True
    rewarded = any(
        number(cell) is not None or cell.lower().strip("+-") in ("nan", "inf") for cell in cells[1::2]
    )
    return not rewarded and any(re.search(r"[^\W\d_]{4}", cell) for cell in cells[1:])
