"""A fixture that runs tdlab commands in the test's own process."""

import json

import pytest

from tdlab.cli.main import main


@pytest.fixture
def tdlab(capsys):
    """Return a function that runs a tdlab command line, given as text or as a list of arguments."""

    def run_command(line, status=0):
        """Check the exit status, and return the error message, the parsed JSON or the printed text."""
        arguments = line.split() if isinstance(line, str) else line
        with pytest.raises(SystemExit) as exit_info:
            main(arguments)
        stdout, stderr = capsys.readouterr()
        assert exit_info.value.code == status, stderr
        if status != 0:
            assert stdout == ""
            return stderr
        if "--json" in line:
            return json.loads(stdout, parse_constant=pytest.fail)  # Strict JSON has no NaN or Infinity.
        return stdout

    return run_command
