"""The readings of a log that has a header."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations, product

from tdlab.envs.readers.columns import (
    SAY_ENDS,
    SKIP,
    Columns,
    columns_in,
)
from tdlab.envs.readers.readings import Reading
from tdlab.envs.readers.sense import (
    could_be,
    could_name_episodes,
    distinct_ones,
    evidence_for,
    joins_in,
    reading_of,
)
from tdlab.envs.readers.sheet import Sheet
from tdlab.envs.readers.written import Written, transitions
from tdlab.errors import InputError, quote

AFTER_THE_STEP = (
    "the observation stands after the action, as env.step returns it, so it may be the state that was "
    "reached. If it is, the log needs the state before each step as well."
)


def named_columns(sheet: Sheet) -> Columns:
    """A `t` may be a time, a transition's probability, or mean terminal. Its cells have to say which."""
    names = sheet.header.names if sheet.header else []
    columns = list(columns_in(names))
    for at in (at for at, name in enumerate(names) if name.strip().lower() == "t" and columns[at] == "step"):
        numbers = sheet.numbers[sheet.column(at)]
        if (
            ((numbers > 0) & (numbers <= 1)).all()
            and "next_state" in columns
            and "probability" not in columns
        ):
            columns[at] = "probability" if (numbers < 1).any() or names[at].strip() == "T" else SKIP
        elif (sheet.truths[sheet.column(at)] >= 0).all():
            columns[at] = SKIP
    return tuple(columns)


def strange_in(sheet: Sheet, columns: Columns) -> dict[int, str]:
    """The columns that have a name, and are left out."""
    names = sheet.header.names if sheet.header else []
    return {at: name for at, name in enumerate(names) if columns[at] == SKIP and name.strip()}


def leaving_out(names: Sequence[str]) -> str:
    return f", leaving out {', '.join(map(quote, names[:3]))}{', ...' if names[3:] else ''}" if names else ""


def doubt_about(sheet: Sheet) -> str:
    if not sheet.header:
        return "It has no header to say what its cells are."
    line, named = sheet.header.line, named_columns(sheet)
    if missing := [column for column in ("state", "reward") if column not in named]:
        return f"Line {line}: this looks like a header, but it names no {' and no '.join(missing)}."
    if _is_after_the_step(sheet, named):
        return f"Line {line}: {AFTER_THE_STEP}"
    strange = " or ".join(map(quote, [*strange_in(sheet, named).values()][:3]))
    return f"Line {line}: {strange} is not a known column, and may change how the rest are read."


def _is_after_the_step(sheet: Sheet, named: Columns) -> bool:
    assert sheet.header
    at = named.index("state")
    observed = sheet.header.names[at].strip().lower().startswith("obs")
    return observed and "action" in named[:at] and "reward" in named[at:] and "next_state" not in named


def header_readings(sheet: Sheet) -> list[Reading[Written]]:
    """A column that is not known is left out, unless it could be one that matters."""
    named = named_columns(sheet)
    columns = tuple(SKIP if column == "probability" else column for column in named)
    plain, strange = transitions(sheet, columns), strange_in(sheet, columns)
    found = {columns: replace(plain, how=plain.how + leaving_out([] if sheet.exact else [*strange.values()]))}
    for other in _with_one_more(sheet, columns, [*strange][:20]):
        try:
            written = transitions(sheet, other)
        except InputError:
            continue
        chained = joins_in(other, written) > 0 or ("next_state" in other) == ("next_state" in columns)
        if evidence_for(other, written) >= 0 and chained:
            found[other] = written
    found, sure = distinct_ones(found), not _is_after_the_step(sheet, named)
    return [reading_of(columns, found[columns], sure) for columns in reversed(found)]


def _with_one_more(sheet: Sheet, columns: Columns, strange: list[int]) -> Iterator[Columns]:
    """A strange column may say where episodes end; or be the state that was left, with `state` the next."""
    for at, column in product(strange, ("next_state", "done", "episode", "step")):
        fits = could_name_episodes(sheet, at) if column == "episode" else could_be(sheet, at, column)
        if fits and column not in columns and not SAY_ENDS & set(columns):
            yield (*columns[:at], column, *columns[at + 1 :])
    reached, shifted = (
        sheet.column(columns.index("state")),
        [c.replace("state", "next_state") for c in columns],
    )
    for at in () if "next_state" in columns else strange:
        left = sheet.column(at)
        if ((left[1:] == reached[:-1]) & (left[1:] != reached[1:])).sum() > (len(sheet) - 1) / 3:
            yield (*shifted[:at], "state", *shifted[at + 1 :])


def with_the_missing(sheet: Sheet, named: Columns) -> Iterator[Columns]:
    """Each way to find a state and a reward among the columns that are not known."""
    missing = [column for column in ("state", "reward") if column not in named]
    for places in permutations([*strange_in(sheet, named)][:6], len(missing)):
        filled = dict(zip(places, missing, strict=True))
        yield tuple(filled.get(at, column) for at, column in enumerate(named))
