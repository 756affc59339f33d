"""The ordinary mode, in which nothing is being asked and every key has its usual meaning."""

from tdlab.tui.session import Session
from tdlab.tui.session.mode import Guidance, Mode


class Exploring(Mode):
    TITLE = "Exploring"

    def footer_keys(self) -> dict[str, str]:
        return self.session.page.footer_keys()


class ExploringDuringLesson(Exploring):
    """Exploring a student's lab while the teacher's lesson is set aside. What its page hides stays hidden."""

    def __init__(self, session: Session, lessons_guidance: Guidance) -> None:
        super().__init__(session)
        self._guidance = Guidance(
            hides_sums=lessons_guidance.hides_sums, hides_verdicts=lessons_guidance.hides_verdicts
        )

    @property
    def guidance(self) -> Guidance:
        return self._guidance
