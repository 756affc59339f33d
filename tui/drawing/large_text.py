"""A font of large dots, for words that must be read from the back of a room."""

from tdlab.tui.drawing import styles as s
from tdlab.tui.drawing.canvas import Canvas, Rect

# Each letter is five digits, one for each row from the top, and the three bits of a digit say which dots in
# that row are filled. So 75557 is a hollow box, for zero.
LETTER_COLUMNS = 3
LETTER_ROWS = 5
LETTER_PITCH = LETTER_COLUMNS + 1  # One blank column separates the letters.
_LETTER_PATTERNS = """
    75557 26227 71747 71717 55711 74717 74757 71122 75757 75717 25755 65656 34443 65556 74647 74644 34553
    55755 72227 11152 55655 44447 57755 65555 25552 65644 25573 65655 34216 72222 55557 55552 55775 55255
    55222 71247 00700 00000 61202 22202 00002 00024 02020 12221 42224 22000
"""
_FONT = dict(zip("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ- ?!.,:()'", _LETTER_PATTERNS.split(), strict=True))


def has_large_letters(text: str) -> bool:
    """Return whether the font has every character of the text. It has capitals, but no small letters."""
    return set(text) <= set(_FONT)


def draw_large_text(canvas: Canvas, text: str, first_dot: Rect) -> None:
    """Draw text in the font of large dots. `first_dot` gives the place and size of the top left dot."""
    for index, letter in enumerate(text):
        for row, column in _filled_dots(letter):
            x = first_dot.x + (LETTER_PITCH * index + column) * first_dot.width
            y = first_dot.y + row * first_dot.height
            canvas.fill(first_dot._replace(x=x, y=y), style=s.on(s.AGENT))


def _filled_dots(letter: str) -> list[tuple[int, int]]:
    """Return the row and column of each dot that makes up a letter."""
    dots = []
    for row, digit in enumerate(_FONT[letter]):
        bits = f"{int(digit):0{LETTER_COLUMNS}b}"
        dots += [(row, column) for column, bit in enumerate(bits) if bit == "1"]
    return dots
