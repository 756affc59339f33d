"""The ordinary mode, in which nothing is being asked and every key has its usual meaning."""

from tdlab.tui.session.mode import Mode


class Exploring(Mode):
    TITLE = "Exploring"

    def footer_keys(self) -> dict[str, str]:
        return self.session.page.footer_keys()
