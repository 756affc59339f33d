import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    max_examples=40,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def private_folders(tmp_path, monkeypatch):
    """No test reads or writes the user's own files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


@pytest.fixture(autouse=True)
def compile_in_place(request, monkeypatch):
    """With every core busy, running plain beside the compiler would only slow the other tests."""
    if not request.node.get_closest_marker("helpers"):
        monkeypatch.setattr("tdlab.engine.engine.Engine._start_compiling", lambda *_, **__: None)


@pytest.fixture
def never_compile(monkeypatch):
    """For short runs of many methods, where compiling each would take far longer than the runs."""
    monkeypatch.setattr("tdlab.engine.engine.Engine.request", lambda *_: None)


def pytest_addoption(parser):
    parser.addoption("--remake-frames", action="store_true", help="rewrite tests/tui/frames")
