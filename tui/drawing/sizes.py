"""The sizes of terminal at which a page changes what it shows. All are in columns or rows."""

TOO_SMALL_BELOW = (30, 8)  # In a smaller terminal, the app only asks for more room.

WIDE = 100  # From this width, labels are spelled out and text has a margin.
VERY_WIDE = 130  # From this width, a heading has room for every key to the colours.
TALL = 28  # From this height, a page has room for more than its main picture and its explanation.
VERY_TALL = 40  # From this height, blank rows separate the parts of a page.

MIN_ROWS_FOR_CARDS = 16  # A page of this height shows blackjack's hand above the maps.
MIN_ROWS_FOR_TALL_CARDS = 26  # From this height, those cards are three rows tall.

MIN_COLUMNS_FOR_TWO_CHARTS = 150  # A comparison of this width shows two charts side by side.
MIN_ROWS_FOR_TWO_CHARTS = 44  # A comparison of this height shows two rows of charts.
MIN_ROWS_FOR_TARGETS_NOTE = 13  # With fewer rows, the histograms of targets and their table need them all.

MIN_COLUMNS_FOR_SIDEBAR = 120  # From this width, a lesson stands beside the lab, and not above it.

MIN_COLUMNS_FOR_SPACED_BRUSHES = 85  # From this width, the editor puts two spaces between its brushes.
MIN_ROWS_FOR_GAP_BELOW_BRUSHES = 13  # From this height, a blank row separates the brushes from the map.
MIN_ROWS_FOR_QUESTION_WITH_HISTOGRAM = 24  # From this height, a revealed poll still shows its question.
