"""Lines of cells, typed or saved: each is a comment, a heading, or a row with perhaps a label before it."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import itemgetter

from tdlab.envs.readers.columns import SKIP, column_called, columns_in
from tdlab.envs.readers.sheet import BLANK, BROKEN_CELL, HEADER, HEADING, NOTHING, Header, Row, Sheet
from tdlab.errors import at_line
from tdlab.options import number

OPENING = 200  # lines, in which a header and the separator are looked for
# What a title with a number in it starts with, which would otherwise pass for a state and a reward.
TITLE = re.compile(
    r"(?i)\W*(homework|hw|week|exercise|problem|question|assignment|sheet|lab|lecture|map|maze|grid|lake)\s+\d"
)
HEADING_WORDS = r"[-=*#\s]*(?:episode|épisode|trial|run)\s*\#?\d*\s*:?[-=*\s,;]*"
_MARGIN = re.compile(
    rf"""(?ix) (?=[-=*\#\s•`|:]|[eé][p\d. ]|tr|ru|se|st|\d+[.)][ ])  # so that most lines are soon done with
    (?: (?P<heading>{HEADING_WORDS}$)
    | [ ]*(?!(?-i:{BROKEN_CELL.pattern}))\#.*
    | (?:```\w*|sep=.|\|?[ :]*---[-|: ]*)$
    | [ ]*(?P<episode>(?:episode|ep|e|trial)\.?[ ]*\d+)[ ]*:[ ]*(?=[^\s,;])
    | [ ]*(?:\d+[.)][ ]|[-*•][ ]|step[ ]*\d+[ ]*:)[ ]*(?=[^\s,;|]))"""
)
_ENCLOSED = re.compile(r" *\(([^()]*+(?:\([^()]*+\)[^()]*+)*+)\),? *")
_LABELLED = re.compile(
    r"\b([A-Za-z_'′]{1,30}(?: [A-Za-z]{1,30})?) ?[=:] *(\([^()]*\)|\[[^\[\]]*\]|[^\s,;|:=]++(?![:=]))"
)
_GROUPED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\"[^\"]*\"")


def typed_sheet(text: str) -> Sheet:
    if text.startswith("panel,method,"):
        return exact_sheet(text)
    if _has_labels(text):
        labels = Header(1, [])
        return Sheet(_Lines(text).labelled_rows(labels.names), labels)
    rows = _Lines(text).rows()
    opening = list(islice(rows, OPENING))
    for at, (line, _, cells) in enumerate(opening):
        if _is_header(cells):
            below = [row for _, _, row in opening[at + 1 :]]
            indexed = below and all(len(row) == len(cells) + 1 and row[0].isdigit() for row in below)
            names = ["", *cells] if indexed else list(cells)  # pandas prints no name over its index
            return _under(Header(line, names), chain(opening[at + 1 :], rows), exact=False)
    header = _commented_header(text, opening)
    while opening and _is_title(opening[0][2]):
        line, _, cells = opening.pop(0)
        if opening and _could_be_header(cells, opening):
            header = Header(line, list(cells))
    return Sheet(chain(opening, rows), header)


def _has_labels(text: str) -> bool:
    """Whether its cells have their names beside them: `state=0 action=1 reward=-1`."""
    lines = (line[:500] for line in text[:20_000].split("\n")[:10] if not line.startswith("#"))
    return any(
        {"state", "reward"} <= set(columns_in([name for name, _ in _LABELLED.findall(line)]))
        for line in lines
    )


def exact_sheet(text: str) -> Sheet:
    """A CSV table that tdlab wrote."""
    rows = _csv_rows(io.StringIO(text), ",")
    line, names = next(rows, (1, []))
    return _under(Header(line, names), ((line, NOTHING, cells) for line, cells in rows if cells), exact=True)


def _under(header: Header, rows: Iterator[Row], exact: bool) -> Sheet:
    if {"panel", "step"} <= set(header.names):
        kept = [at for at, column in enumerate(columns_in(header.names)) if column != SKIP]
        steps = _first_panels_steps(rows, header.names, kept)
        return Sheet(steps, Header(header.line, [header.names[at] for at in kept]), exact=True)
    return Sheet(_without_repeats(rows, header.names), header, exact=exact)


def _without_repeats(rows: Iterator[Row], names: list[str]) -> Iterator[Row]:
    repeated = NOTHING
    for line, before, cells in rows:
        if cells == names:
            repeated = HEADING if before == HEADING else HEADER
        else:
            yield line, HEADING if before == HEADING else repeated or before, cells
            repeated = NOTHING


def _first_panels_steps(rows: Iterator[Row], names: list[str], kept: list[int]) -> Iterator[Row]:
    """tdlab's own log has a row for each update of each panel."""
    whose, pick = itemgetter(names.index("panel"), names.index("step")), itemgetter(*kept)
    first_panel, last_step, padding = None, None, [""] * len(names)
    for line, _, cells in rows:
        panel, step = whose([*cells, *padding])
        first_panel = first_panel or panel
        if panel == first_panel and step != last_step:
            last_step = step
            yield line, NOTHING, pick([*cells, *padding])


def _csv_rows(lines: Iterator[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            yield reader.line_num, cells
    except csv.Error as error:
        raise at_line(reader.line_num, f"{error}.") from error


class _Lines:
    def __init__(self, text: str) -> None:
        self._text, self._before = text, NOTHING
        opening = [line for line in text[:20_000].split("\n")[:OPENING] if not line.startswith("#")]
        bare = [_GROUPED.sub("", _inside(line)) for line in opening]
        self._separator = _separator(bare)
        commas = self._separator == ","
        spaced = 2 * sum(", " in line for line in bare) > sum("," in line for line in bare)
        self._decimal_commas = commas and spaced and bool(re.search(r"\d,\d", text))
        self._semicolons = self._separator in ", " and any(
            ";" in line for line in bare
        )  # these part episodes on one line
        self._bracketed = False  # whether the line in hand has a cell such as (0, 1)

    def rows(self) -> Iterator[Row]:
        for line, cells in _csv_rows(self._bodies(), self._separator):
            if self._bracketed:
                cells = _rejoined(cells)
            for part in _parted(cells) if self._semicolons else (cells,):
                while part and not part[-1].strip():
                    part.pop()
                if part:
                    yield line, self._before, part
                    self._before = NOTHING
                elif part is cells:
                    self._before = self._before or BLANK

    def labelled_rows(self, names: list[str]) -> Iterator[Row]:
        """It adds to `names` as it meets them. A line that names no state, such as a total, is no step."""
        for line, body in enumerate(self._bodies(), 1):
            cells = dict(_LABELLED.findall(body))
            if cells and (list(cells) == names or "state" in columns_in(list(cells))):
                names += [name for name in cells if name not in names][: 100 - len(names)]
                yield line, self._before, [cells.get(name, "") for name in names]
                self._before = NOTHING

    def _bodies(self) -> Iterator[str]:
        """Each line without its margin. The `csv` module counts them, so none may be left out."""
        episode = ""
        for body in io.StringIO(self._text):
            if margin := _MARGIN.match(body):
                if margin["heading"] or margin["episode"] not in (None, episode):
                    self._before, episode = HEADING, margin["episode"] or ""
                body = body[margin.end() :]
            if " # " in body:
                body = body.partition(" # ")[0]
            if body.lstrip(" ").startswith(("(", "|")):
                body = _inside(body.strip()).removeprefix("|")
            self._bracketed = "(" in body or "[" in body
            yield decimal_points(body) if self._decimal_commas else body


def _inside(line: str) -> str:
    enclosed = _ENCLOSED.fullmatch(line)
    return enclosed[1] if enclosed else line


def _separator(lines: list[str]) -> str:
    """The mark that most lines have. A comma between digits may be a decimal one, and so counts for less."""

    def parts_episodes(line: str) -> bool:
        parts = line.split(";")[:2]
        spaced = all(len(words) > 1 and number(words[1]) is not None for words in map(str.split, parts))
        return spaced or all("," in part and number(part.replace(", ", "?")) is None for part in parts)

    votes = {
        "\t": 2 * sum("\t" in line for line in lines),
        ";": 2 * sum(";" in line and not parts_episodes(line) for line in lines),
        "|": 2 * sum(line.count("|") > 1 for line in lines),
        ",": sum("," in line for line in lines),
    }
    return max(votes, key=votes.__getitem__) if any(votes.values()) else " "


def decimal_points(line: str) -> str:
    """Where ", " parts the cells, a comma alone between digits is a decimal one."""
    return re.sub(r"(?:^|(?<=, ))([-+−]?\d+),(\d+)(?=, | *$)", r"\1.\2", line)


def _rejoined(cells: list[str]) -> list[str]:
    """With each state such as (0, 1) in one cell again."""
    joined, waiting, depth = [], [], 0
    for cell in cells:
        waiting.append(cell)
        depth += cell.count("(") + cell.count("[") - cell.count(")") - cell.count("]")
        if depth <= 0:
            joined.append(",".join(part.removesuffix(",") for part in waiting))
            waiting, depth = [], 0
    return joined + waiting


def _parted(cells: list[str]) -> list[list[str]]:
    if not any(";" in cell for cell in cells):
        return [cells]
    parts: list[list[str]] = [[]]
    for cell in cells:
        last, *firsts = cell.split(";")
        parts[-1].append(last)
        parts += [[first] if first.strip() else [] for first in firsts]
    return parts


def _is_header(cells: Sequence[str]) -> bool:
    columns, names = set(columns_in(cells)), [cell.strip().lower() for cell in cells]
    if any(number(cell) is not None for cell in cells) or names.count("state") > 1 < names.count("reward"):
        return False
    return {"state", "reward"} <= columns or {"state", "next_state", "probability"} <= columns


def _commented_header(text: str, rows: list[Row]) -> Header | None:
    """As `numpy.savetxt` writes one."""
    above = text[:20_000].split("\n")[: rows[0][0] - 1] if rows else []
    for line, comment in enumerate(above, 1):
        names = re.split(r"[,;\s]+", comment.strip("# ()"))
        known = all(column_called(name) != SKIP for name in names)
        if known and _is_header(names) and all(len(cells) == len(names) > 2 for _, _, cells in rows):
            return Header(line, names)
    return None


def _could_be_header(cells: Sequence[str], rows: list[Row]) -> bool:
    """One word over each column, though they are not the usual ones; or the names down a matrix's side."""
    names = [cell.strip().lower() for cell in cells]
    if not 1 < len(names) == len(set(names)):
        return False
    if all(row[0].strip().lower() in names and len(row) > 1 for _, _, row in rows) and len(rows) > 1:
        return len({row[0] for _, _, row in rows}) == len(rows) and all(
            number(cell.replace("%", "")) is not None
            for _, _, row in rows
            for cell in row[1:]
            if cell.strip()
        )
    words = all(len(name.split()) <= 1 and number(name) is None for name in names)
    return words and all(len(row) == len(names) for _, _, row in rows)


def _is_title(cells: Sequence[str]) -> bool:
    """Words above the rows, and not just a row with a slip in it."""
    cells = [cell.strip() for cell in cells]
    if len(cells) < 2 or (TITLE.match(" ".join(cells)) and len(cells[0].split()) + len(cells) < 4):
        return number(cells[0]) is None
    if any(cell.lower().strip("+-") in ("nan", "inf") for cell in cells):
        return False
    numbers = [number(cell) is not None for cell in cells]
    if any(numbers[1::2]) or (numbers[2:] and all(numbers[2::3])):
        return False
    return any(re.search(r"[^\W\d_]{4}", cell) or column_called(cell) == "reward" for cell in cells[1:])
