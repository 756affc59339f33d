"""Rewrites the docs' tables from the catalogues, between `<!-- name -->` and `<!-- end -->`."""

import inspect
import re
from pathlib import Path

from tdlab.cli.reports import format_defaults
from tdlab.envs.catalogue import WORLDS
from tdlab.envs.loading import load_world
from tdlab.experiments.figures import FIGURES
from tdlab.lessons.facts import FUNCTIONS, Facts
from tdlab.lessons.script import titles
from tdlab.methods import METHODS
from tdlab.tui.keymap import MODES, PAGES, SHARED

DOCS = Path(__file__).parent.parent / "docs"


def table(headings, rows):
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |" for line in lines)


def code(text):
    return f"`{text}`" if text else ""


def keys():
    sections = [(heading, keys) for heading, _, keys in SHARED]
    sections[2:2] = [(owner.TITLE, owner.KEYS) for owner in (*PAGES, *MODES) if owner.KEYS]
    return "\n\n".join(
        table([heading, "Does"], [(code(key.name), key.described) for key in keys])
        for heading, keys in sections
    )


def methods():
    rows = [
        (code(m.name), m.summary, code(m.rule.equation), ", ".join(o.name for o in m.options))
        for m in METHODS.values()
    ]
    return table(["Name", "Idea", "Rule", "Parameters"], rows)


def parameters():
    options = {o.name: o for method in reversed(METHODS.values()) for o in method.options}
    rows = [(code(o.name), o.meaning, o.allowed, str(o.default)) for _, o in sorted(options.items())]
    return table(["Parameter", "Means", "Takes", "Default"], rows)


def worlds():
    rows = []
    for row in WORLDS.values():
        usual = load_world(row.name).description
        gymnasium = code(f"tdlab/{row.gymnasium_name}-v0")
        rows.append(
            (
                code(row.name),
                row.summary,
                code(format_defaults(row.options)),
                f"{usual.gamma:g}",
                code(usual.policy),
                gymnasium,
            )
        )
    return table(["Name", "What it is", "Options", "γ", "Policy", "Gymnasium id"], rows)


def figures():
    return "\n\n".join(
        f"### {figure.title}\n\n`tdlab figure {name}`\n\n![{name}](figures/{name}.png)"
        for name, figure in FIGURES.items()
    )


def lessons():
    return table(["Name", "Shows"], [(code(name), title) for name, title in titles().items()])


def facts():
    def call(name):
        return code(f"{name}({', '.join(list(inspect.signature(getattr(Facts, name)).parameters)[1:])})")

    def result(name):
        return getattr(Facts, name).__doc__.removeprefix("Return ")

    return table(["Function", "Returns"], [(call(name), result(name)) for name in FUNCTIONS])


PARTS = {part.__name__: part for part in (keys, methods, parameters, worlds, figures, lessons, facts)}


def refreshed(text):
    return re.sub(
        r"(?s)<!-- (\w+) -->.*?<!-- end -->",
        lambda m: f"<!-- {m[1]} -->\n{PARTS[m[1]]()}\n<!-- end -->",
        text,
    )


if __name__ == "__main__":
    for page in DOCS.glob("*.md"):
        page.write_text(refreshed(page.read_text("utf-8")), "utf-8")
