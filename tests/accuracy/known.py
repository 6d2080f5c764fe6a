"""Builds and records the programs whose answers are known, and sums up what Nacre says of them."""

import functools
import json
import pathlib
import re

import pytest

import support

PROGRAMS = pathlib.Path(__file__).resolve().parent / "programs"
WAITS = "mpi_(latesender|latereceiver|barrier_wait|wait_nxn|latebroadcast|earlyreduce)"
BLAME = "delay_.*"

# A rank that had less of its core than this was delayed by something other than the program.
QUIET_SHARE_OF_CORE = 0.99


class Recording:
    """A recorded job: what the program printed, and what Nacre reports."""

    def __init__(self, directory, mpi, ranks, *command, **options):
        self.directory = directory
        self.output = support.nacre("record", "-o", directory, *support.mpirun(mpi, ranks),
                                    *command, **options).stdout
        self.facts = {(name, int(rank)): float(value) for name, rank, value
                      in re.findall(r"fact (\w+) +(\d+) +([\d.]+)", self.output)}

    @functools.cached_property
    def rows(self):
        return support.table(self.directory)

    @functools.cached_property
    def findings(self):
        return json.loads(support.nacre("report", self.directory, "--json").stdout)["findings"]

    @property
    def share_of_core(self):
        return min(self.facts["share_of_core", rank] for rank in (0, 1))

    def total(self, metric, under=None, rank=None):
        return support.total(self.rows, metric, under, rank)

    def blame_share(self, function, rank):
        return self.total(BLAME, function, rank) / self.total(BLAME)


def build(mpi, source, folder, *flags):
    compiler = "mpif90" if source.endswith(".f90") else "mpicc"
    return support.compile_program(f"{compiler}.{mpi}", PROGRAMS / source,
                                   folder / pathlib.Path(source).stem, *flags)


def record_undisturbed(folder, mpi, *command):
    """Records two ranks, and once more if the program says that it had to share its cores.

    What Nacre reports plays no part in that choice, so a wrong answer is never tried again.
    """
    for attempt in ("first", "second"):
        recording = Recording(folder / attempt, mpi, 2, *command)
        if recording.share_of_core >= QUIET_SHARE_OF_CORE:
            break
    return recording


def require_quiet(share_of_core):
    """On shared cores the true cause of waiting is the other job, not the one built in."""
    if share_of_core < QUIET_SHARE_OF_CORE:
        pytest.skip(f"needs two idle cores, but a rank had only {share_of_core:.1%} of one")
