"""OTF2's own readers accept an exported trace, and Nacre reads the same table from it."""

import collections
import os
import random
import re
import shutil

import otf2
import pytest

from readers import by_key, close_to, installed
from support import BUILD, LONG, MPIS, NACRE, REFERENCE, ROOT, mpirun, nacre, run, table, total
from tracing import RandomProgram

SLOW = pytest.mark.skipif(not LONG, reason="needs NACRE_LONG=1")
WAITS = r"mpi_(late(sender|receiver|broadcast)|barrier_wait|wait_nxn|early.*|rma_wait_at.*)"


def round_trip(export, source):
    """Returns the rows."""
    archive = export("otf2", source)
    assert run("otf2-print", "-Werror", "--silent", archive / "traces.otf2").stderr == ""
    rows = table(source, "--lines")
    assert by_key(table(archive, "--lines")) == close_to(by_key(rows))
    return rows


@pytest.mark.parametrize("seed", range(20 if LONG else 2))
def test_random_traces(export, tmp_path, seed):
    round_trip(export, RandomProgram(seed, ranks=3, threads=3).run(steps=60).write(tmp_path / "t"))


def test_names_are_kept_as_they_are(export, odd):
    round_trip(export, odd)


@pytest.mark.parametrize("anchor", [
    pytest.param(anchor, id=str(anchor.relative_to(REFERENCE).parent),
                 marks=[] if "oracle" in anchor.parts or "mpi-cuda" in anchor.parts else [SLOW])
    for anchor in sorted(REFERENCE.glob("*/*/**/*.otf2"))])
def test_other_tools_traces(export, anchor):
    round_trip(export, anchor)


def test_recorded_pthreads_with_files_and_counters(export, recorded):
    rows = round_trip(export, recorded)
    assert total(rows, "io_bytes_written") == 5 and total(rows, "page-faults")


@pytest.fixture(scope="module", name="mpi_run")
def recorded_mpi(build, tmp_path_factory):
    """It has every kind of message, collective and one-sided access."""
    folder = tmp_path_factory.mktemp("mpi")
    nacre("record", "-o", "run", *mpirun("openmpi", 2),
          build("mpicc.openmpi", "record/programs/mpi_coverage.c"), cwd=folder)
    return folder / "run"


def test_recorded_mpi(export, mpi_run):
    rows = round_trip(export, mpi_run)
    assert nacre("report", export("otf2", mpi_run)).stdout == nacre("report", mpi_run).stdout
    assert total(rows, "mpi_latesender") and total(rows, "bytes_put")


def test_loops_without_lines_which_an_export_lacks_change_no_value(export, build, tmp_path):
    nacre("record", "-o", tmp_path / "run", *mpirun("mpich", 2),
          build("mpicc.mpich", "export/two_loops.c", "-g0"))
    assert total(round_trip(export, tmp_path / "run"), "critical_path_activities", under="main")


@SLOW
@pytest.mark.parametrize("mpi", MPIS)
def test_recorded_polls_and_one_sided_waits(export, build, tmp_path, mpi):
    nacre("record", "-o", tmp_path / "run", *mpirun(mpi, 2),
          build(f"mpicc.{mpi}", "record/programs/mpi_waits.c"))
    assert total(round_trip(export, tmp_path / "run"), "mpi_rma_early_wait")


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("clang", marks=SLOW)])
@pytest.mark.parametrize("case", ["nested", "tasks", "locks", "killed"] + [
    pytest.param(case, marks=SLOW) for case in ("loops", "pthreads", "recursive", "cancelled")])
def test_recorded_openmp(export, build, tmp_path, compiler, case):
    nacre("record", "-o", tmp_path / "run",
          build(compiler, "openmp/programs/constructs.c", "-fopenmp"), case, status=None,
          env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "passive"})
    assert total(round_trip(export, tmp_path / "run"), "omp_fork")


@pytest.mark.parametrize("words", ["uneven", pytest.param("many --profile", marks=SLOW)])
def test_runs_that_are_not_traced_throughout(export, build, tmp_path, words):
    case, *options = words.split()
    nacre("record", "-o", tmp_path / "run", *options, *mpirun("mpich", 2),
          build("mpicc.mpich", "control/programs/edges.c", f"-I{ROOT}/include"), case)
    assert not total(round_trip(export, tmp_path / "run"), "unmatched_messages")


