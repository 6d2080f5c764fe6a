"""A user builds the example against an installed tree that has since been moved."""

import pytest

from support import BUILD, ROOT, run
from tracing import Trace


@pytest.fixture(scope="module", name="prefix")
def moved_installation(tmp_path_factory):
    folder = tmp_path_factory.mktemp("installation")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def test_the_example_builds_and_finds_the_waits(prefix, tmp_path):
    flags = run("pkg-config", "--cflags", "--libs", "nacre",
                env={"PKG_CONFIG_PATH": str(prefix / "lib" / "pkgconfig")}).stdout.split()
    example = tmp_path / "late_senders"
    run("cc", "-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror",
        ROOT / "examples" / "late_senders" / "late_senders.c", *flags, "-o", example)

    trace = Trace(3).start()
    trace[0].work("solve", 300).send(1, 311).work("solve", 689).send(2, 1001)
    trace[1].receive(0, 315).send(2, 316)
    trace[2].work("solve", 90).receive(1, 320).receive(0, 1005).receive(0, 1010, tag=9)
    result = run(example, trace.finish().write(tmp_path / "trace"))
    assert result.stdout.splitlines() == ["rank 1 waited 0.000300 s for rank 0",
                                          "rank 2 waited 0.000680 s for rank 0",
                                          "rank 2 waited 0.000215 s for rank 1"]
    assert not result.stderr

    failure = run(example, tmp_path / "absent", status=1)
    assert "absent" in failure.stderr and failure.stderr.count("\n") == 1


def test_the_library_exports_its_own_versioned_names_alone(prefix):
    symbols = run("nm", "-D", "--defined-only", prefix / "lib" / "libnacre.so.0").stdout
    names = [line.split()[2] for line in symbols.splitlines() if line.split()[1] != "A"]
    assert "nacre_trace_open@@NACRE_0.1" in names
    assert all(name.startswith("nacre_") and "@@NACRE_" in name for name in names)


def test_the_header_is_cxx_too(prefix):
    run("c++", "-fsyntax-only", "-Wall", "-pedantic", "-Werror", "-x", "c++",
        prefix / "include" / "nacre" / "trace.h")
