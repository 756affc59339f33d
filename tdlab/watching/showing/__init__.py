"""Showing a run in the simulator, with the program's table beside the real method on the same steps."""

import os
from collections.abc import Sequence
from contextlib import suppress
from hashlib import sha256

from tdlab import shell
from tdlab.files import data_folder, write_text
from tdlab.lab.saving import lab_text
from tdlab.watching.findings import Finding, Identification
from tdlab.watching.run import Run
from tdlab.watching.showing.staging import stage_run

__all__ = ["save_run", "stage_run"]

FILE_NAME_LENGTH = 8  # hexadecimal digits
MAX_SAVED_RUNS = 200  # This is enough for a large class. Each file is under 2 MB.


def save_run(
    run: Run, identification: Identification | None, findings: Sequence[Finding] = (), against: str = ""
) -> str:
    """Save a run as a lab in the data folder, and return the command that opens it.

    The arguments are those of `stage_run`. Raise InputError if the run cannot be shown or saved.
    """
    text = lab_text(*stage_run(run, identification, findings, against))
    folder = data_folder() / "runs"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{sha256(text.encode()).hexdigest()[:FILE_NAME_LENGTH]}.toml"
    write_text(path, text)
    with suppress(FileNotFoundError):  # Another check may be removing the same files.
        newest_first = sorted(folder.glob("*.toml"), key=os.path.getmtime, reverse=True)
        for old in newest_first[MAX_SAVED_RUNS:]:
            old.unlink()
    return shell.command(["tdlab", "open", str(path)])
