"""Builds and records OpenMP programs, and checks what must hold of every run."""

import collections
import functools
import json
import pathlib
import re

import pytest

import support

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"
COMPILERS = ["gcc", "clang"]  # with libgomp, and with LLVM's libomp
BARRIER_WAITS = "omp_[ei]barrier_wait"


def build(compiler, source, folder, *flags):
    return support.compile_program(compiler, PROGRAMS / source, folder / pathlib.Path(source).stem,
                                   "-fopenmp", *flags)


def on_libomp(program, folder):
    """The command that has LLVM's runtime serve a program which GCC compiled."""
    libomp = re.search(r"libomp\S* => (\S+)", support.run(
        "ldd", build("clang", "plugin.c", folder, "-shared", "-fPIC")).stdout)[1]
    (folder / "libgomp.so.1").symlink_to(libomp)
    return ["env", f"LD_LIBRARY_PATH={folder}", program]


class Recording:
    def __init__(self, directory, *command, **options):
        self.directory = directory
        self.result = support.nacre("record", "-o", directory, *command, **options)
        self.facts = {name: float(value)
                      for name, value in re.findall(r"fact (\w+) ([\d.]+)", self.result.stdout)}
        self.rows = support.table(directory)

    @functools.cached_property
    def overview(self):
        return json.loads(support.nacre("report", self.directory, "--json").stdout)

    def summary(self):
        return support.nacre("report", self.directory).stdout

    def total(self, metric, under=None, rank=None):
        return support.total(self.rows, metric, under, rank)

    def by_thread(self, metric, under=None):
        sums = collections.Counter()
        for row in self.rows:
            if re.fullmatch(metric, row.metric) and (under is None or under in row.path):
                sums[row.thread] += row.value
        return sums

    def expect_sums(self):
        """For a process whose first thread is the master, and lives longest."""
        seconds = self.overview["seconds"]
        times = self.by_thread("time")
        assert times[0] == pytest.approx(seconds, rel=1e-6)
        assert max(times.values()) <= seconds * (1 + 1e-6)
        assert self.total("critical_path") == pytest.approx(seconds, rel=0.02)
        # The runtime's own mutexes can leave costs unexplained too.
        at_barriers = [row for row in self.rows if row.path[-1].endswith("barrier")]
        costs = self.total("delay_ompbarrier.*") + support.total(at_barriers, "delay_unexplained")
        assert costs == pytest.approx(self.total(BARRIER_WAITS), rel=1e-3)
