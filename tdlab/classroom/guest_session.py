"""The session of a student's own copy, whose messages must not show the teacher's code or paths."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tdlab.errors import EndlessError, InputError, PrivateError
from tdlab.lab.lab import Lab
from tdlab.tui.modes.exploring import Exploring
from tdlab.tui.pages.simulator.page import Simulator
from tdlab.tui.session import Session


class GuestSession(Session):
    """An untrusted session that hides the details of errors from the student and reports them instead."""

    def __init__(self, lab: Lab) -> None:
        super().__init__(lab, Simulator, Exploring, trusted=False)
        # This is given the full text of each error that the student is not shown.
        self.report_error: Callable[[str], None] = lambda text: None

    def report_errors_to(self, report: Callable[[str], None]) -> None:
        self.report_error = report

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Show the student a redacted form of the block's errors, then report any method that has failed."""
        with super().guarded(), self.redacted():
            yield
        for learner in self.lab.learners:
            if learner.failure:
                self.report_error(learner.failure.message)

    @contextmanager
    def redacted(self) -> Iterator[None]:
        """Replace any error about bad input with one that the student may read."""
        try:
            yield
        except EndlessError:
            raise
        except PrivateError as error:
            self.report_error(str(error))
            raise InputError(f"{error.summary} Tell the teacher.") from error
        except InputError as error:
            message = str(error)
            for spec in self.lab.setup.specs:
                if not spec.method.is_built_in:
                    # The name of a method that the teacher wrote is the path of its file.
                    message = message.replace(spec.method.name, spec.method.title)
            raise InputError(message) from error
