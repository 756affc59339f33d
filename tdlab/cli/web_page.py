"""Building a self-contained HTML file, with the stylesheet that handouts and worksheets share."""

import html
import re
from collections.abc import Iterable
from importlib.resources import files
from string.templatelib import Template

# These are the control characters, apart from tab and newline, and the surrogates that UTF-8 cannot encode.
UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


class Html(str):
    """Text that is already markup, and so must not be escaped again."""


def markup(template: Template) -> Html:
    """Return the markup in a t-string. Each value in it is escaped, unless it is already Html."""
    parts = [part if isinstance(part, str) else _escape(part.value) for part in template]
    return Html("".join(parts))


def join(pieces: Iterable[Html]) -> Html:
    """Return the pieces of markup one after another, each on a new line."""
    return Html("\n".join(pieces))


def web_page(title: str, body: Html) -> str:
    """Return a whole HTML document, which has no script and fetches nothing."""
    stylesheet = Html(files("tdlab.cli").joinpath("web_page.css").read_text("utf-8"))
    return markup(t"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{stylesheet}</style>
</head>
<body>
{body}
</body>
</html>
""")


def _escape(value: object) -> str:
    """Return a value as markup that shows it literally, even if the file is printed to a terminal."""
    if isinstance(value, Html):
        return value
    return html.escape(UNPRINTABLE.sub("?", str(value)))
