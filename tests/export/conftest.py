"""The runs that the tests of `nacre export` share."""

import pytest

from readers import ODD_NAMES
from support import TESTS, nacre
from tracing import RandomProgram, Trace


@pytest.fixture(scope="session")
def build(compile_once):
    return lambda compiler, source, *flags: compile_once(compiler, TESTS / source, *flags)


@pytest.fixture(scope="session")
def recorded(build, tmp_path_factory):
    """Two threads with samples, an inlined function, a lock, a file and a counter."""
    folder = tmp_path_factory.mktemp("recorded")
    nacre("record", "-o", "run", "-e", "page-faults", build("cc", "export/threads.c", "-pthread"),
          cwd=folder)
    return folder / "run"


@pytest.fixture(scope="session")
def traced(tmp_path_factory):
    trace = RandomProgram(3, ranks=4, threads=2).run(steps=100)
    return trace.write(tmp_path_factory.mktemp("traced") / "trace")


@pytest.fixture(scope="session")
def odd(tmp_path_factory):
    """Each of the odd names takes 100 ticks."""
    trace = Trace(1)
    with trace[0].inside("main"):
        for name in ODD_NAMES:
            trace[0].work(name, 100)
    return trace.write(tmp_path_factory.mktemp("odd") / "trace")


@pytest.fixture(params=["recorded", "traced"])
def source(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def export(tmp_path):
    """Exports to a new path, and returns that."""
    def export_once(format_name, run, *options):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.{format_name}-export"
        nacre("export", "--format", format_name, "-o", path, run, *options)
        return path
    return export_once