@pytest.mark.parametrize("part", ["phases", "collections"])
def test_software_defined_events(export, tmp_path, part):
    nacre("record", "-o", tmp_path / "run", installed(BUILD / "tests/sde/sde_publisher"), part,
          env={"LD_LIBRARY_PATH": str(BUILD / "lib/nacre/papi")})
    assert total(round_trip(export, tmp_path / "run"), "sde:::.*")


def test_a_run_with_a_cut_log(export, mpi_run, tmp_path):
    shutil.copytree(mpi_run, tmp_path / "run")
    [log] = (tmp_path / "run" / "logs").glob("rank1.*.log")
    os.truncate(log, log.stat().st_size // 2)
    round_trip(export, tmp_path / "run")
    summary = nacre("report", export("otf2", tmp_path / "run")).stdout
    assert "cut short" in summary.replace("\n", " ")


def test_the_standard_records_alone_give_the_waits(export, build, tmp_path):
    nacre("record", "-o", tmp_path / "run", *mpirun("mpich", 2),
          build("mpicc.mpich", "report/late_rank.c"), "plain", 10)
    anchor = export("otf2", tmp_path / "run") / "traces.otf2"
    anchor.write_bytes(anchor.read_bytes().replace(b"NACRE::", b"OTHER::"))
    rows = table(tmp_path / "run")
    assert total(rows, WAITS)
    assert (by_key(row for row in table(anchor) if re.fullmatch(WAITS, row.metric))
            == close_to(by_key(row for row in rows if re.fullmatch(WAITS, row.metric))))


def test_samples_are_calling_contexts_with_lines(export, recorded):
    def frames(context):
        if not context:
            return ()
        place, name = context.source_code_location, context.region.name
        return (*frames(context.parent),
                f"{name} ({os.path.basename(place.file)}:{place.line_number})" if place else name)

    samples, stacks = collections.Counter(), collections.defaultdict(tuple)
    with otf2.reader.open(str(export("otf2", recorded) / "traces.otf2")) as trace:
        for location, event in trace.events:
            if not hasattr(event, "calling_context"):
                continue
            path = frames(event.calling_context)
            names = tuple(frame.split(" (")[0] for frame in path)
            if isinstance(event, otf2.events.CallingContextLeave):
                stacks[location] = names[:-1]
                continue
            kept = len(names) - (event.unwind_distance - 1)
            assert kept >= 0 and names[:kept] == stacks[location][:kept]
            stacks[location] = names
            if isinstance(event, otf2.events.CallingContextSample):
                samples["samples", path, 0, int(location.name.split()[1])] += 1
    assert samples == by_key(table(recorded, "--lines"), "samples")


def test_a_window_has_the_waits_of_that_window(export, traced):
    window = "--from", "0.02", "--to", "0.06"
    rows, again = table(traced, *window), table(export("otf2", traced, *window))
    for metric in ("time", "mpi_latesender", "mpi_wait_nxn"):
        assert by_key(again, metric) == close_to(by_key(rows, metric))
    assert 0 < total(rows, "mpi_latesender") < total(table(traced), "mpi_latesender")


@pytest.mark.parametrize("mpi", MPIS)
def test_workers_write_one_archive(mpi_run, tmp_path, mpi):
    run(*mpirun(mpi, 2), NACRE, "export", "--format", "otf2", "-o", tmp_path / "a.otf2", mpi_run)
    assert sorted(os.listdir(tmp_path)) == ["a", "a.def", "a.otf2"]
    assert by_key(table(tmp_path / "a.otf2")) == close_to(by_key(table(mpi_run)))


def test_a_damaged_export_is_read_or_refused(export, source):
    archive, dice = export("otf2", source), random.Random(1)
    files = [archive / "traces.def", *sorted(archive.glob("traces/*.evt"))]
    for _ in range(500 if LONG else 10):
        file = dice.choice(files)
        whole = file.read_bytes()
        damaged = bytearray(whole)
        damaged[dice.randrange(len(whole))] = dice.choice([0, 1, 2, 255, dice.randrange(256)])
        file.write_bytes(damaged)
        assert nacre("report", archive, status=None, errors="replace").returncode in (0, 1)
        file.write_bytes(whole)
