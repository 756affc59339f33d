import json

import pytest

from tdlab.cli.main import main


@pytest.fixture
def tdlab(capsys):
    """Runs a command line, checks its exit status, and gives its JSON, its text or its complaint."""

    def run(line, status=0):
        with pytest.raises(SystemExit) as ended:
            main(line.split() if isinstance(line, str) else line)
        out, error = capsys.readouterr()
        assert ended.value.code == status, error
        if status:
            assert out == ""
            return error
        return json.loads(out, parse_constant=pytest.fail) if "--json" in line else out

    return run
