"""Traces that are large for the memory allowed, and work that takes long."""

import contextlib
import fcntl
import os
import pty
import re
import resource
import shlex
import signal
import subprocess

import pytest

from support import NACRE, ROOT, compile_program, mpirun, nacre, run

MB = 10**6
needs_plain_build = pytest.mark.skipif(
    b"__asan_init" in NACRE.read_bytes(), reason="AddressSanitizer needs memory without limit")


@pytest.fixture(scope="module", name="make")
def trace_maker(tmp_path_factory):
    folder = tmp_path_factory.mktemp("large")
    flags = run("pkg-config", "--cflags", "--libs", "otf2").stdout.split()
    program = compile_program("cc", ROOT / "bench" / "make_trace.c", folder / "make", *flags)

    def make(shape, ranks, events):
        trace = folder / f"{shape}-{ranks}-{events}"
        if not trace.exists():
            run(program, trace, shape, ranks, events)
        return trace
    return make


def within(size, kind=resource.RLIMIT_DATA):
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size))}


@needs_plain_build
def test_a_trace_too_large_is_refused_with_a_command_that_fits(make):
    trace = make("halo", 32, 8e6)
    [line] = nacre("report", trace, status=1, **within(100 * MB)).stderr.splitlines()
    assert "'ulimit -d'" in line
    workers, command = re.search(r": mpirun -n (\d+) nacre (.*)", line).groups()
    shared = run(*mpirun("mpich", int(workers)), NACRE, *shlex.split(command), **within(100 * MB))
    assert shared.stdout == nacre("report", trace).stdout


@needs_plain_build
def test_a_process_too_large_for_any_worker_is_said_to_be(make):
    result = nacre("report", make("chain", 2, 3e6), status=1, **within(30 * MB, resource.RLIMIT_AS))
    assert "one of its processes alone" in result.stderr and "mpirun" not in result.stderr


@needs_plain_build
def test_memory_that_runs_out_later_is_one_line(make):
    """A chain of waits needs twice what the size of its files suggests."""
    trace = make("chain", 2, 3e6)
    [line] = nacre("report", trace, status=1, **within(60 * MB)).stderr.splitlines()
    assert line.startswith(f"nacre: {trace}: out of memory")


@needs_plain_build
def test_each_of_three_workers_needs_a_part_of_the_memory(make, tmp_path):
    def peaks(*launcher):
        file = tmp_path / f"peaks-{len(launcher)}"
        run(*launcher, "/usr/bin/time", "-a", "-o", file, "-f", "%M", NACRE, "report", trace)
        return [int(line) for line in file.read_text().split()]
    trace = make("halo", 32, 8e6)
    shared = peaks(*mpirun("mpich", 3))
    assert len(shared) == 3 and max(shared) < 0.65 * peaks()[0]


def test_long_work_shows_on_a_terminal_and_is_cleared(make):
    """A lease on one of the files holds the reader up until the progress has been seen."""
    trace = make("halo", 2, 1000)
    ours, theirs = pty.openpty()
    with open(trace / "traces" / "1.evt", "r+b") as file:
        fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
        fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_WRLCK)
        process = subprocess.Popen([NACRE, "report", trace], stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown = os.read(ours, 4096)
    with contextlib.suppress(OSError):
        while more := os.read(ours, 4096):
            shown += more
    os.close(ours)
    assert process.wait() == 0
    progress = re.match(rb"(\rnacre: reading events[^\r]*)(\rnacre: [^\r]*)*\r( +)\r", shown)
    assert progress and len(progress[3]) >= len(progress[1]) - 1
    plain = nacre("report", trace)
    assert plain.stderr == ""
    assert shown[progress.end():].split()[0] == plain.stdout.split()[0].encode()
